"""What a job says of itself, as plain values."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from ._history import Event
from ._record import Record

#: The confidence of intervals and ranges, unless another is asked for.
LEVEL = 0.9
Interval = tuple[float, float]


@dataclass(frozen=True)
class Share:
    """The estimated share of a grade, in the whole table or in a ``group`` of it."""

    group: str | None
    grade: str
    share: float
    low: float
    high: float


@dataclass(frozen=True, kw_only=True)
class Figures:
    """What the model says of itself. With too little evidence, ``estimate`` says only that."""

    estimate: str | None = None
    mae: float | None = None
    accuracy: float | None = None
    mae_interval: Interval | None = None
    accuracy_interval: Interval | None = None
    constant_mae: float | None = None
    constant_grade: str | None = None
    level: float = LEVEL
    headline: str | None = None
    advice: str | None = None
    verdict: str | None = None
    audit: str | None = None
    #: The number of answers learnt, with the estimated error then, and with its interval.
    curve: list[tuple[int, float]] = field(default_factory=list)
    band: list[tuple[int, float, float]] = field(default_factory=list)
    shares: list[Share] = field(default_factory=list)
    shares_text: list[str] = field(default_factory=list)


class Measurement(NamedTuple):
    figures: Figures
    #: The ids of the answers that may be slips, each with the reason.
    doubts: dict[int, str]


@dataclass(frozen=True, kw_only=True)
class Progress(Figures):
    """How far a job has come.

    Attributes
    ----------
    graded, total : int
        The items that a person has graded, and all items.
    counts, estimate, headline, advice, audit : str or None
        Sentences to show; the headline is the advice in brief. An audit has none until it ends.
    mae, accuracy, mae_interval, accuracy_interval, constant_mae, constant_grade
        The estimate for the other items, and the error of always giving one grade, with that
        grade. None while there is too little evidence.
    level : float
        The confidence of the intervals.
    curve, band : list
        The estimated error as the answers came in: (answers, error), and (answers, low, high).
    verdict : {"continue", "stop", "no_signal"} or None
    shares : list
        Each with ``group``, ``grade``, ``share``, ``low`` and ``high``.
    shares_text : list of str
        The same as lines to print.
    per_grade, people : dict
        The number of graded items by grade or tag, and of answers by annotator.
    spent : float
    awaiting_audit : int
    finished : bool
        Whether the items or the budget have run out.
    behind : bool
        Whether the model has yet to learn the latest answers.
    """

    graded: int
    total: int
    counts: str
    spent: float
    awaiting_audit: int
    finished: bool
    per_grade: dict[str, int]
    people: dict[str, int]
    behind: bool


@dataclass(frozen=True)
class Driver:
    column: str
    importance: float
    text: str


@dataclass(frozen=True)
class Hint:
    hint: str
    n_answers: int
    bias: float | None
    error_before: float | None
    error_after: float | None
    text: str


@dataclass(frozen=True)
class Insights:
    """The columns that drive the answer, and how hints compare with people."""

    drivers: list[Driver] = field(default_factory=list)
    hints: list[Hint] = field(default_factory=list)


@dataclass(frozen=True)
class Annotator:
    name: str
    answers: int
    agreement: float | None = None
    noise: float | None = None
    bias: float | None = None


@dataclass(frozen=True)
class Agreement:
    """How far people agree on the items that at least two of them have graded.

    Attributes
    ----------
    n_items, n_pairs : int
        Those items, and the pairs of answers to them.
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


@dataclass(frozen=True)
class Team:
    annotators: list[Annotator]
    agreement: Agreement | None


class AuditScope(NamedTuple):
    """The audit answers that are one random sample, and the items of which they are a sample."""

    answers: list[Event]
    #: Items that joined the job after this event are not covered.
    drawn_at: int
    #: What the audit says nothing about, in words that follow its figures.
    limits: str


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def counts(record: Record, done: str) -> tuple[int, str, dict[str, int]]:
    """The number of graded items, a sentence on all the answers, and their numbers by person."""
    history, settings = record.history, record.settings
    graded, others, people = len(history.answered), Counter[str](), Counter[str]()
    for (kind, name, is_whole), count in (+history.counts).items():
        others[kind] += 0 if is_whole else count
        if kind in ("grade", "comparison", "audit") or (kind == "import" and name):
            people[name] += count
    parts = [f"{graded:,} of {counted(len(record.items.table), 'item')} {done}"]
    nouns = {"grade": "range", "comparison": "comparison", "skip": "skip"}
    parts += [counted(others[kind], noun) for kind, noun in nouns.items() if others[kind]]
    if settings.budget:
        parts.append(f"{history.spent():g} of {settings.budget:g} spent")
    elif settings.price_column or settings.comparison_price:
        parts.append(f"{history.spent():g} spent")
    return graded, ", ".join(parts) + ".", dict(people)


def audit_scope(record: Record) -> AuditScope:
    """Items drawn before others were added are no sample of the longer table."""
    history, joined = record.history, record.items.joined
    drawn = {draw.row: draw.id for draw in history.standing("draw")}
    answers = [event for event in history.standing("audit") if event.row in drawn]
    if not answers:
        return AuditScope([], 0, "")
    latest = max(drawn[event.row] for event in answers)
    since, later = joined[joined < latest].max(initial=-1), int((joined >= latest).sum())
    skipped = sum(drawn[row] > since for row in drawn.keys() & history.rows("skip"))
    limits = f" It says nothing of items like the {skipped} skipped." if skipped else ""
    if later:
        limits += (
            f" It covers the {counted(len(joined) - later, 'item')} that the job had then, "
            f"and not the {later:,} added since."
        )
    return AuditScope([event for event in answers if drawn[event.row] > since], latest, limits)
