"""Learners, taggers and rankers that a release stored open whole, and go on learning.

Each release wrote its own folder, from made-up rows and simulated answers. Never write one again.
"""

import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from skordinal import KELMORClassifier, OrdinalLearner, TableGrader, TableTagger
from skordinal.adapters.skactiveml import ExpectedCostReduction
from skordinal.metrics import make_ordinal_scorer, make_ranking_scorer

FIRST = Path(__file__).parent / "e6822ec/pickled_learners"
SECOND = Path(__file__).parent / "0.2.0/learning"
ORDER = ["low", "medium", "high"]

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")


def opened(path):
    is_json = path.suffix == ".json"
    return json.loads(path.read_text()) if is_json else pickle.loads(path.read_bytes())


def assert_holds(learner, state):
    """Every answer, payment and draw of a state in version 1 or 2."""
    log, names = learner.answers_, [*state["names"], None]
    audit = dict(state["audit"])
    given = [
        (r, low, high, names[who]) for r, low, high, who in zip(*state["answers"], strict=True)
    ]
    assert [(*each[:3], each.annotator) for each in log if each.row not in audit] == given
    assert log.rows_of("draw").tolist() == list(audit)
    assert learner.resolved_.rank[list(audit)].tolist() == [
        -1 if r is None else r for r in audit.values()
    ]
    assert set(log.rows_of("comparison")) == {row for row, _ in state["compared"]}
    for row, paid in state["payments"]:
        assert log.prices[log.rows == row].sum() == paid
    chances = learner.draws_.set_index("row")["chance"]
    assert all(chances[row] == chance for row, chance in state.get("draws", []))


@pytest.mark.parametrize("name", ["default", "aocecm", "foreign", "cold"])
def test_a_pickled_learner(name, rows):
    learner, expected = opened(FIRST / f"{name}.pkl"), opened(FIRST / "expected.json")[name]
    assert type(learner) is OrdinalLearner
    assert_holds(learner, expected["state"])
    if name != "cold":  # The prior has changed.
        assert learner.predict(rows["X"]).tolist() == expected["predicted"]
        assert_allclose(learner.predict_proba(rows["X"][60:66]), expected["proba"], atol=1e-6)
    if name in ("aocecm", "foreign"):
        assert learner.query().tolist() == expected["next"]

    learner = pickle.loads(pickle.dumps(learner))
    for _ in range(2):
        asked = learner.query(12, at_random=True)
        learner.teach(asked, rows["y"][asked])
    assert learner.estimate_error().accuracy > 0.5
    assert learner.draws_["how"].tolist()[-1] != "given"
    assert set(learner.drivers()["column"]) == {"xc"[name == "default"] + n for n in "012"}


def test_a_pickled_learner_gives_a_grader_that_can_be_saved(rows, tmp_path):
    learner, frame = opened(FIRST / "default.pkl"), pd.DataFrame(rows["X"]).add_prefix("c")
    TableGrader.from_learner(learner).save(tmp_path / "model")
    assert (TableGrader.load(tmp_path / "model").predict(frame) == learner.predict()).all()


def test_pickled_adapters_in_the_middle_of_a_run(rows):
    X, y, learner = rows["X"], rows["y"], opened(FIRST / "modal.pkl")
    positions, asked = learner.query(X[10:])
    assert positions.tolist() == opened(FIRST / "expected.json")["modal"]["next"]
    learner.teach(asked, y[10:][positions])
    assert "KELMOR" in repr(learner)

    strategy = opened(FIRST / "skactiveml.pkl")
    fresh = ExpectedCostReduction(order=ORDER, missing_label=None, random_state=0)
    assert strategy.random_share == fresh.random_share
    assert strategy.query(X, np.where(np.arange(len(X)) < 12, y, None), batch_size=5).min() >= 12


def test_pickled_scorers(rows):
    ordinal, ranking = opened(FIRST / "scorers.pkl")
    model, test = KELMORClassifier(order=ORDER).fit(rows["X"][:9], rows["y"][:9]), rows["X"]
    assert ordinal(model, test, rows["y"]) == make_ordinal_scorer()(model, test, rows["y"]) < 0
    assert ranking == make_ranking_scorer()


def test_the_first_version_of_a_learners_state(rows):
    stored = opened(FIRST.with_name("learners.json"))["default"]
    learner = OrdinalLearner(rows["X"], order=ORDER, comparison_price=0.25)
    learner.set_state(json.loads(json.dumps(learner.set_state(stored["state"]).get_state())))
    assert_holds(learner, stored["state"])
    assert (learner.labelled_.tolist(), learner.spent_) == (stored["labelled"], stored["spent"])
    assert learner.audit_report().n_rows == 5
    assert (learner.predict(rows["X"]) == stored["predicted"]).mean() > 0.9


def test_the_second_version_of_a_learners_state(rows):
    stored = opened(SECOND / "learner.json")
    learner = OrdinalLearner(rows["X"], order=ORDER, comparison_price=0.25, trusted=["First"])
    learner.set_state(json.loads(json.dumps(learner.set_state(stored["state"]).get_state())))
    assert_holds(learner, stored["state"])
    assert_allclose(learner.predict_proba(), stored["proba"], atol=1e-5)
    asked = learner.query(2)
    assert learner.teach(asked, rows["y"][asked]).n_labels_ == 29


@pytest.mark.parametrize("name", ["short", "long"])
def test_a_taggers_file(name):
    """The short one still holds its cells, and the long one has passed rows to MLRPA."""
    stored = opened(SECOND / "taggers.json")
    tagger, expected = TableTagger.load(SECOND / f"tagger_{name}.skordinal"), stored[name]
    assert tagger.classes_.tolist() == expected["classes"]
    assert (tagger.n_samples_seen_, tagger.kinds_) == (expected["n_rows"], expected["kinds"])
    new = pd.DataFrame(stored["rows"])
    assert_allclose(tagger.predict_proba(new), expected["proba"], atol=0.01)
    tagger.partial_fit(new, stored["tags"])
    assert_allclose(tagger.predict_proba(new), expected["later"], atol=0.01)


@pytest.mark.parametrize("storage", ["features", "pairs"])
def test_a_ranker_pickled_with_only_the_weights_in_use(storage, rows):
    model, expected = (
        opened(SECOND / f"mlrpa_{storage}.pkl"),
        opened(SECOND / "mlrpa.json")[storage],
    )
    X, Y = rows["X"], rows["Y"]
    assert_allclose(model.decision_function(X[60:66]), expected["scores"], atol=1e-5)
    model.partial_fit(X[30:60], Y[30:60])
    assert_allclose(model.decision_function(X[60:66]), expected["later"], atol=1e-5)
