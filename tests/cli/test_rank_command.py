import re
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from sklearn.metrics import f1_score

from skordinal import MLRPAClassifier
from skordinal.cli import main
from skordinal.datasets import _tagged_text, fetch_multilabel
from skordinal.metrics import ranking_metrics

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
    monkeypatch.setattr(_tagged_text, "_CHUNK_ROWS", 7)
    printed = rank("train.csv", train=posts(60, join).rename(columns={"tags": "Labels"}))
    assert "5 tags from 60 rows" in printed
    assert figures(printed) == expected and len(expected) == 4


def test_words_match_in_any_case_unicode_form_and_without_spaces(rank):
    train = pd.DataFrame({"text": ["x", "crème", "猫が好き", "R"] * 9, "tags": list("abcd") * 9})
    test = pd.DataFrame({"text": ["CRE\u0300ME", "黒猫", "r"]})
    rank("train.csv", "--test", "test.csv", "--model", "exact", train=train, test=test)
    assert pd.read_csv("test-ranked.csv")["top_tag_1"].tolist() == list("bcd")


def test_test_rows_may_have_new_tags_or_none(rank):
    test = pd.DataFrame({"text": ["soup", "goal", ""], "tags": ["food;new", "", "newer"]})
    printed = rank("train.csv", "--test", "test.csv", train=posts(60), test=test)
    assert "2 uses of tags" in printed and "1 of 3" in printed
    assert "No metrics" in rank("train.csv", "--test", "test.csv", test=test[["text"]][:2])
    assert pd.read_csv("test-ranked.csv")["top_tag_1"].tolist() == ["food", "sport"]


def test_memory_does_not_grow_with_the_rows(rank, monkeypatch):
    monkeypatch.setattr(_tagged_text, "_CHUNK_ROWS", 200)
    monkeypatch.setattr("skordinal.tables._read._STREAM_SAMPLE_BYTES", 10_000)
    monkeypatch.setattr("skordinal.tables._delimited._BLOCK", 10_000)
    peaks = []
    for copies in (2, 2, 20):  # the first run imports and compiles
        pd.concat([posts(200)] * copies).to_csv("train.csv", index=False)
        tracemalloc.start(1) if peaks else None
        rank("train.csv", "--test", "train.csv", "--n-features", 64)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.3 * peaks[1]


def test_a_benchmark_and_its_files_print_the_library_s_figures(rank, data_dir):
    printed = rank("Medical", "--model=paper")
    train, test = (data_dir / "multilabel" / f"medical-{part}.arff" for part in ("train", "test"))
    assert figures(rank(train, "--test", test, "--model=paper", "--labels=-45")) == figures(printed)
    data = fetch_multilabel("medical")
    rows = np.random.default_rng(0).permutation(333)
    model = MLRPAClassifier().fit(data.data[rows], data.target[rows])
    X, Y = data.data[333:], data.target[333:]
    expected = [*ranking_metrics(Y, model.decision_function(X)).values()]
    expected.append(f1_score(Y, model.predict(X), average="micro"))
    assert figures(printed) == pytest.approx(expected, abs=0.0005)
    best = np.array(data.target_names)[model.predict_top_k(X)]
    assert (pd.read_csv("Medical-ranked.csv").iloc[:, 1:6] == best).all(axis=None)


def test_measurements_are_standardised(rank, data_dir):
    assert figures(rank("emotions"))[2] > figures(rank("emotions", "--model=paper"))[2] + 0.1


@pytest.mark.parametrize(
    ("arguments", "train", "message"),
    [
        (["nowhere.csv"], posts(9), "neither a file nor a benchmark .*delicious"),
        (["train.csv"], posts(9).rename(columns={"tags": "kind"}), "--tags.*'kind'"),
        (["train.csv"], posts(9).assign(by="me").rename(columns={"text": "a"}), "--text"),
        (["train.csv"], posts(9).assign(text=" "), "blank in every row"),
        (["train.csv"], posts(9).assign(tags="one"), "fewer than two"),
        (["train.csv"], posts(2).assign(tags=["a;b", "c,d"]), r"';' \(line 2\).*--tag-separator"),
        (["train.csv", "--out", "x.csv"], posts(9), "--test"),
        (["train.csv", "--test", "train.csv", "--out", "train.csv"], posts(9), "also an input"),
        (["train.csv", "--test", "absent.csv"], posts(9), "does not exist"),
        (["train.csv", "--test", "x.arff"], posts(9), "must be one too"),
        (["train.csv", "--top", "0"], posts(9), "--top"),
        (
            ["train.csv", "--n-features", 2**31 - 1],
            posts(2).assign(tags=[str([*map(str, range(999))]), ""]),
            "GB of memory",
        ),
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
    assert "top tags of 3 rows" in printed.out if status == 0 else "--tag-separator" in printed.err
