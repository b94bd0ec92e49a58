"""The reduction SVM on ranks."""

from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any, Self

import numpy as np
from scipy import sparse
from scipy.special import expit

from .._model import RankModel
from ..kernels.expansion import expand
from ..kernels.kernel import Kernel, stack_rows
from .smo import Solution, gram_matrix, solve


@dataclass(eq=False)
class REDSVMModel(RankModel):
    """One SVM that answers "is the rank above k?" for every threshold k.

    Each fit starts from nothing, so the model depends on its rows alone, and not on their order
    or grouping. ``warm_start`` gives that up, to within ``tol``, and starts from the last solution.
    """

    n_grades: int
    kernel: Kernel = field(default_factory=Kernel)
    C: float = 100.0
    tol: float = 1e-3
    warm_start: bool = False
    X: Any = None
    ranks: np.ndarray = field(default_factory=lambda: np.empty(0, np.intp))
    weights: np.ndarray = field(default_factory=lambda: np.empty(0))
    solution: Solution | None = None

    def cleared(self) -> Self:
        return type(self)(self.n_grades, self.kernel, self.C, self.tol, self.warm_start)

    def extended(self, X: Any, ranks: np.ndarray, weights: np.ndarray | None = None) -> Self:
        if self.kernel.precomputed and (self.X is not None or X.shape[0] != X.shape[1]):
            raise ValueError(
                "A precomputed kernel must be one square matrix over all the training rows, "
                f"given to fit; got shape {X.shape} after {len(self.ranks)} rows."
            )
        X, ranks = stack_rows(self.X, X), np.concatenate([self.ranks, ranks])
        if weights is None:
            weights = np.ones(len(ranks) - len(self.ranks))
        weights = np.concatenate([self.weights, weights])
        if not (self.warm_start or self.kernel.precomputed):
            X, ranks, weights = _merged(X, ranks, weights)
        start = self.solution.beta if self.warm_start and self.solution else None
        return replace(self, X=X, ranks=ranks, weights=weights)._solved(start)

    def regraded(self, new_ranks: np.ndarray, n_grades: int) -> Self:
        return replace(self, n_grades=n_grades, ranks=new_ranks[self.ranks])._solved(None)

    def decision_values(self, X: Any, rows: np.ndarray | None = None) -> np.ndarray:
        """For each row and threshold, a margin that is positive if the rank lies above it."""
        if self.solution is None:
            return np.zeros((X.shape[0] if rows is None else len(rows), self.n_grades - 1))
        coefficients = self.solution.coefficients
        support = slice(None) if self.kernel.precomputed else np.flatnonzero(coefficients)
        outputs = expand(self.kernel, X, self.X[support], coefficients[support], rows)
        return (outputs + self.solution.offsets[:, None]).T

    def predict_proba(self, X: Any) -> np.ndarray:
        values = self.decision_values(X).T
        # The thresholds share one function, so sorting the offsets sorts every row's values.
        if self.solution is not None:
            values = values[np.argsort(-self.solution.offsets)]
        return np.diff(expit(-values), axis=0, prepend=0.0, append=1.0).T

    def _solved(self, start: np.ndarray | None) -> Self:
        above = self.ranks[:, None] > np.arange(self.n_grades - 1)
        gram = gram_matrix(self.kernel, self.X)
        return replace(self, solution=solve(gram, above, self.C * self.weights, self.tol, start))


def _merged(X: Any, ranks: np.ndarray, weights: np.ndarray) -> tuple[Any, np.ndarray, np.ndarray]:
    """The distinct weighted examples, in an order fixed by their contents."""
    counted = np.flatnonzero(weights)
    X, ranks, weights = X[counted], ranks[counted], weights[counted]
    if sparse.issparse(X):
        X.sum_duplicates()
        X.eliminate_zeros()
        entries = [(X.indices[a:b], X.data[a:b]) for a, b in pairwise(X.indptr)]
    else:
        entries = [(present, row[present]) for row in X for present in row.nonzero()]
    # Dense and sparse copies of a row get the same key.
    keys = np.empty(len(ranks), dtype=object)
    keys[:] = [
        (rank, values.tobytes(), columns.tolist())
        for rank, (columns, values) in zip(ranks.tolist(), entries, strict=True)
    ]
    _, first, group = np.unique(keys, return_index=True, return_inverse=True)
    return X[first], ranks[first], np.bincount(group, weights)
