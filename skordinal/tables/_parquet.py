"""Parquet files: columns to text, and back to their types."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any, BinaryIO

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ._grid import Grid, Row
from ._limits import check_size, naming_damage
from ._spelling import column_names
from ._values import text_of

_BATCH_ROWS = 4096


def parquet_grid(file: BinaryIO, name: str) -> Grid:
    """Rows are numbered as a spreadsheet would show them."""
    with naming_damage(name, "a Parquet file"):
        source = pq.ParquetFile(file, pre_buffer=False)
        schema, size = source.schema_arrow, 0
        check_size(name, n_rows=source.metadata.num_rows, n_columns=len(schema))
        # A file holds a repeated text once, so only unpacking tells the size.
        for batch in source.iter_batches(_BATCH_ROWS // 16, use_threads=False):
            for one in batch.columns:
                size += (one.dictionary_decode() if _is_coded(one) else one).nbytes
            check_size(name, n_bytes=size)
        index = (schema.pandas_metadata or {}).get("index_columns", [])
        labels, first = _class_labels(schema), next(source.iter_batches(1), None)
        columns = dict(
            zip(column_names(schema.names), first.columns if first else (), strict=False)
        )
        coded = {column: one for column, one in columns.items() if _is_coded(one)}
        ordered = {column: one.dictionary for column, one in coded.items() if one.type.ordered}
        about = {
            "orders": {column: _texts(values).to_pylist() for column, values in ordered.items()},
            "categories": list(coded),
            "index_columns": [column for column in columns if column in index],
        }

    def body(*_: int) -> Iterator[pd.DataFrame]:
        line = 2
        with naming_damage(name, "a Parquet file"):
            for batch in source.iter_batches(_BATCH_ROWS, use_threads=False):
                batch.validate(full=True)
                texts = list(map(_texts, batch.columns, map(labels.get, schema.names)))
                frame = pa.table(texts, list(columns)).to_pandas()
                yield frame.set_axis(range(line, line := line + len(batch)))

    head = [Row(1, schema.names)] if len(schema) else []
    return Grid(head, body, "Parquet", is_named=True, about=about)


def _is_coded(column: Any) -> bool:
    return pa.types.is_dictionary(column.type)


def _class_labels(schema: Any) -> dict[str, list[str]]:
    """By column, the names that Hugging Face's datasets gives to the codes 0, 1, 2 and so on."""
    about, found = json.loads((schema.metadata or {}).get(b"huggingface", "{}")), {}
    for name, kind in (about.get("info", {}).get("features") or {}).items():
        kind = kind[0] if isinstance(kind, list) else kind.get("feature", kind)
        if isinstance(kind, dict) and kind.get("_type") == "ClassLabel":
            found[name] = list(map(str, kind["names"]))
    return found


def _texts(column: Any, labels: list[str] | None = None) -> Any:
    kind = column.type
    if labels:
        names = dict(enumerate(labels)) | {-1: None}
        values = [_recoded(cell, names) for cell in column.to_pylist()]
    elif pa.types.is_string(kind) or pa.types.is_large_string(kind) or pa.types.is_integer(kind):
        return column.cast(pa.large_string()).fill_null("")
    else:
        try:  # As a Python float, a float32 would gain digits that nobody typed.
            is_short = pa.types.is_float32(kind)
            values = column.to_numpy(zero_copy_only=False) if is_short else column.to_pylist()
        except OverflowError:  # Python has no date after 9999, and Arrow spells it.
            values = column.cast(pa.large_string()).to_pylist()
    return pa.array(list(map(text_of, values)), pa.large_string())


def _recoded(cell: Any, codes: dict[Any, Any]) -> Any:
    if isinstance(cell, list):
        return [codes.get(one, one) for one in cell]
    return codes.get(cell, cell)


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
    labels, metadata = _class_labels(original.schema), original.schema.metadata or {}
    known = {one.get("field_name"): one for one in about.get("columns", ())}
    for name, field, values in zip(
        column_names(original.column_names), original.schema, original.columns, strict=True
    ):
        at = table.schema.get_field_index(name)
        if at < 0 or not re.fullmatch("(large_)?string", str(table[at].type)):
            continue
        texts = table[at].combine_chunks().cast(pa.large_string()).fill_null("")
        values, names = values.combine_chunks(), labels.get(field.name)
        if not texts.equals(_texts(values, names)):
            values = _coded(texts, values, names) if names else _cast(texts, values)
        if values.type != field.type:
            known.pop(field.name, None)
        table = table.set_column(at, field.with_type(values.type).with_nullable(True), values)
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


def _coded(texts: Any, like: Any, labels: list[str]) -> Any:
    """Give names the codes of ``like``, if each has one."""
    codes = {label: code for code, label in enumerate(labels)} | {"": -1}
    try:
        cells = texts.to_pylist()
        if not pa.types.is_integer(like.type):
            cells = [json.loads(cell or "null") for cell in cells]
        return pa.array([_recoded(cell, codes) for cell in cells], like.type)
    except (ValueError, TypeError):
        return texts


def _cast(texts: Any, like: Any) -> Any:
    """Give texts the type of ``like`` if they fit it."""
    texts = pc.if_else(pc.equal(texts, ""), None, texts)
    if _is_coded(like):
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
