"""Every command that reads a table gives the same result however the table was saved."""

import csv
import io
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from skordinal.cli import main
from skordinal.tables import read_table

GRADES = ["--target", "grade", "--grades", "low,high"]


def items():
    rng = np.random.default_rng(0)
    weight = rng.normal(5, 1, 30).round(2)
    return pd.DataFrame(
        {
            "text": rng.choice(["café, box", "red item", "late order"], 30),
            "weight": weight,
            "when": pd.Timestamp("2024-01-13") + pd.to_timedelta(rng.integers(300, size=30), "D"),
            "tags": rng.choice(["a;b", "a", "c"], 30),
            "grade": np.where(np.arange(30) < 20, np.where(weight > 5, "high", "low"), ""),
        }
    )


def as_text(change=lambda text: text, **options):
    return lambda frame, path: path.write_bytes(
        change(frame.to_csv(index=False, **options)).encode()
    )


SAVINGS = {
    "plain.csv": as_text(),
    "german.csv": as_text(sep=";", decimal=",", date_format="%d.%m.%Y", lineterminator="\r\n"),
    "unicode.txt": lambda frame, path: frame.to_csv(path, index=False, sep="\t", encoding="utf-16"),
    "titled.CSV": as_text(lambda text: "\ufeffOrders\n\n" + text.replace("\n", "\n,,,,\n", 3)),
    "shouting.csv": as_text(
        lambda text: text.replace("grade", "GRADE ").replace("high", "High"), quoting=csv.QUOTE_ALL
    ),
    "book.xlsx": lambda frame, path: frame.to_excel(path, index=False, startrow=1, startcol=1),
    "typed.parquet": lambda frame, path: frame.set_axis(frame["weight"].rank().array).to_parquet(
        path
    ),
    "lines.jsonl": lambda frame, path: frame.astype({"when": str}).to_json(
        path, orient="records", lines=True
    ),
}
UNDER_ANOTHER = as_text(lambda text: "x;y;z\n" * 50 + text)


def results_of(path, like="predicted_grade|confidence|label_next|top_tag|tag_"):
    cells = read_table(path).cells.filter(regex=like)
    assert not cells.empty
    return [[cell.replace(",", ".") for cell in row] for row in cells.to_numpy()]


def grade(path, *options):
    assert main(["grade", path, *GRADES, "--out", "out.csv", *options]) == 0
    return results_of("out.csv")


def label(path, *options):
    assert main(["label", path, *GRADES, "--job", "job.db", *options]) == 0
    assert main(["export", "job.db", "--out", "out.csv"]) == 0
    return results_of("out.csv")


def predict(path, *options):
    assert main(["predict", "../model.skordinal", path, "--out", "out.csv", *options]) == 0
    return results_of("out.csv")


def rank(path, *options):
    assert main(["rank", path, "--test", path, "--out", "out.csv", *options]) == 0
    return results_of("out.csv")


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.stdin", io.StringIO())


@pytest.mark.parametrize("command", [grade, label, predict, rank])
def test_a_table_saved_another_way_gives_the_same_result(command, tmp_path, monkeypatch, capsys):
    items().to_csv("items.csv", index=False)
    grade("items.csv", "--model", "model.skordinal")
    found = {}
    for name, save in (SAVINGS | {"odd.csv": UNDER_ANOTHER}).items():
        (tmp_path / name).mkdir()
        monkeypatch.chdir(tmp_path / name)
        save(items(), Path(name))
        options = ["--header-row", "51", "--separator", ","] * (name == "odd.csv")
        found[name] = command(name, *options)
        assert re.search(rf"Read {name}: .*columns; ", capsys.readouterr().out)
    assert [name for name in found if found[name] != found["plain.csv"]] == []


def test_compare_gives_the_same_curves_for_each():
    for name, save in SAVINGS.items():
        save(items(), Path(name))
    small = ["--strategies", "random", "--repeats", "1", "--folds", "2", "--budget", "2"]
    assert main(["compare", *SAVINGS, *GRADES, *small, "--out", "out"]) == 0
    curves = pd.read_csv("out/results.csv").groupby("dataset")["mae"].agg(tuple)
    assert (len(curves), len(set(curves))) == (len(SAVINGS), 1)


def test_a_file_with_no_header(capsys):
    items().to_csv("a.csv", index=False, header=False)
    command = ["grade", "a.csv", "--target", "column 5", "--grades", "low,high", "--out", "b.csv"]
    assert main(command) == 2
    assert "give --no-header" in capsys.readouterr().err
    assert main([*command, "--no-header"]) == 0
    assert len(read_table("b.csv")) == 30


def test_a_span_of_grades_and_a_columns_kind(capsys):
    items().assign(grade=[1, 10, None] * 10).to_csv("a.csv", index=False)
    command = ["grade", "a.csv", "--target", "grade", "--grades", "1..10", "--kind"]
    assert main([*command, "Weight=Category"]) == 0
    assert main([*command, "weight"]) == 2
    assert "COLUMN=KIND" in capsys.readouterr().err


def test_an_escape_byte_in_a_name_is_shown_as_text(capsys):
    items().to_csv("a\x1b[2J.csv", index=False)
    assert main(["grade", "a\x1b[2J.csv", *GRADES]) == 0
    assert main(["grade", "a\x1b[2J.csv", "--target", "g"]) == 2
    printed = "".join(capsys.readouterr())
    assert "\x1b" not in printed
    assert "a\\x1b[2J.csv" in printed


def test_a_jobs_workbook_is_exported_with_its_other_sheets():
    with pd.ExcelWriter("a.xlsx") as book:
        items().to_excel(book, sheet_name="Items", index=False)
        items().head(1)[["text"]].to_excel(book, sheet_name="Notes")
    assert main(["label", "a.xlsx", *GRADES]) == 0
    assert main(["export", "a.db", "--out", "b.xlsx"]) == 0
    sheets = pd.read_excel("b.xlsx", sheet_name=None)
    assert list(sheets) == ["Items", "Notes"]
    assert sheets["Items"]["predicted_grade"].notna().all()
