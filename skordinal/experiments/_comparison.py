"""The outcome of a comparison."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from ..tables import guarded
from . import _statistics
from ._protocol import TIMES
from ._runner import tidy
from ._store import Store, write_atomically
from ._task import Failure

_STEP = ["dataset", "strategy", "split", "step", "n_labels"]


class Comparison:
    """The learning curves of a comparison. Made by ``compare`` and ``load_comparison``.

    Attributes
    ----------
    results : DataFrame
        A row per ``dataset``, ``strategy``, ``split`` and ``step``, with ``n_labels`` and the
        test ``mae``, ``mze`` and ``mutual_information``. Step 0 has only the starting rows.
    timings : DataFrame
        For the same rows, the CPU time of the query, of updating the model and of predicting.
        These alone differ from one run of a comparison to the next.
    failures : list
        The runs that failed, each with its ``key``, ``error`` and ``traceback``.

    Examples
    --------
    >>> from skordinal.experiments import compare
    >>> comparison = compare("balance-scale", ["usms", "random"], repeats=1, budget=5)
    >>> comparison.aulc().shape
    (5, 2)
    """

    def __init__(self, rows: pd.DataFrame, failures: Sequence[Failure] = ()) -> None:
        if rows.empty:
            rows = pd.DataFrame(columns=[*_STEP, *_statistics.METRICS, *TIMES])
        # Runs are made split by split, but read strategy by strategy.
        rows = rows.sort_values(
            ["dataset", "strategy"],
            key=lambda names: names.factorize()[0],
            kind="stable",
            ignore_index=True,
        )
        self.results = rows.drop(columns=TIMES)
        self.timings = rows[_STEP + TIMES]
        self.failures = list(failures)

    def aulc(self, metric: str = "mae") -> pd.DataFrame:
        """Areas under the learning curves: a row per dataset and split, a column per strategy."""
        return _statistics.areas(_statistics.complete(self.results), self._checked(metric))

    def average_ranks(self, metric: str = "mae") -> pd.Series:
        """Each strategy's rank by mean AULC, averaged over the datasets. 1 is best."""
        return _statistics.average_ranks(self._losses(metric))

    def wilcoxon(self, metric: str = "mae", *, reference: str | None = None) -> pd.DataFrame:
        """Signed-rank tests of the AULC of ``reference``, by default the first strategy.

        A row per dataset and rival gives ``p``, and the ``outcome`` for ``reference`` at the
        0.05 level: win, tie or loss. ``p_holm`` and ``outcome_holm`` are corrected for all rows.
        """
        losses = self._losses(metric)
        reference = losses.columns[0] if reference is None else reference
        if reference not in losses:
            raise ValueError(f"Choose a reference among {list(losses)}; got {reference!r}.")
        return _statistics.paired_tests(losses, reference)

    def labels_needed(self, mae: float | None = None) -> pd.DataFrame:
        """The labels at which each mean curve first reaches ``mae``, or NaN if it never does.

        By default, each dataset's target is the highest final MAE of any strategy.
        """
        return _statistics.labels_needed(_statistics.complete(self.results), mae)[1]

    def _among(self, labels: Mapping[str, str]) -> "Comparison":
        """Only the strategies that ``labels`` maps, in its order and under their new names."""
        rows = self.results.join(self.timings[TIMES])
        parts = [rows[rows["strategy"] == old].assign(strategy=new) for old, new in labels.items()]
        return Comparison(pd.concat(parts))

    def _losses(self, metric: str) -> pd.DataFrame:
        return self.aulc(metric) * _statistics.loss_sign(metric)

    def _checked(self, metric: str) -> str:
        metrics = list(self.results.columns.drop(_STEP))
        if metric not in metrics:
            raise ValueError(f"Choose a metric among {metrics}; got {metric!r}.")
        return metric


def load_comparison(folder: str | os.PathLike[str]) -> Comparison:
    """Open the folder of a comparison, finished or not, without running anything.

    Parameters
    ----------
    folder : path
        The ``out`` of ``compare``.

    Returns
    -------
    Comparison
        The finished runs among those last asked for.

    Examples
    --------
    >>> import tempfile
    >>> from skordinal.experiments import compare, load_comparison
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     made = compare("balance-scale", ["random"], repeats=1, budget=2, out=folder)
    ...     load_comparison(folder).results.equals(made.results)
    True
    """
    rows = tidy(Store(folder).read())
    if not rows.empty and not set(_STEP) <= set(rows):
        raise ValueError(f"{folder} holds an experiment, but not a comparison of strategies.")
    return Comparison(rows)


def write_csv(comparison: Comparison, out: str | os.PathLike[str]) -> None:
    """Write ``results.csv`` and ``timings.csv``."""
    for name, frame in [("results", comparison.results), ("timings", comparison.timings)]:
        # A spreadsheet would run a name that starts like a formula.
        safe = {
            column: frame[column].astype("category").map(guarded, na_action="ignore")
            for column in ("dataset", "strategy")
        }
        write_atomically(Path(out) / f"{name}.csv", frame.assign(**safe).to_csv(index=False))
