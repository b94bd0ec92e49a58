"""The commands of the first tutorial run as written, and every way of grading new rows agrees."""

import re
import shlex
from pathlib import Path

import pandas as pd
from doc_examples import run

from skordinal import Job, TableGrader
from skordinal.cli import main

PAGE = Path(__file__).parents[1] / "docs/tutorials/table.md"


def test_from_a_table_to_a_saved_model(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run(PAGE, request)
    label, *others = map(
        shlex.split, re.findall(r"^skordinal (.*)$", PAGE.read_text("utf-8"), re.M)
    )
    with Path("nothing").open("w+") as no_keys:
        monkeypatch.setattr("sys.stdin", no_keys)
        assert main(label) == 0
    with Job.open("diamonds.db") as job:
        for _ in range(60):
            turn = job.ask()
            job.answer(turn, job.item(turn.row)["cut"])
    assert [main(command) for command in others] == [0] * 4

    new = pd.read_csv("new.csv")
    new[new.columns[::-1]].to_csv("turned.csv", index=False)
    assert main(["export", "diamonds.db", "--apply", "turned.csv", "--out", "applied.csv"]) == 0
    grades = TableGrader.load("diamonds.skordinal").predict(
        new.sample(frac=1, axis=1, random_state=0)
    )
    for output in ("new-graded.csv", "applied.csv"):
        assert pd.read_csv(output).predicted_grade.tolist() == grades.tolist()
    assert len(set(grades)) > 2
    assert Path("diamonds.skordinal").stat().st_size < 5e6
