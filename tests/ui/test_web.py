import io
import os
import signal
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest
from labelling_support import N_ITEMS, events, fetch, serving, true_answer, write_items
from PIL import Image

from skordinal.cli import main
from skordinal.ui import create_app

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
    assert sorted(status for status, _, _ in replies) == [200] + [409] * 7
    assert len(events(folder / "items.db")) == len(before) + 1


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "other.example"}, 400),
        ({"Host": "localhost.other.example"}, 400),
        ({"Origin": "https://other.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec_Fetch_Site": "cross-site"}, 403),
        ({"Sec_Fetch_Site": "same-site"}, 403),
    ],
)
def test_other_hosts_and_origins_are_refused(address, state, folder, headers, status):
    before = events(folder / "items.db")
    assert fetch(address, "/api/answer", true_answer(state), **headers)[0] == status
    for path in ("/api/state", "/result.csv", "/static/page.js"):
        assert fetch(address, path, **headers)[0] == status
    assert events(folder / "items.db") == before


def test_the_page_opens_from_a_link_under_either_name_but_not_in_a_frame(address):
    assert address.startswith("http://127.0.0.1:")
    status, _, headers = fetch(address, "/", Host="localhost:8000", Sec_Fetch_Site="cross-site")
    assert status == 200
    assert "frame-ancestors 'none'" in headers["Content-Security-Policy"]


@pytest.mark.parametrize(
    ("change", "status"),
    [
        ({"low": "0"}, 400),
        ({"low": 3, "high": 3}, 400),
        ({"outcome": "lower"}, 400),
        ({"token": None}, 400),
        ({"token": "another job"}, 409),
        ({"replaces": 10**30}, 409),
    ],
)
def test_a_bad_answer_changes_nothing(address, state, folder, change, status):
    before = events(folder / "items.db")
    reply = fetch(address, "/api/answer", true_answer(state) | change)
    assert reply[0] == status
    assert reply[1]["error"]
    assert events(folder / "items.db") == before


def test_a_form_post_is_refused(address, state):
    assert fetch(address, "/api/answer", true_answer(state), Content_Type="text/plain")[0] == 415


def test_only_named_pictures_under_the_table_s_folder_are_served(address, state):
    base = state["turn"]["item"]["picture"].rpartition("/")[0]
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
        "picture_name",
        "picture_problem",
    }
    names = [name for name, *_ in state["turn"]["item"]["cells"]]
    assert names == ["id", "size", "colour", "minutes"]


def test_ctrl_c_stops_the_server_cleanly(items):
    with serving(items, "--grades", "low,high") as (process, address):
        assert fetch(address, "/result.xlsx")[1].startswith(b"PK")
        os.kill(process.pid, signal.SIGINT)
        process.join(60)
        assert process.exitcode == 0


def test_a_port_in_use_is_named(open_session, job_path, capsys):
    open_session()
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert main(["label", "--job", str(job_path), "--web", "--port", str(port)]) == 2
    assert f"Cannot listen on port {port}" in capsys.readouterr().err


@pytest.mark.parametrize("route", ["audit", "undo"])
def test_a_request_sent_again_with_its_old_token_is_a_conflict(open_session, job_path, route):
    client = create_app(open_session(target="known")).test_client()
    state = client.post("/api/answer", json=true_answer(client.get("/api/state").json)).json
    body = {"token": state["turn"]["token"], "size": 5}
    assert client.post(f"/api/{route}", json=body).status_code == 200
    before = events(job_path)
    assert client.post(f"/api/{route}", json=body).status_code == 409
    assert events(job_path) == before


def test_a_second_audit_is_a_mistake_only_if_the_first_has_been_seen(open_session):
    client = create_app(open_session(target="known")).test_client()
    token = client.post("/api/audit", json={"size": 5}).json["turn"]["token"]
    assert client.post("/api/audit", json={"size": 5}).status_code == 409
    assert client.post("/api/audit", json={"size": 5, "token": token}).status_code == 400
