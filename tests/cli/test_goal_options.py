"""Goals in the spreadsheet loop and in jobs."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from skordinal import Job
from skordinal.active import Certify, Find
from skordinal.cli import main

ORDER = np.array(["mild", "moderate", "severe"])
GRADE = "--target grade --grades mild,moderate,severe --ignore id"
OPTIONS = ["--find severe", "--max-wrong 20%", "--measure --by site --width 0.6"]


def cases(n, seed=0, first=0):
    rng = np.random.default_rng(seed)
    size, site = rng.normal(size=n).round(6), rng.choice(["north", "south"], n)
    frame = pd.DataFrame({"id": np.arange(n) + first, "size": size, "site": site, "grade": ""})
    return frame, ORDER[np.digitize(size + (site == "south") + 0.2 * rng.normal(size=n), [0, 1.5])]


TABLE, TRUTH = cases(160)


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.stdin", io.StringIO())
    TABLE.to_csv("cases.csv", index=False)

    def ran(command, status=0):
        assert main(command.split()) == status, capsys.readouterr()
        return "".join(capsys.readouterr())

    return ran


def read(name):
    return pd.read_csv(name, keep_default_na=False)


def check(option, result, text):
    assert "The goal is met" in text and "people" in text
    assert (result["grade"] != "").sum() < len(TABLE)
    if "find" in option:
        result, n_found = result.sort_values("priority"), (result["grade"] == "severe").sum()
        assert set(result["grade"][:n_found]) == {"severe"}
        assert n_found >= 0.9 * (TRUTH == "severe").sum()
    elif "wrong" in option:
        assert (result["predicted_grade"] != TRUTH[result["id"]]).mean() <= 0.2
    else:
        assert "south: mean" in text and "above north" in text


@pytest.mark.parametrize("option", OPTIONS)
def test_the_spreadsheet_loop_with_rows_sorted_between_rounds(run, option):
    text = run(f"grade cases.csv {GRADE} {option} --next 30 --out g.csv")
    for turn in range(12):
        sheet = read("g.csv").sample(frac=1, random_state=turn)
        sheet["grade"] = sheet["grade"].mask(sheet["label_next"] != "", TRUTH[sheet["id"]])
        sheet.to_csv("g.csv", index=False)
        text = run(f"grade g.csv {GRADE} {option} --next 30 --out g.csv --overwrite")
        if "Keep going" not in text:
            break
    check(option, read("g.csv"), text)
    assert "Next:" not in text

    more = pd.concat([read("g.csv"), cases(200, 1, 1000)[0]])
    more.to_csv("g.csv", index=False)
    text = run(f"grade g.csv {GRADE} {option} --out g.csv --overwrite")
    assert "Keep going" in text
    assert "measure" in option or "an earlier promise is void" in text


@pytest.mark.parametrize("option", OPTIONS)
def test_a_team_meets_the_goal_over_restarts(run, option):
    run(f"label cases.csv {GRADE} --id id {option}")
    for _ in range(20):
        with Job.open("cases.db") as job:
            if job.status().verdict == "stop":
                break
            for _ in range(8):
                for turn in [job.ask("First"), job.ask("Second")][::-1]:
                    job.answer(turn, TRUTH[turn.row])
    run("export cases.db --out out.csv")
    result = read("out.csv")
    check(option, result, run("status cases.db"))
    assert result["id"].is_monotonic_increasing != ("find" in option)
    assert "find" not in option or result["priority"].tolist() == list(range(1, 161))
    run("report cases.db --out report.html")
    assert ('id="means"' in Path("report.html").read_text("utf-8")) == ("measure" in option)

    pd.concat([TABLE, cases(4, 1, 1000)[0]]).to_csv("more.csv", index=False)
    assert "is void" in run("update cases.db more.csv")
    assert "find" not in option or "Keep going" in run("status cases.db")


def test_a_job_stores_its_goal_and_may_change_it(run):
    run(f"label cases.csv {GRADE} --find MILD --recall 0.8")
    with Job.open("cases.db") as job:
        assert job.settings.goal["at_most"] == "MILD"
        with pytest.raises(ValueError, match="no grade 'grave'"):
            job.configure(goal=Find(at_least="grave"))
        assert job.settings.goal["recall"] == 0.8
        job.configure(goal=Certify(wrong=0.2))
        job.answer(job.ask(), "mild")
        assert "forecast" in job.status().advice
    run("label --job cases.db --no-goal")
    assert "forecast" not in run("status cases.db")


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (f"grade cases.csv {GRADE} --recall 0.9", "--recall goes with --find"),
        (f"grade cases.csv {GRADE} --max-wrong 10", "--max-wrong must lie between 0 and 1"),
        (f"grade cases.csv {GRADE} --find-at-most severe", "give the grade as --find"),
        (f"label cases.csv {GRADE} --by site", "--by goes with --measure"),
        ("label cases.csv --tags a,b --measure", "is for a job of grades"),
    ],
)
def test_mistakes(run, command, message):
    assert message in run(command, 2)


@pytest.mark.parametrize(
    ("option", "aim"),
    list(zip(OPTIONS, ["to find 90%", "at most 32 rows", "the goal is 0.60"], strict=True)),
)
def test_the_goal_is_stated_from_the_start_and_at_every_item(run, monkeypatch, option, aim):
    assert aim in run(f"grade cases.csv {GRADE} {option}")
    monkeypatch.setattr("sys.stdin", io.StringIO("1\n2\n3\n"))
    screens = run(f"label cases.csv {GRADE} {option}").split("== Item")[:-1]
    assert [aim in screen for screen in screens] == [True] * 4


def test_measure_gives_the_groups_shares_and_asks_for_no_other_rows(run):
    run(f"grade cases.csv {GRADE} {OPTIONS[2]} --next 40 --out out.csv")
    sheet = read("out.csv")
    sheet.assign(grade=np.where(sheet["label_next"] != "", TRUTH, "")).to_csv(
        "out.csv", index=False
    )
    text = run(f"grade out.csv {GRADE} {OPTIONS[2]}")
    assert "By site:" in text and "drawn at random" not in text
