"""The model of a table's tags."""

import os
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import expit, logit
from sklearn.base import BaseEstimator
from sklearn.utils import Tags, gen_batches
from sklearn.utils.validation import check_is_fitted

from ..._core import all_or_nothing, check_count, require_memory
from ...active import Strategy, TagSampling, check_batch_size, choose_rows
from ...features import as_frame, warnings_once
from ...multilabel import top_labels
from .._file import read_model, write_model
from .._grader_state import stored_parameters
from ._blend import Blend
from ._encoder import Encoder
from ._evidence import Evidence
from ._names import Names, as_tag_lists, as_tags
from ._quality import Quality, above_zero
from ._rows import Rows
from ._sketch import sketch

_CHUNK_ROWS = 10_000
_SHORTLIST = 1500
_TAGS_WEIGHED = 200
_SLIP_ODDS = 4.6  # in logs: a hundred to one
_FEWEST_USES = 10


class TableTagger(BaseEstimator):
    """Learn tags from a table of text, numbers, categories and dates, and keep learning.

    It blends MLRPA with rankers that need fewer rows, by how each does on rows that it has not
    learnt. It has nothing to tune, and any split of a stream into calls gives the same model.

    Parameters
    ----------
    ignore : list of str, default=()
        Columns not to learn from.
    kinds : dict, default=None
        As in :class:`~skordinal.features.Featuriser`. The first call settles what is text.
    text_model : str, path or TextEmbedder, default=None
        A pretrained model for the text and for the tags' names.
    n_features : int, default=2**30
        Words are hashed into this many features. Those never met take no memory.
    random_state : int, default=0
        Decides which rows are kept to weigh the rankers by, and which are drawn by ``query``.

    Attributes
    ----------
    classes_ : ndarray
        The tags so far, sorted, each as first spelt. Letter case does not tell tags apart.
    n_samples_seen_ : int
        The tagged rows learnt.
    kinds_ : dict of str to str
        The columns that new rows need, as "text", "number", "category" or "date".
    left_out_ : dict of str to str
        Each column found to be of no use so far, with the reason.
    threshold_ : float
        The probability above which a tag is predicted, chosen for the best micro-F1.

    Examples
    --------
    >>> import pandas as pd
    >>> posts = pd.DataFrame({"text": ["a late goal", "the vote was close", "not read yet"]})
    >>> tagger = TableTagger().fit(posts, [["sport"], ["politics"], None])
    >>> tagger = tagger.partial_fit(pd.DataFrame({"text": ["leek soup"]}), [["food"]])
    >>> tagger.predict(pd.DataFrame({"text": ["soup again", "what a goal"]}))
    [['food'], ['sport']]
    """

    def __init__(
        self,
        *,
        ignore: Iterable[str] = (),
        kinds: Mapping[str, str | Sequence[Any]] | None = None,
        text_model: Any = None,
        n_features: int = 2**30,
        random_state: int = 0,
    ) -> None:
        self.ignore = ignore
        self.kinds = kinds
        self.text_model = text_model
        self.n_features = n_features
        self.random_state = random_state

    def fit(self, X: Any, y: Any, *, classes: Iterable[Any] | None = None) -> Self:
        """Start afresh, and learn the rows that are tagged. A call that fails changes nothing.

        Parameters
        ----------
        X : DataFrame of shape (n_rows, n_columns), or list of str
            A pandas or Polars frame. If ``y`` is one of its columns, that is not learnt from.
        y : list of lists, or DataFrame of 0 and 1
            Each row's tags. None or NaN means "not tagged yet", and ``[]`` "no tags".
        classes : list, optional
            Tags that no row may have yet. Until one does, their names are all there is to go by.
        """
        return self._learn(X, y, classes, afresh=True)

    def partial_fit(self, X: Any, y: Any, *, classes: Iterable[Any] | None = None) -> Self:
        """Learn more rows, which may bring new tags. The parameters are those of :meth:`fit`."""
        return self._learn(X, y, classes, afresh=not self.__sklearn_is_fitted__())

    def decision_function(self, X: Any) -> np.ndarray:
        """Score the tags of ``classes_``: higher is likelier, and positive is predicted."""
        scores = self._log_odds(X)
        scores -= logit(self.threshold_)
        return scores

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return the probability that a row has each tag of ``classes_``."""
        scores = self._log_odds(X)
        return expit(scores, out=scores)

    def predict(self, X: Any) -> list[list[Any]]:
        """Return each row's tags above ``threshold_``, the likeliest first."""
        blocks = (above_zero(scores, self.classes_) for scores in self.iter_scores(X))
        return list(chain.from_iterable(blocks))

    def predict_top_k(self, X: Any, k: int = 5) -> np.ndarray:
        """Return each row's ``k`` likeliest tags, best first; all tags if there are fewer."""
        check_count("k", k)
        blocks = [top_labels(scores, k) for scores in self.iter_scores(X)]
        none = np.zeros((0, min(k, len(self.classes_))), int)
        return self.classes_[np.vstack([none, *blocks])]

    def iter_scores(self, X: Any) -> Iterator[np.ndarray]:
        """Yield ``decision_function`` for a few rows at a time, in little memory."""
        cut = logit(self.threshold_)
        for scores in self._blocks(_frame(X)):
            yield scores - cut

    def score(self, X: Any, y: Any) -> float:
        """Return the average precision of the ranking on the rows that are tagged."""
        frame, quality = _frame(X), Quality()
        tags = as_tag_lists(y, len(frame))
        for scores in self.iter_scores(frame):
            known = tags[quality.n_rows : quality.n_rows + len(scores)]
            quality.add_named(known, scores, self.classes_)
        return quality.metrics().get("average_precision", np.nan)

    def estimate_quality(self) -> Quality:
        """Score up to 1,000 of the rows learnt, each as if it had not been.

        Returns
        -------
        Quality
            Its ``metrics()`` are those of :func:`~skordinal.metrics.ranking_metrics`, and the
            ``precision``, ``recall`` and ``micro_f1`` of ``predict``. They describe rows like those
            learnt: rows from ``query`` are harder than the rest.
        """
        quality, cut = Quality(), logit(self.threshold_)
        for kept, scores in self._blend.held_out():
            quality.add(self._evidence.kept_tags[kept], scores - cut)
        return quality

    def likely_slips(self) -> pd.DataFrame:
        """List the tags of those same rows that the other rows speak most strongly against.

        Returns
        -------
        DataFrame
            ``row`` counts the tagged rows from 0, in the order learnt. ``given`` is whether it has
            the ``tag``, and ``probability`` what the other rows make of that. The worst is first.
        """
        check_is_fitted(self)
        evidence, found = self._evidence, [np.zeros((0, 4))]
        for kept, scores in self._blend.held_out():
            given = evidence.kept_tags[kept].toarray()
            # Of a rare tag, every use is a surprise.
            is_odd = np.where(given, scores < -_SLIP_ODDS, scores > _SLIP_ODDS / 2)
            rows, tags = np.nonzero(is_odd & (evidence.counts >= _FEWEST_USES))
            numbers = evidence.kept_numbers[kept][rows]
            found.append(np.column_stack([numbers, tags, given[rows, tags], scores[rows, tags]]))
        slips = np.vstack(found)
        rows, tags, given, scores = slips[np.argsort(-np.abs(slips[:, 3]))].T
        names = self.classes_[np.argsort(self._order)[tags.astype(int)]]
        columns = {"row": rows.astype(int), "tag": names, "given": given > 0}
        return pd.DataFrame(columns | {"probability": expit(scores)})

    def query(self, X: Any, n: int = 1, *, strategy: Strategy | None = None) -> np.ndarray:
        """Return the positions in ``X`` of the ``n`` rows to tag next, best first.

        ``X`` holds rows that are not tagged yet. ``strategy`` is
        :class:`~skordinal.active.TagSampling` by default. Of a long table, a random 1,500 rows, or
        twice ``n``, are weighed.
        """
        check_is_fitted(self)
        frame, evidence = _frame(X), self._evidence
        check_batch_size(n, len(frame))
        rng = np.random.default_rng([self.random_state, evidence.n_rows])
        shortlist = rng.permutation(len(frame))[: max(_SHORTLIST, 2 * n)]
        rows = evidence.kept + self._encoder.rows(frame.iloc[shortlist])
        chances = np.full((len(rows), 1), 0.5)
        if len(self.classes_):
            common = np.argsort(-evidence.counts, kind="stable")[:_TAGS_WEIGHED]
            chances = np.vstack([expit(part[:, common]) for part in self._blend.log_odds(rows)])
        strategy = TagSampling() if strategy is None else strategy
        n_kept, n_learnt = len(evidence.kept), evidence.n_rows
        chosen = choose_rows(strategy, sketch(rows), chances, n_kept, n, rng, n_learnt)
        return shortlist[chosen.rows]

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a model file, which holds no pickle and no code, whole or not at all."""
        check_is_fitted(self)
        parameters = stored_parameters(self.get_params(deep=False) | {"picture_model": None})
        state = {
            "parameters": {name: parameters[name] for name in self.get_params(deep=False)},
            "encoder": self._encoder.stored(),
            "names": vars(self._names),
            "name_rows": self._name_rows.stored(),
            "evidence": self._evidence.stored(),
        }
        write_model(path, "tagger", state)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Read a model file. A damaged, foreign or newer one raises a ``ValueError``."""
        with read_model(path, "tagger") as state:
            names, name_rows = Names(**state["names"]), Rows.restore(state["name_rows"])
            evidence = Evidence.restore(state["evidence"])
            if not len(names.tags) == len(name_rows) == len(evidence.counts):
                raise ValueError("The parts have different numbers of tags.")
            tagger = cls(**state["parameters"])
            return tagger._adopt(Encoder.restore(state["encoder"]), names, name_rows, evidence)

    def pretrained(self) -> list[Any]:
        """Return the fitted text model, if any, whose ``cache`` may be set."""
        check_is_fitted(self)
        return [] if self._encoder.embedder is None else [self._encoder.embedder]

    @property
    def threshold_(self) -> float:
        return self._blend.threshold

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_evidence")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.categorical = True
        tags.target_tags.required = True
        return tags

    def __getstate__(self) -> dict[str, Any]:
        return {name: part for name, part in super().__getstate__().items() if name != "_blend"}

    @cached_property
    def _blend(self) -> Blend:
        check_is_fitted(self)
        return Blend(self._evidence, self._name_rows, self._names.are_declared())

    def _learn(self, X: Any, y: Any, classes: Any, afresh: bool) -> Self:
        frame = _frame(X)
        given = as_tag_lists(y, len(frame))
        tags = [row for row in given if row is not None]
        if afresh:
            encoder, names = self._first_encoder(frame, y), Names([], [])
            name_rows = encoder.of_texts([])
            has_words = bool(encoder.texts + encoder.flags)
            evidence = Evidence.empty(name_rows, self.random_state, has_words)
        else:
            encoder, names = self._encoder, self._names
            name_rows, evidence = self._name_rows, self._evidence
        marked = as_tags(y.columns) if isinstance(y, pd.DataFrame) else []
        names = names.plus(tags, [*as_tags(classes), *marked])
        name_rows += encoder.of_texts(names.phrases()[len(name_rows) :])
        frame, Y = frame[[row is not None for row in given]] if given else frame, names.matrix(tags)
        with warnings_once():
            encoder, fields = encoder.following(frame)
            evidence = evidence.with_tags(len(names.tags))
            evidence = evidence if fields is None else evidence.with_fields(fields)
            for chunk in _chunks(len(frame)):
                rows = encoder.rows(frame[chunk])
                if not afresh and (n_again := self._evidence.n_repeated(rows)):
                    warnings.warn(
                        f"At least {n_again:,} of these rows were learnt before, and now count "
                        "twice. Give each row once, or learn the whole table afresh.",
                        stacklevel=3,
                    )
                evidence = evidence.plus(rows, Y[chunk])
        return self._adopt(encoder, names, name_rows, evidence)

    def _first_encoder(self, frame: pd.DataFrame, y: Any) -> Encoder:
        check_count("random_state", self.random_state, least=0)
        check_count("n_features", self.n_features)
        if self.n_features >= 2**31:
            raise ValueError(f"`n_features=` must be below 2³¹; got {self.n_features}.")
        if not isinstance(self.kinds, Mapping | None):
            raise ValueError(f"`kinds=` must map columns' names to kinds, got {self.kinds!r}.")
        ignore = () if self.ignore is None else self.ignore
        ignore = [ignore] if isinstance(ignore, str) else list(ignore)
        of_y = y.columns if isinstance(y, pd.DataFrame) else [getattr(y, "name", None)]
        return Encoder.of(frame, ignore + [name for name in of_y if name in frame], self)

    def _adopt(self, encoder: Encoder, names: Names, name_rows: Rows, evidence: Evidence) -> Self:
        with all_or_nothing(self):
            self.__dict__.pop("_blend", None)
            self._encoder, self._names = encoder, names
            self._name_rows, self._evidence = name_rows, evidence
            self.classes_, self._order = names.in_order()
            self.n_samples_seen_ = evidence.n_rows
            fields = encoder.featuriser.kinds_ if encoder.featuriser else {}
            self.kinds_ = dict.fromkeys(encoder.texts, "text") | fields
            self.left_out_ = encoder.featuriser.left_out_ if encoder.featuriser else {}
            self.kinds_ |= dict.fromkeys(encoder.flags, "number")
        return self

    def _blocks(self, frame: pd.DataFrame) -> Iterator[np.ndarray]:
        check_is_fitted(self)
        if not len(self.classes_):
            raise ValueError("The tagger knows no tag yet. Tag some rows, or name `classes=`.")
        for chunk in _chunks(len(frame)):
            for scores in self._blend.log_odds(self._encoder.rows(frame[chunk])):
                yield scores.take(self._order, axis=1)

    def _log_odds(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        frame, end = _frame(X), 0
        task = f"A result of {len(frame):,} rows by {len(self.classes_):,} tags"
        cure = "Use predict, predict_top_k or iter_scores."
        require_memory(8 * len(frame) * len(self.classes_), task, cure)
        out = np.empty((len(frame), len(self.classes_)))
        for scores in self._blocks(frame):
            out[end : (end := end + len(scores))] = scores
        return out


def _frame(X: Any) -> pd.DataFrame:
    if isinstance(X, pd.Series):
        X = X.to_frame("text" if X.name is None else X.name)
    elif isinstance(X, str):
        raise ValueError("X must be a table or a list of texts. Write one text as ['text'].")
    elif isinstance(X, list | tuple | np.ndarray):
        first = next((cell for cell in X if pd.isna(cell) is not True), "")
        X = {"text": X} if isinstance(first, str) and getattr(X, "ndim", 1) == 1 else X
    return as_frame(X).reset_index(drop=True)


def _chunks(n_rows: int) -> Iterable[slice]:
    return gen_batches(n_rows, _CHUNK_ROWS) if n_rows else ()
