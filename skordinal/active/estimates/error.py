"""The error on the unlabelled rows: what the model expects, corrected by its record."""

import numpy as np
from scipy.special import betaincinv

from ..._core import cost_matrix
from .evidence import Evidence
from .result import Estimate, Interval

#: An estimate is as sure as a mean of its checks would be, with this many more.
_HEAD_START = 14.0
#: Few answers flatter a model. So it is judged as if this many more had been blind guesses.
_GUESSES = 1.5
#: Errors of several grades are rare, and the model knows less of them than of being right or wrong.
_FAR_MISSES = 1.5


def estimate_error(evidence: Evidence, level: float) -> Estimate:
    n_labels, top = len(evidence.answers), evidence.n_grades - 1
    distances, misses = cost_matrix("absolute", top + 1), cost_matrix(None, top + 1)
    if evidence.caveat is not None:
        blind = Estimate(n_labels, _blind(distances), 1 - _blind(misses))
        return blind._replace(
            level=level,
            mae_interval=(0.0, float(top)),
            accuracy_interval=(0.0, 1.0),
            caveat=evidence.caveat,
        )
    if not evidence.n_rest:
        perfect = Estimate(n_labels, 0.0, 1.0)
        return perfect._replace(level=level, mae_interval=(0.0, 0.0), accuracy_interval=(1.0, 1.0))

    wrong, wrong_variance = _mean_loss(evidence, misses)
    mae, mae_variance = _mean_loss(evidence, distances)
    mae = float(np.clip(mae, wrong, wrong * top))  # Each mistake is 1 to `top` grades off.
    shares = evidence.rest.mean(axis=0)
    constant = int((shares @ distances).argmin())
    return Estimate(n_labels, mae, 1 - wrong)._replace(
        level=level,
        mae_interval=interval(mae, mae_variance * _FAR_MISSES ** (top > 1), level, top),
        accuracy_interval=interval(1 - wrong, wrong_variance, level),
        constant_grade=evidence.engine.scale.grades[constant].item(),
        constant_mae=float(shares @ distances[constant]),
        commonest_grade=evidence.engine.scale.grades[shares.argmax()].item(),
        constant_accuracy=float(shares.max()),
    )


def interval(mean: float, variance: float, level: float, top: float = 1) -> Interval:
    """The central interval of the beta distribution on 0 to ``top`` with these moments."""
    if not top:
        return 0.0, 0.0
    share = np.clip(mean / top, 1e-6, 1 - 1e-6)
    size = max(share * (1 - share) * top**2 / max(variance, 1e-12) - 1, 1)
    tail = (1 - level) / 2
    # Half a case on each side, as in Jeffreys' interval, keeps it open near the ends.
    low, high = top * betaincinv(share * size + 0.5, (1 - share) * size + 0.5, [tail, 1 - tail])
    return float(min(low, mean)), float(max(high, mean))


def _blind(losses: np.ndarray) -> float:
    """The least mean loss if all grades are equally likely."""
    return float(losses.mean(axis=0).min())


def _mean_loss(evidence: Evidence, losses: np.ndarray) -> tuple[float, float]:
    """The mean loss on the unlabelled rows, and the variance of that estimate."""
    checks, n_checks = evidence.checks, evidence.checks.weights.sum()
    expected, scatter = (part.mean() for part in _moments(evidence, evidence.rest, losses))
    foretold, _ = _moments(evidence, checks.forecasts, losses)
    surprises = losses[checks.ranks, evidence.decided(checks.forecasts)] - foretold
    mean = max(expected + checks.weights @ surprises / (evidence.trust + n_checks), expected / 4)
    # On clean grades the guesses would be most of the error, so they at most add half of it.
    mean += min((_blind(losses) - mean) * _GUESSES / (_GUESSES + evidence.n_answers), mean / 2)
    mean = float(min(mean, losses.max()))
    # A model that is wrong more often than it expects has also understated its scatter.
    scatter = max(scatter, mean * (1 - mean))
    # Chosen rows are poor checks, but they have still taught the model.
    size = min(_HEAD_START, evidence.trust) + n_checks + (len(checks.rows) - n_checks) / 8
    return mean, float(scatter * (1 / size + 1 / evidence.n_rest))


def _moments(
    evidence: Evidence, proba: np.ndarray, losses: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The mean and variance of each row's loss, if its grade has these probabilities."""
    by_grade = losses.T[evidence.decided(proba)]
    mean = (proba * by_grade).sum(axis=1)
    return mean, (proba * by_grade**2).sum(axis=1) - mean**2
