"""Real processes, really killed."""

import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import experiment_parts
import pytest
from experiment_parts import Dawdles, Raises, graded_rows

from skordinal.experiments import compare, load_comparison

SCRIPT = """
import sys
from experiment_parts import Dawdles, graded_rows
from skordinal.experiments import compare
compare(graded_rows(), [Dawdles(sys.argv[1]), "usms"], repeats=2, budget=4, jobs=2, out=sys.argv[2])
"""


def wait_for(condition, running):
    deadline = time.monotonic() + 300
    while not condition():
        assert running()
        assert time.monotonic() < deadline
        time.sleep(0.005)


def stored(folder):
    return {path: path.read_bytes() for path in folder.glob("runs/[0-9a-f]*.json")}


@pytest.mark.skipif(os.name != "posix", reason="kills a process group")
def test_a_killed_comparison_resumes_to_the_same_results(tmp_path):
    out = tmp_path / "out"
    path = os.pathsep.join([str(Path(experiment_parts.__file__).parent), *sys.path])
    with subprocess.Popen(
        [sys.executable, "-c", SCRIPT, tmp_path, out],
        env=os.environ | {"PYTHONPATH": path},
        start_new_session=True,
    ) as process:
        try:
            wait_for(lambda: len(stored(out)) >= 4, lambda: process.poll() is None)
        finally:
            os.killpg(process.pid, signal.SIGKILL)
    before = stored(out)
    assert 4 <= len(before) < 20
    assert len(load_comparison(out).results) == 5 * len(before)

    arguments = (graded_rows(), [Dawdles(str(tmp_path)), "usms"])
    resumed = compare(*arguments, repeats=2, budget=4, out=out)
    assert before.items() <= stored(out).items()
    assert resumed.results.equals(compare(*arguments, repeats=2, budget=4).results)


def test_a_dask_worker_is_killed_midway(tmp_path, monkeypatch):
    distributed = pytest.importorskip("distributed")
    # The workers start elsewhere, so the relative paths below mean nothing to them.
    workers, client, marks = (tmp_path / name for name in ("workers", "client", "marks"))
    for folder in (workers, client, marks):
        folder.mkdir()
    strategies = [Dawdles(str(marks)), Raises(), "usms"]
    X, y = graded_rows()
    options = {"repeats": 4, "budget": 4, "target": "grade"}
    lines = [
        "a,b,c,grade",
        *(",".join(map(str, [*row, grade])) for row, grade in zip(X, y, strict=True)),
    ]
    (client / "table.csv").write_text("\n".join(lines))

    monkeypatch.chdir(workers)
    with (
        distributed.LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
        ) as cluster,
        ThreadPoolExecutor(1) as thread,
        pytest.warns(UserWarning, match="Raises failed in 20 runs"),
    ):
        monkeypatch.chdir(client)
        address = cluster.scheduler_address
        running = thread.submit(
            compare, "table.csv", strategies, scheduler=address, out="out", **options
        )
        wait_for(lambda: len(stored(client / "out")) >= 4, lambda: not running.done())
        victim = int(next(marks.iterdir()).name)
        assert victim in [nanny.pid for nanny in cluster.workers.values()]
        os.kill(victim, signal.SIGKILL)
        assert len(stored(client / "out")) < 40
        on_cluster = running.result()

    assert not list(workers.iterdir())
    assert {failure.group for failure in on_cluster.failures} == {"Raises"}
    assert on_cluster.results.equals(compare("table.csv", strategies[::2], **options).results)


def test_a_lost_scheduler_gives_a_message_and_keeps_the_finished_runs(tmp_path):
    distributed = pytest.importorskip("distributed")
    dask = pytest.importorskip("dask")
    out = tmp_path / "out"
    local = {"protocol": "tcp://", "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        dask.config.set({"distributed.comm.timeouts.connect": "2s"}),
        ThreadPoolExecutor(1) as thread,
    ):
        with distributed.LocalCluster(1, threads_per_worker=2, processes=False, **local) as cluster:
            arguments = (graded_rows(), [Dawdles(str(tmp_path))])
            options = {"budget": 10, "scheduler": cluster.scheduler_address, "out": out}
            running = thread.submit(compare, *arguments, **options)
            wait_for(lambda: stored(out), lambda: not running.done())
            cluster.sync(cluster.scheduler.close)
        with pytest.raises(OSError, match="Lost the Dask scheduler"):
            running.result(timeout=120)
        with pytest.raises(OSError, match="No Dask scheduler answers"):
            compare(*arguments, **options)
    assert 0 < len(stored(out)) < 30
