"""The unit of work that the runner computes and the store keeps."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

Key = Mapping[str, str | int]
Columns = Mapping[str, Any]
#: Under this name a run may return a dictionary of arrays, which is kept beside its columns.
ARRAYS = "arrays"


@dataclass(frozen=True, eq=False)
class Task:
    """One run: ``function(data, **options)``, which returns columns of equal length.

    ``key`` names the run, and its entries become columns of the results. Runs that hold the
    same ``data`` object share one copy of it on a cluster. ``inputs`` describes, by name,
    whatever the result depends on; a folder takes one description for each name. ``group``
    says which runs to give up together if one of them kills its process.
    """

    key: Key
    function: Callable[..., Columns]
    data: Any
    options: Mapping[str, Any] = field(default_factory=dict)
    inputs: Mapping[str, str] = field(default_factory=dict)
    group: str = ""


@dataclass(frozen=True)
class Failure:
    """A run that raised an error or killed its process."""

    key: Key
    group: str
    error: str
    traceback: str = ""


def summarise_failures(failures: Sequence[Failure]) -> list[tuple[str, str]]:
    """For each group with failures, a sentence and the traceback of its first one."""
    groups: dict[str, list[Failure]] = {}
    for failure in failures:
        groups.setdefault(failure.group, []).append(failure)
    summaries = []
    for group, (first, *others) in groups.items():
        where = ", ".join(f"{name} {value}" for name, value in first.key.items())
        runs = f"{len(others) + 1} runs" if others else "1 run"
        summaries.append((f"{group} failed in {runs} ({where}): {first.error}", first.traceback))
    return summaries
