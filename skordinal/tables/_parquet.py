"""Parquet files: columns to text, and back to their types."""

import re
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ._grid import Grid, Row
from ._limits import TooLargeError, check_size
from ._spelling import column_names
from ._values import text_of

_BATCH_ROWS = 4096


@contextmanager
def parquet_grid(path: Path) -> Iterator[Grid]:
    """Rows are numbered as a spreadsheet would show them."""
    with path.open("rb") as file:
        try:
            source = pq.ParquetFile(file, pre_buffer=False)
            names = source.schema_arrow.names
            check_size(path.name, n_rows=source.metadata.num_rows, n_columns=len(names))
            check_size(path.name, n_bytes=_unpacked_size(file, source, path.name))
            index = (source.schema_arrow.pandas_metadata or {}).get("index_columns", [])
            first = next(source.iter_batches(1), None)
            orders = {
                at: _texts(column.dictionary).to_pylist()
                for at, column in enumerate(first.columns if first else ())
                if getattr(column.type, "ordered", False)
            }
        except Exception as error:
            raise _damaged(path, error) from None

        def body(*_: int) -> Iterator[pd.DataFrame]:
            line, size = 2, 0
            try:
                for batch in source.iter_batches(_BATCH_ROWS, use_threads=False):
                    check_size(path.name, n_bytes=(size := size + batch.nbytes))
                    batch.validate(full=True)
                    texts = pa.table({str(at): _texts(one) for at, one in enumerate(batch.columns)})
                    frame = texts.to_pandas().set_axis(range(len(names)), axis=1)
                    yield frame.set_axis(range(line, line := line + len(batch)))
            except Exception as error:
                raise _damaged(path, error) from None

        about = {"orders": orders, "index_columns": [names.index(n) for n in index if n in names]}
        yield Grid([Row(1, names)] if names else [], body, "Parquet", is_named=True, about=about)


def _damaged(path: Path, error: Exception) -> Exception:
    if isinstance(error, TooLargeError):
        return error
    return ValueError(f"{path.name} is damaged or not a Parquet file: {str(error).strip()[:200]}")


def _unpacked_size(file: Any, source: Any, name: str) -> int:
    """Count a text as often as it occurs, although the file's dictionary holds it once."""
    size, about = 0, source.metadata
    for group in range(about.num_row_groups):
        check_size(name, n_bytes=size + about.row_group(group).total_byte_size)
        # Reading a row raises where a look at a damaged chunk's metadata would end the process.
        next(source.iter_batches(1, row_groups=[group], use_threads=False), None)
        for at in range(about.num_columns):
            chunk = about.row_group(group).column(at)
            size += max(chunk.total_uncompressed_size, 8 * chunk.num_values)
            check_size(name, n_bytes=size)
            if chunk.physical_type == "BYTE_ARRAY" and chunk.has_dictionary_page:
                leaf = [chunk.path_in_schema]
                coded = pq.ParquetFile(file, metadata=about, read_dictionary=leaf)
                for values in coded.read_row_group(group, leaf, use_threads=False)[0].chunks:
                    while hasattr(values, "values") or pa.types.is_struct(values.type):
                        values = values.values if hasattr(values, "values") else values.field(0)
                    if pa.types.is_dictionary(values.type):
                        lengths = pc.binary_length(values.dictionary).take(values.indices)
                        size += pc.sum(lengths, min_count=0).as_py()
    return size


def _texts(column: Any) -> Any:
    kind = column.type
    if not (
        pa.types.is_string(kind) or pa.types.is_large_string(kind) or pa.types.is_integer(kind)
    ):
        with suppress(OverflowError):  # Python has no date after 9999, and Arrow spells it.
            return pa.array(list(map(text_of, column.to_pylist())), pa.large_string())
    return column.cast(pa.large_string()).fill_null("")


def write_parquet(path: Path, frames: Iterable[pd.DataFrame], source: Path | None) -> None:
    """Write frames whose rows are those of the Parquet file ``source``, in its types."""
    with ExitStack() as stack:
        writer, batches, held = None, iter(()), None
        if source is not None:
            original = stack.enter_context(pq.ParquetFile(source))
            batches, held = original.iter_batches(_BATCH_ROWS), original.schema_arrow.empty_table()
        for frame in frames:
            table = pa.Table.from_pandas(frame, preserve_index=False)
            if held is not None:
                while len(held) < len(frame) and (batch := next(batches, None)):
                    held = pa.concat_tables([held, pa.table(batch)])
                table, held = _typed(table, held[: len(frame)]), held[len(frame) :]
            writer = writer or stack.enter_context(pq.ParquetWriter(path, table.schema))
            writer.write_table(table.cast(writer.schema))


def _typed(table: Any, original: Any) -> Any:
    """Put the original's values in place of their text, and give changed cells their type."""
    about = original.schema.pandas_metadata or {}
    known = {one.get("field_name"): one for one in about.get("columns", ())}
    for name, field, values in zip(
        column_names(original.column_names), original.schema, original.columns, strict=True
    ):
        at = table.schema.get_field_index(name)
        if at < 0 or not re.fullmatch("(large_)?string", str(table[at].type)):
            continue
        texts = table[at].combine_chunks().cast(pa.large_string()).fill_null("")
        if not texts.equals(_texts(values.combine_chunks())):
            values = _cast(pc.if_else(pc.equal(texts, ""), None, texts), values.combine_chunks())
        if values.type != field.type:
            known.pop(field.name, None)
        table = table.set_column(at, field.with_type(values.type).with_nullable(True), values)
    metadata = original.schema.metadata or {}
    if about:
        # What pandas recorded of the old columns and the index, and of the new columns.
        about["columns"] = [
            known.get(one["field_name"], one) for one in table.schema.pandas_metadata["columns"]
        ]
        index = about.get("index_columns", ())
        about["index_columns"] = [
            n for n in index if isinstance(n, dict) or n in table.column_names
        ]
        metadata[b"pandas"] = text_of(about)
    return table.replace_schema_metadata(metadata)


def _cast(texts: Any, like: Any) -> Any:
    """Give texts the type of ``like`` if they fit it."""
    if pa.types.is_dictionary(like.type):
        known = like.dictionary.cast(texts.type)
        values = pc.unique(pa.concat_arrays([known, texts.drop_null()]))
        codes = pc.index_in(texts, values)
        return pa.DictionaryArray.from_arrays(codes, values, ordered=like.type.ordered).cast(
            like.type
        )
    try:
        return texts.cast(like.type)
    except pa.ArrowException:
        return texts
