"""AOCECM's error beside random and margin sampling, and what its quick clustering costs.

The error is KELMOR's test MAE, averaged over 20 queries for each grade and over 30 splits. Takes
about ten minutes; ``table`` or ``clustering`` as an argument runs one half.
"""

import sys

import numpy as np
from scipy.stats import gmean

from benchmarks.common.study import NINE, capped, splits
from skordinal import KELMORClassifier
from skordinal.active import AOCECM, MarginSampling, RandomSampling
from skordinal.experiments._protocol import learning_curve

NOISY = ["SWD", "Winequality-red"]


class FullClustering(AOCECM):
    """AOCECM with k-means run to convergence."""

    _iterations = 300


def error(name, strategy, cap=None):
    dataset, every = splits(name)
    curves = [
        learning_curve(
            dataset,
            split=capped(split, cap) if cap else split,
            strategy=strategy,
            models={"KELMOR": KELMORClassifier()},
            budget=20 * len(dataset.scale),
            batch_size=1,
        )["mae"][1:]
        for split in every
    ]
    return np.mean(curves)


def print_table(names, strategies, cap=None):
    """Print each strategy's errors, and the last one's as a share of the first one's."""
    print(f"\n| Set | {' | '.join(strategies)} | Ratio |\n|---|{'---:|' * (len(strategies) + 1)}")
    rows = []
    for name in names:
        errors = [error(name, strategy, cap) for strategy in strategies.values()]
        rows.append([*errors, errors[-1] / errors[0]])
        print(f"| {name} | {' | '.join(f'{value:.3f}' for value in rows[-1])} |", flush=True)
    print(f"| Geometric mean | {' | '.join(f'{value:.3f}' for value in gmean(rows))} |")


if __name__ == "__main__":
    parts = sys.argv[1:] or ["table", "clustering"]
    if "table" in parts:
        rivals = {"Random": RandomSampling(), "Margin": MarginSampling(), "AOCECM": AOCECM()}
        print_table(NINE, rivals, cap=1500)
        print_table(NOISY, rivals, cap=1500)
    if "clustering" in parts:
        print_table(NINE, {"Full k-means": FullClustering(sample_size=None), "Default": AOCECM()})
