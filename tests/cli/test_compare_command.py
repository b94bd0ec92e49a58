import sys

import numpy as np
import pandas as pd
import pytest
from experiment_parts import graded_rows

from skordinal.cli import main
from skordinal.experiments import load_comparison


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
        ((*GRADES, "--strategies", "nowhere:Mine"), "No module named 'nowhere'"),
        ((*GRADES, "--strategies", "sklearn.svm:SVC"), "cannot be compared"),
        (
            (*GRADES, "--model", "sklearn.preprocessing:StandardScaler"),
            "not a scikit-learn classifier",
        ),
        ((*GRADES, "--model", "sklearn.pipeline:Pipeline"), "without arguments"),
        ((*GRADES, "--splits", "leak"), "has no row of the grade"),
        ((*GRADES, "--budget", "500"), "above the pool size"),
        ((*GRADES, "--out", "my table.csv"), "Cannot write to the folder"),
    ],
)
def test_mistakes_get_a_message(table, capsys, tmp_path, options, message):
    assert run(*options) == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


MINE = """
from sklearn.metrics import make_scorer, recall_score
from experiment_parts import Farthest

steep = Farthest(power=4)
recall = make_scorer(recall_score, average="macro")
"""


def test_own_parts_and_a_scale_and_groups_for_each_table(table, capsys, monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "my_parts.py").write_text(MINE)
    other = table.drop(columns="Quality").assign(stars=table["leak"] + 1, farm=table.index // 5)
    other.to_parquet("other.parquet")
    command = """compare other.parquet --repeats 1 --folds 2 --budget 2 --out out --ignore leak
        --strategies my_parts:Farthest,my_parts.py:steep@sklearn.svm:SVC,skactiveml.pool:CoreSet
        --metrics kappa,my_parts:recall --target quality --target other=stars --groups other=farm
        """.split()  # noqa: SIM905
    command.insert(1, "my table.csv")
    assert main([*command, "--grades", "my table=low,medium,high"]) == 0
    assert "Weighted kappa (higher is better)" in capsys.readouterr().out
    results = pd.read_csv("out/results.csv")
    assert results["strategy"].unique().tolist() == ["Farthest", "steep@SVC", "CoreSet"]
    assert results[["kappa", "recall"]].notna().all(axis=None)
    run = load_comparison("out").predictions("other", "CoreSet", 0)
    assert run.grades.tolist() == ["1", "2", "3"]
    assert set(np.bincount(run.test_rows // 5)) <= {0, 5}


def test_two_targets_are_refused(table, capsys):
    assert run(*GRADES, "--target", "leak") == 2
    assert "--target is given twice" in capsys.readouterr().err
