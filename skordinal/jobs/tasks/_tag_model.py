"""A tagger that follows a job's history."""

import copy
import warnings
from collections.abc import Collection
from typing import Any

import numpy as np

from ... import models
from ...active import SLACK, Question
from ...answers import Log
from ...estimates import TagEstimate, advise_tags, best_constant, estimate_tags, random_rows_wanted
from ...features import reconnect
from ...tables import TagColumns, folded
from .._progress import LEVEL, Annotator, Figures
from .._settings import Settings
from ..people._claims import Openings
from ..store._blobs import embedding_width
from ..store._history import OPINIONS, Event
from ..store._record import Record
from ._features import detached, pin_models, unfitted
from ._tags import spellings, verdicts

#: With fewer answers, a rare tag is not to be told from a slip.
_FEWEST_FOR_DOUBTS = 20
_TOP = 5


class TagModel:
    """The answers are its only state: however they are split into calls, the tagger is the same."""

    def __init__(self, record: Record, settings: Settings) -> None:
        if embedding_width(record.store):
            raise ValueError("`embeddings=` is for a job of grades. Leave it out.")
        self.record, self.items, self._basis = record, record.glance().items, settings.for_features
        table = self.items.table
        #: How the table writes its tags.
        self.layout = TagColumns([], separator=settings.tag_separator)
        if settings.target is not None:
            self.layout = TagColumns.find(table, settings.target, settings.tag_separator)
            self.layout = self.layout.settled(table, settings.tags)
        given = unfitted(record, self.items, settings)
        self._untaught: Any = models.TableTagger(
            ignore=[*given.ignore, *self.layout.columns],
            kinds=given.kinds,
            text_model=given.text_model,
            random_state=settings.seed,
        ).fit(table.cells, [None] * len(table))
        self.tagger = self.featuriser = self._untaught
        pin_models(record, settings, self.tagger)
        if self.tagger.pretrained():  # Every text is embedded now, so that no answer waits for it.
            warm = copy.copy(self.tagger).partial_fit(table.cells[:0], [], classes=["tag"])
            warm.predict_top_k(table.cells, 1)
        self.last_id, self._log = -1, Log()
        #: By position, and with the spelling of each folded tag.
        self.verdicts: dict[int, Any] = {}
        self.spellings: dict[str, str] = {}
        self._events: list[Event] = []
        self._taught: list[tuple[int, Any]] = []

    @property
    def has_learnt(self) -> bool:
        return bool(self._taught and self.spellings)

    def suits(self, settings: Settings) -> bool:
        """Under the record's lock: whether it can go on, or must be built again."""
        return self.record.items is self.items and settings.for_features == self._basis

    def catch_up(self) -> None:
        with self.record.reading():
            replay = self.record.replay
            if replay.items is not self.items:
                return
            last_id, log, events = replay.last_id, replay.log, replay.events
            found: dict[int, Any] = verdicts(self.record)
            names = spellings(self.record)
        if found is self.verdicts and names == self.spellings:
            return
        taught = [(at, verdict) for at, verdict in found.items() if not verdict.audited]
        is_longer = names == self.spellings and taught[: len(self._taught)] == self._taught
        n_known = len(self._taught) if is_longer else 0
        tagger = self.tagger if n_known else self._untaught
        if new := taught[n_known:]:
            # What a few rows leave in doubt about a column is no news to the person answering.
            with warnings.catch_warnings(action="ignore", category=UserWarning):
                tagger = copy.copy(tagger).partial_fit(
                    self.items.table.cells.iloc[[at for at, _ in new]],
                    [[names[key] for key in verdict.tags] for _, verdict in new],
                    classes=list(names.values()),
                    unknown=[
                        [names[key] for key in names.keys() - each.offered] for _, each in new
                    ],
                )
        self.tagger, self._taught, self.verdicts, self.spellings = tagger, taught, found, names
        self.last_id, self._log, self._events = last_id, log, events

    def ask(self, openings: Openings, barred: list[int], n: int) -> list[Question]:
        offer, n_answers = openings.offer, len(self._taught)
        if not self.has_learnt or len(self._drawn()) < random_rows_wanted(n_answers + 1):
            return offer.at_random(
                n, np.random.default_rng([openings.settings.seed, len(self._log)])
            )
        free = offer.fresh()
        free = free[offer.prices[free] <= offer.money + SLACK]
        if not len(free):
            return []
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            cells = self.items.table.cells.iloc[free]
            chosen, chances = self.tagger.query(cells, min(n, len(free)), return_chances=True)
        return [
            Question(int(free[at]), chance=float(p)) for at, p in zip(chosen, chances, strict=True)
        ]

    def measure(self, by: str | None = None) -> Figures:
        if by is not None:
            raise ValueError("`by=` gives the shares of grades, and this is a job of tags.")
        if not self.has_learnt:
            return Figures()
        estimate, audit = self._estimate(self._drawn()), None
        awaiting = set(self._log.awaiting_audit().tolist())
        audited = [at for at in self._log.rows_of("draw").tolist() if at not in awaiting]
        if any(at in self.verdicts for at in audited):
            since = self._log.rows[self._log.is_kind("draw").argmax() :]
            n_later = len({at for at, _ in self._taught}.intersection(since.tolist()))
            audit = self._estimate(audited, audit=True, n_later=n_later)
        with self.record.reading():
            openings = Openings(self.record, None)
            is_finished, has_budget = openings.is_finished(), openings.budget is not None
        ended = "Nothing is left to tag" + " within the budget" * has_budget
        return Figures(estimate, advise_tags(estimate, ended if is_finished else None), audit)

    def doubts(self) -> dict[int, str]:
        """The ids of the answers that may be slips, each with the reason."""
        if len(self._taught) < _FEWEST_FOR_DOUBTS or not self.has_learnt:
            return {}
        latest = {self.items.position(e.row): e.id for e in self._events if e.kind in OPINIONS}
        return {
            latest[at]: f"the other answers put {slip.tag} at {slip.probability:.0%}"
            for slip in self.tagger.likely_slips().drop_duplicates("row").itertuples()
            if (at := self._taught[slip.row][0]) in latest
        }

    def explain(self, row: int, columns: Collection[str] | None) -> list[str]:
        """This names no column, so it is the same for everyone."""
        if not self.has_learnt:
            return []
        cells = self.items.table.cells.iloc[[self.items.position(row)]]
        chances, tags = self.tagger.predict_proba(cells)[0], self.tagger.classes_
        best = (f"{tags[at]} {chances[at]:.0%}" for at in np.argsort(-chances)[:_TOP])
        return [f"The likeliest tags, given every answer: {', '.join(best)}."]

    def annotators(self) -> list[Annotator]:
        """Agreement is the F1 of a person's tags against others' on the same items."""
        by_row: dict[int, list[Any]] = {}
        for answer in self._log:
            if answer.kind == "grade":
                by_row.setdefault(answer.row, []).append(answer)
        sums: dict[str, list[int]] = {}
        for answers in by_row.values():
            for own in answers:
                total = sums.setdefault(own.annotator or "", [0, 0, 0])
                total[0] += 1
                for other in (each for each in answers if each is not own):
                    mine, theirs = (
                        set(own.tags) & set(other.offered),
                        set(other.tags) & set(own.offered),
                    )
                    total[1] += 2 * len(mine & theirs)
                    total[2] += len(mine) + len(theirs)
        return [
            Annotator(name, n, same / all if all else None) for name, (n, same, all) in sums.items()
        ]

    def frozen(self) -> Any:
        """The model as an estimator that can be saved, and that needs the job no more."""
        self.check_has_learnt()
        tagger = detached(self.tagger)
        reconnect(tagger, **self.record.places)
        return tagger

    def check_has_learnt(self) -> None:
        if not self.has_learnt:
            raise ValueError(f"{self.record.path} holds no tag to learn from yet. Give some first.")

    def _drawn(self) -> list[int]:
        """The positions that were drawn at random outside the audit, answered or passed over."""
        log = self._log
        rows = log.rows[(log.chances > 0) & ~np.isin(log.rows, log.rows_of("draw"))]
        return list(dict.fromkeys(rows.tolist()))

    def _estimate(self, rows: list[int], **kind: Any) -> TagEstimate:
        """A row that was learnt is predicted without its own answer."""
        places = {at: place for place, (at, _) in enumerate(self._taught)}
        learnt, others = (
            [at for at in rows if at in places],
            [at for at in rows if at not in places],
        )
        guesses: dict[int, Any] = dict(
            zip(learnt, self.tagger.held_out([places[at] for at in learnt]), strict=True)
        )
        if others:
            cells = self.items.table.cells.iloc[others]
            guesses |= zip(others, self.tagger.predict(cells), strict=True)
        given, predicted = [], []
        # The tagger holds out only a random sample of a long table.
        for at in (at for at in rows if guesses[at] is not None):
            verdict = self.verdicts.get(at)
            given.append(verdict and {self.spellings[key] for key in verdict.tags})
            # A tag that nobody was offered for a row is neither right nor wrong there.
            predicted.append(
                {t for t in guesses[at] if not verdict or folded(t) in verdict.offered}
            )
        constant = best_constant(
            [{self.spellings[key] for key in each.tags} for _, each in self._taught]
        )
        return estimate_tags(given, predicted, constant=constant, level=LEVEL, **kind)
