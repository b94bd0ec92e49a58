import psutil
import pytest

from skordinal._core import _memory


@pytest.mark.parametrize("limited", [True, False])
def test_a_containers_limit_is_respected(limited, tmp_path, monkeypatch):
    limit = tmp_path / "memory.max"
    limit.write_text(f"{psutil.Process().memory_info().rss + 10**7}\n" if limited else "max\n")
    monkeypatch.setattr(_memory, "_CONTAINER_LIMITS", [limit])
    assert (_memory.available_memory() < 10**8) == limited
