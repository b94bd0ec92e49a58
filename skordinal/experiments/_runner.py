"""Compute the runs that a folder lacks, and gather all of them in one table."""

import math
import os
import warnings
from collections.abc import Iterable, Sequence
from contextlib import closing
from numbers import Integral

import pandas as pd
from tqdm import tqdm

from .._core import require
from ._backends import on_cluster, on_this_machine
from ._store import Memory, Store
from ._task import ARRAYS, Columns, Failure, Key, Task, summarise_failures


def run_tasks(
    tasks: Sequence[Task],
    out: str | os.PathLike[str] | None,
    *,
    jobs: int = 1,
    scheduler: str | None = None,
    progress: bool = False,
    memory: Memory | None = None,
) -> tuple[pd.DataFrame, list[Failure]]:
    """Return the rows of all runs that succeed, and the failures, both in the order of ``tasks``.

    Runs start in that order, and each is stored in ``out`` as it ends. Failures give a warning
    and are not stored, so the next call tries them again. If all fail, that is an error.
    Without a folder, ``memory`` takes the runs' arrays.
    """
    if not isinstance(jobs, Integral) or jobs == 0:
        raise ValueError(f"jobs must be a number of processes, or -1 for all cores; got {jobs!r}.")
    if scheduler:
        require("distributed", "dask")  # before the folder is made
    store = None if out is None else Store(out)
    results = store.begin(tasks) if store else [None] * len(tasks)
    pending = {number: task for number, task in enumerate(tasks) if results[number] is None}
    outcomes = (
        on_cluster(pending, scheduler) if scheduler and pending else on_this_machine(pending, jobs)
    )
    failures = {}
    bar = tqdm(
        total=len(tasks),
        initial=len(tasks) - len(pending),
        unit="run",
        smoothing=0,
        disable=None if progress else True,  # None: only on a terminal
    )
    with bar, closing(outcomes):
        for number, outcome in outcomes:
            if isinstance(outcome, Failure):
                failures[number] = outcome
            else:
                columns = results[number] = dict(outcome)
                arrays = columns.pop(ARRAYS, {})
                if keeper := store or memory:
                    keeper.add(tasks[number], columns, arrays)
            bar.update()
    frame = tidy(zip((task.key for task in tasks), results, strict=True))
    failed = [failures[number] for number in sorted(failures)]
    if failed and len(failed) == len(tasks):
        reasons = "\n".join(summary for summary, _ in summarise_failures(failed))
        error = ValueError(f"Every run failed.\n{reasons}")
        error.add_note(failed[0].traceback)
        raise error
    for summary, _ in summarise_failures(failed):
        warnings.warn(summary, stacklevel=3)
    return frame, failed


def tidy(runs: Iterable[tuple[Key, Columns | None]]) -> pd.DataFrame:
    """Stack the finished runs, repeating each one's key along its rows."""
    finished = [(key, columns) for key, columns in runs if columns is not None]
    stacked: dict[str, list] = {name: [] for run in finished for part in run for name in part}
    for key, columns in finished:
        length = len(next(iter(columns.values())))
        for name, values in stacked.items():
            values += columns[name] if name in columns else [key.get(name, math.nan)] * length
    return pd.DataFrame(stacked)
