"""Versions 1 and 2 of a learner's state, which held what was learnt and paid, but no log."""

from typing import Any

_FIELDS = ["row", "low", "high", "kind", "annotator", "reference", "outcome", "chance", "price"]


def upgraded(state: dict[str, Any]) -> dict[str, Any]:
    """The state in version 3. A row's first answer bears all that was paid for the row."""
    names, unpaid = [*state["names"], None], dict(state["payments"])
    compared, chances = set(map(tuple, state["compared"])), dict(state.get("draws", []))
    log: list[tuple] = []
    for row, low, high, who in zip(*state["answers"], strict=True):
        kind = "comparison" if (row, who) in compared else "grade"
        price = unpaid.pop(row, 0.0)
        log.append((row, low, high, kind, names[who], None, None, chances.get(row), price))
    for row, rank in state["audit"]:
        log.append((row, None, None, "draw", None, None, None, 1 / state["shape"][0], 0.0))
        if rank is not None:
            log.append((row, rank, rank, "grade", None, None, None, None, unpaid.pop(row, 0.0)))
    moment = {"n_answers": len(log), "lessons": state["answers"]}
    return state | {
        "trusted": [names[number] for number in state.get("trusted", [])],
        "log": {name: [each[at] for each in log] for at, name in enumerate(_FIELDS)},
        "asked": [],
        "moments": [moment | {"names": state["names"], "models": state["models"]}],
    }
