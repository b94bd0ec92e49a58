"""A grader's fitted parts and parameters as plain values and arrays, and back."""

import os
from numbers import Integral
from typing import Any

import numpy as np

from .. import ordinal
from .._core import GradeScale
from ..active import Predictor, Space
from ..features import Featuriser
from ._plain_columns import PlainColumns


def stored_predictor(predictor: Predictor) -> dict[str, Any]:
    if predictor.space.has_pipeline or not hasattr(predictor.model, "stored"):
        raise ValueError(
            "Only the default estimator or GPORClassifier, outside a pipeline, can be saved as a "
            "model file. Pickle this one instead."
        )
    return {
        "grades": predictor.scale.grades.tolist(),
        "costs": predictor.costs,
        "featuriser": predictor.featuriser._stored(),
        "scaler": predictor.space.scaler.stored(),
        "model": predictor.model.stored(),
    }


def restored_predictor(stored: dict[str, Any], parameters: dict[str, Any]) -> Predictor:
    featuriser: Any
    if "plain_columns" in stored["featuriser"]:
        featuriser = PlainColumns(
            stored["featuriser"]["plain_columns"], stored["featuriser"].get("summaries")
        )
        n_features = len(featuriser.names)
    else:
        featuriser = Featuriser._restore(stored["featuriser"], **parameters)
        n_features = featuriser.set_output(transform="default").blocks_[-1].stop
    space = Space.scaled_by(ordinal.restore(stored["scaler"]), n_features)
    model, scale = ordinal.restore(stored["model"]), GradeScale(stored["grades"])
    # Parts that do not fit together must fail now, as damage, and not on the user's rows.
    if model.predict_proba(space.transform(np.zeros((1, n_features)))).shape != (1, len(scale)):
        raise ValueError("The model has another number of grades than its scale.")
    return Predictor(model, scale, stored["costs"], space, featuriser)


def stored_parameters(parameters: dict[str, Any]) -> dict[str, Any]:
    """Those of a grader or a tagger, with a pretrained model as its name. The judge is not here."""
    seed = parameters["random_state"]
    plain = {
        name: value for name, value in parameters.items() if name not in ("estimator", "judge")
    }
    plain["random_state"] = seed if isinstance(seed, Integral) else 0
    for name in plain.keys() & {"text_model", "picture_model"}:
        model: Any = getattr(plain[name], "model", plain[name])
        plain[name] = model and os.fspath(model)
    return {name: _plain(value) for name, value in plain.items()}


def _plain(value: Any) -> Any:
    if hasattr(value, "keys") and not hasattr(value, "dtype"):
        return {str(key): _plain(value[key]) for key in value}
    if np.iterable(value) and not isinstance(value, str):
        return list(map(_plain, value))
    return value
