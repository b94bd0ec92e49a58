"""Where embeddings and judges' replies are kept, so that nothing is computed or paid for twice."""

import hashlib
import json
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

#: A file's path, None, or anything with a dictionary's ``get`` and ``update``.
Cache = Any

_APPLICATION_ID = int.from_bytes(b"skoc")
_VERSION = 1
_MAX_BYTES = 4 * 2**30
_PRIVATE = 0o600


def cache_key(*parts: str) -> str:
    """A digest of everything that a result depends on. It does not reveal the parts."""
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:32]


@contextmanager
def opened(cache: Cache) -> Iterator[Any]:
    """What a ``cache`` parameter stands for, with a path opened."""
    if not isinstance(cache, str | os.PathLike):
        yield cache
        return
    try:
        with closing(FileCache(Path(cache))) as file:
            yield file
    except sqlite3.Error as error:
        raise OSError(
            f"The cache {cache} cannot be used ({error}). Make room for it, or delete it."
        ) from None


class FileCache:
    """A SQLite file. Each ``update`` is one transaction, so a kill loses one batch at most.

    It may hold the results of any table, the most private too, so only its owner can read it.
    A file found too large when it is opened loses its older half.
    """

    def __init__(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        if not path.exists():
            path.touch(_PRIVATE)
        self._database = sqlite3.connect(path, timeout=60)
        try:
            self._prepare(path)
        except BaseException:
            self.close()
            raise

    def _prepare(self, path: Path) -> None:
        run = self._database.execute
        with self._database:
            run("BEGIN IMMEDIATE")
            if not self._one("SELECT count(*) FROM sqlite_master"):
                run(f"PRAGMA application_id = {_APPLICATION_ID}")
                run(f"PRAGMA user_version = {_VERSION}")
                run("CREATE TABLE cache (key TEXT PRIMARY KEY, value BLOB NOT NULL)")
            found = self._one("PRAGMA application_id"), self._one("PRAGMA user_version")
            if found != (_APPLICATION_ID, _VERSION):
                raise ValueError(f"{path} is no cache of this version of skordinal. Use another.")
            pages = self._one("PRAGMA page_count") - self._one("PRAGMA freelist_count")
            if pages * self._one("PRAGMA page_size") > _MAX_BYTES:
                older = "SELECT rowid FROM cache ORDER BY 1 LIMIT (SELECT count(*) / 2 FROM cache)"
                run(f"DELETE FROM cache WHERE rowid IN ({older})")
        for name in (path.name, f"{path.name}-wal", f"{path.name}-shm"):
            with suppress(OSError):  # It is not there, or is another's who shares it.
                path.with_name(name).chmod(_PRIVATE)
        run("PRAGMA journal_mode = WAL")
        run("PRAGMA synchronous = NORMAL")

    def _one(self, query: str, *values: str) -> Any:
        row = self._database.execute(query, values).fetchone()
        return None if row is None else row[0]

    def get(self, key: str) -> bytes | None:
        return self._one("SELECT value FROM cache WHERE key = ?", key)

    def update(self, entries: dict[str, bytes]) -> None:
        with self._database:
            insert = "INSERT OR REPLACE INTO cache VALUES (?, ?)"
            self._database.executemany(insert, entries.items())

    def close(self) -> None:
        self._database.close()
