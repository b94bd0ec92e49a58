"""The bulky things in a job file: ready embeddings, and what pretrained models have computed."""

import io
import zlib
from collections.abc import Iterator, MutableMapping
from contextlib import suppress
from typing import Any

import numpy as np

from .._core import require_memory
from ._store import DamagedJob, Store

# SQLite holds at most 10⁹ bytes in a value, so embeddings are stored in blocks.
_BLOCK_BYTES = 2**24


def save_embeddings(store: Store, embeddings: np.ndarray) -> None:
    store.run("DELETE FROM features")
    step = max(1, _BLOCK_BYTES // embeddings[0].nbytes)
    for first in range(0, len(embeddings), step):
        buffer = io.BytesIO()
        np.save(buffer, embeddings[first : first + step], allow_pickle=False)
        npy = buffer.getbuffer()
        store.run("INSERT INTO features VALUES (?, ?, ?)", first, npy, zlib.crc32(npy))


def embedding_width(store: Store) -> int:
    """The number of values that each row has; 0 if the job has no embeddings."""
    return _block(store, 0).shape[1] if store.run("SELECT 1 FROM features LIMIT 1") else 0


def load_embeddings(store: Store, n_rows: int) -> np.ndarray | None:
    """Read a block at a time, so that the whole is in memory only once."""
    with store.reading():
        if not store.run("SELECT 1 FROM features LIMIT 1"):
            return None
        block = _block(store, 0)
        require_memory(n_rows * block[0].nbytes, "Reading the embeddings", "Use a larger machine.")
        whole, first = np.empty((n_rows, block.shape[1]), block.dtype), 0
        while first < n_rows:
            block = _block(store, first)
            whole[first : first + len(block)] = block
            first += len(block)
    return whole


def _block(store: Store, first: int) -> np.ndarray:
    with suppress(ValueError, TypeError, EOFError):
        # Format 1 has no checksum.
        [(_, npy, *crc)] = store.run("SELECT * FROM features WHERE first_row = ?", first)
        if crc in ([], [None], [zlib.crc32(npy)]):
            return np.load(io.BytesIO(npy), allow_pickle=False)
    raise DamagedJob(store.path, "some embeddings cannot be read")


class Cache(MutableMapping[str, bytes]):
    """What is dear to compute again. ``update`` is one transaction, and so is each assignment."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def __getitem__(self, key: str) -> bytes:
        for (value,) in self._store.run("SELECT value FROM cache WHERE key = ?", key):
            return value
        raise KeyError(key)

    def __setitem__(self, key: str, value: bytes) -> None:
        self._store.run("INSERT OR REPLACE INTO cache VALUES (?, ?)", key, value)

    def __delitem__(self, key: str) -> None:
        if not self._store.run("DELETE FROM cache WHERE key = ? RETURNING 1", key):
            raise KeyError(key)

    def __iter__(self) -> Iterator[str]:
        return (key for (key,) in self._store.run("SELECT key FROM cache"))

    def __len__(self) -> int:
        return self._store.run("SELECT count(*) FROM cache")[0][0]

    def update(self, *others: Any, **named: bytes) -> None:
        entries = dict(*others, **named)
        with self._store.writing():
            super().update(entries)

    def __deepcopy__(self, memo: object) -> "Cache":
        """Cloning a transformer copies its parameters, and the clone shares the cache."""
        return self
