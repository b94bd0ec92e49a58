import numpy as np
import pytest
from experiment_parts import graded_rows
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import mutual_info_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from skordinal import KELMORClassifier, OrdinalLearner, REDSVMClassifier
from skordinal.active import AOCECM
from skordinal.experiments import compare
from skordinal.experiments._data import resolve_datasets
from skordinal.experiments._splits import make_splits


@given(st.lists(st.integers(5, 20), min_size=2, max_size=5), st.integers(0, 2**40))
def test_splits_are_stratified_partitions_that_start_with_every_grade(counts, seed):
    y = np.repeat(np.arange(len(counts)), counts)
    (dataset,) = resolve_datasets((y[:, None], y), None, None)
    splits = make_splits(dataset, 2, 5, seed)
    assert sorted(np.concatenate([split.test for split in splits[:5]])) == list(range(len(y)))
    for split in splits:
        assert sorted([*split.pool, *split.test]) == list(range(len(y)))
        assert np.abs(np.bincount(y[split.test]) - np.divide(counts, 5)).max() < 1
        assert y[split.pool[split.start]].tolist() == list(range(len(counts)))
    for shorter, longer in zip(make_splits(dataset, 1, 5, seed), splits, strict=False):
        for part in ("pool", "test", "start", "seed"):
            np.testing.assert_equal(getattr(shorter, part), getattr(longer, part))


@pytest.mark.parametrize("sizes", [[1] * 7, [3, 3, 1]])
def test_a_run_equals_the_obvious_loop_with_scaling_on_the_pool(sizes):
    X, y = graded_rows()
    (dataset,) = resolve_datasets((X, y), None, None)
    split = make_splits(dataset, 1, 2, 0)[1]
    X[split.test[0]] *= 100  # would show in the scaling, if test rows had a say
    results = compare(
        (X, y), ["aocecm"], model="kelmor,redsvm", repeats=1, folds=2, budget=7, batch_size=sizes[0]
    ).results

    estimator = make_pipeline(StandardScaler(), KELMORClassifier())
    learner = OrdinalLearner(
        X[split.pool],
        order=[0, 1, 2],
        estimator=estimator,
        strategy=AOCECM(),
        random_state=split.seed,
    )
    scaled = StandardScaler().fit(X[split.pool]).transform(X)
    labelled, truth = [], y[split.test]
    for step, size in zip(results[results["split"] == 1].itertuples(), [0, *sizes], strict=True):
        rows = learner.query(size) if size else split.start
        learner.teach(rows, y[split.pool[rows]])
        labelled += list(split.pool[rows])
        guesses = [
            model.fit(scaled[labelled], y[labelled]).predict(scaled[split.test])
            for model in (KELMORClassifier(), REDSVMClassifier(cost="absolute"))
        ]
        information = [mutual_info_score(truth, guess) for guess in guesses]
        assert step.n_labels == len(labelled)
        assert step.mae == pytest.approx(np.abs(guesses - truth).mean())
        assert step.mae_redsvm == pytest.approx(np.abs(guesses[1] - truth).mean())
        assert step.mze == pytest.approx((guesses != truth).mean())
        assert step.mutual_information == pytest.approx(np.mean(information))
