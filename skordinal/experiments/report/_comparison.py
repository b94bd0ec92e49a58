"""The sections of a comparison's report."""

import os
from collections.abc import Sequence
from functools import partial

import pandas as pd

from .._comparison import Comparison
from .._statistics import LEVEL, complete, labels_needed, query_seconds
from .._task import Failure, Task, summarise_failures
from ._across import across_sections
from ._document import Plot, Section, Table, formatted, write_report
from ._plots import panels, plot_learning_curves

_PANELS_PER_PLOT = 15
_MEANINGS = {
    "MAE": "MAE is the mean absolute error in ranks.",
    "MZE": "MZE is the error rate.",
    "Mutual information": "Mutual information, between true and predicted grades, is in nats.",
    "Balanced MAE": "Balanced MAE gives each true grade the same weight.",
    "Weighted kappa": "Kappa has quadratic weights: 1 is perfect, and 0 is chance.",
    "Kendall's tau": "Kendall's tau is tau-b, between true and predicted grades.",
    "Ranked probability score": "The ranked probability score runs from 0 to 1.",
    "Average precision": "Average precision is the share of right tags at or above a right one.",
    "Ranking loss": "Ranking loss is the share of pairs in which a wrong tag is above a right one.",
    "One-error": "One-error is the share of rows whose top tag is wrong.",
    "Coverage": "Coverage is how far down the list the last right tag is.",
}


def write_comparison_report(
    comparison: Comparison,
    tasks: Sequence[Task],
    out: str | os.PathLike[str],
    target_error: float | None,
) -> None:
    """Write the report of ``compare``."""
    comparison = comparison._published()
    sections = [*failure_sections(comparison.failures), *result_sections(comparison, target_error)]
    sections.append(time_section(comparison.timings))
    write_report(out, "Comparison of query strategies", [*sections, setup_section(tasks)])


def failure_sections(failures: Sequence[Failure]) -> list[Section]:
    """A section on the failures, if there are any."""
    text = (
        "A strategy is left out of the tables and plots of a dataset on which it failed, and has "
        "no average rank. The same command tries the failed runs again."
    )
    parts = [f"{summary}\n\n{trace}" for summary, trace in summarise_failures(failures)]
    return [Section("Failures", text, parts)] if failures else []


def result_sections(comparison: Comparison, target_error: float | None = None) -> list[Section]:
    """Curves, areas and ranks, tests, and labels needed."""
    results = complete(comparison.results)
    sections = [
        Section(
            "Learning curves",
            " ".join(
                _MEANINGS[title] for title in comparison._titles.values() if title in _MEANINGS
            ),
            [
                plot
                for metric in comparison.metrics
                for plot in _curves(comparison, results, metric)
            ],
        ),
        Section(
            "Areas and ranks",
            "The area under a learning curve (AULC) is the metric's sum over the queried rows.",
            [area_table(comparison, metric) for metric in comparison.metrics],
        ),
    ]
    if results["strategy"].nunique() > 1:
        sections.append(_test_section(comparison, results))
    return [*sections, *across_sections(comparison), _labels_section(comparison, target_error)]


def _direction(comparison: Comparison, metric: str) -> str:
    return f"{'Higher' if comparison.higher_is_better(metric) else 'Lower'} is better"


def _curves(comparison: Comparison, results: pd.DataFrame, metric: str) -> list[Plot]:
    title = comparison._titles[metric]
    names = results["dataset"].unique()
    pages = [names[at : at + _PANELS_PER_PLOT] for at in range(0, len(names), _PANELS_PER_PLOT)]
    draw = partial(plot_learning_curves, results, metric=metric)
    return [
        Plot(
            f"curves_{metric}" + (f"_{number}" if number > 1 else ""),
            f"{title} on the test rows: the mean over the splits, with its 95% interval. "
            f"{_direction(comparison, metric)}.",
            panels(page, lambda name, ax: draw(name, ax=ax).set_ylabel(title)),
        )
        for number, page in enumerate(pages, start=1)
    ]


def area_table(comparison: Comparison, metric: str, name: str = "aulc") -> Table:
    """Mean and standard deviation of the AULC, a row per strategy, with average ranks."""
    splits = comparison.aulc(metric).groupby("dataset", sort=False)
    means, ranks = splits.mean(), comparison.average_ranks(metric)
    cells = (formatted(means, ".2f") + " ± " + formatted(splits.std(), ".2f")).where(
        means.notna(), "–"
    )
    cells = pd.concat([cells, formatted(ranks.to_frame("Average rank").T, ".2f")])
    losses = -means if comparison.higher_is_better(metric) else means
    best = _lowest(pd.concat([losses, ranks.to_frame("Average rank").T]))
    caption = (
        f"AULC of {comparison._titles[metric]}: mean ± standard deviation over the splits. "
        f"{_direction(comparison, metric)}; the best is bold."
    )
    return Table(f"{name}_{metric}", caption, cells.T, best.T)


def _test_section(comparison: Comparison, results: pd.DataFrame) -> Section:
    reference, n_splits = results["strategy"].iloc[0], results["split"].nunique()
    counts = {}
    for metric, title in comparison._titles.items():
        tests = comparison.wilcoxon(metric)
        counts[title] = win_tie_loss(tests, "outcome")
        counts[f"{title}, Holm"] = win_tie_loss(tests, "outcome_holm")
    text = (
        "Two-sided Wilcoxon signed-rank tests of the AULC at the 0.05 level, paired by split. "
        "Holm's correction covers all the tests of a metric. Splits share rows, so a result "
        "speaks of that dataset, and overstates the evidence about new data."
    )
    # The least p-value of n pairs is 2 / 2ⁿ, and Holm's first step multiplies it by the tests.
    if 2 / 2**n_splits >= LEVEL:
        text += f" With only {n_splits} splits no test can reach that level: use more repeats."
    elif len(tests) * 2 / 2**n_splits >= LEVEL:
        text += (
            f" With only {n_splits} splits and {len(tests)} tests, no corrected test can reach "
            "that level: use more repeats."
        )
    caption = f"Datasets on which {reference} wins / ties / loses against each rival."
    return Section("Significance", text, [Table("wilcoxon", caption, pd.DataFrame(counts))])


def win_tie_loss(tests: pd.DataFrame, column: str) -> pd.Series:
    """The outcomes of ``paired_tests`` counted for each rival."""
    return tests.groupby("rival", sort=False)[column].agg(
        lambda outcomes: " / ".join(str(sum(outcomes == kind)) for kind in ("win", "tie", "loss"))
    )


def _labels_section(comparison: Comparison, target_error: float | None) -> Section:
    error = "MAE" if comparison._error == "mae" else "ranking loss"
    targets, needed = labels_needed(complete(comparison.results), target_error, comparison._error)
    cells = pd.concat(
        [formatted(targets.to_frame(f"Target {error}"), ".3f"), formatted(needed, ".0f")], axis=1
    )
    text = "The labels, starting rows included, at which the mean curve first reaches the target."
    if target_error is None:
        text += f" Each dataset's target is the highest final {error} of any strategy."
    caption = f"Labels needed to reach the target {error}. A dash: not within the budget."
    table = Table("labels_needed", caption, cells.T, _lowest(needed).T)
    return Section("Labels needed", text, [table])


def time_section(timings: pd.DataFrame) -> Section:
    """CPU time per query."""
    text = (
        "A query's time includes fitting any model that the strategy keeps for itself, but not "
        "the evaluated model, which timings.csv lists apart."
    )
    caption = "CPU milliseconds per query: the median over the splits of each run's mean."
    table = Table("time_per_query", caption, formatted(1000 * query_seconds(timings), ".2f").T)
    return Section("Time per query", text, [table])


def setup_section(tasks: Sequence[Task]) -> Section:
    """What was run."""
    inputs = {name: text for task in tasks for name, text in task.inputs.items()}
    n_splits = len({task.key["split"] for task in tasks})
    text = (
        f"{n_splits} splits into pool and test rows: by repeated stratified cross-validation, "
        "unless a dataset below has its own. All strategies share them, and start from the same "
        "rows. Parameters not shown have their defaults, and # marks a hash of data or code."
    )
    return Section("Set-up", text, ["\n".join(sorted(map(": ".join, inputs.items())))])


def _lowest(numbers: pd.DataFrame) -> pd.DataFrame:
    return numbers.eq(numbers.min(axis="columns"), axis="index")
