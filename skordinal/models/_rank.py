"""Learn tags from a stream of chunks, and rank them for test rows, keeping only running sums."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils import gen_batches

from ..metrics import METRICS, evaluate_stream, metrics_by_row
from ..multilabel import RECOMMENDED, MLRPAClassifier, top_labels
from ..tables import write_table
from ._rank_sources import Source

_MAX_SCORES = 2**21
# Past this share of rows with no tag, z-scores mislead: they always put some tag on top.
_MANY_UNTAGGED = 0.2
_FEW_TAGS = 3


@dataclass
class Tally:
    """Running sums from which the metrics follow."""

    n_rows: int = 0
    n_ranked: int = 0
    sums: np.ndarray = field(default_factory=lambda: np.zeros(len(METRICS)))
    n_hits: int = 0
    n_predicted_or_true: int = 0
    n_new_tags: int = 0

    def add(self, by_row: np.ndarray) -> None:
        self.n_ranked += int((~np.isnan(by_row[:, 0])).sum())
        self.sums += np.nansum(by_row, axis=0)

    def metrics(self) -> dict[str, float]:
        if not self.n_ranked:
            return {}
        means = dict(zip(METRICS, self.sums / self.n_ranked, strict=True))
        if self.n_predicted_or_true:
            means["micro_f1"] = 2 * self.n_hits / self.n_predicted_or_true
        return means


def learn(source: Source, *, setting: str, seed: int) -> tuple[MLRPAClassifier, Tally]:
    """One pass. With no test rows, it is in file order and each row is scored first."""
    raw = source.untagged_share > _MANY_UNTAGGED or len(source.tags) <= _FEW_TAGS
    model = MLRPAClassifier()
    if setting != "paper":
        model.set_params(**RECOMMENDED, dtype="float32", threshold="raw" if raw else "zscore")
    if setting == "exact":
        model.set_params(step="exact", C=10)
    tally, generator = Tally(), np.random.default_rng(seed)
    for X, Y, *_ in source.train:
        tally.n_rows += X.shape[0]
        if source.test is None:
            tally.add(evaluate_stream(model, X, Y).to_numpy())
        else:  # files are often sorted by topic, and the last topic would be favoured
            rows = generator.permutation(X.shape[0])
            model.partial_fit(X[rows], Y[rows])
    return model, tally


def rank(model: MLRPAClassifier, source: Source, out: Path, k: int) -> Tally:
    """Write each test row with its ``k`` best tags and its predicted tags, and score them."""
    tally = Tally()
    write_table(out, _ranked(model, source, k, tally))
    return tally


def _ranked(model: MLRPAClassifier, source: Source, k: int, tally: Tally) -> Iterator[pd.DataFrame]:
    tags = np.array(source.tags, dtype=object)
    for X, Y, shown, n_new_tags in source.test or ():
        assert shown is not None
        tally.n_rows += len(shown)
        tally.n_new_tags += n_new_tags
        for rows in gen_batches(len(shown), max(1, _MAX_SCORES // len(tags))):
            scores = model.decision_function(X[rows])
            predicted = scores > 0
            if Y is not None:
                truth = sparse.csr_array(Y[rows])
                tally.add(metrics_by_row(truth, scores))
                tally.n_hits += int(predicted[truth.nonzero()].sum())
                tally.n_predicted_or_true += int(predicted.sum()) + truth.nnz
            counts = predicted.sum(axis=1)
            best = tags[top_labels(scores, max(k, counts.max()))]
            added = {f"top_tag_{place + 1}": best[:, place] for place in range(min(k, len(tags)))}
            joined = [
                source.separator.join(row[:count]) for row, count in zip(best, counts, strict=True)
            ]
            # The results of an earlier run are replaced.
            stale = shown.columns.str.fullmatch(r"top_tag_\d+|predicted_tags")
            yield shown.iloc[rows, ~stale].assign(**added, predicted_tags=joined)
