"""GPOR as release 0.1 stored it, with one setting of the hyperparameters."""

from typing import Any

import numpy as np

from ..ordinal.gpor import model
from ..ordinal.gpor.hyperprior import Hyperprior
from ..ordinal.gpor.intervals import cuts_by_width
from ..ordinal.gpor.layout import Layout
from ..ordinal.gpor.prior import Sizes
from ..ordinal.gpor.storage import resumed


class GPORModel(model.GPORModel):
    """Turns into today's model as it is unpickled."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        fit = state["fitted"]
        if fit is not None and "posterior" in vars(fit):
            prior, sites = vars(fit.posterior.prior), fit.sites
            numbers = upgraded(prior | vars(sites) | {"n_tuned": fit.n_tuned}, prior["n_grades"])
            hyperprior = Hyperprior(prior["n_grades"], Layout.of(sites.X))
            fit = resumed(numbers, hyperprior, sites.X, sites.answers, sites.weights)
        vars(self).update(state, fitted=fit)
        object.__setattr__(self, "__class__", model.GPORModel)


def upgraded(numbers: dict[str, Any], n_grades: int) -> dict[str, Any]:
    """A model's ``numbers``, with that one setting as a mixture of one member."""
    offsets, unit = np.array(numbers["offsets"], float), (n_grades / 3) ** 2
    medians, n_features = [0.7 * unit, 0.6 * unit, 0.7, 0.18 * unit], len(offsets) - 4
    linear, smooth, sharpness, noise = medians * np.exp([1.5, 1.3, 1.1, 2.0] * offsets[:4])
    member = numbers | {
        "sizes": Sizes(linear, 0, smooth, 1, noise, sharpness, 0),
        "relevances": np.exp(1.5 * min(1, 64 / n_features) ** 0.5 * offsets[4:]) / n_features,
        "cuts": cuts_by_width(n_grades) @ np.exp(numbers["log_widths"]),
    }
    return numbers | {"members": [member], "position": []}
