import numpy as np
import pytest

from skordinal.ordinal._answers import Answers
from skordinal.ordinal._gp.calibration import NO_EVIDENCE, forecast_evidence, variance_factor
from skordinal.ordinal._gp.model import GPORModel


@pytest.mark.parametrize("factor", [0.5, 1, 2])
def test_the_factor_that_made_the_answers_is_recovered(factor):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(4000, 2))
    fit = GPORModel(4).taught(X, Answers.of(range(8), np.digitize(X[:8, 0], [-1, 0, 1])), 0).fitted
    mean, variance = fit.latent(X)
    ranks = np.digitize(rng.normal(mean, np.sqrt(factor * variance)), fit.prior.cuts)
    evidence = forecast_evidence(fit, X, Answers.of(range(4000), ranks))
    assert variance_factor(evidence) == pytest.approx(factor, rel=0.15)


def test_no_evidence_changes_nothing():
    assert variance_factor(NO_EVIDENCE) == pytest.approx(1)
