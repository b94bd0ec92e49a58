"""A folder of finished runs, one small file each, that survives a kill at any moment."""

import hashlib
import json
import os
import tempfile
import warnings
from collections.abc import Iterable, Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from .. import __version__
from .._core import atomic_path, keep_private
from ._task import Columns, Key, Task

FORMAT = 2
_FILES = ("results.csv", "timings.csv", "metrics.json", "report.html")
_FOLDERS = ("runs", "plots", "tables")
Arrays = Mapping[str, np.ndarray]


class Memory:
    """The arrays of runs that have no folder."""

    def __init__(self) -> None:
        self._arrays: dict[str, Arrays] = {}

    def add(self, task: Task, columns: Columns, arrays: Arrays) -> None:
        self._arrays[_file_name(task.key)] = arrays

    def arrays(self, key: Key) -> Arrays:
        return self._arrays.get(_file_name(key), {})


class Store:
    """The runs kept in ``folder``.

    ``experiment.json`` holds the format's version and the keys last asked for. Each file in
    ``runs/`` holds a run's key, the inputs it depends on, and its columns. Format 2 adds a
    ``.npz`` file beside each, with its arrays, and ``metrics.json``.
    """

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.folder, whole = Path(folder), Path(folder).absolute()
        self._index, self._runs = whole / "experiment.json", whole / "runs"
        self._metrics = whole / "metrics.json"

    def begin(self, tasks: Sequence[Task]) -> list[Columns | None]:
        """Check that the folder can take ``tasks``, and return the result of each that has one."""
        if self._index.exists():
            self._read_index()
        elif taken := [name for name in _FILES + _FOLDERS if _holds_anything(self.folder / name)]:
            raise ValueError(
                f"{self.folder} holds {taken[0]}, which is not from an experiment and would be "
                "overwritten. Choose another folder."
            )
        stored = self._read_runs()
        self._refuse_changes(tasks, list(stored.values()))
        try:
            self._runs.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=self._runs).close()
            index = {"format": FORMAT, "keys": [dict(task.key) for task in tasks]}
            write_atomically(self._index, json.dumps(index))
        except OSError as error:
            raise type(error)(
                f"Cannot write to the folder {self.folder}: {error.strerror}. Choose another."
            ) from None
        return [stored.get(_file_name(task.key), {}).get("columns") for task in tasks]

    def add(self, task: Task, columns: Columns, arrays: Arrays) -> None:
        """Keep a finished run. It counts once its columns are written, so they go last."""
        if arrays:
            keep_private(self._arrays_path(task.key), getattr(task.data, "source", None))
            np.savez(self._arrays_path(task.key), **arrays)  # type: ignore[arg-type]
        run = {
            "skordinal": __version__,
            "key": dict(task.key),
            "inputs": dict(task.inputs),
            "columns": columns,
        }
        write_atomically(self._runs / _file_name(task.key), json.dumps(run))

    def keep_private(self, sources: Iterable[Path]) -> None:
        """Close the folder's files to everyone who may not read all of ``sources``."""
        made = [self._index, *(self.folder / name for name in _FILES)]
        made += [path for name in _FOLDERS for path in (self.folder / name).glob("*.*")]
        for path, source in product(filter(Path.exists, made), sources):
            keep_private(path, source)

    def has(self, key: Key) -> bool:
        return (self._runs / _file_name(key)).exists()

    def arrays(self, key: Key) -> Arrays:
        """A run's arrays; none, if it was stored without."""
        path = self._arrays_path(key)
        if not path.exists():
            return {}
        try:
            with path.open("rb") as file, np.load(file) as stored:
                return dict(stored)
        except (ValueError, EOFError, BadZipFile):
            raise ValueError(
                f"{path} is damaged. Delete it and its .json file, and that run is made again."
            ) from None

    def write_metrics(self, metrics: Mapping[str, Any]) -> None:
        write_atomically(self._metrics, json.dumps(metrics))

    def read_metrics(self) -> dict[str, Any]:
        """What ``write_metrics`` was given last. It can all be worked out again."""
        try:
            return json.loads(self._metrics.read_bytes())
        except (FileNotFoundError, ValueError):
            return {}

    def _arrays_path(self, key: Key) -> Path:
        return (self._runs / _file_name(key)).with_suffix(".npz")

    def read(self) -> list[tuple[Key, Columns | None]]:
        """The keys last asked for, each with its result if it has one."""
        if not self._index.exists():
            raise FileNotFoundError(f"{self.folder} holds no experiment: it lacks experiment.json.")
        keys = self._read_index()["keys"]
        stored = self._read_runs()
        return [(key, stored.get(_file_name(key), {}).get("columns")) for key in keys]

    def _read_index(self) -> dict[str, Any]:
        try:
            index = json.loads(self._index.read_bytes())
            version = index["format"]
        except (ValueError, KeyError, TypeError):
            raise ValueError(
                f"{self._index} is damaged, or is not skordinal's. Choose another folder."
            ) from None
        if version not in range(1, FORMAT + 1):
            raise ValueError(
                f"{self.folder} has format {version}, and this skordinal reads up to {FORMAT}. "
                "Upgrade skordinal, or choose another folder."
            )
        return index

    def _read_runs(self) -> dict[str, dict[str, Any]]:
        runs = {}
        for path in sorted(self._runs.glob("[0-9a-f]*.json")):
            try:
                run = json.loads(path.read_bytes())
                runs[path.name] = {part: run[part] for part in ("skordinal", "inputs", "columns")}
            except (ValueError, KeyError, TypeError):
                warnings.warn(f"{path} is damaged, and counts as not yet run.", stacklevel=2)
        return runs

    def _refuse_changes(self, tasks: Sequence[Task], runs: Sequence[dict[str, Any]]) -> None:
        wanted = {name: text for task in tasks for name, text in task.inputs.items()}
        changes = {
            name: f"  {name} was {text}, and is now {wanted[name]}"
            for run in runs
            for name, text in run["inputs"].items()
            if wanted.get(name, text) != text
        }
        if changes:
            raise ValueError(
                f"{self.folder} holds runs of a different configuration or changed data:\n"
                + "\n".join(changes.values())
                + "\nChoose another folder, or undo the change to resume."
            )
        if others := sorted({run["skordinal"] for run in runs} - {__version__}):
            warnings.warn(
                f"{self.folder} holds runs by skordinal {', '.join(others)}, whose results may "
                f"differ from those of {__version__}. Choose another folder to run them afresh.",
                stacklevel=2,
            )


def write_atomically(path: Path, text: str) -> None:
    """Write a file so that a reader finds the old text or the new, never a part."""
    with atomic_path(path) as draft:
        draft.write_text(text, encoding="utf-8", newline="")


def _holds_anything(path: Path) -> bool:
    return any(path.iterdir()) if path.is_dir() else path.exists()


def _file_name(key: Key) -> str:
    # A hash, because a user's names may hold slashes, or differ only in case.
    return hashlib.sha256(json.dumps(dict(key), sort_keys=True).encode()).hexdigest()[:20] + ".json"
