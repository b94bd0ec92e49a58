"""Log loss and calibration error of MLRPA's probabilities, on the published test rows.

Beside them stand each label's base rate and a logistic regression for each label, whose C is chosen
on a fifth of the training rows. Dense sets are standardised.
"""

import warnings

import numpy as np
from scipy.special import xlogy
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from sklearn.preprocessing import StandardScaler

from benchmarks.multilabel.accuracy import held_out_rows
from skordinal import MLRPAClassifier
from skordinal.datasets import fetch_multilabel
from skordinal.multilabel import RECOMMENDED

SETS = ("emotions", "yeast", "birds", "medical", "enron", "Corel16k001", "tmc2007-500")


def log_loss(Y, chances):
    chances = chances.clip(1e-6, 1 - 1e-6)
    return -np.mean(xlogy(Y, chances) + xlogy(1 - Y, 1 - chances))


def calibration_error(Y, chances):
    """The mean gap between said and true, in ten bins of equal width."""
    bins = (chances.ravel() * 10).astype(int).clip(max=9)
    return np.abs(np.bincount(bins, (chances - Y).ravel())).sum() / Y.size


def logistic(C, X, Y, new):
    return OneVsRestClassifier(LogisticRegression(C=C)).fit(X, Y).predict_proba(new)


def main():
    print("| Set | Base rates | Logistic regression | MLRPA, defaults | MLRPA, recommended |")
    print("|---|--:|--:|--:|--:|")
    for data in map(fetch_multilabel, SETS):
        X, Y, (fitted, held) = data.data, data.target, held_out_rows(data)
        train, test = np.append(fitted, held), slice(data.n_train, None)
        if data.name in ("emotions", "yeast", "birds"):
            X = StandardScaler().fit(X[train]).transform(X)
        C = min(
            (0.01, 0.1, 1, 10),
            key=lambda C: log_loss(Y[held], logistic(C, X[fitted], Y[fitted], X[held])),
        )
        columns = [
            np.broadcast_to((Y[train].sum(axis=0) + 0.5) / (len(train) + 1), Y[test].shape),
            logistic(C, X[train], Y[train], X[test]),
            *(
                MLRPAClassifier(**setting).fit(X[train], Y[train]).predict_proba(X[test])
                for setting in ({}, RECOMMENDED)
            ),
        ]
        cells = (
            f"{log_loss(Y[test], P):.4f} / {calibration_error(Y[test], P):.3f}" for P in columns
        )
        print(f"| {data.name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    warnings.filterwarnings("ignore", "Label .* is present in all|lbfgs failed")
    main()
