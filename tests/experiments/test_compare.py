import os
import shutil
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from experiment_parts import Farthest, Raises, graded_rows
from scipy import sparse
from skactiveml import pool
from skactiveml.classifier import ParzenWindowClassifier
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import SVC
from sklearn.tree import ExtraTreeClassifier

from skordinal.active import AOCECM, STRATEGIES
from skordinal.experiments import MODELS, compare, load_comparison

X, y = graded_rows()
small = partial(compare, repeats=1, folds=2, budget=3)


def test_every_named_strategy_runs_from_the_same_start():
    comparison = small((X, y), list(STRATEGIES))
    results = comparison.results
    assert not comparison.failures
    assert len(results) == len(STRATEGIES) * 2 * 4
    assert list(results["strategy"].unique()) == list(STRATEGIES)
    assert (results[results["step"] == 0].groupby("split")["mae"].nunique() == 1).all()
    assert (comparison.timings["query_seconds"][results["step"] > 0] > 0).all()


def test_the_model_is_chosen_for_all_or_for_one():
    mixed = small((X, y), [f"random@{model}" for model in MODELS], budget=1).results
    assert mixed.groupby("strategy")["mutual_information"].sum().nunique() > 2
    alone = small((X, y), ["random"], model="logistic", budget=1).results
    assert alone["mae"].tolist() == mixed["mae"][mixed["strategy"] == "random@logistic"].tolist()


def test_results_do_not_depend_on_the_other_strategies_or_the_global_seed():
    def mine(seed, *others):
        np.random.seed(seed)  # noqa: NPY002
        model = make_pipeline(ExtraTreeClassifier())
        results = small((X, y), [*others, pool.RandomSampling()], model=model).results
        return results["mae"][results["strategy"] == "RandomSampling"].tolist()

    assert mine(1) == mine(2, Farthest(), "aocecm")


def test_scikit_activemls_margin_sampling_picks_what_ours_does():
    strategies = {"ours": "usms", "theirs": pool.UncertaintySampling(method="margin_sampling")}
    areas = small((X, y), strategies, model="logistic", budget=6).aulc()
    assert areas["ours"].tolist() == areas["theirs"].tolist()


@pytest.mark.parametrize(
    "strategy",
    [
        pool.UncertaintySampling(missing_label=-1),
        pool.ProbabilisticAL(),
        pool.QueryByCommittee(),
        pool.TypiClust(),
        pool.Clue(),
        pool.Quire(classes=["a", "b", "c"], missing_label=None),
        pool.DiscriminativeAL(),
        pool.GreedySamplingTarget(),
        pool.SubSamplingWrapper(pool.UncertaintySampling(), max_candidates=5),
        partial(pool.UncertaintySampling().query, clf=ParzenWindowClassifier()),
    ],
    ids=lambda strategy: type(strategy).__name__,
)
def test_scikit_activeml_strategies_run_in_batches(strategy):
    comparison = small((X, y), [strategy], batch_size=2)
    assert not comparison.failures
    assert comparison.results["n_labels"].tolist() == [3, 5, 6] * 2


def test_a_search_tunes_once_there_are_labels_to_split(recwarn):
    timid = LogisticRegression(C=1e-4)
    search = GridSearchCV(timid, {"C": [100]}, cv=3)
    mae = {
        name: small((X, y), ["random"], model=model, budget=16, batch_size=8).results["mae"]
        for name, model in [
            ("timid", timid),
            ("search", search),
            ("bold", LogisticRegression(C=100)),
        ]
    }
    assert mae["search"][[0, 3]].tolist() == mae["timid"][[0, 3]].tolist()
    assert mae["search"][[2, 5]].tolist() == mae["bold"][[2, 5]].tolist()
    assert mae["search"][[2, 5]].tolist() != mae["timid"][[2, 5]].tolist()
    assert not [warning for warning in recwarn if warning.category is UserWarning]


@pytest.mark.parametrize("size", [1, 3, 10])
def test_the_start_has_the_size_asked_for_and_is_shared(size):
    comparison = small((X, y), ["usms", "random"], start_size=size)
    assert comparison.results["n_labels"].tolist()[:4] == [size, size + 1, size + 2, size + 3]
    ours, theirs = (comparison.predictions("data", name, 0) for name in ("usms", "random"))
    start = ours.labelled_rows[:size]
    assert start.tolist() == theirs.labelled_rows[:size].tolist()
    assert (len(set(start)), len(set(y[start]))) == (size, min(size, 3))


def test_another_start_does_not_resume_a_folder(tmp_path):
    small((X, y), ["random"], out=tmp_path)
    with pytest.raises(ValueError, match="after 5 starting rows"):
        small((X, y), ["random"], out=tmp_path, start_size=5)


def test_it_is_an_error_if_every_run_fails():
    with pytest.raises(ValueError, match=r"Every run failed\.\nRaises failed in 2 runs.*no <idea>"):
        small((X, y), [Raises()])


@pytest.mark.parametrize("name", ["timings.csv", "metrics.json", "plots/curves_mae.pdf"])
def test_a_file_that_is_not_ours_is_never_replaced(tmp_path, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("mine")
    with pytest.raises(ValueError, match="would be overwritten"):
        small((X, y), ["random"], out=tmp_path)
    assert (tmp_path / name).read_text() == "mine"


@pytest.mark.skipif(os.name != "posix", reason="files have no modes here")
def test_the_results_are_as_private_as_the_table(tmp_path):
    pd.DataFrame(X, columns=list("abc")).assign(grade=y).to_csv(tmp_path / "t.csv", index=False)
    (tmp_path / "t.csv").chmod(0o600)
    small(tmp_path / "t.csv", ["random"], target="grade", metrics="mae", out=tmp_path / "out")
    assert {path.stat().st_mode & 0o777 for path in (tmp_path / "out").rglob("*.*")} == {0o600}


def test_text_grades_and_frames_give_the_results_of_numbers():
    order = ["low", "medium", "high"]
    text = small(
        (pd.DataFrame(X, index=np.arange(90)[::-1]), np.take(order, y)), ["usms"], order=order
    )
    assert text.results.equals(small((X, y), ["usms"]).results)
    assert not small((sparse.csr_array(X), y), ["usms"]).failures


def test_a_table_gives_the_results_of_its_numbers(tmp_path):
    wide = X * [1, 100, 0.01]
    pd.DataFrame(wide, columns=["a", "b", "c"]).assign(grade=y).to_csv(
        tmp_path / "data.csv", index=False
    )
    table = small(tmp_path / "data.csv", ["usms"], target="grade")
    assert table.results.equals(small((wide, y), ["usms"]).results)


def test_a_pipeline_gets_the_columns_as_they_are():
    frame = pd.DataFrame({"word": np.take(["a", "b", "c"], y)})
    model = make_pipeline(make_column_transformer((OneHotEncoder(), ["word"])), SVC(C=100))
    assert small((frame, y), ["random"], model=model).results["mae"].max() == 0


def test_the_default_budget_is_twenty_a_grade_or_the_whole_pool():
    results = compare(
        {"big": graded_rows(150), "tiny": (X, y)}, ["random"], repeats=1, folds=2
    ).results
    assert results.groupby("dataset")["n_labels"].max().to_dict() == {"big": 63, "tiny": 45}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"strategies": ["random", "aocem"]}, "Unknown strategy 'aocem'.*aocecm.*mcpal"),
        ({"strategies": ["random", "Random"]}, "given twice"),
        ({"strategies": []}, "at least one strategy"),
        ({"strategies": [3]}, "A strategy is one of"),
        ({"start_size": 0}, "starting set's size must be"),
        ({"start_size": 72}, "leaves none of the 72"),
        ({"strategies": ["random", AOCECM(trade_off=7)]}, "trade_off"),
        ({"model": "svm"}, "Unknown model 'svm'.*kelmor"),
        ({"model": OneHotEncoder()}, "classifier"),
        ({"data": {"ok": (X, y), "rare": (X, [*y[:86], 7, 7, 7, 7])}}, "rare, the grade 7 .* 4 of"),
        ({"data": (X, np.zeros(90))}, "only one grade"),
        ({"data": (X, y[1:])}, "inconsistent"),
        ({"data": (X * np.nan, y)}, "NaN"),
        ({"data": "balance"}, "neither a file nor a benchmark.*Balance-scale"),
        ({"data": ["diabetes", "Diabetes"]}, "Two datasets"),
        ({"budget": 70}, "above the pool size.*at most 69"),
        ({"budget": 0}, "budget must be"),
        ({"budget": 5, "batch_size": 6}, "above the budget"),
        ({"repeats": 1.5}, "repeats must be"),
        ({"jobs": 0}, "jobs must be"),
        ({"target_error": -1}, "target error"),
    ],
)
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_mistakes_are_reported_before_any_work(tmp_path, change, message):
    arguments = {"data": (X, y), "strategies": ["random"], "out": tmp_path / "out"}
    with pytest.raises((ValueError, TypeError, OSError), match=message):
        compare(**arguments | change)
    assert not list(tmp_path.iterdir())


def test_an_unwritable_folder_is_reported_before_any_work(tmp_path, recwarn):
    (tmp_path / "file").touch()
    with pytest.raises(OSError, match="Cannot write to the folder"):
        small((X, y), [Raises()], out=tmp_path / "file" / "out")
    assert not recwarn.list


@pytest.fixture
def first_release(tmp_path):
    """Written by skordinal 0.1.0 with ``resume``'s call and repeats=1. Never regenerate it."""
    return shutil.copytree(Path(__file__).parent / "results_0.1.0", tmp_path / "results")


def resume(folder, **changes):
    arguments = {"data": "balance-scale", "strategies": ["aocecm", "random"], "out": folder}
    return small(**arguments | changes)


@pytest.mark.filterwarnings("ignore:.*runs by skordinal 0.1.0")
def test_a_folder_of_the_first_release_opens_and_resumes(first_release):
    stored = load_comparison(first_release)
    pd.testing.assert_frame_equal(stored.results, pd.read_csv(first_release / "results.csv"))
    longer = resume(first_release, repeats=2)
    assert longer.results["split"].nunique() == 4
    # Equal times show that the stored runs were read, and not made again.
    assert longer.timings.query("split < 2").reset_index(drop=True).equals(stored.timings)


@pytest.mark.parametrize(
    ("change", "name"),
    [
        ({"budget": 4}, "budget"),
        ({"folds": 3}, "folds"),
        ({"batch_size": 3}, "batch size"),
        ({"random_state": 1}, "seed"),
        ({"model": "redsvm"}, "model of random"),
        ({"strategies": {"aocecm": AOCECM(trade_off=0.5)}}, "strategy aocecm"),
        ({"data": {"Balance-scale": (X, y)}}, "data Balance-scale"),
    ],
)
def test_a_changed_configuration_is_not_mixed_in(first_release, change, name):
    with pytest.raises(ValueError, match=f"  {name} was .*, and is now"):
        resume(first_release, **change)


def test_a_folder_without_predictions_refuses_a_new_metric_and_stays_as_it_was(first_release):
    before = {path: path.read_bytes() for path in first_release.rglob("*.*")}
    with pytest.raises(ValueError, match="cannot be scored by kappa"):
        resume(first_release, metrics="kappa")
    with pytest.raises(ValueError, match="No predictions are kept"):
        load_comparison(first_release).aulc("kappa")
    assert {path: path.read_bytes() for path in first_release.rglob("*.*")} == before


@pytest.mark.filterwarnings("ignore:.*runs by skordinal")
def test_a_folder_of_format_2_opens_and_takes_new_metrics(tmp_path):
    """Written with ``resume``'s call and metrics="kappa,accuracy". Never regenerate it."""
    folder = shutil.copytree(Path(__file__).parent / "results_0.2.0", tmp_path / "results")
    stored = load_comparison(folder)
    pd.testing.assert_frame_equal(stored.results, pd.read_csv(folder / "results.csv"))
    assert stored.metrics == ["kappa", "accuracy"]
    again = resume(folder, metrics="kappa,neg_log_loss")
    assert again.timings.equals(stored.timings)
    assert again.aulc("kappa").equals(stored.aulc("kappa"))
