"""What the default strategy's row sample costs in error, on a generated pool of 30,000 rows."""

import numpy as np
from study import print_table
from synthetic_pool import N_GRADES, make_pool

from skordinal import OrdinalLearner
from skordinal.active import ExpectedCostReduction

N_RUNS, N_QUERIES = 30, 60


def error(seed, strategy):
    X, ranks = make_pool(32_000, seed)
    learner = OrdinalLearner(X[2000:], order=range(N_GRADES), strategy=strategy, random_state=seed)
    errors = []
    for step in range(N_QUERIES):
        rows = learner.query()
        learner.teach(rows, ranks[2000:][rows])
        if step % 5 == 4:
            errors.append(np.abs(learner.predict(X[:2000]) - ranks[:2000]).mean())
    return np.mean(errors)


if __name__ == "__main__":
    every, sampled = (
        np.array([error(seed, strategy) for seed in range(N_RUNS)])
        for strategy in (ExpectedCostReduction(sample_size=None), ExpectedCostReduction())
    )
    change = (sampled - every) / every.mean()
    summary = f"{change.mean():+.1%} ± {change.std(ddof=1) / N_RUNS**0.5:.1%}"
    print_table(
        ["Runs", "MAE, every row", "MAE, sampled", "Change"],
        [[N_RUNS, every.mean(), sampled.mean(), summary]],
    )
