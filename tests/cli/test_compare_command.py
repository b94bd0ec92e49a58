import numpy as np
import pandas as pd
import pytest
from experiment_parts import graded_rows

from skordinal.cli import main


@pytest.fixture
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    X, y = graded_rows()
    frame = pd.DataFrame(X.round(3), columns=["a", "b", "c"])
    frame["Quality"] = np.take(["Low", "medium", "HIGH"], y)
    frame["leak"] = y
    frame.loc[:1, "Quality"] = ""
    frame.to_csv("my table.csv", sep=";", index=False)
    return frame


def run(*options):
    usual = ["--strategies", "usms, Random", "--repeats", "1", "--budget", "4", "--out", "out"]
    return main(["compare", "my table.csv", "balance-scale", *usual, *options])


GRADES = ("--target", "quality", "--grades", "low,medium,high")


def test_a_table_and_a_benchmark_and_then_a_changed_file(table, capsys):
    options = (*GRADES, "--ignore", "LEAK", "--batch-size", "2", "--model", "redsvm")
    assert run(*options) == 0
    printed = capsys.readouterr()
    assert "average rank" in printed.out
    assert "2 of 90 rows have no grade" in printed.err
    results = pd.read_csv("out/results.csv")
    assert results["dataset"].unique().tolist() == ["my table", "Balance-scale"]
    assert results["n_labels"].tolist() == [3, 5, 7] * 2 * 2 * 5

    assert run(*options[:4], *options[6:]) == 2
    assert "data my table was" in capsys.readouterr().err
    table.loc[50, "a"] += 0.001
    table.to_csv("my table.csv", sep=";", index=False)
    assert run(*options) == 2
    assert "data my table was" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ((), "with --target"),
        (("--target", "quality"), "--grades"),
        ((*GRADES, "--strategies", "nope"), "Choose from: ecr, aocecm"),
        ((*GRADES, "--grades", "low,medium,high,top"), "'top' is too rare for 5 folds"),
        ((*GRADES, "--budget", "500"), "above the pool size"),
        ((*GRADES, "--out", "my table.csv"), "Cannot write to the folder"),
    ],
)
def test_mistakes_get_a_message(table, capsys, tmp_path, options, message):
    assert run(*options) == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / "out").exists()
