"""Compare strategies on shared splits."""

import os
from collections.abc import Callable, Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np

from .._core import check_count
from ._comparison import Comparison, write_csv, write_metrics
from ._data import resolve_datasets
from ._dataset import Dataset
from ._describe import describe
from ._methods import Method, resolve_methods
from ._metrics import Metric, needs_probabilities, resolve_metrics, resolve_tag_metrics
from ._protocol import learning_curve, make_engines, resolve_budget
from ._runner import run_tasks
from ._splits import make_splits
from ._statistics import USUAL_METRICS
from ._store import Memory, Store
from ._tags import tag_curve
from ._task import Columns, Key, Task

_FEW_PROBABILITIES = 2**18  # 1 MB
_TAGGED_AT_START = 20  # more than the ten neighbours that ML-kNN needs


def compare(
    data: Any,
    strategies: Any,
    *,
    model: Any = None,
    metrics: Any = None,
    target: Any = None,
    order: Any = None,
    tags: Any = None,
    ignore: Any = None,
    kinds: Mapping[str, Any] | None = None,
    groups: Any = None,
    splits: Any = None,
    repeats: int = 6,
    folds: int = 5,
    budget: int | None = None,
    batch_size: int = 1,
    start_size: int | None = None,
    target_error: float | None = None,
    random_state: int = 0,
    jobs: int = 1,
    scheduler: str | None = None,
    out: str | os.PathLike[str] | None = None,
    keep_probabilities: bool | None = None,
    progress: bool = False,
) -> Comparison:
    """Compare query strategies by their learning curves on fully graded or tagged data.

    All strategies share the splits into pool and test rows, and start from the same row of each
    grade. Features are scaled on the pool alone. A strategy that fails is reported in a warning
    and in ``failures``, and the others go on. If every run fails, that is an error.

    Parameters
    ----------
    data : str, path, data frame, tuple (X, y), or a list or dict of these
        A string is a benchmark's name or a table's path. A dictionary's keys name the datasets.
        A frame of mixed columns is turned into features as a table is. Multi-label data is a
        benchmark of ``fetch_multilabel``, an ARFF file, a table with ``tags``, or a tuple whose y
        has a 0/1 column for each tag.
    strategies : list or dict
        Each is what ``OrdinalLearner`` takes as its ``strategy``: a ``skordinal.active.Strategy``
        or a name such as ``"aocecm"``, a scikit-activeml pool strategy or a ``functools.partial``
        of its ``query``, or a query function of modAL. ``"module:Name"`` imports one. For tags,
        the names are "tag-sampling", "threshold" and "random". A pair ``(strategy, model)`` or a
        name ``"strategy@model"`` has a model of its own. A dictionary's keys are the labels. The
        report tests the first against the others.
    model : str, classifier, or a list or dict of these, optional
        What is trained on the labels and scored: "kelmor" (by default), "redsvm", "gpor",
        "logistic", "forest", "default" (the learner's), ``"module:Name"`` or any classifier. For
        tags: "mlrpa" (by default), "mmp", "br-pa", "br-perceptron", "br-logistic" or "ml-knn". A
        pipeline is given the features unscaled. With several models, strategies consult the first
        and the metrics are means over all.
    metrics : list or dict, optional
        What to report: "mae", "mze" and "mutual_information" (by default these), "balanced_mae",
        "kappa", "kendall_tau", "rps", or any scikit-learn scorer or its name. A dictionary's keys
        are the labels. For tags: "average_precision", "ranking_loss", "one_error" and "coverage".
    target : str, optional
        The column of grades in a table or frame. Like ``order``, ``ignore``, ``groups`` and
        ``splits``, it may be a dictionary by dataset.
    order : list, optional
        The grades, lowest first. Needed unless they are whole numbers or an ordered categorical.
    tags : str or list of str, optional
        In place of ``target``, the column of a table's tags, or its columns of 0 and 1.
    ignore : list of str, optional
        Columns not to learn from.
    kinds : dict, optional
        As for ``Featuriser``.
    groups : str or array-like, optional
        A column, or a value for each row. No group is divided between pool and test rows.
    splits : str, splitter or list of (pool, test) positions, optional
        In place of ``repeats`` and ``folds``. In a column, each value marks a test set, except
        "train", "pool", -1 and blanks; if that makes only one, it is run ``repeats`` times.
    repeats, folds : int, default=6 and 5
        Stratified cross-validation makes ``repeats * folds`` splits.
    budget : int, optional
        Rows to query in each run. By default 20 for each grade or 100 with tags, or the whole pool
        if that is smaller.
    batch_size : int, default=1
        Rows to query at each step.
    start_size : int, optional
        Rows that are labelled before the first query: by default one of each grade, or 20 with
        tags. A larger start adds random rows to those, and a smaller one has random rows alone.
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
    keep_probabilities : bool, optional
        Whether to keep the predicted probabilities beside the grades, for scorers given later. By
        default they are kept if a metric needs them, or they take at most 1 MB a run.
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
    datasets = resolve_datasets(
        data, target, order, tags=tags, ignore=ignore, kinds=kinds, groups=groups, splits=splits
    )
    of_tags = datasets[0].Y is not None
    methods = resolve_methods(strategies, model, of_tags=of_tags)
    wanted = [] if of_tags else resolve_metrics(metrics)
    metrics = list(resolve_tag_metrics(metrics)) if of_tags else {m.label: m.source for m in wanted}
    are_needed = [needs_probabilities(wanted, dataset.scale.grades) for dataset in datasets]
    tasks = plan(
        datasets,
        methods,
        repeats=repeats,
        folds=folds,
        budget=budget,
        batch_size=batch_size,
        start_size=start_size,
        random_state=random_state,
        keep_probabilities=any(are_needed) or keep_probabilities,
    )
    memory, store = Memory(), None if out is None else Store(out)
    if store:
        _check_stored(store, tasks, wanted, any(are_needed))
    comparison = Comparison(
        *run_tasks(tasks, out, jobs=jobs, scheduler=scheduler, progress=progress, memory=memory)
    )
    comparison._runs = store or memory
    comparison = comparison.with_metrics(metrics)
    if store:
        from .report._comparison import write_comparison_report  # workers need no matplotlib

        write_metrics(comparison, store)
        write_csv(comparison, store.folder)
        write_comparison_report(comparison, tasks, store.folder, target_error)
        store.keep_private({dataset.source for dataset in datasets if dataset.source})
    return comparison


def _check_stored(
    store: Store, tasks: Sequence[Task], metrics: Sequence[Metric], by_probabilities: bool
) -> None:
    """Refuse metrics that the runs already in the folder cannot give."""
    new = [metric.label for metric in metrics if metric.label not in USUAL_METRICS]
    part = "probabilities" if by_probabilities else "ranks"
    if new and any(store.has(task.key) and part not in store.arrays(task.key) for task in tasks):
        raise ValueError(
            f"{store.folder} holds runs that have not kept their predicted {part}, so they cannot "
            f"be scored by {', '.join(new)}. Choose another folder."
        )


def plan(
    datasets: Sequence[Dataset],
    methods: Mapping[str, Method],
    *,
    repeats: int,
    folds: int = 5,
    budget: int | None = None,
    batch_size: int = 1,
    start_size: int | None = None,
    random_state: int = 0,
    keep_probabilities: bool | None = False,
) -> list[Task]:
    """Check everything that can be checked beforehand, and list the runs.

    They come split by split, so that an unfinished comparison is still a balanced one.
    """
    for name, value, least in [
        ("repeats", repeats, 1),
        ("folds", folds, 2),
        ("The budget", 1 if budget is None else budget, 1),
        ("The batch size", batch_size, 1),
        ("The starting set's size", 1 if start_size is None else start_size, 1),
        ("The seed", random_state, 0),
    ]:
        check_count(name, value, least=least)
    settings = {
        "folds": str(folds),
        "budget": "20 per grade" if budget is None else str(budget),
        "batch size": str(batch_size),
        "seed": str(random_state),
    }
    if start_size is not None:  # in a setting that every stored run has, so that a change shows
        settings["budget"] += f", after {start_size} starting rows"
    described = {
        label: {
            f"strategy {label}": describe(method.strategy),
            f"model of {label}": describe(list(method.models.values())),
        }
        for label, method in methods.items()
    }
    tasks = []
    for dataset in datasets:
        curve: Callable[..., Columns] = learning_curve if dataset.Y is None else tag_curve
        start = start_size or (None if dataset.Y is None else _TAGGED_AT_START)
        splits = make_splits(dataset, repeats, folds, random_state, start)
        queries = resolve_budget(dataset, splits, budget)
        if batch_size > queries:
            raise ValueError(
                f"The batch size of {batch_size} is above the budget of {queries} for "
                f"{dataset.name}. Lower the one or raise the other."
            )
        for method in methods.values() if dataset.Y is None else ():
            make_engines(dataset, splits[0], method.strategy, method.models)
        contents = _contents(dataset)
        per_model = (queries // batch_size + 1) * len(splits[0].test) * len(dataset.scale)
        for number, split in enumerate(splits):
            for label, method in methods.items():
                key: Key = {"dataset": dataset.name, "strategy": label, "split": number}
                keep = keep_probabilities
                if keep is None:
                    keep = per_model * len(method.models) <= _FEW_PROBABILITIES
                options = {"split": split, "budget": queries, "batch_size": batch_size}
                options["keep_probabilities"] = keep
                inputs = settings | {f"data {dataset.name}": contents} | described[label]
                tasks.append(Task(key, curve, dataset, options | vars(method), inputs, label))
    return sorted(tasks, key=lambda task: task.key["split"])


def _contents(dataset: Dataset) -> str:
    """What was not given goes unmentioned, so that stored folders go on matching."""
    parts = dataset.parts and np.concatenate([np.r_[a, -1, b, -1] for a, b in dataset.parts])
    given = {"groups": dataset.groups, "splits": parts, "tags": dataset.Y}
    given["kinds"] = getattr(dataset.featuriser, "kinds", None)
    given = {name: value for name, value in given.items() if value is not None}
    return describe({"X": dataset.X, "y": dataset.ranks, "scaler": dataset.scaler} | given)
