"""Parquet files: columns to text and back."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .._core import require
from ._layout import Row
from ._limits import check_size


def parquet_rows(path: Path) -> Iterator[Row]:
    """Yield the column names and then each row, numbered as a spreadsheet would show them."""
    arrow, parquet = require("pyarrow", "parquet"), require("pyarrow.parquet", "parquet")
    try:
        with path.open("rb") as file:
            source = parquet.ParquetFile(file)
            about = source.metadata
            check_size(
                path.name,
                n_bytes=sum(
                    about.row_group(at).total_byte_size for at in range(about.num_row_groups)
                ),
                n_rows=about.num_rows,
                n_columns=about.num_columns,
            )
            yield Row(1, source.schema_arrow.names)
            line = 1
            for batch in source.iter_batches(10_000):
                for values in zip(*(column.to_pylist() for column in batch.columns), strict=True):
                    line += 1
                    yield Row(line, [_text(value) for value in values])
    except arrow.ArrowException as error:
        raise ValueError(f"{path.name} is damaged or not a Parquet file: {error}") from None


def _text(value: Any) -> str:
    if isinstance(value, str):
        return value
    return "" if value is None or value != value else str(value).removesuffix(" 00:00:00")
