"""What was chosen for a job."""

from dataclasses import dataclass, field

#: The settings on which the answers or the model rest. The others may change on resuming.
FIXED = ("grades", "target", "ignore", "image_column", "price_column", "seed")


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Each field is the option of ``skordinal label`` with that name. An amount of 0 is off."""

    grades: list[str]
    target: str | None = None
    ignore: list[str] = field(default_factory=list)
    image_column: str | None = None
    price_column: str | None = None
    seed: int = 0
    show: list[str] = field(default_factory=list)
    comparison_price: float = 0
    second_opinions: bool = False
    budget: float = 0
    target_error: float = 0
    error_cost: float = 0

    @property
    def unlearnt(self) -> list[str]:
        """The columns that are not features."""
        return [*self.ignore, *filter(None, [self.target, self.image_column, self.price_column])]
