"""Compare strategies on shared splits."""

import os
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

from .._core import check_count
from ._comparison import Comparison, write_csv
from ._data import resolve_datasets
from ._describe import describe
from ._methods import Method, resolve_methods
from ._protocol import Dataset, features, learning_curve, make_engines, make_splits, resolve_budget
from ._runner import run_tasks
from ._task import Key, Task


def compare(
    data: Any,
    strategies: Any,
    *,
    model: Any = "kelmor",
    target: str | None = None,
    order: Any = None,
    repeats: int = 6,
    folds: int = 5,
    budget: int | None = None,
    batch_size: int = 1,
    target_error: float | None = None,
    random_state: int = 0,
    jobs: int = 1,
    scheduler: str | None = None,
    out: str | os.PathLike[str] | None = None,
    progress: bool = False,
) -> Comparison:
    """Compare query strategies by their learning curves on fully graded data.

    All strategies share the splits into pool and test rows, and start from the same row of each
    grade. Features are scaled on the pool alone. A strategy that fails is reported in a warning
    and in ``failures``, and the others go on.

    Parameters
    ----------
    data : str, path, tuple (X, y), or a list or dict of these
        A string is a benchmark's name or a table's path. A dictionary's keys name the datasets.
    strategies : list or dict
        Each is a name such as ``"aocecm"``, a ``skordinal.active.Strategy``, a scikit-activeml
        pool strategy, or ``functools.partial`` of the latter's ``query``. A pair
        ``(strategy, model)`` or a name ``"strategy@model"`` has a model of its own. A
        dictionary's keys are the labels. The report tests the first against the others.
    model : str, classifier, or a list or dict of these, default="kelmor"
        What is trained on the labels and scored: "kelmor", "redsvm", "gpor", "logistic",
        "forest" or any classifier. A pipeline is given the features unscaled. With several
        models, strategies consult the first and the metrics are means over all.
    target : str, optional
        The column of grades in a table.
    order : list, optional
        The grades of a table or of ``y``, lowest first. Needed unless they are whole numbers.
    repeats, folds : int, default=6 and 5
        Stratified cross-validation makes ``repeats * folds`` splits.
    budget : int, optional
        Rows to query in each run. By default 20 for each grade, or the whole pool if smaller.
    batch_size : int, default=1
        Rows to query at each step.
    target_error : float, optional
        The MAE for the report's table of labels needed.
    random_state : int, default=0
        Fixes the splits, and the strategies and models that have no seed of their own.
    jobs : int, default=1
        Processes on this machine, or -1 for one on each core. Results do not depend on it.
    scheduler : str, optional
        The address of a Dask scheduler to run on instead.
    out : path, optional
        A folder that keeps each run as it ends, then ``results.csv`` and ``report.html``. The
        same call resumes it. Without one, nothing is written.
    progress : bool, default=False
        Show a progress bar if there is a terminal.

    Returns
    -------
    Comparison

    Examples
    --------
    >>> from skordinal.experiments import compare
    >>> comparison = compare("balance-scale", ["usms", "random"], repeats=1)
    >>> comparison.average_ranks().to_dict()
    {'usms': 1.0, 'random': 2.0}
    """
    if target_error is not None and not (isinstance(target_error, Real) and target_error >= 0):
        raise ValueError(f"The target error must be an MAE of 0 or more; got {target_error!r}.")
    methods = resolve_methods(strategies, model)
    datasets = resolve_datasets(data, target, order)
    tasks = plan(
        datasets,
        methods,
        repeats=repeats,
        folds=folds,
        budget=budget,
        batch_size=batch_size,
        random_state=random_state,
    )
    comparison = Comparison(
        *run_tasks(tasks, out, jobs=jobs, scheduler=scheduler, progress=progress)
    )
    if out is not None:
        from .report._comparison import write_comparison_report  # workers need no matplotlib

        write_csv(comparison, out)
        write_comparison_report(comparison, tasks, out, target_error)
    return comparison


def plan(
    datasets: Sequence[Dataset],
    methods: Mapping[str, Method],
    *,
    repeats: int,
    folds: int = 5,
    budget: int | None = None,
    batch_size: int = 1,
    random_state: int = 0,
) -> list[Task]:
    """Check everything that can be checked beforehand, and list the runs.

    They come split by split, so that an unfinished comparison is still a balanced one.
    """
    for name, value, least in [
        ("repeats", repeats, 1),
        ("folds", folds, 2),
        ("The budget", 1 if budget is None else budget, 1),
        ("The batch size", batch_size, 1),
        ("The seed", random_state, 0),
    ]:
        check_count(name, value, least=least)
    settings = {
        "folds": str(folds),
        "budget": "20 per grade" if budget is None else str(budget),
        "batch size": str(batch_size),
        "seed": str(random_state),
    }
    described = {
        label: {
            f"strategy {label}": describe(method.strategy),
            f"model of {label}": describe(list(method.models.values())),
        }
        for label, method in methods.items()
    }
    tasks = []
    for dataset in datasets:
        splits = make_splits(dataset, repeats, folds, random_state)
        queries = resolve_budget(dataset, splits, budget)
        if batch_size > queries:
            raise ValueError(
                f"The batch size of {batch_size} is above the budget of {queries} for "
                f"{dataset.name}. Lower the one or raise the other."
            )
        pool, _ = features(dataset, splits[0])
        for method in methods.values():
            make_engines(dataset, pool, method.strategy, method.models, seed=0)
        contents = describe({"X": dataset.X, "y": dataset.ranks, "scaler": dataset.scaler})
        for number, split in enumerate(splits):
            for label, method in methods.items():
                key: Key = {"dataset": dataset.name, "strategy": label, "split": number}
                options = {"split": split, "budget": queries, "batch_size": batch_size}
                inputs = settings | {f"data {dataset.name}": contents} | described[label]
                tasks.append(
                    Task(key, learning_curve, dataset, options | vars(method), inputs, label)
                )
    return sorted(tasks, key=lambda task: task.key["split"])
