"""The server's replies, without a browser."""

import io
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from labelling_support import N_ITEMS, events, write_items
from PIL import Image
from server_support import fetch, saved, serving, true_answer

from skordinal.cli import main

PICTURES = [
    "pictures/a.png",
    "pictures\\a.png",
    "../outside.png",
    "pictures/link.png",
    "items.csv",
    "pictures/drawing.svg",
    "pictures/absent.png",
    "x" * 5000 + ".png",
    "",
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("web") / "table"
    (folder / "pictures").mkdir(parents=True)
    outside = folder.parent / "outside.png"
    for path in [outside, *(folder / "pictures" / name for name in ["a.png", "drawing.svg"])]:
        Image.new("RGB", (300, 200)).save(path, "PNG")
    (folder / "pictures/link.png").symlink_to(outside)
    write_items(folder / "items.csv", picture=PICTURES + [outside] * (N_ITEMS - len(PICTURES)))
    return folder


@pytest.fixture(scope="module")
def address(folder):
    options = ["--grades", "low,medium,high", "--target", "known", "--image-column", "picture"]
    with serving(folder / "items.csv", *options) as (_, address):
        yield address


@pytest.fixture
def state(address):
    return fetch(address, "/api/state")[1]


def test_the_same_answer_sent_eight_times_at_once_counts_once(address, state, folder):
    before = events(folder / "items.db")
    with ThreadPoolExecutor(8) as pool:
        replies = pool.map(lambda _: fetch(address, "/api/answer", true_answer(state)), range(8))
    assert sorted(status for status, _, _ in replies) == [200] * 8
    assert len(events(folder / "items.db")) == len(before) + 1


def test_the_page_cannot_be_framed_and_no_other_site_may_call(address):
    assert address.startswith("http://127.0.0.1:")
    assert "frame-ancestors 'none'" in fetch(address, "/")[2]["Content-Security-Policy"]
    asked = {"Origin": "https://other.example", "Access_Control_Request_Headers": "authorization"}
    headers = fetch(address, "/api/state", method="OPTIONS", **asked)[2]
    assert not [name for name in headers if name.lower().startswith("access-control")]


@pytest.mark.parametrize(
    ("change", "status"),
    [
        ({"low": "0"}, 400),
        ({"low": 3, "high": 3}, 400),
        ({"outcome": "lower"}, 400),
        ({"token": None}, 400),
        ({"token": "another job"}, 409),
    ],
)
def test_a_bad_answer_changes_nothing(address, state, folder, change, status):
    before = events(folder / "items.db")
    reply = fetch(address, "/api/answer", true_answer(state) | change)
    assert reply[0] == status
    assert reply[1]["error"]
    assert events(folder / "items.db") == before


def test_only_named_pictures_under_the_table_s_folder_are_served(address):
    base = "/pictures"
    for row in (0, 1):
        status, content, headers = fetch(address, f"{base}/{row}")
        assert (status, content[1:4], headers["Content-Type"]) == (200, b"PNG", "image/png")
    small = base.replace("pictures", "thumbnails")
    assert Image.open(io.BytesIO(fetch(address, f"{small}/0")[1])).size == (128, 85)
    for row in [*range(2, len(PICTURES) + 1), N_ITEMS, -1]:
        assert fetch(address, f"{base}/{row}")[0] == fetch(address, f"{small}/{row}")[0] == 404
    for path in ("/pictures/a.png", "/items.db", "/static/../_web.py"):
        assert fetch(address, path)[0] == 404


def test_the_page_is_told_nothing_of_an_item_but_its_cells(state):
    assert set(state["turn"]["item"]) == {
        "number",
        "cells",
        "picture",
        "picture_problem",
    }
    names = [name for name, *_ in state["turn"]["item"]["cells"]]
    assert names == ["id", "size", "colour", "minutes"]


def test_a_port_in_use_is_named(open_job, job_path, capsys):
    open_job()
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert main(["label", "--job", str(job_path), "--web", "--port", str(port)]) == 2
    assert f"Cannot listen on port {port}" in capsys.readouterr().err


def test_a_16_bit_picture_has_a_thumbnail_and_a_half_copied_one_a_message(
    open_job, serve_here, items
):
    Image.fromarray(np.full((600, 600), 2**14, np.uint16)).save(items.parent / "deep.png")
    noise = np.random.default_rng(0).integers(0, 255, (200, 200), np.uint8)
    Image.fromarray(noise).save(half := items.parent / "half.png")
    half.write_bytes(half.read_bytes()[:20_000])
    write_items(items, photo=["deep.png", "half.png"] * (N_ITEMS // 2))
    link = serve_here(open_job(picture_column="photo"))
    thumbnail = Image.open(io.BytesIO(fetch(link, "/thumbnails/0")[1]))
    assert (thumbnail.size, thumbnail.getpixel((9, 9))) == ((128, 128), (64, 64, 64))
    assert "not wholly copied" in fetch(link, "/pictures/1")[1]["error"]


def test_a_server_and_another_process_share_items_and_budget(open_job, job_path):
    job = open_job(budget=7)
    with serving("--job", job_path) as (_, link):
        state = fetch(link, "/api/state")[1]
        while (turn := job.ask("Other")) and state["turn"]["item"]:
            assert turn.row != state["turn"]["row"]
            job.answer(turn, "low")
            fetch(link, "/api/answer", true_answer(state))
            state = fetch(link, "/api/state")[1]
        if state["turn"]["item"]:
            fetch(link, "/api/answer", true_answer(state))
        elif turn:
            job.answer(turn, "low")
    assert job.status().spent == len(dict(saved(job))) == 7


@pytest.mark.parametrize(
    ("module", "extra", "flags"), [("flask", "web", ["--web"]), ("prompt_toolkit", "terminal", [])]
)
def test_a_missing_extra_gives_one_line_and_no_job(
    items, job_path, monkeypatch, capsys, module, extra, flags
):
    monkeypatch.setitem(sys.modules, module, None)
    monkeypatch.setattr("sys.stdin.isatty", lambda: True)
    assert main(["label", str(items), "--grades", "low,high", *flags]) == 2
    [line] = capsys.readouterr().err.splitlines()
    assert (f"'{extra}' extra" in line, job_path.exists()) == (True, False)


def test_a_pipe_the_status_and_the_report_need_no_extra(items, job_path):
    code = f"""
import sys
sys.modules.update(flask=None, waitress=None, prompt_toolkit=None)
from skordinal.cli import main
start = ["label", {str(items)!r}, "--grades", "low,high", "--ignore", "known"]
sys.exit(main(start) or main(["status", {str(job_path)!r}]) or main(["report", {str(job_path)!r}]))
"""
    subprocess.run([sys.executable, "-c", code], input="1\n", text=True, check=True)
    assert len(events(job_path)) == 1
