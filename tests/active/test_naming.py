"""``compare`` and the learner take a strategy in the same forms."""

from functools import partial

import numpy as np
import pytest
from experiment_parts import graded_rows
from modAL.batch import uncertainty_batch_sampling
from modAL.uncertainty import margin_sampling
from skactiveml.pool import UncertaintySampling
from sklearn.linear_model import LogisticRegression

from skordinal import GPORClassifier, KELMORClassifier, OrdinalLearner
from skordinal.active import MarginSampling
from skordinal.adapters import modal, skactiveml
from skordinal.experiments import compare

X, y = graded_rows()
MARGIN = {
    "a name": "usms",
    "a name as typed": " USMS",
    "a class's name": "MarginSampling",
    "a class": MarginSampling,
    "scikit-activeml's": UncertaintySampling(method="margin_sampling"),
    "modAL's": margin_sampling,
    "ours for scikit-activeml": skactiveml.MarginSampling(),
    "ours for modAL": modal.margin_sampling,
}


def learner(strategy, estimator=None):
    estimator = estimator or LogisticRegression()
    return OrdinalLearner(X, order=range(3), estimator=estimator, strategy=strategy)


def picks(strategy):
    return sorted(learner(strategy).teach(range(12), y[:12]).query(3))


@pytest.mark.parametrize("form", MARGIN)
def test_the_learner_picks_the_same_rows(form):
    assert picks(MARGIN[form]) == picks(MarginSampling())


def test_a_comparison_gives_the_same_curves():
    areas = compare((X, y), MARGIN, model="logistic", repeats=1, folds=2, budget=4).aulc()
    assert (areas.nunique(axis="columns") == 1).all()


@pytest.mark.parametrize(
    "strategy",
    [
        uncertainty_batch_sampling,
        partial(modal.aocecm_sampling, trade_off=0.5),
        UncertaintySampling(),
    ],
)
def test_a_cold_start_in_batches_that_heeds_exclusions(strategy):
    cold = learner(strategy, KELMORClassifier())
    for _ in range(3):
        rows = cold.query(3, exclude=range(45))
        assert rows.min() >= 45
        cold.teach(rows, y[rows])
    assert len(np.unique(cold.labelled_)) == 9


def test_another_framework_does_not_take_the_end_of_a_range_for_a_grade():
    shown = []

    def first_rows(learner, X, n_instances):
        shown.append(learner.y_training.tolist())
        return np.arange(n_instances)

    class Watched(UncertaintySampling):
        def query(self, X, y, clf, **options):
            shown.append(y[~np.isnan(y)].tolist())
            return super().query(X, y, clf, **options)

    for strategy in (first_rows, Watched()):
        taught = learner(strategy, GPORClassifier()).teach_range([0], high=1).teach([1], [2])
        assert taught.query(3).min() > 1
    assert shown == [[2], [2]]


def test_mistakes_name_the_cure():
    with pytest.raises(ValueError, match=r"Unknown strategy 'aocem'.*aocecm"):
        learner("aocem")
    with pytest.raises(TypeError, match="query function of modAL; got 3"):
        learner(3)
    with pytest.raises(ValueError, match="must pick 3 distinct"):
        picks(lambda learner, X, n_instances: [0] * n_instances)
