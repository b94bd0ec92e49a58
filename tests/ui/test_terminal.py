import io
import re
import termios

import pexpect
import pytest
from labelling_support import COMMAND, GRADES, N_ITEMS, events, query, write_items

from skordinal.cli import main


@pytest.fixture
def label(items, job_path, monkeypatch, capsys):
    """Run the command with these lines piped in, and return what it printed."""

    def run(lines, *options):
        monkeypatch.setattr("sys.stdin", io.StringIO("\n".join(lines)))
        start = [] if job_path.exists() else [str(items), "--grades", ",".join(GRADES)]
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
    output = label(["1", "c", "1", "3", "a", "2", "r", "a", "u", "u"])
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
    output = label([">"], "--target", "known", "--comparison-price", "0.01")
    [(row, reference)] = query(job_path, "SELECT row, reference FROM events WHERE outcome='higher'")
    assert f"How does item {row + 1} compare with item {reference + 1}?" in output
    assert f"-- Item {reference + 1}, graded " in output
