"""How a hint, such as a cheap grader's score, compares with the person."""

import numpy as np
import pandas as pd

from ._error import Estimate
from ._evidence import Evidence, thinned

#: What the model says of a hint counts for this many answers.
_TRUST = 5.0
_COLUMNS = ["hint", "n_answers", "bias", "error_before", "error_after", "text"]


def hint_report(evidence: Evidence, estimate: Estimate, hints: pd.DataFrame) -> pd.DataFrame:
    """``hints`` holds each hint as a fractional rank, for each row of the table."""
    return pd.DataFrame(
        [_compared(evidence, estimate, str(name), hints[name].to_numpy(float)) for name in hints],
        columns=_COLUMNS,
    )


def _compared(evidence: Evidence, estimate: Estimate, name: str, hint: np.ndarray) -> tuple:
    checks = evidence.is_check & ~np.isnan(hint[evidence.rows])
    n_answers = int(checks.sum())
    if estimate.caveat is not None or not n_answers:
        return name, n_answers, np.nan, np.nan, np.nan, f"{name}: too few answers to judge it."

    rows, ranks = thinned(np.flatnonzero(~np.isnan(hint))), np.arange(len(evidence.grades))
    proba, surprises = evidence.proba(rows), (evidence.allowed - evidence.forecasts)[checks]

    def over_table(by_grade: np.ndarray, at_checks: np.ndarray) -> float:
        """The model's mean over the table, corrected by its surprises on the answers."""
        correction = (surprises * at_checks).sum() / (_TRUST + n_answers)
        return float((proba * by_grade).sum(axis=1).mean() + correction)

    pair = hint[rows, None], hint[evidence.rows[checks], None]
    bias = over_table(*(values - ranks for values in pair))
    before = max(0.0, over_table(*(np.abs(np.floor(values + 0.5) - ranks) for values in pair)))
    lean = f"{abs(bias):.2f} grades too {'high' if bias > 0 else 'low'}"
    text = (
        f"{name} is {lean} on average. Its average error is {before:.2f} grades as it is, and "
        f"the model's, which corrects it, is {estimate.mae:.2f}."
    )
    return name, n_answers, bias, before, estimate.mae, text
