import io
import re
import resource
import termios
from unittest.mock import Mock

import pandas as pd
import pexpect
import pytest
from labelling_support import COMMAND, GRADES, N_ITEMS, events, query, write_items
from server_support import answer_truly, saved
from tag_support import posts

from skordinal import Job
from skordinal.cli import main
from skordinal.ui.terminal._input import Keyboard
from skordinal.ui.terminal._job_loop import JobLoop
from skordinal.ui.terminal._screen import Screen


@pytest.fixture
def label(items, job_path, monkeypatch, capsys):
    """Run the command with these lines piped in, and return what it printed."""

    def run(lines, *options):
        monkeypatch.setattr("sys.stdin", io.StringIO("\n".join(lines)))
        start = [] if job_path.exists() else [str(items), "--grades", ",".join(GRADES)]
        start += ["--ignore", "known"] if start and "--target" not in options else []
        assert main(["label", *start, "--job", str(job_path), *options]) == 0
        return capsys.readouterr().out

    return run


def test_one_key_an_answer_in_a_real_terminal(items, job_path):
    options = [str(items), "--grades", ",".join(GRADES), "--target", "known"]
    child = pexpect.spawn(COMMAND[0], [*COMMAND[1:], "label", *options], timeout=120)

    def press(keys, reply):
        child.expect(r"== Item (\d+)")
        number = int(child.match[1])
        child.expect_exact("[q] quit")
        child.send(keys)
        child.expect_exact(reply.format(number))
        return number - 1

    try:
        first = press("3", "Saved: item {}, high.")
        assert events(job_path)[6:] == [("grade", first, 2, 2)]
        press("U", f"Undone: item {first + 1}, high.")
        # The Delete key sends ESC [ 3 ~, whose 3 must not be taken for a grade.
        assert press("\x1b[3~r21", "Saved: item {}, low or medium.") == first
        press("r\x1b", "Cancelled.")
        skipped = press("s", "Saved: item {}, skipped.")
        press("\x03", "Every answer is saved.")
        assert termios.tcgetattr(child.child_fd)[3] & termios.ECHO
        child.expect(pexpect.EOF)
        assert child.wait() == 0
    finally:
        child.close(force=True)
    assert events(job_path)[7:] == [
        ("undo", first, None, None),
        ("grade", first, 0, 1),
        ("skip", skipped, None, None),
    ]


def test_piped_lines_are_keys_or_grades(label, job_path):
    output = label([" HIGH ", "7", "", "1", "q", "2"], "--annotator", " First ")
    assert "'7' is not an answer here" in output
    assert query(job_path, "SELECT low, annotator FROM events") == [(2, "First"), (0, "First")]
    assert re.search(r"Left out: .*\bid\b", output)
    assert "2 of 120 items graded" in label([])


def test_cells_cannot_restyle_the_terminal_or_pose_as_the_program(label, items):
    write_items(items, **{"no\x1b[1mte": ["\x1b[2J\x9b31m\u202e\nSaved: item 1"] * N_ITEMS})
    output = label([])
    assert not set(output) & set("\x1b\x9b\u202e")
    assert "\\x1b[2J" in output
    assert "\nSaved" not in output


def test_guesses_and_known_grades_are_not_shown(label, items):
    write_items(items, predicted_grade=["a guess"] * N_ITEMS)
    output = label([], "--target", "known")
    assert re.search(r"\n  id +\d{3}\n", output)
    assert "a guess" not in output
    assert "  known" not in output
    output = label([], "--show", "SIZE")
    assert "  size" in output
    assert "  colour" not in output


def test_correcting_and_auditing(label, job_path):
    output = label(["1", "c", "1", "3", "a", "2", "r", "a", "u", "u", "u"])
    assert "(Correcting: low)" in output
    assert "(Audit: 29 to go)" in output
    assert "'r' is not an answer here" in output
    replies = [event for event in events(job_path) if event[0] in ("grade", "audit")]
    assert [(kind, low) for kind, _, low, _ in replies] == [
        ("grade", 0),
        ("grade", 2),
        ("audit", 1),
    ]
    assert replies[0][1] == replies[1][1]
    assert f"Undone: item {replies[1][1] + 1}, high." in output


def test_comparisons(label, job_path):
    # The first row is drawn at random, and so is asked for its grade.
    output = label(["2", ">"], "--target", "known", "--comparison-price", "0.01")
    [(row, reference)] = query(job_path, "SELECT row, reference FROM events WHERE outcome='higher'")
    assert f"How does item {row + 1} compare with item {reference + 1}?" in output
    assert f"-- Item {reference + 1}, graded " in output


def test_two_digit_grades_and_a_note_in_a_real_terminal(items, job_path):
    child = pexpect.spawn(
        COMMAND[0], [*COMMAND[1:], "label", str(items), "--grades", "1..10"], timeout=120
    )
    steps = [("10", "10."), ("1", "1 is not saved yet"), ("s", "1."), ("15", "'15' is not")]
    steps += [("0", "10."), ("1\r", "1.")]
    steps += [("nQ 1x\x7f\r7", "7."), ("r110", "'11' is not"), ("\x1b", "Cancelled")]
    child.delaybeforesend = 0.05
    try:
        child.expect_exact("[q] quit")
        for keys, reply in steps:
            for key in keys:
                child.send(key)
            child.expect(rf"Saved: item \d+, {re.escape(reply)}" if "." in reply else reply)
        child.send("q")
        child.expect(pexpect.EOF)
    finally:
        child.close(force=True)
    assert query(job_path, "SELECT low, note FROM events") == [
        (9, ""),
        (0, ""),
        (9, ""),
        (0, ""),
        (6, "Q 1"),
    ]


@pytest.mark.parametrize(
    ("grades", "lines", "ranks"),
    [
        ("1..12", ["10", "0", "1", "12", "d"], [9, 9, 0, 11]),
        ("10,20,30", ["20", "3", "30"], [1, 2]),
        ("-1,0,1", ["-1", "b", "1"], [0, 2]),
        ("no,yes", ["y", "n", "w", "a note", "YES", "1"], [1, 0, 1, 0]),
        ("A,B,C", ["3", "c", "escape", "b", "1"], [2, 0]),
    ],
)
def test_lines_keep_their_meaning(run_command, job_path, grades, lines, ranks):
    run_command(f"label items.csv --grades={grades}", "\n".join(lines))
    assert [low for _, _, low, _ in events(job_path)] == ranks


def test_undoing_a_correction_shows_its_item(label, job_path):
    label(["1", "1", "c", "2", "3", "u", "2"])
    first, *_, last = events(job_path)
    assert last == ("grade", first[1], 1, 1)


def test_the_overview_and_an_answered_item_s_reasons(label, open_job):
    job = open_job(instructions="Mind the size.", descriptions={"low": "Small"})
    last = answer_truly(job, 40)[-1]
    status, before = job.status(), label(["?"])
    for text in [
        status.estimate,
        status.advice,
        *status.shares_text,
        "Mind the size.",
        "low  Small",
    ]:
        assert text in before
    assert re.search(r"What drives the grade:\n +\d+%  size", before)
    assert job.explain(last)[0] not in before
    key = str(
        len({each.id for each in job.desk().doubts(4)} - {job.desk().search().items[0].id}) + 1
    )
    after = label(["c", key, "?"])
    assert all(line in after for line in job.explain(last))


def test_what_was_not_saved_is_named_and_fails_the_command(open_job, job_path, capsys, monkeypatch):
    open_job()

    def lines():
        yield "1"
        # A file may not grow past this limit, as on a full disk.
        resource.setrlimit(resource.RLIMIT_FSIZE, (1, limits[1]))
        yield "3"
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)

    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    monkeypatch.setattr("sys.stdin", Mock(isatty=lambda: False, __iter__=lambda _: lines()))
    try:
        assert main(["label", "--job", str(job_path)]) == 1
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    output = capsys.readouterr().out
    assert re.search(r"NOT saved: item \d+: high\n", output)
    assert "Every answer is saved" not in output
    assert len(events(job_path)) == 1


def test_pictures_that_cannot_be_shown_are_named_at_the_start(run_command, items):
    (items.parent / "broken.png").write_text("not a picture")
    write_items(items, photo=["broken.png", "", *["gone.png"] * (N_ITEMS - 2)])
    _, output = run_command("label items.csv --grades low,high --image-column photo")
    warned = " ".join(line for line in output.splitlines() if "warning" in line)
    assert all(name in warned for name in ("broken.png", "item 2", "gone.png"))
    assert re.search(r"\n  photo +.*picture", output)
    assert "shown, but not learnt from. To learn from them, add --picture-model" in warned


def test_a_small_workbook_with_repeated_text_starts_quietly(run_command, tmp_path):
    remarks = ["The parcel came late and its box was torn at one corner"] * 11 + ["All was well"]
    pd.DataFrame({"size": range(12), "remark": remarks}).to_excel(
        tmp_path / "book.xlsx", index=False
    )
    status, output = run_command("label book.xlsx --grades low,high", "1\n2\n")
    assert (status, output.count("Saved: item")) == (0, 2)
    assert "warning" not in output


def test_a_doubled_key_grades_one_item_and_y_is_yes(open_job, capsys):
    JobLoop(job := open_job(order=["no", "yes"]), "", Keyboard("yyyn"), Screen()).run()
    assert [text for _, text in saved(job)] == ["yes", "no"]
    assert "was not used" in capsys.readouterr().out


def test_a_past_answer_cannot_be_skipped_and_undo_is_about_it(label, open_job):
    output = label(["1", "3", "c", "2", "s", "u"])
    assert "'s' is not an answer here" in output
    assert [text for _, text in saved(open_job())] == ["high"]


def test_the_end_leads_back_to_skipped_items(label, open_job, items):
    items.write_text("size,known\n1,\n5,\n9,\n")
    assert "[b] back to 2 skipped" in label(["s", "1", "s", "b", "2", "3"])
    assert sorted(text for _, text in saved(open_job())) == ["high", "low", "skipped"]


def test_keys_toggle_tags_which_outlast_a_note_and_enter_saves(tmp_path, capsys):
    keys = [*"122n", "enter", "enter", "/", *"c 29, +new", "enter", "enter", "x", "enter", "-"]
    keys += [*"c32c"]
    tags = ["sport", "law", *(f"topic {number}" for number in range(30))]
    with Job.create(posts(20), tmp_path / "posts.db", tags=tags) as job:
        JobLoop(job, "", Keyboard(keys), Screen()).run()
        assert [text for _, text in saved(job)] == ["new; topic 29", "no tags", "law; sport"]
    assert "Choose some tags, or press - for none." in capsys.readouterr().out
