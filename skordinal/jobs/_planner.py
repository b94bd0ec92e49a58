"""The model's work, kept out of the way of people's answers."""

import threading
import time
from collections.abc import Callable, Hashable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

from ._claims import Question
from ._figures import Measurement
from ._offer import Asker, Offer
from ._record import Record
from ._settings import Settings
from ._task import Task

_MOST_AHEAD = 40
_SECONDS_BETWEEN_SAVES = 5


class Plan(NamedTuple):
    """Questions, best first, and the state of the job for which they were chosen."""

    questions: list[Question]
    state: Any
    last_id: int
    revision: int


class Planner:
    """Learns, chooses questions and measures progress.

    With no ``patience``, callers do that work themselves, and the questions depend only on the
    answers. Otherwise a thread does it, and a caller waits at most so many seconds for it: a slow
    model, or one that a team shares, chooses several questions ahead.

    Whoever holds the record's lock must not ask for the model.
    """

    def __init__(self, record: Record, task: Task) -> None:
        self.patience: float | None = None
        self._record, self._task = record, task
        self._model: Any = None
        self._lock, self._queue_lock = threading.RLock(), threading.Lock()
        self._worker = ThreadPoolExecutor(1, thread_name_prefix="skordinal")
        self._queued: dict[Hashable, Future[None]] = {}
        self._plans: dict[Asker | None, Plan] = {}
        self._figures: tuple[Any, Any] = None, None
        self._is_slow = False
        self._save_after = self._measure_after = 0.0

    @contextmanager
    def model(self, learnt: bool = True) -> Iterator[Any]:
        """The model, which has ``learnt`` every answer so far."""
        with self._lock:
            with self._record.reading():
                items, settings = self._record.items, self._record.settings
            if self._model is None or not self._model.suits(items, settings):
                self._model = None
                self._model = self._task.new_model(self._record, settings)
            if learnt:
                self._model.catch_up()
            yield self._model

    def try_out(self, settings: Settings) -> None:
        """Build the model for other settings, so that any that cannot work are never stored."""
        with self._lock:
            self._model = self._task.new_model(self._record, settings)

    def prepare(self, asker: Asker, *, thorough: bool = False) -> None:
        """Have questions chosen for someone. If ``thorough``, wait for them however long."""
        if self.patience is None or thorough or not self._plans:
            self._plan(asker)
            return
        with self._record.reading():
            offer, settings = Offer(self._record, self._task, asker), self._record.settings
            is_team = len(offer.held) > 1
            is_stocked = any(map(offer.first_of, self.plans(asker)))
        is_shared = is_team and not (settings.comparison_price or settings.second_opinions)
        whose = None if is_shared else asker
        planned = self._submit(whose, lambda: self._plan(whose))
        if not (is_team or (is_stocked and self._is_slow)):
            self._wait(planned)

    def plans(self, asker: Asker) -> list[Plan]:
        """The latest plans that may hold a question for someone, the newer first."""
        plans = filter(None, map(self._plans.get, [asker, None]))
        return sorted(plans, key=lambda plan: -plan.last_id)

    def has_planned(self, asker: Asker, offer: Offer) -> bool:
        """Whether asking the model again would bring nothing new."""
        return asker in self._plans and self._plans[asker].state == offer.state

    def measurement(self, *, thorough: bool = False) -> tuple[Measurement, bool]:
        """What the model last said of itself, and whether the job has moved on since."""
        if self._figures[0] != self.state():
            if self.patience is None or thorough or self._figures[1] is None:
                self._measure()
            elif time.monotonic() > self._measure_after:
                measured = self._submit("figures", self._measure)
                if not self._is_slow:
                    self._wait(measured)
        state, figures = self._figures
        return figures, state != self.state()

    def fill_curve(self) -> None:
        """Give the progress a curve even if nobody has watched it. This fits several models."""
        with self.model() as model:
            model.fill_curve()
            self._figures = None, self._figures[1]
            self._measure()

    def close(self) -> None:
        self._worker.shutdown(cancel_futures=True)
        if self._plans:
            self._save()

    def state(self) -> Any:
        """While this is the same, so is all that the model says."""
        record = self._record.glance()
        return record.history.last_id, record.items, record.settings

    def _plan(self, asker: Asker | None) -> None:
        start = time.monotonic()
        with self.model() as model:
            with self._record.reading():
                offer = Offer(self._record, self._task, asker)
                state, barred, n = offer.state, offer.barred(), 1
            if asker in self._plans and self._plans[asker].state == state:
                return
            # The model may lack answers that came while it was learning.
            is_current = model.last_id == offer.last_id and model.items is offer.items
            if self.patience is not None and (asker is None or self._is_slow):
                n = min(_MOST_AHEAD, 4 if asker else 4 + 2 * len(offer.held))
            questions = model.ask(asker.names[0] if asker else "", n, barred, offer.money)
            plan = Plan(questions, is_current and state, model.last_id, model.items.revision)
            others = [each for each in self._plans.items() if each[0] != asker][-_MOST_AHEAD:]
            self._plans = dict([*others, (asker, plan)])
        self._is_slow = self.patience is not None and time.monotonic() - start > self.patience
        if self.patience is None:
            self._save()
        elif time.monotonic() > self._save_after:
            self._submit("save", self._save)

    def _measure(self) -> None:
        with self._lock:
            start, state = time.monotonic(), self.state()
            if self._figures[0] == state:
                return
            with self.model() as model:
                self._figures = state, model.measure()
        # A slow model spends most of its time on choosing questions.
        end = time.monotonic()
        self._measure_after = end + 2 * (end - start) if self._is_slow else 0

    def _save(self) -> None:
        self._save_after = time.monotonic() + _SECONDS_BETWEEN_SAVES
        # The answers do not depend on it.
        with self._lock, suppress(OSError):
            if self._model is not None:
                self._model.save()

    def _submit(self, name: Hashable, work: Callable[[], None]) -> Future[None]:
        """Queue work, unless the same is waiting. A failure is raised to the next to ask."""
        with self._queue_lock:
            earlier = self._queued.get(name)
            if earlier is not None and not earlier.running() and not earlier.done():
                return earlier
            waiting = {key: each for key, each in self._queued.items() if not each.done()}
            failures = [each.exception() for each in self._queued.values() if each.done()]
            self._queued = waiting | {name: self._worker.submit(work)}
            for failure in filter(None, failures):
                raise failure
            return self._queued[name]

    def _wait(self, work: Future[None]) -> None:
        wait([work], self.patience)
