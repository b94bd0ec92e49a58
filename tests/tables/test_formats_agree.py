"""One table gives one result in every format, and a model made from one grades the others."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skordinal import TableGrader
from skordinal.features import Featuriser
from skordinal.models import FileGrading, grade_table
from skordinal.tables import Table, read_table

N_ROWS = 24
WRITERS = {
    "a.csv": lambda frame, path: frame.to_csv(path, index=False),
    "b.csv": lambda frame, path: frame.to_csv(path, index=False, sep=";", decimal=","),
    "a.xlsx": lambda frame, path: frame.to_excel(path, index=False),
    "a.parquet": lambda frame, path: frame.to_parquet(path),
}


def columns(seed):
    rng = np.random.default_rng(seed)
    moments = pd.Timestamp("2024") + pd.to_timedelta(rng.integers(10**7, size=N_ROWS), "s")
    return {
        "size": rng.normal(0, 10.0 ** rng.integers(5), N_ROWS).round(2),
        "short": rng.normal(size=N_ROWS).round(2).astype(np.float32),
        "count": rng.integers(-3, 9, N_ROWS),
        "ok": rng.random(N_ROWS) < 0.5,
        "day": moments.normalize(),
        "moment": moments,
        "town": rng.choice(["Málaga", "None", "a, b", "@home"], N_ROWS),
        "note": [" ".join(rng.choice(["late", "box", "fine", "torn"], 6)) for _ in range(N_ROWS)],
    }


@settings(max_examples=15)
@given(
    seed=st.integers(0, 999),
    names=st.lists(st.sampled_from(list(columns(0))), min_size=2, max_size=4, unique=True),
    gaps=st.sets(st.integers(0, N_ROWS - 1), max_size=3),
)
def test_every_format_gives_the_frames_features(tmp_path_factory, seed, names, gaps):
    frame = pd.DataFrame(columns(seed))[names]
    frame[names[0]] = frame[names[0]].where(~frame.index.isin(gaps))
    featuriser = Featuriser()
    expected = featuriser.fit_transform(frame)
    for name, write in WRITERS.items():
        write(frame, path := tmp_path_factory.getbasetemp() / name)
        cells = read_table(path).cells
        own = Featuriser().fit(cells)
        for found in (own.transform(cells), own.transform(frame), featuriser.transform(cells)):
            np.testing.assert_allclose(found, expected, atol=1e-4, err_msg=name)


FORMATS = {
    "share": "0.0%",
    "price": '"$"#,##0.00',
    "balance": "#,##0_);(#,##0)",
    "code": "00000",
    "day": "dd/mm/yyyy",
    "took": "[h]:mm:ss",
}


@pytest.mark.filterwarnings("error")
def test_a_workbook_and_the_csv_that_libreoffice_saves_grade_each_other(tmp_path, convert):
    rng, known = np.random.default_rng(0), columns(0)
    frame = pd.DataFrame(
        {
            "share": rng.random(N_ROWS).round(3),
            "price": rng.uniform(500, 5000, N_ROWS).round(2),
            "balance": rng.integers(-3000, 3000, N_ROWS),
            "code": rng.choice([7, 1234, 90210], N_ROWS),
            "day": known["day"],
            "took": rng.integers(1, 3000, N_ROWS) / 1440,
            "ok": known["ok"],
            "town": known["town"],
        }
    )
    frame["grade"] = (1 + (frame["share"] > 0.5) + (frame["price"] > 2500))[:16]
    with pd.ExcelWriter(book := tmp_path / "a.xlsx") as writer:
        frame.to_excel(writer, index=False)
        for cells, code in zip(writer.book.active.columns, FORMATS.values(), strict=False):
            for cell in cells[1:]:
                cell.number_format = code
    (text,) = convert("csv:Text - txt - csv (StarCalc):44,34,76", book)
    assert "%" in text.read_text("utf-8")

    found = []
    for source in (book, text):
        grading = grade_table(read_table(source), "grade")
        grader = TableGrader.from_learner(grading.learner)
        found += [grading.frame, *(pd.concat(FileGrading(grader, path)) for path in (book, text))]
    results = [one[["predicted_grade", "confidence"]][16:].to_numpy().tolist() for one in found]
    assert results == [results[0]] * 6


def test_an_ordered_category_is_learnt_by_its_order_from_parquet_as_from_a_frame(tmp_path):
    sizes = ["S", "M", "L", "XL"]
    frame = pd.DataFrame({"size": pd.Categorical(sizes * 6, sizes, ordered=True)})
    frame["grade"] = ["low", None, None, "high"] * 6
    frame.to_parquet(tmp_path / "a.parquet")
    for table in (read_table(tmp_path / "a.parquet"), Table.from_frame(frame)):
        found = grade_table(table, "grade", ["low", "high"]).frame["predicted_grade"]
        assert found[:4].tolist() == ["low", "low", "high", "high"]
