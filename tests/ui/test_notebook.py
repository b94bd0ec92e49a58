import io
import re
from pathlib import Path

import pandas as pd
import pytest
from jupyter_client.manager import start_new_kernel
from labelling_support import GRADES, N_ITEMS, query, write_items
from PIL import Image
from sklearn.svm import SVC

from skordinal import OrdinalLearner, answer_by_hand


@pytest.fixture
def run_cell(tmp_path):
    """Run code in a real kernel, type these lines at its prompts, and return its messages."""
    manager, client = start_new_kernel(startup_timeout=120, cwd=tmp_path)

    def ran(code, *lines):
        lines, messages = iter(lines), []

        def reply(_):
            line = next(lines)
            manager.interrupt_kernel() if line is KeyboardInterrupt else client.input(line)

        result = client.execute_interactive(
            code, allow_stdin=True, stdin_hook=reply, output_hook=messages.append, timeout=240
        )
        assert result["content"]["status"] == "ok", result["content"]
        return [message["content"] for message in messages]

    yield ran
    client.stop_channels()
    manager.shutdown_kernel(now=True)


def test_a_job_and_a_learner_in_a_real_kernel(run_cell, items, job_path):
    Image.new("RGB", (40, 30)).save(items.parent / "a.png")
    write_items(items, photo=["a.png"] * N_ITEMS, remark=["<b>bold</b>"] * N_ITEMS)
    start = f"""
import pandas as pd
from skordinal import Job, OrdinalLearner, answer_by_hand
job = Job.create("items.csv", "items.db", order={GRADES}, ignore=["known"], picture_column="photo")
answer_by_hand(job, annotator="Me")
"""
    shown = run_cell(start, "1", "HIGH", "n", "Unsure", "2", KeyboardInterrupt)
    saved = query(job_path, "SELECT low, annotator, note FROM events")
    assert saved == [(0, "Me", ""), (2, "Me", ""), (1, "Me", "Unsure")]
    cards = [each["data"]["text/html"] for each in shown if "data" in each]
    assert len(cards) == 4
    assert "&lt;b&gt;bold" in cards[0]
    assert 'src="data:image/jpeg' in cards[0]
    cleared = max(place for place, each in enumerate(shown) if "wait" in each)
    assert "".join(each.get("text", "") for each in shown[cleared:]).count("Saved: item") == 1

    plain = f"""
frame = pd.read_csv("items.csv")[["size", "colour"]]
learner = OrdinalLearner(frame, order={GRADES})
answer_by_hand(learner, frame)
assert learner.n_labels_ == 2
"""
    run_cell(plain, "1", "3", "q")


def test_a_learner_with_skips_mistakes_and_undos(monkeypatch, capsys):
    frame = pd.DataFrame({"weight": [3, 90, 40, 7]}, index=[3, 2, 1, 0])
    learner = OrdinalLearner(frame, order=[5, 10])
    monkeypatch.setattr("sys.stdin", io.StringIO("u\n10\ns\n7\n5\nu\n10\n5\n"))
    answer_by_hand(learner, frame)
    output = capsys.readouterr().out
    asked = [int(line.split()[-1]) for line in output.splitlines() if line.startswith("==")]
    assert asked[0] == asked[1]
    assert asked[3] == asked[5]
    assert sorted(learner.labelled_) == sorted({0, 1, 2, 3} - {asked[2]})
    assert f"position {asked[0]}\n  weight  {frame['weight'].iloc[asked[0]]}\n" in output
    assert "'7' is not an answer here" in output
    assert "No row is left" in output


def test_a_learner_whose_model_has_no_probabilities(monkeypatch):
    frame = pd.DataFrame({"weight": range(60)})
    learner = OrdinalLearner(frame, order=["small", "large"], estimator=SVC())
    monkeypatch.setattr("sys.stdin", io.StringIO("1\n2\n" * 12))
    answer_by_hand(learner, frame)
    assert learner.n_labels_ == 24


def test_the_wrong_things_to_show(open_job):
    frame = pd.DataFrame({"weight": [3, 90, 40, 7]})
    learner = OrdinalLearner(frame, order=GRADES)
    for arguments, said in [
        ([learner], "rows too"),
        ([learner, frame[:3]], "has 3 rows, and the learner 4"),
        ([open_job(), frame], "its own table"),
        ([frame], "got DataFrame"),
    ]:
        with pytest.raises((TypeError, ValueError), match=said):
            answer_by_hand(*arguments)


def test_the_manual_s_example(items, job_path, monkeypatch):
    page = (Path(__file__).parents[2] / "docs/label.md").read_text(encoding="utf-8")
    [code] = re.findall(r"```py\n(.*?)```", page, re.DOTALL)
    write_items(items, known=[""] * N_ITEMS)
    monkeypatch.chdir(items.parent)
    monkeypatch.setattr("sys.stdin", io.StringIO("1\nq\nhigh\nq\n"))
    exec(code, names := {})
    names["job"].close()
    assert query(job_path, "SELECT low FROM events") == [(0,)]
    assert names["learner"].n_labels_ == 1
