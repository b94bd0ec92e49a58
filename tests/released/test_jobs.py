"""A job of tags that 0.2.0 wrote opens whole. Its job of grades is in the tests of ``jobs``.

Never write the file again. Its table is made up, and its answers simulated.
"""

import shutil
from pathlib import Path

import pytest
from labelling_support import query

TAGS = Path(__file__).parent / "0.2.0/tag_job.db"
GRADES = Path(__file__).parents[1] / "jobs/job_format_2.db"


def test_a_job_of_tags_opens_whole_and_goes_on(open_job, job_path):
    shutil.copy(TAGS, job_path)
    job = open_job()
    assert job.settings.descriptions == {"law": "Courts"}
    assert [each.name for each in job.people.invitations()] == ["Second"]
    assert job.answers()[["item", "annotator", "tags", "kind", "note"]].to_numpy().tolist() == [
        ["P0", "", "no tags", "import", ""],
        ["P1", "", "law|sport", "import", ""],
        ["P8", "First", '["café; bar", "food", "music"]', "grade", "Unsure"],
        ["P8", "Second", "food|music", "grade", ""],
        ["P8", "", "law", "settle", ""],
        ["P16", "First", "law", "grade", ""],
        ["P25", "Second", "sport", "grade", ""],
        ["P10", "First", "food", "audit", ""],
        ["P22", "First", "music", "audit", ""],
    ]
    status, results = job.status(), job.results().set_index("id")
    assert status.counts == "7 of 29 items tagged, 1 skip, 4 of 40 spent."
    assert "Audit of 2" in status.audit and "not the 2 added since" in status.audit
    assert (results.index[0], "P2" in results.index) == ("P29", False)
    # P8 has been settled, and P1 stays as it was typed.
    assert results.loc[["P0", "P1", "P8"], "topics"].tolist() == ["[]", "Sport|law", "law"]

    turn = job.ask()
    assert job.tags == ["sport", "law", "food", "café; bar", "music"]
    job.answer(turn, ["food"])
    assert sorted(job.grader().classes_) == sorted(job.tags)


@pytest.mark.parametrize("stored", [TAGS, GRADES], ids=["tags", "grades"])
def test_a_stored_job_has_the_tables_of_a_new_one(stored, open_job, job_path, tmp_path):
    shutil.copy(stored, job_path)
    schema = "SELECT name, sql FROM sqlite_master ORDER BY name"
    assert query(open_job().path, schema) == query(open_job(tmp_path / "new.db").path, schema)
