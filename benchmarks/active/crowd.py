"""The combined grade on real crowd answers, and the time to learn 269 annotators. Under a minute.

The sites have an expert's grade and named workers. Amazon's snippets have 20 unnamed ratings: some
are combined, and scored against the median of eleven others.
"""

import os
import time
from pathlib import Path

import numpy as np
import pandas as pd
from crowdkit.aggregation import DawidSkene

from benchmarks.common.study import print_table
from skordinal import OrdinalLearner
from skordinal.answers import Answer, Log, resolve

FOLDER = Path(os.environ["SKORDINAL_DATA"], "crowd")
SEEDS = range(100, 120)


def sites():
    answers, gold = (pd.read_csv(FOLDER / f"sites-{part}.csv") for part in ("answers", "gold"))
    label, worker = answers["grade"].map("GPRX".index), pd.factorize(answers["annotator"])[0]
    truth = gold.sort_values("item")["grade"].map("GPRX".index).to_numpy()
    return pd.DataFrame({"task": answers["item"], "worker": worker, "label": label}), truth


def amazon():
    ratings = pd.read_csv(FOLDER / "amazon-ratings.csv")
    given = ratings.iloc[:, :9].set_axis(range(9), axis=1).stack()
    answers = given.rename_axis(["task", "worker"]).reset_index(name="label")
    return answers, ratings.iloc[:, 9:].median(axis=1).to_numpy()


def errors(answers, truth):
    task, worker, label = answers[["task", "worker", "label"]].to_numpy().T
    log = Log(map(Answer, task, label, label, ["grade"] * len(task), map(str, worker)))
    ours = resolve(log, task.max() + 1, label.max() + 1).rank[np.unique(task)]
    # Between two middle answers, the mean is as good as taking one of them at random.
    middles = [
        answers.groupby("task")["label"].quantile(0.5, interpolation=side)
        for side in ("lower", "higher")
    ]
    peer = DawidSkene().fit_predict(answers).sort_index()
    return [np.abs(np.array(each) - truth).mean() for each in (ours, middles, peer)]


def print_errors():
    rows = []
    for name, (answers, truth) in [("Sites", sites()), ("Amazon", amazon())]:
        for size in (1, 3):
            seeds = SEEDS if name == "Sites" else SEEDS[:3]
            samples = [answers.sample(frac=1, random_state=s).groupby("task") for s in seeds]
            results = [errors(sample.head(size), truth) for sample in samples]
            rows.append([name, size, *np.mean(results, axis=0)])
        rows.append([name, "all", *errors(answers, truth)])
    print_table(["Items", "Answers an item", "Ours", "Median", "Dawid–Skene"], rows)


def print_time():
    """The sites have no features, so the learner gets five columns of noise."""
    answers, truth = sites()
    X = np.random.default_rng(0).normal(size=(len(truth), 5))
    for some in (answers[:700], answers):  # The first loads the compiled loops.
        learner, start = OrdinalLearner(X, order=range(4)), time.process_time()
        names = some["worker"].astype(str).tolist()
        learner.teach(some["task"].to_numpy(), some["label"].to_numpy(), annotator=names)
        table = learner.annotators()
    print(f"\n{len(table)} annotators learnt in {time.process_time() - start:.1f} s of one core.")


if __name__ == "__main__":
    print_time()
    print_errors()
