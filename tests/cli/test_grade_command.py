import os
import re
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from skordinal import TableGrader
from skordinal.cli import main
from skordinal.models import grade_table
from skordinal.tables import read_table, write_table

GRADES = ["None", "mild", "severe"]
ADDED = ["predicted_grade", "confidence", "label_next"]
N_ROWS = 120


@pytest.fixture
def items():
    """A table, and the true grades, which follow its size."""
    rng = np.random.default_rng(0)
    size = rng.normal(size=N_ROWS)
    cells = pd.DataFrame(
        {
            "id": [f"{row:03}" for row in range(N_ROWS)],
            "size": [f"{value:.3f}" for value in size],
            "note": rng.choice(["=1+1", " plain ", "NA", ""], N_ROWS),
            "grade": "",
        }
    )
    return cells, np.array(GRADES)[np.digitize(size, [-0.5, 0.5])]


@pytest.fixture
def grade(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(source, *options, out="out.csv", status=0):
        if isinstance(source, pd.DataFrame):
            source.to_csv("items.csv", index=False)
            source = "items.csv"
        command = ["grade", source, "--target", "grade", "--grades", ",".join(GRADES)]
        assert main([*command, "--out", out, *options]) == status
        return None if status else read_table(out).cells

    return run


def partly(items, n_graded=30):
    cells, truth = items
    return cells.assign(grade=[*truth[:n_graded], *[""] * (N_ROWS - n_graded)])


@pytest.fixture
def asked(grade, items):
    """The table after a first round, in which 45 rows were marked and graded."""
    is_marked = grade(items[0], "--next", "45", out="first.csv")["label_next"] != ""
    return items[0].assign(grade=np.where(is_marked, items[1], ""))


def test_grades_from_the_top_of_a_file_give_no_figure_until_marked_rows_are_graded(
    grade, items, capsys
):
    result = grade(partly(items, 45))
    printed = capsys.readouterr().out
    assert "%" not in printed
    assert "are drawn at random" in printed
    grade(result.assign(grade=result["grade"].mask(result["label_next"] != "", items[1])))
    assert "accuracy" in capsys.readouterr().out


def test_rounds_from_no_grades_to_good_predictions(grade, items, capsys):
    cells, truth = items
    result = grade(cells, "--next", "6")
    assert set(result["predicted_grade"]) == set(result["confidence"]) == {""}
    for _ in range(4):
        asked = result["label_next"] != ""
        assert sorted(result["label_next"][asked]) == list("123456")
        assert set(result["grade"][asked]) == {""}
        result.loc[asked, "grade"] = [f" {name.upper()} " for name in truth[asked]]
        result.to_csv("out.csv", index=False)
        result = grade("out.csv", "--next", "6", "--overwrite")
    assert list(result.columns) == [*cells.columns, *ADDED]
    assert (result["predicted_grade"] == truth).mean() > 0.85
    assert result["confidence"].astype(float).between(0.2, 1).all()
    assert result["note"].tolist() == cells["note"].tolist()
    assert result[["id", "size"]].to_numpy().tolist() == cells[["id", "size"]].to_numpy().tolist()
    printed = capsys.readouterr().out
    assert "id (identifier)" in printed
    assert "Estimated on the ungraded items: accuracy" in printed


@pytest.mark.parametrize("out", ["out.csv", "out.xlsx", "out.parquet"])
def test_its_own_output_gives_the_same_even_with_the_answers_in_the_result_columns(
    grade, items, out
):
    first = grade(partly(items), out=out)
    leak = pd.Series(items[1]).map(GRADES.index)
    write_table(out, first.assign(predicted_grade=items[1], confidence=leak / 2, label_next=leak))
    assert grade(out, out="again-" + out).equals(first)


@pytest.mark.parametrize("n_graded", [1, N_ROWS - 2, N_ROWS])
def test_any_share_may_be_graded(grade, items, n_graded):
    result = grade(partly(items, n_graded))
    assert set(result["predicted_grade"]) <= set(GRADES)
    assert result["predicted_grade"][:n_graded].tolist() == items[1][:n_graded].tolist()
    assert (result["label_next"] != "").sum() == min(10, N_ROWS - n_graded)


def test_embeddings_stand_in_for_ignored_columns(grade, items):
    cells = partly(items)
    np.save("size.npy", cells[["size"]].astype(float))
    blind = grade(cells, "--ignore", "SIZE")
    seeing = grade(cells, "--ignore", "size,note", "--features", "size.npy")
    assert (blind["predicted_grade"] == items[1])[30:].mean() < 0.6
    assert (seeing["predicted_grade"] == items[1])[30:].mean() > 0.8


def test_a_persons_own_confidence_and_graded_by_are_kept(grade, items):
    cells = partly(items).assign(graded_by="Ann", confidence="0.9")
    first = grade(cells)
    assert list(first) == [*cells, "predicted_grade", "predicted_confidence", "label_next"]
    assert first[list(cells)].to_numpy().tolist() == cells.to_numpy().tolist()
    assert grade("out.csv", out="again.csv").equals(first)


@pytest.mark.filterwarnings("ignore:.*totals")
def test_a_row_of_totals_is_kept_but_not_graded(grade, items, tmp_path):
    cells = partly(items)
    expected = grade(cells)
    cells.loc[N_ROWS] = ["Total", "9.7", "", ""]
    assert grade(cells).equals(expected)
    assert (tmp_path / "out.csv").read_text().splitlines()[-1] == "Total,9.7,,,,,"


def test_repeating_the_first_command_does_not_wipe_typed_grades(grade, items, capsys, tmp_path):
    grade(items[0]).assign(grade=partly(items)["grade"])[:-1].to_csv("out.csv", index=False)
    before = (tmp_path / "out.csv").read_bytes()
    grade(items[0], status=2)
    assert "answers on 30 rows that items.csv lacks" in capsys.readouterr().err
    assert (tmp_path / "out.csv").read_bytes() == before


@pytest.mark.parametrize("options", [["items.csv", "--overwrite"], ["out.csv"]])
def test_grades_saved_while_it_runs_are_kept(grade, items, monkeypatch, capsys, options):
    def saving(*arguments, **settings):
        partly(items, 60).to_csv(options[0], index=False)
        return grade_table(*arguments, **settings)

    monkeypatch.setattr("skordinal.models.grade_table", saving)
    grade(partly(items), "--out", *options, status=2)
    assert "not written" in capsys.readouterr().err
    assert (read_table(options[0]).cells["grade"] != "").sum() == 60


def test_copies_are_marked_once_and_take_the_grade_of_a_graded_one(grade, items):
    once = partly(items, 12).drop(columns="id")[:38]
    cells = pd.concat([once, once.assign(grade="")], ignore_index=True)
    for n_next, expected in ((10, 10), (40, 26)):
        result = grade(cells, "--next", str(n_next))
        marked = np.flatnonzero(result["label_next"] != "") % 38
        assert len(marked) == len(set(marked) - set(range(12))) == expected
    assert result["predicted_grade"][38:50].tolist() == once["grade"][:12].tolist()


def test_its_files_are_as_private_as_the_table(grade, items, tmp_path):
    (tmp_path / "items.csv").touch(0o600)
    grade(partly(items), "--model", "model")
    assert main(["predict", "model", "items.csv"]) == 0
    assert [path.stat().st_mode & 0o777 for path in tmp_path.iterdir()] == [0o600] * 4


def test_two_targets_are_refused(grade, items, capsys):
    with pytest.raises(SystemExit):
        grade(partly(items), "--target", "size")
    assert "given twice" in capsys.readouterr().err


def test_hidden_rows_among_those_to_grade_are_mentioned(grade, items, capsys):
    with pd.ExcelWriter("items.xlsx") as book:
        partly(items).to_excel(book, index=False)
        book.book.active.row_dimensions.group(32, N_ROWS + 1, hidden=True)
    grade("items.xlsx", out="out.xlsx")
    printed = capsys.readouterr().out
    assert "its 90 hidden rows" in printed
    assert "hides 10 of those rows" in printed


def test_a_column_that_only_graded_rows_fill_is_left_out(grade, items, capsys):
    cells = partly(items)
    expected = grade(cells)
    seconds = (
        cells["grade"].map(dict(zip(GRADES, (5, 20, 60), strict=True))) + np.arange(N_ROWS) / 9
    )
    assert grade(cells.assign(lead_time=seconds))[ADDED].equals(expected[ADDED])
    assert "lead_time (filled only on graded rows)" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--out", "items.csv"], "also an input"),
        (["--out", "absent/out.csv"], "no folder"),
        (["--grades", "mild,severe"], "unknown grade 'None' in row"),
        (["--ignore", "colour"], "no column 'colour'"),
        (["--ignore", "size,note"], "No column is left"),
        (["--next", "-1"], "--next"),
        (["--by", "wing"], "no column 'wing'"),
        (["--kind", "size=float"], "--kind gives the column 'size'"),
        (["--rises-with", "grade"], "is a hint, but"),
        (["--model", "items.csv"], "Give --model its own"),
        (["--model", "absent/model"], "no folder"),
        (["--features", "absent.npy"], "absent.npy"),
    ],
)
def test_mistakes_get_a_message_and_write_nothing(grade, items, options, message, capsys, tmp_path):
    grade(partly(items), *options, status=2)
    assert message in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["items.csv"]
    assert list(read_table("items.csv").cells.columns) == list(items[0].columns)


def test_it_says_what_it_knows(grade, items, asked, capsys):
    cells = asked.assign(wing=["east", "west"] * (N_ROWS // 2))
    result = grade(
        cells, "--by", "WING", "--ignore", "wing", "--probabilities", "--target-error", "0.9"
    )
    printed = capsys.readouterr().out
    for expected in ("Estimated shares: None", "  west: None", "size: higher values, higher"):
        assert expected in printed
    assert "can stop" in printed
    proba = result[[f"probability_{name}" for name in GRADES]].astype(float).to_numpy()
    np.testing.assert_allclose(proba.sum(axis=1), 1, atol=1e-4)
    assert (proba == (items[1][:, None] == GRADES))[asked["grade"] != ""].all()


def test_one_grade_alone_gives_no_figure(grade, items, capsys):
    grade(items[0].assign(grade=["severe"] * 40 + [""] * 80))
    printed = capsys.readouterr().out
    assert "Only one grade seen so far" in printed
    assert "%" not in printed
    assert "stop" not in printed


def test_a_hint_counts_from_the_first_grades(grade, items, capsys):
    cells = partly(items, 3).assign(rule=items[1]).drop(columns="size")
    result = grade(cells, "--rises-with", "rule", "--kind", "note=category")
    ranks = result["predicted_grade"].map(GRADES.index)
    assert ranks[items[1] == "severe"].mean() > ranks[items[1] == "None"].mean() + 0.5
    result = grade(cells, "--rises-with", "rule", "--next", "30")
    given = cells["grade"].mask(result["label_next"] != "", items[1])
    grade(cells.assign(grade=given), "--rises-with", "rule")
    assert "rule" in capsys.readouterr().out.splitlines()[-4]


def test_the_order_of_the_rows_and_the_unit_change_no_grade(grade, items):
    cells = partly(items)
    expected = grade(cells)[ADDED]
    assert grade(cells[::-1])[ADDED][::-1].reset_index(drop=True).equals(expected)
    huge = grade(cells.assign(size=cells["size"] + "e160"), out="huge.csv")
    assert (huge["predicted_grade"] == expected["predicted_grade"]).mean() > 0.95


def test_a_model_needs_grades_and_replaces_no_other_file(grade, items, capsys, tmp_path):
    grade(items[0], "--model", "m", status=2)
    assert "no model to save" in capsys.readouterr().err
    (tmp_path / "m").write_text("notes")
    grade(partly(items), "--model", "m", status=2)
    assert (tmp_path / "m").read_text() == "notes"


WITHOUT_EXTRAS = """
import sys

class Missing:
    def find_spec(self, name, *_):
        if name in ("pyarrow", "lxml", "openpyxl", "python_calamine"):
            raise ModuleNotFoundError(name, name=name)

sys.meta_path.insert(0, Missing())
from skordinal.cli import main
grade = ["grade", "plain.csv", "--target", "grade"]
assert main([*grade, "--model", "model"]) == main(["predict", "model", "plain.csv"]) == 0
assert main([*grade, "--out", "a.xlsx"]) == main([*grade, "--out", "a.parquet"]) == 2
"""


def test_csv_needs_no_extra_and_the_other_formats_name_theirs(tmp_path):
    rows = [f"{at % 7}.5,{'ab'[at % 2]},{at % 3 if at < 20 else ''}" for at in range(40)]
    (tmp_path / "plain.csv").write_text("\n".join(["size,room,grade", *rows]))
    command = [sys.executable, "-c", WITHOUT_EXTRAS]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    assert re.findall(r"'(\w+)' extra", done.stderr) == ["excel", "parquet"]


@contextmanager
def read_only_folder():
    """Root may write anywhere, so for the while it is another user."""
    is_root = os.geteuid() == 0
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "old.csv").write_text("kept")
        Path(folder).chmod(0o555)
        try:
            if is_root:
                os.setresuid(65534, 65534, 0)
            yield Path(folder)
        finally:
            if is_root:
                os.setresuid(0, 0, 0)


@pytest.mark.parametrize("name", ["new.csv", "old.csv"])
def test_a_read_only_folder_is_named_before_any_work(grade, items, capsys, name):
    grade(partly(items), "--model", "model")
    grader = TableGrader.load("model")
    assert main(["predict", "model", "items.csv"]) == 0
    capsys.readouterr()
    with read_only_folder() as folder:
        out = str(folder / name)
        grade("items.csv", out=out, status=2)
        assert main(["predict", "model", "items.csv", "--out", out]) == 2
        with pytest.raises(PermissionError, match="unchanged"):
            grader.save(out)
        assert [path.read_text() for path in folder.iterdir()] == ["kept"]
    said = capsys.readouterr()
    assert (said.out, said.err.count("its folder is read-only")) == ("", 2)


def test_options_that_could_do_nothing_are_refused(grade, items, capsys):
    grade(items[0].assign(grade="n/a"), "--model", "model", status=2)
    assert "no model to save" in capsys.readouterr().err
    grade(partly(items), "--image-column", "note", status=2)
    assert "needs --picture-model" in capsys.readouterr().err


def test_meaningless_grades_have_no_drivers(grade, asked, capsys):
    at_random = np.random.default_rng(0).choice(GRADES, N_ROWS)
    for given, is_named in [(asked["grade"], True), (at_random, False)]:
        grade(asked.assign(grade=asked["grade"].mask(asked["grade"] != "", given)), "--overwrite")
        assert ("What drives the grade" in capsys.readouterr().out) == is_named


def test_grades_separated_by_spaces_get_the_cure(capsys):
    with pytest.raises(SystemExit):
        main(["grade", "items.csv", "--target", "grade", "--grades", "low", "high"])
    assert "arguments: high. Separate a list with commas" in capsys.readouterr().err
