"""How a table writes its numbers and dates, which depends on where it was saved."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from ._choices import are_coded_choices
from ._column import Column
from ._dates import day_comes_first


@dataclass(frozen=True)
class Habits:
    """For each column that shows them: the decimal mark, if the day comes first, and the unit."""

    decimals: dict[str, str] = field(default_factory=dict)
    day_first: dict[str, bool] = field(default_factory=dict)
    units: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, numbers: Collection[Column], dates: Iterable[Column] = ()) -> "Habits":
        decimals = {
            column.name: column.decimal
            for column in numbers
            if column.decimal and are_coded_choices(column.sample) is False
        }
        orders = {column.name: day_comes_first(column) for column in dates}
        day_first = {name: order for name, order in orders.items() if order is not None}
        units = {column.name: column.unit for column in numbers if column.unit}
        return cls(decimals, day_first, units)

    @property
    def usual_decimal(self) -> str | None:
        """The mark of most of the columns that show one."""
        marks = list(self.decimals.values())
        return max(".,", key=marks.count) if marks else None

    @property
    def usual_day_first(self) -> bool | None:
        """The order of the columns that show one, if they agree."""
        orders = set(self.day_first.values())
        return orders.pop() if len(orders) == 1 else None

    def completed(self, later: "Habits") -> "Habits":
        """Add what later rows show about the columns still in doubt."""
        return Habits(
            later.decimals | self.decimals,
            later.day_first | self.day_first,
            later.units | self.units,
        )

    def spread(self, encoders: Mapping[str, Any], first_decimal: str | None) -> "Habits":
        """Where a habit is not the first table's, take it for the columns in doubt too."""
        decimals, day_first = self.decimals, self.day_first
        if (mark := self.usual_decimal) not in (None, first_decimal):
            decimals = dict.fromkeys(encoders, str(mark)) | decimals
        if (order := self.usual_day_first) is not None:
            first = {name: each.day_first for name, each in encoders.items() if each.kind == "date"}
            has_turned = any(first.get(name) == (not order) for name in day_first)
            open_to_it = [name for name in first if has_turned or first[name] is None]
            day_first = dict.fromkeys(open_to_it, order) | day_first
        return Habits(decimals, day_first, self.units)
