"""The outcome of a comparison."""

import copy
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..tables import guarded
from . import _across, _statistics
from ._metrics import Metric, resolve_metrics, resolve_tag_metrics
from ._names import METRICS, TAG_METRICS, published_labels
from ._predictions import NoProbabilities, Predictions
from ._protocol import TIMES
from ._runner import tidy
from ._statistics import STEP, USUAL_METRICS
from ._store import Memory, Store, write_atomically
from ._task import Failure

_RUN = STEP[:3]


class Comparison:
    """The learning curves of a comparison. Made by ``compare`` and ``load_comparison``.

    Attributes
    ----------
    results : DataFrame
        A row per ``dataset``, ``strategy``, ``split`` and ``step``, with ``n_labels`` and the
        test ``mae``, ``mze`` and ``mutual_information``, and any other metric asked for. Step 0
        has only the starting rows. With tags, the metrics are ``average_precision``,
        ``ranking_loss``, ``one_error`` and ``coverage``.
    metrics : list of str
        The metrics that were asked for, in order. A method that is given no metric takes
        ``mae`` or, with tags, ``average_precision``.
    timings : DataFrame
        For the same rows, the CPU time of the query, of updating the model and of predicting. Only
        these change if you repeat a comparison.
    failures : list
        The runs that failed, each with its ``key``, ``error`` and ``traceback``.

    Examples
    --------
    >>> from skordinal.experiments import compare
    >>> comparison = compare("balance-scale", ["usms", "random"], repeats=1, budget=5)
    >>> comparison.aulc().shape
    (5, 2)
    """

    _is_of_tags = False
    #: Where the runs' predictions are.
    _runs: Store | Memory = Memory()
    #: The title of each metric that was asked for.
    _titles: Mapping[str, str] = {name: METRICS[name] for name in USUAL_METRICS}
    #: For each column of a metric that is not a usual one, whether higher is better.
    _signs: dict[str, bool] = {}  # noqa: RUF012 (replaced, never changed)

    def __init__(self, rows: pd.DataFrame, failures: Sequence[Failure] = ()) -> None:
        if rows.empty:
            rows = pd.DataFrame(columns=[*STEP, *USUAL_METRICS, *TIMES])
        # Runs are made split by split, but read strategy by strategy.
        rows = rows.sort_values(
            ["dataset", "strategy"],
            key=lambda names: names.factorize()[0],
            kind="stable",
            ignore_index=True,
        )
        self.results = rows.drop(columns=TIMES)
        self.timings = rows[STEP + TIMES]
        self.failures = list(failures)
        self._is_of_tags = "mae" not in rows
        if self._is_of_tags:
            self._titles, self._signs = TAG_METRICS, {"average_precision": True}

    @property
    def metrics(self) -> list[str]:
        return list(self._titles)

    def higher_is_better(self, metric: str) -> bool:
        """Whether a larger value of this column of ``results`` is the better one."""
        return self._signs.get(metric, metric.startswith("mutual_information"))

    def predictions(self, dataset: str, strategy: str, split: int) -> Predictions:
        """What one run asked for, and what it predicted for the test rows at each step."""
        arrays = self._runs.arrays({"dataset": dataset, "strategy": strategy, "split": int(split)})
        if not arrays:
            raise ValueError(
                f"No predictions are kept of {strategy} on split {split} of {dataset}: there is no "
                "such run, it is of tags, or its format is 1. For more metrics than "
                f"{', '.join(USUAL_METRICS)}, run the comparison in another folder."
            )
        return Predictions(**arrays)

    def with_metrics(self, metrics: Any) -> "Comparison":
        """This comparison with more ``metrics``, as ``compare`` takes them. Nothing is run."""
        other = copy.copy(self)
        if self._is_of_tags:
            other._titles = resolve_tag_metrics(metrics)
            return other
        wanted = resolve_metrics(metrics)
        other._titles = {metric.label: metric.title for metric in wanted}
        new = [metric for metric in wanted if metric.label not in USUAL_METRICS]
        columns = {metric.label: np.full(len(self.results), np.nan) for metric in new}
        for run, rows in self.results.groupby(_RUN, sort=False).indices.items() if new else ():
            for name, values in self._scores(run, new).items():
                columns.setdefault(name, np.full(len(self.results), np.nan))[rows] = values
        other.results = self.results.assign(**columns)
        other._signs = self._signs | {
            name: metric.higher_is_better
            for metric in sorted(new, key=lambda metric: len(metric.label))
            for name in columns
            if f"{name}_".startswith(f"{metric.label}_")
        }
        return other

    def aulc(self, metric: str | None = None) -> pd.DataFrame:
        """Areas under the learning curves: a row per dataset and split, a column per strategy."""
        metric = self._or_usual(metric)
        return _statistics.areas(_statistics.complete(self._having(metric).results), metric)

    def average_ranks(self, metric: str | None = None) -> pd.Series:
        """Each strategy's rank by mean AULC, averaged over the datasets. 1 is best."""
        return _statistics.average_ranks(self._losses(metric))

    def wilcoxon(self, metric: str | None = None, *, reference: str | None = None) -> pd.DataFrame:
        """Signed-rank tests of the AULC of ``reference``, by default the first strategy.

        A row per dataset and rival gives ``p``, and the ``outcome`` for ``reference`` at the
        0.05 level: win, tie or loss. ``p_holm`` and ``outcome_holm`` are corrected for all rows.
        """
        losses = self._losses(metric)
        return _statistics.paired_tests(losses, _reference(losses, reference))

    def friedman(self, metric: str | None = None) -> _across.Friedman:
        """Friedman's test across the datasets, with the ranks and Nemenyi's critical difference."""
        return _across.friedman(self._losses(metric))

    def effect_sizes(
        self, metric: str | None = None, *, reference: str | None = None
    ) -> pd.DataFrame:
        """How far ``reference``, by default the first strategy, is ahead of each rival.

        ``ratio`` is its mean AULC divided by the rival's, as a geometric mean over the datasets.
        ``superiority`` is the share of splits that it wins, a tie counting half. ``p`` is that of
        the signed-rank test across the datasets, and ``p_holm`` is corrected for all rivals.
        """
        losses = self._losses(metric)
        return _across.effect_sizes(losses, _reference(losses, reference))

    def labels_needed(self, mae: float | None = None) -> pd.DataFrame:
        """How many labels each mean curve needs to reach ``mae``, or NaN if it never does.

        By default, each dataset's target is the highest final MAE of any strategy. With tags,
        the ranking loss takes the place of the MAE.
        """
        return _statistics.labels_needed(_statistics.complete(self.results), mae, self._error)[1]

    @property
    def _error(self) -> str:
        return "ranking_loss" if self._is_of_tags else "mae"

    def _or_usual(self, metric: str | None) -> str:
        return metric or ("average_precision" if self._is_of_tags else "mae")

    def _published(self) -> "Comparison":
        """With its strategies under the names that tables and legends show."""
        other = copy.copy(self)
        names = {"strategy": published_labels(self.results["strategy"].unique())}
        other.results, other.timings = self.results.replace(names), self.timings.replace(names)
        return other

    def _among(self, labels: Mapping[str, str]) -> "Comparison":
        """Only the strategies that ``labels`` maps, in its order and under their new names."""
        rows = self.results.join(self.timings[TIMES])
        parts = [rows[rows["strategy"] == old].assign(strategy=new) for old, new in labels.items()]
        return Comparison(pd.concat(parts))

    def _losses(self, metric: str | None) -> pd.DataFrame:
        metric = self._or_usual(metric)
        having = self._having(metric)
        return having.aulc(metric) * (-1 if having.higher_is_better(metric) else 1)

    def _having(self, metric: str) -> "Comparison":
        is_held = metric in self.results.columns.drop(STEP)
        return self if is_held else self.with_metrics({metric: metric})

    def _scores(self, run: tuple, metrics: Sequence[Metric]) -> dict[str, np.ndarray]:
        predictions = self.predictions(*run)
        try:
            return predictions.columns({metric.label: metric.of(predictions) for metric in metrics})
        except NoProbabilities:
            raise ValueError(
                f"A scorer needs probabilities, and the runs on {run[0]} have not kept theirs. "
                "Run the comparison with that metric, or `keep_probabilities=True`, in another "
                "folder."
            ) from None


def _reference(losses: pd.DataFrame, name: str | None) -> str:
    if name is not None and name not in losses:
        raise ValueError(f"Choose a reference among {list(losses)}; got {name!r}.")
    return losses.columns[0] if name is None else name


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
    store = Store(folder)
    rows = tidy(store.read())
    if not rows.empty and not set(STEP) <= set(rows):
        raise ValueError(f"{folder} holds an experiment, but not a comparison of strategies.")
    comparison, stored = Comparison(rows), store.read_metrics()
    comparison._runs = store
    # An interrupted call may have added runs since the metrics were written.
    if stored and stored["runs"] == _listed_runs(comparison):
        comparison.results = comparison.results.assign(**stored["columns"])
        comparison._titles, comparison._signs = stored["titles"], stored["higher_is_better"]
    return comparison


def write_metrics(comparison: Comparison, store: Store) -> None:
    """Keep the values of the metrics, since a scorer cannot be kept."""
    columns = comparison.results[list(comparison._signs)].to_dict("list")
    about = {"titles": comparison._titles, "higher_is_better": comparison._signs}
    store.write_metrics(about | {"runs": _listed_runs(comparison), "columns": columns})


def _listed_runs(comparison: Comparison) -> list[list]:
    return comparison.results.query("step == 0")[_RUN].to_numpy().tolist()


def write_csv(comparison: Comparison, out: str | os.PathLike[str]) -> None:
    """Write ``results.csv`` and ``timings.csv``."""
    for name, frame in [("results", comparison.results), ("timings", comparison.timings)]:
        # A spreadsheet would run a name that starts like a formula.
        safe = {
            column: frame[column].astype("category").map(guarded, na_action="ignore")
            for column in ("dataset", "strategy")
        }
        write_atomically(Path(out) / f"{name}.csv", frame.assign(**safe).to_csv(index=False))
