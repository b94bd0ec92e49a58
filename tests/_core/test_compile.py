"""numba's cache, tried in processes of their own, and who is told of compiling."""

import gc
import os
import subprocess
import sys

import pytest
from numba import njit
from numba.core.errors import TypingError

from skordinal._core import compile_watchers, compiled

LOOP = """
from skordinal._core import compiled
@compiled
def times(x):
    return x * {factor}
"""
CALL = "from loop import times; print(times(1))"


def run(folder, program, **variables):
    path = os.pathsep.join([str(folder), *sys.path])
    variables = os.environ | {"PYTHONPATH": path, "NUMBA_CACHE_DIR": ""} | variables
    command = [sys.executable, "-B", "-c", program]
    done = subprocess.run(command, env=variables, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()


@pytest.fixture
def package(tmp_path):
    (tmp_path / "loop.py").write_text(LOOP.format(factor=2))
    return tmp_path


def test_code_is_kept_until_its_file_changes(package):
    assert run(package, CALL) == ["2"]
    assert any("data loaded" in line for line in run(package, CALL, NUMBA_DEBUG_CACHE="1"))
    (package / "loop.py").write_text(LOOP.format(factor=13))
    assert run(package, CALL) == ["13"]


def test_no_folder_need_be_writable(package):
    # Files stand in the folders' way, which stops an administrator too.
    (package / "__pycache__").touch()
    home = str(package / "__pycache__")
    assert run(package, CALL, HOME=home, XDG_CACHE_HOME=home, LOCALAPPDATA=home) == ["2"]


@pytest.mark.parametrize("collects", [True, False])
def test_only_our_loops_are_watched_and_a_failure_leaves_the_collector_as_it_was(collects):
    def faulty(x):
        return x.missing

    seen = []
    compile_watchers.append(lambda: seen.append(gc.isenabled()))
    (gc.enable if collects else gc.disable)()
    try:
        faulty.__module__ = "skordinal.faulty"
        with pytest.raises(TypingError):
            compiled(faulty)(1)
        assert njit(lambda: 1)() == 1
        assert (seen, gc.isenabled()) == ([collects], collects)
    finally:
        compile_watchers.pop()
        gc.enable()


def test_everything_runs_with_the_compiler_switched_off(package):
    program = """
import numpy as np
from skordinal import *
from skordinal.active import AOCECM
y = np.arange(12) % 3
X = 3 * y[:, None] + np.random.default_rng(0).normal(0, 0.2, (12, 5))
for model in [KELMORClassifier(), REDSVMClassifier(), None]:
    learner = OrdinalLearner(X, order=range(3), estimator=model, strategy=model and AOCECM())
    learner.teach(np.arange(5), y[:5]).teach(5, y[5])
    print(learner.query(3).min() > 5, (learner.predict_proba(X).argmax(axis=1) == y).all())
marks = np.eye(3)[y]
print((MLRPAClassifier().fit(marks, marks).predict(marks) == marks).all())
"""
    assert run(package, program, NUMBA_DISABLE_JIT="1") == ["True True"] * 3 + ["True"]
