"""Whether annotators keep to one scale, where they have graded different rows."""

from functools import partial

import numpy as np

from ..._core import ANONYMOUS, Answers, one_blas_thread
from ...answers import Clash, Log, Resolution, Shifts, find_clash
from .._engine import Engine

#: Each annotator is judged on at most so many evenly spaced grades.
_SAMPLE = 500
#: If the features explain this share of who graded a row, the rows are too unlike to compare.
_UNLIKE = 0.25
#: With fewer grades, a weak link to the columns cannot be told from none.
_FEWEST_BROUGHT, _NOISE_SAMPLE = 300, 2000
_FEWEST_OTHERS = 10
#: Standard deviations that chance passes about once in a thousand times.
_CLEAR = 3


def clash_in(engine: Engine, log: Log, found: Resolution) -> Clash | None:
    """What the shared rows show and, for people who share too few, the rows' features."""
    if found.clash is not None and found.clash.is_decided:
        return found.clash
    grades = found.lessons[found.lessons.exact]
    names, counts = np.unique(grades.annotator, return_counts=True)
    if len(names) > 1 and counts.max() >= _FEWEST_BROUGHT and np.sort(counts)[-2] >= _FEWEST_OTHERS:
        prolific = int(names[counts.argmax()])
        is_brought = np.isnan(log.chances[log.annotators == prolific]).all()
        if is_brought and _is_noise(engine, grades[grades.annotator == prolific]):
            return Clash(prolific, tuple(names[names != prolific].tolist()), 0.0, True)
    return find_clash(grades, len(engine.X), partial(_shifts, engine))


def in_words(clash: Clash, log: Log) -> str:
    names = [f"'{name}'" for name in log.names] + ["the unnamed annotator"]
    others = " and ".join(names[who] for who in clash.others)
    way = f"{abs(clash.shift):.1f} grades {'lower' if clash.shift > 0 else 'higher'}"
    finding = f"are about {way} than those of {others}" if clash.shift else "follow no column"
    if clash.is_decided:
        return (
            f"The grades of {names[clash.prolific]} {finding}, so the model leaves them out. To "
            "learn from them too, say whose scale is right with `trusted=`."
        )
    return (
        f"The grades of {names[clash.prolific]} {finding}, and nothing shows whose scale is right. "
        "Name that annotator with `trusted=`, or both to take their grades as they are."
    )


@one_blas_thread()
def _is_noise(engine: Engine, grades: Answers) -> bool:
    """Whether neither a line nor the nearest rows foretell these grades better than chance."""
    from sklearn.linear_model import Ridge
    from sklearn.neighbors import KNeighborsRegressor

    grades = grades[:: -(-len(grades) // _NOISE_SAMPLE)]
    key, cache = (grades.rows.tobytes(), grades.low.tobytes()), engine.pool.state
    if cache.get("noise", [None])[0] != key:
        X, y = engine.X[engine.from_caller[grades.rows]], grades.low - grades.low.mean()
        scores = []
        for model in (Ridge(X.shape[1]), KNeighborsRegressor(10)):
            foretold = model.fit(X[::2], y[::2]).predict(X[1::2])
            terms = (foretold - foretold.mean()) * (y[1::2] - y[1::2].mean())
            scores.append(terms.sum() / (np.linalg.norm(terms) or 1))
        # Known cases of one grade, brought along to start from, are no noise.
        cache["noise"] = key, bool(np.ptp(y) and max(scores) < _CLEAR)
    return cache["noise"][1]


@one_blas_thread()
def _shifts(engine: Engine, grades: Answers, prolific: int, others: list[int]) -> Shifts:
    """Regress the grade on who gave it, after taking out of both what the features explain."""

    def sample(who: int) -> Answers:
        own = grades[grades.annotator == who]
        return own[:: -(-len(own) // _SAMPLE)]

    # The grades that came with a table were often picked for their grade, such as known faults.
    if prolific == ANONYMOUS or not others:
        return {}
    from sklearn.linear_model import RidgeCV  # slow to import

    first, found = sample(prolific), {}
    for who in others:
        both = first + (theirs := sample(who))
        targets = np.column_stack([both.low, both.annotator == who]).astype(float)
        X = engine.X[engine.from_caller[both.rows]]
        ridge = RidgeCV(np.logspace(0, 4, 5), alpha_per_target=True).fit(X, targets)
        if -ridge.best_score_[1] < (1 - _UNLIKE) * targets[:, 1].var():  # the held-out error
            continue
        rank, side = (targets - ridge.predict(X)).T
        shift = rank @ side / (side @ side)
        error = np.linalg.norm(side * (rank - shift * side)) / (side @ side)
        found[who] = len(theirs), float(shift), max(float(error), 1 / len(theirs))
    return found
