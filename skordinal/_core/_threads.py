"""Run a loop that releases the GIL over blocks of rows, on the threads we are allowed."""

import os
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import lru_cache
from threading import Lock, local
from typing import TypeVar

from joblib import cpu_count
from threadpoolctl import ThreadpoolController

Result = TypeVar("Result")

#: BLAS's limit belongs to the process, so only one call at a time may change and restore it.
_LIMITING = Lock()
#: In the thread that has lowered that limit, ``threads`` is how many it was allowed before.
_BEFORE = local()
_cores = lru_cache(maxsize=1)(cpu_count)  # which reads files


def map_blocks(function: Callable[[slice], Result], n_rows: int, block_rows: int) -> list[Result]:
    """Call ``function`` on each block of rows and return the results in order.

    The blocks do not depend on the number of threads, so neither do the results.
    """
    if 0 < n_rows <= block_rows:
        return [function(slice(0, n_rows))]
    blocks = [
        slice(start, min(start + block_rows, n_rows)) for start in range(0, n_rows, block_rows)
    ]
    threads = min(len(blocks), _allowed_threads())
    if threads <= 1:
        return [function(block) for block in blocks]

    # Each thread's matrix products would otherwise start threads of their own.
    with one_blas_thread(), ThreadPoolExecutor(threads) as pool:
        return list(pool.map(function, blocks))


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Hold BLAS to one thread, unless another call is already doing so. ``map_blocks`` is not held.

    NumPy and SciPy each bring a BLAS, whose threads spin for a while after a call. Where small
    products take turns with other work, they take the cores from it and from each other.
    """
    if not _LIMITING.acquire(blocking=False):
        yield
        return
    try:
        _BEFORE.threads = _allowed_threads()
        with thread_pools().limit(limits=1, user_api="blas"):
            yield
    finally:
        _BEFORE.threads = None
        _LIMITING.release()


def _allowed_threads() -> int:
    """The tightest limit set through threadpoolctl, joblib or the usual variables."""
    if before := getattr(_BEFORE, "threads", None):
        return before
    limits = [library.num_threads for library in thread_pools().lib_controllers]
    numba_limit = os.environ.get("NUMBA_NUM_THREADS", "")
    if numba_limit.isdigit():
        limits.append(int(numba_limit))
    return min([_cores(), *limits])


def thread_pools() -> ThreadpoolController:
    """The thread pools of the libraries loaded so far."""
    return _found_pools(len(sys.modules))


@lru_cache(maxsize=1)
def _found_pools(n_modules: int) -> ThreadpoolController:
    # Finding the pools takes milliseconds, and only an import can bring a new one.
    return ThreadpoolController()
