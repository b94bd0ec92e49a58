"""What the benchmarks of text, hints and pictures share: the sets, and a run of answers."""

import os
from pathlib import Path

import joblib
import numpy as np
import pandas as pd

from benchmarks.common.study import stored
from skordinal import OrdinalLearner

SENTIMENT = ["very negative", "negative", "neutral", "positive", "very positive"]
ORDERS = {
    "amazon": SENTIMENT,
    "cefr-wiki": ["A2 or below", "B1", "B2", "C1 or above"],
    "sst": SENTIMENT,
    "clear": ["very easy", "easy", "average", "hard", "very hard"],
}
SEEDS = range(10)
#: Embeddings and verdicts are kept here, so a benchmark resumes.
CACHE = Path(
    os.environ.get("SKORDINAL_CACHE", Path(__file__).parents[1] / ".cache"), "results.sqlite"
)


def read(name):
    return pd.read_csv(Path(os.environ["SKORDINAL_DATA"], f"{name}.csv"))


def texts(name, n_rows=None):
    """A set's frame of text, or a sample of it, and its ranks."""
    table = read(f"text/{name}")
    if n_rows is not None:
        table = table.sample(n_rows, random_state=0).reset_index(drop=True)
    return table[["text"]], table.grade.map(ORDERS[name].index).to_numpy()


def constant_error(ranks):
    return min(np.abs(ranks - rank).mean() for rank in set(ranks))


def random_rows(ranks, count, seed):
    return np.random.default_rng(seed).permutation(len(ranks))[:count]


def error_on_the_rest(predicted, ranks, rows):
    return np.delete(np.abs(predicted - ranks), rows).mean()


def error(frame, ranks, featuriser, count, *, chosen=False):
    """The mean over the seeds of the error on the rows never answered, after ``count`` answers."""
    state = joblib.hash([featuriser._stored(), featuriser.blocks_])
    runs = [_run(frame, ranks, featuriser, state, count, chosen, seed) for seed in SEEDS]
    return float(np.mean(runs))


@stored(ignore=["frame", "featuriser"])
def _run(frame, ranks, featuriser, state, count, chosen, seed):
    order = list(featuriser.order)
    learner = OrdinalLearner(frame, order=order, featuriser=featuriser, random_state=seed)
    rows = [] if chosen else random_rows(ranks, count, seed)
    if not chosen:
        learner.teach(rows, [order[rank] for rank in ranks[rows]])
    while len(rows) < count:
        rows.append(learner.query()[0])
        learner.teach(rows[-1:], [order[ranks[rows[-1]]]])
    return error_on_the_rest(pd.Index(order).get_indexer(learner.predict()), ranks, rows)


def logistic_error(X, ranks, count):
    """As ``error``, for logistic regression on standardised features, at its median grade."""
    from sklearn.linear_model import LogisticRegression
    from sklearn.preprocessing import scale

    X, errors = scale(X.astype(float)), []
    for seed in SEEDS:
        rows = random_rows(ranks, count, seed)
        model = LogisticRegression(C=0.1, max_iter=1000).fit(X[rows], ranks[rows])
        medians = model.classes_[(model.predict_proba(X).cumsum(axis=1) < 0.5).sum(axis=1)]
        errors.append(error_on_the_rest(medians, ranks, rows))
    return float(np.mean(errors))


def with_means(rows):
    """The rows of a table, and their geometric means."""
    return [*rows, ["Mean", *np.exp(np.log([row[1:] for row in rows]).mean(axis=0))]]
