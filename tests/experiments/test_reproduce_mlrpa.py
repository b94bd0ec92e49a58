import numpy as np
import pandas as pd
import pytest

from skordinal import MLRPAClassifier
from skordinal.cli import main
from skordinal.datasets import fetch_multilabel
from skordinal.experiments.papers import _mlrpa as _reproduce_mlrpa
from skordinal.metrics import ranking_metrics


def test_the_command_reports_and_resumes(data_dir, tmp_path, monkeypatch):
    monkeypatch.setattr(_reproduce_mlrpa, "SETS", ("medical",))
    command = ["reproduce", "mlrpa", "--quick", "--out", str(tmp_path)]
    assert main(command) == 0
    results = pd.read_csv(tmp_path / "results.csv")
    test = results[results["stage"] == "test"].set_index(["method", "order"])
    assert len(test) == 10
    assert set(results[results["stage"] == "stream"]["method"]) == {*_reproduce_mlrpa.METHODS} - {
        "ML-kNN"
    }

    data, rows = fetch_multilabel("medical"), np.random.default_rng(1).permutation(333)
    scores = MLRPAClassifier().fit(data.data[rows], data.target[rows]).decision_function(data.data)
    expected = ranking_metrics(data.target[333:], scores[333:])
    assert test.loc["MLRPA", 1][list(expected)].to_dict() == pytest.approx(expected)
    means = test.groupby("method")[list(expected)].mean() * [1, 1, -1, 1]
    wins = (means.idxmin() == "MLRPA").sum()
    assert f"best in {wins} of 4 cells" in (tmp_path / "report.html").read_text("utf-8")

    monkeypatch.setattr(_reproduce_mlrpa, "_run", None)
    monkeypatch.setattr(_reproduce_mlrpa, "write_mlrpa_report", lambda *_: None)
    assert main(command) == 0
    assert pd.read_csv(tmp_path / "results.csv").equals(results)


def test_mlrpa_meets_the_figures_of_an_independent_implementation(data_dir):
    data = fetch_multilabel("Corel5k")
    runs = [_reproduce_mlrpa._run(data, MLRPAClassifier(), order) for order in range(10)]
    means = pd.DataFrame([pd.DataFrame(run).iloc[-1, 2:] for run in runs]).mean().tolist()
    assert means[:3] == pytest.approx([0.653, 0.099, 0.318], abs=0.01)
    assert means[3] == pytest.approx(88.5, rel=0.02)
