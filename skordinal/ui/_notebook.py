"""Answering by hand in a notebook, or at Python's prompt."""

import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from .._core import printable
from ..active import OrdinalLearner
from ..jobs import Job, Session, session_of
from ..tables import Table, folded
from ._figures import templates
from ._keys import grade_keys, spelt_keys
from ._pictures import inline
from .terminal._screen import Screen
from .terminal._terminal import Terminal

_PICTURE_PIXELS = 900


def answer_by_hand(source: Job | OrdinalLearner, items: Any = None, *, annotator: str = "") -> None:
    """Show items one by one and take your answers, until you type ``q`` or interrupt the cell.

    Type a grade's key or its name, then Enter. Nothing but ``input`` is used, so it works in any
    notebook and at Python's prompt.

    Parameters
    ----------
    source : Job or OrdinalLearner
        A job saves each answer in its file, and offers all that the terminal does. A learner is
        taught each answer, and offers skipping and undoing.
    items : DataFrame, default=None
        For a learner: what to show, a row for each of its rows.
    annotator : str, default=""
        Who is answering.

    Examples
    --------
    >>> import io, pandas as pd
    >>> from skordinal import OrdinalLearner, answer_by_hand
    >>> getfixture("monkeypatch").setattr("sys.stdin", io.StringIO("large\\nq\\n"))
    >>> frame = pd.DataFrame({"weight": [3, 90, 40, 7]})
    >>> learner = OrdinalLearner(frame, order=["small", "large"])
    >>> answer_by_hand(learner, frame)  # doctest: +ELLIPSIS
    <BLANKLINE>
    ...
    >>> learner.n_labels_
    1
    """
    screen = _Cell() if _is_in_kernel() else Screen(_print)
    if isinstance(source, OrdinalLearner):
        if items is None:
            raise ValueError("Pass the learner's rows too, as in answer_by_hand(learner, frame).")
        if len(items) != (n_rows := len(source.predict())):
            raise ValueError(f"`items=` has {len(items):,} rows, and the learner {n_rows:,}.")
        _teach(source, Table.from_frame(items), annotator or None, screen)
    elif not isinstance(source, Job):
        raise TypeError(f"Expected a Job or an OrdinalLearner; got {type(source).__name__}.")
    elif items is not None:
        raise ValueError("A job shows its own table. Leave `items=` out.")
    elif unsaved := Terminal(session_of(source), annotator, _typed(), screen).run():
        raise OSError(f"These answers were not saved: {'; '.join(unsaved)}.")


def _teach(learner: OrdinalLearner, table: Table, annotator: str | None, screen: Screen) -> None:
    grades = list(learner._predictor().scale.grades)
    names = list(map(str, grades))
    keys, spelt, replies = grade_keys(names), spelt_keys(names), _typed()
    menu = dict(zip(keys, names, strict=True)) | {"s": "skip", "u": "undo", "q": "quit"}
    states: dict[int, dict[str, Any]] = {}  # The learner as it was before each row's answer.
    while questions := learner.ask(exclude=list(states), annotator=annotator):
        row, chance = questions[0].row, questions[0].chance
        screen.clear()
        screen.say(learner.estimate_error().text)
        screen.say(learner.advice().text)
        screen.say(f"== The row at position {row}")
        screen.row(table.shown(row))
        screen.menu(menu)
        while (key := spelt.get(line := folded(next(replies, "q")), line)) not in menu:
            screen.say(f"'{line}' is not an answer here. Type one of: {' '.join(menu)}")
        if key == "q":
            return
        if key != "u":
            states[row] = learner.get_state()
        elif states:
            learner.set_state(states.popitem()[1])
        if key in keys:
            learner.teach(row, grades[keys.index(key)], annotator=annotator, chance=chance)
    screen.say("No row is left to grade.")


class _Cell(Screen):
    """A notebook cell's output, which holds one question at a time."""

    def __init__(self) -> None:
        super().__init__(self._print)
        self._kept: list[str] = []

    def _print(self, line: str) -> None:
        self._kept.append(line)
        _print(line)

    def menu(self, entries: Mapping[str, str]) -> None:
        super().menu(entries)
        self._kept.clear()

    def clear(self) -> None:
        """What was said since the last question, such as its receipt, stays on show."""
        from IPython.display import clear_output

        clear_output(wait=True)
        for line in self._kept:
            _print(line)

    def item(self, session: Session, row: int) -> None:
        item = session.item(row)
        cells = {session.title(name): cell for name, cell in item.cells.items()}
        self._card(cells, inline(session.picture(row), _PICTURE_PIXELS), item.picture_problem)

    def row(self, cells: Mapping[str, str]) -> None:
        self._card(cells, None, None)

    def _card(self, cells: Mapping[str, str], picture: str | None, problem: str | None) -> None:
        from IPython.display import display

        page = templates().get_template("item.html")
        plain = "\n".join(f"{name}: {cell}" for name, cell in cells.items())
        html = page.render(cells=cells, picture=picture, problem=problem)
        display({"text/html": html, "text/plain": plain}, raw=True)


def _is_in_kernel() -> bool:
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")


def _typed() -> Iterator[str]:
    with suppress(EOFError, KeyboardInterrupt):
        while True:
            yield input("> ")


def _print(line: str) -> None:
    print(printable(line), flush=True)
