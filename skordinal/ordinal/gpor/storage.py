"""A fit as plain numbers: all of it, to go on learning, or only what predicting needs."""

from dataclasses import fields, replace
from typing import Any

import numpy as np

from ..._core import Answers
from .chain import Draw
from .fit import Fit
from .habits import USUAL_HABITS
from .hyperprior import Hyperprior
from .inference import Sites
from .layout import Layout
from .posterior import Posterior
from .prior import Prior, Sizes

_PRIOR = ("sizes", "relevances", "cuts", "habits")
_SITES = ("precision", "target")


def numbers_of(fit: Fit) -> dict[str, Any]:
    """What ``resumed`` cannot work out from the answers, as lists."""
    members = [
        {name: values.tolist() for name, values in (_of(p, _PRIOR) | _of(s, _SITES)).items()}
        for p, s in fit.draws
    ]
    return {"members": members, "position": fit.position.tolist(), "n_tuned": fit.n_tuned}


def resumed(
    numbers: dict[str, Any],
    hyperprior: Hyperprior,
    X: np.ndarray,
    answers: Answers,
    weights: np.ndarray,
) -> Fit:
    """The fit that gave ``numbers``, from its answers about the rows ``X`` in turn."""
    if "members" not in numbers:
        from ..._released._gpor import upgraded

        numbers = upgraded(numbers, hyperprior.n_grades)
    points = hyperprior.layout.points(X, answers.rows, answers.annotator)
    draws = [
        Draw(
            replace(_prior(member, hyperprior.layout), trusted=hyperprior.trusted),
            Sites(points, answers, weights, *(np.array(member[name], float) for name in _SITES)),
        )
        for member in numbers["members"]
    ]
    return Fit.of(draws, np.array(numbers["position"], float), numbers["n_tuned"])


def arrays_of(fit: Fit) -> dict[str, Any]:
    """What ``predictor`` needs. Of the answers, that is the rows of the basis."""
    return {
        "layout": _of(fit.prior.layout, tuple(field.name for field in fields(Layout))),
        "basis": fit.posteriors[0].basis.X,
        "members": [_of(p.prior, _PRIOR) | _of(p, ("weights", "shrink")) for p in fit.posteriors],
    }


def predictor(arrays: dict[str, Any]) -> Fit:
    """A fit that predicts as the stored one did, and knows no answers."""
    layout = Layout(**arrays["layout"])
    basis = layout.points(arrays["basis"])
    posteriors = tuple(
        Posterior(_prior(member, layout), basis, member["weights"], member["shrink"])
        for member in arrays["members"]
    )
    blank = Fit.blank(Hyperprior(posteriors[0].prior.n_grades, layout))
    return replace(blank, posteriors=posteriors, sites=blank.sites * len(posteriors))


def _of(holder: object, names: tuple[str, ...]) -> dict[str, np.ndarray]:
    return {name: np.asarray(getattr(holder, name)) for name in names}


def _prior(member: dict[str, Any], layout: Layout) -> Prior:
    sizes, relevances, cuts, habits = (np.array(member[name], float) for name in _PRIOR)
    habits = habits.reshape(-1, len(USUAL_HABITS))
    return Prior(layout, Sizes(*sizes.tolist()), relevances, cuts, habits)
