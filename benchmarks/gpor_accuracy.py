"""Every model with every strategy on the fifteen sets, and batches of ten.

The error is the test MAE averaged over 20 queries for each grade, with pool and test set capped at
1,500 rows. Takes about half an hour; arguments such as ``gpor:ecr`` compute only
those cells, without printing.
"""

import sys

import numpy as np
from scipy.stats import gmean, wilcoxon
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from study import NINE, SIX, print_table, stored, task

from skordinal import GPORClassifier, KELMORClassifier, OrdinalLearner
from skordinal.active import AOCECM, ExpectedCostReduction, MarginSampling, RandomSampling

MODELS = {
    "gpor": GPORClassifier(cost="absolute"),
    "kelmor": make_pipeline(StandardScaler(), KELMORClassifier(cost="absolute")),
    "logistic": make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000)),
    "forest": RandomForestClassifier(30),
}
STRATEGIES = {
    "ecr": ExpectedCostReduction(),
    "aocecm": AOCECM(),
    "margin": MarginSampling(),
    "random": RandomSampling(),
}
N_SPLITS = 30
#: The cells that decide a claim get more splits than the two of those that fill in the table.
SPLITS = {
    ("gpor", "ecr"): N_SPLITS,
    ("gpor", "random"): N_SPLITS,
    ("kelmor", "aocecm"): N_SPLITS,
    ("logistic", "margin"): N_SPLITS,
    ("forest", "margin"): 5,
}


@stored
def curve(name, number, model, strategy, batch_size=1):
    """The test MAE after each batch."""
    split = task(name, number)
    learner = OrdinalLearner(
        split.X,
        order=range(split.n_grades),
        estimator=MODELS[model],
        strategy=STRATEGIES[strategy],
        random_state=split.seed,
    ).teach(split.start, split.y[split.start])
    errors = []
    for _ in range(20 * split.n_grades // batch_size):
        rows = learner.query(batch_size)
        errors.append(split.error(learner.teach(rows, split.y[rows])))
    return np.array(errors)


def curves(name, *cell, n_splits=N_SPLITS):
    return np.array([curve(name, number, *cell) for number in range(n_splits)])


def n_splits_of(cell):
    return SPLITS.get(cell, 2)


def share(names, cell):
    """A cell's error as a share of KELMOR's with AOCECM on the same splits."""
    n = n_splits_of(cell)
    return gmean(
        [
            curves(name, *cell, n_splits=n).mean()
            / curves(name, "kelmor", "aocecm", n_splits=n).mean()
            for name in names
        ]
    )


def by_set(name):
    ours, random = curves(name, "gpor", "ecr"), curves(name, "gpor", "random")
    paper, batched = curves(name, "kelmor", "aocecm"), curves(name, "gpor", "ecr", 10)
    worse = wilcoxon(ours.mean(axis=1), random.mean(axis=1), alternative="greater").pvalue
    reached = np.flatnonzero(ours.mean(axis=0) <= paper[:, -1].mean())
    return [
        *(paper.mean(), random.mean(), ours.mean()),
        *(ours.mean() / paper.mean(), ours.mean() / random.mean()),
        batched.mean() / ours[:, 9::10].mean(),
        worse,
        f"{(reached[0] + 1) / ours.shape[1]:.0%}" if len(reached) else "never",
    ]


def print_sets():
    header = ["Set", "KELMOR, AOCECM", "GPOR, random", "GPOR, ECR", "÷ AOCECM", "÷ random"]
    header += ["Batches ÷ single", "p, worse than random", "Queries to match AOCECM"]
    rows = []
    for title, names in [("The nine", NINE), ("The six", SIX)]:
        results = [by_set(name) for name in names]
        rows += [[name, *result] for name, result in zip(names, results, strict=True)]
        rows.append([f"**{title}**", *gmean([result[:6] for result in results]), "", ""])
    print_table(header, rows)


def print_cells():
    rows = [
        [
            model,
            *(f"{share(NINE, (model, s)):.2f} / {share(SIX, (model, s)):.2f}" for s in STRATEGIES),
        ]
        for model in MODELS
    ]
    print_table(["Model", *STRATEGIES], rows)
    peers = [("gpor", "ecr"), ("logistic", "margin"), ("forest", "margin")]
    print_table(
        ["Set", *map(", ".join, peers)],
        [
            [name, *(curves(name, *cell, n_splits=5).mean() for cell in peers)]
            for name in NINE + SIX
        ],
    )


if __name__ == "__main__":
    for argument in sys.argv[1:]:
        model, strategy, *batch = argument.split(":")
        for number in range(n_splits_of((model, strategy))):
            for name in NINE + SIX:
                curve(name, number, model, strategy, *map(int, batch))
    if not sys.argv[1:]:
        print_sets()
        print_cells()
