"""What people's answers come to, item by item."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from ...tables import folded
from .._history import Event

Tags = tuple[str, ...]


def keys(tags: Iterable[str] | None) -> frozenset[str]:
    return frozenset(map(folded, tags or ()))


def opinions(answers: Iterable[Event]) -> dict[int, dict[str, Event]]:
    """For each row, each person's latest answer."""
    found: dict[int, dict[str, Event]] = defaultdict(dict)
    for event in answers:
        found[event.row][event.annotator] = event
    return found


def verdicts(answers: list[Event]) -> dict[int, Tags]:
    """Each row's settlement, or else the tags that at least half of its annotators gave."""
    found = {}
    for row, given in opinions(event for event in answers if event.kind != "settle").items():
        tags = [tag for event in given.values() for tag in event.tags or ()]
        if len(given) > 1:
            votes = Counter(map(folded, tags))
            spelt = {folded(tag): tag for tag in tags}
            tags = sorted(spelt[key] for key, count in votes.items() if 2 * count >= len(given))
        found[row] = tuple(tags)
    return found | {event.row: event.tags or () for event in answers if event.kind == "settle"}
