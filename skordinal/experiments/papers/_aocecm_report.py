"""The report of the reproduction of He (2022), with the paper's claims put to the test."""

import os
from collections.abc import Iterator, Sequence

import pandas as pd
from scipy.stats import gmean

from .._comparison import Comparison
from .._names import METRICS as TITLES
from .._statistics import USUAL_METRICS, paired_tests, query_seconds
from .._task import Task
from ..report._comparison import (
    area_table,
    failure_sections,
    result_sections,
    setup_section,
    time_section,
    win_tie_loss,
)
from ..report._document import Section, Table, formatted, write_report

METRICS = {name: TITLES[name] for name in USUAL_METRICS}
STRATEGIES = (
    *("AOCECM", "Random", "USME", "USLC", "USMS", "MCSVMA"),
    *("McPAL", "iGS", "FISTA", "ALCE", "LogitA", "ALOR"),
)
SWEEP = {tenths / 10: f"λ = {tenths / 10}" for tenths in range(1, 11)} | {0.9: "AOCECM"}
NO_SUBSET = "AOCECM*"
_BEST_TRADE_OFF = {"mae": "λ = 0.9", "mze": "λ = 0.7", "mutual_information": "λ = 1.0"}

#: The claim and its test, what was measured, and whether the claim held.
Claim = tuple[str, str, bool]


def write_aocecm_report(
    comparison: Comparison, tasks: Sequence[Task], out: str | os.PathLike[str], *, quick: bool
) -> None:
    """Write the report of ``reproduce aocecm``."""
    sections = failure_sections(comparison.failures)
    main = comparison._among({name: name for name in STRATEGIES})
    sweep = comparison._among({name: f"λ = {trade_off}" for trade_off, name in SWEEP.items()})
    timings = comparison._among({name: name for name in (NO_SUBSET, *STRATEGIES)}).timings
    if not comparison.failures:
        text = (
            "Every figure is the mean of KELMOR's and REDSVM's, and AOCECM has λ = 0.9. Figures "
            "in threes are for MAE, MZE and mutual information. Brackets give our test of a claim."
        )
        if quick:
            text += " This is a quick run on a few sets and splits: it settles none of the claims."
        claims = [*_rivalry(main, sweep), *_trade_off(sweep), _speed(timings)]
        sections.append(Section("The paper's claims", text, [_claims_table(claims)]))
    if not main.results.empty:
        sections += [*result_sections(main), time_section(timings)]
    if not comparison.failures:
        sections.append(_sweep_section(sweep))
    write_report(out, "Reproduction of He (2022): AOCECM", [*sections, setup_section(tasks)])


def _claims_table(claims: Sequence[Claim]) -> Table:
    cells = pd.DataFrame(
        [(measured, "held" if held else "not held") for _, measured, held in claims],
        index=[claim for claim, _, _ in claims],
        columns=["Measured", "Verdict"],
    )
    return Table("claims", "The claims in the paper's text.", cells)


def _ranks(comparison: Comparison) -> pd.DataFrame:
    return pd.DataFrame({metric: comparison.average_ranks(metric) for metric in METRICS})


def _mean_losses(comparison: Comparison, metric: str) -> pd.DataFrame:
    return comparison._losses(metric).groupby("dataset").mean()


def _three(values: pd.Series, style: str = ".2f") -> str:
    return ", ".join(format(value, style) for value in values)


def _rivalry(main: Comparison, sweep: Comparison) -> Iterator[Claim]:
    n_sets = main.results["dataset"].nunique()
    for title, ours in [("with λ = 0.9", ["λ = 0.9"]), ("with each set's best λ", slice(None))]:
        wins = pd.Series(
            sum(
                _mean_losses(sweep, metric).loc[:, ours].min(axis="columns")
                < _mean_losses(main, metric).drop(columns="AOCECM").min(axis="columns")
            )
            for metric in METRICS
        )
        yield (
            f"AOCECM is best on most sets, {title}",
            f"best on {_three(wins, 'd')} of {n_sets}",
            all(wins > n_sets / 2),
        )
    ranks = _ranks(main).T
    for name in ("USLC", "USMS"):
        yield (
            f"{name} beats USME (by average rank)",
            f"{_three(ranks[name])} against {_three(ranks['USME'])}",
            all(ranks[name] < ranks["USME"]),
        )
    yield (
        "ALOR is close to USMS (average ranks within 2)",
        f"{_three(ranks['ALOR'])} against {_three(ranks['USMS'])}",
        all((ranks["ALOR"] - ranks["USMS"]).abs() <= 2),
    )
    yield (
        "LogitA does poorly (average rank in the worse half)",
        _three(ranks["LogitA"]),
        all(ranks["LogitA"] > (len(STRATEGIES) + 1) / 2),
    )


def _sweep_tests(sweep: Comparison, metric: str) -> pd.DataFrame:
    return paired_tests(sweep._losses(metric), "λ = 0.9", test="t")


def _trade_off(sweep: Comparison) -> Iterator[Claim]:
    ranks = _ranks(sweep)
    for metric, claimed in _BEST_TRADE_OFF.items():
        best = ranks.index[ranks[metric] == ranks[metric].min()]
        yield (
            f"{claimed} has the best average rank for {METRICS[metric]}",
            " and ".join(best),
            claimed in best,
        )
    ties = pd.Series((_sweep_tests(sweep, metric)["outcome"] == "tie").mean() for metric in METRICS)
    yield (
        "λ matters little (most t-tests against λ = 0.9 are ties)",
        f"{_three(ties, '.0%')} are ties",
        all(ties > 0.5),
    )


def _speed(timings: pd.DataFrame) -> Claim:
    seconds = query_seconds(timings)
    ratios = seconds[NO_SUBSET] / seconds["AOCECM"]
    return (
        "The subset makes AOCECM much faster (5 times, by geometric mean)",
        f"{gmean(ratios):.1f} times; from {ratios.min():.1f} to {ratios.max():.1f}",
        gmean(ratios) >= 5,
    )


def _sweep_section(sweep: Comparison) -> Section:
    ranks = _ranks(sweep).rename(columns=METRICS)
    tests = {
        title: win_tie_loss(_sweep_tests(sweep, metric), "outcome")
        for metric, title in METRICS.items()
    }
    return Section(
        "The trade-off λ",
        "AOCECM queries the row with the least λ · expected cost + (1 − λ) · margin.",
        [
            Table(
                "sweep_ranks",
                "Average rank of each λ.",
                formatted(ranks, ".2f"),
                ranks == ranks.min(),
            ),
            Table(
                "sweep_t_tests",
                "Datasets on which λ = 0.9 wins / ties / loses: paired t-tests at the 0.05 level.",
                pd.DataFrame(tests),
            ),
            *(area_table(sweep, metric, "sweep_aulc") for metric in METRICS),
        ],
    )
