"""numba's cache, tried in processes of their own."""

import os
import subprocess
import sys

import numpy as np
import pytest

INNER = """
from skordinal._core import compiled
STEP = {step}
@compiled
def inner(x):
    return x * {factor}
"""
OUTER = """
from skordinal._core import compiled
from inner import STEP, inner
@compiled
def outer(x):
    return inner(x) + STEP
"""
CALL = "from outer import outer; print(outer(1))"


def run(folder, program, **variables):
    path = os.pathsep.join([str(folder), *sys.path])
    variables = os.environ | {"PYTHONPATH": path, "NUMBA_CACHE_DIR": ""} | variables
    command = [sys.executable, "-B", "-W", "error::RuntimeWarning", "-c", program]
    done = subprocess.run(command, env=variables, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()


@pytest.fixture
def package(tmp_path):
    (tmp_path / "inner.py").write_text(INNER.format(step=0, factor=2))
    (tmp_path / "outer.py").write_text(OUTER)
    return tmp_path


def test_code_is_kept_until_a_loop_or_a_constant_in_another_file_changes(package):
    assert run(package, CALL) == ["2"]
    assert any("data loaded" in line for line in run(package, CALL, NUMBA_DEBUG_CACHE="1"))
    (package / "inner.py").write_text(INNER.format(step=10, factor=3))
    assert run(package, CALL) == ["13"]


def test_no_folder_need_be_writable(package):
    # Files stand in the folders' way, which stops an administrator too.
    (package / "__pycache__").touch()
    home = str(package / "__pycache__")
    assert run(package, CALL, HOME=home, XDG_CACHE_HOME=home, LOCALAPPDATA=home) == ["2"]


def test_importing_does_not_start_numba(package):
    assert run(package, "import outer, sys; print('numba' in sys.modules)") == ["False"]


def test_everything_runs_with_the_compiler_switched_off(package, capsys):
    program = """
import numpy as np
from skordinal import *
from skordinal.active import AOCECM
X = np.random.default_rng(0).normal(size=(12, 5))
y = X[:, 0].argsort().argsort() // 4
for model, strategy in [(KELMORClassifier(), AOCECM()), (REDSVMClassifier(), AOCECM())]:
    learner = OrdinalLearner(X, order=range(3), estimator=model, strategy=strategy)
    learner.teach(np.arange(5), y[:5]).teach(5, y[5])
    print(learner.query()[0], *learner.predict_proba(X)[-1])
learner = OrdinalLearner(X, order=range(3)).teach(np.arange(6), y[:6])
print(len(learner.query(3)), *learner.predict(X[:6]))
print(*MLRPAClassifier().fit(X, X[:, :3] > 0).decision_function(X)[0])
"""
    plain = " ".join(run(package, program, NUMBA_DISABLE_JIT="1")).split()
    exec(program, {})
    np.testing.assert_allclose(
        np.array(plain, float), np.array(capsys.readouterr().out.split(), float), atol=1e-3
    )
