"""What a release stored opens whole. Its results folder is in the tests of ``compare``."""

import json
import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest
from labelling_support import read_rows

from skordinal import KELMORClassifier, OrdinalLearner
from skordinal.active import AOCECM
from skordinal.cli import main

PICKLES = {
    f"{listing.parts[-3]}-{name}": (listing.with_name(f"{name}.pkl"), expected)
    for listing in sorted(Path(__file__).parent.glob("*/pickles/expected.json"))
    for name, expected in json.loads(listing.read_text()).items()
}
ORDER = ["low", "medium", "high"]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
@pytest.mark.parametrize("name", PICKLES)
def test_a_pickled_classifier_predicts_and_learns_on(name, rows):
    path, expected = PICKLES[name]
    model = pickle.loads(path.read_bytes())
    X, method = rows["X"], expected["method"]
    np.testing.assert_allclose(getattr(model, method)(X[60:66]), expected["scores"], atol=1e-6)
    assert model.predict(X[60:66]).tolist() == expected["predicted"]
    targets = rows["y" if method == "predict_proba" else "Y"]
    getattr(model, "partial_fit", model.fit)(X[30:60], targets[30:60])
    assert not np.allclose(getattr(model, method)(X[60:66]), expected["scores"])


@pytest.fixture
def learners(release):
    return json.loads((release / "learners.json").read_text())


def test_a_state_with_the_papers_method_goes_on_as_it_would_have(learners, rows):
    stored = learners["aocecm"]
    learner = OrdinalLearner(
        rows["X"], order=ORDER, estimator=KELMORClassifier(), strategy=AOCECM()
    ).set_state(stored["state"])
    assert learner.predict(rows["X"]).tolist() == stored["predicted"]
    assert learner.query().tolist() == stored["next"]


def test_a_job_with_every_kind_of_answer(release, tmp_path, capsys):
    job, out = str(shutil.copy(release / "job.db", tmp_path)), tmp_path / "out.csv"
    assert main(["status", job, "--history"]) == 0
    assert capsys.readouterr().out == (release / "history.txt").read_text()
    assert main(["status", job]) == 0
    status = capsys.readouterr().out
    for part in ("23 of 80 items graded, 2 ranges, 16 comparisons, 1 skip", "Audit of 8", "Second"):
        assert part in status
    assert main(["export", job, "--out", str(out)]) == 0
    old, new = read_rows(release / "exported.csv"), read_rows(out)
    for column in ("id", "size", "colour", "made", "note", "known", "graded_by"):
        assert [row[column] for row in new] == [row[column] for row in old]
    # Only the embeddings hold the second of the two features that decide the grade.
    same = [a["predicted_grade"] == b["predicted_grade"] for a, b in zip(old, new, strict=True)]
    assert np.mean(same) > 0.8
