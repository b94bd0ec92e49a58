"""How long a fresh process takes to its first result, once the compile cache is warm."""

import subprocess
import sys
from time import perf_counter

from study import print_table

ROWS = "[[0.0, 1], [1, 0], [2, 1], [3, 0]]"
PROGRAMS = {
    "Import scikit-learn's linear models": "import sklearn.linear_model",
    "`skordinal --help`": "from skordinal.cli import main; main(['--help'])",
    **{
        f"Import and fit `{name}`": f"from skordinal import {name}; {name}().fit({ROWS}, {y})"
        for name, y in [
            ("KELMORClassifier", [0, 1, 1, 2]),
            ("REDSVMClassifier", [0, 1, 1, 2]),
            ("GPORClassifier", [0, 1, 1, 2]),
            ("MLRPAClassifier", [[0, 1], [1, 0], [1, 1], [0, 1]]),
        ]
    },
}


def seconds(program):
    start = perf_counter()
    subprocess.run([sys.executable, "-c", program], check=True, capture_output=True)
    return perf_counter() - start


if __name__ == "__main__":
    times = {name: min(seconds(program) for _ in range(4)) for name, program in PROGRAMS.items()}
    unit = next(iter(times.values()))
    rows = [[name, time, time / unit] for name, time in times.items()]
    print_table(["Process", "Seconds", "In scikit-learn imports"], rows, digits=2)
