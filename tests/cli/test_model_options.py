"""Text models, picture models, hints and judges, through the commands."""

import io
import re
import sys

import numpy as np
import pandas as pd
import pytest
from pretrained_support import PICTURE_MODEL, TEXT_MODEL, hub_model, stand_in

from skordinal import Job, OrdinalLearner, TableGrader
from skordinal.cli import main
from skordinal.features import Judge

ORDER = ["bad", "good"]
GRADES = ["--target", "grade", "--grades", "bad,good"]
PRAISE = ["wonderful", "excellent", "lovely", "superb", "perfect", "delightful"]
BLAME = ["terrible", "awful", "horrible", "dreadful", "useless", "disappointing"]
THINGS = ["kettle", "lamp", "phone"]
TRUTH = (["bad"] * 3 + ["good"] * 3) * 6


def reviews(graded=0):
    words = [word for pair in zip(BLAME, PRAISE, strict=True) for word in pair]
    texts = [f"I find this {thing} really {word}." for word in words for thing in THINGS]
    return pd.DataFrame({"review": texts, "grade": TRUTH[:graded] + [""] * (36 - graded)})


def opinion(request):
    return "good" if any(word in request["prompt"] for word in PRAISE) else "bad"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SKORDINAL_CACHE", str(tmp_path / "cache"))
    reviews(12).to_csv("t.csv", index=False)
    new = ["A truly superb toaster, in my view.", "A truly awful toaster, in my view."]
    pd.DataFrame({"review": new}).to_csv("new.csv", index=False)

    def command(*words, typed="q\n", status=0):
        monkeypatch.setattr(sys, "stdin", io.StringIO(typed))
        found = main(list(words))
        out, err = capsys.readouterr()
        assert found == status, err
        return out + err

    return command


def predicted(path):
    return pd.read_csv(path).predicted_grade.tolist()


def test_grade_learns_meaning_and_its_model_grades_new_rows(run):
    grade = ["grade", "t.csv", *GRADES, "--out", "o.csv"]
    assert "--text-model all-MiniLM-L6-v2 would" in run(*grade)
    grade += ["--text-model", hub_model(TEXT_MODEL), "--model", "m.skordinal"]
    said = run(*grade)
    assert re.search(r"Text model: \S+, revision \w{10} \(38 embedded now\)", said)
    assert "would download" not in said
    assert np.mean(np.array(predicted("o.csv")) == TRUTH) > 0.85
    assert "(0 embedded now)" in run(*grade)
    run("predict", "m.skordinal", "new.csv", "--out", "p.csv")
    loaded = TableGrader.load("m.skordinal")
    assert predicted("p.csv") == list(loaded.predict(pd.read_csv("new.csv"))) == ["good", "bad"]


def test_the_grades_names_are_a_first_guess():
    learner = OrdinalLearner(reviews()[["review"]], order=ORDER, text_model=hub_model(TEXT_MODEL))
    learner.teach([0, 3], ["bad", "good"])
    assert "names" in [block.kind for block in learner.featuriser_.blocks_]
    assert np.mean(learner.predict() == TRUTH) > 0.9


def test_a_resumed_job_needs_no_model(run, monkeypatch):
    run("label", "t.csv", *GRADES, "--text-model", hub_model(TEXT_MODEL), typed="1\nq\n")
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "sentence_transformers", None)
        assert "(0 embedded now)" in run("label", "--job", "t.db", typed="2\nq\n")
        run("export", "t.db", "--out", "o.csv", "--model", "m.skordinal")
    run("export", "t.db", "--apply", "new.csv", "--out", "a.csv")
    run("predict", "m.skordinal", "new.csv", "--out", "p.csv")
    assert predicted("a.csv") == predicted("p.csv")


def test_a_model_that_cannot_be_had_leaves_the_job_whole(run, tmp_path, monkeypatch):
    name = hub_model(TEXT_MODEL)
    said = run("label", "t.csv", *GRADES, "--text-model", "./no/such/folder", status=2)
    assert re.search(r"^skordinal: error: .*Check --text-model.*\n\Z", said, re.MULTILINE)
    assert not (tmp_path / "t.db").exists()
    run("label", "t.csv", *GRADES, typed="1\nq\n")
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    assert "'models' extra" in run("label", "--job", "t.db", "--text-model", name, status=2)
    run("label", "--job", "t.db")
    with Job.open("t.db") as job:
        assert len(job.answers()) == 13


def test_pictures_are_found_beside_each_table(run, tmp_path):
    name = hub_model(PICTURE_MODEL)
    from PIL import Image

    for folder, count in (("old", 8), ("new", 2)):
        (tmp_path / folder).mkdir()
        for at in range(count):
            noise = np.random.default_rng([at, count]).integers(0, [5, 255][at % 2], (64, 64))
            Image.fromarray(noise.astype(np.uint8)).save(f"{folder}/{folder}{at}.png")
        table = pd.DataFrame({"photo": [f"{folder}{at}.png" for at in range(count + 1)]})
        table.assign(grade=pd.Series(ORDER * 3)).to_csv(f"{folder}/t.csv", index=False)
    model = ["--picture-model", name]
    said = run("grade", "old/t.csv", *GRADES, *model, "--out", "o.csv", "--model", "m.skordinal")
    assert "1 picture is missing, and taken as blank: 'old8.png'" in said
    assert predicted("o.csv")[6:8] == ORDER
    run("predict", "m.skordinal", "new/t.csv", "--out", "p.csv")
    run("label", "old/t.csv", *GRADES, *model)
    assert "(0 embedded now)" in run("label", "--job", "old/t.db")
    run("export", "old/t.db", "--apply", "new/t.csv", "--out", "a.csv")
    assert predicted("p.csv")[:2] == predicted("a.csv")[:2] == ORDER
    for name in ("o.csv", "p.csv", "a.csv"):
        *seen, missing = pd.read_csv(name, na_filter=False, dtype=str).itertuples()
        assert (missing.predicted_grade, missing.confidence) == ("", "")
        assert (seen[-1].graded_by, missing.graded_by) == ("model", "not seen")


def test_a_judge_is_paid_once_sees_no_grade_and_is_marked_as_a_model(run, tmp_path, monkeypatch):
    monkeypatch.setenv("SKORDINAL_JUDGE_KEY", "sk-secret")
    with stand_in(opinion) as server:
        judge = ["--judge", "m", "--question", "Is it liked?", "--judge-url", server.url]
        grade = ["grade", "t.csv", *GRADES, *judge, "--out", "o.csv", "--model", "m.skordinal"]
        assert "Sending 36 rows ('review')" in run(*grade)
        assert "Sending" not in run(*grade)
        assert "Sending" not in run("grade", "o.csv", *GRADES, *judge, "--out", "o2.csv")
        run("predict", "m.skordinal", "new.csv", "--out", "p.csv")
        assert len(server.requests) == 38

        run("label", "t.csv", *GRADES, *judge)
        run("label", "--job", "t.db")
        run("export", "t.db", "--out", "e.csv")
        run("export", "t.db", "--apply", "new.csv", "--out", "a.csv")
        assert len(server.requests) == 2 * 38
    assert not any("grade:" in request["prompt"] for request in server.requests)
    for path, truth in {"o": TRUTH, "e": TRUTH, "p": ORDER[::-1], "a": ORDER[::-1]}.items():
        found = pd.read_csv(f"{path}.csv")
        assert found.judge_model_grade.tolist() == found.predicted_grade.tolist() == truth
        assert set(found.judge_model) == {"m (model-labelled)"}
    assert not any(b"sk-secret" in path.read_bytes() for path in tmp_path.rglob("*.*"))


def test_a_job_whose_judge_stopped_goes_on_without_paying_twice(run):
    def answer(request):
        return (401, {}, {}) if stopped and len(server.requests) > 10 else opinion(request)

    stopped = True
    with stand_in(answer) as server:
        label = ["label", "t.csv", *GRADES, "--judge", "m", "--question", "Liked?"]
        run(*label, "--judge-url", server.url, status=2)
        stopped = False
        said = run(*label, "--judge-url", server.url)
    assert 26 <= int(re.search(r"Sending (\d+) rows", said)[1]) <= 29


def test_a_grader_and_a_learner_take_a_judge(tmp_path):
    frame = reviews()[["review"]]
    with stand_in(opinion) as server:
        judge = Judge("m", "Is it liked?", url=server.url, cache={})
        TableGrader(order=ORDER, judge=judge).fit(frame, TRUTH[:6] + [None] * 30).save(
            tmp_path / "m"
        )
        learner = OrdinalLearner(frame, order=ORDER, judge=judge)
        learner.teach(range(24), TRUTH[:24])
        assert learner.hint_report().hint.tolist() == ["m (model-labelled)"]
        assert len(server.requests) == 36
        assert list(TableGrader.load(tmp_path / "m").predict(frame[-4:])) == TRUTH[-4:]


@pytest.mark.parametrize("flag", ["--rises-with", "--falls-with"])
def test_a_hint_of_grades_with_gaps_counts_from_the_first_answer(run, flag):
    table = pd.DataFrame({"old": ["bad", "fair", "good", ""] * 9, "grade": ""})
    table.loc[1, "grade"] = "fair"
    table.assign(size=np.arange(36) % 5).to_csv("t.csv", index=False)
    run("grade", "t.csv", "--target", "grade", "--grades", "bad,fair,good", flag, "old",
        "--probabilities", "--out", "o.csv")  # fmt: skip
    chance = pd.read_csv("o.csv").groupby("old").probability_good.mean()
    assert (chance["good"] - chance["bad"]) * (1 if flag == "--rises-with" else -1) > 0.1


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--judge", "m"], "needs --question"),
        (["--question", "Why?"], "name it in --judge"),
        (["--rises-with", "reveiw"], "review"),
        (["--picture-model", "m"], "--image-column"),
        (["--picture-model", "m", "--image-column", "review"], "None of the pictures can be read"),
    ],
)
def test_a_mistake_names_its_cure(run, flags, message):
    assert message in run("grade", "t.csv", *GRADES, *flags, status=2)
