"""What a pickle of release 0.1 finds under the name of the learner."""

from dataclasses import replace
from typing import Any

from .. import active
from .._core import Block


class OrdinalLearner(active.OrdinalLearner):
    """Turns into today's learner as it is unpickled, with what that has gained since."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        blank = active.OrdinalLearner([[0.0]], order=[0, 1])
        vars(self).update(vars(blank), **state)
        del vars(self)["_last_estimate"]
        self._ledger = replace(blank._ledger, **vars(self._ledger))

        engine, space = self._engine, self._engine.space
        engine.trusted = ()
        engine.reseed(engine.seed)  # which gives the pool its random order
        names = None if space.has_pipeline else space._names
        names = names or [f"x{at}" for at in range(engine.X.shape[1])]
        space.blocks = tuple(
            Block(str(name), "number", at, at + 1) for at, name in enumerate(names)
        )
        self.__class__ = active.OrdinalLearner  # type: ignore[assignment]
