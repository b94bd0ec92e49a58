"""Put a column's categories on a line, by how their rows differ in the other columns."""

from dataclasses import dataclass

import numpy as np

# Share of the variance along the line that the categories must explain for it to mean something.
_MIN_EXPLAINED = 0.15
# The line replaces the indicators if it holds this share of the differences between categories...
_MIN_SHARE = 0.6
# ...and keeps every two of them this many of its deviations apart.
_MIN_SEPARATION = 0.1
# A category's mean is shrunk as if it had this many more rows at the overall mean.
_PRIOR_ROWS = 5


@dataclass(frozen=True)
class CategoryScores:
    """Each category's place on the line.

    Categories such as small, medium and large have an order that their spelling hides. With it
    the model learns one slope instead of a value for each, which takes fewer labels.
    """

    scores: np.ndarray
    suffice: bool

    def of(self, indicators: np.ndarray) -> np.ndarray:
        """Return each row's score. A filled gap has fractions for indicators."""
        return (indicators * self.scores).sum(axis=1) / np.maximum(indicators.sum(axis=1), 1)


def score_categories(indicators: np.ndarray, others: np.ndarray) -> CategoryScores | None:
    """Project the categories' means of the standardised ``others`` on their principal axis."""
    known = ~np.isnan(indicators[:, 0])
    indicators, others = indicators[known], others[known]
    counts = indicators.sum(axis=0)
    # With few rows for their width, some axis parts the categories by chance.
    if len(counts) < 3 or not others.size or len(others) < 5 * (len(counts) + others.shape[1]):
        return None
    others = others - others.mean(axis=0)
    means = indicators.T @ others / (counts[:, None] + _PRIOR_ROWS)
    _, spreads, axes = np.linalg.svd(means * np.sqrt(counts)[:, None], full_matrices=False)
    if spreads[0] ** 2 <= _MIN_EXPLAINED * np.sum((others @ axes[0]) ** 2):
        return None
    scores = means @ axes[0] * np.sqrt(len(others)) / spreads[0]
    scores *= np.sign(scores[np.abs(scores).argmax()])  # The axis has no sign of its own.
    return CategoryScores(
        scores,
        suffice=bool(
            spreads[0] ** 2 >= _MIN_SHARE * np.sum(spreads**2)
            and np.diff(np.sort(scores)).min() >= _MIN_SEPARATION
        ),
    )
