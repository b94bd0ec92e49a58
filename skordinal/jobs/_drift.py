"""Whether added rows are unlike the others."""

import numpy as np
import pandas as pd

from ..tables import NumberFormat, folded

_SAMPLE = 2000
_FEWEST = 10
#: A difference counts if this share of one group would have to change to match the other,
#: and if it is this unlikely to be chance in any of the columns.
_DISTANCE, _CHANCE = 0.25, 0.01
_MOST_CATEGORIES = 50


def unlike_columns(
    cells: pd.DataFrame, embeddings: np.ndarray | None, is_new: np.ndarray
) -> list[str]:
    rng = np.random.default_rng(0)
    old, new = (rng.permutation(np.flatnonzero(mask))[:_SAMPLE] for mask in (~is_new, is_new))
    if min(len(old), len(new)) < _FEWEST:
        return []
    sample = cells.iloc[np.concatenate([old, new])]
    tests = {name: _of_cells(list(map(folded, sample[name])), len(old)) for name in sample}
    if embeddings is not None:
        # Half of the rows find the direction in which the groups differ, and half test it.
        direction = embeddings[new[::2]].mean(axis=0) - embeddings[old[::2]].mean(axis=0)
        tests["their embeddings"] = _of_numbers(
            *(embeddings[at[1::2]] @ direction for at in (old, new))
        )
    return [
        name for name, (gap, p) in tests.items() if gap > _DISTANCE and p * len(tests) < _CHANCE
    ]


def _of_cells(cells: list[str], n_old: int) -> tuple[float, float]:
    from scipy.stats import chi2_contingency

    codes, values = pd.factorize(np.array(cells, dtype=object))
    if len(set(cells[:n_old])) <= min(_MOST_CATEGORIES, n_old // 2):
        # Values that only the added rows have are one category.
        codes = np.minimum(codes, codes[:n_old].max() + 1)
        counts = np.array(
            [np.bincount(p, minlength=codes.max() + 1) for p in np.split(codes, [n_old])]
        )
        shares = counts / counts.sum(axis=1, keepdims=True)
        return np.abs(shares[0] - shares[1]).sum() / 2, chi2_contingency(counts).pvalue
    numbers = NumberFormat.of(list(values)).read(list(values))[codes]
    if np.isfinite(numbers).mean() < 0.5:
        numbers = np.array(list(map(len, cells)), dtype=float)
    return _of_numbers(*np.split(np.nan_to_num(numbers, nan=-np.inf), [n_old]))


def _of_numbers(old: np.ndarray, new: np.ndarray) -> tuple[float, float]:
    from scipy.stats import ks_2samp

    test = ks_2samp(old, new, method="asymp")
    return test.statistic, test.pvalue
