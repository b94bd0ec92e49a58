"""The estimators as scikit-learn's users meet them."""

import pickle

import joblib
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.datasets import make_multilabel_classification
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.metrics import f1_score, label_ranking_average_precision_score
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from skordinal import multilabel
from skordinal.datasets import fetch_multilabel
from skordinal.metrics import make_ranking_scorer
from skordinal.multilabel import RECOMMENDED, MLkNNClassifier, MLRPAClassifier, _matrices
from skordinal.multilabel._threshold import CENTRES

ESTIMATORS = [getattr(multilabel, name)() for name in multilabel.__all__]
ESTIMATORS += [MLRPAClassifier(**RECOMMENDED), MLRPAClassifier(step="exact", average=True)]
ESTIMATORS += [MLRPAClassifier(**RECOMMENDED, storage="pairs"), MLRPAClassifier(remember=20)]
ONLINE = [estimator for estimator in ESTIMATORS if hasattr(estimator, "partial_fit")]


@parametrize_with_checks(ESTIMATORS)
def test_estimator_checks(estimator, check, request):
    is_tuned = isinstance(estimator, MLRPAClassifier)
    if is_tuned and check.func.__name__ == "check_classifier_multioutput":
        check(clone(estimator).set_params(threshold=0))
        reason = "predict cuts for the best F1, which need not be at a probability of one half"
        request.applymarker(pytest.mark.xfail(reason=reason, strict=False))
    check(estimator)


@given(st.sampled_from(ONLINE), st.sets(st.integers(1, 29)))
def test_any_split_of_a_stream_gives_the_same_model(estimator, cuts):
    X, Y = make_multilabel_classification(30, 9, n_classes=6, random_state=1)
    model = clone(estimator)
    for rows in np.split(np.arange(30), sorted(cuts)):
        model = pickle.loads(pickle.dumps(model.partial_fit(X[rows], Y[rows])))
    whole = clone(estimator).fit(X, Y)
    assert_array_equal(model.decision_function(X), whole.decision_function(X))
    if hasattr(model, "predict_proba"):
        assert_array_equal(model.predict_proba(X), whole.predict_proba(X))


@pytest.mark.parametrize("setting", [RECOMMENDED, {**RECOMMENDED, "threshold": "raw"}], ids=str)
def test_probabilities_are_calibrated_and_beat_the_base_rates(setting):
    X, Y = make_multilabel_classification(3000, 40, n_classes=8, length=30, random_state=0)
    model, new, truth = MLRPAClassifier(**setting).fit(X[:2000], Y[:2000]), X[2000:], Y[2000:]
    chances = model.predict_proba(new)
    assert_array_equal(chances.argsort(), model.decision_function(new).argsort())
    for low, high in ((0, 0.1), (0.1, 0.5), (0.5, 1)):
        within = (low <= chances) & (chances < high)
        assert chances[within].mean() == pytest.approx(truth[within].mean(), abs=0.06)
    assert np.mean((chances - truth) ** 2) < 0.85 * truth.var(axis=0).mean()


@pytest.mark.parametrize("label", [0, 1])
def test_probabilities_need_scores_of_unseen_rows_and_start_unsure(label):
    chances = MLRPAClassifier().fit([[1, 0]], [[label] * 3]).predict_proba([[1, 0]])
    assert (abs(chances - label) > 0.1).all() and (abs(chances - label) < 0.5).all()
    for setting in ({"n_passes": 2}, {"threshold": 0}):
        assert not hasattr(MLRPAClassifier(**setting), "predict_proba")


@pytest.mark.parametrize("estimator", [MLRPAClassifier(), MLkNNClassifier()], ids=str)
def test_columns_with_names_are_matched_by_name(estimator, stream):
    X, Y = pd.DataFrame(stream[0]).add_prefix("x"), pd.DataFrame(stream[1], columns=[*"abcdefg"])
    turned = X.iloc[:, ::-1], Y.iloc[:, ::-1]
    model, scorer = clone(estimator).fit(X, Y), make_ranking_scorer()
    assert model.score(*turned) == model.score(X, Y) > 0
    assert scorer(make_pipeline(model), *turned) == scorer(model, X, Y)
    if hasattr(model, "partial_fit"):
        expected = clone(model).fit(X, Y).partial_fit(X, Y).coef_
        assert_array_equal(model.partial_fit(*turned).coef_, expected)


@pytest.mark.parametrize("estimator", ONLINE, ids=str)
def test_predicting_between_rows_changes_nothing(estimator, stream):
    X, Y = (part[:12] for part in stream)
    before, model = (X.copy(), Y.copy()), clone(estimator).fit(X[:1], Y[:1])
    for end in range(2, 13):
        model.partial_fit(X[end - 1 : end], Y[end - 1 : end]).predict(X)
        whole = clone(estimator).fit(X[:end], Y[:end])
        assert_array_equal(model.decision_function(X), whole.decision_function(X))
    assert_array_equal(X, before[0])
    assert_array_equal(Y, before[1])


def untidy(dense):
    """CSR with every cell stored, zeros too, as two halves in reverse order."""
    n_rows, width = dense.shape
    data = np.tile(dense[:, ::-1] / 2, 2).ravel()
    indices = np.tile(np.arange(width)[::-1], 2 * n_rows)
    return sparse.csr_matrix((data, indices, np.arange(n_rows + 1) * 2 * width), dense.shape)


def sparse_frame(dense):
    return pd.DataFrame(dense).astype(pd.SparseDtype(float, 0))


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=str)
def test_containers_blocks_and_threads_do_not_matter(estimator, stream, monkeypatch):
    X, Y = stream
    expected = clone(estimator).fit(X, Y).decision_function(X)
    monkeypatch.setattr(_matrices, "_BLOCK_CELLS", 150)
    monkeypatch.setattr("skordinal._core._threads._allowed_threads", lambda: 2)
    forms = sparse.csr_matrix, sparse.csc_array, sparse.coo_array, pd.DataFrame, np.asfortranarray
    for form in (*forms, untidy, sparse_frame, np.ndarray.tolist, np.float32):
        given_X, given_Y = form(X), form(Y)
        before = pickle.dumps([getattr(part, "indices", None) for part in (given_X, given_Y)])
        scores = clone(estimator).fit(given_X, given_Y).decision_function(given_X)
        assert_array_equal(scores, expected)
        assert before == pickle.dumps([getattr(m, "indices", None) for m in (given_X, given_Y)])


def test_default_ranking_is_that_of_the_weights(stream):
    X, Y = stream
    model = MLRPAClassifier().fit(X, Y)
    scores = model.decision_function(X)
    assert_array_equal(scores.argsort(), (X @ model.coef_.T).argsort())
    assert_array_equal(model.predict(X), scores > 0)


@pytest.mark.parametrize("k", [1, 5, 40, 100])
def test_top_k_is_the_start_of_a_stable_sort(k):
    X, Y = make_multilabel_classification(30, 8, n_classes=50, random_state=0)
    model = multilabel.BRPerceptronClassifier().fit(X, Y)  # whole scores, so many ties
    order = np.argsort(-model.decision_function(X), kind="stable")
    assert_array_equal(model.predict_top_k(X, k), order[:, :k])


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=str)
def test_a_label_always_on_ranks_above_one_never_on(estimator, stream):
    X, Y = stream[0][6:], stream[1][6:]
    Y[:, 0], Y[:, 1] = 1, 0
    scores = clone(estimator).fit(X, Y).decision_function(X)
    assert np.isfinite(scores).all()
    assert (scores[:, 0] > scores[:, 1]).all()


@pytest.mark.parametrize("label", [0, 1])
def test_rows_with_no_label_or_every_label_are_predicted_so(stream, label):
    X, Y = stream
    assert (MLRPAClassifier().fit(X, np.full_like(Y, label)).predict(X) == label).all()


@pytest.mark.parametrize("threshold", ["zscore", "raw"])
@pytest.mark.parametrize("average", [False, True])
def test_threshold_has_the_best_weighted_f1_of_scores_taken_before_updates(threshold, average):
    X, Y = make_multilabel_classification(150, 20, n_classes=8, random_state=2)
    plain, scores = MLRPAClassifier(threshold=0, average=average).fit(X[:1], Y[:1]), [np.zeros(8)]
    for row in range(1, len(X)):
        s = plain.decision_function(X[[row]])[0]
        scores.append((s - s.mean()) / (s.std() or 1) if threshold == "zscore" else s)
        plain.partial_fit(X[[row]], Y[[row]])
    scores, weights = np.array(scores), np.arange(1, len(X) + 1)[:, None] ** 2

    def f1(cut):
        return 2 * (weights * Y * (scores > cut)).sum() / (weights * (Y + (scores > cut))).sum()

    model = MLRPAClassifier(threshold=threshold, average=average).fit(X, Y)
    edges = (CENTRES[1:] + CENTRES[:-1]) / 2
    cuts = edges[np.unique(edges.searchsorted(scores))]
    assert f1(model.threshold_) == pytest.approx(max(map(f1, cuts)))
    assert f1_score(Y, model.predict(X), average="micro") > 0.5


def test_passes_and_shuffling(stream):
    X, Y = stream
    twice = MLRPAClassifier().fit(X, Y).partial_fit(X, Y)
    assert_array_equal(MLRPAClassifier(n_passes=2).fit(X, Y).coef_, twice.coef_)
    order = np.random.RandomState(3).permutation(len(X))
    shuffled = MLRPAClassifier(shuffle=True, random_state=3).fit(sparse.csr_array(X), Y)
    assert_array_equal(shuffled.coef_, MLRPAClassifier().fit(X[order], Y[order]).coef_)
    assert twice._partial_fit_equals_fit and not shuffled._partial_fit_equals_fit


def test_text_to_named_tags_in_a_pipeline():
    texts = ["goal in the match", "vote in parliament", "minister at the match"] * 3
    Y = pd.DataFrame({"sport": [1, 0, 1] * 3, "politics": [0, 1, 1] * 3, "art": [0] * 9})
    tagger = make_pipeline(HashingVectorizer(), MLRPAClassifier()).fit(texts, Y)
    top = tagger[-1].predict_top_k(tagger[0].transform(["a goal", "a vote"]), k=1)
    assert top.tolist() == [["sport"], ["politics"]]
    assert not hasattr(tagger.fit(texts, Y.to_numpy())[-1], "label_names_")


def test_sparse_input_stays_sparse():
    X = sparse.eye_array(100_000, 1_000_000, format="csr")  # 800 GB if dense
    Y = sparse.csr_array(np.eye(2, dtype=bool)[np.arange(100_000) % 2])
    assert (MLRPAClassifier().fit(X, Y).predict_top_k(X, 1)[:, 0] == np.arange(100_000) % 2).all()


@pytest.mark.parametrize("n_labels", [2, 4])
def test_grid_search_scores_equal_direct_ones(n_labels):
    X, Y = make_multilabel_classification(90, n_classes=n_labels, n_labels=1, random_state=0)
    scoring = {"ap": make_ranking_scorer(), "f1": "f1_micro"}
    search = GridSearchCV(
        MLRPAClassifier(), {"C": [0.01]}, scoring=scoring, refit="ap", cv=3, error_score="raise"
    ).fit(X, Y)
    for fold, (train, test) in enumerate(KFold(3).split(X)):
        model = MLRPAClassifier(C=0.01).fit(X[train], Y[train])
        ranked = test[Y[test].any(axis=1) & ~Y[test].all(axis=1)]
        ap = label_ranking_average_precision_score(Y[ranked], model.decision_function(X[ranked]))
        f1 = f1_score(Y[test], model.predict(X[test]), average="micro")
        assert_allclose([search.cv_results_[f"split{fold}_test_{m}"][0] for m in scoring], [ap, f1])


def test_a_binary_stream_may_start_with_one_class():
    X, y = np.array([[1, 0], [0, 1], [2, 0]]), np.array(["ham", "spam", "ham"])
    model = MLRPAClassifier().partial_fit(X[:1], y[:1], classes=["spam", "ham"])
    assert_array_equal(model.partial_fit(X[1:], y[1:, None]).predict(X), y)
    assert model.coef_.shape == (1, 2)
    with pytest.raises(ValueError, match="eggs"):
        model.partial_fit(X[:1], ["eggs"])


def test_a_memory_mapped_model_goes_on_learning(stream, tmp_path):
    X, Y = stream
    joblib.dump(MLRPAClassifier().fit(X[:30], Y[:30]), tmp_path / "model")
    model = joblib.load(tmp_path / "model", mmap_mode="r").partial_fit(X[30:], Y[30:])
    assert_array_equal(model.coef_, MLRPAClassifier().fit(X, Y).coef_)


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=str)
@pytest.mark.parametrize("scale", [1e-320, 1e-160, 1e-80, 1e13])
def test_extreme_scales_give_finite_scores(estimator, stream, scale):
    X, Y = stream
    X[::2] *= scale
    assert np.isfinite(clone(estimator).fit(X, Y).decision_function(X)).all()


def last_cell(matrix, value):
    matrix = matrix.astype(float)
    matrix.iloc[-1, -1] = value
    return matrix


def out_of_bounds(X):
    X = sparse.csr_matrix(X)
    X.indices[-1] = 10**6
    return X


@pytest.mark.parametrize(
    ("spoil", "message", "refit_too"),
    [
        (lambda X, Y: (X, Y.to_numpy()[:, :5]), "5 labels, but .* 7 labels", False),
        (lambda X, Y: (X, Y.rename(columns={"c": "z"})), r"by name, and Y lacks \['c'\]", False),
        (lambda X, Y: (X[:1], Y.to_numpy()[0]), r"shape \(1, 7\)", False),
        (lambda X, Y: (X.iloc[:, :3], Y), "3 features", False),
        (lambda X, Y: (X, last_cell(Y, 2)), "0/1 matrix.*holds 2", True),
        (lambda X, Y: (X, last_cell(Y, 0.5)), "holds 0.5", True),
        (lambda X, Y: (X, 2 * Y - 1), "holds -1", True),
        (lambda X, Y: (X, last_cell(Y, np.nan)), "holds NaN", True),
        (lambda X, Y: (X, last_cell(Y, np.nan).astype("Int8")), "holds NaN", True),
        (lambda X, Y: (X[:2], [["a", "b"], ["c"]]), "MultiLabelBinarizer", True),
        (lambda X, Y: (X[:2], pd.Series([["a", "b"], ["c"]])), "matrix", True),
        (lambda X, Y: (X, Y[1:]), "60 rows and y has 59", True),
        (lambda X, Y: (last_cell(X, np.nan), Y), "NaN", True),
        (lambda X, Y: (sparse.csr_array(last_cell(X, np.inf)), Y), "infinity", True),
        (lambda X, Y: (last_cell(X, 1e200), Y), "Rescale", True),
        (lambda X, Y: (out_of_bounds(X), Y), "damaged", True),
    ],
)
def test_bad_input_leaves_the_model_as_it_was(stream, spoil, message, refit_too):
    X, Y = pd.DataFrame(stream[0]), pd.DataFrame(stream[1], columns=list("abcdefg"))
    model = MLRPAClassifier(average=True).fit(X, Y)
    before = joblib.hash(sorted(vars(model).items()))
    for method in (model.partial_fit, model.fit)[: 1 + refit_too]:
        with pytest.raises(ValueError, match=message):
            method(*spoil(X, Y))
        assert joblib.hash(sorted(vars(model).items())) == before


def test_weights_too_large_for_memory_are_refused(stream):
    X = sparse.csr_array(np.ones((2, 10**6), np.int8))
    model = MLRPAClassifier().fit(*stream)
    before = model.decision_function(stream[0])
    with pytest.raises(MemoryError, match=r"1,000,000 features in use by 500,000 labels.*pairs"):
        model.fit(X, sparse.csr_array((2, 500_000)))
    assert_array_equal(model.decision_function(stream[0]), before)


@pytest.mark.parametrize(
    "wrong",
    [
        *({"C": C} for C in (0, -1, np.nan, np.inf, "1", None)),
        *({"threshold": threshold} for threshold in ("best", np.nan, None)),
        {"step": "Exact"},
        {"average": "no"},
        {"n_passes": 0},
        {"dtype": int},
        {"storage": "sparse"},
        {"remember": -1},
    ],
    ids=str,
)
def test_bad_parameters_are_named(stream, wrong):
    with pytest.raises(ValueError, match=f"^{next(iter(wrong))} must"):
        MLRPAClassifier(**wrong).fit(*stream)


@pytest.mark.parametrize("change", [{"average": True}, {"step": "adaptive"}, {"threshold": "raw"}])
def test_parameters_that_shape_the_state_cannot_change_midway(stream, change):
    model = MLRPAClassifier().fit(*stream).set_params(C=0.5, step="exact").partial_fit(*stream)
    with pytest.raises(ValueError, match=f"^{next(iter(change))} has changed"):
        model.set_params(**change).partial_fit(*stream)


@pytest.mark.parametrize("k", [3, 10, 100])
def test_mlknn_equals_its_definition(stream, k):
    X, Y = stream
    train, labels, test = X[:45], Y[:45], X[40:]
    model = MLkNNClassifier(n_neighbors=k).fit(train, labels)
    k = min(k, 44)

    def votes(rows, own):
        distances = ((rows[:, None] - train) ** 2).sum(axis=2)
        if own:
            np.fill_diagonal(distances, np.inf)
        return labels[distances.argsort(kind="stable")[:, :k]].sum(axis=1)

    known, asked = votes(train, True), votes(test, False)
    for label, held in enumerate(labels.T == 1):
        joint = [
            (1 + side.sum())
            * (1 + np.bincount(known[side, label], minlength=k + 1)[asked[:, label]])
            / (k + 1 + side.sum())
            for side in (~held, held)
        ]
        assert_allclose(model.predict_proba(test)[:, label], joint[1] / sum(joint))


def test_the_recommended_setting_beats_the_paper_s_on_real_data(data_dir):
    data = fetch_multilabel("Corel5k")
    train, scorer = np.random.default_rng(0).permutation(data.n_train), make_ranking_scorer()
    paper, recommended = (
        scorer(
            model.fit(data.data[train], data.target[train]), data.data[4500:], data.target[4500:]
        )
        for model in (MLRPAClassifier(), MLRPAClassifier(**RECOMMENDED))
    )
    assert recommended > paper + 0.01
