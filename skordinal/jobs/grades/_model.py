"""What a job's learner says, in the job's own item numbers and in plain values."""

import math
from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from ...active import shares_text
from ...tables import Table
from .._figures import (
    LEVEL,
    Annotator,
    Driver,
    Figures,
    Hint,
    Insights,
    Measurement,
    Share,
    counted,
)
from . import _results
from ._learner import Follower

#: An answer is put up for review if it is at least this likely to be a slip.
_SLIP_CHANCE = 0.25
_MOST_SLIPS = 200
_MOST_DRIVERS = 8
_CURVE_START, _CURVE_POINTS = 20, 10
_ESTIMATED = (
    "mae",
    "accuracy",
    "mae_interval",
    "accuracy_interval",
    "constant_mae",
    "constant_grade",
)


class GradeModel(Follower):
    def measure(self, by: str | None = None) -> Measurement:
        """This adds a point to the curve."""
        if not self.has_learnt:
            return Measurement(Figures(), {})
        figures: dict[str, Any] = {"audit": self._audit_text()}
        if len(self.learner.labelled_) < len(self.items.table):
            figures |= self._estimate()
        if "estimate" not in figures or figures.get("mae") is not None:
            figures |= self._shares(by)
        points = sorted(self.curve.items())
        curve = [(n, error) for n, (error, _, _) in points]
        band = [(n, low, high) for n, (_, low, high) in points if low is not None]
        return Measurement(Figures(curve=curve, band=band, **figures), self._doubts())

    def fill_curve(self) -> None:
        learner, labelled = self.learner, set(self.learner.labelled_.tolist())
        rows = dict.fromkeys(self.items.position(each.event.row) for each in self.known.values())
        order, state = [row for row in rows if row in labelled], learner.get_state()
        if len(order) <= _CURVE_START or len(self.curve) >= min(
            _CURVE_POINTS, len(order) - _CURVE_START
        ):
            return
        sizes = np.unique(np.geomspace(_CURVE_START, len(order), _CURVE_POINTS).round().astype(int))
        try:
            for size in sizes[-2::-1]:
                estimate = learner.forget(np.array(order[size:])).estimate_error(LEVEL)
                if estimate.caveat is None:
                    self.curve.setdefault(estimate.n_labels, _point(estimate))
        finally:
            learner.set_state(state)

    def insights(self) -> Insights:
        if not self.has_learnt:
            return Insights()
        hints = [
            Hint(
                h.hint,
                int(h.n_answers),
                _known(h.bias),
                _known(h.error_before),
                _known(h.error_after),
                h.text,
            )
            for h in self.learner.hint_report().itertuples()
        ]
        if self._advice().verdict == "no_signal" or not self.learner._has_signal():
            return Insights([], hints)
        drivers = self.learner.drivers().head(_MOST_DRIVERS).itertuples()
        return Insights([Driver(d.column, float(d.importance), d.text) for d in drivers], hints)

    def explain(self, row: int) -> list[str]:
        if not self.has_learnt:
            return []
        position = self.items.position(row)
        found, cells = self.learner.explain(position), self.items.table.shown(position)
        lines = []
        for column, _, effect in found.reasons:
            value = " ".join(cells.get(column, "").split())
            subject = f"{self.items.table.title(column)}: {value[:60]}" if value else column
            way = "raises" if effect > 0 else "lowers"
            lines.append(f"{subject} {way} the grade by {abs(effect):.2f}.")
        if nearest := [f"item {self.items.rows[at] + 1} ({grade})" for at, grade in found.nearest]:
            lines.append(f"Nearest graded items: {', '.join(nearest)}.")
        return lines

    def annotators(self) -> list[Annotator]:
        if not self.has_learnt:
            return []
        # The learner counts neither the audit's answers nor each comparison.
        given = Counter(e.annotator for e, _ in self.known.values() if e.kind != "settle")
        table = {each.annotator: each for each in self.learner.annotators().itertuples()}
        return [
            Annotator(name, count)
            if (each := table.get(name or None)) is None
            else Annotator(
                name, count, _known(each.agreement), _known(each.noise), _known(each.bias)
            )
            for name, count in given.items()
        ]

    def results(self, level: float, probabilities: bool) -> pd.DataFrame:
        return _results.graded_rows(self, level, probabilities)

    def applied(
        self, table: Table, embeddings: Any, level: float, probabilities: bool
    ) -> pd.DataFrame:
        return _results.graded_new_rows(self, table, embeddings, level, probabilities)

    def frozen(self) -> Any:
        return _results.grader(self)

    def _advice(self) -> Any:
        settings = self.record.settings
        return self.learner.advice(
            target_error=settings.target_error or None, error_cost=settings.error_cost or None
        )

    def _estimate(self) -> dict[str, Any]:
        estimate, advice, self.is_saved = self.learner.estimate_error(LEVEL), self._advice(), False
        figures = {
            "estimate": estimate.text,
            "headline": advice.headline,
            "advice": advice.text,
            "verdict": advice.verdict,
        }
        if estimate.caveat is not None:
            return figures
        self.curve[estimate.n_labels] = _point(estimate)
        return figures | {name: getattr(estimate, name) for name in _ESTIMATED}

    def _shares(self, by: str | None) -> dict[str, Any]:
        table = self.learner.estimate_shares(LEVEL, by=by)
        groups = [None] * len(table) if by is None else map(str, table.index.get_level_values(0))
        figures = table[["share", "low", "high"]].to_numpy().tolist()
        rows = zip(groups, table.index.get_level_values(-1), figures, strict=True)
        shares = [Share(group, str(grade), *figures) for group, grade, figures in rows]
        return {"shares": shares, "shares_text": shares_text(table)}

    def _audit_text(self) -> str | None:
        if not self.audit.answers:
            return None
        report = self.learner.audit_report(LEVEL)
        size = counted(report.n_rows, "random item")
        accuracy = "{:.0%} ({:.0%} to {:.0%})".format(report.accuracy, *report.accuracy_interval)
        error = "{:.2f} grades ({:.2f} to {:.2f})".format(report.mae, *report.mae_interval)
        return (
            f"Audit of {size}, with {report.level:.0%} intervals: "
            f"accuracy {accuracy}, average error {error}.{self.audit.limits}"
        )

    def _doubts(self) -> dict[int, str]:
        slips = self.learner.likely_slips(_MOST_SLIPS)
        slips = slips[slips["probability"] >= _SLIP_CHANCE]
        events = (each.event for each in self.known.values() if each.event.kind != "settle")
        latest = {(event.row, event.annotator or None): event.id for event in events}
        reason = "the other answers suggest {} ({:.0%} a slip)"
        return {
            latest[key]: reason.format(slip.expected, slip.probability)
            for slip in slips.itertuples()
            if (key := (self.items.rows.item(slip.row), slip.annotator)) in latest
        }


def _point(estimate: Any) -> list[float]:
    return [estimate.mae, *estimate.mae_interval]


def _known(figure: float) -> float | None:
    return None if math.isnan(figure) else float(figure)
