"""The options that set a goal."""

import argparse
from typing import Any

from .. import tables

#: For each goal, the option that sets it and those that go with it.
_OPTIONS = {
    "find": ("recall",),
    "find_at_most": ("recall",),
    "max_wrong": ("within",),
    "measure": ("width",),
}
PARAMETERS = {"at_least": "--find", "at_most": "--find-at-most", "wrong": "--max-wrong"}


def add_goal_options(parser: argparse.ArgumentParser, *, is_stored: bool = False) -> None:
    """A command whose goal ``is_stored`` can also drop it, and has no other use for --by."""
    group = parser.add_argument_group("a goal, which chooses the rows and says when to stop")
    goal, add = group.add_mutually_exclusive_group().add_argument, group.add_argument
    goal(
        "--find",
        metavar="GRADE",
        help="find the rows with this grade or a higher one; if it is the lowest grade, find just "
        "the rows that have it",
    )
    goal("--find-at-most", metavar="GRADE", help="find the rows with this grade or a lower one")
    add(
        "--recall",
        metavar="SHARE",
        type=share,
        help="the share of those rows to find (default: 0.9)",
    )
    goal(
        "--max-wrong",
        metavar="SHARE",
        type=share,
        help="certify that at most this share of all rows ends up with a wrong grade",
    )
    add(
        "--within",
        metavar="N",
        type=int,
        help="for --max-wrong: count a row as right if it is at most N grades off (default: 0)",
    )
    goal(
        "--measure",
        action="store_true",
        default=None,
        help="estimate the mean grade and the share of each grade",
    )
    add(
        "--width",
        type=float,
        help="for --measure: how wide a mean's interval may be (default: a tenth of the scale)",
    )
    add(
        "--level",
        metavar="SHARE",
        type=share,
        help="the probability with which the goal's promise holds (default: 0.9)",
    )
    if is_stored:
        add("--by", metavar="COLUMN", help="for --measure: compare the groups in this column")
        goal(
            "--no-goal", action="store_true", help="drop the job's goal, and aim at the best model"
        )


def share(text: str) -> float:
    return float(text[:-1]) / 100 if text.endswith("%") else float(text)


def goal_settings(arguments: argparse.Namespace, grades: list[str]) -> dict[str, Any] | None:
    """The goal as a learner or a job takes it, or None if the options say nothing of one."""
    given = {name: value for name, value in vars(arguments).items() if value is not None}
    chosen = next((name for name in _OPTIONS if name in given), None)
    own = [*_OPTIONS[chosen], "level"] if chosen else []
    for name in given.keys() & {"recall", "within", "width", "level"} - set(own):
        mains = [main for main in _OPTIONS if name in _OPTIONS[main]] or list(_OPTIONS)
        flags = " or ".join("--" + main.replace("_", "-") for main in mains)
        raise ValueError(f"--{name} goes with {flags}. Give that too.")
    if "no_goal" in given and "by" in given and chosen != "measure":
        raise ValueError("--by goes with --measure. Give that too.")
    settings = {name: given[name] for name in own if name in given}
    if chosen == "measure":
        return settings | {"kind": "measure", "by": arguments.by}
    if chosen == "max_wrong":
        return settings | {"kind": "certify", "wrong": arguments.max_wrong}
    if chosen:
        is_low = chosen == "find_at_most" or [tables.folded(given[chosen])] == [
            *map(tables.folded, grades[:1])
        ]
        return settings | {"kind": "find", "at_most" if is_low else "at_least": given[chosen]}
    return {} if given.get("no_goal") else None
