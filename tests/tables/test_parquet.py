import datetime
import decimal
import json

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from skordinal.tables import (
    iter_table,
    numeric_grades,
    read_table,
    with_results,
    write_table,
)

GRADES = ["low", "medium", "high"]
FRAME = pd.DataFrame(
    {
        "n": pd.array([2**60 + 1, None, 3]),
        "x": np.array([0.1, np.nan, 2], np.float32),
        "s": ["007", None, ""],
        "raw": [b"low", None, b"high"],
        "when": pd.to_datetime(["2024-01-31 09:30", None, "2024-02-01 00:00"], utc=True),
        "took": pd.to_timedelta(["36h 30min", None, "-1.5s"]),
        "price": [decimal.Decimal("1.50"), None, decimal.Decimal("2.00")],
        "tags": [[0, 1], None, []],
        "grade": pd.Categorical(["high", None, "low"], GRADES, ordered=True),
        "stars": pd.array([5, None, 1], "Int8"),
    },
    index=[30, 10, 25],
)


@pytest.fixture
def path(tmp_path):
    FRAME.to_parquet(tmp_path / "a.parquet")
    return tmp_path / "a.parquet"


def test_every_type_is_read_as_text(path):
    table = read_table(path)
    assert table.rows()[0] == [
        *(str(2**60 + 1), "0.1", "007", "low", "2024-01-31 09:30:00+00:00", "36:30:00", "1.50"),
        *("[0, 1]", "high", "5", "30"),
    ]
    assert table.rows()[1] == [""] * 10 + ["10"]
    assert (table.cells["took"][2], table.cells["tags"][2]) == ("-0:00:01.5", "[]")
    assert table.index_columns == [table.cells.columns[-1]]


def test_an_ordered_categorical_gives_the_grades(path):
    assert numeric_grades(read_table(path), "grade") == GRADES
    grade = pl.Series("grade", ["high", "low"], pl.Enum(GRADES))
    grade.to_frame().write_parquet(path)
    assert numeric_grades(read_table(path), "grade") == GRADES


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("chunk_rows", [1, 2, 3])
def test_a_copy_keeps_types_and_index(path, chunk_rows):
    chunks, before = list(iter_table(path, chunk_rows=chunk_rows)), pd.read_parquet(path)
    frames = (with_results(one, {"confidence": [0.5] * len(one)}) for one in chunks)
    write_table(path, frames, like=chunks[0])
    pd.testing.assert_frame_equal(pd.read_parquet(path), before.assign(confidence=0.5))


def test_changed_cells_take_their_columns_type_if_they_fit(path):
    table = read_table(path)
    cells = {"grade": ["high", "medium", ""], "stars": ["5", "2", ""], "x": ["a", "b", ""]}
    write_table(path, with_results(table, {}, cells=cells), like=table)
    found = pd.read_parquet(path)
    assert found.dtypes.drop("x").equals(FRAME.dtypes.drop("x"))
    assert found.loc[10, list(cells)].tolist() == ["medium", 2, "b"]


def test_class_labels_are_read_as_their_names_and_written_as_their_codes(path):
    label = {"names": GRADES, "_type": "ClassLabel"}
    features = {
        "label": label,
        "tags": {"feature": label, "_type": "List"},
        "n": {"_type": "Value"},
    }
    about = {"huggingface": json.dumps({"info": {"features": features}})}
    columns = {"label": [2, -1, -1], "tags": [[0, 1], [], None], "n": [0, 1, 2]}
    pq.write_table(pa.table(columns, metadata=about), path)
    table = read_table(path)
    assert table.rows() == [["high", '["low", "medium"]', "0"], ["", "[]", "1"], ["", "", "2"]]
    cells = {"label": ["high", "low", ""], "tags": ['["low"]', "[]", '["high"]']}
    write_table(path, with_results(table, {}, cells=cells), like=table)
    assert pq.read_table(path).to_pydict() == columns | {
        "label": [2, 0, -1],
        "tags": [[0], [], [2]],
    }


def test_a_date_after_9999_is_read(path):
    days = (datetime.date.max - datetime.date(1970, 1, 1)).days + 1
    pq.write_table(pa.table({"until": pa.array([days, 0], pa.date32())}), path)
    assert read_table(path).rows() == [["10000-01-01"], ["1970-01-01"]]


@pytest.mark.parametrize("nested", [False, True])
def test_a_small_file_is_measured_unpacked(path, nested):
    texts = pa.DictionaryArray.from_arrays(np.zeros(1500, np.int32), ["x" * 1_000_000])
    column = pa.ListArray.from_arrays(range(1501), texts) if nested else texts
    pq.write_table(pa.table({"text": column}), path, store_schema=False, compression="zstd")
    assert path.stat().st_size < 64_000
    with pytest.raises(ValueError, match=r"limit of .* bytes \(unpacked\)"):
        read_table(path)


def test_a_damaged_page_is_named(path):
    content = path.read_bytes()
    path.write_bytes(content[:4] + bytes(200) + content[204:])
    with pytest.raises(ValueError, match=r"a\.parquet is damaged"):
        read_table(path)
