import subprocess
import sys

PROGRAM = """
import sys
from skordinal.cli._start_up import DEFERRED, _StandIn, hasten

hasten()
assert "sklearn.base" in sys.modules
assert not [name for name in sys.modules if name.startswith(DEFERRED[2:])]

# What was handed a stand-in works, and a later import gets the package itself.
held = _StandIn("numpy.testing")
held.assert_equal(1, 1)
import scipy.stats
from scipy.optimize._optimize import OptimizeResult
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import PowerTransformer

assert type(scipy.stats) is type(sys)
assert isinstance(scipy.optimize.minimize_scalar(abs), OptimizeResult)
X = PowerTransformer().fit_transform([[1.0], [2.0], [4.0], [9.0]])
print(LogisticRegression().fit(X, [0, 0, 1, 1]).predict(X))
"""


def test_scikit_learn_is_whole_without_the_packages_that_were_put_off():
    done = subprocess.run([sys.executable, "-c", PROGRAM], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("[0 0 1 1]\n", "")
