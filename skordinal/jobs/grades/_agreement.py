"""How far annotators agree: weighted kappa from scikit-learn, Krippendorff's alpha from NLTK."""

import math
from collections.abc import Callable
from itertools import chain

import numpy as np

from .._figures import Agreement, Interval, counted

Items = list[list[int]]
_FEWEST_ITEMS = 10
#: The jackknife leaves out one of at most this many groups of items at a time.
_GROUPS = 20


def agreement(items: Items, n_grades: int, level: float) -> Agreement | None:
    """``items`` holds, for each item, the ranks that two or more people gave it."""
    if not items:
        return None
    n_pairs = sum(math.comb(len(ranks), 2) for ranks in items)
    subject = f"On {counted(len(items), 'item')} graded by two or more people"
    if _is_constant(items):
        text = f"{subject}, every answer is the same grade, so agreement cannot be measured."
        return Agreement(len(items), n_pairs, level, None, None, None, None, text)
    kappa, kappa_interval = _estimate(_kappa, items, n_grades, level)
    alpha, alpha_interval = _estimate(_alpha, items, n_grades, level)
    text = (
        f"{subject}: quadratically weighted kappa {_worded(kappa, kappa_interval)}, "
        f"Krippendorff's ordinal alpha {_worded(alpha, alpha_interval)}"
        + (f", with {level:.0%} intervals." if kappa_interval else ". Too few for intervals.")
    )
    return Agreement(len(items), n_pairs, level, kappa, kappa_interval, alpha, alpha_interval, text)


def _kappa(items: Items, n_grades: int) -> float:
    """Over every pair of answers to an item, in both orders. Each item weighs the same."""
    from sklearn.metrics import cohen_kappa_score

    counts = np.array([np.bincount(ranks, minlength=n_grades) for ranks in items])
    sizes = counts.sum(axis=1, keepdims=True)
    weighted = counts / (sizes * (sizes - 1))
    pairs = np.maximum(weighted.T @ counts - np.diag(weighted.sum(axis=0)), 0)
    first, second = np.indices(pairs.shape).reshape(2, -1)
    return cohen_kappa_score(first, second, weights="quadratic", sample_weight=pairs.ravel())


def _alpha(items: Items, n_grades: int) -> float:
    from nltk.metrics.agreement import AnnotationTask

    # The ordinal distance of two grades is the squared difference of their mid-ranks.
    counts = np.bincount(list(chain.from_iterable(items)), minlength=n_grades)
    middle = (counts.cumsum() - counts / 2).tolist()
    data = [(who, at, rank) for at, ranks in enumerate(items) for who, rank in enumerate(ranks)]
    return AnnotationTask(data, lambda a, b: (middle[a] - middle[b]) ** 2).alpha()


def _estimate(
    measure: Callable[[Items, int], float], items: Items, n_grades: int, level: float
) -> tuple[float, Interval | None]:
    """With a jackknife interval over the items, on Fisher's scale so that it stays within ±1."""
    from scipy.stats import t

    value = float(measure(items, n_grades))
    if len(items) < _FEWEST_ITEMS:
        return value, None
    n_groups = min(_GROUPS, len(items))
    groups = np.random.default_rng(0).permutation(len(items)) % n_groups
    rests = ([r for r, g in zip(items, groups, strict=True) if g != out] for out in range(n_groups))
    others = [0.0 if _is_constant(rest) else measure(rest, n_grades) for rest in rests]
    if value > 1 - 1e-12:
        # No disagreement has been seen, but this share of the items could be graded at random.
        return value, (((1 - level) / 2) ** (1 / len(items)), 1.0)
    limit = 1 - 0.01 * (1 - value)
    centre, *scaled = np.arctanh(np.clip([value, *others], -0.999, limit))
    margin = t.ppf((1 + level) / 2, n_groups - 1) * np.sqrt((n_groups - 1) * np.var(scaled))
    return value, (float(np.tanh(centre - margin)), float(np.tanh(centre + margin)))


def _is_constant(items: Items) -> bool:
    return len(set(chain.from_iterable(items))) < 2


def _worded(value: float, interval: Interval | None) -> str:
    return f"{value:.2f}" + (" ({:.2f} to {:.2f})".format(*interval) if interval else "")
