"""Answers that are sets of tags. What takes the record needs its lock."""

from collections import Counter
from collections.abc import Collection, Iterable
from typing import Any

from ...answers import Agreement, Log, TagVerdict, resolve_tags, tag_agreement
from ...tables import GAPS, Table, TagColumns, folded, listed, quoted, sorted_tags, tag_cell
from .._progress import Outcome
from .._settings import Settings
from ..people._turns import Reply
from ..store._history import ANSWERS, Event
from ..store._record import Record

_NO_TAGS = "no tags"
_LONGEST_TAG = 100
_MOST_IN_ANSWER = 200
_OF_GRADES = (
    "goal",
    *("comparison_price", "second_opinions", "trusted", "target_error", "error_cost"),
    *("rises_with", "falls_with", "picture_model", "judge"),
)


class TagTask:
    #: What people do to an item, what it then is, and the heading of a column of answers.
    verb, done, heading = "tag", "tagged", "tags"

    def __init__(self, settings: Settings) -> None:
        if settings.grades:
            raise ValueError("A job has `order=` or `tags=`, not both.")
        for name in _OF_GRADES:
            if getattr(settings, name):
                raise ValueError(f"`{name}=` is for a job of grades. Leave it out.")
        self._separator = settings.tag_separator

    def imported(self, table: Table, column: str, settings: Settings) -> list[Event]:
        """The answers that a column holds, with positions in ``table`` for rows."""
        known, events = _checked(settings.tags), []
        layout = TagColumns.find(table, column, self._separator)
        layout = layout.settled(table, [*known, *[_NO_TAGS] * (column != settings.target)])
        for row, tags in enumerate(layout.read(table)):
            if tags is None:
                continue
            try:
                spelt = _spelt([tag for tag in tags if folded(tag) != _NO_TAGS], known, settings)
            except ValueError as error:
                raise ValueError(f"{table.name}, row {table.lines[row]}: {error}") from None
            known |= _checked(spelt)
            events.append(Event("import", row, tags=spelt))
        return events

    def reply(self, answer: Any, highest: Any = None) -> Reply:
        """An answer as a Python program gives it."""
        if highest is not None:
            raise ValueError("Give an item's tags as one list. A range is for a job of grades.")
        return Reply(tags=answer)

    def said(self, record: Record, row: int, reply: Reply) -> Event:
        tags = reply.tags
        if isinstance(tags, str) or not isinstance(tags, Collection) or len(tags) > _MOST_IN_ANSWER:
            raise ValueError(f"An answer in this job is a list of up to {_MOST_IN_ANSWER} tags.")
        return Event("grade", row, tags=_spelt(tags, spellings(record), record.settings))

    def describe(self, event: Event) -> str:
        if not event.tags:
            return "skipped" if event.tags is None else _NO_TAGS
        return "; ".join(f"“{tag}”" if ";" in tag else tag for tag in sorted_tags(event.tags))

    def cell(self, event: Event) -> str:
        """A whole answer as ``imported`` reads it back."""
        cell = tag_cell(tags := sorted_tags(event.tags or ()), self._separator or ";")
        return self.describe(event) if not tags or cell == ";".join(tags) else cell

    def names_in(self, event: Event) -> list[str]:
        """The folded tags of an answer."""
        return list(map(folded, event.tags or ()))

    def outcome(self, record: Record) -> Outcome:
        found, rows = verdicts(record), record.items.rows
        uses = Counter(tag for verdict in found.values() for tag in verdict.tags)
        gaps = sorted((-each.gap, int(rows[at])) for at, each in found.items() if each.disputed)
        tally = {tag: uses[key] for key, tag in spellings(record).items()}
        return Outcome(len(found), tally, [row for _, row in gaps])

    def agreement(self, log: Log, level: float) -> Agreement | None:
        return tag_agreement(log, level)


def verdicts(record: Record) -> dict[int, TagVerdict]:
    replay = record.replay
    return replay.derived("verdicts", lambda: resolve_tags(replay.log))


def spellings(record: Record) -> dict[str, str]:
    """The tags on offer by their folded forms: those listed, and then those that answers added."""

    def find() -> dict[str, str]:
        answers = record.history.standing(*ANSWERS)
        given = dict.fromkeys(tag for event in answers for tag in event.tags or ())
        return _checked([*record.settings.tags, *given])

    return record.replay.derived(("tags", *record.settings.tags), find)


def with_tags(settings: Settings, tags: Iterable[str], last_id: int) -> dict[str, Any]:
    """The settings that list these tags too. Answers up to ``last_id`` say nothing of new ones."""
    known = _checked(settings.tags)
    new = {key: tag for key, tag in _checked(tags).items() if key not in known}
    added = settings.tags_added | dict.fromkeys(new if last_id else (), last_id)
    return {"tags": [*settings.tags, *new.values()], "tags_added": added} if new else {}


def by_use(events: Iterable[Event]) -> list[str]:
    return [tag for tag, _ in Counter(t for e in events for t in e.tags or ()).most_common()]


def add_imported(record: Record, events: list[Event]) -> None:
    """Add answers that came together, so that each was offered the tags of the others."""
    record.save_settings(with_tags(record.settings, by_use(events), record.history.last_id))
    record.add(events)


def rename_tag(record: Record, old: str, new: str) -> str:
    """Inside the record's ``write``. Returns what was done, in words."""
    settings, known = record.settings, spellings(record)
    if (key := folded(str(old))) not in known:
        names = listed(known.values()) or "none"
        raise ValueError(f"This job has no tag {quoted(str(old))}. Its tags: {names}.")
    [(new_key, name)] = _checked([new]).items()
    is_merged = new_key != key and new_key in known
    name = known[new_key] if is_merged else name
    tags = _checked(name if folded(tag) == key else tag for tag in settings.tags)
    added = dict(settings.tags_added)
    if listings := [added.pop(k, 0) for k in {key, new_key} & _checked(settings.tags).keys()]:
        added[new_key] = min(listings)
    described = {tag: text for tag, text in settings.descriptions.items() if folded(tag) != key}
    if text := settings.descriptions.get(known[key]):
        described.setdefault(name, text)
    renamed = [*settings.renamed, [record.history.last_id, known[key], name]]
    record.save_settings(
        {
            "tags": list(tags.values()),
            "tags_added": added,
            "descriptions": described,
            "renamed": renamed,
        }
    )
    if is_merged:
        return f"Merged the tag {quoted(known[key])} into {quoted(name)}."
    return f"Renamed the tag {quoted(known[key])} to {quoted(name)}."


def _spelt(tags: Iterable[Any], known: dict[str, str], settings: Settings) -> tuple[str, ...]:
    """A tag that has been renamed may still be on a screen or in the table."""
    found = _checked(tags)
    for _, old, new in settings.renamed:
        if folded(old) in found.keys() - known.keys():
            del found[folded(old)]
            found[folded(new)] = new
    return tuple(sorted_tags(known.get(key, tag) for key, tag in found.items()))


def _checked(tags: Iterable[Any]) -> dict[str, str]:
    """The tags by their folded form."""
    found: dict[str, str] = {}
    for tag in tags:
        name = " ".join(str(tag).split())
        is_text = isinstance(tag, str | int) and name.isprintable() and len(name) <= _LONGEST_TAG
        if not is_text or (key := folded(name)) in GAPS or key == _NO_TAGS:
            raise ValueError(
                f"{quoted(name)} cannot be a tag. A tag is a name of at most {_LONGEST_TAG} "
                "printable characters, and not one that stands for a blank."
            )
        found.setdefault(key, name)
    return found
