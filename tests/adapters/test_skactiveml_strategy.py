import pickle

import numpy as np
import pandas as pd
import pytest
from loops import ORDER, graded_rows, skactiveml_loop, with_gaps
from numpy.testing import assert_allclose, assert_array_equal
from skactiveml.classifier import ParzenWindowClassifier, SklearnClassifier
from skactiveml.pool import (
    ParallelUtilityEstimationWrapper,
    SubSamplingWrapper,
    UncertaintySampling,
)
from sklearn.base import clone
from sklearn.svm import SVC

from skordinal import KELMORClassifier, active
from skordinal.adapters import _driver
from skordinal.adapters.skactiveml import (
    AOCECM,
    MarginSampling,
    OrdinalClassifier,
    PoolStrategy,
    RandomSampling,
)

X, RANKS = graded_rows()
Y = with_gaps(RANKS)


def utilities(strategy=None, X=X, y=Y, **options):
    strategy = AOCECM(subset=None, random_state=0) if strategy is None else strategy
    return strategy.query(X, y, return_utilities=True, **options)[1]


def test_utilities_mark_labelled_skipped_and_picked_rows():
    picks, scores = AOCECM(random_state=0).query(X, Y, batch_size=3, return_utilities=True)
    assert scores.shape == (3, len(X))
    assert_array_equal(np.nanargmax(scores, axis=1), picks)
    for turn in range(3):
        assert set(np.flatnonzero(np.isnan(scores[turn]))) == {*range(9), *picks[:turn]}
    assert 3 <= np.isfinite(scores[0]).sum() <= 12
    assert np.isneginf(scores[0]).sum() >= len(X) - 21


def test_candidates_as_positions_and_as_samples_score_alike():
    rows, everything = [40, 12, 33], utilities()[0]
    by_position = utilities(candidates=rows)[0]
    assert np.flatnonzero(~np.isnan(by_position)).tolist() == sorted(rows)
    assert_allclose(by_position[rows], everything[rows], rtol=1e-5)
    assert_allclose(utilities(candidates=X[rows])[0], everything[rows], rtol=1e-5)
    assert_allclose(utilities(X=X[:9], y=Y[:9], candidates=X[9:])[0], everything[9:], rtol=1e-5)
    assert AOCECM(subset=None).query(X, Y, candidates=X[rows]) == np.argmax(everything[rows])


@pytest.mark.parametrize("points", [X[9:12], X[:3], X[:3] + 1], ids=["in X", "labelled", "new"])
def test_copies_of_three_points_fill_a_batch_of_seven(points):
    picks = AOCECM().query(X, Y, candidates=np.tile(points, (3, 1)), batch_size=7)
    assert len(set(picks)) == 7
    assert set(picks) <= set(range(9))


@pytest.mark.parametrize("backend", ["sequential", "threading"])
def test_the_parallel_wrapper_gives_the_same_utilities(backend):
    inner = AOCECM(subset=None, random_state=0)
    wrapper = ParallelUtilityEstimationWrapper(inner, n_jobs=3, parallel_dict={"backend": backend})
    assert_allclose(utilities(wrapper), utilities(), rtol=1e-5)


@pytest.mark.parametrize("exclude", [False, True])
def test_the_subsampling_wrapper(exclude):
    wrapper = SubSamplingWrapper(AOCECM(subset=None), 10, exclude, random_state=0)
    clf = OrdinalClassifier(KELMORClassifier())
    picks, scores = wrapper.query(X, Y, clf=clf, batch_size=2, return_utilities=True)
    assert np.isfinite(scores).sum(axis=1).tolist() == [10, 9]
    assert_array_equal(np.nanargmax(scores, axis=1), picks)


@pytest.mark.parametrize("gap", [np.nan, None, pd.NA])
@pytest.mark.parametrize("container", [list, pd.Series, pd.Categorical])
def test_text_grades_with_any_kind_of_gap(gap, container):
    y = container([ORDER[rank] for rank in RANKS[:9]] + [gap] * (len(X) - 9))
    assert_array_equal(utilities(AOCECM(subset=None, order=ORDER), y=y), utilities())
    with pytest.raises(ValueError, match="need an order"):
        AOCECM().query(X, y)


def test_minus_one_is_a_grade_unless_it_is_the_missing_label():
    assert_array_equal(utilities(y=Y - 1), utilities())
    y = with_gaps(RANKS, missing_label=-1)
    assert_array_equal(utilities(AOCECM(subset=None, missing_label=-1), y=y), utilities())


@pytest.mark.parametrize("y", [RANKS, with_gaps(RANKS, missing_label=-1)])
def test_nothing_unlabelled_names_missing_label(y):
    with pytest.raises(ValueError, match=r"Nothing is unlabelled.*missing_label=nan"):
        AOCECM(order=[0, 1, 2]).query(X, y)


def test_different_missing_labels_are_both_shown():
    with pytest.raises(ValueError, match=r"missing_label=nan.*missing_label=-1"):
        AOCECM().query(X, Y, clf=OrdinalClassifier(missing_label=-1))


def test_a_batch_past_the_pool_is_reduced_with_a_warning():
    with pytest.warns(UserWarning, match="batch_size=2"):
        assert sorted(AOCECM().query(X[:11], Y[:11], batch_size=5)) == [9, 10]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"X": X * np.nan}, "NaN"),
        ({"X": X[:, 0]}, "2D array"),
        ({"X": X[:20]}, "20 rows but y has 60"),
        ({"y": Y * 5}, "Unknown grade"),
        ({"y": np.c_[Y, Y]}, "one grade per row"),
        ({"candidates": [60]}, "from 0 to 59"),
        ({"candidates": []}, "one or more"),
        ({"candidates": X[:2, :3]}, "same columns"),
        ({"batch_size": 1.5}, "whole number"),
        ({"clf": OrdinalClassifier(KELMORClassifier(order=[2, 1, 0]))}, "same order"),
    ],
)
def test_a_bad_query_is_refused_and_changes_nothing(options, message):
    strategy = AOCECM(order=[0, 1, 2], random_state=0)
    before = utilities(strategy)
    with pytest.raises(ValueError, match=message):
        strategy.query(**{"X": X, "y": Y, **options})
    assert_array_equal(utilities(strategy), before)


def test_bad_parameters_are_refused_even_at_a_cold_start():
    with pytest.raises(ValueError, match="trade_off"):
        AOCECM(trade_off=2).query(X, Y * np.nan)
    with pytest.raises(ValueError, match="List every grade in order="):
        AOCECM(cost=1 - np.eye(3)).query(X, Y * np.nan)
    with pytest.raises(TypeError, match="tradeoff"):
        AOCECM(tradeoff=0.5)


@pytest.mark.parametrize("seed", [int, np.random.RandomState, np.random.default_rng])
def test_a_loop_builds_one_engine_and_a_second_run_repeats_it(seed, monkeypatch):
    built, engine = [], _driver.Engine
    monkeypatch.setattr(_driver, "Engine", lambda *args: built.append(1) or engine(*args))
    strategy = AOCECM(order=[0, 1, 2], cost=1 - np.eye(3), random_state=seed(1))
    clf = OrdinalClassifier(KELMORClassifier())
    np.random.seed(0)  # noqa: NPY002
    first = skactiveml_loop(X, RANKS, [1] * 6, strategy, clf=clf)
    assert len(built) == 1
    np.random.seed(1)  # noqa: NPY002
    assert skactiveml_loop(X, RANKS, [1] * 6, strategy, clf=clf) == first


@pytest.mark.parametrize("container", [np.array, pd.DataFrame])
@pytest.mark.parametrize("change", ["X", "row order", "label", "forget", "strategy", "clf"])
def test_nothing_stale_is_used_after_a_change_in_place(change, container):
    rows, y, clf = container(X.copy()), Y.copy(), KELMORClassifier()
    strategy = AOCECM(subset=None, random_state=0)
    before = utilities(strategy, rows, y, clf=clf)
    cells = getattr(rows, "iloc", rows)
    match change:
        case "X":
            cells[20] += 1
        case "row order":
            cells[9:] = X[:8:-1]
        case "label" | "forget":
            y[0] = 2 - y[0] // 2 * 2 if change == "label" else np.nan
        case "strategy":
            strategy.set_params(trade_off=0.5)
        case "clf":
            clf.set_params(gamma=1.0)
    after = utilities(strategy, rows, y, clf=clf)
    assert not np.array_equal(after, before, equal_nan=True)
    assert_array_equal(after, utilities(clone(strategy), rows, y, clf=clf))


def test_a_query_leaves_parameters_and_inputs_alone_and_pickles():
    strategy, clf = AOCECM(trade_off=0.5, random_state=0), OrdinalClassifier(KELMORClassifier())
    parameters, rows, y = strategy.get_params(), X.copy(), Y.copy()
    picks = strategy.query(rows, y, clf, fit_clf=False)
    assert strategy.get_params() == parameters
    assert not hasattr(clf, "classes_")
    assert rows.flags.writeable
    assert_array_equal(np.c_[rows, y], np.c_[X, Y])
    assert pickle.loads(pickle.dumps(strategy)).query(X, Y, clf) == picks
    assert repr(strategy) == "AOCECM(random_state=0, trade_off=0.5)"


@pytest.mark.parametrize("clf", [ParzenWindowClassifier(), SklearnClassifier(SVC())])
def test_with_their_classifiers_aocecm_fits_its_own_model(clf):
    assert_array_equal(utilities(clf=clf), utilities())


@pytest.mark.parametrize(
    "clf",
    [ParzenWindowClassifier(classes=[3, 4, 5]), OrdinalClassifier(KELMORClassifier(gamma=0.5))],
)
def test_our_margin_sampling_scores_as_theirs_does(clf):
    theirs = utilities(UncertaintySampling("margin_sampling"), y=Y + 3, clf=clf)
    assert_allclose(utilities(MarginSampling(), y=Y + 3, clf=clf), theirs, atol=1e-9)


def test_any_strategy_can_be_wrapped():
    wrapped = PoolStrategy(active.RandomSampling(), random_state=4)
    assert_array_equal(utilities(clone(wrapped)), utilities(RandomSampling(random_state=4)))
    with pytest.raises(TypeError, match=r"instance of a skordinal\.active strategy"):
        PoolStrategy(UncertaintySampling()).query(X, Y)
