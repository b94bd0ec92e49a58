"""scikit-activeml's multi-class probabilistic active learning."""

from typing import Any

import numpy as np

from ..._core import check_number
from ...ordinal import Kernel, expand
from .._pool import Pool
from ._base import Strategy
from ._graded import graded
from ._skactiveml import check_options, utilities

_FINALISTS = 4
_DENSITY_ROWS = 10_000
# ProbabilisticAL forms a beta function near K^-(Σ counts), which underflows at about exp(-708).
_MAX_LOG_BETA = 600


class McPAL(Strategy):
    """Ask for the row of greatest expected gain in accuracy (Kottke and others, 2016).

    This wraps scikit-activeml's ``ProbabilisticAL(prior=1, m_max=1)`` with a Parzen window
    classifier. It ignores the order of the grades.

    Parameters
    ----------
    gamma : float or None, default=None
        The scale of the Parzen window's RBF kernel. None means 1 / n_features.
    density : bool, default=False
        Multiply each gain by the row's mean kernel value against the pool, as the method was
        published. Above 10,000 rows the mean is over a sample. He (2022) leaves it out.
    shortcut : bool, default=True
        Compute the gains in closed form, and have scikit-activeml score only the best few rows.
        The scores agree to rounding. If false, scikit-activeml scores every row.

    Examples
    --------
    >>> from skordinal import OrdinalLearner, REDSVMClassifier
    >>> from skordinal.active import McPAL
    >>> X = [[0.0], [0.2], [1.0], [1.7], [2.0]]
    >>> learner = OrdinalLearner(X, order=[1, 2], estimator=REDSVMClassifier(), strategy=McPAL())
    >>> _ = learner.teach([0, 4], [1, 2])
    >>> learner.query()
    array([2])
    """

    needs_model = False

    def __init__(
        self, *, gamma: float | None = None, density: bool = False, shortcut: bool = True
    ) -> None:
        self.gamma = gamma
        self.density = density
        self.shortcut = shortcut

    def check_parameters(self, n_grades: int) -> None:
        check_options(self, n_grades, "density", "shortcut")
        if self.gamma is not None:
            check_number("gamma", self.gamma, above=0)

    def score(
        self, pool: Pool, model: Any, rows: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        from skactiveml.classifier import ParzenWindowClassifier
        from skactiveml.pool import ProbabilisticAL

        X, ranks = graded(pool)
        n_grades, kernel = len(pool.scale), Kernel(gamma=self.gamma)
        counts = 1 + expand(kernel, pool.X, X, np.eye(n_grades)[ranks], rows).T.copy()
        weights = _density(pool, kernel)[rows] if self.density else np.ones(len(rows))
        scores = _gain(counts) * weights

        scored = np.flatnonzero(counts.sum(axis=0) * np.log(n_grades) < _MAX_LOG_BETA)
        if self.shortcut and len(scored) > _FINALISTS:
            scored = scored[np.argpartition(scores[scored], -_FINALISTS)[-_FINALISTS:]]
        if len(X) and len(scored):
            parzen = ParzenWindowClassifier(
                metric_dict={"gamma": self.gamma}, classes=np.arange(n_grades), random_state=0
            )
            scores[scored] = utilities(
                ProbabilisticAL(prior=1, m_max=1, random_state=0),
                X,
                ranks,
                pool.X[rows[scored]],
                clf=parzen.fit(X, ranks.astype(float)),
                fit_clf=False,
                utility_weight=weights[scored],
            )
        return scores


def _gain(counts: np.ndarray) -> np.ndarray:
    """The expected rise in accuracy from one label, given Dirichlet counts as (grades, rows)."""
    total, most = counts.sum(axis=0), counts.max(axis=0)
    return (counts * np.maximum(counts + 1, most)).sum(axis=0) / (
        total * (total + 1)
    ) - most / total


def _density(pool: Pool, kernel: Kernel) -> np.ndarray:
    if "density" not in pool.state:
        # The pool is in the order of a hash, so a stride through it is a random sample.
        sample = pool.X[:: -(-len(pool.X) // _DENSITY_ROWS)].copy()
        share = np.full(len(sample), 1 / len(sample))
        pool.state["density"] = expand(kernel, pool.X, sample, share)
    return pool.state["density"]
