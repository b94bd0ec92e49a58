"""An install with no extras is the plug-in. CI runs this file in one; elsewhere it is skipped."""

import importlib
import os
import sys
from importlib.metadata import distributions

import pandas as pd
import pytest

from skordinal.cli import main
from skordinal.datasets import fetch_ordinal, load_balance_scale

pytestmark = pytest.mark.skipif(
    "SKORDINAL_PLAIN" not in os.environ, reason="SKORDINAL_PLAIN lists a plain install's packages"
)
GRADE = "grade items.csv --target grade --grades low,medium,high"


@pytest.fixture(autouse=True)
def items(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    X, y = load_balance_scale(return_X_y=True)
    table = pd.DataFrame(X).add_prefix("x").assign(note=[f"item {n} of a batch" for n in X.sum(1)])
    grades = pd.Series(y).map({1: "low", 2: "medium", 3: "high"})
    table.assign(grade=grades[::8]).to_csv("items.csv", index=False)
    return grades


def test_it_has_at_most_32_distributions():
    assert 20 < len(os.environ["SKORDINAL_PLAIN"].split()) <= 32
    assert not {"pyarrow", "flask", "openpyxl"} & {each.name.lower() for each in distributions()}


def test_every_public_name_imports():
    for package in ("", ".active", ".features", ".tables", ".jobs", ".adapters.skactiveml"):
        module = importlib.import_module(f"skordinal{package}")
        assert all(getattr(module, name) is not None for name in module.__all__)


def test_a_csv_file_is_graded_and_so_is_the_next(items):
    assert main(f"{GRADE} --out graded.csv --model m.skordinal".split()) == 0
    assert main(["predict", "m.skordinal", "items.csv", "--out", "new.csv"]) == 0
    for name in ("graded.csv", "new.csv"):
        assert (pd.read_csv(name)["predicted_grade"] == items).mean() > 0.8


@pytest.mark.parametrize(
    "command", ["demo", "compare diabetes --strategies aocecm,mcpal --repeats 1 --budget 3 --out s"]
)
def test_the_built_in_data_needs_no_extra(command):
    assert main(command.split()) == 0


@pytest.mark.parametrize(
    ("command", "extra"),
    [
        (f"{GRADE} --out graded.xlsx", "excel"),
        (f"{GRADE} --out graded.parquet", "parquet"),
        ("label items.csv --target grade --grades low,medium,high --web", "web"),
        ("label items.csv --target grade --grades low,medium,high", "terminal"),
        ("compare diabetes --strategies random --scheduler 127.0.0.1:1 --out s", "dask"),
    ],
)
def test_a_missing_extra_gets_one_line(command, extra, capsys, monkeypatch):
    monkeypatch.setattr(sys.stdin, "isatty", lambda: True, raising=False)
    assert main(command.split()) == 2
    (line,) = [line for line in capsys.readouterr().err.splitlines() if "warning" not in line]
    assert f'pip install ".[{extra}]"' in line


def test_a_download_names_its_extra(monkeypatch):
    monkeypatch.delenv("SKORDINAL_DATA", raising=False)
    with pytest.raises(ModuleNotFoundError, match=r"\[data\]"):
        fetch_ordinal("Toy")
