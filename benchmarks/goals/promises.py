"""Do the goals keep their promises, and for how much work? All at level 0.9.

python -m benchmarks.goals.promises find|certify|measure|hard [--seeds N] [--seen]
``certify`` needs the package ``bargain``. Half of the tables were kept unseen until the end.
"""

import argparse
import os
import warnings

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

from benchmarks.common.study import print_table, stored
from benchmarks.common.table_sets import load
from skordinal import OrdinalLearner
from skordinal.active import Certify, Find, Measure

SEEN, UNSEEN = (
    ["diamonds", "jobs", "ames", "loans"],
    ["education", "health", "seniority", "election"],
)
#: The rare end of each table's scale, as ranks.
HITS = {
    "diamonds": {"at_most": 0},
    "jobs": {"at_least": 3},
    "ames": {"at_least": 8},
    "loans": {"at_least": 4},
    "education": {"at_most": 0},
    "health": {"at_most": 0},
    "seniority": {"at_least": 4},
    "election": {"at_most": 0},
}
STORIES, HINTS = ["coherence", "complexity", "relevance"], ["chatgpt", "beluga", "mistral", "llama"]
#: A table's column of groups.
GROUPS = {"jobs": "day", "education": "maritl", "seniority": "JobRole"}
PER_GROUP = 14


def batch(n_answers):
    return min(max(10, n_answers // 5), 80)


def finish(learner, ranks, skipped=()):
    while learner.advice().verdict != "stop":
        rows = learner.query(batch(learner.n_labels_))
        is_skipped = np.isin(rows, skipped)
        learner.teach(rows[~is_skipped], ranks[rows[~is_skipped]]).skip(rows[is_skipped])
    return learner


def hits_of(name, ranks):
    return (ranks >= HITS[name].get("at_least", 0)) & (ranks <= HITS[name].get("at_most", 99))


def reading_to_reach(order, is_hit):
    return (np.argmax(is_hit[order].cumsum() >= 0.9 * is_hit.sum()) + 1) / len(is_hit)


def asreview_order(X, is_hit, seed):
    """The model and settings of ASReview's default, ELAS u4, in the same batches."""
    rng, order = np.random.default_rng(seed), np.empty(0, int)
    while is_hit[order].sum() < 0.9 * is_hit.sum():
        y, left = is_hit[order], np.delete(np.arange(len(X)), order)
        scores = rng.random(len(left))
        if 0 < y.sum() < len(y):
            weights = np.where(y, 1, y.sum() / (9.8 * (~y).sum()))
            model = LinearSVC(C=0.11).fit(X[order], y, weights / weights.mean())
            scores = model.decision_function(X[left])
        order = np.append(order, left[np.argsort(-scores)[: batch(len(order))]])
    return order


@stored
def find(name, seed):
    cells, ranks, n_grades = load(name)
    learner = OrdinalLearner(
        cells, order=range(n_grades), goal=Find(**HITS[name]), random_state=seed
    )
    order, is_hit = finish(learner, ranks).answers_.rows, hits_of(name, ranks)
    X = learner._engine.X[learner._engine.from_caller]
    # A row's copies are read with it.
    whole = pd.Index(learner.copies_[order]).get_indexer(learner.copies_)
    reached = np.sort(np.where(whole < 0, len(X), whole)[is_hit])[
        int(np.ceil(0.9 * is_hit.sum())) - 1
    ]
    return {
        "Hits": is_hit.sum(),
        "To 90%": (reached + 1) / len(X),
        "ASReview's": reading_to_reach(asreview_order(X, is_hit, seed), is_hit),
        "Stops at": len(order) / len(X),
        "Recall": (recall := (whole >= 0)[is_hit].mean()),
        "Kept": recall >= 0.9,
    }


def bargain_work(proba, ranks, n_learnt, seed):
    """``BARGAIN_A`` with the same model and allowance, on the rows that are not learnt."""
    from BARGAIN import BARGAIN_A
    from BARGAIN.models.AbstractModels import Oracle, Proxy

    class Model(Proxy):
        def proxy_func(self, row):
            return proba[row].argmax(), proba[row].max()

    class Person(Oracle):
        def oracle_func(self, row, guess):
            return guess == ranks[row], ranks[row]

    target = 1 - 0.1 * (n_learnt + len(ranks)) / len(ranks)
    cascade = BARGAIN_A(Model(False, 1), Person(False, 1), target, 0.1, verbose=False, seed=seed)
    grades, used = cascade.process(np.arange(len(ranks)), return_oracle_usage=True)
    return sum(used), (np.array(grades) != ranks).sum()


@stored
def certify(name, seed):
    cells, ranks, n_grades = load(name)
    learner = OrdinalLearner(cells, order=range(n_grades), goal=Certify(), random_state=seed)
    learner.teach(rows := learner.query(100), ranks[rows])
    forecast = 100 + learner.goal_report().figures["n_to_grade"]
    wrong = (finish(learner, ranks).predict() != ranks).mean()
    (proba, is_learnt), n_rows = learner.goal._stage(learner)[0], len(ranks)
    used, mistakes = bargain_work(proba[~is_learnt], ranks[~is_learnt], is_learnt.sum(), seed)
    return {
        "Graded": learner.n_labels_ / n_rows,
        "Forecast": forecast / n_rows,
        "bargain's": (len(set(learner.copies_[is_learnt])) + used) / n_rows,
        "Wrong": wrong,
        "bargain's wrong": mistakes / n_rows,
        "Kept": wrong <= 0.1,
    }


def grouped(name):
    if name in GROUPS:
        return *load(name), GROUPS[name], {}
    cells = pd.read_csv(f"{os.environ['SKORDINAL_DATA']}/judged/stories-{name}.csv")
    ranks = cells["grade"].to_numpy() - 1
    return cells[["system", "words", *HINTS]], ranks, 5, "system", {"rises_with": HINTS}


@stored
def measure(name, seed):
    """Beside each group's plain mean of the same answers, with its t interval."""
    cells, ranks, n_grades, by, hints = grouped(name)
    goal, groups = Measure(by=by), cells[by]
    learner = OrdinalLearner(cells, order=range(n_grades), goal=goal, random_state=seed, **hints)
    learner.teach(rows := learner.query(PER_GROUP * groups.nunique()), ranks[rows])
    report, whole = learner.goal_report(), pd.Series(ranks).groupby(groups)
    truth, sample = whole.mean(), pd.Series(ranks[rows]).groupby(groups[rows].to_numpy())
    error = sample.sem() * np.sqrt(1 - sample.size() / whole.size())
    reach, means = stats.t.ppf(0.95, sample.size() - 1) * error, report.means
    first, second = (report.differences.index.get_level_values(at) for at in (0, 1))
    gaps = truth[first].to_numpy() - truth[second].to_numpy()
    table = {
        "Error": (means["mean"] - truth).abs(),
        "Plain error": (sample.mean() - truth).abs(),
        "Width": means["high"] - means["low"],
        "Plain width": 2 * reach,
        "Covered": truth.between(means["low"] - 1e-9, means["high"] + 1e-9),
        "Plain covered": (sample.mean() - truth).abs() <= reach + 1e-9,
        "All differences": (
            (report.differences["low"] <= gaps) & (gaps <= report.differences["high"])
        ).all(),
    }
    return pd.DataFrame(table).astype(float)


@stored
def hard(kind, case, seed):
    """On 400 rows of a table. Only a misleading hint needs the default model."""
    name, rng = ["diamonds", "jobs", "education", "election"][seed % 4], np.random.default_rng(seed)
    cells, ranks, n_grades = load(name)
    rows = rng.permutation(len(ranks))[:400]
    cells, ranks = cells.iloc[rows].reset_index(drop=True), ranks[rows]
    cells["site"], top = rng.integers(3, size=400).astype(str), n_grades - 2
    settings = {"estimator": LogisticRegression()}
    if case == "Shuffled grades":
        ranks = rng.permutation(ranks)
    elif case == "A misleading hint":  # It is exact, but puts a quarter of the rows lowest.
        cells["hint"], settings = ranks * (rng.random(400) < 0.75), {"rises_with": ["hint"]}
    goal = {
        "Find": Find(at_least=top),
        "Certify": Certify(),
        "Measure": Measure(by="site", width=0.5),
    }
    learner = OrdinalLearner(
        cells, order=range(n_grades), goal=goal[kind], random_state=seed, **settings
    )
    skipped = ()
    if case == "Sorted brought grades, and skips":
        learner.teach(rows := np.argsort(ranks)[:100], ranks[rows])
        skipped = np.flatnonzero((ranks >= top) & (rng.random(400) < 0.05))
    report = finish(learner, ranks, skipped).goal_report()
    if kind == "Find":
        is_true = report.figures["found"] >= 0.9 * (ranks >= top).sum()
    elif kind == "Certify":
        is_true = (learner.predict() != ranks).mean() <= 0.1
    else:
        truth = pd.Series(ranks).groupby(cells["site"]).mean()
        is_true = truth.between(report.means["low"], report.means["high"]).mean()
    return {"Met": report.is_met, "Kept": is_true if report.is_met else np.nan}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("goal", choices=["find", "certify", "measure", "hard"])
    parser.add_argument("--seeds", type=int, default=13)
    parser.add_argument("--seen", action="store_true", help="leave out the unseen tables")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    seeds, goal = range(arguments.seeds), arguments.goal
    if goal == "hard":
        cases = ["Shuffled grades", "A misleading hint", "Sorted brought grades, and skips"]
        keys = [(kind, case) for kind in ("Find", "Certify", "Measure") for case in cases]
        runs = {(", ".join(key), seed): hard(*key, seed) for seed in seeds for key in keys}
        table = pd.DataFrame(runs).T.astype(float).groupby(level=0, sort=False).mean()
    elif goal == "measure":
        names = (
            STORIES[:2] + ["jobs"] + ([STORIES[2], "education", "seniority"]) * (not arguments.seen)
        )
        runs = pd.concat({(name, seed): measure(name, seed) for seed in seeds for name in names})
        table = runs.groupby(level=0, sort=False).mean()
        table["Worst group"] = runs["Covered"].groupby(level=[0, 2]).mean().groupby(level=0).min()
    else:
        names, run = SEEN + UNSEEN * (not arguments.seen), find if goal == "find" else certify
        runs = {(name, seed): run(name, seed) for seed in seeds for name in names}
        table = pd.DataFrame(runs).T.astype(float).groupby(level=0, sort=False).mean()
    if goal != "hard":
        table.loc["Geometric mean"] = stats.gmean(table)
    print_table([f"{len(seeds)} seeds", *table], table.itertuples())


if __name__ == "__main__":
    main()
