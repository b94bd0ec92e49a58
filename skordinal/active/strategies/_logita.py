"""A-optimal design for the adjacent-category logit model."""

from typing import Any

import numpy as np
from scipy.special import expit, softmax
from sklearn.linear_model import LogisticRegression

from ..._core import check_number, map_blocks
from ...ordinal import block_rows
from .._pool import Pool
from ._base import Strategy
from ._graded import graded

_MAX_COEFFICIENTS = 4000


class LogitA(Strategy):
    """Ask for the row that most shrinks a logit model's variance (Li, Chen, Wang and Chang, 2020).

    A logistic regression separates each grade from the one below. With M the information matrix
    of their coefficients, a row's score is how far its own information would lower the trace of
    M⁻¹. The model has (K - 1)(d + 1) coefficients for K grades and d features; more than 4,000
    are refused.

    Parameters
    ----------
    C : float, default=1.0
        The inverse of the logistic regressions' L2 penalty.
    ridge : float, default=1e-3
        Added to the diagonal of M, which is singular while labels are few.

    Examples
    --------
    >>> from skordinal import OrdinalLearner, REDSVMClassifier
    >>> from skordinal.active import LogitA
    >>> X = [[-1.0, 0.0], [1.0, 0.0], [0.0, 0.0], [0.0, 1.0], [2.0, 0.0]]
    >>> learner = OrdinalLearner(X, order=[1, 2], estimator=REDSVMClassifier(), strategy=LogitA())
    >>> _ = learner.teach([0, 1], [1, 2])
    >>> learner.query()
    array([3])
    """

    needs_model = False

    def __init__(self, *, C: float = 1.0, ridge: float = 1e-3) -> None:
        self.C = C
        self.ridge = ridge

    def check_parameters(self, n_grades: int) -> None:
        check_number("C", self.C, above=0)
        check_number("ridge", self.ridge, above=0)

    def score(
        self, pool: Pool, model: Any, rows: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        steps, width = len(pool.scale) - 1, pool.X.shape[1] + 1
        if steps * width > _MAX_COEFFICIENTS:
            raise ValueError(
                f"LogitA would need {steps * width} coefficients, above its limit of "
                f"{_MAX_COEFFICIENTS}. Reduce the features, for example with PCA in a pipeline."
            )
        if not steps:
            return np.zeros(len(rows))
        X, ranks = graded(pool)
        X = _with_constant(X)
        coefficients = self._coefficients(X, ranks, steps, pool.state)

        # M is the information plus the ridge. Eigenvalues give M⁻¹ and M⁻² even where rounding
        # would swallow the ridge.
        values, vectors = np.linalg.eigh(_information(X, coefficients))
        values = np.maximum(values, 0) + self.ridge
        powers = np.array([(vectors / values**power) @ vectors.T for power in (1, 2)])
        powers = powers.reshape(2, steps, width, steps, width).transpose(2, 4, 0, 1, 3)
        powers = powers.reshape(width, -1)

        def reduction(block: slice) -> np.ndarray:
            # Woodbury, with Z = I ⊗ x: trace((I + S ZᵀM⁻¹Z)⁻¹ S ZᵀM⁻²Z).
            x = _with_constant(pool.X[rows[block]])
            forms = x[:, None] @ (x @ powers).reshape(len(x), width, -1)
            forms = _weights(x, coefficients)[:, None] @ forms.reshape(len(x), 2, steps, steps)
            return np.einsum("nkk->n", np.linalg.solve(np.eye(steps) + forms[:, 0], forms[:, 1]))

        return np.concatenate(map_blocks(reduction, len(rows), block_rows(powers.shape[1])))

    def _coefficients(
        self, X: np.ndarray, ranks: np.ndarray, steps: int, state: dict[str, Any]
    ) -> np.ndarray:
        """For each pair of adjacent grades, the log-odds of the higher; zero if one is unseen."""
        coefficients = np.zeros((steps, X.shape[1]))
        # A new label changes two of the regressions, so the others are kept from the last query.
        before, now = state.get("logits", {}), {}
        for step in range(steps):
            pair = (ranks == step) | (ranks == step + 1)
            higher = ranks[pair] > step
            if higher.any() and not higher.all():
                key = X[pair].tobytes(), higher.tobytes()
                if key not in before:
                    logit = LogisticRegression(fit_intercept=False, tol=1e-8, max_iter=1000)
                    # A weight of C on each row is the penalty C, whose name scikit-learn retires.
                    now[key] = logit.fit(X[pair], higher, np.full(len(higher), self.C)).coef_[0]
                coefficients[step] = now.setdefault(key, before.get(key))
        state["logits"] = now
        return coefficients


def _with_constant(X: np.ndarray) -> np.ndarray:
    return np.column_stack([X, np.ones(len(X))])


def _information(X: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
    """Σ S ⊗ xxᵀ over the rows."""
    weights = _weights(X, coefficients)
    blocks = np.zeros(coefficients.shape * 2)
    for i, j in np.argwhere(weights.any(axis=0)):
        blocks[i, :, j] = (X.T * weights[:, i, j]) @ X
    return blocks.reshape(coefficients.size, -1)


def _weights(X: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
    """Each row's tridiagonal matrix S, whose Kronecker product with xxᵀ is its information."""
    log_odds = coefficients @ X.T
    proba = softmax(np.vstack([np.zeros(len(X)), log_odds.cumsum(axis=0)]), axis=0)
    diagonal = proba[1:] * expit(-log_odds)
    k = np.arange(len(coefficients))
    weights = np.zeros((len(X), len(k), len(k)))
    weights[:, k, k] = diagonal.T
    weights[:, k[:-1], k[1:]] = weights[:, k[1:], k[:-1]] = -(diagonal[:-1] * expit(log_odds[1:])).T
    return weights
