"""Given the same rows, labels and seed, the learner and both adapters pick the same rows."""

import inspect

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from loops import ORDER, graded_rows, learner_loop, modal_loop, skactiveml_loop
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC
from support import strategy_classes

from skordinal import GPORClassifier, KELMORClassifier, OrdinalLearner, active
from skordinal.adapters import modal, skactiveml

BATCHES = [4, 1, 1, 3, 1, 1, 2, 1]
X, RANKS = graded_rows()
GRADES = np.array(ORDER)[RANKS]


@pytest.fixture
def copies_are_rows_like_any_other(monkeypatch):
    """Only the learner avoids copies of a graded row. All else must agree, on them too."""
    monkeypatch.setattr("skordinal.active.learner._tutor.pool_copies", lambda *_: None)


class GradesInTurn:
    """Grades for 30 rows that go by when a row is asked, and so not by which copy it is."""

    def __init__(self):
        self._grades = iter(GRADES)

    def __len__(self):
        return 30

    def __getitem__(self, rows):
        return np.array([next(self._grades) for _ in rows])


def sampling_function(strategy):
    (function,) = (
        getattr(modal, name)
        for name in modal.__all__
        if f"``skordinal.active.{strategy.__name__}``" in getattr(modal, name).__doc__
    )
    return function


def picks_of_learner_and_skactiveml(strategy, estimator, X, y, batches, **common):
    expected = learner_loop(X, y, batches, estimator=estimator, strategy=strategy(), **common)
    assert len(set(expected)) == sum(batches)
    pool_strategy = getattr(skactiveml, strategy.__name__)(**common)
    assert skactiveml_loop(X, y, batches, pool_strategy, clf=estimator) == expected
    return expected


def picks_of_all(strategy, estimator, X=X, y=GRADES, batches=BATCHES, seed=3):
    common = {"order": ORDER, "random_state": seed}
    expected = picks_of_learner_and_skactiveml(strategy, estimator, X, y, batches, **common)
    learner = modal.ActiveLearner(estimator, sampling_function(strategy))
    assert modal_loop(X, y, batches, learner, **common) == expected
    return expected


@pytest.mark.parametrize("strategy", strategy_classes())
def test_every_strategy(strategy):
    picks_of_all(strategy, KELMORClassifier(order=ORDER))


@pytest.mark.usefixtures("copies_are_rows_like_any_other")
@pytest.mark.parametrize("strategy", strategy_classes())
def test_every_strategy_on_copies_of_rows_with_conflicting_grades(strategy):
    rows, estimator = np.tile(X[:6], (5, 1)), KELMORClassifier(order=ORDER)
    if strategy is not active.ExpectedCostReduction:
        picks_of_all(strategy, estimator, X=rows, y=GRADES[:30])
        return
    settings = {"order": ORDER, "random_state": 3}
    picks_of_learner_and_skactiveml(strategy, estimator, rows, GRADES[:30], BATCHES, **settings)
    # modAL moves the taught rows, and float32 rounding may then prefer another copy of a row.
    expected = learner_loop(
        rows, GradesInTurn(), BATCHES, estimator=estimator, strategy=strategy(), **settings
    )
    learner = modal.ActiveLearner(estimator, sampling_function(strategy))
    picks = modal_loop(rows, GradesInTurn(), BATCHES, learner, **settings)
    assert np.array_equal(rows[picks], rows[expected])


@pytest.mark.usefixtures("copies_are_rows_like_any_other")
def test_a_sampled_pool_of_copies_in_modal_where_taught_rows_move():
    rows, strategy = np.tile(X[:6], (10, 1)), active.AOCECM(subset=None, sample_size=8)
    estimator = KELMORClassifier(order=ORDER)
    learner = modal.ActiveLearner(estimator, modal.Sampler(strategy))
    expected = learner_loop(rows, GRADES, BATCHES, estimator=estimator, strategy=strategy)
    assert modal_loop(rows, GRADES, BATCHES, learner) == expected


@pytest.mark.parametrize(
    "strategy", [active.ExpectedCostReduction, active.MarginSampling, active.AOCECM]
)
def test_gpor_whose_fit_depends_on_its_history(strategy):
    estimator = GPORClassifier(order=ORDER, cost="absolute")
    picks_of_all(strategy, estimator)


def test_the_defaults_over_a_long_loop():
    rows, ranks = graded_rows(120)
    y, batches = np.array(ORDER)[ranks], [1] * 50
    expected = learner_loop(rows, y, batches, order=ORDER)
    strategy = skactiveml.ExpectedCostReduction(order=ORDER, random_state=0)
    assert skactiveml_loop(rows, y, batches, strategy) == expected
    learner = modal.ActiveLearner(KELMORClassifier(order=ORDER), modal.expected_cost_sampling)
    assert modal_loop(rows, y, batches, learner) == expected


@pytest.mark.parametrize("estimator", [SVC(), LogisticRegression()])
@pytest.mark.parametrize("strategy", [active.AOCECM, active.MarginSampling])
def test_foreign_models(strategy, estimator):
    picks_of_all(strategy, estimator, batches=[6, 1, 2])


def test_arrays_frames_and_sparse_matrices_give_the_same_picks():
    dense = np.where(np.abs(X) < 0.5, 0, X)
    frame = pd.DataFrame(dense, index=np.arange(len(X))[::-1] + 10)
    picks = [
        picks_of_all(active.AOCECM, KELMORClassifier(order=ORDER), X=rows, batches=[3, 1, 2])
        for rows in (dense, frame, sparse.csr_matrix(dense), sparse.csc_array(dense))
    ]
    assert picks == picks[:1] * 4


def test_a_pipeline_on_a_frame_with_text():
    frame = pd.DataFrame(100 * X, columns=list("abcd")).assign(site=["north", "south"] * 30)
    encoder = make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore"), ["site"]), remainder=StandardScaler()
    )
    pipeline = make_pipeline(encoder, KELMORClassifier(order=ORDER))
    picks_of_all(active.AOCECM, pipeline, X=frame, batches=[3, 1, 2])


@pytest.mark.usefixtures("copies_are_rows_like_any_other")
@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(st.tuples(st.integers(0, 2), st.integers(0, 2), st.sampled_from(ORDER)), min_size=8),
    st.integers(0, 99),
)
def test_small_grids_full_of_ties(table, seed):
    rows, y = np.array([row[:2] for row in table]), np.array([row[2] for row in table])
    picks_of_all(active.AOCECM, KELMORClassifier(order=ORDER), rows, y, [2, 1, 3, 1, 1], seed)


@pytest.mark.parametrize("strategy", strategy_classes())
def test_adapters_show_the_parameters_of_their_strategy(strategy):
    defaults = strategy().get_params()
    assert defaults.items() <= getattr(skactiveml, strategy.__name__)().get_params().items()
    shown = inspect.signature(sampling_function(strategy)).parameters
    assert defaults == {name: shown[name].default for name in defaults}


def test_both_adapters_wrap_a_regressor_and_pick_as_the_learner_does():
    rows = np.random.default_rng(0).normal(size=(80, 2))
    grades = np.digitize(rows[:, 0], [-0.5, 0.5])
    learner = OrdinalLearner(rows, order=[0, 1, 2], estimator=Ridge(), strategy="usms")
    (expected,) = learner.teach(range(20), grades[:20]).query()

    clf = skactiveml.OrdinalClassifier(Ridge(), order=[0, 1, 2])
    known = np.where(np.arange(80) < 20, grades, np.nan)
    assert skactiveml.MarginSampling(random_state=0).query(rows, known, clf) == [expected]
    assert (clf.fit(rows, known).predict(rows) == learner.predict()).all()

    theirs = modal.ActiveLearner(Ridge(), modal.margin_sampling, rows[:20], grades[:20])
    assert theirs.query(rows[20:])[0] + 20 == [expected]
    assert (theirs.predict(rows) == grades).mean() > 0.8
    assert isinstance(modal.ActiveLearner(Ridge()).estimator, Ridge)
