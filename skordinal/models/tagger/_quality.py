"""How well rows were tagged, as running sums."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy import sparse

from ...metrics import METRICS, metrics_by_row
from ...multilabel import top_labels
from ._names import Names


@dataclass
class Quality:
    """``n_ranked`` of ``n_rows`` have some of the known tags, but not all."""

    n_rows: int = 0
    n_ranked: int = 0
    #: Uses of tags that the model does not know, which are left out.
    n_new_tags: int = 0
    n_hits: int = 0
    n_predicted: int = 0
    n_true: int = 0
    _sums: np.ndarray = field(default_factory=lambda: np.zeros(len(METRICS)), repr=False)

    def add(self, truth: Any, scores: np.ndarray) -> None:
        """Count rows whose scores are positive for the tags predicted."""
        truth, predicted = sparse.csr_array(truth), scores > 0
        if len(scores) and scores.shape[1] > 1:
            self.add_ranks(metrics_by_row(truth, scores))
        else:
            self.n_rows += len(scores)
        self.n_hits += int(predicted[truth.nonzero()].sum())
        self.n_predicted += int(predicted.sum())
        self.n_true += truth.nnz

    def add_named(self, tags: Sequence[Any], scores: np.ndarray, classes: np.ndarray) -> None:
        """The same for a list of tags a row. None is a row whose tags are not known."""
        rows = [row for row in tags if row is not None]
        truth = Names(classes.tolist(), []).matrix(rows)
        self.add(truth, scores[np.array([row is not None for row in tags], bool)])
        self.n_rows += len(tags) - len(rows)
        self.n_new_tags += sum(map(len, rows)) - truth.nnz

    def add_ranks(self, by_row: np.ndarray) -> None:
        self.n_rows += len(by_row)
        self.n_ranked += int((~np.isnan(by_row[:, 0])).sum())
        self._sums += np.nansum(by_row, axis=0)

    def metrics(self) -> dict[str, float]:
        """Those that the rows allow."""
        means = dict(zip(METRICS, (self._sums / max(1, self.n_ranked)).tolist(), strict=True))
        totals = {
            "micro_f1": (self.n_predicted + self.n_true) / 2,
            "precision": self.n_predicted,
            "recall": self.n_true,
        }
        shares = {name: self.n_hits / total for name, total in totals.items() if total}
        return (means if self.n_ranked else {}) | shares


def above_zero(scores: np.ndarray, classes: np.ndarray) -> list[list[Any]]:
    """Each row's predicted tags, the likeliest first."""
    counts = (scores > 0).sum(axis=1)
    best = classes[top_labels(scores, counts.max(initial=1))]
    return [row[:count].tolist() for row, count in zip(best, counts, strict=True)]
