"""A table being graded, with its settings and history."""

import os
import secrets
import warnings
from collections.abc import Callable, Iterable
from contextlib import closing
from dataclasses import asdict, fields, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from .. import __version__
from ..features import Featuriser
from ..tables import Table, check_target, folded, quoted, read_ranks, result_columns
from ._history import Event, History
from ._keys import grade_keys
from ._prices import read_prices
from ._settings import FIXED, Settings
from ._store import Store


class Job:
    """An open job. It works on its own copy of the table, whatever becomes of the source."""

    def __init__(self, path: Path) -> None:
        self.store = Store(path)
        try:
            if self.store.is_empty():
                raise ValueError(f"{path} is empty. Start the job again, naming its table.")
            stored = self.store.settings()
            self.table = _stored_table(stored["table"], self.store.rows())
            self.embeddings = self.store.features()
            self.history = History(self.store.events())
        except BaseException:
            self.close()
            raise
        self.id: str = stored["id"]
        self.settings = Settings(**{field.name: stored[field.name] for field in fields(Settings)})
        self.folder: Path = (path.resolve().parent / stored["folder"]).resolve()
        self.prices = read_prices(self.table, self.settings.price_column)

    @staticmethod
    def exists(path: Path) -> bool:
        if not path.exists():
            return False
        with closing(Store(path)) as store:
            return not store.is_empty()

    @classmethod
    def start(
        cls,
        path: Path,
        table: Table,
        settings: Settings,
        *,
        folder: Path = Path(),
        embeddings: np.ndarray | None = None,
    ) -> Self:
        """Create a job. ``folder`` is where the table lies, and so its pictures."""
        # Whatever would keep the job from opening is refused before there is a file.
        grade_keys(settings.grades)
        read_prices(table, settings.price_column)
        imported = _imported(table, settings)
        features = _featurise(table, settings, embeddings)

        stored = {
            **asdict(settings),
            "id": secrets.token_hex(8),
            "written_by": __version__,
            "folder": _relative(folder, path),
            "table": _layout(table),
        }
        with closing(Store(path, create=True)) as store:
            store.start(stored, table.cells.to_numpy().tolist(), embeddings, imported)
        job = cls(path)
        job.features = features
        return job

    @cached_property
    def features(self) -> tuple[Featuriser, np.ndarray]:
        """The featuriser, fitted afresh to the stored cells, and what it makes of them."""
        return _featurise(self.table, self.settings, self.embeddings)

    def close(self) -> None:
        self.store.close()

    def refresh(self) -> None:
        """Take in the events added since the last look, by this process or another."""
        self.history.extend(self.store.events(after=self.history.last_id))

    def record(self, decide: Callable[[], Iterable[Event]]) -> None:
        """Commit the events that ``decide`` returns. It sees a history that nobody can add to."""
        try:
            with self.store.writing():
                self.refresh()
                self.store.append(list(decide()))
        except OSError as error:
            raise OSError(f"Not saved. {error}") from None
        self.refresh()

    def check_source(self, table: Table, embeddings: np.ndarray | None) -> None:
        """Refuse a table or features other than those that the answers were given for."""
        mine, theirs = self.table.cells, table.cells
        if list(mine) != list(theirs):
            change = "has other columns"
        elif len(mine) != len(theirs):
            change = f"has {len(theirs):,} rows, not {len(mine):,}"
        elif (changed := (mine.to_numpy() != theirs.to_numpy()).any(axis=1)).any():
            change = f"differs in row {table.lines[changed.argmax()]}"
        elif embeddings is not None and not np.array_equal(embeddings, np.asarray(self.embeddings)):
            change = "comes with other --features"
        else:
            return
        path = self.store.path
        raise ValueError(
            f"{table.name} is not the table that {path} was started with: it {change}. "
            f"To go on with the job's own copy, leave the table out: skordinal label --job {path}. "
            "To grade this table with what the job has learnt, use skordinal export --apply. "
            "To start afresh, name another --job."
        )

    def adjust(self, changes: dict[str, Any], folder: Path | None = None) -> None:
        """Change settings for good, and note where the table now lies."""
        changes = {k: value for k, value in changes.items() if value != getattr(self.settings, k)}
        for name in FIXED:
            if name in changes:
                value = getattr(self.settings, name)
                typed = ",".join(value) if isinstance(value, list) else value
                raise ValueError(
                    f"--{name.replace('_', '-')} cannot change once a job has started, and in "
                    f"{self.store.path} it is {'not set' if typed in ('', None) else typed}. "
                    "Leave the option out, or name another --job."
                )
        moved = {} if folder is None else {"folder": _relative(folder, self.store.path)}
        with self.store.writing():
            self.store.save_settings(changes | moved)
        self.settings = replace(self.settings, **changes)
        self.folder = self.folder if folder is None else folder.resolve()

    def shown_columns(self) -> list[str]:
        """What the person sees of a row: by default all but grades and the model's guesses."""
        names = list(self.table.cells)
        hidden = [self.settings.target, self.settings.image_column, *result_columns(names)]
        return self.settings.show or [name for name in names if name not in hidden]


def _imported(table: Table, settings: Settings) -> list[Event]:
    """The grades that the table already holds."""
    if settings.target is None:
        _warn_of_grade_columns(table, settings)
        return []
    check_target(settings.target)
    ranks = read_ranks(table, settings.target, settings.grades).tolist()
    return [Event("import", row, rank, rank) for row, rank in enumerate(ranks) if rank >= 0]


def _warn_of_grade_columns(table: Table, settings: Settings) -> None:
    grades = {"", *map(folded, settings.grades)}
    for name in table.cells.columns.difference(settings.unlearnt):
        spellings = set(map(folded, table.cells[name].unique()[: 10 * len(grades)]))
        if {""} < spellings <= grades:
            warnings.warn(
                f"The column {quoted(name)} holds only grades and blanks, and is taken for a "
                "feature. To import its grades, start another job with that as --target.",
                stacklevel=2,
            )


def _featurise(
    table: Table, settings: Settings, embeddings: np.ndarray | None
) -> tuple[Featuriser, np.ndarray]:
    featuriser = Featuriser(ignore=settings.unlearnt)
    return featuriser, featuriser.fit_transform(table.cells, embeddings)


def _relative(folder: Path, job_path: Path) -> str:
    """Stored relative to the job, so that a job, its table and its pictures can move together."""
    folder, start = folder.resolve(), job_path.resolve().parent
    same_drive = folder.drive == start.drive
    return Path(os.path.relpath(folder, start) if same_drive else folder).as_posix()


def _layout(table: Table) -> dict[str, Any]:
    return {
        "name": table.name,
        "columns": list(table.cells),
        "lines": table.lines.tolist(),
        "headings": dict(table.headings),
        "asides": [[int(line), cells] for line, cells in table.asides.items()],
        "separator": table.separator,
        "for_excel": table.for_excel,
    }


def _stored_table(layout: dict[str, Any], rows: list[list[str]]) -> Table:
    return Table(
        pd.DataFrame(rows, columns=layout["columns"], dtype=object),
        np.array(layout["lines"]),
        layout["name"],
        headings=layout["headings"],
        asides=dict(layout["asides"]),
        separator=layout["separator"],
        for_excel=layout["for_excel"],
    )
