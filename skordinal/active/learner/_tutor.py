"""Keep an engine's models in step with a log of answers."""

from collections.abc import Iterable
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ..._core import ANONYMOUS, Answers, all_or_nothing
from ...answers import Answer, Clash, Log, Resolution, resolve
from ...ordinal import Ability
from .._engine import Engine
from ._copies import pool_copies
from ._scales import clash_in

#: So many changes can be withdrawn in turn without learning anything again.
_MOMENTS = 15


@dataclass(frozen=True, eq=False)
class Moment:
    """A log, and the models that learnt it."""

    log: Log
    #: The annotators, in the order of the numbers by which the models know them.
    names: tuple[str, ...]
    #: In the engine's positions, and in the order learnt.
    lessons: Answers
    #: As ``Engine.resume`` takes them.
    models: dict[str, Any]


class Tutor:
    """Teaches an engine what a log resolves to. A step that fails changes nothing.

    GPOR starts each fit from the last, so unlearning an answer would leave a trace of it. The
    tutor instead goes back to a model that never saw the answer, and teaches that what followed.
    """

    def __init__(self, engine: Engine, trusted: tuple[str | None, ...], cells: Any) -> None:
        self.engine, self.trusted, self._cells = engine, trusted, cells
        self.log, self.names = Log(), tuple(name for name in trusted if name is not None)
        self.moments: tuple[Moment, ...] = ()
        self._start = self.moment()
        self._resolved: Resolution | None = None
        #: Set while the annotator who gave the most grades keeps to a scale of their own.
        self.clash: Clash | None = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"moments": self.moments[-1:], "_resolved": None}

    @cached_property
    def copies(self) -> np.ndarray | None:
        return pool_copies(self.engine, self._cells)

    @property
    def resolved(self) -> Resolution:
        if self._resolved is None:
            shape = len(self.engine.X), len(self.engine.scale)
            self._resolved = resolve(self.log, *shape, trusted=self.trusted, copies=self.copies)
        return self._resolved

    @property
    def is_plain(self) -> bool:
        """Whether the models have learnt every answer in the log, each as it stands."""
        return len(self.log) == len(self.engine.pool.answers)

    @property
    def set_aside(self) -> int | None:
        """The number in the log of the annotator whose grades the models leave out, if any."""
        return self.clash.prolific if self.clash is not None and self.clash.is_decided else None

    @property
    def heeded(self) -> tuple[str | None, ...]:
        """The annotators whose scale is taken for the true one, if that is not everyone."""
        if self.set_aside is None:
            return self.trusted
        names = (*self.log.names, None)
        return tuple(name for name in names if name != names[self.set_aside])

    def number_of(self, name: str | None) -> int:
        """An annotator's number in the models; for a newcomer, the one they would get."""
        if name is None:
            return ANONYMOUS
        return self.names.index(name) if name in self.names else len(self.names)

    def moment(self) -> Moment:
        return Moment(self.log, self.names, self.engine.pool.answers, self.engine.models())

    def apart(self) -> "Tutor":
        """A tutor in the same state, with an engine of its own."""
        other = Tutor.__new__(Tutor)
        vars(other).update(vars(self), engine=copy(self.engine))
        other.engine.pool = replace(self.engine.pool, state={})
        return other

    def add(self, answers: list[Answer]) -> None:
        if not answers:
            return
        with all_or_nothing(self), all_or_nothing(self.engine):
            self._remember()
            self._learn(self.log.plus(answers))

    def replay(self, answers: Iterable[Answer]) -> None:
        """Hold these answers and no others."""
        log = self.log.revised(answers)
        if log is self.log:
            return
        with all_or_nothing(self), all_or_nothing(self.engine):
            self._remember()
            if not _begins(log, self.log):
                earlier = (each for each in self.moments[::-1] if _begins(log, each.log))
                self._resume(max(earlier, key=lambda each: len(each.log), default=self._start))
                self.moments = tuple(each for each in self.moments if not _begins(each.log, log))
            self._learn(log)

    def restore(self, moment: Moment, earlier: Iterable[Moment] = ()) -> None:
        with all_or_nothing(self), all_or_nothing(self.engine):
            self.moments = tuple(earlier)
            self._resume(moment)
            self._learn(moment.log)

    def _remember(self) -> None:
        if len(self.log):
            # The first is kept, since it often holds many imported answers.
            self.moments = (*self.moments[:1], *self.moments[1:][-_MOMENTS:], self.moment())

    def _resume(self, moment: Moment) -> None:
        self.log, self.names, self._resolved = moment.log, moment.names, None
        self.engine.resume(moment.lessons, moment.models)

    def _learn(self, log: Log) -> None:
        """Go on to a log that begins with the present one."""
        engine, new, was_plain = self.engine, log[len(self.log) :], self.is_plain
        self.log, self._resolved = log, None
        self.names = tuple(dict.fromkeys([*self.names, *log.names]))
        is_alone = len(self.names) == 0 or (
            len(self.names) == 1 and log.annotators.min(initial=0) == 0
        )
        if is_alone and was_plain and len(new) == 1 and self._is_first_grade(each := new[0]):
            # As at most steps of a loop, where resolving would take longer than learning.
            number = self.number_of(each.annotator)
            engine.add(Answers.of([each.row], [each.low], [each.high], number))
            self.clash = None
        else:
            self.clash = None if is_alone or self.trusted else clash_in(engine, log, self.resolved)
            lessons = self._lessons()
            if self.clash and not np.isin(engine.pool.answers.annotator, lessons.annotator).all():
                engine.resume(self._start.lessons, self._start.models)
            engine.hold(lessons)
        engine.model()

    def _is_first_grade(self, answer: Answer) -> bool:
        row, learnt = self.engine.from_caller[answer.row], self.engine.pool.answers.rows
        return answer.kind == "grade" and row not in learnt

    def _lessons(self) -> Answers:
        found, numbers = self.resolved, [*map(self.number_of, self.log.names), ANONYMOUS]
        lessons = found.lessons
        if self.set_aside is not None:
            lessons = lessons[(lessons.annotator != self.set_aside) | found.settled[lessons.rows]]
        lessons = replace(lessons, annotator=np.array(numbers)[lessons.annotator])
        if Ability.ANNOTATORS in self.engine.blank.can:
            return lessons
        # A model that cannot weigh several people learns what their answers come to.
        lessons = lessons[np.unique(lessons.rows, return_index=True)[1]]
        if self.set_aside is not None:
            found = resolve(self.log, len(found.rank), found.n_grades, trusted=self.heeded)
        return replace(lessons, low=found.low[lessons.rows], high=found.high[lessons.rows])


def _begins(log: Log, start: Log) -> bool:
    return len(start) <= len(log) and log.shared_with(start) == len(start)
