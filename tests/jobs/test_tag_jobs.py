import io
import re

import numpy as np
import pytest
from labelling_support import put
from tag_support import TOPICS, answer_tags, posts, true_tags

from skordinal import Job, TableTagger, write_report
from skordinal.cli import main
from skordinal.jobs import Reply
from skordinal.tables import read_table, read_tags


@pytest.fixture
def job(tmp_path):
    with Job.create(posts(80), tmp_path / "posts.db", tags=["sport", "law"]) as job:
        yield job


def test_a_job_learns_new_tags_audits_and_exports(job, tmp_path):
    answer_tags(job, 25)
    assert set(job.status().per_grade) == set(TOPICS)
    assert job.tags[:2] == ["sport", "law"]
    before = job.grader().decision_function(posts(80))
    job.start_audit(12)
    receipt = answer_tags(job, 12)
    assert "Audit of 12 random items" in receipt.announcement
    assert job.status().figures.audit.precision == 1 and "recall" in job.status().audit
    np.testing.assert_array_equal(job.grader().decision_function(posts(80)), before)

    job.export(tmp_path / "out.csv")
    table = read_table(tmp_path / "out.csv")
    truth = [sorted(true_tags(text)) for text in table.cells["text"]]
    given, by_person = read_tags(table, "given_tags"), table.cells["tagged_by"] == "person"
    assert by_person.sum() == 37
    assert given == [
        tags if is_own else None for tags, is_own in zip(truth, by_person, strict=True)
    ]
    predicted = [cell.split(";") if cell != "[]" else [] for cell in table.cells["predicted_tags"]]
    assert np.mean([a == b for a, b in zip(predicted, truth, strict=True)]) > 0.9
    write_report(job, tmp_path / "report.html")
    assert "Audit of 12" in (tmp_path / "report.html").read_text()


def test_the_advice_is_to_stop_once_no_budget_or_item_is_left(tmp_path):
    with Job.create(posts(6), tmp_path / "few.db", tags=["sport", "law"], budget=3) as job:
        answer_tags(job, 3)
        assert job.status().headline == "Nothing is left to tag within the budget"
        job.configure(budget=0)
        assert job.status().verdict == "continue"
        answer_tags(job, 3)
        assert (job.status().verdict, job.status().headline) == ("stop", "Nothing is left to tag")


def test_undo_takes_back_a_new_tag_and_what_was_learnt(job):
    answer_tags(job, 5)
    before, turn = job.grader().decision_function(posts(9)), job.ask()
    assert job.answer(turn, ["SPORT", "brand new"]).text.endswith("brand new; sport.")
    assert "brand new" in job.tags and "brand new" in job.grader().classes_
    assert job.undo().turn.row == turn.row
    assert "brand new" not in job.tags
    np.testing.assert_array_equal(job.grader().decision_function(posts(9)), before)


def test_a_reopened_job_goes_on_as_an_unbroken_one(job, tmp_path):
    answer_tags(job, 8)
    with Job.create(posts(80), tmp_path / "other.db", tags=["sport", "law"]) as other:
        answer_tags(other, 4)
    with Job.open(tmp_path / "other.db") as other:
        answer_tags(other, 4)
        assert other.answers()["item"].tolist() == job.answers()["item"].tolist()


@pytest.mark.parametrize(
    "wrong", ["sport", [""], ["a\x1b"], ["x" * 101], [None], ["no tags"], None]
)
def test_what_is_no_list_of_tags_is_refused(job, wrong):
    with pytest.raises(ValueError, match="tag"):
        job.answer(job.ask(), wrong)
    assert job.status().graded == 0


@pytest.mark.parametrize("setting", [{"target_error": 1}, {"trusted": "A"}, {"tag_separator": "|"}])
def test_a_setting_that_cannot_apply_is_not_stored(job, setting):
    before = job.settings
    with pytest.raises(ValueError, match=f"`{min(setting)}=`"):
        job.configure(**setting)
    assert job.settings == before


def test_a_second_tag_is_not_dropped_as_the_end_of_a_range(job):
    with pytest.raises(ValueError, match="one list"):
        job.answer(job.ask(), ["sport"], ["law"])


def test_a_tag_can_be_described_before_any_answer_has_it(job):
    job.configure(descriptions={"LAW": "Courts", "food": "Soup"})
    assert job.settings.descriptions == {"law": "Courts", "food": "Soup"}


def test_nothing_speaks_of_grades(tmp_path, run_command):
    posts(5).to_csv("posts.csv", index=False)
    said = run_command("label posts.csv --tags 2024,law", "a\n1\na\nq")[1]
    said += run_command("status posts.db")[1] + run_command("report posts.db")[1]
    page = (tmp_path / "posts-report.html").read_text("utf-8")
    said += re.sub("<[^>]*>", "", page.partition("<body>")[2])
    said += run_command("label --job posts.db", "a\n1\n1\n1\n1\na")[1]
    for part in ("Tag some", "2024 (1)", "Still to tag", "was tagged", "left to tag", "untagged"):
        assert part in said
    assert "grad" not in said.lower()


def test_a_team_s_answers_are_compared_settled_and_pass_through_long_form(job, tmp_path):
    job.configure(overlap=1, tags=["fine art"])
    for number in range(12):
        tags = true_tags(job.item((turn := job.ask("Ann")).row)["text"])
        job.answer(turn, tags)
        job.answer(job.ask("Bo"), [*tags, "fine art"] if number == 0 else tags)
    [(row, said)] = job.disagreements().items()
    assert [name for name, _ in said] == ["Ann", "Bo"]
    low, high = job.agreement().kappa_interval
    assert low < job.agreement().kappa < high <= 1
    assert (job.annotators()["agreement"] > 0.9).all()
    job.settle(row, ["law"])
    assert not job.disagreements() and job.results()["given_tags"][row] == "law"
    with Job.create(posts(80), tmp_path / "other.db", tags=[]) as other:
        other.import_answers(job.answers())
        assert other.answers()["tags"].tolist() == job.answers()["tags"].tolist()
        assert not other.disagreements()


def test_a_slip_is_put_up_for_review(tmp_path):
    table = posts(120)
    table["tags"] = [";".join(true_tags(text)) or "[]" for text in table["text"]]
    slip = table["tags"].tolist().index("sport")
    table.loc[slip, "tags"] = "law"
    with Job.create(table, tmp_path / "j.db", tags=[], target="tags") as job:
        assert [answer.row for answer in job.desk().doubts()] == [slip]
        assert job.results()["tags"].tolist() == table["tags"].tolist()


def test_the_commands(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    table = posts(30)
    table.assign(tags=["food; music"] + [""] * 29).to_csv("posts.csv", index=False)
    typed = "1 2\nnothing\nmus; +fine art\n-\nu\ns\nq\n"
    monkeypatch.setattr("sys.stdin", io.StringIO(typed))
    assert main(["label", "posts.csv", "--target", "tags", "--tags", "sport,law"]) == 0
    assert main(["status", "posts.db"]) == 0
    assert main(["export", "posts.db", "--out", "out.csv", "--model", "m"]) == 0
    printed = capsys.readouterr().out
    for part in (
        "law; sport.",
        "No tag has 'nothing'",
        "fine art; music.",
        "no tags.",
        "3 tagged by",
    ):
        assert part in printed
    assert TableTagger.load("m").n_samples_seen_ == 3
    assert main(["label", "posts.csv", "--job", "b.db", "--tags", "tags"]) == 2
    assert main(["label", "posts.csv", "--job", "b.db", "--tags", "a", "--target-error", "1"]) == 2
    assert not (tmp_path / "b.db").exists()


def test_earlier_items_say_nothing_of_a_tag_that_is_added_later(tmp_path):
    table, old, recalls = posts(200), ["sport", "law", "food"], []
    # Where it was on offer all along, the first 60 answers do say that their items lack it.
    for tags in (old, [*old, "music"]):
        with Job.create(table, tmp_path / f"{len(tags)}.db", tags=tags) as job:
            for row in range(90):
                if row == 60:
                    job.configure(tags=["music"])
                given = [tag for tag in true_tags(table["text"][row]) if row >= 60 or tag in old]
                job.answer(put(job, row), given)
            guessed = job.results().query("tagged_by == 'model' and text.str.contains('piano')")
            recalls.append(guessed["predicted_tags"].str.contains("music").mean())
    assert recalls[0] > 0.9 > 0.8 > recalls[1]


def test_a_tag_that_one_person_was_not_offered_is_no_dispute_until_they_have_seen_it(job):
    job.configure(overlap=1)
    job.answer(first := job.ask("First"), ["law"])
    job.answer(job.ask("Second"), ["law", "new"])
    assert (job.disagreements(), job.results()["given_tags"][first.row]) == ({}, "law;new")
    desk = job.desk("First")
    desk.answer(desk.correction(1).token, Reply(keep=True))
    assert list(job.disagreements()) == [first.row]
    assert job.results()["disputed"][first.row] == "yes"


def test_tags_are_renamed_and_merged_everywhere(job):
    other = Job.open(job.path)
    job.configure(descriptions={"sport": "Games"})
    for tags in (["sprot", "law"], ["sport", "sprot"], ["sport"]):
        job.answer(job.ask(), tags)
    on_screen = other.ask("Other")
    assert "Merged" in job.rename_tag("SPROT", "Sport").text
    assert "Renamed" in job.rename_tag("sport", "games").text
    other.answer(on_screen, ["sprot"])
    for each in (job, other):
        assert each.status().per_grade == {"games": 4, "law": 1}
        assert each.tags == sorted(each.grader().classes_) == ["games", "law"]
        assert set(each.results()["given_tags"]) == {"", "games", "games;law"}
        assert each.desk().search("games").total == 4
    assert other.settings.descriptions == {"games": "Games"}
    other.close()
    with pytest.raises(ValueError, match=r"no tag 'sport'\. Its tags: games, law"):
        job.rename_tag("sport", "x")
    job.rename_tag("games", "sport")
    assert job.answer(job.ask(), ["sport"]).text.endswith(" sport.")


def test_tags_with_signs_are_shown_plainly_and_read_back(job, tmp_path):
    assert job.answer(job.ask(), ["x", "and/or", "a; b"]).text.endswith("“a; b”; and/or; x.")
    job.answer(job.ask(), ["x", "and/or"])
    with Job.create(posts(80), tmp_path / "other.db", tags=[]) as other:
        other.import_answers(job.answers())
        assert sorted(other.tags) == ["a; b", "and/or", "x"]


def test_an_export_writes_every_set_of_tags_in_one_way(job):
    answer_tags(job, 30)
    cells = job.results()["predicted_tags"]
    assert "[]" in set(cells) and "" not in set(cells)
    assert all(cell.split(";") == sorted(cell.split(";")) for cell in cells)
