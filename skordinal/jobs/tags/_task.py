"""Answers that are sets of tags. A new tag is just a name in an answer."""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import replace
from itertools import combinations
from typing import Any

from ...tables import GAPS, Table, TagColumns, folded, quoted
from .._claims import Question
from .._figures import Agreement
from .._history import OPINIONS, Event
from .._record import Record
from .._settings import Settings
from .._task import Reply
from ._evidence import keys, opinions, verdicts
from ._model import TagModel
from ._statistics import agreement

_NO_TAGS = "no tags"
_LONGEST_TAG = 100
_MOST_IN_ANSWER = 200
_OF_GRADES = (
    *("comparison_price", "second_opinions", "trusted", "target_error", "error_cost"),
    *("rises_with", "falls_with", "picture_model", "judge"),
)


class TagTask:
    verb, done, heading = "tag", "tagged", "tags"

    def __init__(self, settings: Settings) -> None:
        if settings.grades:
            raise ValueError("A job has `order=` or `tags=`, not both.")
        for name in _OF_GRADES:
            if getattr(settings, name):
                raise ValueError(f"`{name}=` is for a job of grades. Leave it out.")
        self._target, self._separator = settings.target, settings.tag_separator
        self._spellings = _checked(settings.tags)
        self._listed: tuple[Any, list[str]] = None, []

    def new_model(self, record: Record, settings: Settings) -> TagModel:
        return TagModel(record, settings)

    def imported(self, table: Table, column: str) -> list[Event]:
        layout = TagColumns.find(table, column, self._separator)
        layout = layout.settled(table, [*self._spellings, *[_NO_TAGS] * (column != self._target)])
        events = []
        for row, tags in enumerate(layout.read(table)):
            if tags is None:
                continue
            try:
                spelt = self._spelt([tag for tag in tags if folded(tag) != _NO_TAGS])
            except ValueError as error:
                raise ValueError(f"{table.name}, row {table.lines[row]}: {error}") from None
            self._spellings |= _checked(spelt)
            events.append(Event("import", row, tags=spelt))
        return events

    def reply(self, answer: Any, highest: Any = None) -> Reply:
        if highest is not None:
            raise ValueError("Give an item's tags as one list. A range is for a job of grades.")
        return Reply(tags=answer)

    def event(self, question: Question, reply: Reply, price: float) -> Event:
        tags = reply.tags
        if isinstance(tags, str) or not isinstance(tags, Collection) or len(tags) > _MOST_IN_ANSWER:
            raise ValueError(f"An answer in this job is a list of up to {_MOST_IN_ANSWER} tags.")
        kind = "audit" if question.audit else "grade"
        return Event(kind, question.row, tags=self._spelt(tags), price=price)

    def describe(self, event: Event) -> str:
        if not event.tags:
            return "skipped" if event.tags is None else _NO_TAGS
        sign = self._separator or ";"
        cell = replace(TagColumns([]), separator=sign).written(event.tags)
        return "; ".join(event.tags) if cell == ";".join(event.tags) else cell

    def choices(self, record: Record, question: Question, shown: Event | None) -> dict[str, Any]:
        """The model's guess is not among them: people would tend to take it."""
        tags = self._tags(record)
        return {"tags": tags, "chosen": list(self._spelt(shown.tags or ())) if shown else []}

    def standard(self, record: Record, row: int) -> None:
        return None

    def outcomes(self, standard: Event) -> tuple[str, ...]:
        return ()

    def tally(self, record: Record) -> dict[str, int]:
        given = verdicts(record.history.standing("import", "grade", "settle"))
        counts = Counter(folded(tag) for tags in given.values() for tag in tags)
        return {tag: counts[folded(tag)] for tag in self._tags(record)}

    def contradictions(self, record: Record, rows: Collection[int]) -> list[Event]:
        return []

    def disputed(self, record: Record) -> list[int]:
        gaps = {
            row: max(len(keys(a.tags) ^ keys(b.tags)) for a, b in combinations(given.values(), 2))
            for row, given in opinions(record.history.standing(*OPINIONS)).items()
            if len(given) > 1
        }
        rows = (row for row, gap in gaps.items() if gap and not record.history.at(row, "settle"))
        return sorted(rows, key=lambda row: (-gaps[row], row))

    def agreement(self, answers: list[Event], level: float) -> Agreement | None:
        shared = (given.values() for given in opinions(answers).values() if len(given) > 1)
        return agreement([[keys(event.tags) for event in given] for given in shared], level)

    def _tags(self, record: Record) -> list[str]:
        """In an order that keeps their keys: as named, imported ones by use, then the new."""
        state = record.history.last_id, record.settings.tags
        if self._listed[0] != state:
            events = record.history.standing(*OPINIONS, "settle")
            imported = Counter(t for e in events if e.kind == "import" for t in e.tags or ())
            given = dict.fromkeys(tag for event in events for tag in event.tags or ())
            self._spellings = {}
            for tag in (*record.settings.tags, *(tag for tag, _ in imported.most_common()), *given):
                self._spellings.setdefault(folded(tag), tag)
            self._listed = state, list(self._spellings.values())
        return self._listed[1]

    def _spelt(self, tags: Iterable[Any]) -> tuple[str, ...]:
        return tuple(sorted(self._spellings.get(key, tag) for key, tag in _checked(tags).items()))


def _checked(tags: Iterable[Any]) -> dict[str, str]:
    """The tags by their folded form."""
    found: dict[str, str] = {}
    for tag in tags:
        name = " ".join(str(tag).split())
        is_text = isinstance(tag, str | int) and name.isprintable() and len(name) <= _LONGEST_TAG
        if not is_text or folded(name) in GAPS or folded(name) == _NO_TAGS:
            raise ValueError(
                f"{quoted(name)} cannot be a tag. A tag is a name of at most {_LONGEST_TAG} "
                "printable characters, and not one that stands for a blank."
            )
        found.setdefault(folded(name), name)
    return found
