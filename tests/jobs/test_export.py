import resource
import signal

import numpy as np
import openpyxl
import pandas as pd
import pytest
from labelling_support import GRADES, N_ITEMS, RANKS, SIZES, answer, give, read_rows, write_items
from PIL import Image
from pretrained_support import PICTURE_MODEL, hub_model

from skordinal import Job, TableGrader
from skordinal.cli import main
from skordinal.tables import read_table, write_table


@pytest.fixture
def export(job_path, tmp_path):
    def run(*options, out=tmp_path / "graded.csv"):
        assert main(["export", str(job_path), "--out", str(out), *map(str, options)]) == 0
        return read_rows(out) if out.suffix == ".csv" else out

    return run


def test_every_row_says_who_graded_it(open_job, export, items, job_path):
    job = open_job(target="known")
    by_person = {*range(6), *(turn.row for turn in answer(job, 12))}
    before = job_path.read_bytes()
    rows = export()
    assert job_path.read_bytes() == before
    guesses = job.results()["predicted_grade"]
    assert np.mean(guesses == np.array(GRADES)[RANKS]) > 0.7
    for number, (row, typed) in enumerate(zip(rows, read_rows(items), strict=True)):
        truth = GRADES[RANKS[number]]
        if number in by_person:
            typed["known"] = typed["known"] or truth
            result = {"predicted_grade": truth, "graded_by": "person", "confidence": "1.0"}
        else:
            assert 0.2 < float(row.pop("confidence")) <= 1
            result = {"predicted_grade": guesses[number], "graded_by": "model"}
        assert row == typed | result


def test_an_audit_adds_ranges(open_job, export):
    job = open_job()
    answer(job, 6)
    job.desk().start_audit(25)
    answer(job, 25)

    def ranks(rows):
        names = ("lowest_grade", "predicted_grade", "highest_grade")
        return np.array([[GRADES.index(row[name]) for name in names] for row in rows]).T

    low, middle, high = ranks(rows := export())
    assert sum(row["graded_by"] == "person" for row in rows) == 31
    assert ((low <= middle) & (middle <= high)).all()
    assert np.mean((low <= RANKS) & (high >= RANKS)) > 0.8
    # 25 rows cannot vouch for 99%, so only the whole scale will do.
    low, _, high = ranks(export("--level", "0.99"))
    assert (high - low).tolist() == [2 * (row["graded_by"] == "model") for row in rows]


def test_the_model_keeps_within_a_person_s_range(open_job, export):
    job = open_job()
    asked = {turn.row for turn in answer(job, 15)}
    row = next(r for r in np.argsort(SIZES).tolist() if r not in asked)
    give(job, row, 1, 2)
    rows = export()
    result = rows.pop(row)
    assert (result["lowest_grade"], result["highest_grade"]) == ("medium", "high")
    assert {other["lowest_grade"] for other in rows if other["graded_by"] == "model"} == {""}
    assert (result["predicted_grade"], result["graded_by"]) == ("medium", "model")
    assert result["given_grade"] == ""


def test_with_no_answers_nothing_is_guessed(open_job, export, items, job_path, capsys):
    open_job()
    assert {(row["predicted_grade"], row["graded_by"], row["confidence"]) for row in export()} == {
        ("", "", "")
    }
    assert main(["export", str(job_path), "--apply", str(items)]) == 2
    assert "no grade to learn from" in capsys.readouterr().err


def test_new_rows_are_graded_whatever_the_order_of_their_columns(open_job, export, tmp_path):
    answer(open_job(), 20)
    new = tmp_path / "new.csv"
    new.write_text("Minutes;size;colour;id\n4;-2,5;red;007\n1;0,1;;008\n7;2,75;green;009\n")
    out = export("--apply", new, out=tmp_path / "new.tsv")
    lines = [line.split("\t") for line in out.read_text().splitlines()[1:]]
    assert [line[3:6] for line in lines] == [
        [name, grade, "model"] for name, grade in zip(["007", "008", "009"], GRADES, strict=True)
    ]


def test_formulas_stay_text_and_negative_numbers_stay_numbers(open_job, export, items):
    write_items(items, note=["=1+1"] * N_ITEMS, change=["-2.5"] * N_ITEMS)
    open_job(target="known")
    row = export()[7]
    assert (row["id"], row["note"], row["change"]) == ("007", "'=1+1", "-2.5")
    sheet = openpyxl.load_workbook(export(out=items.with_name("graded.xlsx"))).active
    cells = {head.value: cell for head, cell in zip(sheet[1], sheet[9], strict=True)}
    assert (cells["id"].value, cells["note"].data_type, cells["change"].value) == ("007", "s", -2.5)


def test_the_source_is_overwritten_only_when_asked(open_job, export, items, job_path, capsys):
    open_job(target="known")
    before = items.read_bytes()
    assert main(["export", str(job_path), "--out", str(items)]) == 2
    assert "would be overwritten" in capsys.readouterr().err
    assert items.read_bytes() == before
    assert "graded_by" in export("--overwrite", out=items)[0]


def test_a_failed_export_leaves_the_old_file_whole(open_job, export, job_path, capsys):
    open_job(target="known")
    out = export(out=job_path.with_name("graded.tsv"))
    before, names = out.read_bytes(), set(out.parent.iterdir())
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
    try:
        status = main(["export", str(job_path), "--out", str(out)])
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)
    assert status == 2
    assert "unchanged" in capsys.readouterr().err
    assert (out.read_bytes(), set(out.parent.iterdir())) == (before, names)


def test_apply_predict_and_the_saved_grader_agree(open_job, run_command, items):
    job = open_job()
    answer(job, 15)
    job.start_audit(5)
    answer(job, 5)
    new = pd.read_csv(items).assign(size=SIZES[::-1] + 0.05).iloc[:, ::-1]
    new.to_csv("new.csv", index=False)
    for command in (
        "export items.db --model items.skordinal",
        "export items.db --apply new.csv --probabilities",
        "predict items.skordinal new.csv --out predicted.csv --probabilities",
    ):
        assert run_command(command)[0] == 0
    applied, predicted = pd.read_csv("new-result.csv"), pd.read_csv("predicted.csv")
    pd.testing.assert_frame_equal(applied[list(predicted)], predicted)
    np.testing.assert_allclose(applied.filter(like="probability_").sum(axis=1), 1, atol=1e-4)
    assert applied["lowest_grade"].notna().all()
    expected = applied["predicted_grade"].tolist()
    assert TableGrader.load("items.skordinal").predict(new).tolist() == expected
    assert job.grader().predict(new).tolist() == expected
    assert not items.with_name("items-result.csv").exists()
    for taken in ("items.db", "items.csv"):
        assert run_command(f"export items.db --model {taken}")[0] == 2


def test_a_job_from_a_typed_frame(job_path):
    known = pd.Categorical(
        [GRADES[r] if at < 9 else None for at, r in enumerate(RANKS)], GRADES, True
    )
    frame = pd.DataFrame({"size": SIZES, "known": known}, index=np.arange(N_ITEMS)[::-1])
    with Job.create(frame, job_path, target="known") as job:
        turn = job.ask("First")
        assert job.item(turn.row) == {"size": f"{SIZES[turn.row]:g}"}
        with pytest.raises(ValueError, match="not one of this job's grades: low, medium, high"):
            job.answer(turn, "top")
        assert job.answer(turn, "Low", "medium").text.endswith("low or medium.")
        assert job.skip(job.undo("First").turn).text.endswith("skipped.")
        assert job.status().counts == "9 of 120 items graded, 1 skip."
    with pytest.raises(ValueError, match="is closed"):
        job.ask()
    with pytest.raises(FileExistsError):
        Job.create(frame, job_path, target="known")


def test_a_disputed_grade_is_the_careful_person_s_and_is_not_certain(open_job):
    job = open_job()
    given = [(row + 1, name, GRADES[RANKS[row]]) for row in range(30) for name in "AB"]
    given += [(row + 1, "C", GRADES[row % 3]) for row in range(30)]
    given += [(41, "A", "high"), (41, "C", "low")]
    job.import_answers(pd.DataFrame(given, columns=["item", "annotator", "grade"]))
    assert job.results().loc[40, ["given_grade", "confidence"]].tolist() == ["high", 0.5]


def test_the_user_s_own_columns_outlive_an_export_and_an_update(open_job, export, items, tmp_path):
    own = {"graded_by": ["Lab 1", "Lab 2"] * 60, "confidence": ["sure", "unsure"] * 60}
    write_items(items, **own)
    job = open_job(target="known", id_column="id")
    assert own.keys() <= job.item(0).keys()
    for _ in range(2):
        rows = export("--overwrite")
        assert {name: [row[name] for row in rows] for name in own} == own
        assert len(rows[0]) == 10
        assert job.update(tmp_path / "graded.csv").changed == []


def test_all_that_comes_of_a_private_table_is_private(items, run_command, tmp_path):
    items.chmod(0o600)
    run_command("label items.csv --grades low,medium,high --target known")
    items.unlink()
    assert run_command("export items.db --out a.csv --answers b.csv --model c.skordinal")[0] == 0
    assert run_command("salvage items.db")[0] == 0
    assert [path.stat().st_mode & 0o777 for path in tmp_path.iterdir()] == [0o600] * 5


def test_a_file_with_typed_grades_is_not_replaced(open_job, tmp_path):
    job, out = open_job(id_column="id"), tmp_path / "out.csv"
    answer(job, 3)
    job.export(out)
    answer(job, 1)
    typed = job.export(out)
    typed.loc[typed["given_grade"].eq("").idxmax(), "given_grade"] = "high"
    typed.to_csv(out, index=False)
    with pytest.raises((ValueError, FileExistsError)):
        job.export(out)
    assert job.update(out).imported == 1
    assert job.results()["given_grade"].tolist() == typed["given_grade"].tolist()


@pytest.mark.parametrize("n_answers", [0, 2])
def test_answers_replace_only_earlier_answers(open_job, run_command, tmp_path, n_answers):
    answer(open_job(), n_answers)
    (notes := tmp_path / "notes.csv").write_text("day,note\n1,rain\n")
    assert run_command("export items.db --answers notes.csv")[0] == 2
    assert "rain" in notes.read_text()
    assert run_command("export items.db --answers notes.csv --overwrite")[0] == 0
    assert run_command("export items.db --answers notes.csv")[0] == 0


@pytest.mark.parametrize("name", ["answers.csv", "answers.xlsx", "answers.parquet"])
def test_an_answer_added_to_exported_answers_is_kept(open_job, run_command, tmp_path, name):
    answer(job := open_job(), 2)
    for _ in range(2):
        assert run_command(f"export items.db --answers {name}")[0] == 0
        answer(job, 1)
    cells = read_table(tmp_path / name).cells
    write_table(tmp_path / name, cells.assign(annotator=["Second", *cells["annotator"][1:]]))
    status, text = run_command(f"export items.db --answers {name}")
    assert (status, "1 answer that the job lacks" in text) == (2, True)
    assert read_table(tmp_path / name).cells["annotator"][0] == "Second"


def test_a_report_replaces_only_an_earlier_report(open_job, run_command, tmp_path):
    open_job()
    (page := tmp_path / "mine.html").write_text("<p>My notes on skordinal")
    status, text = run_command("report items.db --out mine.html")
    assert (status, "--overwrite" in text, "notes" in page.read_text()) == (2, True, True)
    assert run_command("report items.db --out mine.html --overwrite")[0] == 0
    assert run_command("report items.db --out mine.html")[0] == 0


def test_a_moved_workbook_is_reported_to_the_caller(items, job_path):
    pd.read_csv(items).to_excel(book := items.with_suffix(".xlsx"), index=False)
    with Job.create(book, job_path, order=GRADES, target="known") as job:
        assert job.export_caveat("out.xlsx") is None
        book.rename(book.with_name("moved.xlsx"))
        assert "items.xlsx" in job.export_caveat("out.xlsx")
        assert job.export_caveat("out.csv") is None


def test_copies_are_asked_once_and_marked(job_path):
    with Job.create(
        pd.DataFrame(np.tile(SIZES[:24].reshape(6, 4), (2, 1))), job_path, order=GRADES
    ) as job:
        while turn := job.ask():
            job.answer(turn, GRADES[RANKS[turn.row % 6]])
        results = job.results()
        assert job.status().finished
    assert results["graded_by"].value_counts().to_dict() == {"person": 6, "copy": 6}
    assert results["predicted_grade"].tolist() == [GRADES[rank] for rank in RANKS[:6]] * 2


def test_a_row_whose_picture_is_missing_is_marked_as_not_seen(job_path):
    name, table = hub_model(PICTURE_MODEL), pd.DataFrame({"photo": [f"{n}.png" for n in range(6)]})
    for at in range(4):
        Image.new("L", (32, 32), 80 * at).save(job_path.with_name(f"{at}.png"))
    table["grade"] = ["low", "low", "high", "", "high", ""]
    given = {"picture_column": "photo", "picture_model": name, "folder": job_path.parent}
    with (
        pytest.warns(UserWarning, match="missing"),
        Job.create(table, job_path, order=GRADES, target="grade", **given) as job,
    ):
        own, new = job.results()[3:], job.apply(table)[3:]
    assert own["graded_by"].tolist() == ["model", "person", "not seen"]
    assert new["graded_by"].tolist() == ["model", "not seen", "not seen"]
    assert own["predicted_grade"].tolist()[1:] == ["high", ""]


def test_rows_in_other_units_are_pointed_out(open_job, run_command, items):
    answer(open_job(), 10)
    assert "unlike" not in run_command("export items.db --apply items.csv --out a.csv")[1]
    write_items(items.with_name("new.csv"), size=SIZES * 100)
    assert "size" in run_command("export items.db --apply new.csv")[1].partition("warning")[2]
