import json
import os
import threading

import joblib
import pytest
from experiment_parts import graded_rows
from threadpoolctl import threadpool_info, threadpool_limits

from skordinal.experiments import compare
from skordinal.experiments._runner import run_tasks
from skordinal.experiments._task import Task


def multiples(data, factor=1):
    return {"value": [item * factor for item in data]}


def divide(data, by):
    return {"value": [item / by for item in data]}


def threads(data):
    return {"threads": [max(pool["num_threads"] for pool in threadpool_info())]}


def tasks_of(function=multiples, factors=(1, 2, 3), data=(1, 2), name="a"):
    return [
        Task({"name": name, "factor": f}, function, data, {"factor": f}, {"data": str(data)}, name)
        for f in factors
    ]


def test_rows_carry_their_keys_in_the_order_asked():
    frame, failures = run_tasks(tasks_of(factors=(3, 1)), None)
    assert frame.to_numpy().tolist() == [["a", 3, 3], ["a", 3, 6], ["a", 1, 1], ["a", 1, 2]]
    assert not failures


def test_only_missing_runs_are_computed(tmp_path):
    calls = []

    def counted(data, factor):
        calls.append(factor)
        return multiples(data, factor)

    run_tasks(tasks_of(counted, (1, 2)), tmp_path)
    frame, _ = run_tasks(tasks_of(counted, (2, 3)), tmp_path)
    assert calls == [1, 2, 3]
    assert frame["value"].tolist() == [2, 4, 3, 6]


def test_changed_inputs_are_named_and_the_folder_is_untouched(tmp_path):
    run_tasks(tasks_of(), tmp_path)
    before = {path: path.read_bytes() for path in tmp_path.rglob("*.json")}
    with pytest.raises(ValueError, match=r"data was \(1, 2\), and is now \(1, 5\)"):
        run_tasks(tasks_of(data=(1, 5), name="b"), tmp_path)
    assert {path: path.read_bytes() for path in tmp_path.rglob("*.json")} == before


def test_a_damaged_run_is_made_again(tmp_path):
    expected, _ = run_tasks(tasks_of(), tmp_path)
    next((tmp_path / "runs").iterdir()).write_text('{"skordinal": ')
    with pytest.warns(UserWarning, match="damaged"):
        assert run_tasks(tasks_of(), tmp_path)[0].equals(expected)


def test_runs_of_another_release_give_a_warning(tmp_path):
    run_tasks(tasks_of(), tmp_path)
    path = next((tmp_path / "runs").iterdir())
    path.write_text(json.dumps(json.loads(path.read_text()) | {"skordinal": "0.0.1"}))
    with pytest.warns(UserWarning, match="runs by skordinal 0.0.1"):
        run_tasks(tasks_of(), tmp_path)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("experiment.json", '{"format": 99}', "Upgrade skordinal"),
        ("experiment.json", "[]", "damaged"),
        ("results.csv", "my,own\n", "would be overwritten"),
    ],
)
def test_a_folder_that_is_not_ours_is_left_alone(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(ValueError, match=message):
        run_tasks(tasks_of(), tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == [text]


def test_a_failure_loses_nothing_else_and_is_tried_again(tmp_path):
    def attempt(by):
        risky = Task({"name": "risky", "factor": 0}, divide, [4], {"by": by}, group="risky")
        return run_tasks([risky, *tasks_of()], tmp_path)

    with pytest.warns(UserWarning, match="risky failed in 1 run.*ZeroDivisionError"):
        frame, (failure,) = attempt(0)
    assert len(frame) == 6
    assert "in divide" in failure.traceback
    frame, failures = attempt(2)
    assert (len(frame), failures) == (7, [])


def test_runs_that_kill_their_process_or_cannot_be_sent_lose_nothing_else():
    fatal = Task({"name": "fatal", "factor": 0}, os._exit, 1, group="fatal")
    locked = Task({"name": "locked", "factor": 0}, dict, threading.Lock(), group="locked")
    sound = tasks_of(lambda data, factor: {"value": [item * factor for item in data]})
    with pytest.warns(UserWarning, match="(fatal|locked) failed"):
        frame, failures = run_tasks([fatal, locked, *sound], None, jobs=2)
    assert [failure.group for failure in failures] == ["fatal", "locked"]
    assert frame.equals(run_tasks(tasks_of(), None)[0])


def test_a_run_has_one_thread():
    with threadpool_limits(2):
        assert threads(None) == {"threads": [2]}
        frame, _ = run_tasks([Task({"name": "a"}, threads, None)], None)
        assert threads(None) == {"threads": [2]}
    assert frame["threads"].tolist() == [1]


@pytest.mark.parametrize("backend", ["multiprocessing", "threading"])
def test_joblibs_other_backends(backend):
    X, y = graded_rows()
    arguments = {"data": (X, y), "strategies": ["random"], "repeats": 9, "folds": 2, "budget": 1}
    expected = compare(**arguments).results
    with joblib.parallel_config(backend=backend):
        assert compare(**arguments, jobs=2).results.equals(expected)
