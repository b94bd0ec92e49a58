"""Go on or stop: one verdict, in rows and in plain words."""

import math
from dataclasses import dataclass
from typing import Any

from .._core import counted
from ._error import Estimate, estimate_error, random_rows_lacking
from ._evidence import FEWEST_ANSWERS, Evidence
from ._tags import TagEstimate
from ._words import rough

#: The gain of this many more answers is quoted.
_STEP = 20
#: From so many answers, forecasts that follow them no more clearly than this show no signal.
_ANSWERS_FOR_SIGNAL, _FAINT_SIGNAL = 45, 1.5
#: The pace of learning, fitted to the curves of six real tables: see ``share_removed``.
_PACE = 2.0
#: The gains have levelled off when twice the answers would remove less than this of the error,
#: or the next 20 would put less than this share of the rows right.
_LEVEL, _FEW = 0.05, 0.003
#: With fewer random rows, a model that is sure of itself could end the work unchecked.
_RANDOM_FOR_LEVEL = 20
_NO_BETTER = "No better than a constant so far"


@dataclass(frozen=True)
class Advice:
    """Whether to go on answering.

    Attributes
    ----------
    verdict : {"continue", "stop", "no_signal", "out_of_reach"}
        "no_signal" says that the model is no better than a constant grade, and "out_of_reach" that
        more answers will not meet the target.
    headline : str
        The verdict in a few words.
    text : str
        The headline, and the reason.
    gain : float or None
        By how many grades 20 more answers should lower the average error, if that can be said.
    tone : {"good", "neutral", "warn"}
        How to colour it. Only a stop with a model that beats a constant is good.
    rows_right, rows_constant, rows_fixed : int or None
        About how many ungraded rows the model gets right, how many the commonest grade would,
        and how many more 20 further answers would put right.
    n_random : int
        How many of the next rows should be drawn at random, as by ``query(at_random=True)``.
    """

    verdict: str
    headline: str
    text: str
    gain: float | None = None
    tone: str = "neutral"
    rows_right: int | None = None
    rows_constant: int | None = None
    rows_fixed: int | None = None
    n_random: int = 0


def advise(
    evidence: Evidence, target: float | None, unprofitable: str | None, ended: str | None
) -> Advice:
    """``unprofitable`` says why no answer pays, and ``ended`` why none can be had, if so."""
    estimate = estimate_error(evidence)
    if not evidence.table.n_open and not estimate.n_passed:
        reason = f"Every item has an answer{', or is a copy of one' if estimate.n_rows else ''}."
        return _advice("stop", "You can stop", reason, 0.0, "good")
    if estimate.caveat is not None:
        if ended:
            return _advice("stop", ended, estimate.caveat, None, "warn")
        lacking = random_rows_lacking(evidence) if evidence.n_answers >= FEWEST_ANSWERS else 0
        asked = f" Grade {counted(min(lacking, _STEP), 'item')} drawn at random." if lacking else ""
        reason = f"It is too early to judge the result.{asked}"
        return _advice("continue", "Keep going", reason, n_random=min(lacking, _STEP))

    assert estimate.constant_accuracy is not None
    n_rows, share = estimate.n_rows, share_removed(estimate, _STEP)
    right, constant = (
        min(rough(each * n_rows, 3), n_rows)
        for each in (estimate.accuracy, estimate.constant_accuracy)
    )
    fixed = rough((1 - estimate.accuracy) * n_rows * share, 2)
    verdict, headline, reason, n_random = _verdict(evidence, estimate, target, unprofitable)
    tone = {"stop": "good", "continue": "neutral"}.get(verdict, "warn")
    reason = (
        f"{reason} About {right:,} of the {counted(n_rows, 'ungraded item')} are right, and always "
        f"answering {estimate.commonest_grade} would get about {constant:,}."
    ).lstrip()
    if ended:
        is_short = target is not None and verdict != "stop"
        tone = "good" if estimate.beats_constant and not is_short else "warn"
        verdict, headline, n_random = "stop", ended, 0
    elif estimate.beats_constant:
        amount = f"about {fixed:,}" if fixed else "hardly any"
        reason += f" {_STEP} more answers would fix {amount}."
    gain = estimate.mae * share
    return _advice(verdict, headline, reason, gain, tone, right, constant, fixed, n_random=n_random)


def advise_tags(estimate: TagEstimate, ended: str | None = None) -> Advice:
    """Whether the tagger is any use so far. No rule says when it has learnt enough."""
    if ended:
        return _advice("stop", ended, "", None, "good" if estimate.beats_constant else "warn")
    if estimate.caveat is not None:
        return _advice("continue", "Keep going", "It is too early to judge the result.")
    if estimate.beats_constant:
        return _advice("continue", "Keep going", "Stop when precision and recall are good enough.")
    reason = "Tag more items, or add columns that bear on the tags."
    return _advice("no_signal", _NO_BETTER, reason, None, "warn")


def share_removed(estimate: Estimate, n_more: float) -> float:
    """The share of the error that ``n_more`` answers are expected to remove.

    The error falls towards its floor with the square root of the answers. The share of it that
    is above the floor follows the model's lead over a constant: where the columns say much, more
    answers go on paying.
    """
    if not estimate.mae or estimate.constant_mae is None:
        return 0.0
    lead = max(estimate.constant_mae / estimate.mae, 1)
    excess = 1 - math.exp(-_PACE * lead / math.sqrt(estimate.n_labels))
    return excess * (1 - math.sqrt(estimate.n_labels / (estimate.n_labels + n_more)))


def has_levelled(estimate: Estimate) -> bool:
    """Whether more answers would buy little, with enough random rows to check the model's view."""
    return estimate.caveat is None and estimate.n_random >= _RANDOM_FOR_LEVEL and _is_flat(estimate)


def meets_target(evidence: Evidence, target: float) -> str | None:
    """A sentence if the average error is at most ``target``, with 90% confidence."""
    estimate = estimate_error(evidence, 0.8)
    if estimate.caveat is not None or estimate.mae_interval[1] > target:
        return None
    return f"The estimated average error, {estimate.mae:.2f}, is within the target of {target:g}."


def _is_flat(estimate: Estimate) -> bool:
    fixed = (1 - estimate.accuracy) * share_removed(estimate, _STEP)
    return share_removed(estimate, estimate.n_labels) < _LEVEL or fixed < _FEW


def _verdict(
    evidence: Evidence, estimate: Estimate, target: float | None, unprofitable: str | None
) -> tuple[str, str, str, int]:
    """The verdict, its headline, its reason and the random rows that it asks for."""
    is_level = has_levelled(estimate)
    if not estimate.beats_constant:
        is_faint = estimate.n_labels >= _ANSWERS_FOR_SIGNAL and evidence.signal < _FAINT_SIGNAL
        if not (is_faint or is_level):
            return "continue", "Keep going", "The model is not yet clearly ahead of a constant.", 0
        reason = (
            f"After {estimate.n_labels:,} answers, the model is not clearly better than a "
            "constant. Add columns that bear on the grade, or check that the grades are given "
            "alike; a weak link may still show after more answers."
        )
        headline = "These columns do not predict the grade so far" if is_faint else _NO_BETTER
        return "no_signal", headline, reason, 0
    if reason := (target and meets_target(evidence, target)) or unprofitable or "":
        return "stop", "You can stop", reason, 0
    n_open = evidence.table.n_open
    if target is not None and estimate.mae <= target:
        reason = f"The target of {target:g} seems met: grade items drawn at random to prove it."
        return "continue", "Keep going", reason, min(_STEP, n_open)
    if not is_level and _is_flat(estimate):
        reason = "The gains seem to have levelled off: grade items drawn at random to check."
        return "continue", "Keep going", reason, min(_RANDOM_FOR_LEVEL - estimate.n_random, n_open)
    if target is None:
        if is_level:
            is_slow = share_removed(estimate, estimate.n_labels) >= _LEVEL
            reason = (
                "The model improves only slowly." if is_slow else "The gains have levelled off."
            )
            return "stop", "You can stop", reason, 0
        return "continue", "Keep going", "", 0
    if is_level and estimate.mae * (1 - share_removed(estimate, 3 * estimate.n_labels)) > target:
        reason = (
            f"The average error is about {estimate.mae:.2f}, and four times the answers are "
            f"not expected to bring it down to {target:g}. Add columns, or raise the target."
        )
        verb = "is" if estimate.mae_interval[0] > target else "seems"
        return "out_of_reach", f"The target {verb} out of reach", reason, 0
    return "continue", "Keep going", f"The target of {target:g} is not met yet.", 0


def _advice(verdict: str, headline: str, reason: str, *figures: Any, **more: Any) -> Advice:
    return Advice(verdict, headline, f"{headline}. {reason}".rstrip(), *figures, **more)
