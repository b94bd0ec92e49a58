"""What ``multilabel/_lanes.py``, which reaches past numba's public API, buys over plain loops."""

import importlib.util
import time
from unittest.mock import patch

from skordinal import MLRPAClassifier
from skordinal._core import compiled
from skordinal.datasets import fetch_multilabel
from skordinal.multilabel import RECOMMENDED, _loops, _weights

SETTINGS = {"defaults": {}, "recommended": RECOMMENDED}
REPEATS = 15


@compiled
def counted(arrays):
    return arrays


def loop_with(**changes):
    """A second copy of the training loop, compiled with other globals."""
    copy = importlib.util.module_from_spec(_loops.__spec__)
    _loops.__spec__.loader.exec_module(copy)
    vars(copy).update(changes)
    return copy.learn_rows


def seconds(loop, parameters, X, Y):
    with patch.object(_weights, "learn_rows", loop):
        start = time.process_time()
        MLRPAClassifier(**parameters).fit(X, Y)
        return time.process_time() - start


def main():
    # With no labels counted as few, every row takes the loops that LLVM vectorises by itself.
    loops = _loops.learn_rows, loop_with(_FEW_LABELS=0, borrowed=counted)
    print("| Set | Setting | `fit`, µs a row | With plain loops | Ratio |\n|---|---|--:|--:|--:|")
    for name in ("tmc2007-500", "enron", "yeast"):
        X, Y = fetch_multilabel(name, subset="train", return_X_y=True)
        for setting, parameters in SETTINGS.items():
            turns = [[seconds(loop, parameters, X, Y) for loop in loops] for _ in range(REPEATS)]
            ours, plain = (1e6 * min(times) / len(Y) for times in zip(*turns, strict=True))
            print(
                f"| {name}, {Y.shape[1]} labels | {setting} | {ours:.2f} | {plain:.2f} "
                f"| {plain / ours:.2f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
