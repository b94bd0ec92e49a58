import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score

from skordinal import answers
from skordinal.answers import Answer, Log


def agreement(items, n_grades, level):
    log = Log(
        Answer(row, rank, rank, annotator=str(who))
        for row, ranks in enumerate(items)
        for who, rank in enumerate(ranks)
    )
    return answers.agreement(log, n_grades, level)


def simulated(n_items, rng):
    truth = rng.normal(size=(n_items, 1))
    return np.digitize(truth + rng.normal(0, 0.5, (n_items, 2)), [-1, 0, 1]).tolist()


def slow_alpha(items):
    """Krippendorff's definition, over every pair of values."""
    values = [value for item in items for value in item]

    def distance(a, b):
        between = sum(min(a, b) <= value <= max(a, b) for value in values)
        return (between - (values.count(a) + values.count(b)) / 2) ** 2

    within = sum(distance(a, b) / (len(item) - 1) for item in items for a in item for b in item)
    return 1 - (len(values) - 1) * within / sum(distance(a, b) for a in values for b in values)


def test_alpha_is_the_ordinal_one_for_any_number_of_answers():
    items = [[0, 0], [0, 1, 1], [2, 4, 4, 4], [1, 2], [4, 4], [2, 2, 1], [0, 4]]
    found = agreement(items, 5, 0.95)
    assert found.alpha == pytest.approx(slow_alpha(items))
    assert (found.n_pairs, found.alpha_interval) == (16, None)


def test_kappa_does_not_depend_on_who_answered_first():
    first, second = np.transpose(items := simulated(40, np.random.default_rng(0)))
    both = cohen_kappa_score([*first, *second], [*second, *first], weights="quadratic")
    assert agreement(items, 4, 0.95).kappa == pytest.approx(both)


def test_the_intervals_cover():
    rng = np.random.default_rng(0)
    truth = agreement(simulated(3000, rng), 4, 0.9)
    runs = [agreement(simulated(25, rng), 4, 0.9) for _ in range(20)]
    for name in ("kappa", "alpha"):
        low, high = np.transpose([getattr(run, f"{name}_interval") for run in runs])
        assert np.mean((low <= getattr(truth, name)) & (getattr(truth, name) <= high)) >= 0.8
        assert np.mean(high - low) < 0.4


def test_perfect_and_constant_answers_claim_no_more_than_they_show():
    assert 0.6 < agreement([[0, 0], [1, 1]] * 6, 2, 0.95).kappa_interval[0] < 0.8
    constant = agreement([[1, 1]] * 12, 2, 0.95)
    assert (constant.kappa, constant.alpha) == (None, None)


def test_tags_have_fleiss_kappa_over_the_tags_that_both_were_offered():
    pairs = [("a", "a"), ("a", ""), ("", ""), ("", "")]
    log = Log(
        Answer(row, tags=tuple(tags), annotator=who, offered=("a",))
        for row, pair in enumerate(pairs)
        for who, tags in zip("xy", pair, strict=True)
    )
    kappa = 1 - 0.25 / (2 * 3 / 8 * 5 / 8)
    assert answers.tag_agreement(log).kappa == pytest.approx(kappa)
    later = log.plus([Answer(3, tags=("new",), annotator="x")])
    assert answers.tag_agreement(later).kappa == pytest.approx(kappa)
    assert answers.tag_agreement(Log(log[4:])).kappa is None
    assert answers.tag_agreement(log.head(1)) is None
