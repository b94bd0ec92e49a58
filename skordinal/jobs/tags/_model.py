"""A tagger that follows a job's history."""

import copy
import warnings
from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd

from ...features import reconnect, warnings_once
from ...tables import Table, TagColumns, with_results
from .._blobs import embedding_width
from .._claims import Question
from .._features import detached, feature_parameters, pin_models
from .._figures import (
    LEVEL,
    Annotator,
    AuditScope,
    Figures,
    Insights,
    Measurement,
    audit_scope,
    counted,
)
from .._history import OPINIONS, Event
from .._offer import SLACK
from .._record import Items, Record
from .._settings import GIVEN_TAGS, Settings
from ._evidence import Tags, keys, opinions, verdicts
from ._statistics import audit_text

_FEWEST_ANSWERS = 20
_TOP = 5


class TagModel:
    """The answers are its only state: however they are split into calls, the tagger is the same."""

    def __init__(self, record: Record, settings: Settings) -> None:
        from ...models import TableTagger

        if embedding_width(record.store):
            raise ValueError("`embeddings=` is for a job of grades. Leave it out.")
        self.record, self.items = record, record.glance().items
        table, self._basis = self.items.table, (settings.for_features, settings.tags)
        self._layout = TagColumns([], separator=settings.tag_separator)
        if settings.target is not None:
            self._layout = TagColumns.find(table, settings.target, settings.tag_separator)
            self._layout = self._layout.settled(table, settings.tags)
        given = feature_parameters(record, self.items, settings)
        self._untaught: Any = TableTagger(
            ignore=[*given["ignore"], *self._layout.columns],
            kinds=given["kinds"],
            text_model=given.get("text_model"),
            random_state=settings.seed,
        ).fit(table.cells, [None] * len(table), classes=settings.tags)
        self.tagger, self.last_id = self._untaught, -1
        pin_models(record, settings, self.tagger)
        if self.tagger.pretrained():  # Every text is embedded now, so that no answer waits for it.
            warm = copy.copy(self.tagger).partial_fit(table.cells[:0], [], classes=["tag"])
            warm.predict_top_k(table.cells, 1)
        self._answers: list[Event] = []
        self._given: dict[int, Tags] = {}
        self._taught: list[tuple[int, Tags]] = []
        self._audit = AuditScope([], 0, "")

    @property
    def featuriser(self) -> Any:
        return self.tagger

    def suits(self, items: Items, settings: Settings) -> bool:
        return items is self.items and (settings.for_features, settings.tags) == self._basis

    def catch_up(self) -> None:
        with self.record.reading():
            history = self.record.history
            if history.last_id == self.last_id or self.record.items is not self.items:
                return
            last_id, audit = history.last_id, audit_scope(self.record)
            answers, held_out = history.standing(*OPINIONS, "settle"), history.rows("draw")
        given = verdicts(answers)
        taught = [(row, tags) for row, tags in given.items() if row not in held_out]
        n_known = len(self._taught) if taught[: len(self._taught)] == self._taught else 0
        tagger = self.tagger if n_known else self._untaught
        if new := taught[n_known:]:
            rows, tags = zip(*new, strict=True)
            # What a few rows leave in doubt about a column is no news to the person answering.
            with warnings.catch_warnings(action="ignore", category=UserWarning):
                tagger = copy.copy(tagger).partial_fit(self._cells(rows), tags)
        self.tagger, self._taught, self._given = tagger, taught, given
        self._answers, self._audit, self.last_id = answers, audit, last_id

    def ask(self, annotator: str, n: int, barred: Collection[int], money: float) -> list[Question]:
        is_free = ~np.isin(self.items.rows, [*barred, *self._given])
        free = np.flatnonzero(is_free & (self.items.prices <= money + SLACK))
        if not len(free):
            return []
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            chosen = free[self.tagger.query(self.items.table.cells.iloc[free], min(n, len(free)))]
        return [Question(row) for row in self.items.rows[chosen].tolist()]

    def measure(self, by: str | None = None) -> Measurement:
        if by is not None:
            raise ValueError("`by=` gives the shares of grades, and this is a job of tags.")
        if not self._taught:
            return Measurement(Figures(), {})
        return Measurement(
            Figures(estimate=self._estimate(), audit=self._audit_text()), self._doubts()
        )

    def fill_curve(self) -> None:
        return None

    def save(self) -> None:
        return None

    def insights(self) -> Insights:
        return Insights()

    def explain(self, row: int) -> list[str]:
        if not self._can_tag:
            return []
        chances = self.tagger.predict_proba(self._cells([row]))[0]
        best = (
            f"{self.tagger.classes_[at]} {chances[at]:.0%}" for at in np.argsort(-chances)[:_TOP]
        )
        return [f"The likeliest tags, given every answer: {', '.join(best)}."]

    def annotators(self) -> list[Annotator]:
        """Agreement is the F1 of a person's tags against others' on the same items."""
        sums: dict[str, np.ndarray] = {}
        for given in opinions(e for e in self._answers if e.kind != "settle").values():
            for name, event in given.items():
                own, others = keys(event.tags), [keys(e.tags) for e in given.values() if e != event]
                shared, total = (
                    sum(2 * len(own & tags) for tags in others),
                    sum(len(own) + len(tags) for tags in others),
                )
                if name or event.kind != "import":
                    sums[name] = sums.get(name, 0) + np.array([1, shared, total])
        return [
            Annotator(name, int(n), float(shared / total) if total else None)
            for name, (n, shared, total) in sums.items()
        ]

    def results(self, level: float, probabilities: bool) -> pd.DataFrame:
        table, rows = self.items.table, self.items.rows.tolist()
        given = [self._given.get(row) for row in rows]
        by_person = np.array([tags is not None for tags in given])
        cells = np.array([self._layout.written(tags or ()) for tags in given], object)
        results = self._guesses(table, probabilities)
        results["predicted_tags"] = np.where(by_person, cells, results["predicted_tags"])
        results["tagged_by"] = np.where(by_person, "person", results["tagged_by"])
        cells[by_person & (cells == "")] = "[]"
        return with_results(table, results, cells=self._given_cells(given, cells))

    def applied(
        self, table: Table, embeddings: Any, level: float, probabilities: bool
    ) -> pd.DataFrame:
        self._check_can_tag()
        return with_results(table, self._guesses(table, probabilities))

    def frozen(self) -> Any:
        self._check_can_tag()
        tagger = detached(self.tagger)
        reconnect(tagger, **self.record.places)
        return tagger

    @property
    def _can_tag(self) -> bool:
        return bool(self._taught) and len(self.tagger.classes_) > 0

    def _check_can_tag(self) -> None:
        if not self._can_tag:
            raise ValueError(f"{self.record.path} holds no tag to learn from yet. Give some first.")

    def _cells(self, rows: Collection[int]) -> pd.DataFrame:
        return self.items.table.cells.iloc[[self.items.position(row) for row in rows]]

    def _guesses(self, table: Table, probabilities: bool) -> dict[str, Any]:
        from ...models import Tagging

        if not self._can_tag:
            return dict.fromkeys(["predicted_tags", "tagged_by"], np.full(len(table), ""))
        with warnings_once():
            tagging = Tagging(_TOP, self._layout, probabilities)
            found = tagging.of_rows(self.tagger, table.cells, [None] * len(table))
        return {"predicted_tags": None, "tagged_by": np.full(len(table), "model"), **found}

    def _given_cells(self, given: list[Tags | None], cells: np.ndarray) -> dict[str, np.ndarray]:
        """People's tags alone, fit to be learnt from again. A row that says them stays as typed."""
        table, columns = self.items.table, self._layout.columns
        if not columns:
            return {self.record.settings.given_column(GIVEN_TAGS, table): cells}
        pairs = zip(given, self._layout.read(table), strict=True)
        is_same = np.array([(a is None, keys(a)) == (b is None, keys(b)) for a, b in pairs])
        return {
            name: np.where(is_same, table.cells[name].to_numpy(object), "" if at else cells)
            for at, name in enumerate(columns)
        }

    def _estimate(self) -> str:
        figures = self.tagger.estimate_quality().metrics()
        if len(self._taught) < _FEWEST_ANSWERS or not {"precision", "recall"} <= figures.keys():
            return f"Too little evidence for an estimate: {counted(len(self._taught), 'answer')}."
        return (
            f"On tagged items that it is not shown, the model's precision is "
            f"{figures['precision']:.0%} and its recall {figures['recall']:.0%}. Those were chosen "
            "to teach it, so only an audit speaks for the other items."
        )

    def _audit_text(self) -> str | None:
        rows = sorted({event.row for event in self._audit.answers})
        if not rows or not self._can_tag:
            return None
        predicted = list(map(keys, self.tagger.predict(self._cells(rows))))
        given = [keys(self._given[row]) for row in rows]
        return audit_text(given, predicted, LEVEL) + self._audit.limits

    def _doubts(self) -> dict[int, str]:
        if len(self._taught) < _FEWEST_ANSWERS:
            return {}
        latest = {event.row: event for event in self._answers}
        return {
            event.id: f"the other answers put {slip.tag} at {slip.probability:.0%}"
            for slip in self.tagger.likely_slips().drop_duplicates("row").itertuples()
            if (event := latest[self._taught[slip.row][0]]).kind != "settle"
        }
