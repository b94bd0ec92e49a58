"""The trees with their weight beside the Gaussian process, both learnt from the same answers."""

import base64
import io
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.optimize import minimize

from ..._core import Answers
from .._model import among
from ..gpor.model import GPORModel
from .boosting import boosted
from .trees import Trees

#: Two numbers are known well enough from this many answers.
_WEIGHING_ANSWERS = 4000
#: Before the answers speak, the logarithm of the power has this deviation about 0.
_POWER_DEVIATION = 0.1


@dataclass(frozen=True, eq=False)
class Mixture:
    """The trees' probabilities have the share ``weight``, and the sum is raised to ``power``.

    An average of two calibrated forecasts is too unsure, which the power makes up for.
    """

    trees: Trees
    weight: float
    power: float

    def of(self, by_process: np.ndarray, by_trees: np.ndarray) -> np.ndarray:
        return among(((1 - self.weight) * by_process + self.weight * by_trees) ** self.power, True)

    def stored(self) -> dict[str, Any]:
        return self.trees._asdict() | {"weight": self.weight, "power": self.power}

    @classmethod
    def restore(cls, stored: Any) -> "Mixture":
        return cls(Trees.restore(stored), float(stored["weight"]), float(stored["power"]))

    @cached_property
    def text(self) -> str:
        """``stored()`` for a JSON document, in which lists would be slow to write."""
        np.savez_compressed(file := io.BytesIO(), **self.stored())
        return base64.b64encode(file.getvalue()).decode()

    @classmethod
    def from_text(cls, text: str) -> "Mixture":
        return cls.restore(np.load(io.BytesIO(base64.b64decode(text)), allow_pickle=False))


class Promise:
    """A mixture that is worked out when first needed. Choosing the next rows does not need it."""

    def __init__(self, known: Mixture | tuple[GPORModel, np.ndarray, Answers, np.ndarray]) -> None:
        self._known = known

    def kept(self) -> Mixture:
        if isinstance(known := self._known, tuple):
            self._known = known = _learnt(*known)
        return known


def _learnt(process: GPORModel, X: np.ndarray, answers: Answers, weights: np.ndarray) -> Mixture:
    trees = boosted(X[answers.rows], answers.rows, answers.low, weights, process.n_grades)
    some = np.linspace(0, len(answers) - 1, min(len(answers), _WEIGHING_ANSWERS)).astype(np.intp)
    both = process.held_out_proba(X, answers, some), trees.held_out_proba(X, answers.rows[some])

    def at(position: np.ndarray) -> Mixture:
        return Mixture(trees, float(position[0]), float(np.exp(_POWER_DEVIATION * position[1])))

    def loss(position: np.ndarray) -> float:
        proba = at(position).of(*both)[np.arange(len(some)), answers.low[some]]
        # One imagined answer favours the process, so trees that prove nothing get no weight.
        return -weights[some] @ np.log(proba) - np.log1p(-position[0]) + position[1] ** 2 / 2

    return at(minimize(loss, [0.5, 0.0], bounds=[(1e-6, 0.999), (-10, 10)]).x)
