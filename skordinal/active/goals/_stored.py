"""A goal from what a user passes, or a job has stored."""

from collections.abc import Mapping
from typing import Any

from ._best_model import BestModel
from ._certify import Certify
from ._find import Find
from ._goal import Goal
from ._measure import Measure

_KINDS = {"find": Find, "certify": Certify, "measure": Measure}


def as_goal(goal: Any) -> Goal:
    """``goal`` itself, the goal whose ``settings`` it is, or the default for None."""
    if isinstance(goal, Goal):
        return goal
    if goal is None or (isinstance(goal, Mapping) and not goal):
        return BestModel()
    if isinstance(goal, Mapping) and goal.get("kind") in _KINDS:
        return _KINDS[goal["kind"]](**{name: goal[name] for name in goal if name != "kind"})
    raise TypeError(
        f"A goal is an instance such as Find(at_least=...), Certify() or Measure(); got {goal!r}."
    )
