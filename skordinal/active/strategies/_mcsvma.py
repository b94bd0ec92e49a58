"""Multi-class SVM active learning: three rules in rotation."""

from typing import Any

import numpy as np

from ..._core import check_number
from ...ordinal import Kernel, expand, gram_matrix, solve
from .._pool import Pool
from ._base import ScoresInTurn, StrategyInTurn
from ._graded import graded

_REJECTION, _COMPATIBILITY, _UNCERTAINTY = _RULES = range(3)


class MCSVMA(StrategyInTurn):
    """Rotate through three rules on one-versus-rest SVMs (Guo and Wang, 2015).

    1. Among the rows that every SVM rejects, the one whose margins differ least.
    2. Among the rows that several SVMs accept, the one whose positive margins differ least.
    3. The row nearest the boundary of one grade; the grades seen take turns.

    Each pick uses the next rule that has an eligible row. The learner keeps the place in the
    rotation, and moves on only once an answer has come. With v the quantity that a rule minimises,
    a row scores ``-v / (1 + v)``, less 1 for each rule passed over before one applies to it.

    Parameters
    ----------
    C : float, default=100.0
        The SVMs' penalty on margin violations.
    gamma : float, default=0.1
        The scale of their RBF kernel; the default suits standardised features.

    Examples
    --------
    >>> from skordinal import OrdinalLearner, REDSVMClassifier
    >>> from skordinal.active import MCSVMA
    >>> X = [[0.0], [0.2], [1.1], [1.7], [2.0]]
    >>> learner = OrdinalLearner(X, order=[1, 2], estimator=REDSVMClassifier(), strategy=MCSVMA())
    >>> _ = learner.teach([0, 4], [1, 2])
    >>> learner.query()
    array([2])
    """

    needs_model = False

    def __init__(self, *, C: float = 100.0, gamma: float = 0.1) -> None:
        self.C = C
        self.gamma = gamma

    def check_parameters(self, n_grades: int) -> None:
        check_number("C", self.C, above=0)
        check_number("gamma", self.gamma, above=0)

    def scores_in_turn(
        self, pool: Pool, model: Any, rows: np.ndarray, rng: np.random.Generator
    ) -> ScoresInTurn:
        X, ranks = graded(pool)
        seen = np.unique(ranks)
        while len(seen) < 2:  # There is no boundary yet, so every row ties.
            yield np.zeros(len(rows))

        margins = self._margins(X, ranks == seen[:, None], pool, rows)
        accepted = margins > 0
        rejection = np.where((margins < 0).all(axis=0), _spread(margins, ~accepted), np.inf)
        compatibility = np.where(accepted.sum(axis=0) > 1, _spread(margins, accepted), np.inf)

        n_answers = len(pool.answers)
        state = pool.state.get("rotation", {"n_answers": n_answers, "began": [_REJECTION, 0]})
        began = rule, rank = state["began" if state["n_answers"] == n_answers else "next"]
        left = np.ones(len(rows), dtype=bool)
        while True:
            turn = int(np.searchsorted(seen, rank)) % len(seen)
            values = np.roll([rejection, compatibility, np.abs(margins[turn])], -rule, axis=0)
            passed_over = np.isfinite(values).argmax(axis=0)
            value = values[passed_over, np.arange(len(rows))]
            used = (rule + int(passed_over[left].min())) % len(_RULES)
            if used == _UNCERTAINTY:
                rank = int(seen[turn]) + 1
            rule = (used + 1) % len(_RULES)
            pool.state["rotation"] = {"n_answers": n_answers, "began": began, "next": [rule, rank]}
            left[(yield -passed_over - value / (1 + value))] = False

    def _margins(
        self, X: np.ndarray, members: np.ndarray, pool: Pool, rows: np.ndarray
    ) -> np.ndarray:
        """The decision values of each grade's SVM, as (grades, rows)."""
        kernel = Kernel(gamma=self.gamma)
        gram, penalties = gram_matrix(kernel, X), np.full(len(X), float(self.C))
        svms = [solve(gram, member[:, None], penalties) for member in members]
        coefficients = np.column_stack([svm.coefficients for svm in svms])
        outputs = np.ascontiguousarray(expand(kernel, pool.X, X, coefficients, rows).T)
        return outputs + np.array([svm.offsets for svm in svms])


def _spread(values: np.ndarray, counted: np.ndarray) -> np.ndarray:
    """For each column, the norm of the counted values' deviations from their mean."""
    mean = (values * counted).sum(axis=0) / np.maximum(counted.sum(axis=0), 1)
    return np.linalg.norm((values - mean) * counted, axis=0)
