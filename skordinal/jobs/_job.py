"""A labelling job, as Python programs and the commands see it."""

import os
import secrets
import zlib
from collections.abc import Iterable, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, Self

import pandas as pd

from ..answers import Agreement
from ..tables import Table, by_priority, check_nothing_lost, check_output, copy_warning, write_table
from ._progress import LEVEL, Progress, Team, progress
from ._settings import Settings
from ._setup import as_embeddings, as_table, check_source, configure, start
from .people._claims import Seat
from .people._desk import Desk
from .people._invitations import People
from .people._questions import logged
from .people._turns import Receipt, Reply, Turn
from .store._blobs import Cache
from .store._file import Store
from .store._record import Record
from .store._salvage import SalvageReport, salvage
from .table import _export
from .table._long_form import ImportReport, import_answers, long_form
from .table._update import Update, UpdateReport
from .table._view import View
from .tasks import task_of
from .tasks._planner import Planner
from .tasks._tags import rename_tag, spellings

PathLike = str | os.PathLike[str]


class Job:
    """A table being graded, with every answer kept in one file.

    Make one with :meth:`create` or :meth:`open`. The job works on its own copy of the table, and
    any number of threads, programs and pages may use its file at once. An answer is on the disk
    when its method returns. A table is a path, a data frame or a :class:`~skordinal.tables.Table`.

    Attributes
    ----------
    view
        The shown ``fields``, and each item's ``card`` and ``picture``.
    people
        The invitations. ``admit`` checks a link's secret, and ``is_team`` says whether a server
        lets in only invited people.
    verb, done : str
        "grade" and "graded", or "tag" and "tagged".

    Examples
    --------
    >>> import pandas as pd
    >>> from skordinal import Job
    >>> items = pd.DataFrame({"size": sorted([*range(40)] * 2)})
    >>> with Job.create(items, getfixture("tmp_path") / "sizes.db", order=["small", "big"]) as job:
    ...     for _ in range(10):
    ...         turn = job.ask()
    ...         _ = job.answer(turn, "big" if int(job.item(turn.row)["size"]) > 19 else "small")
    ...     job.results()["predicted_grade"].iloc[[0, -1]].tolist()
    ['small', 'big']
    """

    def __init__(self, path: PathLike, *, upgrade: bool = True) -> None:
        self.path = Path(path)
        self._record = record = Record(self.path, upgrade)
        try:
            self._task = task_of(record.settings)
        except BaseException:
            record.store.close()
            raise
        self.id, self.verb, self.done = record.id, self._task.verb, self._task.done
        self.view, self.people, self._planner = View(record), People(record), Planner(record)
        self._here = f"process/{secrets.token_hex(8)}/"

    @classmethod
    def create(
        cls,
        table: Any,
        path: PathLike,
        *,
        order: Iterable[Any] | None = None,
        target: str | None = None,
        embeddings: Any = None,
        folder: PathLike | None = None,
        **settings: Any,
    ) -> Self:
        """Start a job. A mistake leaves no file, and an existing job is never replaced.

        Parameters
        ----------
        table : path, data frame or Table
        path : path
            The job's file.
        order : sequence, default=None
            Every grade, lowest first; the job holds them as text. None takes them from ``target``,
            which must then hold numbers or be an ordered categorical.
        target : str, default=None
            A column whose grades are imported. A blank is a row not yet graded.
        embeddings : array of shape (n_rows, n_values) or path of a .npy file, default=None
            Ready features, used beside the columns and copied into the job.
        folder : path, default=None
            Where the pictures are. None means beside the table's file, or the working directory.
        **settings
            ``ignore``, ``picture_column``, ``price_column`` and ``random_state``, which are fixed
            from now on, and any of those of :meth:`configure`. With ``tags``, a list that may be
            empty, the answers are sets of tags; ``tag_separator`` then divides those of ``target``.

        Returns
        -------
        job : Job
        """
        start(Path(path), table, embeddings, folder, {"order": order, "target": target, **settings})
        job = cls.open(path, judge_url=settings.get("judge_url") or None)
        try:
            job._planner.begin()
        except BaseException:
            # What pretrained models have computed so far is worth keeping.
            is_worthless = not Cache(job._record.store)
            job.close()
            if is_worthless:
                job.path.unlink()
            raise
        return job

    @classmethod
    def open(cls, path: PathLike, *, upgrade: bool = True, **places: str | None) -> Self:
        """Open a job, once its file has been checked for damage.

        A file of an earlier format is first copied to ``PATH.format-N.bak`` and then migrated.
        With ``upgrade=False``, or if it is read-only, it stays as it is and can only be read.

        ``text_model``, ``picture_model`` and ``judge`` give the new folder of a pretrained model
        that has moved, and ``judge_url`` agrees to send new rows to the job's judge at that server.
        """
        if unknown := places.keys() - {"text_model", "picture_model", "judge", "judge_url"}:
            raise TypeError(f"open() got an unexpected keyword argument {min(unknown)!r}")
        job = cls(path, upgrade=upgrade)
        job._record.places = {name: os.fspath(at) for name, at in places.items() if at is not None}
        return job

    @staticmethod
    def exists(path: PathLike) -> bool:
        """Whether there is a job at ``path``. A file that is something else is an error."""
        if not Path(path).exists():
            return False
        with closing(Store(Path(path))) as store:
            return not store.is_empty()

    @staticmethod
    def salvage(
        path: PathLike, out: PathLike, *, table: Any = None, order: Sequence[Any] | None = None
    ) -> SalvageReport:
        """Save what can be read of a damaged job into the new file ``out``.

        Give ``table`` to replace any cells that were lost, and ``order`` if the grades were lost.
        """
        source = None if table is None else as_table(table)
        return salvage(
            Path(path), Path(out), source, None if order is None else list(map(str, order))
        )

    @property
    def backup(self) -> Path | None:
        """The copy that was made if opening the job migrated it."""
        return self._record.store.backup

    @property
    def table(self) -> Table:
        """The job's own copy of its table."""
        return self._record.glance().items.table

    @property
    def name(self) -> str:
        """The name of the table's file."""
        return self.table.name

    @property
    def source(self) -> Path:
        """Where the job's table was last seen."""
        return self._record.folder / self.name

    @property
    def settings(self) -> Settings:
        """The job's settings."""
        return self._record.glance().settings

    @property
    def tags(self) -> list[str]:
        """The tags to choose among: those listed or imported, then those that answers added."""
        if self.settings.grades:
            return []
        with self._record.reading():
            return list(spellings(self._record).values())

    @property
    def version(self) -> str:
        """A value that changes with every event, update and change of settings."""
        record = self._record.glance()
        settings = zlib.crc32(ascii(record.settings).encode())
        return f"{record.history.last_id}-{record.items.revision}-{settings}"

    def close(self) -> None:
        """Close the file, and free the items that this program was asked about."""
        claims = self._record.claims
        with closing(self._record.store):
            self._planner.close()
            if own := [place for place in claims if place.startswith(self._here)]:
                with suppress(OSError, ValueError):  # They lapse by themselves.
                    self._record.write(lambda: claims.drop(*own))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Job({str(self.path)!r})"

    def configure(self, **settings: Any) -> None:
        """Change settings and store them in the job. Give 0 to turn a number off.

        Parameters
        ----------
        show : list of str
            The columns that a person sees, in this order.
        instructions : str
        descriptions : dict
            What each grade or tag means.
        tags : list of str
            More tags to choose among.
        budget : float
            A cap on the total price; with no prices, on the number of answers.
        comparison_price : float
            Also ask comparisons, which cost this share of a grade's price.
        second_opinions : bool
            Also ask about items that only others have answered, where that teaches the most.
        overlap : float
            The share of the answered items that goes to a second person.
        trusted : list of str
            The annotators whose scale counts. Others are corrected towards it.
        goal : Find, Certify, Measure or None
            What the answers are for. Those given so far count towards a new goal.
        target_error, error_cost : float
            See ``OrdinalLearner.advice``.
        id_column : str
            The column that names each item, for updates and for answers in long form.
        kinds, rises_with, falls_with
            See ``Featuriser``.
        text_model, picture_model, judge, question, judge_url : str
            Pretrained models, by name or folder, with the judge's question and its server. The
            models are tried before they are stored, and what they compute is kept in the job.
        """
        configure(self._record, self._planner, settings)

    def check_table(self, table: Any, *, embeddings: Any = None) -> None:
        """Refuse a table that differs from the job's own. Otherwise look for pictures beside it."""
        table = as_table(table)
        check_source(self._record, table, as_embeddings(embeddings, len(table)))

    def rename_tag(self, old: str, new: str) -> Receipt:
        """Give a tag another name in every answer. If that is a tag already, the two are merged."""
        return Receipt(self._record.write(lambda: rename_tag(self._record, old, new)))

    def desk(
        self,
        name: str = "",
        place: str | None = None,
        guest: bool = False,
        was_unnamed: bool = False,
    ) -> Desk:
        """Return the ``Desk`` through which one person answers in a front end.

        ``place`` names a tab, and None means this program. With ``was_unnamed``, answers that were
        given without a name still count as this person's.
        """
        name = self._record.glance().history.spelling(name)
        names = (name, "") if name and was_unnamed and not guest else (name,)
        seat = Seat.at(place, names, guest, self._here)
        return Desk(self._record, self._task, self._planner, self.view, seat)

    def hurry(self) -> None:
        """Get the model ready. From then on, a question waits at most 0.15 s for the model."""
        self._planner.hurry()

    def ask(self, annotator: str = "") -> Turn | None:
        """The next question, which stays the same until it is answered; None if there is none."""
        turn = self.desk(annotator).turn()
        return None if turn.row is None else turn

    def item(self, row: int) -> dict[str, str]:
        """The cells that a person sees of an item, such as a turn's ``row`` or ``reference``."""
        return self.view.card(row).cells

    def answer(self, turn: Turn, grade: Any, highest: Any = None, *, note: str = "") -> Receipt:
        """Save a grade or, with ``highest``, a range. In a job of tags, ``grade`` lists them."""
        return self._reply(turn, self._task.reply(grade, highest), note)

    def compare(self, turn: Turn, outcome: str, *, note: str = "") -> Receipt:
        """Save that the item is "lower" than the turn's reference, the "same" or "higher"."""
        return self._reply(turn, Reply(outcome=outcome), note)

    def skip(self, turn: Turn, *, note: str = "") -> Receipt:
        """Skip the item, so that this annotator is not asked about it again."""
        return self._reply(turn, Reply(skip=True), note)

    def settle(self, row: int, grade: Any) -> Receipt:
        """Give a row its final grade. People's own answers stay."""
        return self.answer(self.desk().settlement(row), grade)

    def undo(self, annotator: str = "") -> Receipt:
        """Withdraw an annotator's last answer. The receipt's ``turn`` asks about its item again."""
        return self.desk(annotator).undo()

    def start_audit(self, size: int = 30) -> Receipt:
        """Set aside random items, which are asked next and not learnt from."""
        return self.desk().start_audit(size)

    def end_audit(self) -> Receipt:
        """End an audit early, and release the items that it has not reached."""
        return self.desk().end_audit()

    def status(self, *, by: str | None = None, curve: bool = False) -> Progress:
        """The counts, estimated error, advice and shares. ``by`` groups the shares by a column.

        With ``curve``, models are fitted to fill in the error at earlier numbers of answers.
        """
        figures, behind = self._planner.figures(by and self.table.column(by), curve)
        with self._record.reading():
            outcome = self._task.outcome(self._record)
            finished = self._planner.openings(None).is_finished()
            return progress(self._record, self.done, outcome, figures, finished, behind)

    def explain(self, row: int) -> list[str]:
        """The model's main reasons for an answered row's grade, and its nearest graded rows."""
        return self.desk().explain(row)

    def team(self) -> Team:
        """:meth:`annotators` and :meth:`agreement`, as plain values."""
        annotators, behind = self._planner.latest("annotators", lambda model: model.annotators())
        return Team(annotators, self.agreement(), behind)

    def annotators(self) -> pd.DataFrame:
        """Each annotator's ``name``, ``answers``, ``agreement``, ``noise`` and ``bias``."""
        columns = ["name", "answers", "agreement", "noise", "bias"]
        return pd.DataFrame(map(vars, self.team().annotators), columns=columns)

    def agreement(self, level: float = 0.95) -> Agreement | None:
        """Kappa and alpha with intervals; None until two people have graded the same item."""
        with self._record.reading():
            log = self._record.replay.independent()
        return self._task.agreement(log, level)

    def disagreements(self) -> dict[int, list[tuple[str, str]]]:
        """For each unsettled row on which people disagree, who gave which grade."""
        found = self.desk().disagreements(limit=len(self.table)).items
        return {each.row: [(answer.by, answer.text) for answer in each.answers] for each in found}

    def log(self) -> list[str]:
        """One line for each event in the history, including those that were withdrawn."""
        with self._record.reading():
            return [logged(self._task, event) for event in self._record.history.events.values()]

    def invite(self, name: str, *, owner: bool = False) -> str:
        """A new secret that lets someone answer on a shared server. Only its hash is stored."""
        return self.people.invite(name, owner)

    def revoke(self, name: str) -> None:
        """End all of a person's invitations."""
        self.people.revoke(name)

    def update(
        self,
        table: Any,
        *,
        id_column: str | None = None,
        embeddings: Any = None,
        dry_run: bool = False,
    ) -> UpdateReport:
        """Take in a longer, re-sorted or corrected table, whole or not at all.

        Parameters
        ----------
        table : path, data frame or Table
            All the items that the job is to have.
        id_column : str, default=None
            The column that names each item. None takes the one last used or, if there is none,
            matches rows by their cells.
        embeddings : array or path, default=None
            Those of every row of ``table``, if the job has any.
        dry_run : bool, default=False
            Whether only to report.

        Returns
        -------
        report : UpdateReport
        """
        table = as_table(table, id_column)
        given = self._record, self._task, table, id_column, as_embeddings(embeddings, len(table))
        if dry_run:
            with self._record.reading():
                return Update(*given).report
        return self._record.write(lambda: Update(*given).apply())

    def import_answers(
        self, answers: Any, *, id_column: str | None = None, dry_run: bool = False
    ) -> ImportReport:
        """Take in a table with the columns item, annotator and grade, whole or not at all.

        An item is named by the job's ``id_column`` or, if there is none, by its number from 1.
        A table from :meth:`answers` says which of the two it holds.
        """
        return import_answers(self._record, self._task, as_table(answers), id_column, dry_run)

    def answers(self) -> pd.DataFrame:
        """A row for each answer and settlement, in the form that :meth:`import_answers` takes."""
        return long_form(self._record, self._task)

    def results(self, *, level: float = LEVEL, probabilities: bool = False) -> pd.DataFrame:
        """The table, with people's grades where there are any and the model's elsewhere.

        ``level`` is the coverage of the ranges that an audit adds, and ``probabilities`` adds a
        column for each grade.
        """
        with self._planner.model() as model:
            return by_priority(_export.results(model, level, probabilities))

    def export(
        self,
        path: PathLike,
        *,
        level: float = LEVEL,
        probabilities: bool = False,
        overwrite: bool = False,
    ) -> pd.DataFrame:
        """Write :meth:`results` to a file.

        Replacing the job's own table, or any file but an earlier result to which nobody has added,
        needs ``overwrite``.
        """
        check_output(path, [self.path])
        seen = check_output(path, [self.source], overwrite, like=self.table)
        with self._planner.model() as model:
            frame, table = _export.results(model, level, probabilities), model.items.table
        if not overwrite:
            check_nothing_lost(path, table, answers=[self.settings.answer_column(table)])
        write_table(path, frame, like=table, seen=seen, private_as=self.path, prioritised=True)
        return by_priority(frame)

    def export_caveat(self, path: PathLike) -> str | None:
        """What an export to ``path`` will lack, as when the table's workbook has been moved."""
        return copy_warning(self.table) if Path(path).suffix.lower() == self.table.suffix else None

    def result_name(self, suffix: str) -> str:
        """The default name of an export. It avoids "-graded", as people type into such files."""
        return f"{Path(self.name).stem}-result.{suffix.lstrip('.')}"

    def apply(
        self,
        table: Any,
        *,
        embeddings: Any = None,
        level: float = LEVEL,
        probabilities: bool = False,
    ) -> pd.DataFrame:
        """Grade another table that has the same columns, and return it with the results."""
        table = as_table(table)
        embeddings = as_embeddings(embeddings, len(table))
        with self._planner.model() as model:
            return _export.applied(model, table, embeddings, level, probabilities)

    def grader(self) -> Any:
        """The model as a ``TableGrader`` or ``TableTagger``, which works without the job."""
        with self._planner.model() as model:
            return model.frozen()

    def featuriser(self) -> Any:
        """The ``Featuriser`` that turns the job's columns into features."""
        with self._planner.model(learnt=False) as model:
            return model.featuriser

    def _reply(self, turn: Turn, reply: Reply, note: str) -> Receipt:
        if not isinstance(turn, Turn):
            raise TypeError(
                f"Expected the turn that `ask` gave; got {turn!r}. None means no item is left."
            )
        return self.desk(turn.annotator).answer(turn.token, reply, note or None)
