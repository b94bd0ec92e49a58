import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, stats

from skordinal.ordinal import grade_probabilities
from skordinal.ordinal.gpor.intervals import (
    FAR,
    edge_derivatives,
    grade_moments,
    interval_moments,
    mixed,
)


def moments(*numbers):
    return np.ravel(interval_moments(*(np.array([float(number)]) for number in numbers)))


def integrated(mean, variance, low, high):
    """log mass, mean and variance of a truncated normal, by quadrature around its peak."""
    deviation, peak = variance**0.5, np.clip(mean, low, high)
    reach = 40 * deviation / max(4, abs(peak - mean) / deviation)

    def integral(power):
        def density(step):
            return step**power * np.exp(-step * (step + 2 * (peak - mean)) / (2 * variance))

        return integrate.quad(density, max(low - peak, -reach), min(high - peak, reach))[0]

    mass, first, second = map(integral, range(3))
    log_mass = np.log(mass) + stats.norm.logpdf(peak, mean, deviation)
    return log_mass, peak + first / mass, second / mass - (first / mass) ** 2


@given(
    mean=st.floats(-60, 60),
    variance=st.floats(0.05, 50),
    interval=st.sampled_from([(-FAR, -0.5), (-0.5, 0.5), (0.1, 0.2), (-1, 3), (2, FAR)]),
)
def test_moments_equal_numerical_integration(mean, variance, interval):
    log_mass, slope, curvature = moments(mean, variance, *interval)
    ours = log_mass, mean + variance * slope, variance - variance**2 * curvature
    assert ours == pytest.approx(integrated(mean, variance, *interval), rel=1e-5, abs=1e-6)


def test_the_whole_line_and_an_empty_interval_move_nothing():
    assert moments(3, 2, -FAR, FAR).tolist() == [0, 0, 0]
    assert moments(3, 2, 1, 1).tolist() == [-np.inf, 0, 0]


def test_grade_probabilities_are_interval_masses_in_both_tails():
    cuts, mean = np.array([-1.0, 0.0, 2.0]), np.array([-9.0, 0.0, 0.3, 11.0])
    edges = np.r_[-FAR, cuts, FAR]
    expected = [[np.exp(moments(m, 0.5, *edges[k : k + 2])[0]) for k in range(4)] for m in mean]
    np.testing.assert_allclose(grade_probabilities(mean, np.full(4, 0.5), cuts), expected)


def test_mixing_neighbouring_intervals_gives_their_union():
    log_mass, *rest = grade_moments(np.array([0.3]), np.array([2.0]), np.array([-1, 0.0, 1.5]))
    mass, *rest = np.ravel(mixed(np.exp(log_mass), *rest))
    assert [np.log(mass), *rest] == pytest.approx(moments(0.3, 2, -1, 1.5))


def test_edge_derivatives_equal_finite_differences():
    rng = np.random.default_rng(0)
    mean, variance, weights = rng.normal(size=12), rng.uniform(0.2, 2, 12), rng.uniform(1, 2, 12)
    low = rng.integers(4, size=12)
    high = np.minimum(low + rng.integers(2, size=12), 3)
    edges = np.array([-FAR, -1, 0.2, 1, FAR])

    def total(edges):
        return weights @ interval_moments(mean, variance, edges[low], edges[high + 1])[0]

    def derivatives(edges):
        return edge_derivatives(edges, mean, variance, low, high, weights)

    gradient, hessian = derivatives(edges)
    for k, step in enumerate(1e-6 * np.eye(5)):
        assert gradient[k] == pytest.approx((total(edges + step) - total(edges - step)) / 2e-6)
        change = (derivatives(edges + step)[0] - derivatives(edges - step)[0]) / 2e-6
        np.testing.assert_allclose(-hessian[k], change, atol=1e-6)
