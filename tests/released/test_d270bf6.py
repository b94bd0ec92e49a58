"""What d270bf6 stored opens whole, gives what it gave, and goes on learning."""

import json
import pickle
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from skordinal import Job, OrdinalLearner, TableGrader, TableTagger
from skordinal.experiments import compare, load_comparison

RELEASE = Path(__file__).parent / "d270bf6"
EXPECTED = json.loads((RELEASE / "expected.json").read_text())
GRADES = np.array(EXPECTED["grades"])
ORDER = ["low", "medium", "high"]

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")


@pytest.fixture(scope="module")
def cells():
    return pd.read_csv(RELEASE / "items.csv", dtype=str, keep_default_na=False).drop(columns="pipe")


def unpickled(name):
    return pickle.loads((RELEASE / f"{name}.pkl").read_bytes())


@pytest.mark.parametrize("stored_as", ["file", "pickle"])
@pytest.mark.parametrize(("name", "kind"), [("grader", TableGrader), ("tagger", TableTagger)])
def test_a_model_predicts_as_before_and_can_be_saved_again(name, kind, stored_as, cells, tmp_path):
    model = unpickled(name) if stored_as == "pickle" else kind.load(RELEASE / f"{name}.skordinal")
    assert type(model) is kind
    assert_allclose(model.predict_proba(cells[80:]), EXPECTED[name], atol=1e-4)
    model.save(tmp_path / "again")
    again = kind.load(tmp_path / "again")
    assert_allclose(again.predict_proba(cells[80:]), EXPECTED[name], atol=1e-4)
    assert model.fit(cells, GRADES if name == "grader" else EXPECTED["tags"]) is model


def test_a_pickled_featuriser(cells):
    assert_allclose(
        unpickled("featuriser").transform(cells[84:]), EXPECTED["featuriser"], atol=1e-5
    )


@pytest.mark.parametrize("stored_as", ["state", "pickle"])
def test_a_learner_with_every_kind_of_answer(stored_as, cells):
    if stored_as == "pickle":
        learner = unpickled("learner")
    else:
        learner = OrdinalLearner(cells, order=ORDER, comparison_price=0.25, random_state=0)
        learner.set_state(json.loads((RELEASE / "learner.json").read_text()))
    expected = EXPECTED["learner"]
    assert (learner.labelled_.tolist(), learner.spent_) == (expected["labelled"], expected["spent"])
    assert learner.draws_["how"].tolist() == expected["how"]
    assert learner.audit_report().n_rows == 10
    assert_allclose(learner.predict_proba(cells[80:]), expected["proba"], atol=1e-4)
    asked = learner.query(3)
    assert not set(asked) & set(expected["labelled"])
    assert len(learner.teach(asked, GRADES[asked]).labelled_) == len(expected["labelled"]) + 3


def test_pickled_learners_of_the_papers_method_ask_what_they_would_have(rows):
    assert unpickled("aocecm").query().tolist() == EXPECTED["aocecm"]
    assert unpickled("modal").query(rows["X"][10:])[0].tolist() == EXPECTED["modal"]


def holds_every_answer(job, expected):
    """Later releases may list more, such as settlements."""
    columns = [name for name in ("item", "annotator", "grade", "tags", "note") if name in expected]
    old = set(zip(*(expected[name] for name in columns), strict=True))
    return old <= set(job.answers()[columns].astype(str).itertuples(index=False, name=None))


def test_a_job_of_grades(tmp_path):
    expected = EXPECTED["grades.db"]
    with Job.open(shutil.copy(RELEASE / "grades.db", tmp_path)) as job:
        assert holds_every_answer(job, expected["answers"])
        results = job.results().set_index("pipe")
        old = pd.DataFrame(expected["results"]).set_index("pipe")
        assert results.index.tolist() == old.index.tolist()
        assert results.loc["P0", "age"] == "77"

        row, grade = EXPECTED["settled"]
        assert results.loc[f"P{row}", "predicted_grade"] == grade
        assert row not in job.disagreements()
        disputed = [f"P{row}" for row in job.disagreements()]
        assert "P54" in disputed
        agreed = old.index[old["graded_by"] == "person"].difference(disputed)
        assert results.loc[agreed, "known"].tolist() == old.loc[agreed, "known"].tolist()

        turn = job.ask("Third")
        job.answer(turn, GRADES[turn.row])
        assert "Third" in job.annotators()["name"].tolist()


def test_a_job_of_tags(tmp_path):
    expected = EXPECTED["tags.db"]
    with Job.open(shutil.copy(RELEASE / "tags.db", tmp_path)) as job:
        assert holds_every_answer(job, expected["answers"])
        assert job.results()["tagged_by"].tolist() == expected["results"]["tagged_by"]
        turn = job.ask()
        job.answer(turn, EXPECTED["tags"][turn.row])
        assert sorted(job.grader().classes_) == ["heavy", "iron", "old"]


@pytest.mark.filterwarnings("ignore:.*runs by skordinal")
def test_a_results_folder_opens_and_resumes(tmp_path):
    folder = shutil.copytree(RELEASE / "results", tmp_path / "results")
    stored = load_comparison(folder)
    pd.testing.assert_frame_equal(stored.results, pd.read_csv(folder / "results.csv"))
    again = compare("balance-scale", ["aocecm", "random"], repeats=1, folds=2, budget=3, out=folder)
    assert again.timings.equals(stored.timings)
