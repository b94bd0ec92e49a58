"""The experiments of Zhang (2024), doi:10.1051/wujns/2024291051."""

import os
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.utils import Bunch

from ...datasets import fetch_multilabel
from ...metrics import evaluate_stream, ranking_metrics
from ...multilabel import (
    BRPAClassifier,
    BRPerceptronClassifier,
    MLkNNClassifier,
    MLRPAClassifier,
    MMPClassifier,
)
from .._describe import describe
from .._runner import run_tasks
from .._store import write_atomically
from .._task import Columns, Failure, Task
from ._mlrpa_report import write_mlrpa_report

SETS = ("Corel5k", "Corel16k001", "delicious", "tmc2007-500")
METHODS = {
    "MLRPA": MLRPAClassifier(),
    "MMP": MMPClassifier(),
    "BR-PA": BRPAClassifier(),
    "BR-perceptron": BRPerceptronClassifier(),
    "ML-kNN": MLkNNClassifier(),
}
_CURVE_POINTS = 40


def reproduce_mlrpa(
    out: str | os.PathLike[str],
    *,
    quick: bool = False,
    jobs: int = 1,
    scheduler: str | None = None,
    progress: bool = False,
) -> list[Failure]:
    """Run the five methods on the four sets in ten orders (two if quick), and write the report.

    The quick runs are among the full ones, so a full reproduction can go on in the same folder.
    """
    tasks = mlrpa_tasks([fetch_multilabel(name) for name in SETS], n_orders=2 if quick else 10)
    rows, failures = run_tasks(tasks, out, jobs=jobs, scheduler=scheduler, progress=progress)
    write_atomically(Path(out) / "results.csv", rows.to_csv(index=False, lineterminator="\n"))
    write_mlrpa_report(rows, failures, out)
    return failures


def mlrpa_tasks(datasets: list[Bunch], n_orders: int) -> list[Task]:
    """One run for each dataset, method and order of the training rows."""
    tasks = []
    for dataset in datasets:
        contents = describe([dataset.data, dataset.target, dataset.n_train])
        tasks += [
            Task(
                key={"dataset": dataset.name, "method": name, "order": order},
                function=_run,
                data=dataset,
                options={"estimator": estimator, "order": order},
                inputs={f"data {dataset.name}": contents, f"method {name}": describe(estimator)},
                group=name,
            )
            for name, estimator in METHODS.items()
            for order in range(n_orders)
        ]
    return tasks


def _run(dataset: Bunch, estimator: Any, order: int) -> Columns:
    """The running means along the stream, if the method is online, and then the test metrics."""
    model, n_train = clone(estimator), dataset.n_train
    rows = np.random.default_rng(order).permutation(n_train)
    X, Y = dataset.data[rows], dataset.target[rows]
    records = []
    if hasattr(model, "partial_fit"):
        means = evaluate_stream(model, X, Y).expanding().mean()
        for seen in np.unique(np.linspace(0, n_train, _CURVE_POINTS + 1).astype(int))[1:]:
            records.append({"stage": "stream", "n_rows": int(seen), **means.iloc[seen - 1]})
    else:
        model.fit(X, Y)
    scores = model.decision_function(dataset.data[n_train:])
    test = ranking_metrics(dataset.target[n_train:], scores)
    return pd.DataFrame([*records, {"stage": "test", "n_rows": n_train, **test}]).to_dict("list")
