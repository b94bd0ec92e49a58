"""A table that grows and is corrected, and answers in long form."""

import numpy as np
import pandas as pd
import pytest
from labelling_support import GRADES, N_ITEMS, RANKS, SIZES, answer, give, query, write_items

from skordinal import Job
from skordinal.features import dates_as_in


@pytest.fixture
def table(items):
    return pd.read_csv(items, dtype=str, keep_default_na=False)


def longer(table, n=30, shift=0):
    more = table.head(n).assign(id=[f"new {at}" for at in range(n)], known="")
    more["size"] = (SIZES[:n] + shift).round(3).astype(str)
    return pd.concat([more, table], ignore_index=True)


def by_person(job):
    rows = job.results().query("graded_by == 'person'")
    return dict(zip(rows["id"], rows["predicted_grade"], strict=True))


def test_every_answer_stays_with_its_item(open_job, table, job_path):
    job, other = open_job(target="known"), open_job()
    answer(job, 8)
    before, waiting = by_person(job), other.ask("Second")
    new = longer(table.drop([2])).sample(frac=1, random_state=0).iloc[:, ::-1]
    new.loc[new["id"].isin(["001", "050"]), "colour"] = "blue"
    stored = job_path.read_bytes()
    dry = job.update(new, id_column="ID", dry_run=True)
    assert job_path.read_bytes() == stored
    report = job.update(new, id_column="ID")
    assert report == dry
    assert (len(report.added), sorted(report.changed), report.removed) == (
        30,
        ["001", "050"],
        ["002"],
    )
    assert (report.answered_and_changed["001"], report.removed_with_answers) == (["colour"], 1)
    assert not report.unlike
    assert by_person(job) == by_person(other) == {k: v for k, v in before.items() if k != "002"}
    assert job.results()["id"].tolist() == new["id"].tolist()
    assert other.item(waiting.row)["id"] == f"{waiting.row:03}"
    [(earlier,)] = query(job_path, "SELECT cells_before FROM changes WHERE row = 1")
    assert '"green"' in earlier

    assert job.update(table).added == ["002"]
    assert by_person(open_job()) == before


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda t: t.replace({"id": {"007": "003"}}), ".003. in rows 5, 9"),
        (lambda t: t.replace({"id": {"007": " "}}), "no id in row 9"),
        (lambda t: t.assign(id="x" + t["id"]), "No id in the column"),
        (lambda t: t.drop(columns="size"), "lacks the job's column .size."),
        (lambda t: t.assign(known="top"), "unknown grade"),
    ],
)
def test_a_refused_update_changes_nothing(open_job, table, run_command, job_path, edit, message):
    open_job(target="known").close()
    before = job_path.read_bytes()
    edit(table).to_csv("new.csv", index=False)
    status, output = run_command("update items.db new.csv --id id")
    assert status == 2
    assert pd.Series(output).str.contains(message).all()
    assert job_path.read_bytes() == before


@pytest.mark.parametrize("settings", [{}, {"target": "known"}])
def test_an_export_with_added_rows_keeps_the_audit_an_audit(open_job, settings):
    job = open_job(**settings)
    answer(job, 8)
    job.start_audit(10)
    answer(job, 10)
    n_learnt, kinds = job.status().figures.estimate.n_labels, job.featuriser().kinds_
    exported = job.results()
    more = (
        longer(exported, shift=0.003).head(30).assign(**{n: "" for n in exported if "grade" in n})
    )
    report = job.update(pd.concat([exported, more]), id_column="id")
    assert (report.changed, report.imported, report.uncovers_audit) == ([], 0, True)
    estimate = job.status().figures.estimate
    assert (estimate.n_labels, job.featuriser().kinds_) == (n_learnt, kinds)
    assert estimate.n_random < 4  # The audit is no sample of the longer table.
    assert not [name for name in job.item(0) if "grade" in name]
    assert "Audit of 10" in job.status().audit
    assert "covers the 120 items that the job had then, and not the 30" in job.status().audit
    assert list(job.results()) == list(exported)
    assert (job.results()["lowest_grade"] == "").tolist() == [False] * N_ITEMS + [True] * 30
    job.start_audit(4)
    for _ in range(4):
        job.answer(job.ask(), "low")
    assert "Audit of 4" in job.status().audit
    assert "covers" not in job.status().audit


def test_new_and_corrected_grades_in_the_target_are_imported(open_job, table):
    job = open_job(target="known")
    table.loc[[0, 50], "known"] = [GRADES[RANKS[0] - 1], "low"]
    assert job.update(table, id_column="id").imported == 2
    assert (by_person(job)["000"], by_person(job)["050"]) == (GRADES[RANKS[0] - 1], "low")
    assert job.update(table).imported == len(job.disagreements()) == 0


def test_unlike_rows_are_pointed_out(open_job, table, run_command):
    open_job()
    longer(table, shift=4).to_csv("new.csv", index=False)
    output = run_command("update items.db new.csv --id id")[1]
    assert "30 items added, 0 changed and 0 removed" in output
    assert "unlike the others in size." in output
    assert run_command("label new.csv --job items.db")[0] == 0


def test_embeddings_follow_their_items(open_job, table):
    job = open_job(embeddings=SIZES, ignore=["known", "size", "colour", "minutes"])
    answer(job, 15)
    before = job.results()["predicted_grade"]
    with pytest.raises(ValueError, match="embeddings of 1 values"):
        job.update(table[::-1], id_column="id")
    job.update(table[::-1], id_column="id", embeddings=SIZES[::-1])
    assert np.mean(job.results()["predicted_grade"][::-1].to_numpy() == before) > 0.9


def test_answers_go_out_and_come_back_in_long_form(open_job, run_command, tmp_path):
    job = open_job(id_column="id")
    for name in ("First", "Second"):
        for row in range(7, 11):
            give(job, row, RANKS[row], annotator=name)
    give(job, 20, 0, 1)
    assert "9 answers" in run_command("export items.db --answers long.csv")[1]
    assert job.answers().iloc[0, :3].tolist() == ["007", "First", GRADES[RANKS[7]]]
    copy = open_job(tmp_path / "copy.db")
    job.answers().drop(columns="named_by").to_csv("bare.csv", index=False)
    assert "no item '007'" in run_command("update copy.db --answers bare.csv")[1]
    assert "8 answers added" in run_command("update copy.db --answers long.csv --id id")[1]
    assert "and 8 in the job already" in run_command("update copy.db --answers long.csv")[1]
    assert copy.agreement() == job.agreement()
    other = {"Task": ["007"] * 2, "Worker": ["FIRST"] * 2, "Label": [GRADES[RANKS[7] - 1]] * 2}
    assert copy.import_answers(other).replaced == 1
    assert list(copy.disagreements()) == [7]
    with pytest.raises(ValueError, match=r"row 3.*another answer"):
        copy.import_answers(other | {"Label": ["low", "high"]})


def test_a_table_that_was_only_saved_anew_has_not_changed(open_job, items):
    job = open_job(target="known")
    resaved = pd.read_csv(items).astype({"minutes": float}).replace({"colour": {"red": " red "}})
    resaved.loc[1, "minutes"] *= 10
    resaved.to_csv(items, sep=";", decimal=",", index=False)
    report = job.update(items, id_column="id")
    assert (report.added, report.changed, report.removed) == ([], ["1"], [])
    assert job.item(7)["id"] == "7"


def test_the_model_goes_on_learning_after_a_failed_update(open_job, table, monkeypatch):
    def fail(*_):
        raise OSError("The disk is full.")

    job = open_job()
    answer(job, 3)
    with monkeypatch.context() as patch, pytest.raises(OSError, match="full"):
        patch.setattr("skordinal.jobs.store._record.append_events", fail)
        job.update(longer(table), id_column="id")
    answer(job, 3)
    assert (len(job.results()), len(by_person(job))) == (N_ITEMS, 6)


@pytest.mark.parametrize(("source", "target"), [("id", None), (None, "id")])
def test_exported_ids_and_numbers_are_not_taken_for_each_other(
    open_job, items, tmp_path, source, target
):
    write_items(items, id=range(N_ITEMS, 0, -1))
    job, other = open_job(id_column=source), open_job(tmp_path / "other.db", id_column=target)
    answer(job, 5)
    other.import_answers(job.answers())
    assert by_person(other) == by_person(job)
    assert other.settings.id_column == target
    with pytest.raises(ValueError, match="several ways"):
        other.import_answers(pd.concat([job.answers(), other.answers()]))


@pytest.mark.parametrize(
    ("old", "new", "is_changed"),
    [
        ("1,000", "1", True),
        ("2,500", "2.5", True),
        ("1.000", "1,000", True),
        ("100", "1", True),
        ("5 kg", "5 lb", True),
        ("12345678901234567", "12345678901234568", True),
        ("2.50", "2,5", False),
        ("0.125", "0,125", False),
        ("10", "10.0", False),
        ("0", "00.00", False),
    ],
)
def test_a_number_is_the_same_only_if_no_reading_makes_it_another(
    open_job, items, old, new, is_changed
):
    write_items(items, amount=[old] * N_ITEMS)
    job = open_job(target="known", id_column="id")
    cells = job.table.cells.copy()
    cells.loc[0, "amount"] = new
    assert job.update(cells).answered_and_changed == ({"000": ["amount"]} if is_changed else {})


@pytest.mark.parametrize(("old", "new"), [("1.10", "1.1"), ("0500", "500")])
def test_ids_that_only_look_alike_are_two_items(open_job, table, items, old, new):
    table.replace({"id": {"000": old}}).to_csv(items, index=False)
    job = open_job(target="known", id_column="id")
    report = job.update(table.replace({"id": {"000": new}}).assign(known=""))
    assert (report.added, report.removed) == ([new], [old])
    assert new not in by_person(job)


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx"])
def test_our_own_export_reads_back(open_job, items, tmp_path, name):
    write_items(items, id=[f"{'@+=-'[row % 4]}user{row}" for row in range(N_ITEMS)])
    job = open_job(id_column="id")
    answer(job, 3)
    job.export(tmp_path / name)
    job.undo()  # The export is out of date, and must not bring that answer back.
    report = job.update(tmp_path / name)
    assert (report.added, report.changed, report.removed, report.imported) == ([], [], [], 0)
    assert report.new_columns == []


def test_without_ids_rows_are_matched_by_their_cells(table, job_path):
    table = table.drop(columns="known").rename(columns={"id": "name"})
    table = pd.concat([table, table[:1]], ignore_index=True)
    with Job.create(table, job_path, order=GRADES) as job:
        for row in (1, 2, 3, N_ITEMS):
            give(job, row, 2)
        new = table.drop([0, 3])[::-1]
        new.loc[2, "colour"] = "blue"
        new.loc[200] = ["other", "9", "red", "1"]
        report = job.update(new)
        assert (report.added, report.removed) == (["122"], ["1", "4"])
        assert report.answered_and_changed == {"3": ["colour"]}
        assert set(job.results().query("graded_by == 'person'")["name"]) == {"000", "001", "002"}
        assert job.update(table).added == ["1", "4"]
        assert job.status().graded == 4
        with pytest.raises(ValueError, match="No row of table has the cells"):
            job.update(table.assign(name="x", size="0"))


def test_an_answer_does_not_move_to_a_row_that_only_shares_its_categories(job_path):
    table = pd.DataFrame({"text": list("abcdef"), "kind": list("xyxyxy"), "year": [1, 1, 2] * 2})
    with Job.create(table, job_path, order=GRADES) as job:
        give(job, 0, 2)
        report = job.update(table.replace({"text": {"a": "z"}}))
        assert (report.added, report.removed, job.status().graded) == (["7"], ["1"], 0)


@pytest.mark.parametrize("kind", [{"order": GRADES}, {"tags": GRADES}])
@pytest.mark.parametrize("source", ["table", "export"])
def test_sorting_a_table_gives_no_answer_to_further_copies(job_path, kind, source):
    table = pd.DataFrame({"age": [20, 30, 40] * 4, "town": "Ely", "known": ""})
    table.loc[:3, "known"] = ["low", "high", "low", "high"]
    with Job.create(table, job_path, target="known", **kind) as job:
        job.answer(job.ask(), ["low"] if "tags" in kind else "low")
        new = (table if source == "table" else job.results())[::-1]
        report, before = job.update(new), job.status().per_grade
        assert (report.imported, report.added, job.status().graded) == (0, [], 5)
        assert (before["low"], before["high"]) == (3, 2)
        new.loc[new.index[new["known"] == ""][0], "known"] = GRADES[1]
        assert (job.update(new).imported, job.status().graded) == (1, 6)


def test_two_similar_rows_do_not_keep_a_changed_one_from_being_recognised(job_path):
    table = pd.DataFrame({"area": [0, *range(299)], "price": range(300), "town": "Ely"})
    with Job.create(table, job_path, order=GRADES) as job:
        give(job, 0, 2)
        give(job, 50, 2)
        report = job.update(table.replace({"price": {0: 700, 50: 750}}))
        assert (report.answered_and_changed, report.removed) == ({"51": ["price"]}, ["1"])


@pytest.mark.parametrize("form", ["%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%d %b %Y"])
def test_dates_and_accents_that_were_saved_another_way_have_not_changed(job_path, form):
    days = pd.date_range("2024-01-03", periods=20, freq="5D")
    table = pd.DataFrame({"sent": days.astype(str), "paid": days[::-1].astype(str), "at": "Malmö"})
    with Job.create(table, job_path, order=GRADES) as job:
        new = table.assign(sent=days.strftime(form), paid=days[::-1].strftime(form))
        new.loc[4, "sent"] = pd.Timestamp("2023-12-25").strftime(form)
        report = job.update(new.assign(at="Malmo\u0308"))
        assert (report.added, report.changed, report.removed) == ([], ["5"], [])
        assert job.item(0)["sent"] == new.loc[0, "sent"]


def test_a_date_that_reads_two_ways_counts_as_changed(job_path):
    table = pd.DataFrame({"id": ["a", "b"], "sent": ["2024-01-02", "2024-03-04"], "size": [1, 2]})
    with Job.create(table, job_path, order=GRADES, id_column="id", ignore=["sent"]) as job:
        assert job.update(table.assign(sent=["01/02/2024", "03/04/2024"])).changed == ["a", "b"]


def test_dates_are_matched_in_a_long_table_where_few_repeat():
    days = pd.date_range("1950-01-01", periods=20_000)
    days = days.append(days[::7])
    old, new = (pd.DataFrame({"laid": days.strftime(way)}) for way in ("%Y-%m-%d", "%d/%m/%Y"))
    assert dates_as_in(old, new)["laid"].tolist() == old["laid"].tolist()
