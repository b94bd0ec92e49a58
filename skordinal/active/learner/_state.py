"""A learner's state as plain numbers, text, lists and dictionaries."""

from copy import deepcopy
from dataclasses import replace
from typing import Any

import numpy as np

from ..._core import Answers, all_or_nothing
from ..._released._learner_state import upgraded
from ...answers import Answer, Log
from ._arguments import as_positions, checked_answers
from ._tutor import Moment, Tutor

VERSION = 3
#: Up to this many answers, the model before the last change is stored too, for an exact undo.
_MOST_STORED_TWICE = 2000
_FIELDS = Answer._fields[: Answer._fields.index("tags")]


def dump(tutor: Tutor, asked: dict[int, float]) -> dict[str, Any]:
    engine, log = tutor.engine, tutor.log
    earlier = [
        each
        for each in tutor.moments
        if log.shared_with(each.log) == len(each.log) < len(log) <= _MOST_STORED_TWICE
    ]
    return _setting(tutor) | {
        "version": VERSION,
        "seed": engine.seed,
        "log": {name: [_plain(each[at]) for each in log] for at, name in enumerate(_FIELDS)},
        "asked": [list(pair) for pair in asked.items()],
        "moments": [
            {
                "n_answers": len(each.log),
                "names": list(each.names),
                "lessons": [part.tolist() for part in each.lessons.moved(engine.to_caller).columns],
                "models": engine.numbers(each.models, each.lessons),
            }
            for each in [*sorted(earlier, key=lambda each: len(each.log))[-1:], tutor.moment()]
        ],
        # All else that strategies keep is a cache.
        "rotation": deepcopy(engine.pool.state.get("rotation")),
    }


def load(tutor: Tutor, state: dict[str, Any]) -> dict[int, float]:
    """Put ``tutor`` in the given state, and return the chances of the rows asked about."""
    engine, version = tutor.engine, state.get("version") if isinstance(state, dict) else None
    if version not in range(1, VERSION + 1):
        raise ValueError(
            f"This state has version {version!r}, and this skordinal reads up to {VERSION}. "
            "Pass what get_state returned, and upgrade skordinal if that was a newer one."
        )
    try:
        state = state if version == VERSION else upgraded(state)
        for name, value in _setting(tutor).items():
            if state[name] != value:
                raise ValueError(
                    f"The state is for a pool with the {name} {state[name]}, not {value}. "
                    "Build the learner with the same X, order and trusted."
                )
        log = Log(map(Answer, *(state["log"][name] for name in _FIELDS)))
        checked_answers(log, len(engine.X), len(engine.scale))
        *earlier, last = (_moment(tutor, log, stored) for stored in state["moments"])
        asked, rotation = dict(state["asked"]), deepcopy(state["rotation"])
        with all_or_nothing(engine):
            engine.reseed(state["seed"])
            engine.pool = replace(
                engine.pool, state={} if rotation is None else {"rotation": rotation}
            )
            tutor.restore(last, earlier)
        return asked
    except (KeyError, TypeError, IndexError, AttributeError) as error:
        raise ValueError(f"The state is damaged ({error!r}). Teach the answers again.") from error


def _plain(value: Any) -> Any:
    """An answer that was replayed may hold NumPy's numbers, which ``json`` refuses."""
    return value.item() if isinstance(value, np.generic) else value


def _setting(tutor: Tutor) -> dict[str, Any]:
    return {
        "shape": list(tutor.engine.pool.X.shape),
        "grades": tutor.engine.scale.grades.tolist(),
        "trusted": list(tutor.trusted),
    }


def _moment(tutor: Tutor, log: Log, stored: dict[str, Any]) -> Moment:
    rows, *rest = stored["lessons"]
    lessons = Answers.of(as_positions(rows, len(tutor.engine.X)), *rest)
    names, lessons = tuple(stored["names"]), lessons.moved(tutor.engine.from_caller)
    return Moment(log.head(stored["n_answers"]), names, lessons, deepcopy(stored["models"]))
