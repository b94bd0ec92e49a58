"""A job at work: all that a front end needs."""

import secrets
import zlib
from contextlib import suppress
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from ..tables import Table, check_output, write_table
from . import _display, _invitations
from ._figures import LEVEL, Agreement, Insights, Progress, Team, counts
from ._history import OPINIONS
from ._long_form import long_form
from ._offer import Asker, Offer
from ._planner import Planner
from ._record import Record
from ._review import Desk
from ._settings import Settings, checked_text
from ._setup import task_of
from ._turns import logged

_LONGEST_PLACE = 100


class Session:
    """Any number of threads may use a session, and any number of processes its job."""

    def __init__(self, record: Record) -> None:
        self.record, self.task = record, task_of(record.settings)
        self.id, self.signing_key = record.id, record.signing_key
        self.planner = Planner(record, self.task)
        self._here = f"process/{secrets.token_hex(8)}/"
        self._team: tuple[Any, Team] | None = None

    def close(self) -> None:
        def release() -> None:
            for claim in self.record.claims.all():
                if claim.holder.startswith(self._here):
                    self.record.claims.release(claim.holder)

        try:
            self.planner.close()
            if any(claim.holder.startswith(self._here) for claim in self.record.claims.all()):
                # They lapse by themselves.
                with suppress(OSError, ValueError):
                    self.record.write(release)
        finally:
            self.record.store.close()

    def hurry(self, patience: float = 0.15) -> None:
        """A person is waiting: from now on, wait at most so many seconds for the model."""
        self.planner.patience = patience

    @property
    def settings(self) -> Settings:
        return self.record.glance().settings

    @property
    def version(self) -> str:
        """Changes with every event, update and setting."""
        record = self.record.glance()
        settings = zlib.crc32(ascii(record.settings).encode())
        return f"{record.history.last_id}-{record.items.revision}-{settings}"

    @property
    def table(self) -> Table:
        return self.record.glance().items.table

    @property
    def name(self) -> str:
        return self.table.name

    @property
    def columns(self) -> list[str]:
        return _display.showable_columns(self.record.glance())

    @property
    def shown(self) -> list[str]:
        return _display.shown_columns(self.record.glance())

    def title(self, column: str) -> str:
        return self.record.items.table.title(column)

    def widths(self) -> dict[str, int]:
        """The usual length of each column's cells."""
        return self.record.items.usual_lengths

    def item(self, row: int) -> _display.Item:
        return _display.item(self.record.glance(), row)

    def picture(self, row: int) -> Path | None:
        return _display.picture(self.record, row)

    def picture_problems(self) -> list[str]:
        return _display.picture_problems(self.record)

    def desk(
        self,
        name: str = "",
        place: str | None = None,
        guest: bool = False,
        was_unnamed: bool = False,
    ) -> Desk:
        """A person's desk. ``place`` names a tab; None is this process.

        If this place has answered with no name, ``was_unnamed`` keeps those answers its own.
        """
        name = self.record.glance().history.spelling(name)
        if place is None:
            holder = self._here + name
        else:
            tab = checked_text("A place", place)[:_LONGEST_PLACE]
            holder = f"guest/{len(name)}/{name}/{tab}" if guest else f"owner/{tab}"
        names = (name, "") if name and was_unnamed and not guest else (name,)
        return Desk(
            self.record, self.task, self.planner, Asker(holder, names), guest, place is None
        )

    def progress(self, by: str | None = None) -> Progress:
        """``by`` names a column whose groups each get their own shares."""
        if by is None:
            (figures, _), behind = self.planner.measurement()
        else:
            with self.planner.model() as model:
                figures, behind = model.measure(self.table.column(by)).figures, False
        with self.record.reading():
            record = self.record
            graded, sentence, people = counts(record, self.task.done)
            awaiting = len(record.history.awaiting_audit())
            return Progress(
                **vars(replace(figures, audit=None) if awaiting else figures),
                graded=graded,
                total=len(record.items.table),
                counts=sentence,
                spent=record.history.spent(),
                awaiting_audit=awaiting,
                finished=Offer(record, self.task, None).is_finished(),
                per_grade=self.task.tally(record),
                people=people,
                behind=behind,
            )

    def fill_curve(self) -> None:
        self.planner.fill_curve()

    def insights(self) -> Insights:
        with self.planner.model() as model:
            return model.insights()

    def featuriser(self) -> Any:
        """What makes the features; the first call fits it."""
        with self.planner.model(learnt=False) as model:
            return model.featuriser

    def team(self) -> Team:
        state, known = self.planner.state(), self._team
        if known is None or known[0] != state:
            with self.planner.model() as model:
                annotators = model.annotators()
            self._team = known = state, Team(annotators, self.agreement())
        return known[1]

    def agreement(self, level: float = 0.95) -> Agreement | None:
        with self.record.reading():
            answers = self.record.history.standing(*OPINIONS)
        # An answer given with another's on screen is no independent one.
        return self.task.agreement([each for each in answers if each.about is None], level)

    def log(self) -> list[str]:
        """Every event, withdrawn ones too, a line each."""
        with self.record.reading():
            return [logged(self.task, event) for event in self.record.history.events.values()]

    def result_name(self, suffix: str) -> str:
        # Not "-graded": that is the name of a graded spreadsheet, into which people type.
        return f"{Path(self.name).stem}-result.{suffix.lstrip('.')}"

    def results(self, level: float = LEVEL, probabilities: bool = False) -> pd.DataFrame:
        with self.planner.model() as model:
            return model.results(level, probabilities)

    def export(
        self, path: str | PathLike[str], probabilities: bool = False, level: float = LEVEL
    ) -> pd.DataFrame:
        check_output(path, [self.record.path])
        with self.planner.model() as model:
            frame, table = model.results(level, probabilities), model.items.table
        write_table(path, frame, like=table)
        return frame

    def export_answers(self, path: str | PathLike[str]) -> pd.DataFrame:
        check_output(path, [self.record.path])
        write_table(path, frame := long_form(self.record, self.task))
        return frame

    def remember_address(self, address: str, port: int) -> None:
        if (address, port) != (self.settings.address, self.settings.port):
            self.record.write(lambda: self.record.save_settings({"address": address, "port": port}))

    def invite(self, name: str, owner: bool = False) -> str:
        return _invitations.invite(self.record, name, owner)

    def admit(self, secret: str) -> _invitations.Invitation | None:
        return _invitations.admit(self.record, secret)

    def revoke(self, name: str) -> None:
        _invitations.revoke(self.record, name)

    def invitations(self) -> list[_invitations.Invitation]:
        return _invitations.invitations(self.record)
