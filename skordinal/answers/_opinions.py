"""What each person holds of each row, once their own answers are put together."""

from collections import defaultdict

import numpy as np

from .._core import Answers
from ._log import OUTCOMES, Log


def latest(log: Log, kind: str) -> np.ndarray:
    """Where in the log each person's last answer of this kind about each row stands, ascending."""
    at = np.flatnonzero(log.is_kind(kind))[::-1]
    keys = Answers(log.rows[at], at, at, log.annotators[at]).keys()
    return np.sort(at[np.unique(keys, return_index=True)[1]])


def ranges_at(log: Log, at: np.ndarray) -> Answers:
    return Answers(log.rows[at], log.low[at], log.high[at], log.annotators[at])


def compared_range(outcome: str, bottom: int, top: int, n_grades: int) -> tuple[int, int]:
    """The ranks left by a comparison with a row that lies from ``bottom`` to ``top``.

    They cross if the comparison points beyond the end of the scale.
    """
    if not isinstance(outcome, str) or outcome not in OUTCOMES:
        raise ValueError(f"outcome must be one of {OUTCOMES}; got {outcome!r}.")
    return [(0, top - 1), (bottom, top), (bottom + 1, n_grades - 1)][OUTCOMES.index(outcome)]


def with_comparisons(
    log: Log, graded: np.ndarray, ranks: np.ndarray, n_grades: int
) -> tuple[Answers, list[int]]:
    """Each person's range for each row, and where the impossible comparisons stand in the log.

    ``graded`` is ``latest(log, "grade")``, and ``ranks`` holds the references' grades, or -1. A
    single grade stands whatever comparisons say. Otherwise they narrow the range; and where one
    contradicts what came before it, the range is the grades between the two claims.
    """
    direct, claims = ranges_at(log, graded), defaultdict(list)
    for at in np.flatnonzero(log.is_kind("comparison")).tolist():
        each = log[at]
        if each.low is not None:
            claim = each.low, each.high
        elif (rank := int(ranks[each.reference])) >= 0:
            claim = compared_range(each.outcome, rank, rank, n_grades)
        else:
            continue
        claims[each.row, int(log.annotators[at])].append((at, *claim))
    if not claims:
        return direct, []

    near = np.flatnonzero(np.isin(direct.rows, [row for row, _ in claims])).tolist()
    places = {(int(direct.rows[at]), int(direct.annotator[at])): at for at in near}
    is_kept, derived, impossible = np.ones(len(direct), bool), [], []
    for (row, who), said in claims.items():
        place = places.get((row, who))
        since, low, high = -1, 0, n_grades - 1
        if place is not None:
            since, low, high = graded[place], direct.low[place], direct.high[place]
        is_final = place is not None and low == high
        if max(low, *(claim[1] for claim in said)) > min(high, *(claim[2] for claim in said)):
            impossible += [at for at, _, _ in said]
        if is_final:
            continue
        for at, least, most in said:
            least, most = max(low, min(least, n_grades - 1)), min(high, max(most, 0))
            if least <= most or at > since:
                low, high = sorted([least, most])
        if place is not None:
            is_kept[place] = False
        derived.append((row, low, high, who))
    return direct[is_kept] + Answers.of(*np.reshape(derived, (-1, 4)).T), sorted(impossible)
