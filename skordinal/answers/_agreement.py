"""How far annotators agree."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import permutations

import numpy as np
from scipy import sparse

from .._core import check_level, counted
from ._log import Log
from ._opinions import latest, ranges_at
from ._tags import tag_opinions

Interval = tuple[float, float]
_FEWEST_ITEMS = 10
#: The jackknife leaves out one of at most this many groups of items at a time.
_GROUPS = 20
_RESAMPLES = 400


@dataclass(frozen=True)
class Agreement:
    """How far people agree on the items that at least two of them have graded.

    Attributes
    ----------
    n_items, n_pairs : int
        The number of those items, and of the pairs of answers to them.
    level : float
        The confidence of the intervals.
    kappa, alpha : float or None
        Quadratically weighted kappa and Krippendorff's ordinal alpha. None if every answer is
        the same, which leaves them undefined.
    kappa_interval, alpha_interval : (float, float) or None
        None with fewer than ten items.
    text : str
        All this as a sentence.
    """

    n_items: int
    n_pairs: int
    level: float
    kappa: float | None
    kappa_interval: Interval | None
    alpha: float | None
    alpha_interval: Interval | None
    text: str


def agreement(log: Log, n_grades: int, level: float = 0.95) -> Agreement | None:
    """Measure how far people's own single grades agree. Settlements change nothing here.

    Parameters
    ----------
    log : Log
        The answers. Leave out any that was given while someone else's was on screen.
    n_grades : int
    level : float, default=0.95
        The confidence of the intervals.

    Returns
    -------
    agreement : Agreement or None
        None until two people have graded the same item.
    """
    check_level(level)
    grades = ranges_at(log, latest(log, "grade"))
    grades = grades[grades.exact]
    grades = grades[np.bincount(grades.rows)[grades.rows] > 1]
    if not len(grades):
        return None
    rows, item = np.unique(grades.rows, return_inverse=True)
    counts = np.zeros((len(rows), n_grades))
    np.add.at(counts, (item, grades.low), 1)
    n_items, n_pairs, subject = _sizes(np.bincount(item), "graded")
    if _is_constant(counts):
        text = f"{subject}, every answer is the same grade, so agreement cannot be measured."
        return Agreement(n_items, n_pairs, level, None, None, None, None, text)
    kappa, kappa_interval = _estimate(_kappa, counts, level)
    alpha, alpha_interval = _estimate(_alpha, counts, level)
    text = (
        f"{subject}: quadratically weighted kappa {_worded(kappa, kappa_interval)}, "
        f"Krippendorff's ordinal alpha {_worded(alpha, alpha_interval)}"
        + (f", with {level:.0%} intervals." if kappa_interval else ". Too few for intervals.")
    )
    return Agreement(n_items, n_pairs, level, kappa, kappa_interval, alpha, alpha_interval, text)


def tag_agreement(log: Log, level: float = 0.95) -> Agreement | None:
    """Fleiss's kappa on whether an item has a tag, pooled over the tags. Items weigh the same."""
    check_level(level)
    items = []
    for answers in tag_opinions(log).values():
        if len(answers) > 1:
            offers = [each.offered for each in answers if each.offered is not None]
            common = set().union(*(each.tags or () for each in answers)).intersection(*offers)
            items.append([common.intersection(each.tags or ()) for each in answers])
    if not items:
        return None
    n_items, n_pairs, subject = _sizes(np.array(list(map(len, items))), "tagged")
    cells = [(at, tag, 1 / len(sets)) for at, sets in enumerate(items) for s in sets for tag in s]
    if not cells:
        cells = [(0, "", 0.0)]
    rows, tags, shares = zip(*cells, strict=True)
    columns = np.unique(tags, return_inverse=True)[1]
    rates = sparse.csr_array((shares, (rows, columns)), shape=(n_items, columns.max() + 1))
    differences = np.array([np.mean([len(a ^ b) for a, b in permutations(s, 2)]) for s in items])

    def kappas(weights: np.ndarray) -> np.ndarray:
        usual = weights @ rates
        by_chance = 2 * (usual * (1 - usual)).sum(axis=1)
        return 1 - weights @ differences / np.where(by_chance > 1e-12, by_chance, np.nan)

    kappa, interval = float(kappas(np.full((1, n_items), 1 / n_items))[0]), None
    if np.isnan(kappa):
        text = f"{subject}, every answer is the same, so agreement cannot be measured."
        return Agreement(n_items, n_pairs, level, None, None, None, None, text)
    text = f"{subject}: kappa, pooled over the tags, is {kappa:.2f}"
    if n_items < _FEWEST_ITEMS:
        text += ". Too few for an interval."
    else:
        weights = np.random.default_rng(0).dirichlet(np.ones(n_items), _RESAMPLES)
        low, high = np.nanquantile(kappas(weights), [(1 - level) / 2, (1 + level) / 2]).tolist()
        interval = min(low, _unseen(n_items, level)), high
        text += f" ({level:.0%} interval {interval[0]:.2f} to {high:.2f})."
    return Agreement(n_items, n_pairs, level, kappa, interval, None, None, text)


def _sizes(sizes: np.ndarray, done: str) -> tuple[int, int, str]:
    """From each item's number of answers: the items, the pairs of answers, and that in words."""
    subject = f"On {counted(len(sizes), 'item')} {done} by two or more people"
    return len(sizes), int((sizes * (sizes - 1)).sum() // 2), subject


def _pairs(counts: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """How often each two grades meet on an item, in both orders, with a weight for each item."""
    weighted = counts * weights[:, None]
    return np.maximum(weighted.T @ counts - np.diag(weighted.sum(axis=0)), 0)


def _kappa(counts: np.ndarray) -> float:
    """``counts`` says how many people gave each item each rank. Each item weighs the same."""
    from sklearn.metrics import cohen_kappa_score

    sizes = counts.sum(axis=1)
    pairs = _pairs(counts, 1 / (sizes * (sizes - 1)))
    first, second = np.indices(pairs.shape).reshape(2, -1)
    return cohen_kappa_score(first, second, weights="quadratic", sample_weight=pairs.ravel())


def _alpha(counts: np.ndarray) -> float:
    # The ordinal distance of two grades is the squared difference of their mid-ranks.
    totals = counts.sum(axis=0)
    middles = totals.cumsum() - totals / 2
    distances = np.subtract.outer(middles, middles) ** 2
    observed = (_pairs(counts, 1 / (counts.sum(axis=1) - 1)) * distances).sum()
    return 1 - (totals.sum() - 1) * observed / (totals @ distances @ totals)


def _estimate(
    measure: Callable[[np.ndarray], float], counts: np.ndarray, level: float
) -> tuple[float, Interval | None]:
    """With a jackknife interval over the items, on Fisher's scale so that it stays within ±1."""
    from scipy.stats import t

    value, n_items = float(measure(counts)), len(counts)
    if n_items < _FEWEST_ITEMS:
        return value, None
    if value > 1 - 1e-12:
        return value, (_unseen(n_items, level), 1.0)
    n_groups = min(_GROUPS, n_items)
    groups = np.random.default_rng(0).permutation(n_items) % n_groups
    rests = (counts[groups != out] for out in range(n_groups))
    others = [0.0 if _is_constant(rest) else measure(rest) for rest in rests]
    limit = 1 - 0.01 * (1 - value)
    centre, *scaled = np.arctanh(np.clip([value, *others], -0.999, limit))
    margin = t.ppf((1 + level) / 2, n_groups - 1) * np.sqrt((n_groups - 1) * np.var(scaled))
    return value, (float(np.tanh(centre - margin)), float(np.tanh(centre + margin)))


def _unseen(n_items: int, level: float) -> float:
    """The least agreement that is likely if none of so many items shows a disagreement."""
    return ((1 - level) / 2) ** (1 / n_items)


def _is_constant(counts: np.ndarray) -> bool:
    return bool(counts.any(axis=0).sum() < 2)


def _worded(value: float, interval: Interval | None) -> str:
    return f"{value:.2f}" + (" ({:.2f} to {:.2f})".format(*interval) if interval else "")
