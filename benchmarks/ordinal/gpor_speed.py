"""GPOR's fit on many labels, beside gradient boosting."""

from time import perf_counter

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier

from benchmarks.common.study import print_table
from benchmarks.common.synthetic_pool import make_pool
from skordinal import GPORClassifier


def main():
    X, ranks = make_pool(25_000)
    GPORClassifier().fit(X[:20], ranks[:20])  # loads the compiled loops
    rows = []
    for n in (600, 2000, 20_000):
        row = [f"{n:,}"]
        for model in (GPORClassifier(cost="absolute"), HistGradientBoostingClassifier()):
            start = perf_counter()
            model.fit(X[:n], ranks[:n])
            row += [perf_counter() - start, np.abs(model.predict(X[-5000:]) - ranks[-5000:]).mean()]
        rows.append(row)
    print_table(["Labels", "GPOR fit, s", "MAE", "Gradient boosting fit, s", "MAE"], rows)


if __name__ == "__main__":
    main()
