import re
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn.metrics import f1_score

from skordinal import TableTagger
from skordinal.cli import main
from skordinal.datasets import fetch_multilabel
from skordinal.metrics import ranking_metrics
from skordinal.models.tagger import _files

WORDS = {"sport": "goal", "food": "soup", "fine art": "canvas", "=law": "court", "music": "piano"}


def posts(n_rows, join="; ".join, seed=0):
    generator = np.random.default_rng(seed)
    tags = [generator.choice(list(WORDS), 1 + row % 2, False).tolist() for row in range(n_rows)]
    return pd.DataFrame(
        {
            "id": range(n_rows),
            "text": ["about the " + ", ".join(map(WORDS.get, row)) for row in tags],
            "tags": [join(row) for row in tags],
        }
    )


@pytest.fixture
def rank(tmp_path, monkeypatch, capsys):
    """Run the command, in a folder of its own, on frames given by file name."""
    monkeypatch.chdir(tmp_path)

    def rank(*arguments, status=0, **frames):
        for name, frame in frames.items():
            frame.to_csv(f"{name}.csv", index=False)
        assert main(["rank", *map(str, arguments)]) == status
        printed = capsys.readouterr()
        return printed.err if status else printed.out

    return rank


def figures(printed):
    return [float(value) for value in re.findall(r"^  .* ([\d.]+)$", printed, re.MULTILINE)]


def test_text_is_tagged_and_written_safely(rank):
    test = posts(20, seed=1)
    printed = rank("train.csv", "--test", "test.csv", "--top", 2, train=posts(200), test=test)
    assert figures(printed)[:3] == [0, 0, 1]
    written = pd.read_csv("test-ranked.csv", dtype=str)
    assert list(written) == ["id", "text", "tags", "top_tag_1", "top_tag_2", "predicted_tags"]
    for tags, first, second in zip(test["tags"], written.top_tag_1, written.top_tag_2, strict=True):
        best = [tag.removeprefix("'") for tag in (first, second)]
        assert set(best[: tags.count(";") + 1]) == set(tags.split("; "))
    assert "'=law" in set(written["top_tag_1"])

    rank("train.csv", "--test", "test-ranked.csv", "--top", 1, "--out", "again.csv")
    assert list(pd.read_csv("again.csv"))[3:] == ["top_tag_1", "predicted_tags"]


@pytest.mark.parametrize(
    "join",
    [
        "|".join,
        ",".join,
        "\n".join,
        str,
        lambda tags: " ".join(tag.replace(" ", "-") for tag in tags),
        lambda tags: ";".join([*tags, tags[0].upper(), ""]),
    ],
)
def test_ways_of_writing_tags_and_chunk_sizes_give_one_result(rank, join, monkeypatch):
    expected = figures(rank("train.csv", train=posts(60)))
    monkeypatch.setattr(_files, "_CHUNK_ROWS", 7)
    printed = rank("train.csv", train=posts(60, join).rename(columns={"tags": "Labels"}))
    assert "5 tags from 60 rows" in printed
    assert figures(printed) == expected and len(expected) == 5


def test_words_match_in_any_case_unicode_form_and_without_spaces(rank):
    train = pd.DataFrame({"text": ["x", "crème", "猫が好き", "R"] * 9, "tags": list("abcd") * 9})
    test = pd.DataFrame({"text": ["CRE\u0300ME", "黒猫", "r"]})
    rank("train.csv", "--test", "test.csv", train=train, test=test)
    assert pd.read_csv("test-ranked.csv")["top_tag_1"].tolist() == list("bcd")


def test_test_rows_may_have_new_tags_or_none(rank):
    test = pd.DataFrame({"text": ["soup", "goal", ""], "tags": ["food;new", "", "newer"]})
    printed = rank("train.csv", "--test", "test.csv", train=posts(60), test=test)
    assert "2 uses of tags" in printed and "1 of 2" in printed
    said = rank("train.csv", "--test", "bare.csv", bare=test[["text"]][:2])
    assert "No metrics, since those rows have no tags to compare with" in said
    assert pd.read_csv("bare-ranked.csv")["top_tag_1"].tolist() == ["food", "sport"]


def test_memory_does_not_grow_with_the_rows(rank, monkeypatch):
    monkeypatch.setattr(_files, "_CHUNK_ROWS", 200)
    for name in ("_encoding._BLOCK", "_delimited._SAMPLE"):
        monkeypatch.setattr(f"skordinal.tables.{name}", 10_000)
    for module in ("_evidence", "_encoder"):
        monkeypatch.setattr(f"skordinal.models.tagger.{module}.KEPT_ROWS", 50)
    peaks = []
    for copies in (1, 8, 48):  # The first run imports and compiles; the second fills every buffer.
        pd.concat([posts(200)] * copies).to_csv("train.csv", index=False)
        tracemalloc.start(1) if peaks else None
        rank("train.csv", "--out", f"{copies}.csv", "--text", "text")
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.75 * peaks[1]  # for six times the rows


def test_resuming_adds_a_day_s_rows_and_tags_and_equals_one_pass(rank, tmp_path):
    days = posts(60).assign(size=np.arange(60) % 7)
    days.loc[50:, ["text", "tags"]] = "a new film", "cinema"
    rank("all.csv", "--save", "whole", all=days)
    rank("first.csv", "--save", "daily", first=days[:30])
    before = (tmp_path / "daily").read_bytes()
    for wrong in (days[30:].replace("cinema", '["cinema'), days[30:].drop(columns="size")):
        rank("second.csv", "--resume", "daily", second=wrong, status=2)
        assert (tmp_path / "daily").read_bytes() == before
    assert "30 more rows and 1 new tags" in rank(
        "second.csv", "--resume", "daily", second=days[30:]
    )
    for name in ("whole", "daily"):
        assert main(["predict", name, "all.csv", "--out", f"{name}.csv", "--probabilities"]) == 0
    assert (tmp_path / "whole.csv").read_text() == (tmp_path / "daily.csv").read_text()
    written, tagger = pd.read_csv("daily.csv"), TableTagger.load("daily")
    assert set(written["predicted_tags"][50:]) == {"cinema"}
    chances = tagger.predict_proba(days)[:, list(tagger.classes_).index("food")]
    assert written["tag_probability_food"].tolist() == pytest.approx(chances, abs=0.001)


def test_a_blank_is_not_tagged_yet_unless_it_is_said_to_be_no_tags(rank):
    table = posts(80)
    truth = table["tags"].str.split("; ").map(sorted).str.join(";")
    table.loc[30:, "tags"] = ""
    table.loc[0, ["text", "tags"]] = "nothing much", "[]"
    assert "from 30 rows.\n50 rows are not tagged yet" in rank("train.csv", train=table)
    written = pd.read_csv("train-ranked.csv")["predicted_tags"].str.replace("'", "")
    assert (written == truth)[30:].mean() > 0.9 and written[0] == "[]"
    assert "from 80 rows" in rank("train.csv", "--blank", "none")


def test_a_column_of_marks_that_was_added_late_is_learnt_from_its_own_rows(rank):
    table = posts(120)
    table = table.join(table.pop("tags").str.get_dummies("; ").astype(str))
    has = table["food"] == "1"
    table.loc[:79, "food"] = ""
    assert "80 blanks among 1 and 0" in rank("train.csv", "--out", "out.csv", train=table)
    assert (pd.read_csv("out.csv")["predicted_tags"].str.contains("food") == has).mean() > 0.95


def test_resuming_learns_each_row_once(rank):
    table = posts(90).assign(size=np.arange(90) * 7 % 97)
    rank("first.csv", "--save", "m", first=table[:60])
    for name, rows, n_new in (("first", table[:60], 0), ("all", table[::-1], 30)):
        printed = rank(f"{name}.csv", "--resume", "m", **{name: rows})
        assert f"{n_new} more rows" in printed and "60 rows were learnt before" in printed
    assert TableTagger.load("m").n_samples_seen_ == 90


def test_outputs_lose_nothing_and_are_as_private_as_the_table(rank, tmp_path):
    table = posts(40).assign(tagged_by="Kim")
    table.loc[30:, "tags"] = ""
    table.to_csv("train.csv", index=False)
    (tmp_path / "train.csv").chmod(0o600)
    rank("train.csv", "--save", "m")
    assert {path.stat().st_mode & 0o777 for path in tmp_path.iterdir()} == {0o600}
    written = pd.read_csv("train-ranked.csv")
    assert set(written["tagged_by"]) == {"Kim"}
    written.loc[35, "tags"] = "food"
    written.to_csv("train-ranked.csv", index=False)
    assert "answers on 1 row" in rank("train.csv", status=2)
    assert pd.read_csv("train-ranked.csv")["tags"][35] == "food"
    rank("train.csv", "--overwrite")


@pytest.mark.parametrize("name", ["out.csv", "m"])
def test_a_file_that_is_saved_meanwhile_is_left_alone(rank, tmp_path, monkeypatch, name):
    estimate = TableTagger.estimate_quality
    save = lambda self: (tmp_path / name).write_text("typed") and estimate(self)  # noqa: E731
    monkeypatch.setattr(TableTagger, "estimate_quality", save)
    assert "saved" in rank("train.csv", "--out", "out.csv", "--save", "m", train=posts(9), status=2)
    assert (tmp_path / name).read_text() == "typed"


@pytest.mark.filterwarnings("default::UserWarning")
def test_columns_in_other_units_are_named(rank, capsys):
    table = posts(60).assign(size=np.arange(60) % 7 + 1)
    rank("train.csv", "--save", "m", train=table, same=table[:30])
    table.assign(size=table["size"] * 1000).to_csv("other.csv", index=False)
    for command in (["rank", "train.csv", "--test"], ["predict", "m"]):
        for name in ("same.csv", "other.csv"):
            assert main([*command, name]) == 0
            assert ("learnt from in 'size'" in capsys.readouterr().err) == (name == "other.csv")


def test_the_next_rows_are_marked_among_the_untagged(rank, monkeypatch):
    monkeypatch.setattr(_files, "_CHUNK_ROWS", 25)
    table = posts(80)
    table.loc[table.index % 3 > 0, "tags"] = ""
    rank("train.csv", "--next", 7, train=table)
    marked = pd.read_csv("train-ranked.csv", dtype=str).dropna(subset="tag_next")
    assert sorted(marked["tag_next"]) == list("1234567") and marked["tags"].isna().all()
    rank("train-ranked.csv", "--next", 99, "--out", "again.csv")
    assert pd.read_csv("again.csv")["tag_next"].count() == 53
    printed = rank("train.csv", "--next", 7, "--overwrite", train=posts(60))
    assert "none is marked" in printed and "Left out: id (" in printed


def test_repeated_columns_are_all_read_and_written_back_as_typed(rank, tmp_path):
    text = "Summary,Labels,Labels\nlogin fails,backend,urgent\nwrong total,ui,billing\n"
    (tmp_path / "jira.csv").write_text(text)
    assert "4 tags from 2 rows" in rank("jira.csv", "--test", "jira.csv")
    lines = (tmp_path / "jira-ranked.csv").read_text().splitlines()
    assert lines[0].startswith("Summary,Labels,Labels,top_tag_1")
    assert set(lines[1].split(",")[3:5]) == {"backend", "urgent"}


def test_a_benchmark_and_its_files_print_the_library_s_figures(rank, data_dir):
    printed = rank("Medical")
    train, test = (data_dir / "multilabel" / f"medical-{part}.arff" for part in ("train", "test"))
    assert figures(rank(train, "--test", test, "--labels=-45")) == figures(printed)
    data = fetch_multilabel("medical")
    X, Y = sparse.csr_array(data.data), pd.DataFrame(data.target, columns=data.target_names)
    tagger = TableTagger().fit(X[:333], Y[:333])
    scores, truth = tagger.decision_function(X[333:]), Y[tagger.classes_][333:]
    expected = [
        *ranking_metrics(truth, scores).values(),
        f1_score(truth, scores > 0, average="micro"),
    ]
    assert figures(printed) == pytest.approx(expected, abs=0.0005)
    best = tagger.predict_top_k(X[333:])
    assert (pd.read_csv("Medical-ranked.csv").iloc[:, 1:6] == best).all(axis=None)
    constant = max(
        f1_score(
            truth, np.tile(truth.sum().rank(ascending=False) <= k, (len(truth), 1)), average="micro"
        )
        for k in range(1, 5)
    )
    assert f"micro-F1 of {constant:.3f} at best" in printed


def test_measurements_are_learnt_whatever_their_units(rank, data_dir):
    assert figures(rank("emotions"))[2] > 0.8


@pytest.mark.parametrize(
    ("arguments", "train", "message"),
    [
        (["nowhere.csv"], posts(9), "neither a file nor a benchmark .*delicious"),
        (["train.csv"], posts(9).rename(columns={"tags": "kind"}), "--tags.*'kind'"),
        (["train.csv", "--ignore", "id,text"], posts(9), "no column to learn from"),
        (["train.csv"], posts(9).assign(text=" "), "blank in every row"),
        (["train.csv", "--ignore", "text"], posts(60), "No column of train.csv is left"),
        (["train.csv"], posts(9).assign(tags="one"), "fewer than two"),
        (["train.csv"], posts(2).assign(tags=["a;b", "c,d"]), r"';' \(line 2\).*--tag-separator"),
        (["train.csv", "--test", "train.csv", "--out", "train.csv"], posts(9), "also an input"),
        (["train.csv", "--test", "absent.csv"], posts(9), "does not exist"),
        (["train.csv", "--test", "x.arff"], posts(9), "must be one too"),
        (["train.csv", "--top", "0"], posts(9), "--top"),
        (["train.csv"], posts(2).assign(tags=["a", '["b"']), "row 3 of train.csv"),
        (["emotions", "--save", "m"], posts(9), "--save is for a table"),
        (["train.csv", "--save", "train.csv"], posts(9), "Give --save its own"),
        (["train.csv", "--resume", "absent"], posts(9), "absent"),
        (["train.csv", "--next", "0"], posts(9), "--next"),
    ],
)
def test_mistakes_get_a_message_and_write_nothing(rank, tmp_path, arguments, train, message):
    assert re.search(message, rank(*arguments, status=2, train=train))
    assert [path.name for path in tmp_path.iterdir()] == ["train.csv"]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=25)
@given(st.lists(st.text("ab ;|,[]'\"\n\\?", max_size=8), min_size=3, max_size=3))
def test_fuzzed_tags_give_a_result_or_a_message(rank, capsys, cells):
    posts(3).assign(tags=cells).to_csv("train.csv", index=False)
    status = main(["rank", "train.csv", "--test", "train.csv", "--n-features", "16"])
    printed = capsys.readouterr()
    assert (
        "top tags of 3 rows" in printed.out
        if status == 0
        else re.search("--tag-sep|row", printed.err)
    )
