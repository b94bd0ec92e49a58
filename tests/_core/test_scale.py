"""Every ordinal estimator handles grades alike."""

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import VotingClassifier
from sklearn.metrics import log_loss
from sklearn.model_selection import cross_val_score

from skordinal import GPORClassifier, KELMORClassifier, REDSVMClassifier

X = np.linspace(-3, 3, 18)[:, None]
RANKS = np.arange(18) // 6
ORDER = ["low", "medium", "high"]
TEXT = np.array(ORDER)[RANKS]

pytestmark = pytest.mark.parametrize("make", [KELMORClassifier, REDSVMClassifier, GPORClassifier])


@pytest.mark.parametrize(
    ("grades", "ordered"),
    [
        ([3, 7, 20], False),
        ([-1, 0, 1], False),
        ([1.0, 1.5, 2.0], True),
        ([9, 5, 1], True),
        (ORDER, True),
    ],
)
def test_grades_give_the_model_of_their_ranks(make, grades, ordered):
    model = make(order=grades if ordered else None).fit(X, np.array(grades)[RANKS])
    plain = make().fit(X, RANKS)
    assert model.classes_.tolist() == sorted(grades)
    assert model.predict(X).tolist() == np.array(grades)[plain.predict(X)].tolist()
    np.testing.assert_allclose(
        model.predict_proba(X), plain.predict_proba(X)[:, np.argsort(grades)]
    )


def test_the_log_loss_scorer_reads_the_columns_rightly(make):
    halves = [(np.arange(0, 18, 2), np.arange(1, 18, 2))]
    (score,) = cross_val_score(make(order=ORDER), X, TEXT, cv=halves, scoring="neg_log_loss")
    proba = make().fit(X[::2], RANKS[::2]).predict_proba(X[1::2])
    assert -score == pytest.approx(log_loss(RANKS[1::2], proba))


@pytest.mark.parametrize(
    ("order", "y", "message"),
    [
        (None, TEXT, r"order=\['low', 'medium', 'high'\]"),
        (None, pd.Series(RANKS, dtype="category"), r"order=\[0, 1, 2\]"),
        (None, RANKS / 2, "continuous"),
        (ORDER[:2], TEXT, "Unknown grade 'high'"),
        ([0, 2, 1], RANKS, "rise or fall"),
        ([0, 1, 1, 2], RANKS, "repeats"),
        ("low,medium,high", TEXT, "must list"),
        (set(ORDER), TEXT, "must list"),
        ([0, "a"], RANKS, "all numbers or all text"),
        *[(ORDER, [*TEXT[:-1], gap], "position 17") for gap in (np.nan, None, pd.NA)],
    ],
)
def test_a_bad_scale_is_refused_and_changes_nothing(make, order, y, message):
    model = make().fit(np.hstack([X, X]), RANKS)
    before = model.predict_proba(np.hstack([X, X]))
    with pytest.raises(ValueError, match=message):
        model.set_params(order=order).fit(X, y)
    np.testing.assert_array_equal(model.predict_proba(np.hstack([X, X])), before)


def test_recoding_by_an_ensemble_is_named(make):
    with pytest.raises(ValueError, match="recode"):
        VotingClassifier([("ours", make(order=ORDER))]).fit(X, TEXT)


def test_classes_are_the_grades_seen_or_declared(make):
    model = make(order=ORDER).fit(X[:12], TEXT[:12])
    assert model.classes_.tolist() == ["low", "medium"]
    assert set(model.predict(10 * X)) <= {"low", "medium"}
    model.partial_fit(X[:1], TEXT[:1], classes=ORDER)
    assert model.predict_proba(X).shape == (18, 3)
