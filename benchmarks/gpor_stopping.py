"""From a cold start: finding every grade, calibration, the stopping rules and the audit.

Ten runs of the default learner on each of the fifteen sets, for 20 labels a grade. Takes about
five minutes.
"""

import numpy as np
from study import NINE, SIX, print_table, stored, task

from skordinal import OrdinalLearner
from skordinal.active import Plateau, TargetError

N_SPLITS = 10
TARGETS = [0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7]
AUDIT_SIZES = [20, 20, 20, 50]


def unlabelled_errors(split, learner):
    left = np.delete(np.arange(len(split.y)), learner.labelled_)
    return np.abs(learner.predict(split.X[left]) - split.y[left])


def audits(split, learner):
    """For audits on disjoint rows: whether the intervals cover, and how the ranges do."""
    errors, results, used = unlabelled_errors(split, learner), [], []
    for size in AUDIT_SIZES:
        rows = learner.query_audit(size, exclude=used)
        report = learner.teach_audit(rows, split.y[rows]).audit_report(0.9)
        lowest, highest = learner.predict_range(split.X_test, 0.9)
        results.append(
            [
                report.mae_interval[0] <= errors.mean() <= report.mae_interval[1],
                report.accuracy_interval[0] <= (errors == 0).mean() <= report.accuracy_interval[1],
                ((lowest <= split.y_test) & (split.y_test <= highest)).mean(),
                *(np.ptp(report.mae_interval), np.ptp(report.accuracy_interval)),
                (highest - lowest + 1).mean(),
            ]
        )
        learner.forget(rows)
        used += rows.tolist()
    return results


@stored
def run(name, number):
    split = task(name, number)
    learner = OrdinalLearner(split.X, order=range(split.n_grades), random_state=split.seed)
    rules = [*map(TargetError, TARGETS), Plateau()]
    steps, stops = [], {}
    for step in range(20 * split.n_grades):
        rows = learner.query()
        _, mae, confidence = learner.teach(rows, split.y[rows]).estimate_error()
        errors = unlabelled_errors(split, learner)
        steps.append([mae, errors.mean(), confidence, (errors == 0).mean()])
        for index, rule in enumerate(rules):
            if index not in stops and learner.should_stop(rule):
                stops[index] = step
        if step == 10 * split.n_grades:
            audited = audits(split, learner)
    common = np.flatnonzero(np.bincount(split.y) >= 0.02 * len(split.y))
    found = np.isin(common, split.y[learner.labelled_]).all()
    return {"steps": np.array(steps), "stops": stops, "found": found, "audits": audited}


def target_hits(runs):
    """For each stop at a target, whether the true MAE was within 0.05 of it or below."""
    return [
        result["steps"][step, 1] <= TARGETS[index] + 0.05
        for result in runs
        for index, step in result["stops"].items()
        if index < len(TARGETS)
    ]


def summary(runs):
    # Calibration counts from one label a grade on.
    steps = [result["steps"][len(result["steps"]) // 20 :].mean(axis=0) for result in runs]
    estimated, true, confidence, accuracy = np.mean(steps, axis=0)
    hits = target_hits(runs)
    return [
        f"{np.mean([result['found'] for result in runs]):.0%}",
        *(estimated, true, f"{100 * (confidence - accuracy):+.1f}"),
        f"{sum(hits)} of {len(hits)}",
    ]


if __name__ == "__main__":
    results = {name: [run(name, number) for number in range(N_SPLITS)] for name in NINE + SIX}
    everything = [result for runs in results.values() for result in runs]
    print_table(
        [
            "Set",
            "All grades found",
            "Estimated MAE",
            "True MAE",
            "Confidence − accuracy",
            "Targets met",
        ],
        [[name, *summary(runs)] for name, runs in [*results.items(), ("All", everything)]],
    )

    levelled = [
        (r["steps"], r["stops"][len(TARGETS)]) for r in everything if len(TARGETS) in r["stops"]
    ]
    print(
        f"\nPlateau fired in {len(levelled)} of {len(everything)} runs, never before "
        f"{min(step for _, step in levelled) + 1} labels. The rest of the budget then lowered the "
        f"MAE by {np.mean([steps[step, 1] - steps[-1, 1] for steps, step in levelled]):.3f}."
    )

    audited = np.array([result["audits"] for result in everything])
    header = ["Audit rows", "MAE covered", "Accuracy covered", "Grades in range"]
    print_table(
        [*header, "MAE width", "Accuracy width", "Grades per range"],
        [
            [size, *audited[:, np.equal(AUDIT_SIZES, size)].mean(axis=(0, 1))]
            for size in sorted(set(AUDIT_SIZES))
        ],
    )
