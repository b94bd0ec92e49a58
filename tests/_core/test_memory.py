import sys

import psutil
import pytest

from skordinal._core import _memory, require_memory


@pytest.mark.parametrize("limited", [True, False])
def test_a_containers_limit_is_respected(limited, tmp_path, monkeypatch):
    limit = tmp_path / "memory.max"
    limit.write_text(f"{psutil.Process().memory_info().rss + 10**7}\n" if limited else "max\n")
    monkeypatch.setattr(_memory, "_CONTAINER_LIMITS", [limit])
    assert (_memory.available_memory() < 10**8) == limited


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces this limit")
def test_a_limit_on_the_address_space_is_respected():
    process = psutil.Process()
    soft, hard = process.rlimit(psutil.RLIMIT_AS)
    process.rlimit(psutil.RLIMIT_AS, (process.memory_info().vms + 10**9, hard))
    try:
        with pytest.raises(MemoryError, match=r"A matrix needs 2\.0 GB.*Use less"):
            require_memory(2 * 10**9, "A matrix", "Use less.")
    finally:
        process.rlimit(psutil.RLIMIT_AS, (soft, hard))
