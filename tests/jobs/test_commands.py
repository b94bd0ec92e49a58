import re
import sys
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from labelling_support import N_ITEMS, RANKS, SIZES, answer, events, give, read_rows, write_items
from PIL import Image

import skordinal.jobs


@pytest.fixture
def run(run_command):
    return run_command


BARE = "label items.csv --grades low,medium,high --job items.db"
START = f"{BARE} --ignore known"


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("label", "Name a table"),
        ("label items.csv", "List the grades"),
        ("label --job items.db", "There is no job items.db"),
        ("status items.db", "There is no job items.db"),
        ("status items.csv", "not a skordinal job"),
        ("label items.csv --grades a,b --job items.csv", "are both items.csv"),
        ("label items.csv --grades a,b --job absent/items.db", "folder exists"),
        ("label items.csv --grades low,high --target known", r"unknown grade .MEDIUM. in row \d"),
        (f"{START} --show weight", "no column .weight."),
        (f"{START} --price-column size", "in row 3 is not a price"),
        (f"{BARE} --ignore size,colour,minutes,known", "No column is left"),
        (f"{START} --annotator \x1b[2J", "printable"),
        (f"{START} --overlap 2", "--overlap must be a number from 0 to 1"),
        (f"{START} --describe top=Best", "no grade .top. to describe"),
        (f"{START} --id colour", "no id in row 4, 7"),
        (f"{START} --host 127.0.0.1", "go with --web"),
        ("label items.csv --grades 1..31", "31 grades are too many"),
    ],
)
def test_a_mistake_is_explained_and_leaves_no_job(run, tmp_path, command, message):
    status, output = run(command)
    assert status == 2
    assert re.search(message, output)
    assert [path.name for path in tmp_path.iterdir()] == ["items.csv"]


def test_a_forgotten_target_is_refused_and_guesses_are_not_imported(run, items, job_path):
    write_items(items, predicted_grade=["low"] * N_ITEMS)
    assert "another name" in run(f"{START} --target predicted_grade")[1]
    status, output = run(BARE)
    assert (status, job_path.exists()) == (2, False)
    assert re.search("column .known. holds only.* --target known.* --ignore known.* --kind", output)
    assert run(f"{BARE} --kind known=category")[0] == 0


@pytest.mark.parametrize(
    ("settings", "columns", "is_refused"),
    [
        ({"order": ["bad", "good"]}, {"a": ["bad", "good", "Good"]}, True),
        ({"order": [1, 2, 3]}, {"a": [1, 2, 3]}, True),
        ({"order": [1, 2, 3]}, {"a": ["1", "", "2"]}, True),
        ({"order": [1, 2, 3]}, {"a": [1, 2, 2]}, False),
        ({"order": [1, 2, 3]}, {"a": [1, 2, 3], "b": [3, 1, 2]}, False),
        ({"tags": ["joy", "love"]}, {"a": ["joy; love", "[]", ""]}, True),
    ],
)
def test_which_columns_may_hold_answers(job_path, settings, columns, is_refused):
    table = pd.DataFrame({"size": [0.5, 7, 9], **columns})
    with pytest.raises(ValueError, match="`target=a`") if is_refused else nullcontext():
        skordinal.Job.create(table, job_path, **settings).close()
    assert job_path.exists() != is_refused


def test_a_missing_extra_is_named_before_any_work(run, job_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "waitress", None)
    assert "'web' extra" in run(f"{START} --web")[1]
    assert not job_path.exists()


def test_the_first_command_resumes_too_but_fixed_settings_stay(run, job_path):
    run(START, "1")
    assert "1 of 120 items graded, 1 of 9 spent." in run(f"{START} --budget 9")[1]
    assert "1 of 9 spent" in run("status items.db")[1]
    assert "spent" not in run("label --job items.db --budget 0")[1]
    status, output = run("label --job items.db --grades high,medium,low", "1")
    assert status == 2
    assert "--grades cannot change" in output
    assert "it is low,medium,high" in output
    assert len(events(job_path)) == 1


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda lines: [lines[0], *reversed(lines[1:])], "differs in row 2"),
        (lambda lines: lines[:5] + lines[6:], "has 119 rows, not 120"),
        (lambda lines: [lines[0].replace("size", "mass"), *lines[1:]], "has other columns"),
    ],
)
def test_a_changed_table_never_moves_an_answer(run, items, edit, message):
    shown = re.search(r"\n  id +(\d+)", run(START, "3")[1])[1]
    items.write_text("\n".join(edit(items.read_text().splitlines())))
    status, output = run(START, "1")
    assert status == 2
    assert message in output
    assert "skordinal update" in output
    items.unlink()
    assert run("label --job items.db")[0] == run("export items.db")[0] == 0
    rows = read_rows(Path("items-result.csv"))
    assert {row["id"]: row["given_grade"] for row in rows if row["given_grade"]} == {shown: "high"}


def test_embeddings_are_kept_in_the_job(run, items, tmp_path):
    write_items(items, size=[""] * N_ITEMS)
    np.save("sizes.npy", SIZES[:, None])
    assert run(f"{BARE} --features sizes.npy --target known --ignore colour,minutes")[0] == 0
    assert "--features" in run("export items.db --apply items.csv")[1]
    assert run("export items.db --apply items.csv --features sizes.npy --out new.csv")[0] == 0
    Path("sizes.npy").unlink()
    assert run("export items.db --out own.csv")[0] == 0
    own, new = ([r["predicted_grade"] for r in read_rows(Path(n))] for n in ("own.csv", "new.csv"))
    assert own[6:] == new[6:]
    assert {"low", "high"} <= set(own[6:])


def test_status_names_the_careless_annotator_and_a_slip(run, open_job):
    job = open_job()
    for row in range(45):
        name = "Careless" if row % 3 == 0 else "Careful"
        rank = (RANKS[row] + 2) % 3 if row % 9 == 0 else RANKS[row]
        give(job, row, rank, annotator=name)
    output = run("status items.db")[1]
    assert "items.csv: 45 of 120 items graded." in output
    agreement = dict(re.findall(r"\n(Care\w+) +\d+ +(\d+)%", output))
    assert int(agreement["Careless"]) < int(agreement["Careful"]) - 15
    first = re.search(r"second look.*\n  item (\d+): \w+ \(by Careless\)", output)
    assert (int(first[1]) - 1) % 9 == 0


def test_one_annotator_has_no_noise_or_bias_yet(run, open_job):
    answer(open_job(), 4, "Alone")
    assert re.search(r"\nAlone +4 +\d+% +- +-\n", run("status items.db")[1])


def test_history_lists_withdrawn_answers_too(run, open_job):
    job = open_job()
    answer(job, 1)
    job.desk().undo()
    first, second = run("status items.db --history")[1].splitlines()
    assert re.fullmatch(r"#1 \d{4}-\d\d-\d\dT[\d:]{8}Z grade item \d+: \w+", first)
    assert second.endswith("withdraws #1")


def test_settings_for_people_and_hints_are_kept(run, open_job):
    options = "--instructions Look --describe LOW=Small --trusted First --rises-with size"
    assert run(f"{BARE} --target known {options} --kind minutes=category")[0] == 0
    assert run("label --job items.db --describe high=Big")[0] == 0
    assert run("label --job items.db --kind size=colour")[0] == 2
    settings = open_job().settings
    assert (settings.instructions, settings.trusted) == ("Look", ["First"])
    assert (settings.rises_with, settings.kinds) == (["size"], {"minutes": "category"})
    assert settings.descriptions == {"low": "Small", "high": "Big"}


def test_status_gives_shares_by_group_drivers_and_reasons(run, open_job):
    job = open_job()
    give(job, 2, RANKS[2])
    answer(job, 39)
    job.close()
    output = run("status items.db --by COLOUR")[1]
    assert re.search(r"green.*%", output, re.DOTALL)
    assert re.search(r"drives the grade:\n +\d+%  size", output)
    assert "Nearest graded items" in run("status items.db --item 3")[1]
    assert run("status items.db --item 500")[0] == 2


def test_missing_pictures_are_named_at_the_start_and_on_the_card(open_job, items):
    Image.new("RGB", (4, 4)).save(items.with_name("good.png"))
    items.with_name("broken.png").write_text("not a picture")
    names = ["gone.png", "", "broken.png", "../outside.png", *["good.png"] * (N_ITEMS - 4)]
    write_items(items, photo=names)
    job = open_job(picture_column="photo")
    problems = " ".join(job.view.picture_problems())
    for part in ("missing: item 1 (", "not named: item 2.", "unreadable: item 3", "folder: item 4"):
        assert part in problems
    assert "gone.png" in job.view.card(0).picture_problem
    assert [bool(job.view.picture(row)) for row in (0, 2, 3, 4, N_ITEMS)] == [0, 0, 0, 1, 0]


def test_invite_prints_a_link_lists_and_revokes(run, open_job):
    job = open_job()
    job.people.remember(address="https://grading.example/")
    secret = re.match(r"https://grading.example/\S*#(\S+)\n", run("invite items.db First")[1])[1]
    assert job.people.admit(secret).name == run("invite items.db")[1].strip() == "First"
    assert run("invite items.db first --revoke")[0] == 0
    assert not job.people.invitations()


def test_the_library_names_no_flag_or_command():
    sources = Path(skordinal.jobs.__file__).parent.rglob("*.py")
    flag = re.compile(r" --[a-z]|skordinal (label|export|status|update|grade)")
    assert not [path.name for path in sources if flag.search(path.read_text("utf-8"))]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("status items.db --item 999", "no item 999"),
        ("invite items.db First --url grading.example", "--url is the address"),
        ("update items.db --answers a.csv --features x.npy", "--features goes with"),
        ("report items.db --text-model folder", "Leave out --text-model"),
    ],
)
def test_an_option_that_cannot_apply_is_named(open_job, run_command, command, message):
    open_job(target="known")
    status, output = run_command(command)
    assert (status, message in output) == (2, True)
