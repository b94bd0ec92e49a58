"""The model's work, kept out of the way of people's answers."""

import threading
import time
from collections.abc import Callable, Hashable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, TypeVar

from .._progress import Figures
from .._settings import Settings
from ..people._claims import Openings, Plan, Seat
from ..store._record import Record
from ._grade_model import GradeModel
from ._tag_model import TagModel

T = TypeVar("T")
Model = GradeModel | TagModel
#: How long a person waits for the model, in seconds.
PATIENCE = 0.15
_MOST_AHEAD = 40
#: The model's work would slow a team that asks all at once. So it waits for a lull of the first
#: length in seconds, but for no longer than the second.
_LULL, _MOST_DEFERRED = 0.1, 0.8
#: With more answers, or a team at work, storing the model takes at most this share of the time.
_SMALL_LOG, _SAVING_SHARE = 1000, 0.02


class Planner:
    """Learns, chooses questions and measures progress.

    Callers do that work themselves, and the questions depend only on the answers, until the
    planner ``is_hurried``. Then a thread does it, and a slow model, or one that a team shares,
    chooses several questions ahead. A model reads the record only under its lock and computes only
    outside, so whoever holds that lock must not ask for the model.
    """

    def __init__(self, record: Record) -> None:
        self.is_hurried = False
        self._record = record
        self._model: Model | None = None
        self._lock, self._queue_lock = threading.RLock(), threading.Lock()
        self._worker = ThreadPoolExecutor(1, thread_name_prefix="skordinal")
        self._queued: dict[Hashable, Future[Any]] = {}
        self._plans: dict[Seat | None, Plan] = {}
        #: For each kind of figure: the state that it is of, itself, and when it may be renewed.
        self._figures: dict[str, tuple[Any, Any, float]] = {}
        self._is_slow, self._save_after = False, 0.0
        #: Who last wanted a question and when, and until when there is a rush.
        self._last_call: tuple[Seat | None, float] = None, 0.0
        self._rush_ends = 0.0

    @contextmanager
    def model(self, learnt: bool = True) -> Iterator[Model]:
        """The model, which has ``learnt`` every answer so far."""
        with self._lock:
            with self._record.reading():
                settings = self._record.settings
                is_fit = self._model is not None and self._model.suits(settings)
            if not is_fit:
                self._model = None  # Two large ones need not be in memory at once.
                self.try_out(settings, guess=True)
            assert self._model is not None
            if learnt:
                self._model.catch_up()
            yield self._model

    def try_out(self, settings: Settings, guess: bool = False) -> None:
        """Build the model for these settings, so that any that cannot work are never stored."""
        with self._lock:
            if settings.grades:
                self._model = GradeModel(self._record, settings, guess)
            else:
                self._model = TagModel(self._record, settings)

    def begin(self) -> None:
        """Fit a new job's model and store it, so that whoever opens the job next need not."""
        self.try_out(self._record.settings)
        with self.model():
            self._save()

    def hurry(self) -> None:
        self._plan(None)
        self.measurement()
        self.is_hurried = True

    def build(self) -> None:
        """Have a model of the present table, which need not have learnt anything."""
        if self._model is None or self._model.items is not self._record.glance().items:
            with self.model(learnt=False):
                pass

    def openings(self, seat: Seat | None) -> Openings:
        """Under the record's lock. Only a model knows which rows are copies."""
        model = self._model
        is_known = isinstance(model, GradeModel) and model.items is self._record.items
        return Openings(self._record, seat, model.copies if is_known else None)  # type: ignore

    def prepare(self, seat: Seat, *, thorough: bool = False) -> None:
        """Have questions chosen for someone. If ``thorough``, wait for them however long."""
        if thorough or not self.is_hurried:
            self._plan(seat)
            return
        with self._record.reading():
            (other, then), now = self._last_call, time.monotonic()
            self._last_call = seat, now
            if other != seat and now < then + _LULL:
                self._rush_ends = now + _LULL
            openings, settings = self.openings(seat), self._record.settings
            is_stocked = any(map(openings.first_of, self.plans(seat)))
        is_team = len(openings.held) > 1 or now < self._rush_ends
        is_shared = is_team and not (settings.comparison_price or settings.second_opinions)
        whose = None if is_shared else seat
        planned = self._submit(whose, lambda: self._plan(whose))
        if not (is_team or (is_stocked and self._is_slow)):
            wait([planned], PATIENCE)

    def plans(self, seat: Seat) -> list[Plan]:
        """The latest plans that may hold a question for someone, the newer first."""
        plans = filter(None, map(self._plans.get, [seat, None]))
        return sorted(plans, key=lambda plan: -plan.last_id)

    def has_planned(self, seat: Seat, openings: Openings) -> bool:
        """Whether asking the model again would bring nothing new."""
        return seat in self._plans and self._plans[seat].state == openings.state

    def measurement(self) -> tuple[tuple[Figures, dict[int, str]], bool]:
        """The figures and the doubted answers, and whether the job has moved on since."""
        return self.latest("measurement", lambda model: (model.measure(), model.doubts()))

    def figures(self, by: str | None, curve: bool) -> tuple[Figures, bool]:
        """The same figures or, by a column's groups or with the whole curve, fresh ones."""
        if by is None and not curve:
            (figures, _), behind = self.measurement()
            return figures, behind
        with self.model() as model:
            figures = model.measure(by)
            if curve and isinstance(model, GradeModel) and model.has_learnt:
                figures = replace(figures, curve=model.whole_curve())
        return figures, False

    def latest(self, name: str, compute: Callable[[Model], T]) -> tuple[T, bool]:
        """What the model last gave for ``compute``, and whether the job has moved on since."""

        def renew() -> None:
            with self._lock:
                start, state = time.monotonic(), self._state()
                if name not in self._figures or self._figures[name][0] != state:
                    with self.model() as model:
                        value, end = compute(model), time.monotonic()
                    # A slow model spends most of its time on choosing questions.
                    self._figures[name] = state, value, end + 2 * (end - start) * self._is_slow

        if not self.is_hurried or name not in self._figures:
            renew()
        elif self._figures[name][0] != self._state() and time.monotonic() > self._figures[name][2]:
            wait([self._submit(name, renew)], 0 if self._is_slow else PATIENCE)
        state, value, _ = self._figures[name]
        return value, state != self._state()

    def close(self) -> None:
        self._worker.shutdown(cancel_futures=True)
        self._save()

    def _state(self) -> Any:
        """While this is the same, so is all that the model says."""
        record = self._record.glance()
        return record.history.last_id, record.items, record.settings

    def _plan(self, seat: Seat | None) -> None:
        start = time.monotonic()
        with self.model() as model:
            with self._record.reading():
                openings = self.openings(seat)
                state, barred, n = openings.state, openings.barred(), 1
            if seat in self._plans and self._plans[seat].state == state:
                return
            if model.items is not openings.items:  # The table was updated meanwhile.
                return self._plan(seat)
            if self.is_hurried and (seat is None or self._is_slow):
                n = min(_MOST_AHEAD, 4 if seat else 4 + 2 * len(openings.held))
            # The model may lack answers that came while it was learning.
            state = state if model.last_id == openings.last_id else None
            plan = Plan(model.ask(openings, barred, n), state, model.last_id, model.items.revision)
            others = [each for each in self._plans.items() if each[0] != seat][-_MOST_AHEAD:]
            self._plans = dict([*others, (seat, plan)])
        self._is_slow = self.is_hurried and time.monotonic() - start > PATIENCE
        # Another process gets the very same model only from the last one that was stored.
        is_cheap = len(openings.log) <= _SMALL_LOG and len(openings.held) <= 1
        if is_cheap or time.monotonic() > self._save_after:
            if self.is_hurried:
                self._submit("save", self._save)
            else:
                self._save()

    def _save(self) -> None:
        with self._lock:
            if isinstance(self._model, GradeModel):
                start = time.monotonic()
                self._model.save()
                self._save_after = start + (time.monotonic() - start) / _SAVING_SHARE

    def _submit(self, name: Hashable, work: Callable[[], None]) -> Future[None]:
        """Queue work, unless the same is waiting. A failure is raised to the next to ask."""
        deadline = time.monotonic() + _MOST_DEFERRED

        def in_a_lull() -> None:
            while (pause := min(self._rush_ends, deadline) - time.monotonic()) > 0:
                time.sleep(pause)
            work()

        with self._queue_lock:
            earlier = self._queued.get(name)
            if earlier is not None and not earlier.running() and not earlier.done():
                return earlier
            waiting = {key: each for key, each in self._queued.items() if not each.done()}
            failures = [each.exception() for each in self._queued.values() if each.done()]
            self._queued = waiting | {name: self._worker.submit(in_a_lull)}
            for failure in filter(None, failures):
                raise failure
            return self._queued[name]
