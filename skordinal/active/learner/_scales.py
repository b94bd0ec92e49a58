"""Whether annotators keep to one scale, where they have graded different rows."""

from functools import partial

import numpy as np

from ..._core import ANONYMOUS, Answers, one_blas_thread
from ...answers import Clash, Log, Resolution, Shifts, find_clash
from .._engine import Engine

#: Each annotator is judged on at most so many evenly spaced grades.
_SAMPLE = 200
#: If the features explain this share of who graded a row, the rows are too unlike to compare.
_UNLIKE = 0.25


def clash_in(engine: Engine, found: Resolution) -> Clash | None:
    """What the shared rows show and, for people who share too few, the rows' features."""
    if found.clash is not None and found.clash.is_decided:
        return found.clash
    return find_clash(found.lessons[found.lessons.exact], len(engine.X), partial(_shifts, engine))


def in_words(clash: Clash, log: Log) -> str:
    names = [f"'{name}'" for name in log.names] + ["the unnamed annotator"]
    prolific, others = names[clash.prolific], " and ".join(names[who] for who in clash.others)
    way = f"{abs(clash.shift):.1f} grades {'lower' if clash.shift > 0 else 'higher'} than"
    finding = f"The grades of {prolific} " + (
        f"are about {way}" if clash.shift else "do not follow"
    )
    if clash.is_decided:
        return (
            f"{finding} those of {others}, so the model leaves them out. To learn from them too, "
            "say whose scale is right with `trusted=`."
        )
    return (
        f"{finding} those of {others}, and nothing shows whose scale is right. Name that annotator "
        "with `trusted=`, or both to take their grades as they are."
    )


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
        rank, side = (targets - ridge.predict(X)).T
        if side.var() < (1 - _UNLIKE) * targets[:, 1].var():
            continue
        shift = rank @ side / (side @ side)
        error = np.linalg.norm(side * (rank - shift * side)) / (side @ side)
        found[who] = len(theirs), float(shift), max(float(error), 1 / len(theirs))
    return found
