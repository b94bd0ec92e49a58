"""An audit's precision and recall, and people's agreement. An item's tags are not independent."""

import math
from itertools import permutations

import numpy as np
from scipy import sparse

from .._figures import Agreement, Interval, counted

_FEWEST_ITEMS = 10
_RESAMPLES = 400
Sets = list[frozenset[str]]


def share(hits: np.ndarray, totals: np.ndarray, level: float) -> tuple[float, Interval]:
    """Σ hits / Σ totals over random items, with Wilson's interval at the effective sample size."""
    from scipy.stats import t

    total, n_items = totals.sum(), np.count_nonzero(totals)
    ratio = hits.sum() / total
    variance = ((hits - ratio * totals) ** 2).sum() / total**2
    # If nothing varies, take the worst: that an item's tags are all right or all wrong.
    size = min(total, ratio * (1 - ratio) / variance) if variance else total**2 / (totals**2).sum()
    z = t.ppf((1 + level) / 2, max(1, n_items - 1))
    centre = (ratio * size + z**2 / 2) / (size + z**2)
    margin = z * math.sqrt(ratio * (1 - ratio) * size + z**2 / 4) / (size + z**2)
    return float(ratio), (max(0.0, float(centre - margin)), min(1.0, float(centre + margin)))


def audit_text(given: Sets, predicted: Sets, level: float) -> str:
    hits = np.array([len(one & other) for one, other in zip(given, predicted, strict=True)])
    parts = []
    for name, sets, whose in (("precision", predicted, "the model"), ("recall", given, "people")):
        if (totals := np.array(list(map(len, sets)))).any():
            value, (low, high) = share(hits, totals, level)
            parts.append(f"{name} {value:.0%} ({low:.0%} to {high:.0%})")
        else:
            parts.append(f"no {name}, as {whose} gave no tag")
    size = counted(len(given), "random item")
    return f"Audit of {size}, with {level:.0%} intervals: {', '.join(parts)}."


def agreement(items: list[Sets], level: float) -> Agreement | None:
    """Fleiss's kappa on whether an item has a tag, pooled over the tags. Items weigh the same."""
    if not items:
        return None
    n_pairs = sum(math.comb(len(sets), 2) for sets in items)
    subject = f"On {counted(len(items), 'item')} tagged by two or more people"
    columns = {tag: at for at, tag in enumerate(sorted(set().union(*map(_union, items))))}
    rates = sparse.dok_array((len(items), len(columns) + 1))
    for row, sets in enumerate(items):
        for tag in _union(sets):
            rates[row, columns[tag]] = np.mean([tag in tags for tags in sets])
    differences = np.array([np.mean([len(a ^ b) for a, b in permutations(s, 2)]) for s in items])

    def kappas(weights: np.ndarray) -> np.ndarray:
        usual = weights @ rates.tocsr()
        by_chance = 2 * (usual * (1 - usual)).sum(axis=1)
        return 1 - weights @ differences / np.where(by_chance > 1e-12, by_chance, np.nan)

    kappa, interval = float(kappas(np.full((1, len(items)), 1 / len(items)))[0]), None
    if math.isnan(kappa):
        text = f"{subject}, every answer is the same, so agreement cannot be measured."
        return Agreement(len(items), n_pairs, level, None, None, None, None, text)
    text = f"{subject}: kappa, pooled over the tags, is {kappa:.2f}"
    if len(items) < _FEWEST_ITEMS:
        text += ". Too few for an interval."
    else:
        weights = np.random.default_rng(0).dirichlet(np.ones(len(items)), _RESAMPLES)
        low, high = np.nanquantile(kappas(weights), [(1 - level) / 2, (1 + level) / 2]).tolist()
        # With no disagreement seen, this share of the items could still be tagged at random.
        interval = min(low, ((1 - level) / 2) ** (1 / len(items))), high
        text += f" ({level:.0%} interval {interval[0]:.2f} to {high:.2f})."
    return Agreement(len(items), n_pairs, level, kappa, interval, None, None, text)


def _union(sets: Sets) -> frozenset[str]:
    return frozenset().union(*sets)
