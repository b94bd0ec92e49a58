"""What pickles of releases 0.1 and 0.2 find under the names of the learner and its parts."""

from typing import Any

import numpy as np

from .. import active
from .._core import Block
from ..answers import Answer, Log
from ._learner_state import upgraded


class Ledger:
    """Holds whatever it was pickled with."""

    draws: dict[int, float] = {}  # noqa: RUF012


class Estimate(tuple):
    """A figure that a learner kept. Today's work theirs out when asked."""

    def __new__(cls, *figures: Any) -> "Estimate":
        return super().__new__(cls, figures)


Evidence = Checks = Ledger


class OrdinalLearner(active.OrdinalLearner):
    """Turns into today's learner as it is unpickled."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        engine, ledger = state["_engine"], state["_ledger"]
        if "trusted" not in vars(engine):
            _upgrade_first(engine)
        stored = upgraded(
            {
                "shape": engine.X.shape,
                "answers": [column.tolist() for column in engine.answers.columns],
                "audit": ledger.audit.items(),
                "draws": ledger.draws,
                "trusted": engine.trusted,
                "models": None,
            }
            | {name: vars(ledger)[name] for name in ("names", "payments", "compared")}
        )
        self.__class__ = active.OrdinalLearner  # type: ignore[assignment]
        vars(self).update(vars(active.OrdinalLearner([[0.0]], order=[0, 1])))
        kept = ("classes_", "featuriser_", "_engine", "_index", "_cells", "_asked")
        vars(self).update({name: state[name] for name in kept if name in state})
        for name in ("_prices", "_comparison_prices"):
            vars(self)[name] = None if state[name] is None else state[name][engine.from_caller]

        lessons, models = engine.pool.answers, engine._followers
        engine.resume(lessons[:0], {})
        self._tutor = tutor = type(self._tutor)(engine, tuple(stored["trusted"]), self._cells)
        log = Log(map(Answer, *stored["log"].values()))
        tutor.restore(type(tutor.moment())(log, ledger.names, lessons, models))


def _upgrade_first(engine: Any) -> None:
    """Give an engine of release 0.1 its random order, and names for its features."""
    engine.trusted, space = (), engine.space
    engine.reseed(engine.seed)
    names = None if space.has_pipeline else space._names
    names = names or [f"x{at}" for at in np.arange(engine.X.shape[1])]
    space.blocks = tuple(Block(str(name), "number", at, at + 1) for at, name in enumerate(names))
