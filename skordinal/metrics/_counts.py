"""The metrics that follow from how often each true rank met each predicted one."""

import numpy as np
from scipy.special import rel_entr

from .._core import cost_matrix

_TABLE = (-2, -1)


def rank_counts(
    true: np.ndarray, predicted: np.ndarray, n_grades: int, weights: np.ndarray | None = None
) -> np.ndarray:
    """How often each true rank (row) met each predicted one, without any validation."""
    return np.bincount(true * n_grades + predicted, weights, n_grades**2).reshape(n_grades, -1)


def count_metrics(counts: np.ndarray) -> dict[str, np.ndarray]:
    """Every metric of a stack of ``rank_counts``, so that a whole run is scored in one call."""
    total = counts.sum(axis=_TABLE)
    joint = counts / total[..., None, None]
    steps = cost_matrix("absolute", counts.shape[-1])
    errors, true, predicted = (joint * steps).sum(axis=-1), joint.sum(axis=-1), joint.sum(axis=-2)
    independent = true[..., :, None] * predicted[..., None, :]

    observed, by_chance = ((table * steps**2).sum(axis=_TABLE) for table in (joint, independent))
    signs = np.sign(np.subtract.outer(*2 * [np.arange(len(steps), dtype=float)]))
    concordance = (joint * (signs @ joint @ signs.T)).sum(axis=_TABLE)
    untied = [((shares @ signs**2) * shares).sum(axis=-1) for shares in (true, predicted)]
    return {
        "mze": (counts * (steps > 0)).sum(axis=_TABLE) / total,
        "mae": (counts * steps).sum(axis=_TABLE) / total,
        "balanced_mae": np.mean(_ratio(errors, true), axis=-1, where=true > 0),
        "mutual_information": rel_entr(joint, independent).sum(axis=_TABLE).clip(0),
        "kappa": _ratio(by_chance - observed, by_chance),
        "kendall_tau": _ratio(concordance, np.sqrt(untied[0] * untied[1])).clip(-1, 1),
    }


def _ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    """0 where both are 0."""
    return top / np.where(bottom, bottom, 1)
