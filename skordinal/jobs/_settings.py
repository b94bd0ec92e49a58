"""What was chosen for a job."""

import math
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from numbers import Integral, Real
from typing import Any, Self

import numpy as np

from ..active import as_goal
from ..tables import Table, folded, listed, quoted

#: The parameters of ``Job.create`` whose settings are stored under other names.
_STORED_AS = {"order": "grades", "picture_column": "image_column", "random_state": "seed"}
_PARAMETER = {setting: parameter for parameter, setting in _STORED_AS.items()}
#: The settings on which the answers rest. The others may change at any time.
_FIXED = ("grades", "tag_separator", "target", "ignore", "image_column", "price_column", "seed")
#: Those that the job itself sets.
_OWN = ("task", "later_columns", "tags_added", "renamed")
_ONE_COLUMN = ("target", "image_column", "price_column", "id_column")
_COLUMNS = ("ignore", "show", "rises_with", "falls_with")
_AMOUNTS = ("comparison_price", "budget", "target_error", "error_cost", "overlap")
_MODELS = ("text_model", "picture_model", "judge", "question", "judge_url")
_LONGEST_TEXT = 10_000
#: Where an export puts people's answers if the job has no target.
GIVEN = {"grades": "given_grade", "tags": "given_tags"}


@dataclass(frozen=True, kw_only=True)
class Settings:
    """``Job.create`` describes the fields. An amount of 0 is off."""

    task: str = "grades"
    grades: list[str] = field(default_factory=list)
    tags: list[str] = field(default_factory=list)
    #: For each tag that was listed after the start, by its folded form, the last event before.
    tags_added: dict[str, int] = field(default_factory=dict)
    #: Each renaming of a tag: the last event before it, the old name and the new.
    renamed: list[list[Any]] = field(default_factory=list)
    tag_separator: str | None = None
    target: str | None = None
    ignore: list[str] = field(default_factory=list)
    image_column: str | None = None
    price_column: str | None = None
    id_column: str | None = None
    #: The columns that came with an update. They are kept, but not learnt from.
    later_columns: list[str] = field(default_factory=list)
    seed: int = 0
    kinds: dict[str, str] = field(default_factory=dict)
    rises_with: list[str] = field(default_factory=list)
    falls_with: list[str] = field(default_factory=list)
    text_model: str | None = None
    picture_model: str | None = None
    judge: str | None = None
    question: str | None = None
    judge_url: str | None = None
    trusted: list[str] = field(default_factory=list)
    show: list[str] = field(default_factory=list)
    instructions: str = ""
    descriptions: dict[str, str] = field(default_factory=dict)
    comparison_price: float = 0
    second_opinions: bool = False
    overlap: float = 0
    budget: float = 0
    target_error: float = 0
    error_cost: float = 0
    #: As ``Goal.settings`` gives it.
    goal: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def among(cls, stored: Mapping[str, Any]) -> Self:
        return cls(**{each.name: stored[each.name] for each in fields(cls) if each.name in stored})

    @property
    def unlearnt(self) -> list[str]:
        """The columns that are not features."""
        single = filter(None, [self.target, self.image_column, self.price_column])
        return [*self.ignore, *single, *self.later_columns]

    @property
    def models(self) -> dict[str, str]:
        """The settings for pretrained models, as they were given."""
        return {name: getattr(self, name) for name in _MODELS if getattr(self, name)}

    @property
    def for_features(self) -> list[Any]:
        """The settings that may change, and with them the features."""
        return [self.kinds, self.rises_with, self.falls_with, self.models, self.id_column]

    def answer_column(self, table: Table) -> str:
        """Where an export of the job's table puts people's answers. No other column is touched."""
        if self.target is not None:
            return self.target
        name = GIVEN[self.task]
        while name in table.cells and name not in self.later_columns:
            name += "_"
        return name


def checked(given: Mapping[str, Any], table: Table, old: Settings) -> dict[str, Any]:
    """Parameters as they are stored, with columns and grades in the job's own spelling."""
    known = {_PARAMETER.get(f.name, f.name) for f in fields(Settings) if f.name not in _OWN}
    if unknown := given.keys() - known:
        raise TypeError(f"A job has no setting {min(unknown)!r}.")
    settings = {_STORED_AS.get(name, name): value for name, value in given.items()}
    for name, value in settings.items():
        parameter = f"`{_PARAMETER.get(name, name)}=`"
        if name in _ONE_COLUMN and value is not None:
            settings[name] = table.column(str(value))
        elif name in _COLUMNS:
            settings[name] = list(dict.fromkeys(map(table.column, _texts(value))))
        elif name in ("grades", "tags", "trusted"):
            settings[name] = _texts(value)
        elif name == "kinds":
            if not isinstance(value, Mapping | None):
                raise ValueError(f"{parameter} must be a dictionary of columns and their kinds.")
            settings[name] = {table.column(str(c)): kind for c, kind in (value or {}).items()}
        elif name in _AMOUNTS:
            settings[name] = _amount(parameter, value or 0, 1 if name == "overlap" else math.inf)
        elif name == "seed":
            if not isinstance(value, Integral) or int(value) < 0:
                raise ValueError(f"{parameter} must be a whole number from 0.")
            settings[name] = int(value)
        elif name == "goal":
            settings[name] = _goal(value, table)
        elif name == "second_opinions":
            settings[name] = bool(value)
        elif name in _MODELS and value is not None:
            text = os.fspath(value) if isinstance(value, os.PathLike) else value
            settings[name] = checked_text(parameter, text) or None
        elif name == "instructions":
            settings[name] = checked_text("The instructions", value)
    if given.get("tags") is not None:
        settings["task"] = "tags"
    if "descriptions" in settings:
        settings["descriptions"] = _descriptions(given["descriptions"], replace(old, **settings))
    return settings


def changed(settings: Settings, changes: Mapping[str, Any]) -> Settings:
    for name in _FIXED:
        value = getattr(settings, name)
        if changes.get(name, value) != value:
            typed = ",".join(value) if isinstance(value, list) else value
            raise ValueError(
                f"`{_PARAMETER.get(name, name)}=` cannot change once a job has started, and here "
                f"it is {'not set' if typed in ('', None) else typed}. "
                "Leave it out, or start another job."
            )
    return replace(settings, **changes)


def checked_text(what: str, text: object) -> str:
    if not isinstance(text, str) or len(text) > _LONGEST_TEXT or "\0" in text:
        raise ValueError(f"{what} must be text of at most {_LONGEST_TEXT:,} characters.")
    return text.strip().encode(errors="replace").decode()


def _goal(value: Any, table: Table) -> dict[str, Any]:
    """With its grade as text and its column in the table's spelling, fit for JSON."""
    goal = as_goal(value).settings()
    if np.ndim(goal.get("by", "")):
        raise ValueError("In a job, `by=` names a column of the table.")
    for name, given in goal.items():
        if given is not None and name in ("by", "at_least", "at_most"):
            goal[name] = table.column(str(given)) if name == "by" else str(given)
        elif isinstance(given, np.generic):
            goal[name] = given.item()
    return goal


def _texts(value: Any) -> list[str]:
    is_many = isinstance(value, Iterable) and not isinstance(value, str)
    return [] if value is None else list(map(str, value if is_many else [value]))


def _amount(parameter: str, value: object, most: float) -> float:
    if not isinstance(value, Real) or not 0 <= float(value) <= most or math.isinf(value):
        span = "from 0" if math.isinf(most) else f"from 0 to {most:g}"
        raise ValueError(f"{parameter} must be a number {span}, such as 0.25; got {value!r}.")
    return float(value)


def _descriptions(given: object, settings: Settings) -> dict[str, str]:
    """Tags come and go with the answers, so any name may be described as one."""
    if not isinstance(given, Mapping):
        raise ValueError("`descriptions=` must give a text for each of some grades or tags.")
    spelling = {folded(name): name for name in settings.grades or settings.tags}
    described = {}
    for name, text in zip(map(str, given), given.values(), strict=True):
        if settings.grades and folded(name) not in spelling:
            raise ValueError(
                f"There is no grade {quoted(name)} to describe. "
                f"The grades are {listed(settings.grades)}."
            )
        described[spelling.get(folded(name), name.strip())] = checked_text("A description", text)
    return described
