"""A tagger's precision and recall, from rows drawn at random."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._core import check_level, counted
from ._anytime import anytime_ratio
from ._evidence import FEWEST_RANDOM
from ._sample import Interval, lower_bound
from ._words import percent, scored_again, skipped


@dataclass(frozen=True)
class TagEstimate:
    """How good a model's tags are.

    Attributes
    ----------
    n_random, n_passed : int
        The numbers of rows drawn at random that were tagged and that were skipped.
    precision, recall : float or None
        The share of the model's tags that are right, and of people's tags that it finds. None if
        there is no such tag, or a ``caveat``.
    precision_interval, recall_interval : tuple of float
        Intervals that hold the true figures with probability ``level``.
    constant_tags, constant_precision, constant_recall
        The tags to which the model is compared, and the figures if every row is given them.
    beats_constant : bool
        Whether the model's F1 is the higher.
    caveat : str or None
        Why there is too little evidence, if there is.
    text : str
        All this in words.
    """

    n_random: int
    n_passed: int
    level: float
    text: str
    precision: float | None = None
    precision_interval: Interval = (0.0, 1.0)
    recall: float | None = None
    recall_interval: Interval = (0.0, 1.0)
    constant_tags: tuple[Any, ...] = ()
    constant_precision: float | None = None
    constant_recall: float | None = None
    beats_constant: bool = False
    caveat: str | None = None


def best_constant(tags: Iterable[Collection[Any]]) -> tuple[Any, ...]:
    """The tags that have the best F1 on these rows if every row is given them, commonest first."""
    rows = [set(row) for row in tags]
    uses = Counter(tag for row in rows for tag in row)
    ranked = sorted(uses, key=lambda tag: (-uses[tag], str(tag)))
    hits = np.cumsum([0, *(uses[tag] for tag in ranked)])
    scores = hits / np.maximum(np.arange(len(hits)) * len(rows) + uses.total(), 1)
    return tuple(ranked[: scores.argmax()])


def estimate_tags(
    given: Sequence[Collection[Any] | None],
    predicted: Sequence[Collection[Any]],
    *,
    constant: Iterable[Any] | None = None,
    level: float = 0.9,
    audit: bool = False,
    n_later: int = 0,
) -> TagEstimate:
    """Precision and recall with intervals, from rows that were drawn at random.

    Parameters
    ----------
    given : sequence of (collection of tags, or None)
        Each row's true tags, or None if it was skipped. The intervals allow for such a row being
        right or wrong.
    predicted : sequence of collections of tags
        The model's tags for the same rows, made without their answers.
    constant : iterable of tags, default=None
        The tags with which to compare the model. By default, the best for these rows.
    level : float, default=0.9
        The probability with which each interval should hold the true figure.
    audit : bool, default=False
        Whether the intervals must hold whenever one stops, which makes them wider.
    n_later : int, default=0
        How many answers the model has learnt since the audit began. Only the text mentions it.

    Returns
    -------
    estimate : TagEstimate

    Examples
    --------
    >>> from skordinal.estimates import estimate_tags
    >>> estimate = estimate_tags([["a"], ["b", "c"]] * 10, [["a"], ["b"]] * 10)
    >>> estimate.precision, round(estimate.recall, 2)
    (1.0, 0.67)
    """
    check_level(level)
    if len(given) != len(predicted):
        raise ValueError(
            f"given has {len(given):,} rows, and predicted {len(predicted):,}. Give the same rows."
        )
    known = np.array([tags is not None for tags in given], bool)
    n_random, n_passed = int(known.sum()), int((~known).sum())
    if (lacking := (1 if audit else FEWEST_RANDOM) - n_random) > 0:
        caveat = (
            "Precision and recall cannot be estimated yet: that takes "
            f"{counted(lacking, 'more item')} drawn at random."
        )
        return TagEstimate(n_random, n_passed, level, caveat, caveat=caveat)

    truths = [set(() if tags is None else tags) for tags in given]
    constant = best_constant(truths) if constant is None else tuple(constant)
    hits = np.array([len(true & set(tags)) for true, tags in zip(truths, predicted, strict=True)])
    n_true, n_said = np.array([*map(len, truths)]), np.array([*map(len, predicted)])
    # At best a row passed over has just the model's tags. At worst it has none of them, and as
    # many others as any row has.
    best, most_true = np.where(known, hits, n_said), np.where(known, n_true, n_true.max())
    precision_interval = _interval((hits, n_said), (best, n_said), level, audit)
    recall_interval = _interval((hits, most_true), (best, n_true + best - hits), level, audit)
    n_hits, n_constant = hits.sum(), sum(len(true.intersection(constant)) for true in truths)
    said, true, said_always = n_said[known].sum(), n_true.sum(), n_random * len(constant)
    precision, recall = _ratio(n_hits, said), _ratio(n_hits, true)
    constant_figures = _ratio(n_constant, said_always), _ratio(n_constant, true)
    is_ahead = bool(n_hits * (said_always + true) > n_constant * (said + true))

    figures = [
        f"no {name}, as {who} gave no tag" if share is None else f"{name} {percent(share, ends)}"
        for name, who, share, ends in (
            ("precision", "the model", precision, precision_interval),
            ("recall", "people", recall, recall_interval),
        )
    ]
    text = (
        f"{'Audit of' if audit else 'Estimated from'} {counted(n_random, 'random item')}, with "
        f"{level:.0%} intervals: {', '.join(figures)}."
    )
    if None not in constant_figures:
        text += (
            " Always answering {} would give a precision of {:.0%} and a recall of {:.0%}".format(
                " and ".join(map(str, constant)), *constant_figures
            )
        )
        text += "." if is_ahead else ", so the model is no better."
    text += skipped(n_passed) + scored_again(n_later)
    return TagEstimate(
        *(n_random, n_passed, level, text, precision, precision_interval, recall, recall_interval),
        *(constant, *constant_figures, is_ahead),
    )


def _ratio(hits: int, total: int) -> float | None:
    return float(hits / total) if total else None


def _interval(worst: tuple, best: tuple, level: float, audit: bool) -> Interval:
    """For Σ hits / Σ totals, from the rows' (hits, totals) at their worst and at their best."""

    def lower(hits: np.ndarray, totals: np.ndarray) -> float:
        if not hits.any():
            return 0.0
        if audit:
            return anytime_ratio(hits, totals, level)
        # A row's tags are not independent, so rows are the units, weighted by their tags.
        ratio, size = hits.sum() / totals.sum(), totals.sum() ** 2 / (totals**2).sum()
        scatter = ((hits - ratio * totals) ** 2).sum() / (totals**2).sum()
        return lower_bound(ratio, scatter, size, (1 - level) / 2)

    return lower(*worst), 1 - lower(best[1] - best[0], best[1])
