"""A labelling job, as Python programs and the commands see it."""

import os
from collections.abc import Iterable, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from ..tables import Table, check_output, load_embeddings, numeric_grades, read_table
from ._blobs import Cache
from ._figures import LEVEL, Agreement, Progress
from ._long_form import ImportReport, import_answers, long_form
from ._record import Record
from ._review import Desk
from ._salvage import SalvageReport, salvage
from ._session import Session
from ._setup import check_source, configure, fill, first_settings
from ._store import Store
from ._task import Reply
from ._turns import Receipt, Turn
from ._update import Update, UpdateReport

PathLike = str | os.PathLike[str]


class Job:
    """A table being graded, with every answer kept in one file.

    Make one with :meth:`create` or :meth:`open`. The job works on its own copy of the table, and
    any number of programs, terminals and pages may use its file at once. An answer is on the disk
    when its method returns. A table is a path, a data frame or a :class:`~skordinal.tables.Table`.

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
        self._record = Record(self.path, upgrade)
        try:
            self._session = Session(self._record)
        except BaseException:
            self._record.store.close()
            raise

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
        path, table = Path(path), _as_table(table, target)
        if order is None and settings.get("tags") is None:
            if target is None:
                raise ValueError("List the grades, lowest first, as in `order=low,medium,high`.")
            order = numeric_grades(table, str(target))
        chosen, imported = first_settings(table, {"order": order, "target": target, **settings})
        embeddings = _as_embeddings(embeddings, len(table))
        folder = folder or (table.source.parent if table.source else Path())
        with closing(Store(path, create=True)) as store:
            fill(store, table, chosen, Path(folder), embeddings, imported)
        del table, embeddings
        job = cls.open(path, judge_url=chosen.judge_url)
        try:
            job._session.featuriser()
        except BaseException:
            # What pretrained models have computed so far is worth keeping.
            is_worthless = not Cache(job._record.store)
            job.close()
            if is_worthless:
                path.unlink()
            raise
        return job

    @classmethod
    def open(cls, path: PathLike, *, upgrade: bool = True, **places: str | None) -> Self:
        """Open a job, once its file has been checked for damage.

        A file of an earlier format is first copied to ``PATH.format-N.bak`` and then migrated.
        With ``upgrade=False``, or if it is read-only, it stays as it is and can only be read.

        ``text_model``, ``picture_model`` and ``judge`` say where such a model now is, and
        ``judge_url`` agrees to send new rows to the job's judge at that server.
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

        ``table`` and ``order`` make up for lost cells and for a lost list of the grades.
        """
        source = None if table is None else _as_table(table)
        return salvage(
            Path(path), Path(out), source, None if order is None else list(map(str, order))
        )

    @property
    def backup(self) -> Path | None:
        """The copy that was made if opening the job migrated it."""
        return self._record.store.backup

    @property
    def source(self) -> Path:
        """Where the job's table was last seen."""
        return self._record.folder / self._session.name

    def close(self) -> None:
        """Close the file, and free the items that this program was asked about."""
        self._session.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Job({str(self.path)!r})"

    def configure(self, **settings: Any) -> None:
        """Change settings for good. 0 turns an amount off.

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
        target_error, error_cost : float
            See ``OrdinalLearner.advice``.
        id_column : str
            The column that names each item, for updates and for answers in long form.
        kinds, rises_with, falls_with
            See ``Featuriser``.
        text_model, picture_model, judge, question, judge_url : str
            Pretrained models, by name or folder, and what the judge is asked where. They are
            tried before they are stored, and what they compute is kept in the job.
        """
        configure(self._record, self._session.planner, settings)

    def check_table(self, table: Any, *, embeddings: Any = None) -> None:
        """Refuse a table that differs from the job's own. Pictures are looked for beside it."""
        table = _as_table(table)
        check_source(self._record, table, _as_embeddings(embeddings, len(table)))

    def ask(self, annotator: str = "") -> Turn | None:
        """The next question, which stays the same until it is answered; None if there is none."""
        turn = self._session.desk(annotator).turn()
        return None if turn.row is None else turn

    def item(self, row: int) -> dict[str, str]:
        """The cells that a person is shown of a turn's ``row`` or ``reference``."""
        return self._session.item(row).cells

    def answer(self, turn: Turn, grade: Any, highest: Any = None, *, note: str = "") -> Receipt:
        """Save a grade or, with ``highest``, a range. In a job of tags, ``grade`` lists them."""
        reply = self._session.task.reply(grade, highest)
        return self._desk_of(turn).answer(turn.token, reply, note)

    def compare(self, turn: Turn, outcome: str, *, note: str = "") -> Receipt:
        """Save that the item is "lower" than the turn's reference, the "same" or "higher"."""
        return self._desk_of(turn).answer(turn.token, Reply(outcome=outcome), note)

    def skip(self, turn: Turn, *, note: str = "") -> Receipt:
        """Save that this annotator is not to be asked about the item again."""
        return self._desk_of(turn).answer(turn.token, Reply(skip=True), note)

    def _desk_of(self, turn: Turn) -> Desk:
        if not isinstance(turn, Turn):
            raise TypeError(
                f"Expected the turn that `ask` gave; got {turn!r}. None means no item is left."
            )
        return self._session.desk(turn.annotator)

    def undo(self, annotator: str = "") -> Receipt:
        """Withdraw an annotator's last answer. The receipt's ``turn`` asks about its item again."""
        return self._session.desk(annotator).undo()

    def start_audit(self, size: int = 30) -> Receipt:
        """Set aside random items, which are asked next and never learnt from."""
        return self._session.desk().start_audit(size)

    def end_audit(self) -> Receipt:
        """End an audit early, and release the items that it has not reached."""
        return self._session.desk().end_audit()

    def status(self, *, by: str | None = None) -> Progress:
        """The counts, the estimated error, advice and the shares, these by a column's groups."""
        return self._session.progress(by)

    def explain(self, row: int) -> list[str]:
        """The model's main reasons for an answered row's grade, and its nearest graded rows."""
        return self._session.desk().explain(row)

    def annotators(self) -> pd.DataFrame:
        """A row an annotator: ``name``, ``answers``, ``agreement``, ``noise`` and ``bias``."""
        columns = ["name", "answers", "agreement", "noise", "bias"]
        return pd.DataFrame(map(vars, self._session.team().annotators), columns=columns)

    def agreement(self, level: float = 0.95) -> Agreement | None:
        """Kappa and alpha with intervals; None until two people have graded the same item."""
        return self._session.agreement(_checked_level(level))

    def disagreements(self) -> dict[int, list[tuple[str, str]]]:
        """For each unsettled row on which people disagree, who gave which grade."""
        found, _ = self._session.desk().disagreements(limit=len(self._session.table))
        return {each.row: [(answer.by, answer.text) for answer in each.answers] for each in found}

    def settle(self, row: int, grade: Any) -> Receipt:
        """Give a row its final grade. People's own answers stay."""
        return self._session.desk().settle(row, self._session.task.reply(grade))

    def invite(self, name: str, *, owner: bool = False) -> str:
        """A new secret that lets someone answer on a shared server. Only its hash is stored."""
        return self._session.invite(name, owner)

    def revoke(self, name: str) -> None:
        """End all of a person's invitations."""
        self._session.revoke(name)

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
            The column that names each item. None takes the one last used.
        embeddings : array or path, default=None
            Those of every row of ``table``, if the job has any.
        dry_run : bool, default=False
            Whether only to report.

        Returns
        -------
        report : UpdateReport
        """
        table = _as_table(table, id_column)
        given = self._record, self._session.task, table, id_column
        embeddings = _as_embeddings(embeddings, len(table))
        if not dry_run:
            return self._record.write(lambda: Update(*given, embeddings).apply())
        with self._record.reading():
            return Update(*given, embeddings).report

    def import_answers(
        self, answers: Any, *, id_column: str | None = None, dry_run: bool = False
    ) -> ImportReport:
        """Take in a table with the columns item, annotator and grade, whole or not at all.

        An item is named by the job's ``id_column`` or, if there is none, by its number from 1.
        A table from :meth:`answers` says which of the two it holds.
        """
        table = _as_table(answers)
        return import_answers(self._record, self._session.task, table, id_column, dry_run)

    def answers(self) -> pd.DataFrame:
        """The answers that stand, one a row, in the form that :meth:`import_answers` takes."""
        return long_form(self._record, self._session.task)

    def results(self, *, level: float = LEVEL, probabilities: bool = False) -> pd.DataFrame:
        """The table, with people's grades where there are any and the model's elsewhere.

        ``level`` is the coverage of the ranges that an audit adds, and ``probabilities`` adds a
        column for each grade.
        """
        return self._session.results(_checked_level(level), probabilities)

    def export(
        self,
        path: PathLike,
        *,
        level: float = LEVEL,
        probabilities: bool = False,
        overwrite: bool = False,
    ) -> pd.DataFrame:
        """Write :meth:`results` to a file; over the job's source only if ``overwrite``."""
        check_output(path, [self.source], overwrite, like=self._session.table)
        return self._session.export(path, probabilities, _checked_level(level))

    def apply(
        self,
        table: Any,
        *,
        embeddings: Any = None,
        level: float = LEVEL,
        probabilities: bool = False,
    ) -> pd.DataFrame:
        """Another table with the same columns, in any order, and the model's grades."""
        table = _as_table(table)
        embeddings, level = _as_embeddings(embeddings, len(table)), _checked_level(level)
        with self._session.planner.model() as model:
            return model.applied(table, embeddings, level, probabilities)

    def grader(self) -> Any:
        """The model as a ``TableGrader`` or ``TableTagger``, which needs the job no more."""
        with self._session.planner.model() as model:
            return model.frozen()


def session_of(job: Job) -> Session:
    """What a front end works with. It is no part of the public interface."""
    return job._session


def _as_table(table: Any, has_column: str | None = None) -> Table:
    if isinstance(table, str | os.PathLike):
        return read_table(table, has_column=has_column)
    return table if isinstance(table, Table) else Table.from_frame(table)


def _as_embeddings(given: Any, n_rows: int) -> np.ndarray | None:
    if given is None or isinstance(given, str | os.PathLike):
        return None if given is None else load_embeddings(given, n_rows)
    values = np.asarray(given)
    is_numbers = values.dtype.kind in "biuf" and values.ndim in (1, 2) and values.size
    if (
        not is_numbers
        or len(values) != n_rows
        or not np.isfinite([values.min(), values.max()]).all()
    ):
        raise ValueError(
            f"`embeddings=` must hold a row of finite numbers for each of {n_rows:,} items."
        )
    return values.astype(np.result_type(values.dtype, np.float32), copy=False).reshape(n_rows, -1)


def _checked_level(level: float) -> float:
    if not 0 < level < 1:
        raise ValueError("`level=` must lie between 0 and 1, as in `level=0.9`.")
    return level
