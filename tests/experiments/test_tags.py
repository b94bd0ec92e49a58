from functools import partial

import numpy as np
import pandas as pd
import pytest
from experiment_parts import graded_rows
from modAL.multilabel import max_score, min_confidence
from scipy import sparse
from sklearn.datasets import make_multilabel_classification
from sklearn.ensemble import RandomForestClassifier
from sklearn.preprocessing import StandardScaler

from skordinal import MLRPAClassifier
from skordinal.active import TagSampling
from skordinal.adapters.modal import threshold_sampling
from skordinal.cli import main
from skordinal.experiments import TAG_MODELS, TAG_STRATEGIES, compare, load_comparison
from skordinal.metrics import ranking_metrics

X, Y = make_multilabel_classification(120, 8, n_classes=4, random_state=0)
small = partial(compare, repeats=1, folds=2, budget=6, batch_size=3)


def test_every_model_and_strategy_runs():
    strategies = [*TAG_STRATEGIES, *(f"random@{model}" for model in TAG_MODELS)]
    strategies += [TagSampling(random_share=0), ("threshold", "mmp")]
    strategies += [("tag-sampling", RandomForestClassifier(5))]
    comparison = small((X, Y), strategies)
    assert not comparison.failures
    assert comparison.results["n_labels"].tolist() == [20, 23, 26] * 2 * len(strategies)
    assert comparison.average_ranks().idxmin() == comparison.aulc().mean().idxmax()


def test_the_last_step_scores_a_model_of_the_rows_asked_for():
    taught = []

    def first_rows(learner, pool, n_instances):
        taught[:] = np.vstack([learner.X_training, pool[:n_instances]])
        return np.arange(n_instances)

    pool, test = np.arange(80), np.arange(80, 120)
    last = small((X, Y), [first_rows], splits=[(pool, test)]).results.iloc[-1]
    scaled = StandardScaler().fit(X[pool]).transform(X)
    rows = [np.isclose(scaled, row).all(axis=1).argmax() for row in taught]
    assert len(set(rows)) == 26 and max(rows) < 80
    model = MLRPAClassifier().fit(scaled[rows], Y[rows])
    expected = ranking_metrics(Y[test], model.decision_function(scaled[test]))
    assert last[list(expected)].to_dict() == pytest.approx(expected)


def test_a_name_and_modal_s_function_pick_alike_on_sparse_rows():
    areas = small(
        (sparse.csr_array(X), sparse.csr_array(Y)), ["threshold", threshold_sampling]
    ).aulc()
    assert areas["threshold"].tolist() == areas["threshold_sampling"].tolist()


def test_modal_s_own_functions_for_tags_run():
    assert not small((X, Y), [min_confidence, max_score]).failures


def test_a_table_of_tags_on_the_command_line(tmp_path, capsys):
    cells = [";".join(np.array(list("abcd"))[row > 0]) or "[]" for row in Y]
    table = pd.DataFrame(X).add_prefix("x").assign(topics=cells)
    table.to_csv(tmp_path / "notes.csv", index=False)
    command = [
        "compare",
        str(tmp_path / "notes.csv"),
        "--tags",
        "topics",
        "--out",
        str(tmp_path / "o"),
    ]
    options = "--repeats 1 --folds 2 --budget 2 --metrics one-error"
    command += ["--strategies", "tag-sampling,random@br-pa"]
    assert main([*command, *options.split()]) == 0
    assert "Random with BR-PA" in capsys.readouterr().out
    stored = load_comparison(tmp_path / "o")
    assert stored.metrics == ["one_error"]
    assert stored.results["one_error"].mean() < 0.5
    assert "Target ranking loss" in (tmp_path / "o/report.html").read_text()


def test_a_benchmark_by_name(data_dir):
    assert small("emotions", ["random"]).results["average_precision"].min() > 0.5


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"strategies": ["aocecm"]}, "Unknown strategy for tags 'aocecm'.*tag-sampling"),
        ({"model": "kelmor"}, "Unknown model of tags.*mlrpa"),
        ({"metrics": "mae"}, "Unknown metric of tags.*average_precision"),
        ({"data": {"tags": (X, Y), "grades": graded_rows()}}, "Compare them apart"),
    ],
)
def test_mistakes(change, message):
    with pytest.raises(ValueError, match=message):
        small(**{"data": (X, Y), "strategies": ["random"]} | change)
