import copy
import pickle
import zipfile

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from pretrained_support import TEXT_MODEL, hub_model
from scipy import sparse
from sklearn.base import clone
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import cross_val_score
from sklearn.preprocessing import MultiLabelBinarizer, normalize
from tag_support import TOPICS, posts, true_tags

from skordinal import TableGrader, TableTagger
from skordinal.active import AOCECM, RandomSampling, TagSampling
from skordinal.metrics import average_precision, make_ranking_scorer
from skordinal.models.tagger import _encoder, _evidence, _rankers


def tickets(n_rows, n_topics=6, seed=0):
    """Topics show in the words, "costly" in the price and "north" in the site. One comes late."""
    rng = np.random.default_rng(seed)
    texts, tags = [], []
    for row in range(n_rows):
        topics = rng.choice(n_topics - (row < n_rows // 2), rng.integers(0, 3), replace=False)
        words = [f"w{topic}x{rng.integers(4)}" for topic in topics for _ in range(2)]
        texts.append(" ".join(words + [f"any{word}" for word in rng.integers(60, size=5)]))
        tags.append([f"topic-{topic}" for topic in topics])
    price, site = rng.normal(50, 10, n_rows).round(1), rng.choice(["n", "s", "e"], n_rows)
    for row, extra in enumerate(zip(price > 58, site == "n", strict=True)):
        tags[row] += ["costly"] * extra[0].item() + ["north"] * extra[1].item()
    price[::11] = np.nan
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(99, size=n_rows), "D")
    return pd.DataFrame({"body": texts, "price": price, "site": site, "day": days}), tags


@pytest.fixture
def few_kept(monkeypatch):
    for module in (_evidence, _encoder):
        monkeypatch.setattr(module, "KEPT_ROWS", 30)


@pytest.fixture(scope="module")
def taught():
    frame, tags = tickets(300)
    return TableTagger().fit(frame, tags)


def test_every_kind_of_column_is_learnt_and_probabilities_are_calibrated(taught):
    frame, tags = tickets(600, seed=1)
    Y = MultiLabelBinarizer(classes=taught.classes_).fit_transform(tags)
    assert taught.kinds_ == {"body": "text", "day": "date", "price": "number", "site": "category"}
    chances, scores = taught.predict_proba(frame), taught.decision_function(frame)
    assert ((scores > 0) == Y).mean(axis=0).min() > 0.9
    assert chances.sum() == pytest.approx(Y.sum(), rel=0.1)
    for low, high in ((0, 0.1), (0.1, 0.9), (0.9, 1)):
        within = (low <= chances) & (chances <= high)
        assert chances[within].mean() == pytest.approx(Y[within].mean(), abs=0.07)
    assert taught.score(frame, tags) == pytest.approx(average_precision(Y, scores))
    estimated = taught.estimate_quality().metrics()["average_precision"]
    assert estimated == pytest.approx(taught.score(frame, tags), abs=0.03)


def test_the_outputs_agree_and_a_row_does_not_depend_on_the_others(taught):
    frame = tickets(20, seed=2)[0]
    scores = taught.decision_function(frame)
    ranked = taught.classes_[np.argsort(-scores)]
    assert list(taught.classes_) == sorted(taught.classes_)
    assert_array_equal(scores > 0, taught.predict_proba(frame) > taught.threshold_)
    assert_array_equal(taught.predict_top_k(frame, 3), ranked[:, :3])
    assert taught.predict(frame) == [
        list(tags[: (row > 0).sum()]) for tags, row in zip(ranked, scores, strict=True)
    ]
    assert_allclose(taught.decision_function(frame.iloc[[7], ::-1].assign(x=1)), scores[[7]])
    assert taught.predict(frame[:0]) == [] and taught.predict_top_k(frame[:0]).shape == (0, 5)
    with pytest.raises(ValueError, match="no column 'price'"):
        taught.predict(frame.drop(columns="price"))


@settings(max_examples=5, deadline=None)
@given(cuts=st.sets(st.integers(1, 79), min_size=1, max_size=3))
def test_saving_anywhere_and_resuming_equals_one_pass(tmp_path_factory, cuts):
    frame, tags = tickets(80)
    tags[5] = tags[40] = None
    path, tagger = tmp_path_factory.mktemp("model") / "m.skordinal", TableTagger()
    with pytest.MonkeyPatch.context() as patch:
        for module in (_evidence, _encoder):
            patch.setattr(module, "KEPT_ROWS", 30)
        for rows in np.split(np.arange(80), sorted(cuts)):
            tagger.partial_fit(frame.iloc[rows], [tags[row] for row in rows]).save(path)
            tagger = TableTagger.load(path)
        whole = TableTagger().fit(frame, tags)
    assert_array_equal(tagger.classes_, whole.classes_)
    assert_allclose(tagger.decision_function(frame), whole.decision_function(frame), atol=1e-7)


@pytest.mark.parametrize("n_silent", [0, 15])
def test_leaving_a_row_out_equals_learning_without_it(n_silent):
    frame, tags = tickets(40)
    unknown = [[]] * (40 - n_silent) + [["north", "topic-1"]] * n_silent
    tagger = TableTagger().fit(frame, tags, unknown=unknown)
    evidence, others = tagger._evidence, np.arange(1, 40)
    without = type(evidence).empty(evidence.kept, 0)
    without = without.with_tags(np.zeros(len(tagger.classes_), bool)).plus(
        evidence.kept[others], evidence.kept_tags[others], evidence.unknown.kept[others]
    )
    whole, less = (_rankers.rankers(each, tagger._name_rows) for each in (evidence, without))
    # Only the rarity of words and the spread of fields still know of the row.
    for name, ranker in whole.items():
        expected = less[name].scores(evidence.kept[:1])
        assert_allclose(ranker.held_out(slice(0, 1)), expected, rtol=0.08, atol=0.08, err_msg=name)
        if name in ("centroids", "words"):
            assert np.abs(ranker.scores(evidence.kept[:1]) - expected).max() > 0.5, name


def test_rows_past_the_kept_ones_are_learnt_even_if_sorted_by_tag(few_kept):
    (frame, tags), (new, new_tags) = tickets(500, 25), tickets(200, 25, seed=1)
    order = np.argsort([str(row) for row in tags])
    tagger = TableTagger().fit(frame.iloc[order], [tags[row] for row in order])
    assert tagger.score(new, new_tags) > 0.93


def test_a_tag_may_come_with_blank_texts_alone(few_kept):
    frame, tags = tickets(60)
    tagger = TableTagger(random_state=2**40).fit(frame, tags)
    tagger.partial_fit(frame.assign(body="", price=900), [["empty"]] * 60)
    assert tagger.predict_top_k(frame[:1].assign(body="", price=900), 1).tolist() == [["empty"]]


def test_hundreds_of_tags_with_a_few_rows_each_match_centroids():
    (frame, tags), (new, new_tags) = tickets(700, 300), tickets(300, 300, seed=1)
    tags, new_tags = ([[t for t in row if "-" in t] for row in rows] for rows in (tags, new_tags))
    tagger = TableTagger().fit(frame["body"], tags)
    Y, truth = (
        np.array([np.isin(tagger.classes_, row) for row in rows]) for rows in (tags, new_tags)
    )
    words = TfidfVectorizer().fit(frame["body"])
    centroids = normalize(sparse.csr_array(Y.T) @ words.transform(frame["body"]))
    peer = average_precision(truth, (words.transform(new["body"]) @ centroids.T).toarray())
    assert average_precision(truth, tagger.decision_function(new["body"])) > peer - 0.01


def test_a_tag_s_name_is_a_first_guess():
    tagger = TableTagger().fit(["unread"], [None], classes=["fine_art", "sport"])
    assert tagger.predict_top_k(["Sport today", "on fine art"], 1).tolist() == [
        ["sport"],
        ["fine_art"],
    ]


def test_a_text_model_knows_what_names_mean(tmp_path):
    hub_model(TEXT_MODEL)
    tagger = TableTagger(text_model=TEXT_MODEL)
    tagger.fit(["unread"], [None], classes=["football", "cooking", "law"])
    texts = ["simmer the leeks in butter", "the judge threw out the case", "a late goal", ""]
    assert tagger.predict_top_k(texts[:3], 1).ravel().tolist() == ["cooking", "law", "football"]
    tagger.partial_fit(texts, [["cooking"], ["law"], ["football"], []]).save(tmp_path / "m")
    loaded = TableTagger.load(tmp_path / "m").partial_fit(["a violin solo"], [["music"]])
    assert loaded.predict_top_k(["the orchestra played"], 1).tolist() == [["music"]]


def test_forms_of_tags_give_one_model():
    frame, tags = tickets(30)
    tags[3] = None
    expected = TableTagger().fit(frame, tags).decision_function(frame)
    within = frame.assign(tags=[row and np.array(row) for row in tags]).set_axis(range(30, 0, -1))
    sets = [np.nan if row is None else set(row) for row in tags]
    for X, y in ((within, within["tags"]), (frame, sets)):
        assert_allclose(TableTagger().fit(X, y).decision_function(frame), expected)
    marks = pd.DataFrame({"a": [1, 0, None], "b": [True, False, None], "never": [0, 0, None]})
    tagger = TableTagger().fit(["x", "y", "z"], marks)
    assert (tagger.classes_.tolist(), tagger.n_samples_seen_) == (["a", "b", "never"], 2)
    assert TableTagger().fit(["x", "y"], [[10], [9]]).predict(["y"]) == [[9]]
    assert TableTagger().fit(["x", "y"], [["Law"], [" law"]]).classes_.tolist() == ["Law"]


@pytest.mark.parametrize("form", [np.ndarray.tolist, sparse.csr_matrix, lambda Y: (Y > 0).tolist()])
def test_a_0_1_matrix_is_one_in_any_form(form):
    frame, tags = tickets(30)
    Y = (binarizer := MultiLabelBinarizer()).fit_transform(tags)
    expected, tagger = (TableTagger().fit(frame, y) for y in (Y, form(Y)))
    assert tagger.classes_.tolist() == list(range(Y.shape[1]))
    assert_allclose(tagger.decision_function(frame), expected.decision_function(frame))
    named = TableTagger().fit(frame, form(Y), classes=binarizer.classes_)
    assert named.score(frame, form(Y)) == named.score(frame, tags) > 0.9
    with pytest.raises(ValueError, match="matched by name"):
        named.partial_fit(frame, form(Y[:, 1:]))


def test_frames_of_tags_are_matched_by_name_and_a_missing_column_is_a_gap():
    frame, tags = tickets(60)
    Y = pd.Series(tags).str.join("|").str.get_dummies()
    parts = Y[:30].drop(columns="north"), Y[30:].drop(columns="costly").iloc[:, ::-1]
    whole = TableTagger().fit(frame, pd.concat(parts))
    split = TableTagger().fit(frame[:30], parts[0]).partial_fit(frame[30:], parts[1])
    assert_allclose(split.decision_function(frame), whole.decision_function(frame), atol=1e-6)
    assert whole.score(frame, Y.iloc[:, ::-1]) == whole.score(frame, tags)
    assert make_ranking_scorer()(whole, frame, Y.iloc[:, ::-1]) == pytest.approx(
        whole.score(frame, Y)
    )
    with pytest.raises(ValueError, match="write 0"):
        TableTagger().fit(frame, Y.where(Y == 1))


@pytest.mark.parametrize("late", ["topic-1", "north"])
@pytest.mark.parametrize(("n_kept", "recall"), [(1000, 0.75), (100, 0.6)])
def test_rows_from_before_a_tag_say_nothing_of_it(late, n_kept, recall, monkeypatch, tmp_path):
    for module in (_evidence, _encoder):
        monkeypatch.setattr(module, "KEPT_ROWS", n_kept)
    (frame, tags), (new, truth) = tickets(200), tickets(300, seed=1)
    early = [[tag for tag in row if tag != late] for row in tags[:100]]
    unknown = [[late]] * 100 + [None] * 100
    told = TableTagger().fit(frame, early + tags[100:], unknown=unknown)
    TableTagger().fit(frame[:100], early).save(tmp_path / "m")
    added = TableTagger.load(tmp_path / "m").partial_fit(frame[100:], tags[100:], classes=[late])
    has = np.array([late in row for row in truth])
    for tagger in (told, added):
        found = np.array([late in row for row in tagger.predict(new)])
        assert found[has].mean() > recall and has[found].mean() > 0.75
        assert not any(late in (row or ()) for row in tagger.held_out(range(100)))
        assert not ((slips := tagger.likely_slips())["tag"] == late)[slips["row"] < 100].any()


@pytest.mark.parametrize("n_rows", [0, 1, 6])
def test_a_new_tag_that_every_row_since_has_had_is_not_given_to_all(n_rows):
    frame, tags = tickets(200)
    has = np.array(["topic-1" in row for row in tags])
    tagger = TableTagger().fit(frame[:60], [{*row} - {"topic-1"} for row in tags[:60]])
    rows = 60 + np.flatnonzero(has[60:])[:n_rows]
    tagger.partial_fit(frame.iloc[rows], [tags[row] for row in rows], classes=["topic-1"])
    assert np.mean(["topic-1" in row for row in tagger.predict(frame[~has])]) < 0.25


def test_queries_let_a_new_tag_catch_up():
    left = posts(200)["text"]
    tagger = TableTagger(random_state=4).fit(left, [None] * 200)
    for tags in [["sport", "law", "food"]] * 6 + [list(TOPICS)] * 2:
        texts = left.iloc[tagger.query(left, 10)]
        answers = [set(true_tags(text)).intersection(tags) for text in texts]
        left = left.drop(texts.index)
        tagger.partial_fit(texts, answers, classes=tags)
    assert ["music" in row for row in tagger.predict(left)] == left.str.contains("piano").tolist()


def test_held_out_tags_are_those_behind_the_estimate(taught):
    predicted, tags = taught.held_out(range(300)), tickets(300)[1]
    hits = sum(len({*one} & {*other}) for one, other in zip(predicted, tags, strict=True))
    assert hits / sum(map(len, tags)) == taught.estimate_quality().metrics()["recall"] < 1


def test_a_sparse_matrix_is_taken_as_words():
    frame, tags = tickets(200)
    X = TfidfVectorizer().fit_transform(frame["body"])
    tags = [[tag for tag in row if "-" in tag] for row in tags]
    tagger = TableTagger().fit(X[:150], tags[:150])
    assert tagger.score(X[150:], tags[150:]) > 0.95
    assert len(tagger.query(X[150:], 3)) == 3
    for wrong in (X[:, 1:], frame):
        with pytest.raises(ValueError, match="sparse matrix of 84 columns"):
            tagger.predict(wrong)


def test_the_frame_of_results_has_one_order_and_a_sign_for_no_tags(taught):
    frame = tickets(40, seed=2)[0][::-1]
    results = taught.predict_frame(frame, top=1, probabilities=True)
    cells = [";".join(sorted(row)) or "[]" for row in taught.predict(frame)]
    assert results["predicted_tags"].tolist() == cells and "[]" in cells
    assert results.index.equals(frame.index)
    assert_allclose(results.iloc[:, 2:], taught.predict_proba(frame), atol=0.001)
    assert list(taught.predict_frame(frame[:0], top=1)) == ["top_tag_1", "predicted_tags"]


def test_rows_learnt_before_are_told_from_rows_that_are_alike_by_chance():
    frame, tags = tickets(200)
    for X, y in ((frame, tags), (frame[["site"]], [[site] for site in frame["site"]])):
        tagger = TableTagger().fit(X[:100], y[:100])
        assert not tagger.learnt_before(X[100:], y[100:]).any()
        assert tagger.learnt_before(X[99::-1], y[99::-1]).all()
        assert tagger.learnt_before(X, y).tolist() == [True] * 100 + [False] * 100
    tagger = TableTagger().fit(frame[:100], tags[:100])
    assert tagger.learnt_before(frame[::-3], tags[::-3]).sum() == 33


def test_many_columns_of_0_and_1_are_taken_as_words():
    X = np.random.default_rng(0).random((150, 120)) < 0.1
    X[:, :2] = np.random.default_rng(1).random((150, 2)) < 0.4
    tags = [["a"] * int(row[0]) + ["b"] * int(row[1]) for row in X]
    tagger = TableTagger().fit(X[:100].astype(int), tags[:100])
    assert tagger.score(X[100:].astype(int), tags[100:]) > 0.95
    with pytest.raises(ValueError, match="only 0 and 1"):
        tagger.predict(2 * X)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda X, y: (X, y[1:]), "50 rows, but there are tags for 49"),
        (lambda X, y: (X, [*y[1:], "a;b"]), "position 49 must be a list"),
        (lambda X, y: (X, [*y[1:], ["new", 1.5]]), "position 49 .* 1.5"),
        (lambda X, y: (X, pd.DataFrame({"a": [2] * 50})), "0 and 1"),
        (lambda X, y: (X.drop(columns="body"), [["new"]] * 50), "no column 'body'"),
    ],
)
def test_a_failed_update_changes_nothing(few_kept, spoil, message):
    tagger = TableTagger().fit(*tickets(50))
    before = pickle.dumps(tagger._evidence.stored()), tagger.classes_.tolist()
    with pytest.raises(ValueError, match=message):
        tagger.partial_fit(*spoil(*tickets(50, seed=1)))
    copy.copy(tagger).partial_fit(*tickets(50, seed=1))
    assert (pickle.dumps(tagger._evidence.stored()), tagger.classes_.tolist()) == before


def test_rows_given_twice_are_noticed(taught):
    with pytest.warns(UserWarning, match="learnt before"):
        copy.copy(taught).partial_fit(*tickets(300))


def test_the_file_holds_no_text_and_is_not_a_grader_s(taught, tmp_path):
    taught.save(tmp_path / "m")
    with zipfile.ZipFile(tmp_path / "m") as archive:
        assert not any(b"any1" in archive.read(name) for name in archive.namelist())
    with pytest.raises(ValueError, match="tagger"):
        TableGrader.load(tmp_path / "m")
    (tmp_path / "m").write_bytes((tmp_path / "m").read_bytes()[:-99])
    with pytest.raises(ValueError, match="damaged"):
        TableTagger.load(tmp_path / "m")


def test_it_works_with_scikit_learn(taught):
    frame, tags = tickets(90)
    assert cross_val_score(clone(taught), frame, pd.Series(tags), cv=2).min() > 0.7
    assert pickle.loads(pickle.dumps(taught)).predict(frame) == taught.predict(frame)


def test_queries_are_distinct_repeatable_and_need_no_tags(taught):
    frame = tickets(40, seed=3)[0]
    cold = TableTagger().fit(frame, [None] * 40)
    for tagger in (cold, taught):
        for strategy in (None, RandomSampling()):
            rows = tagger.query(frame, 40, strategy=strategy)
            assert sorted(rows) == list(range(40))
            assert_array_equal(tagger.query(frame, 40, strategy=strategy), rows)
    with pytest.raises(ValueError, match="only 40"):
        taught.query(frame, 41)
    with pytest.raises(ValueError, match="no tag yet"):
        cold.predict(frame)


def test_a_long_stream_still_draws_its_share_at_random_one_row_at_a_time():
    chances = []

    class Watched(TagSampling):
        def select(self, *arguments):
            chosen = super().select(*arguments)
            chances.extend(chosen.chances)
            return chosen

    texts = [f"note number {row}" for row in range(1004)]
    tagger = TableTagger().fit(texts[:1000], [[]] * 1000)
    for text in texts[1000:]:
        tagger.query(texts[:5], strategy=Watched(random_share=0.5))
        tagger.partial_fit([text], [[]])
    assert np.count_nonzero(chances) == 2


def test_a_list_of_texts_may_be_empty_or_start_with_a_gap():
    tagger = TableTagger().fit([None, "late goal", "leek soup"], [None, ["sport"], ["food"]])
    assert tagger.predict_top_k([np.nan, "soup"], k=1)[1] == "food"
    assert tagger.predict([]) == []
    assert tagger.partial_fit([], []).n_samples_seen_ == 2
    with pytest.raises(ValueError, match="list of texts"):
        tagger.predict("soup")


def test_a_query_refuses_what_cannot_choose_among_tags():
    tagger = TableTagger().fit(["late goal", "leek soup"], [["sport"], ["food"]])
    with pytest.raises(ValueError, match="AOCECM needs a model of grades"):
        tagger.query(["a goal", "more soup"], strategy=AOCECM())
    with pytest.raises(TypeError, match="instance"):
        tagger.query(["a goal"], strategy=TagSampling)
    with pytest.raises(ValueError, match="not fitted"):
        TableTagger().likely_slips()
