"""Can the estimates and the advice be believed?

python -m benchmarks.estimates.coverage [--released CHECKOUT] [--finished] [--thorough]
The runs are interleaved and kept, so it can be stopped and resumed. --finished only reports those
that are done, and --thorough gives every table and case 100 runs of full length, in some hours.
"""

import argparse
import json
import subprocess
import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from ppi_py import ppi_mean_ci
from scipy.stats import binomtest

from benchmarks.common.study import print_table, stored
from benchmarks.estimates.runs import CASES, LOOKS, SEEN, TABLES, Run
from skordinal.estimates import meets_target

N_RUNS, N_RELEASED = 100, 8
TARGETS = np.arange(0.1, 1.51, 0.05).round(2)
#: A run of this length goes on to the advice to stop, and then to twice as many answers.
TO_THE_END = 400
#: A hard case gets 40 answers, or these if it has no figure by then.
LENGTHS = {"one grade": 80}


def plan(thorough):
    """Each run's table, seed, case and length, in an order of which any beginning is balanced."""
    for seed in range(N_RUNS):
        length = TO_THE_END if thorough or seed % 50 == 4 else 40 if seed % 4 else 100
        rounds = [(seed, "plain", length)]
        rounds += [(seed, case, 100 if thorough else LENGTHS.get(case, 40)) for case in CASES]
        if thorough or seed % 33 == 6:
            rounds.append((seed, "shuffled", 100 if thorough else 60))
        yield from ((name, *each) for each in rounds for name in TABLES)


def holds(interval, truth):
    low, high = np.transpose(interval)
    return np.mean((low - 1e-9 <= truth) & (truth <= high + 1e-9))


def look(run, n):
    """The learner's figures after ``n`` answers, beside the truth."""
    learner, errors = run.answer(n).learner, run.errors()
    estimate, shares = learner.estimate_error(), learner.estimate_shares()
    accuracy, ends = (errors == 0).mean(), shares[["low", "high"]].to_numpy()
    true_shares = np.bincount(run.ranks, minlength=run.n_grades) / len(run.ranks)
    rest = np.delete(run.ranks, learner.labelled_)
    return {
        "n": n,
        "mae": errors.mean(),
        "random": estimate.n_random,
        "has_figure": estimate.caveat is None,
        "offset": estimate.accuracy - accuracy,
        "accuracy_held": holds(estimate.accuracy_interval, accuracy),
        "accuracy_width": np.ptp(estimate.accuracy_interval),
        "mae_held": holds(estimate.mae_interval, errors.mean()),
        "mae_width": np.ptp(estimate.mae_interval),
        "shares_held": holds(ends, true_shares),
        "shares_width": np.ptp(ends, axis=1).mean(),
        "shares_error": np.mean((shares["share"] - true_shares) ** 2),
        "verdict": learner.advice().verdict,
        "is_better": accuracy > np.bincount(rest).max() / len(rest),
        "targets": met_targets(learner),
    }


def met_targets(learner):
    evidence = learner._evidence()
    first = np.searchsorted(TARGETS, learner.estimate_error(0.8).mae_interval[1])
    return (
        []
        if first == len(TARGETS) or not meets_target(evidence, TARGETS[first])
        else TARGETS[first:]
    )


def peers(run, n, seed):
    """The peers' intervals for the shares: on the learner's random rows, and on ``n`` others."""
    evidence, found = run.learner._evidence(), {}
    drawn, forecasts = evidence.low[evidence.is_random], evidence.forecasts[evidence.is_random]
    rest = np.delete(run.learner.predict_proba(), evidence.rows, axis=0)
    others = np.random.default_rng(seed).choice(run.ranks, n, replace=False)

    def wilson(ranks, rank):
        return binomtest(int((ranks == rank).sum()), len(ranks)).proportion_ci(0.9, "wilson")

    methods = {
        "counted": lambda rank: wilson(drawn, rank),
        "ppi": lambda rank: np.ravel(
            ppi_mean_ci((drawn == rank) * 1.0, forecasts[:, rank], rest[:, rank], alpha=0.1)
        ),
        "all_random": lambda rank: wilson(others, rank),
    }
    for name, method in methods.items():
        ends = np.clip([tuple(method(rank)) for rank in range(run.n_grades)], 0, 1)
        true = np.bincount(run.ranks, minlength=run.n_grades) / len(run.ranks)
        found |= {f"{name}_held": holds(ends, true), f"{name}_width": np.ptp(ends, axis=1).mean()}
    return found


@stored
def looks(name, seed, case, length):
    run, found, stop = Run(name, seed, case), [], None
    for n in (*LOOKS, *range(150, 2 * TO_THE_END + 1, 50)):
        if n > length and (stop is None or found[-1]["n"] >= 2 * stop):
            break
        found.append(look(run, n) | (peers(run, n, seed) if case == "plain" and n <= 100 else {}))
        if length >= 300 and stop is None and found[-1]["verdict"] == "stop":
            stop, length = n, 300
    return found


@stored
def released_errors(checkout, n_runs):
    # The first place on the path has the release's package, and the second these benchmarks.
    code = (
        f"import runpy, sys; sys.path.insert(0, {checkout!r}); import skordinal; "
        "del sys.path[0]; runpy.run_module('benchmarks.estimates.runs', run_name='__main__')"
    )
    command = [sys.executable, "-c", code, str(n_runs)]
    return json.loads(subprocess.check_output(command, cwd=Path(__file__).parents[2]))


def by_table(frame):
    parts = [(name + "*" * (name not in SEEN), frame[frame.table == name]) for name in TABLES]
    return [*parts, ("Unseen", frame[~frame.table.isin(SEEN)]), ("All", frame)]


def held(part, figure):
    """Where the learner gives no figure, an interval that spans everything is not counted."""
    part = part[part.has_figure]
    return f"{part[f'{figure}_held'].mean():.0%}, {part[f'{figure}_width'].mean():.2f}"


def print_intervals(frame):
    plain, figures = frame[frame.case == "plain"], ["accuracy", "mae", "shares"]
    early = plain[plain.n <= 100]
    print_table(
        [
            "Table",
            "Runs",
            "Accuracy",
            "Average error",
            "Shares",
            "Counted",
            "ppi-python",
            "All random",
        ],
        [
            [name, part.run.nunique()]
            + [held(part, each) for each in (*figures, "counted", "ppi", "all_random")]
            for name, part in by_table(early)
        ],
    )
    print_table(
        [
            "Answers",
            "Runs",
            "Random",
            "Accuracy",
            "Average error",
            "Shares",
            "Off by",
            "Bias",
            "Shares off by",
        ],
        [
            [
                *(n, len(part), round(part.random.mean()), *(held(part, each) for each in figures)),
                *(part.offset.abs().mean(), part.offset.mean(), part.shares_error.mean() ** 0.5),
            ]
            for n, part in plain[plain.n.isin([*LOOKS, 200, 300])].groupby("n")
        ],
    )
    rows = []
    for case in CASES:
        part = frame[frame.case == case]
        worst = (
            part[part.has_figure]
            .groupby("table")[[f"{each}_held" for each in figures]]
            .mean()
            .min()
            .min()
        )
        shown = [f"{share:.0%}" for share in (part.has_figure.mean(), worst)]
        rows.append([case, part.run.nunique(), *(held(part, each) for each in figures), *shown])
    print_table(
        ["Case", "Runs", "Accuracy", "Average error", "Shares", "Has a figure", "Worst"], rows
    )


def advice_row(part):
    """Each number of answers weighs the same, however many runs reach it."""
    offsets = part.offset.abs().groupby(part.n).mean()
    right, stops, gains = [], [], []
    for _, run in part.groupby("run"):
        first = {}
        for each in run.itertuples():
            first = dict.fromkeys(each.targets, each.mae) | first
        # Of the targets that a look meets, only the strictest tests anything.
        right += [mae <= min(t for t in first if first[t] == mae) for mae in set(first.values())]
        if run.n.max() >= 300:
            errors, ended = run.set_index("n").mae, run[run.verdict == "stop"].n.min()
            stops.append(run.verdict.iloc[-1] if np.isnan(ended) else int(ended))
            if not np.isnan(ended):
                gains.append(1 - np.interp(2 * ended, errors.index, errors) / errors[ended])
    return [
        offsets.reindex(LOOKS).mean(),
        offsets.get(300, np.nan),
        f"{sum(right)} of {len(right)}",
        ", ".join(map(str, stops)) if len(stops) < 6 else f"{len(gains)} of {len(stops)}",
        f"{sum(gain < 0.1 for gain in gains)} of {len(gains)}",
    ]


def print_advice(frame, released):
    plain = frame[frame.case == "plain"]
    print_table(
        ["Table", "Off by, 20 to 100", "At 300", "Targets met", "Stops at", "Levelled off rightly"],
        [[name, *advice_row(part)] for name, part in by_table(plain)],
    )
    green = frame[frame.verdict == "stop"]
    print(f"\nBetter than a constant when told to stop: {green.is_better.sum()} of {len(green)}")
    print(pd.crosstab([frame.case, frame.n], frame.verdict).drop("plain", errors="ignore"))
    if released:
        errors = plain[plain.n <= 100].groupby(["table", "n"]).mae.mean().groupby("table").mean()
        before = pd.DataFrame(released_errors(released, N_RELEASED)).mean()
        ratios = errors / before
        print_table(
            ["Table", "Release", "Today", "Ratio"],
            [[name, before[name], errors[name], ratios[name]] for name in TABLES]
            + [["Geometric mean", "", "", float(np.exp(np.log(ratios).mean()))]],
        )


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--released")
    parser.add_argument("--finished", action="store_true")
    parser.add_argument("--thorough", action="store_true")
    options = parser.parse_args()
    frame = pd.DataFrame(
        each | {"run": number, "table": run[0], "case": run[2]}
        for number, run in enumerate(plan(options.thorough))
        if not options.finished or looks.check_call_in_cache(*run)
        for each in looks(*run)
    )
    print_intervals(frame)
    print_advice(frame, options.released)
