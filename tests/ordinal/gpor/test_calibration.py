import numpy as np
import pytest

from skordinal._core import Answers
from skordinal.ordinal.gpor.calibration import forecast, no_forecasts, variance_factor
from skordinal.ordinal.gpor.model import GPORModel


@pytest.mark.parametrize("factor", [0.5, 1, 2])
def test_the_factor_that_made_the_answers_is_recovered(factor):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(4000, 2))
    fit = GPORModel(4).taught(X, Answers.of(range(8), np.digitize(X[:8, 0], [-1, 0, 1])), 0).fitted
    mean, variance = fit.latent(X)
    ranks = np.digitize(rng.normal(mean, np.sqrt(factor * variance)), fit.prior.cuts)
    forecasts = forecast(fit, X, Answers.of(range(4000), ranks))
    forecasts[:, 2] = len(forecasts)  # so that each counts in full
    assert variance_factor(forecasts) == pytest.approx(factor, rel=0.15)


def test_no_evidence_changes_nothing():
    assert variance_factor(no_forecasts()) == variance_factor(no_forecasts(5)) == pytest.approx(1)


def test_a_withdrawn_answer_takes_only_its_own_forecast_away():
    rng = np.random.default_rng(0)
    X, answers = rng.normal(size=(12, 2)), Answers.of(range(12), rng.integers(3, size=12))
    model = GPORModel(3)
    for n_known in range(12):
        model = model.taught(X, answers[: n_known + 1], n_known)
    kept = np.arange(12) != 5
    assert model.forecasts[:, 2].tolist() == list(range(12))
    np.testing.assert_array_equal(
        model.taught(X, answers[kept], 0).forecasts, model.forecasts[kept]
    )
