"""What a job says of itself."""

from collections import Counter
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

import pandas as pd

from .._core import counted
from ..answers import Agreement
from ..estimates import shares_text

if TYPE_CHECKING:
    from ..active import GoalReport
    from ..estimates import Advice, AuditReport, Estimate, TagEstimate
    from .store._record import Record

#: The confidence of intervals and ranges, unless another is asked for.
LEVEL = 0.9
#: What ``Progress`` hands on from its estimate.
_ESTIMATED = (
    "mae",
    "accuracy",
    "mae_interval",
    "accuracy_interval",
    "constant_mae",
    "constant_grade",
)


class Outcome(NamedTuple):
    """What people's answers come to, as ``resolve`` decides it."""

    #: The number of items that have a person's grade or tags, and how many have each.
    graded: int
    tally: dict[str, int]
    #: The unsettled rows on which people disagree, the widest first.
    disputed: list[int]


class Point(NamedTuple):
    """The estimated average error when so many answers had been learnt."""

    n_answers: int
    error: float
    low: float | None
    high: float | None


@dataclass(frozen=True, eq=False)
class Figures:
    """What the model says of itself, as the learner gives it. None is a figure that it lacks."""

    estimate: "Estimate | TagEstimate | None" = None
    advice: "Advice | None" = None
    audit: "AuditReport | TagEstimate | None" = None
    shares: pd.DataFrame | None = None
    curve: list[Point] = field(default_factory=list)
    goal: "GoalReport | None" = None


@dataclass(frozen=True)
class Share:
    """The estimated share of a grade, in the whole table or in a ``group`` of it."""

    group: str | None
    grade: str
    share: float
    low: float
    high: float


@dataclass(frozen=True, eq=False, kw_only=True)
class Progress:
    """How far a job has come.

    Attributes
    ----------
    graded, total, disputed : int
        How many items a person has graded, how many there are, and how many are in dispute.
    per_grade, people : dict
        The number of graded items by grade or tag, and of answers by annotator. Like ``graded``,
        both count the audit.
    counts, estimate, headline, advice, audit : str or None
        Sentences to show. ``headline`` is the advice in brief, and ``audit`` is None until an audit
        has ended.
    figures : Figures
        The ``estimate``, ``advice``, ``audit``, ``shares``, ``curve`` and ``goal`` behind them.
    mae, accuracy, mae_interval, accuracy_interval, constant_mae, constant_grade
        The estimate's figures for the ungraded items. They are None while there is too little
        evidence.
    level : float
        The confidence of the intervals.
    curve, band : list
        The estimated error as the answers came in: (answers, error), and (answers, low, high).
    verdict : str or None
        The advice's verdict.
    shares : list
        Each with ``group``, ``grade``, ``share``, ``low`` and ``high``.
    shares_text : list of str
        The same as lines to print.
    spent : float
    awaiting_audit : int
    has_answers : bool
        Whether there is any answer at all, even just a range.
    finished : bool
        Whether the items or the budget have run out.
    behind : bool
        Whether ``figures`` are from before the latest answers.
    """

    graded: int
    total: int
    disputed: int
    per_grade: dict[str, int]
    people: dict[str, int]
    counts: str
    spent: float
    awaiting_audit: int
    has_answers: bool
    finished: bool
    behind: bool
    figures: Figures
    audit: str | None
    level: float = LEVEL

    def __getattr__(self, name: str) -> Any:
        if name not in _ESTIMATED:
            raise AttributeError(f"'Progress' object has no attribute {name!r}")
        estimate = self.figures.estimate
        return getattr(estimate, name, None) if estimate and estimate.caveat is None else None

    @property
    def estimate(self) -> str | None:
        return self.figures.estimate.text if self.figures.estimate else None

    @property
    def headline(self) -> str | None:
        return self.figures.advice.headline if self.figures.advice else None

    @property
    def advice(self) -> str | None:
        return self.figures.advice.text if self.figures.advice else None

    @property
    def verdict(self) -> str | None:
        return self.figures.advice.verdict if self.figures.advice else None

    @property
    def curve(self) -> list[tuple[int, float]]:
        return [(n, error) for n, error, _, _ in self.figures.curve]

    @property
    def band(self) -> list[tuple[int, Any, Any]]:
        return [(n, low, high) for n, _, low, high in self.figures.curve if low is not None]

    @property
    def shares(self) -> list[Share]:
        if (table := self.figures.shares) is None:
            return []
        values = table[["share", "low", "high"]].to_numpy().tolist()
        keys = (key if isinstance(key, tuple) else (None, key) for key in table.index)
        return [
            Share(None if group is None else str(group), str(grade), *figures)
            for (group, grade), figures in zip(keys, values, strict=True)
        ]

    @property
    def shares_text(self) -> list[str]:
        return [] if self.figures.shares is None else shares_text(self.figures.shares)


class Insights(NamedTuple):
    """Rows of the learner's ``drivers`` and ``hint_report``, perhaps ``behind`` the answers."""

    drivers: list[Any]
    hints: list[Any]
    behind: bool


@dataclass(frozen=True)
class Annotator:
    name: str
    answers: int
    agreement: float | None = None
    noise: float | None = None
    bias: float | None = None


@dataclass(frozen=True)
class Team:
    """``behind`` says that the annotators' habits are from before the latest answers."""

    annotators: list[Annotator]
    agreement: Agreement | None
    behind: bool = False


def amount(price: float) -> str:
    return f"{price:,.12g}"


def progress(
    record: "Record", done: str, outcome: Outcome, figures: Figures, finished: bool, behind: bool
) -> Progress:
    """Made under the record's lock."""
    replay, settings, total = record.replay, record.settings, len(record.items.table)
    partial, people = Counter[str](), Counter[str]()
    for event in replay.events:
        partial[event.kind] += not event.is_whole
        if event.kind in ("grade", "comparison", "audit") or (
            event.kind == "import" and event.annotator
        ):
            people[event.annotator] += 1
    nouns = {"grade": "range", "comparison": "comparison", "skip": "skip"}
    parts = [f"{outcome.graded:,} of {counted(total, 'item')} {done}"]
    parts += [f"{len(outcome.disputed):,} disputed"] * bool(outcome.disputed)
    parts += [counted(partial[kind], noun) for kind, noun in nouns.items() if partial[kind]]
    if settings.budget:
        parts.append(f"{amount(record.spent)} of {amount(settings.budget)} spent")
    elif settings.price_column or settings.comparison_price:
        parts.append(f"{amount(record.spent)} spent")
    awaiting = len(replay.log.awaiting_audit())
    return Progress(
        graded=outcome.graded,
        total=total,
        disputed=len(outcome.disputed),
        per_grade=dict(outcome.tally),
        people=dict(people),
        counts=", ".join(parts) + ".",
        spent=record.spent,
        awaiting_audit=awaiting,
        has_answers=bool(replay.log.is_kind("grade", "comparison", "settle").any()),
        finished=finished,
        behind=behind,
        figures=figures,
        audit=None if awaiting else audit_text(record, figures),
    )


def audit_text(record: "Record", figures: Figures) -> str | None:
    n_later, total = record.replay.uncovered().sum(), len(record.items.table)
    if figures.audit is None or not n_later:
        return figures.audit.text if figures.audit else None
    return (
        f"{figures.audit.text} It covers the {counted(total - n_later, 'item')} that the job had "
        f"then, and not the {n_later:,} added since."
    )
