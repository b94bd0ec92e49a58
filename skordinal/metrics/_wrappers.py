"""Look inside pipelines, searches, calibrators and ensembles."""

from typing import Any

from sklearn.pipeline import Pipeline


def found_within(estimator: Any, name: str) -> list[Any]:
    """The values of an attribute: the estimator's own, or those of the predictors that it wraps."""
    if isinstance(estimator, Pipeline):
        return found_within(estimator[-1], name)
    if hasattr(estimator, "best_estimator_"):
        return found_within(estimator.best_estimator_, name)
    if isinstance(estimator, list | tuple):
        return [value for part in estimator for value in found_within(part, name)]
    if not hasattr(estimator, "predict"):
        return []
    if (value := getattr(estimator, name, None)) is not None:
        return [value]
    has_parameters = hasattr(estimator, "get_params") and not isinstance(estimator, type)
    return (
        found_within(list(estimator.get_params(deep=False).values()), name)
        if has_parameters
        else []
    )
