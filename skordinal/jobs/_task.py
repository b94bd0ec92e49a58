"""All that a job needs to know about its kind of answer."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import pandas as pd

from ..tables import Table
from ._claims import Question
from ._figures import Agreement, Annotator, Insights, Measurement
from ._history import Event
from ._record import Items, Record
from ._settings import Settings


@dataclass(frozen=True)
class Reply:
    """What a person says: ranks from ``low`` to ``high``, an ``outcome``, ``tags`` or ``skip``."""

    low: int | None = None
    high: int | None = None
    outcome: str | None = None
    tags: Sequence[str] | None = None
    skip: bool = False


class Model(Protocol):
    """Follows a job's history. One thread uses it at a time, while others go on answering.

    So it reads the history only inside ``Record.reading``, and computes only outside.
    """

    items: Items
    #: The last event that has been learnt.
    last_id: int
    featuriser: Any

    def suits(self, items: Items, settings: Settings) -> bool:
        """Whether it can go on with these, or must be built again."""

    def catch_up(self) -> None: ...

    def ask(self, annotator: str, n: int, barred: Collection[int], money: float) -> list[Question]:
        """Up to ``n`` questions, best first, that ``money`` can pay for."""

    def measure(self, by: str | None = None) -> Measurement: ...

    def fill_curve(self) -> None:
        """Add what the estimate was at some numbers of answers at which nobody asked for it."""

    def save(self) -> None:
        """Store whatever lets a resumed job go on as an unbroken one."""

    def insights(self) -> Insights: ...

    def explain(self, row: int) -> list[str]: ...

    def annotators(self) -> list[Annotator]: ...

    def results(self, level: float, probabilities: bool) -> pd.DataFrame:
        """The job's table, with people's answers where there are any and the model's elsewhere."""

    def applied(
        self, table: Table, embeddings: Any, level: float, probabilities: bool
    ) -> pd.DataFrame:
        """Another table, with the model's answers."""

    def frozen(self) -> Any:
        """The model as an estimator that can be saved."""


class Task(Protocol):
    """Made from a job's settings. Methods that take the record are called under its lock."""

    #: What people do to an item, what it then is, and the heading of a column of answers.
    verb: str
    done: str
    heading: str

    def new_model(self, record: Record, settings: Settings) -> Model: ...

    def imported(self, table: Table, column: str) -> list[Event]:
        """The answers that a column holds, with positions in ``table`` for rows."""

    def reply(self, answer: Any, highest: Any = None) -> Reply:
        """An answer as a Python program gives it."""

    def event(self, question: Question, reply: Reply, price: float) -> Event:
        """What a reply, other than a skip, says. Refuses one that does not fit the question."""

    def describe(self, event: Event) -> str: ...

    def choices(self, record: Record, question: Question, shown: Event | None) -> dict | None:
        """What a turn offers, if that depends on the item or on the answer being corrected."""

    def standard(self, record: Record, row: int) -> Event | None:
        """The answer that a row is shown with when another is compared with it."""

    def outcomes(self, standard: Event) -> tuple[str, ...]:
        """The ways in which another row can compare with that."""

    def tally(self, record: Record) -> dict[str, int]:
        """How many rows the model has to learn each possible answer from."""

    def contradictions(self, record: Record, rows: Collection[int]) -> list[Event]:
        """The answers about these rows that cannot be right."""

    def disputed(self, record: Record) -> list[int]:
        """The unsettled rows on which people disagree, the worst first."""

    def agreement(self, answers: list[Event], level: float) -> Agreement | None:
        """Of answers that were given independently; None if no item has two."""
