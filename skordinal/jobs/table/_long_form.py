"""Answers as a table with one answer a row: item, annotator, grade."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from ..._core import counted
from ...tables import Table, folded, listed, quoted, unguarded
from ..store._history import ANSWERS, OPINIONS, Event
from ..store._items import read_ids
from ..store._record import Record
from ..tasks import Task
from ..tasks._tags import add_imported
from ._update import item_names

#: The headings that are understood. The last of each is crowd-kit's.
_ITEM, _ANNOTATOR = ("item", "id", "task"), ("annotator", "rater", "worker")
_ANSWER = ("grade", "tags", "label")
#: An export says how it names its items, since ids and numbers can look alike.
_NAMED_BY, _BY_NUMBER = "named_by", "(number)"


@dataclass(frozen=True)
class ImportReport:
    """What an import of answers changes; ``str`` puts it into words.

    Attributes
    ----------
    added, replaced, unchanged : int
        The answers that were new, replaced their annotator's earlier one, or were there already.
    """

    added: int
    replaced: int
    unchanged: int

    def __str__(self) -> str:
        return (
            f"{counted(self.added, 'answer')} added, {self.replaced:,} replaced and "
            f"{self.unchanged:,} in the job already."
        )


def long_form(record: Record, task: Task) -> pd.DataFrame:
    with record.reading():
        history, id_column = record.history, record.settings.id_column
        names = item_names(record.items.table, record.items.rows, id_column)
        rows = [
            (
                names[record.items.position(event.row)],
                event.annotator,
                task.cell(event) if event.is_whole else "",
                event.kind,
                "" if event.is_whole else task.describe(event),
                history.last_seen(event).note,
                event.time,
                id_column or _BY_NUMBER,
            )
            for event in history.standing(*ANSWERS)
        ]
    columns = [
        "item",
        "annotator",
        task.heading,
        "kind",
        "partial_answer",
        "note",
        "time",
        _NAMED_BY,
    ]
    return pd.DataFrame(rows, columns=columns, dtype=str)


def import_answers(
    record: Record, task: Task, table: Table, id_column: str | None, dry_run: bool
) -> ImportReport:
    def take_in() -> ImportReport:
        given = None if id_column is None else record.items.table.column(id_column)
        new = _read(record, task, table, _naming_column(record, table, given))
        events, history = [], record.history
        for event in new:
            earlier = history.at(event.row, *OPINIONS)
            own = [each for each in earlier if folded(each.annotator) == folded(event.annotator)]
            if event.kind == "settle":
                own = history.at(event.row, "settle")
            if not (own and own[-1].says_the_same(event)):
                events.append(event._replace(replaces=own[-1].id if own else None))
        if not dry_run:
            add_imported(record, events)
            record.save_settings({"id_column": given or record.settings.id_column})
        replaced = sum(event.replaces is not None for event in events)
        return ImportReport(len(events) - replaced, replaced, len(new) - len(events))

    if not dry_run:
        return record.write(take_in)
    with record.reading():
        return take_in()


def _naming_column(record: Record, table: Table, given: str | None) -> str | None:
    """The job's column by which a table of answers names its items; None for their numbers."""
    own, stated = record.items.table, set(table.cells.get(_NAMED_BY, ())) - {""}
    if given is not None:
        read_ids(own, given)
    if len(stated) > 1:
        raise ValueError(
            f"{table.name} names its items in several ways: {listed(sorted(stated))}. "
            "Import each part on its own."
        )
    if not stated:
        return given or record.settings.id_column
    if (name := stated.pop()) == _BY_NUMBER:
        return None
    return given or (name if name in own.cells else record.settings.id_column or own.column(name))


def _read(record: Record, task: Task, table: Table, id_column: str | None) -> list[Event]:
    item = _heading(table, task, [*_ITEM[:1], *filter(None, [id_column]), *_ITEM[1:]])
    items = [unguarded(cell.strip()) for cell in table.cells[item]]
    annotators = table.cells[_heading(table, task, _ANNOTATOR)].tolist()
    notes = table.cells["note"].tolist() if "note" in table.cells else [""] * len(table)
    names = map(unguarded, item_names(record.items.table, record.items.rows, id_column))
    row_of = dict(zip(names, record.items.rows.tolist(), strict=True))
    kinds = table.cells["kind"].tolist() if "kind" in table.cells else [""] * len(table)
    found = task.imported(table, _heading(table, task, [task.heading, *_ANSWER]), record.settings)
    if unknown := [each.row for each in found if items[each.row] not in row_of]:
        places = listed((f"{quoted(items[at])} in row {table.lines[at]}" for at in unknown), 5)
        cure = (
            f"Items are named by the job's column {quoted(id_column)}."
            if id_column
            else "Items are numbered from 1, unless `id_column=` names a column of the job."
        )
        raise ValueError(f"{table.name}: the job has no item {places}. {cure}")
    answers: dict[tuple[int, str | None], Event] = {}
    for each in found:
        at, name = each.row, record.history.spelling(annotators[each.row])
        event = each._replace(row=row_of[items[at]], annotator=name, note=notes[at].strip())
        if is_settlement := kinds[at] == "settle":
            event = event._replace(kind="settle")
        whose = None if is_settlement else folded(name)
        if not answers.setdefault((event.row, whose), event).says_the_same(event):
            raise ValueError(
                f"{table.name}, row {table.lines[at]}: {quoted(name)} has already given item "
                f"{quoted(items[at])} another answer. Keep one of the two."
            )
    return list(answers.values())


def _heading(table: Table, task: Task, names: Sequence[str]) -> str:
    headings = {folded(heading): heading for heading in table.cells}
    for name in map(folded, names):
        if name in headings:
            return headings[name]
    raise ValueError(
        f"{table.name} has no column {quoted(names[0])}. A table of answers has the columns item, "
        f"annotator and {task.heading}; this has {listed(map(quoted, table.cells))}."
    )
