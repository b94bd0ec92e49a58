"""How a table writes its numbers and dates, which depends on where it was saved."""

from collections.abc import Collection, Container, Iterable, Mapping
from dataclasses import dataclass, field, replace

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

    def among(self, names: Container[str]) -> "Habits":
        """Only what these columns' numbers show."""
        return Habits({name: mark for name, mark in self.decimals.items() if name in names})

    def completed(self, later: "Habits") -> "Habits":
        """Add what later rows show about the columns still in doubt."""
        return Habits(
            later.decimals | self.decimals,
            later.day_first | self.day_first,
            later.units | self.units,
        )

    def spread(self, kinds: Mapping[str, str], first_decimal: str | None) -> "Habits":
        """If the decimal mark is not the first table's, take it for the columns in doubt too."""
        mark = self.usual_decimal
        if mark is None or mark == first_decimal:
            return self
        numbers = (name for name, kind in kinds.items() if kind == "number")
        return replace(self, decimals=dict.fromkeys(numbers, mark) | self.decimals)
