import multiprocessing
import os
import threading

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from skordinal import KELMORClassifier, OrdinalLearner
from skordinal._core import _threads, map_blocks, one_blas_thread
from skordinal.active import AOCECM, ExpectedCostReduction, MarginSampling

pytestmark = pytest.mark.threads


@pytest.fixture
def two_threads(monkeypatch):
    """Whatever the limits of the process that runs the tests."""
    monkeypatch.setattr(_threads, "_allowed_threads", lambda: 2)


def meet():
    """Passes only if two blocks run at the same time."""
    barrier = threading.Barrier(2, timeout=20)
    assert sorted(map_blocks(lambda _: barrier.wait(), 2, 1)) == [0, 1]


def test_blocks_cover_the_rows_in_order(two_threads):
    blocks = map_blocks(lambda block: list(range(10)[block]), 10, 4)
    assert blocks == [[0, 1, 2, 3], [4, 5, 6, 7], [8, 9]]
    assert map_blocks(lambda block: 1, 0, 4) == []


def test_a_limit_of_one_thread_is_respected():
    with threadpool_limits(1):
        assert set(map_blocks(lambda _: threading.get_ident(), 8, 1)) == {threading.get_ident()}


def test_an_error_in_either_thread_reaches_the_caller(two_threads):
    for failing in (0, 1):
        barrier = threading.Barrier(2, timeout=20)
        with pytest.raises(ZeroDivisionError):
            map_blocks(lambda _: 1 / (barrier.wait() - failing), 2, 1)  # noqa: B023
    meet()


def test_calls_may_be_nested(two_threads):
    assert map_blocks(lambda _: sum(map_blocks(lambda b: b.start, 4, 1)), 8, 1) == [6] * 8


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system does not fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_process_gets_threads_of_its_own(two_threads):
    meet()
    child = multiprocessing.get_context("fork").Process(target=meet)
    child.start()
    child.join()
    assert child.exitcode == 0


def test_results_do_not_depend_on_the_threads(monkeypatch):
    X = np.random.default_rng(0).normal(size=(20_000, 12))
    y = np.digitize(X[:, 0], [-0.5, 0.5])

    def results(threads):
        monkeypatch.setattr(_threads, "_allowed_threads", lambda: threads)
        model = KELMORClassifier(n_components=100, order=range(3))
        learner = OrdinalLearner(X, estimator=model, strategy=AOCECM(sample_size=None))
        return learner.teach(np.arange(60), y[:60]).query(3), model.fit(X, y).predict_proba(X)

    with threadpool_limits(1):
        for one, two in zip(results(1), results(2), strict=True):
            np.testing.assert_array_equal(one, two)


def test_holding_blas_to_one_thread_leaves_the_blocks_their_threads(monkeypatch):
    monkeypatch.setattr(_threads, "_cores", lambda: 2)
    monkeypatch.delenv("NUMBA_NUM_THREADS", raising=False)
    with threadpool_limits(2), one_blas_thread():
        blas = [pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"]
        assert set(blas) == {1}
        meet()
    with threadpool_limits(1), one_blas_thread():
        assert set(map_blocks(lambda _: threading.get_ident(), 8, 1)) == {threading.get_ident()}


@pytest.mark.parametrize("strategy", [MarginSampling(), ExpectedCostReduction(sample_size=None)])
def test_other_queries_do_not_depend_on_the_threads(strategy, monkeypatch):
    X = np.random.default_rng(0).normal(size=(40_000, 3))
    y = np.digitize(X[:30, 0], [-0.5, 0.5])

    def picks(threads):
        monkeypatch.setattr(_threads, "_allowed_threads", lambda: threads)
        return OrdinalLearner(X, order=range(3), strategy=strategy).teach(range(30), y).query(3)

    np.testing.assert_array_equal(picks(1), picks(2))
