"""How well rows were tagged, as running sums."""

from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
from scipy import sparse

from ...metrics import METRICS, metrics_by_row


@dataclass(frozen=True, eq=False)
class Quality:
    """Counts over some tagged rows. Those of further rows can be added with ``+``.

    ``n_ranked`` of the ``n_rows`` have some of the known tags, but not all.
    """

    n_rows: int = 0
    n_ranked: int = 0
    #: Uses of tags that the model does not know, which are left out.
    n_new_tags: int = 0
    n_hits: int = 0
    n_predicted: int = 0
    #: For each tag, the rows that have it and the rows that say nothing of it.
    uses: Any = 0
    gaps: Any = 0
    #: The sum of each of the ranking's metrics.
    sums: Any = 0

    @classmethod
    def of(cls, Y: sparse.csr_array, unknown: sparse.csr_array, scores: np.ndarray) -> Self:
        """Judge each row on the tags of which it speaks. A positive score is a prediction."""
        predicted, blocks = scores > 0, [(Y, scores)]
        if unknown.nnz:
            predicted[unknown.nonzero()] = False
            patterns, groups = np.unique(unknown.toarray() == 0, axis=0, return_inverse=True)
            parts = ((groups == group, known) for group, known in enumerate(patterns))
            blocks = [(Y[rows][:, tags], scores[rows][:, tags]) for rows, tags in parts]
        ranked = [metrics_by_row(*block) for block in blocks if block[1][:, 1:].size]
        by_row = np.vstack([np.zeros((0, len(METRICS))), *ranked])
        return cls(
            n_rows=len(scores),
            n_ranked=int((~np.isnan(by_row[:, 0])).sum()),
            n_hits=int(predicted[Y.nonzero()].sum()),
            n_predicted=int(predicted.sum()),
            uses=Y.sum(axis=0),
            gaps=unknown.sum(axis=0),
            sums=np.nansum(by_row, axis=0),
        )

    def __add__(self, other: Self) -> Self:
        return type(self)(*(getattr(self, f.name) + getattr(other, f.name) for f in fields(self)))

    def metrics(self) -> dict[str, float]:
        """Return those that the rows allow."""
        n_true = int(np.sum(self.uses))
        totals = {
            "micro_f1": (self.n_predicted + n_true) / 2,
            "precision": self.n_predicted,
            "recall": n_true,
        }
        shares = {name: self.n_hits / total for name, total in totals.items() if total}
        if not self.n_ranked:
            return shares
        return dict(zip(METRICS, (self.sums / self.n_ranked).tolist(), strict=True)) | shares

    def constant_f1(self) -> float:
        """Return the best micro-F1 that the same tags for every row would have."""
        uses, n_known = np.atleast_1d(self.uses, self.n_rows - self.gaps)
        order = np.argsort(-uses / n_known.clip(1))
        totals = n_known[order].cumsum() + uses.sum()
        return float((2 * uses[order].cumsum() / totals.clip(1)).max())
