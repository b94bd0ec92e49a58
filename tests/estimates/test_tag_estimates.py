import numpy as np
import pytest

from skordinal.estimates import advise_tags, best_constant, estimate_tags


@pytest.fixture(scope="module")
def tagged():
    """True and predicted tags. A row's tags tend to be all right or all wrong."""
    rng = np.random.default_rng(0)
    given = [set(rng.choice(12, rng.integers(1, 5), replace=False)) for _ in range(500)]
    predicted = [tags if rng.random() < 0.6 else {int(rng.integers(12))} for tags in given]
    hits = sum(len(a & b) for a, b in zip(given, predicted, strict=True))
    return given, predicted, hits / sum(map(len, predicted)), hits / sum(map(len, given))


@pytest.mark.parametrize("audit", [False, True])
@pytest.mark.parametrize("skips", [False, True])
def test_precision_and_recall_are_covered(tagged, audit, skips):
    given, predicted, precision, recall = tagged
    rng, ends = np.random.default_rng(1), []
    for _ in range(60):
        rows = rng.choice(500, 40, replace=False)
        seen = [None if skips and given[row] != predicted[row] else given[row] for row in rows]
        estimate = estimate_tags(seen, [predicted[row] for row in rows], audit=audit)
        ends.append([estimate.precision_interval, estimate.recall_interval])
    low, high = np.moveaxis(ends, 2, 0)
    truth = np.array([precision, recall])
    assert ((low <= truth) & (truth <= high)).mean(axis=0).min() >= 0.87
    assert (high - low).mean() < 0.7


def test_a_tagger_that_a_constant_beats_is_called_so():
    given = [{"neutral"}] * 14 + [{"joy"}] * 6
    estimate = estimate_tags(given, [{"joy"}] * 20, constant=best_constant(given))
    assert (estimate.precision, estimate.constant_precision) == (0.3, 0.7)
    assert "Always answering neutral" in estimate.text and "no better" in estimate.text
    assert (advise_tags(estimate).verdict, advise_tags(estimate, "Done").tone) == (
        "no_signal",
        "warn",
    )


def test_too_few_random_rows_give_no_figure():
    estimate = estimate_tags([{"a"}] * 5 + [None] * 5, [{"a"}] * 10)
    assert estimate.precision is None and "3 more items drawn at random" in estimate.text


def test_rows_without_tags_have_no_precision_or_recall():
    estimate = estimate_tags([()] * 10, [()] * 10, audit=True, n_later=3)
    assert (estimate.precision, estimate.recall, estimate.beats_constant) == (None, None, False)
    assert "scored again" in estimate.text
    with pytest.raises(ValueError, match="same rows"):
        estimate_tags([()], [])
