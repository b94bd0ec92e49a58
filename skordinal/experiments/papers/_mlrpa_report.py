"""The tables and stream curves of Zhang (2024), and whether the paper's claim holds."""

import os
from collections.abc import Sequence

import pandas as pd
from matplotlib.axes import Axes

from .._names import TAG_METRICS as _TITLES
from .._task import Failure
from ..report._comparison import failure_sections
from ..report._document import Plot, Section, Table, write_report
from ..report._plots import panels, plot_bands


def write_mlrpa_report(
    results: pd.DataFrame, failures: Sequence[Failure], out: str | os.PathLike[str]
) -> None:
    """Write ``report.html`` with its tables and plots."""
    sections = failure_sections(failures)
    for failure in failures if len(results) else ():
        failed = results[["dataset", "method"]] == [failure.key["dataset"], failure.key["method"]]
        results = results[~failed.all(axis=1)]
    if len(results):
        sections.append(_test_section(results[results["stage"] == "test"]))
        if len(stream := results[results["stage"] == "stream"]):
            sections.append(_stream_section(stream))
    write_report(out, "MLRPA: the experiments of Zhang (2024)", sections)


def _test_section(test: pd.DataFrame) -> Section:
    tables, lost = [], []
    shape = {"index": test["method"].unique(), "columns": test["dataset"].unique()}
    for metric, title in _TITLES.items():
        runs = test.groupby(["method", "dataset"])[metric]
        mean, spread = (part.unstack().reindex(**shape) for part in (runs.mean(), runs.std()))
        higher = metric == "average_precision"
        best = mean.idxmax() if higher else mean.idxmin()
        lost += [
            f"{method} has the best {title.lower()} on {dataset}"
            for dataset, method in best.items()
            if method != "MLRPA"
        ]
        number = ("{:.2f}" if metric == "coverage" else "{:.3f}").format
        cells = (mean.map(number) + " ± " + spread.map(number)).mask(mean.isna(), "–")
        caption = f"{title} on the test rows ({'higher' if higher else 'lower'} is better)."
        tables.append(
            Table(metric, caption, cells, bold=mean == (mean.max() if higher else mean.min()))
        )
    n_cells = len(_TITLES) * len(shape["columns"])
    verdict = f"Not held: {'; '.join(lost)}." if lost else "Held."
    return Section(
        "After one pass",
        f"Mean ± standard deviation over {test['order'].nunique()} random orders of the training "
        "rows. The paper claims that MLRPA is best on every metric and dataset. Here it is best in "
        f"{n_cells - len(lost)} of {n_cells} cells. {verdict}",
        tables,
    )


def _stream_section(stream: pd.DataFrame) -> Section:
    methods = list(stream["method"].unique())

    def plot(metric: str) -> Plot:
        def draw(dataset: str, ax: Axes) -> None:
            rows = stream[stream["dataset"] == dataset]
            plot_bands(rows, x="n_rows", y=metric, by="method", order=methods, ax=ax)
            ax.set(xlabel="Rows seen", ylabel=_TITLES[metric], title=dataset)
            ax.locator_params(axis="x", nbins=5)

        figure = panels(list(stream["dataset"].unique()), draw, columns=2)
        return Plot(f"stream_{metric}", f"{_TITLES[metric]} along the stream.", figure)

    return Section(
        "Along the stream",
        "Each training row is scored before it is learnt. A curve is the mean over all rows so "
        "far, with its 95% interval over the orders. ML-kNN is a batch method and has none.",
        [plot("one_error"), plot("average_precision")],
    )
