"""What scores come to: tags, columns of results, and a count of how many were right."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from ...multilabel import top_labels
from ...tables import tag_cell
from ._given import Given
from ._names import Names
from ._quality import Quality


def above_zero(scores: np.ndarray, classes: np.ndarray) -> list[list[Any]]:
    """Each row's predicted tags, the likeliest first."""
    counts = (scores > 0).sum(axis=1)
    best = classes[top_labels(scores, counts.max(initial=1))]
    return [row[:count].tolist() for row, count in zip(best, counts, strict=True)]


def result_frame(
    tagger: Any, scores: np.ndarray, top: int, probabilities: bool, separator: str | None
) -> pd.DataFrame:
    names = tagger.classes_.astype(str).astype(object)
    best = names[top_labels(scores, top)]
    results = {f"top_tag_{place}": tags for place, tags in enumerate(best.T, 1)}
    results["predicted_tags"] = [tag_cell(row, separator) for row in above_zero(scores, names)]
    if probabilities:
        chances = expit(scores + logit(tagger.threshold_)).round(3)
        results |= {f"tag_probability_{tag}": p for tag, p in zip(names, chances.T, strict=True)}
    return pd.DataFrame(results)


def count_given(quality: Quality, given: Given, scores: np.ndarray, classes: np.ndarray) -> None:
    """Count rows by the tags that were given for them."""
    Y, unknown = given.matrices(Names(classes.tolist(), []))
    count_known(quality, Y, unknown, scores[given.is_tagged])
    quality.n_rows += len(scores) - Y.shape[0]
    quality.n_new_tags += sum(map(len, given.tagged)) - Y.nnz


def count_known(quality: Quality, Y: Any, unknown: Any, scores: np.ndarray) -> None:
    """Count each row on the tags of which it speaks."""
    if not unknown.nnz:
        return quality.add(Y, scores)
    patterns, groups = np.unique(unknown.toarray() == 0, axis=0, return_inverse=True)
    for group, known in enumerate(patterns):
        rows, tags = np.flatnonzero(groups == group), np.flatnonzero(known)
        quality.add(Y[rows][:, tags], scores[np.ix_(rows, tags)])
