"""A table's layout as plain values, which a labelling job stores beside the cells."""

from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ._table import Table


def stored_layout(table: Table) -> dict[str, Any]:
    """Return all but the cells and the file's folder, as values that JSON can hold."""
    layout = {each.name: getattr(table, each.name) for each in fields(table)}
    columns = list(layout.pop("cells"))
    return layout | {
        "columns": columns,
        "lines": np.asarray(table.lines).tolist(),
        "asides": [[int(line), cells] for line, cells in table.asides.items()],
        "source": table.source is not None,
    }


def restored_table(
    layout: Mapping[str, Any], rows: list[list[str]], folder: Path | None = None
) -> Table:
    """Undo ``stored_layout`` and ``Table.rows``. ``folder`` is where the file now lies."""
    rest = dict(layout)
    has_file = rest.pop("source", True)
    return Table(
        pd.DataFrame(rows, columns=rest.pop("columns"), dtype=str),
        np.array(rest.pop("lines"), dtype=int),
        asides=dict(rest.pop("asides")),
        formatted={
            name: {int(line): text for line, text in cells.items()}
            for name, cells in rest.pop("formatted", {}).items()
        },
        source=folder / rest["name"] if folder and has_file else None,
        **rest,
    )
