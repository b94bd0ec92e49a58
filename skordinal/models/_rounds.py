"""How and when a spreadsheet's rows were asked. A goal's promise rests on it.

The file is all that lasts from one round to the next, so this goes into a column of results. A
cell such as "57 drawn 1a2f" holds the row's turn, how it was asked and, for a random draw, a hash
of the table from which it was drawn.
"""

import hashlib
import re
import warnings
from typing import Any

import numpy as np

from ..active import OrdinalLearner, Question
from ..answers import Answer
from ..tables import Table, result_name

_CELL = re.compile(r"([0-9]{1,9}) (given|chosen|drawn [0-9a-f]+)")


class Rounds:
    """``ranks`` are the table's grades, with -1 for a blank."""

    def __init__(self, table: Table, ranks: np.ndarray, learner: OrdinalLearner) -> None:
        name = result_name(table.cells, "asked_as")
        cells = [] if name is None else table.cells[name].str.strip().str.lower()
        found = [(int(m[1]), row, m[2]) for row, m in enumerate(map(_CELL.fullmatch, cells)) if m]
        self._ranks, self._is_kept = ranks, learner.goal is not None or bool(found)
        self._drawn = f"drawn {hashlib.sha256(learner._engine._keys).hexdigest()[:6]}"
        # Blank rows after the last one graded have not been looked at, and are asked afresh.
        last = max((turn for turn, row, _ in found if ranks[row] >= 0), default=0)
        self._how = {row: how for turn, row, how in sorted(found) if turn <= last}
        if void := [row for row, how in self._how.items() if how not in self._chances(1)]:
            warnings.warn(
                f"The table, the seed or the columns learnt from have changed since {len(void):,} "
                "rows were drawn at random. Their grades count, but an earlier promise is void.",
                stacklevel=3,
            )
            self._how |= dict.fromkeys(void, "given")
        rows = learner._engine.to_caller  # in which the table's own order has no say
        self._how |= {
            row: "given" for row in rows[ranks[rows] >= 0].tolist() if row not in self._how
        }

    def answers(self) -> list[Answer]:
        """In turn. A row that was left blank while later ones were graded has been skipped."""
        found = []
        for turn, (row, how) in enumerate(self._how.items()):
            chance, rank = self._chances(len(self._ranks) - turn)[how], int(self._ranks[row])
            if rank >= 0:
                found.append(Answer(row, rank, rank, chance=chance, price=1.0))
            elif chance is not None:
                found.append(Answer(row, kind="skip", chance=chance))
        return found

    def skipped(self) -> list[int]:
        return [each.row for each in self.answers() if each.kind == "skip"]

    def column(self, questions: list[Question]) -> dict[str, Any]:
        """The column for the next round, if there is a goal or has been one."""
        if not self._is_kept:
            return {}
        cells = np.full(len(self._ranks), "", object)
        asked = {each.row: self._drawn if each.chance else "chosen" for each in questions}
        earlier = {row: how for row, how in self._how.items() if row not in asked}
        for turn, (row, how) in enumerate((earlier | asked).items(), start=1):
            cells[row] = f"{turn} {how}"
        return {"asked_as": cells}

    def _chances(self, n_open: int) -> dict[str, float | None]:
        return {"given": None, "chosen": 0.0, self._drawn: 1 / n_open}
