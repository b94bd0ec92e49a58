"""Where runs are computed: on this machine through joblib, or on a Dask cluster.

Either way results come back to the caller, which alone touches the disk.
"""

import functools
import traceback
import warnings
from collections.abc import Generator, Sequence
from concurrent.futures import BrokenExecutor
from dataclasses import replace
from pickle import PicklingError
from typing import Any

import joblib
import numpy as np

from .._core import thread_pools
from ._task import ARRAYS, Columns, Failure, Task

Outcomes = Generator[tuple[int, Columns | Failure], None, None]


def on_this_machine(tasks: dict[int, Task], jobs: int) -> Outcomes:
    """Yield each task's number and outcome as it ends."""
    left = dict(tasks)
    # Not the caller's backend: threads would share their limits, and some cannot yield early.
    parallel = joblib.Parallel(jobs, "loky", return_as="generator_unordered", batch_size=1)
    try:
        for number, outcome in parallel(joblib.delayed(_attempt)(*each) for each in tasks.items()):
            del left[number]
            yield number, outcome
    except (BrokenExecutor, PicklingError) as error:
        # This ends the whole pool without saying which run was at fault, so try each group alone.
        groups = dict.fromkeys(task.group for task in tasks.values())
        if len(groups) == 1:
            yield from ((number, _failure(task, error)) for number, task in left.items())
            return
        for group in groups:
            yield from on_this_machine({n: t for n, t in left.items() if t.group == group}, jobs)


def on_cluster(tasks: dict[int, Task], address: str) -> Outcomes:
    """Yield each task's number and outcome as the Dask scheduler at ``address`` ends it."""
    import distributed

    try:
        client = distributed.Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise OSError(
            f"No Dask scheduler answers at {address} ({error}). "
            "Give the address that `dask scheduler` prints, such as tcp://HOST:8786."
        ) from None
    with client:
        if not client.nthreads():
            warnings.warn(f"The cluster at {address} has no workers yet: waiting.", stacklevel=2)
        # Submitted, not scattered: scattered data is lost for good with the worker that holds it.
        distinct = {id(task.data): task.data for task in tasks.values()}
        shared = {
            identity: client.submit(functools.partial(_identity, [data]), pure=False)
            for identity, data in distinct.items()
        }
        futures = {}
        for number, task in tasks.items():
            # Dask searches arguments for its own keys, but leaves the inside of a function alone.
            run = functools.partial(_attempt_with, number, replace(task, data=None))
            try:
                future = client.submit(run, shared[id(task.data)], pure=False, priority=-number)
            except (TypeError, PicklingError) as error:
                yield number, _failure(task, error)
            else:
                futures[future] = number
        for future in distributed.as_completed(list(futures), loop=client.loop):
            if future.cancelled():
                raise OSError(
                    f"Lost the Dask scheduler at {address}. Check that it runs, with skordinal "
                    "and your strategies installed. The same command resumes."
                )
            number = futures.pop(future)  # so that the cluster frees it, and never redoes it
            try:
                _, outcome = future.result()
            except Exception as error:  # such as KilledWorker, for a run that keeps killing them
                outcome = _failure(tasks[number], error)
            yield number, outcome


def _identity(boxed: Sequence[Any]) -> Any:
    return boxed[0]


def _attempt_with(number: int, task: Task, data: Any) -> tuple[int, Columns | Failure]:
    return _attempt(number, replace(task, data=data))


def _attempt(number: int, task: Task) -> tuple[int, Columns | Failure]:
    try:
        # One thread, even for one job: sums must round alike whatever the number of workers.
        with thread_pools().limit(limits=1):
            columns = task.function(task.data, **task.options)
        return number, {
            name: values if name == ARRAYS else np.asarray(values).tolist()
            for name, values in columns.items()
        }
    except (Exception, SystemExit) as error:
        return number, _failure(task, error)


def _failure(task: Task, error: BaseException) -> Failure:
    summary = f"{type(error).__name__}: {error}".strip()
    return Failure(task.key, task.group, summary, "".join(traceback.format_exception(error)))
