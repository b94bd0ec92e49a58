"""What a learner keeps besides its answers and models."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from .._core import ANONYMOUS
from .estimates.result import Estimate


@dataclass(frozen=True)
class Ledger:
    """Never changed in place, so that a failed call is undone by keeping the old one."""

    #: The annotators' names, in the order of their numbers.
    names: tuple[str, ...] = ()
    #: What has been paid for each row.
    payments: dict[int, float] = field(default_factory=dict)
    #: The (row, annotator) of each answer that comparisons made, which may be narrowed further.
    compared: frozenset[tuple[int, int]] = frozenset()
    #: The rank of each row of the audit; None while it is drawn but not graded.
    audit: dict[int, int | None] = field(default_factory=dict)
    history: tuple[Estimate, ...] = ()
    #: The chance with which each row was drawn, where it is known; 0 for a row that was chosen.
    draws: dict[int, float] = field(default_factory=dict)
    #: Why the last advice was what it was.
    ground: str = ""

    @property
    def spent(self) -> float:
        return float(sum(self.payments.values()))

    def number_of(self, name: str | None) -> int:
        """An annotator's number; for a newcomer, the one they would get."""
        if name is None:
            return ANONYMOUS
        return self.names.index(name) if name in self.names else len(self.names)

    def name_of(self, number: int) -> str | None:
        return None if number == ANONYMOUS else self.names[number]

    def introduced(self, names: list[str | None]) -> "Ledger":
        if all(name is None or name in self.names for name in names):
            return self
        known = dict.fromkeys([*self.names, *names])
        return replace(self, names=tuple(name for name in known if name is not None))

    def paid(self, rows: np.ndarray, prices: np.ndarray, **changes: Any) -> "Ledger":
        payments = dict(self.payments)
        for row, price in zip(rows.tolist(), prices.tolist(), strict=True):
            payments[row] = payments.get(row, 0.0) + price
        changes["payments"] = payments
        return Ledger(**vars(self) | changes)  # quicker than replace

    def noted(self, estimate: Estimate) -> "Ledger":
        earlier = [entry for entry in self.history if entry.n_labels < estimate.n_labels]
        return replace(self, history=(*earlier, estimate))

    def without(self, rows: set[int], n_labels: int) -> "Ledger":
        """As if ``rows`` had never been asked about, which leaves ``n_labels`` answers."""
        return replace(
            self,
            payments={row: paid for row, paid in self.payments.items() if row not in rows},
            compared=frozenset(pair for pair in self.compared if pair[0] not in rows),
            audit={row: rank for row, rank in self.audit.items() if row not in rows},
            draws={row: chance for row, chance in self.draws.items() if row not in rows},
            history=tuple(entry for entry in self.history if entry.n_labels <= n_labels),
        )
