import numpy as np
from brute_force import codes, likeliest, proba_of
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from skordinal.ordinal.kelmor.look_ahead import total_expected_costs


@given(st.integers(1, 300), st.integers(1, 7), st.booleans())
def test_the_compiled_loop_equals_numpy(n_rows, n_grades, absolute):
    rng, targets = np.random.default_rng(n_rows), codes(n_grades)
    outputs = rng.dirichlet(np.full(n_grades, 0.3), n_rows + 3) @ targets
    outputs, candidates = outputs[3:], outputs[:3]
    gains, chances = rng.uniform(0, 0.5, (3, n_rows)), proba_of(candidates)
    costs = np.sqrt(targets) if absolute else rng.random(targets.shape)
    own_rows, counted = np.array([-1, 0, n_rows - 1]), rng.random(n_rows) < 0.8

    moves = gains[:, None, :, None] * (targets - candidates[:, None])[:, :, None]
    after = proba_of(outputs + moves)
    row_costs = np.einsum("ck,ckur,ckur->cu", chances, after, costs.T[likeliest(after)])
    expected = (row_costs * counted * (np.arange(n_rows) != own_rows[:, None])).sum(axis=1)

    totals = total_expected_costs(
        outputs.T.copy(),
        gains * [[1], [2], [3]],
        np.array([1.0, 2.0, 3.0]),
        candidates.T.copy(),
        chances,
        counted,
        own_rows,
        costs,
    )
    assert_allclose(totals, expected, atol=1e-5 * n_rows)
