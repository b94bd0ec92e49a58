import pickle
from functools import partial

import numpy as np
import pandas as pd
import pytest
from experiment_parts import graded_rows
from scipy.stats import kendalltau
from sklearn import metrics
from sklearn.preprocessing import StandardScaler

from skordinal import KELMORClassifier
from skordinal.experiments import _compare, compare, load_comparison
from skordinal.metrics import make_ordinal_scorer, ranked_probability_score

X, RANKS = graded_rows()
ORDER = ["low", "medium", "high"]
Y = np.take(ORDER, RANKS)
small = partial(compare, (X, Y), order=ORDER, repeats=1, folds=2, budget=4)
SCORERS = {
    "kappa": "Kappa",
    "tau": "kendall_tau",
    "rps": "rps",
    "f1": "f1_macro",
    "log loss": "neg_log_loss",
    "theirs": metrics.make_scorer(metrics.cohen_kappa_score, weights="quadratic"),
    "ours": make_ordinal_scorer("kappa", order=ORDER),
}


def test_every_metric_equals_that_of_a_model_fitted_on_the_rows_asked_for():
    comparison = small(["usms"], metrics=SCORERS)
    run = comparison.predictions("data", "usms", 1)
    scaled = StandardScaler().fit(np.delete(X, run.test_rows, axis=0)).transform(X)
    test, truth = scaled[run.test_rows], RANKS[run.test_rows]
    for _, step in comparison.results.query("split == 1").iterrows():
        rows = run.labelled_rows[: step["n_labels"]]
        model = KELMORClassifier().fit(scaled[rows], RANKS[rows])
        guess, proba = model.predict(test), model.predict_proba(test)
        kappa = metrics.cohen_kappa_score(truth, guess, weights="quadratic")
        expected = [
            *(kappa, kendalltau(truth, guess).statistic, ranked_probability_score(truth, proba)),
            *(metrics.f1_score(truth, guess, average="macro"), -metrics.log_loss(truth, proba)),
            *(kappa, kappa),
        ]
        assert step[list(SCORERS)].tolist() == pytest.approx(expected, abs=1e-6)
    assert [name for name in SCORERS if not comparison.higher_is_better(name)] == ["rps"]


def test_a_metric_may_be_asked_for_afterwards():
    comparison = pickle.loads(pickle.dumps(small(["usms", "random"], model="kelmor,logistic")))
    assert "kappa" not in comparison.results
    for metric, best in [("kappa", "idxmax"), ("rps", "idxmin"), ("accuracy", "idxmax")]:
        winner = getattr(comparison.aulc(metric).mean(), best)()
        assert comparison.average_ranks(metric)[winner] == 1
    more = comparison.with_metrics("accuracy")
    np.testing.assert_allclose(more.results["accuracy_logistic"], 1 - more.results["mze_logistic"])
    assert more.higher_is_better("accuracy_logistic")


def test_a_folder_is_scored_anew_without_a_run_and_keeps_the_scores(tmp_path):
    first = small(["usms"], metrics="mae", out=tmp_path)
    second = small(["usms"], metrics={"mine": SCORERS["theirs"]}, out=tmp_path)
    assert second.timings.equals(first.timings)
    stored = load_comparison(tmp_path)
    pd.testing.assert_frame_equal(stored.results, second.results)
    assert (stored.metrics, stored.higher_is_better("mine")) == (["mine"], True)
    assert "AULC of mine" in (tmp_path / "report.html").read_text()
    assert stored.aulc("kappa").equals(stored.aulc("mine"))

    next(tmp_path.glob("runs/*.npz")).write_bytes(b"PK\x03\x04")
    with pytest.raises(ValueError, match="npz is damaged"):
        stored.aulc("kappa")


def test_many_probabilities_are_kept_only_if_wanted(monkeypatch):
    monkeypatch.setattr(_compare, "_FEW_PROBABILITIES", 10)
    lean = small(["random"])
    assert lean.aulc("rps").notna().all(axis=None)
    with pytest.raises(ValueError, match="keep_probabilities"):
        lean.aulc("neg_log_loss")
    kept = small(["random"], keep_probabilities=True).aulc("neg_log_loss")
    assert kept.equals(small(["random"], metrics="neg_log_loss").aulc("neg_log_loss"))


@pytest.mark.parametrize(
    ("wanted", "message"),
    [
        ("kapa", "Unknown metric 'kapa'.*kappa"),
        ([metrics.cohen_kappa_score], "make_scorer"),
        ("roc_auc", "roc_auc failed"),
        ("kappa,kappa", "is taken"),
        ({"mae": "kappa"}, "is taken"),
        ({"../up": "kappa"}, "will not do"),
        ([], "at least one"),
    ],
)
def test_a_wrong_metric_is_reported_before_any_work(tmp_path, wanted, message):
    with pytest.raises(ValueError, match=message):
        small(["random"], metrics=wanted, out=tmp_path / "out")
    assert not list(tmp_path.iterdir())
