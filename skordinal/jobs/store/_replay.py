"""The events that stand, as the log that the learner and ``resolve`` take."""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from ...answers import Answer, Log
from ...tables import folded
from .._settings import Settings
from ._history import REPLIES, Event, History
from ._items import Items

T = TypeVar("T")
#: Rows drawn before others were added are no sample of the longer table. While the added rows are
#: at most this share of it, no share or accuracy can be off by more than that for this reason.
_NEGLIGIBLE_GROWTH = 0.02


class Replay:
    """Follows a history over one revision of the table.

    The log names rows by their positions, and tags by their folded form.
    """

    def __init__(self, history: History, items: Items) -> None:
        self.history, self.items = history, items
        self.last_id, self.log = -1, Log()
        #: The event behind each of the log's answers.
        self.events: list[Event] = []
        #: What was paid for answers that left the log with a removed item.
        self.sunk = 0.0
        #: The rows of the audit, each with the event that drew it.
        self.drawn: dict[int, int] = {}
        # No draw up to this event is a sample of the present table.
        self._outgrown = np.sort(items.joined)[-1 - int(_NEGLIGIBLE_GROWTH * len(items.rows))]
        self._answers: dict[int, Answer] = {}
        self._offers: dict[Any, tuple[str, ...]] = {}
        self._derived: dict[Any, Any] = {}

    def derived(self, key: Any, compute: Callable[[], T]) -> T:
        """Compute something from the log at most once before the next event."""
        if key not in self._derived:
            self._derived[key] = compute()
        return self._derived[key]

    def catch_up(self, settings: Settings) -> None:
        history = self.history
        if self.last_id == history.last_id:
            return
        event = history.events.get(self.last_id + 1)
        if event and event.id == history.last_id and event.kind == "grade" and not event.replaces:
            # The usual step, which must not take longer for all the answers before it.
            self.log = self.log.plus([self._answer(event, event.id, settings)])
            self.events = [*self.events, event]
        else:
            self._revise(settings)
        self.last_id, self._derived = history.last_id, {}

    def uncovered(self) -> np.ndarray:
        """Marks the positions whose items were added after the audit was drawn."""
        return self.items.joined >= max(self.drawn.values(), default=np.inf)

    def since_growth(self) -> Log:
        """With no chance for rows drawn before any was added. A few rows may break a promise."""
        last, origins = self.items.joined.max(), self.history.origins
        return self.log.revised(
            answer._replace(chance=None) if answer.chance and origins[event.id] <= last else answer
            for answer, event in zip(self.log, self.events, strict=True)
        )

    def independent(self) -> Log:
        """Without the answers that were given with another's on screen."""
        pairs = zip(self.log, self.events, strict=True)
        return self.log.revised(answer for answer, event in pairs if event.about is None)

    def _revise(self, settings: Settings) -> None:
        history, positions, known = self.history, self.items.positions, self._answers
        # A new audit takes the place of one that the table has outgrown, which is then learnt.
        draws = history.standing("draw")
        draws = [event for event in draws if event.id > self._outgrown] or draws
        self.drawn = {event.row: event.id for event in draws}
        events = [
            event
            for event in history.standing(*REPLIES, "draw")
            if (event.kind != "draw" or self.drawn.get(event.row) == event.id)
            and (event.reference is None or positions[event.reference] >= 0)
        ]
        void = (e for e in history.standing("comparison") if positions[e.reference] < 0)
        self.sunk = history.sunk + sum(event.charge for event in void)
        # Whoever confirms an answer has seen the tags that were added since it was given.
        seen = {
            event.about: event.id for event in history.standing("confirm") if not settings.grades
        }
        self.log = self.log.revised(
            known.get(key := seen.get(event.id, event.id)) or self._answer(event, key, settings)
            for event in events
        )
        self.events = events

    def _answer(self, event: Event, seen: int, settings: Settings) -> Answer:
        position, chance = self.items.position, event.chance
        if event.kind == "draw":
            chance = chance or 1 / len(self.items.rows)
        if chance and self.history.origins[event.id] <= self._outgrown:
            chance = None
        self._answers[seen] = answer = Answer(
            position(event.row),
            event.low,
            event.high,
            kind="grade" if event.kind in ("import", "audit") else event.kind,
            annotator=event.annotator or None,
            reference=None if event.reference is None else position(event.reference),
            outcome=event.outcome,
            chance=chance,
            price=event.charge,
            tags=None if event.tags is None else tuple(map(folded, event.tags)),
            offered=None if event.tags is None else self._offered(seen, settings),
        )
        return answer

    def _offered(self, seen: int, settings: Settings) -> tuple[str, ...]:
        later = tuple(tag for tag, last in settings.tags_added.items() if last >= seen)
        if (key := (self.history.in_use[seen], later)) not in self._offers:
            listed = set(map(folded, settings.tags)).difference(later)
            self._offers[key] = tuple(sorted(listed | key[0]))
        return self._offers[key]
