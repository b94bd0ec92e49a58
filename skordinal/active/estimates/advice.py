"""Go on or stop: one verdict, in plain words."""

from typing import NamedTuple

from .evidence import Evidence
from .outlook import gain, signal
from .result import Estimate

#: The gain of this many more answers is quoted.
_STEP = 20
#: Before this many answers, a weak link between columns and grade cannot be told from none.
_ANSWERS_FOR_SIGNAL = 45
#: The verdict of no signal is given under the first, and withdrawn over the second.
_SIGNAL = (1.5, 2.8)
#: The gains have levelled off when twice the answers would remove less of the error than the
#: first. That verdict is withdrawn over the second.
_LEVEL = (0.05, 0.08)
_ANSWERS_FOR_LEVEL = 80
#: A fall in the average error, in grades, that nobody would notice.
_UNNOTICED = 0.005


class Advice(NamedTuple):
    """Whether to go on answering.

    Attributes
    ----------
    verdict : {"continue", "stop", "no_signal"}
        The last says that the columns do not predict the grade.
    headline : str
        The verdict in a few words.
    text : str
        The headline, and the reason.
    gain : float or None
        By how many grades 20 more answers should lower the average error, if that can be said.
    """

    verdict: str
    headline: str
    text: str
    gain: float | None


def advise(
    evidence: Evidence, estimate: Estimate, reasons: dict[str, str], target: float | None, last: str
) -> tuple[Advice, str]:
    """The advice and its ground, given the ground of the ``last`` and rules' ``reasons`` to stop.

    Each ground is harder to lose than it was to gain, so that the advice does not flicker.
    """
    if not evidence.n_rest:
        return _advice("stop", "You can stop", "Every item has an answer.", 0.0), "done"
    if estimate.caveat is not None:
        return _advice("continue", "Keep going", "It is too early to judge the result.", None), ""
    fall, strength = gain(evidence, estimate, _STEP), signal(evidence)
    if evidence.n_answers >= _ANSWERS_FOR_SIGNAL and strength < _SIGNAL[last == "no_signal"]:
        reason = (
            f"After {estimate.n_labels:,} answers, the model is not clearly better than always "
            f"answering {estimate.constant_grade}. Add columns that bear on the grade, or check "
            "that the grades are given alike; a weak link may still show after more answers."
        )
        headline = "These columns do not predict the grade so far"
        return _advice("no_signal", headline, reason, fall), "no_signal"
    # Until the model is clearly ahead of a constant, a target that it meets says nothing for it;
    # and while it may be no better at all, no gain is promised.
    is_clear = last in reasons or last == "level" or strength >= _SIGNAL[1]
    if not is_clear and (reasons or strength < _SIGNAL[0]):
        reason = (
            f"The model is not yet clearly better than always answering {estimate.constant_grade}."
        )
        return _advice("continue", "Keep going", reason, fall), ""
    if reasons:
        ground, reason = next(iter(reasons.items()))
        return _advice("stop", "You can stop", reason, fall), ground

    amount = f"about {fall:.2f}" if fall >= _UNNOTICED else "less than 0.01"
    outlook = f"{_STEP} more answers should lower the average error by {amount} grades."
    is_level = is_clear and has_levelled(evidence, estimate, last == "level")
    if target is not None:
        state = "not met" if estimate.mae > target else "not safely met"
        outlook = f"The target of {target:g} is {state} yet. {outlook}"
        if is_level and estimate.mae - gain(evidence, estimate, evidence.n_answers) > target:
            outlook += " At this rate it is out of reach: add columns, or raise the target."
    elif is_level:
        reason = f"The gains have levelled off: {outlook}"
        return _advice("stop", "You can stop", reason, fall), "level"
    return _advice("continue", "Keep going", outlook, fall), "level" if is_level else ""


def has_signal(evidence: Evidence) -> bool:
    """Whether the model's reasons are worth showing: it does better than chance would."""
    return evidence.caveat is None and signal(evidence) >= _SIGNAL[0]


def has_levelled(evidence: Evidence, estimate: Estimate, had: bool = False) -> bool:
    doubling = gain(evidence, estimate, evidence.n_answers)
    bar = max(_LEVEL[had] * estimate.mae, _UNNOTICED * (1 + had))
    return evidence.n_answers >= _ANSWERS_FOR_LEVEL and doubling <= bar


def _advice(verdict: str, headline: str, reason: str, fall: float | None) -> Advice:
    return Advice(verdict, headline, f"{headline}. {reason}", fall)
