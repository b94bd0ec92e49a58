"""Data and strategies for the experiments. Worker processes import them, so they have a module."""

import os
import time
from pathlib import Path

import numpy as np

from skordinal.active import Strategy


def graded_rows(n_rows=90, seed=0):
    """Three grades of equal size, ordered along the first two of three features."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, 3))
    latent = X[:, 0] + X[:, 1] + 0.3 * rng.normal(size=n_rows)
    return X, latent.argsort().argsort() * 3 // n_rows


class Farthest(Strategy):
    needs_model = False

    def __init__(self, power=2):
        self.power = power

    def score(self, pool, model, rows, rng):
        return (np.abs(pool.X[rows]) ** self.power).sum(axis=1)


class Raises(Strategy):
    def score(self, pool, model, rows, rng):
        raise RuntimeError("no <idea>")


class Dawdles(Strategy):
    """Picks at random, slowly enough to be interrupted, and notes each process it runs in."""

    def __init__(self, folder=None):
        self.folder = folder

    def score(self, pool, model, rows, rng):
        (Path(self.folder) / str(os.getpid())).touch()
        time.sleep(0.03)
        return rng.random(len(rows))
