"""Refuse work that cannot fit in memory, before the system ends the process for it."""

import math
import sys
from ctypes import addressof, c_char
from pathlib import Path

import numpy as np
import psutil
from numpy.typing import DTypeLike

_ALWAYS_ALLOWED = 2**26
# psutil reports the host's memory inside a container too. These are cgroup versions 2 and 1.
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def available_memory() -> int:
    """Return the bytes that this process can still take."""
    available = psutil.virtual_memory().available
    for path in map(Path, _CONTAINER_LIMITS):
        if path.is_file() and (limit := path.read_text().strip()).isdigit():
            available = min(available, int(limit) - psutil.Process().memory_info().rss)
    if sys.platform == "linux":  # where `ulimit -v` is enforced
        process = psutil.Process()
        if (most := process.rlimit(psutil.RLIMIT_AS)[0]) != psutil.RLIM_INFINITY:
            available = min(available, most - process.memory_info().vms)
    return available


def require_memory(n_bytes: int, task: str, cure: str) -> None:
    """Raise a MemoryError that names ``task`` and ``cure`` unless ``n_bytes`` are available."""
    if n_bytes > _ALWAYS_ALLOWED and n_bytes > (available := available_memory()):
        raise MemoryError(
            f"{task} needs {n_bytes / 1e9:,.1f} GB of memory, and {available / 1e9:,.1f} GB are "
            f"available. {cure}"
        )


def release_memory() -> None:
    """Give freed memory back to the system. Allocators keep it, and a large array cannot use it."""
    if pyarrow := sys.modules.get("pyarrow"):  # in which pandas keeps text, if it is installed
        pyarrow.default_memory_pool().release_unused()
        pyarrow.system_memory_pool().release_unused()  # This one is malloc, which NumPy uses too.


def aligned_zeros(shape: tuple[int, ...], dtype: DTypeLike) -> np.ndarray:
    """Zeros that start on a cache line, so that no vector of them straddles two."""
    cells = np.zeros(math.prod(shape) + 16, dtype)
    return np.ndarray(shape, dtype, cells, -addressof(c_char.from_buffer(cells.data)) % 64)
