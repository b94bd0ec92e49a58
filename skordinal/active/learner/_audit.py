"""The learner's audit."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from .. import _audit
from .._space import row_blocks
from ..strategies._base import check_batch_size
from ._arguments import as_ranks
from ._base import LearnerBase


class Auditing(LearnerBase):
    def query_audit(self, n: int, *, exclude: ArrayLike = ()) -> np.ndarray:
        """Draw ``n`` unlabelled rows at random for the audit, and keep them out of training.

        Rows drawn before but not yet graded come again, unless they are in ``exclude``.
        """
        engine, audit = self._engine, self._ledger.audit
        done = [row for row, rank in audit.items() if rank is not None]
        closed = np.concatenate(
            [np.array(done, np.intp), self._positions(exclude, "exclude"), self.labelled_]
        )
        order = engine.to_caller[np.random.default_rng(engine.seed).permutation(len(self._prices))]
        order = order[~np.isin(order, closed)]
        check_batch_size(n, len(order))
        self._ledger = replace(self._ledger, audit=dict.fromkeys(order[:n].tolist()) | audit)
        return order[:n].copy()

    def teach_audit(self, rows: ArrayLike, grades: ArrayLike) -> Self:
        """Record the grades of rows from ``query_audit``. The model never learns from them."""
        rows = self._positions(rows, grades=grades)
        ranks = as_ranks(self._engine.scale, grades, len(rows))
        repeated = rows[pd.Index(rows).duplicated()]
        if len(repeated):
            raise ValueError(f"Row {repeated[0]} is given twice. Give it once.")
        trained = np.intersect1d(rows, self.labelled_)
        if len(trained):
            raise ValueError(
                f"The model has learnt from row {trained[0]}, so that cannot audit it. "
                "Draw the rows with query_audit."
            )
        audit = self._ledger.audit | dict(zip(rows.tolist(), ranks.tolist(), strict=True))
        prices = self._prices[self._engine.from_caller[rows]]
        self._ledger = self._ledger.paid(rows, prices, audit=audit)
        return self

    def audit_report(self, level: float = 0.9) -> _audit.AuditReport:
        """The model's error on the audit's rows, with intervals for that on all unlabelled rows.

        Returns
        -------
        report : AuditReport
            With ``n_rows``, ``level``, ``mae``, ``mae_interval``, ``accuracy`` and
            ``accuracy_interval``.
        """
        X, ranks = self._audited(level)
        errors = np.abs(self._engine.model().predict(X, self._engine.costs) - ranks)
        return _audit.report(errors, len(self.classes_), level)

    def predict_range(
        self, X: ArrayLike | None = None, level: float = 0.9, *, embeddings: Any = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Ranges of grades that hold the true one for a share ``level`` of rows, by the audit.

        With no ``X``, the rows are the pool's.

        Returns
        -------
        lowest, highest : ndarray of shape (n_rows,)
            The ends of each row's range, which always holds its predicted grade.
        """
        audit_rows, audit_ranks = self._audited(level)
        model, ends = self._engine.model(), []
        audit_proba = model.predict_proba(audit_rows)
        pool = row_blocks(self._engine.X)
        for block in pool if X is None else self._predictor().inputs(X, embeddings):
            proba, ranks = model.predict_proba(block), model.predict(block, self._engine.costs)
            low, high = _audit.conformal_ranges(proba, audit_proba, audit_ranks, level)
            ends.append([np.minimum(low, ranks), np.maximum(high, ranks)])
        order = self._engine.from_caller if X is None else slice(None)
        lowest, highest = self._engine.scale.grades[np.hstack(ends)[:, order]]
        return lowest, highest

    def _audited(self, level: float) -> tuple[np.ndarray, np.ndarray]:
        _audit.check_level(level)
        graded = {row: rank for row, rank in self._ledger.audit.items() if rank is not None}
        if not graded:
            raise ValueError("There is no audit yet. Call query_audit, then teach_audit, first.")
        rows = self._engine.from_caller[list(graded)]
        return self._engine.X[rows], np.array(list(graded.values()))
