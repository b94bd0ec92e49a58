"""A learner's state as plain numbers, text, lists and dictionaries."""

from copy import deepcopy
from dataclasses import replace
from itertools import zip_longest
from typing import Any

from ..._core import Answers
from .._engine import Engine
from .._ledger import Ledger
from ..estimates.result import Estimate
from ._arguments import as_positions

VERSION = 2


def dump(engine: Engine, ledger: Ledger) -> dict[str, Any]:
    return {
        "version": VERSION,
        "shape": list(engine.pool.X.shape),
        "grades": engine.scale.grades.tolist(),
        "seed": engine.seed,
        "answers": [column.tolist() for column in engine.answers.columns],
        "models": engine.numbers(),
        # All else that strategies keep is a cache.
        "rotation": deepcopy(engine.pool.state.get("rotation")),
        "names": list(ledger.names),
        "payments": [list(pair) for pair in ledger.payments.items()],
        "compared": [list(pair) for pair in sorted(ledger.compared)],
        "audit": [list(pair) for pair in ledger.audit.items()],
        "draws": [list(pair) for pair in ledger.draws.items()],
        "trusted": list(engine.trusted),
        "history": [list(estimate) for estimate in ledger.history],
        "details": [vars(estimate).copy() for estimate in ledger.history],
        "ground": ledger.ground,
    }


def load(engine: Engine, state: dict[str, Any]) -> Ledger:
    """Put ``engine`` in the given state, and return the ledger that goes with it."""
    version = state.get("version") if isinstance(state, dict) else None
    if version == 1:
        state = {"draws": [], "trusted": [], "details": [], "ground": ""} | state
    elif version != VERSION:
        raise ValueError(
            f"This state has version {version!r}, and this skordinal reads up to {VERSION}. "
            "Pass what get_state returned, and upgrade skordinal if that was a newer one."
        )
    here = {"shape": list(engine.pool.X.shape), "grades": engine.scale.grades.tolist()}
    here["trusted"] = list(engine.trusted)
    try:
        for name, value in here.items():
            if state[name] != value:
                raise ValueError(
                    f"The state is for a pool with the {name} {state[name]}, not {value}. "
                    "Build the learner with the same X, order and trusted."
                )
        rows, *rest = state["answers"]
        engine.reseed(state["seed"])
        engine.restore(Answers.of(as_positions(rows, len(engine.pool.X)), *rest), state["models"])
        rotation = deepcopy(state["rotation"])
        engine.pool = replace(engine.pool, state={} if rotation is None else {"rotation": rotation})
        history: Any = zip_longest(state["history"], state["details"], fillvalue={})
        return Ledger(
            tuple(state["names"]),
            dict(state["payments"]),
            frozenset(map(tuple, state["compared"])),
            dict(state["audit"]),
            tuple(_estimate(*entry) for entry in history),
            dict(state["draws"]),
            state["ground"],
        )
    except (KeyError, TypeError, IndexError) as error:
        raise ValueError(f"The state is damaged ({error!r}). Teach the answers again.") from error


def _estimate(figures: list, details: dict[str, Any]) -> Estimate:
    """JSON has made lists of the intervals."""
    intervals = {name: tuple(ends) for name, ends in details.items() if isinstance(ends, list)}
    return Estimate(*figures)._replace(**details | intervals)
