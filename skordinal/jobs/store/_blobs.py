"""The bulky things in a job file: ready embeddings, and what has been computed from the cells."""

import io
import json
import zlib
from contextlib import suppress
from typing import Any
from zipfile import BadZipFile

import numpy as np

from ..._core import require_memory, with_arrays, without_arrays
from ._file import DamagedJob, Store

# SQLite holds at most 10⁹ bytes in a value, so arrays are stored in blocks.
_BLOCK_BYTES = 2**24


def save_rows(store: Store, table: str, values: np.ndarray) -> None:
    """Into "features" go ready embeddings, and into "computed" the features made of all else."""
    store.run(f"DELETE FROM {table}")
    step = max(1, _BLOCK_BYTES // values[0].nbytes)
    for first in range(0, len(values), step):
        buffer = io.BytesIO()
        np.save(buffer, values[first : first + step], allow_pickle=False)
        npy = buffer.getbuffer()
        store.run(f"INSERT INTO {table} VALUES (?, ?, ?)", first, npy, zlib.crc32(npy))


def load_rows(store: Store, table: str, n_rows: int) -> np.ndarray | None:
    """Read a block at a time, so that the whole is in memory only once."""
    with store.reading():
        if not store.run(f"SELECT 1 FROM {table} LIMIT 1"):
            return None
        block = _block(store, table, 0)
        require_memory(n_rows * block[0].nbytes, "Reading the features", "Use a larger machine.")
        whole, first = np.empty((n_rows, block.shape[1]), block.dtype), 0
        while first < n_rows:
            block = _block(store, table, first)
            whole[first : first + len(block)] = block
            first += len(block)
    return whole


def embedding_width(store: Store) -> int:
    """The number of values that each row has; 0 if the job has no embeddings."""
    has_any = store.run("SELECT 1 FROM features LIMIT 1")
    return _block(store, "features", 0).shape[1] if has_any else 0


def _block(store: Store, table: str, first: int) -> np.ndarray:
    with suppress(ValueError, TypeError, EOFError):
        # Blocks that began in format 1 have no checksum.
        [(_, npy, *crc)] = store.run(f"SELECT * FROM {table} WHERE first_row = ?", first)
        if crc in ([], [None], [zlib.crc32(npy)]):
            return np.load(io.BytesIO(npy), allow_pickle=False)
    raise DamagedJob(store.path, "some embeddings cannot be read")


def save_computed(store: Store, basis: str, state: dict[str, Any]) -> None:
    """Keep the "features" that were computed on a ``basis``, and the "featuriser" that did it."""
    document, arrays = without_arrays(state["featuriser"])
    np.savez(npz := io.BytesIO(), np.frombuffer(document, np.uint8), *arrays)
    store.run("INSERT OR REPLACE INTO featuriser VALUES (1, ?, ?)", basis, npz.getbuffer())
    save_rows(store, "computed", state["features"])


def load_computed(store: Store, basis: str, n_rows: int) -> dict[str, Any] | None:
    """None if nothing whole was kept on this basis."""
    with store.reading(), suppress(DamagedJob, EOFError, ValueError, KeyError, BadZipFile):
        [(npz,)] = store.run("SELECT npz FROM featuriser WHERE basis = ?", basis)
        with np.load(io.BytesIO(npz)) as stored:
            document, *arrays = (stored[f"arr_{at}"] for at in range(len(stored)))
        featuriser = with_arrays(json.loads(document.tobytes()), dict(enumerate(arrays)))
        return {"featuriser": featuriser, "features": load_rows(store, "computed", n_rows)}
    return None


class Cache:
    """What pretrained models have computed. It has as much of a mapping as they use."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def __len__(self) -> int:
        return self._store.run("SELECT count(*) FROM cache")[0][0]

    def get(self, key: str) -> bytes | None:
        found = self._store.run("SELECT value FROM cache WHERE key = ?", key)
        return found[0][0] if found else None

    def update(self, entries: dict[str, bytes], /) -> None:
        with self._store.writing():
            self._store.run_many("INSERT OR REPLACE INTO cache VALUES (?, ?)", entries.items())

    def __deepcopy__(self, memo: object) -> "Cache":
        """Cloning a transformer copies its parameters, and the clone shares the cache."""
        return self
