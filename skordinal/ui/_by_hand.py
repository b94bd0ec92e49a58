"""Answering by hand: in a terminal, in a notebook or at Python's prompt."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from .._core import require
from ..active import OrdinalLearner
from ..jobs import Job, annotator_name
from ..tables import Table
from ._notebook import Cell, is_in_kernel
from .terminal._input import Keyboard, Lines
from .terminal._job_loop import JobLoop
from .terminal._learner_loop import LearnerLoop
from .terminal._screen import Screen


def answer_by_hand(
    source: Job | OrdinalLearner, items: Any = None, *, annotator: str = "", keys: bool = False
) -> None:
    """Show items one by one and take your answers, until you type ``q`` or interrupt the cell.

    Type a grade's key or its name, then Enter. Nothing but ``input`` is used, so it works in any
    notebook and at Python's prompt.

    Parameters
    ----------
    source : Job or OrdinalLearner
        A job saves each answer in its file, and offers all that the terminal does. A learner is
        taught each answer, and offers skipping and undoing.
    items : DataFrame, default=None
        The table to show if ``source`` is a learner, with its rows in the order of the pool.
    annotator : str, default=""
        Who is answering.
    keys : bool, default=False
        Whether to read input as ``skordinal label`` does. At a terminal it then takes single keys
        without Enter, which needs the ``terminal`` extra. From a pipe it reads whole lines.

    Raises
    ------
    OSError
        At the end, if some of a job's answers could not be saved. It names them.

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
    _check(source, items)
    screen, annotator = Cell() if is_in_kernel() else Screen(), annotator_name(annotator)
    with _replies(keys) as replies:
        if isinstance(source, OrdinalLearner):
            LearnerLoop(source, Table.from_frame(items), annotator, replies, screen).run()
            return
        if isinstance(replies, Keyboard):
            source.hurry()
        JobLoop(source, annotator, replies, screen).run()


def _check(source: object, items: Any) -> None:
    if isinstance(source, Job):
        if items is not None:
            raise ValueError("A job shows its own table. Leave `items=` out.")
    elif not isinstance(source, OrdinalLearner):
        raise TypeError(f"Expected a Job or an OrdinalLearner; got {type(source).__name__}.")
    elif items is None:
        raise ValueError("Pass the learner's rows too, as in answer_by_hand(learner, frame).")
    elif len(items) != (n_rows := len(source.predict())):
        raise ValueError(f"`items=` has {len(items):,} rows, and the learner {n_rows:,}.")


@contextmanager
def _replies(keys: bool) -> Iterator[Lines]:
    if keys and sys.stdin.isatty():
        require("prompt_toolkit", "terminal")
        from .terminal._presses import presses

        with presses() as pressed:
            yield Keyboard(pressed)
    else:
        yield Lines(sys.stdin if keys else _prompted())


def _prompted() -> Iterator[str]:
    with suppress(EOFError, KeyboardInterrupt):
        while True:
            yield input("> ")
