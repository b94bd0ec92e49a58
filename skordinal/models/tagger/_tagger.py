"""The model of a table's tags."""

import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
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
from ...active import Strategy, TagSampling
from ...features import Drift, warnings_once
from ...multilabel import top_labels
from ...tables import tag_cell
from .._file import FilePath, read_model, write_model
from .._grader_state import stored_parameters
from ._blend import Blend
from ._encoder import Encoder, as_table
from ._evidence import Evidence
from ._given import Given, as_tags
from ._names import Names
from ._quality import Quality
from ._query import rows_to_tag
from ._rows import Rows
from ._seen import Seen, digests

_CHUNK_ROWS = 10_000
_SLIP_ODDS = 4.6  # in logs: a hundred to one
_FEWEST_USES = 10
_FEW_REPEATS = 10


class TableTagger(BaseEstimator):
    """Learn tags from a table of text, numbers, categories and dates, and keep learning.

    It blends MLRPA with rankers that need fewer rows, and weighs each by how well it does on rows
    that it has not learnt. There is nothing to tune. However you divide a stream among calls, you
    get the same model.

    Parameters
    ----------
    ignore : list of str, default=()
        Columns not to learn from.
    kinds : dict, default=None
        As in :class:`~skordinal.features.Featuriser`. The first call decides which columns are
        text.
    text_model : str, path or TextEmbedder, default=None
        A pretrained model for the text and for the tags' names.
    n_features : int, default=2**30
        Words are hashed into this many features. Those never met take no memory.
    random_state : int, default=0
        Seeds the sample on which the rankers are weighed, and the rows that ``query`` draws.

    Attributes
    ----------
    classes_ : ndarray
        The tags so far, sorted, each as first spelt. Letter case does not tell tags apart.
    n_samples_seen_ : int
        The number of tagged rows learnt.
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

    _seen = Seen.restore(None)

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

    def fit(
        self, X: Any, y: Any, *, classes: Iterable[Any] | None = None, unknown: Any = None
    ) -> Self:
        """Start afresh, and learn the rows that are tagged. A call that fails changes nothing.

        Parameters
        ----------
        X : DataFrame of shape (n_rows, n_columns), list of str, or sparse matrix
            A pandas or Polars frame. If ``y`` is one of its columns, that is not learnt from. The
            columns of a sparse matrix are treated like words.
        y : list of lists, or a frame or matrix of 0 and 1
            Each row's tags. None or NaN means "not tagged yet", and ``[]`` "no tags". A frame's
            columns are matched with the tags by name, and a gap or a missing column means "not
            known". The columns of a matrix follow ``classes_``, or in the first call are named 0,
            1, 2 and so on.
        classes : list, optional
            Tags to declare even if no row has them yet. Until one does, they are ranked by name.
        unknown : list of lists, optional
            For each row, the tags of which it says nothing, such as those that were added after
            it was tagged.
        """
        return self._learn(X, y, classes, unknown, afresh=True, is_whole=True)

    def partial_fit(
        self, X: Any, y: Any, *, classes: Iterable[Any] | None = None, unknown: Any = None
    ) -> Self:
        """Learn more rows, which may bring new tags. The parameters are those of :meth:`fit`.

        If ``classes`` or a column of ``y`` names a new tag, the earlier rows say nothing about it.
        If it simply appears in a row's list, they count as lacking it, as they would in ``fit``.
        """
        return self._learn(X, y, classes, unknown, afresh=not self.__sklearn_is_fitted__())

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
        blocks = (_above_zero(scores, self.classes_) for scores in self.iter_scores(X))
        return list(chain.from_iterable(blocks))

    def predict_frame(
        self, X: Any, *, top: int = 5, probabilities: bool = False, separator: str | None = None
    ) -> pd.DataFrame:
        """Return the columns of results that the commands write, with the index of ``X``.

        They are ``top_tag_1`` to ``top_tag_{top}``, ``predicted_tags`` as
        :func:`~skordinal.tables.tag_cell` writes it with this ``separator`` and, with
        ``probabilities``, a column ``tag_probability_TAG`` for each tag.
        """
        check_count("top", top)
        check_is_fitted(self)
        blocks = (
            self.iter_scores(X) if as_table(X).shape[0] else [np.zeros((0, len(self.classes_)))]
        )
        frame = pd.concat(
            [self._results(scores, top, probabilities, separator) for scores in blocks],
            ignore_index=True,
        )
        return frame.set_axis(X.index) if isinstance(X, pd.DataFrame | pd.Series) else frame

    def predict_top_k(self, X: Any, k: int = 5) -> np.ndarray:
        """Return each row's ``k`` likeliest tags, best first; all tags if there are fewer."""
        check_count("k", k)
        blocks = [top_labels(scores, k) for scores in self.iter_scores(X)]
        none = np.zeros((0, min(k, len(self.classes_))), int)
        return self.classes_[np.vstack([none, *blocks])]

    def iter_scores(self, X: Any) -> Iterator[np.ndarray]:
        """Yield ``decision_function`` for a few rows at a time, in little memory."""
        cut = logit(self.threshold_)
        for scores in self._blocks(as_table(X)):
            yield scores - cut

    def score(self, X: Any, y: Any) -> float:
        """Return the average precision of the ranking on the rows that are tagged."""
        return self.evaluate(X, y).metrics().get("average_precision", np.nan)

    def evaluate(self, X: Any, y: Any, *, unknown: Any = None) -> Quality:
        """Judge the tagger on the rows that are tagged. The parameters are those of :meth:`fit`.

        Returns
        -------
        Quality
            As from :meth:`estimate_quality`.
        """
        check_is_fitted(self)
        frame, known = as_table(X), self.classes_.tolist()
        given = Given.of(y, frame.shape[0], unknown, known)
        (Y, gaps), quality = given.matrices(Names(known, [])), Quality()
        for scores in self.iter_scores(frame[given.is_tagged] if given.rows else frame):
            rows = slice(quality.n_rows, quality.n_rows + len(scores))
            quality += Quality.of(Y[rows], gaps[rows], scores)
        return replace(quality, n_new_tags=sum(map(len, given.tagged)) - Y.nnz)

    def estimate_quality(self) -> Quality:
        """Judge the tagger on up to 1,000 of its own rows, each as if it had not been learnt.

        Returns
        -------
        Quality
            Its ``metrics()`` are those of :func:`~skordinal.metrics.ranking_metrics`, and the
            ``precision``, ``recall`` and ``micro_f1`` of ``predict``. They describe rows like those
            learnt: rows from ``query`` are harder than the rest.
        """
        quality, cut = Quality(), logit(self.threshold_)
        for kept, scores in self._blend.held_out():
            Y, unknown = self._evidence.kept_tags[kept], self._evidence.unknown.kept[kept]
            quality += Quality.of(Y, unknown, scores - cut)
        return quality

    def held_out(self, rows: Iterable[int]) -> list[list[Any] | None]:
        """Return the tags that each of these learnt rows would get if it had not been learnt.

        ``rows`` count the tagged rows from 0, in the order learnt. A tag of which a row says
        nothing is left out. The tagger keeps a random 1,000 rows, and any other row gives None.
        """
        found, cut = dict[int, list[Any]](), logit(self.threshold_)
        for kept, scores in self._blend.held_out():
            scores[self._evidence.unknown.kept[kept].nonzero()] = cut
            tags = _above_zero(scores[:, self._order] - cut, self.classes_)
            found |= dict(zip(self._evidence.kept_numbers[kept].tolist(), tags, strict=True))
        return [found.get(row) for row in rows]

    def likely_slips(self) -> pd.DataFrame:
        """List the given or missing tags that are likeliest to be slips, among the kept rows.

        Returns
        -------
        DataFrame
            ``row`` counts the tagged rows from 0, in the order learnt. ``given`` says whether the
            row has the ``tag``, and ``probability`` is the chance that it should, judging by the
            other rows. The most doubtful comes first.
        """
        check_is_fitted(self)
        evidence, found = self._evidence, [np.zeros((0, 4))]
        for kept, scores in self._blend.held_out():
            given = evidence.kept_tags[kept].toarray()
            # Of a rare tag, every use is a surprise.
            is_odd = np.where(given, scores < -_SLIP_ODDS, scores > _SLIP_ODDS / 2)
            is_odd[evidence.unknown.kept[kept].nonzero()] = False
            rows, tags = np.nonzero(is_odd & (evidence.counts >= _FEWEST_USES))
            numbers = evidence.kept_numbers[kept][rows]
            found.append(np.column_stack([numbers, tags, given[rows, tags], scores[rows, tags]]))
        slips = np.vstack(found)
        rows, tags, given, scores = slips[np.argsort(-np.abs(slips[:, 3]))].T
        names = self.classes_[np.argsort(self._order)[tags.astype(int)]]
        columns = {"row": rows.astype(int), "tag": names, "given": given > 0}
        return pd.DataFrame(columns | {"probability": expit(scores)})

    def learnt_before(self, X: Any, y: Any) -> np.ndarray:
        """Return for each row whether it was learnt already, with these cells and these tags.

        In some tables, different items often have identical rows. Matches that chance can explain
        in this way do not count.
        """
        frame = as_table(X)
        again = np.zeros(frame.shape[0], bool)
        if self.__sklearn_is_fitted__():
            given = Given.of(y, len(again), None, self.classes_.tolist())
            Y = self._names.plus(given.tagged, []).matrix(given.tagged)
            cells = self._encoder.digests(frame[given.is_tagged] if len(again) else frame)
            again[given.is_tagged] = self._seen.again(digests(cells, Y))
        return again

    def query(
        self, X: Any, n: int = 1, *, strategy: Strategy | None = None, return_chances: bool = False
    ) -> Any:
        """Return the positions in ``X`` of the ``n`` rows to tag next, best first.

        ``X`` holds rows that are not tagged yet. ``strategy`` is
        :class:`~skordinal.active.TagSampling` by default. In a long table, only a random 1,500 rows
        are considered, or twice ``n`` if that is more. With ``return_chances``, a second array
        holds the chance with which each row was drawn at random, or 0 for one that was chosen.
        """
        check_is_fitted(self)
        rng = np.random.default_rng([self.random_state, self._evidence.n_rows])
        strategy = TagSampling() if strategy is None else strategy
        parts = self._encoder, self._evidence, self._blend
        rows, chances = rows_to_tag(*parts, as_table(X), n, strategy, rng)
        return (rows, chances) if return_chances else rows

    def drift(self) -> Drift:
        """Return a :class:`~skordinal.features.Drift`, to which new rows can be added.

        It names the columns of numbers, dates and categories in which the new rows are unlike the
        first 1,000 that were learnt.
        """
        check_is_fitted(self)
        return Drift(self._encoder.featuriser)

    def save(self, path: FilePath, *, private_as: FilePath | None = None) -> None:
        """Write a model file, which holds no pickle and no code. A failure leaves no part of it.

        Anyone who may not read the file ``private_as``, such as the table, may not read this one.
        """
        check_is_fitted(self)
        state = {
            "parameters": stored_parameters(self.get_params(deep=False)),
            "encoder": self._encoder.stored(),
            "names": vars(self._names),
            "name_rows": self._name_rows.stored(),
            "evidence": self._evidence.stored(),
            "seen": self._seen.stored(),
        }
        write_model(path, "tagger", state, private_as=private_as)

    @classmethod
    def load(cls, path: FilePath) -> Self:
        """Read a model file. A damaged, foreign or newer one raises a ``ValueError``."""
        with read_model(path, "tagger") as state:
            names, name_rows = Names(**state["names"]), Rows.restore(state["name_rows"])
            evidence = Evidence.restore(state["evidence"])
            if not len(names.tags) == len(name_rows) == len(evidence.counts):
                raise ValueError("The parts have different numbers of tags.")
            encoder, seen = Encoder.restore(state["encoder"]), Seen.restore(state.get("seen"))
            return cls(**state["parameters"])._adopt(encoder, names, name_rows, evidence, seen)

    def pretrained(self) -> list[Any]:
        """Return the fitted text model, if any, whose ``cache`` may be set."""
        check_is_fitted(self)
        return [] if self._encoder.embedder is None else [self._encoder.embedder]

    @property
    def threshold_(self) -> float:
        return self._blend.threshold

    @property
    def label_names_(self) -> np.ndarray:
        """``classes_``, under the name by which scorers match the columns of a frame of tags."""
        return self.classes_

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_evidence")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.categorical = True
        tags.input_tags.sparse = tags.target_tags.required = True
        return tags

    def __getstate__(self) -> dict[str, Any]:
        return {name: part for name, part in super().__getstate__().items() if name != "_blend"}

    @cached_property
    def _blend(self) -> Blend:
        check_is_fitted(self)
        return Blend(self._evidence, self._name_rows, self._names.are_declared())

    def _learn(
        self, X: Any, y: Any, classes: Any, unknown: Any, afresh: bool, is_whole: bool = False
    ) -> Self:
        frame, declared = as_table(X), as_tags(classes, "`classes=`")
        if afresh:
            check_count("random_state", self.random_state, least=0)
            encoder = Encoder.of(frame, y, self).cleared(frame, must_be=is_whole)
            names, seen = Names([], []), Seen.restore(None)
            name_rows = encoder.of_texts([])
            has_words = bool(encoder.texts or encoder.flags or encoder.width)
            evidence = Evidence.empty(name_rows, self.random_state, has_words)
        else:
            encoder, names, seen = self._encoder, self._names, self._seen
            name_rows, evidence = self._name_rows, self._evidence
        given = Given.of(y, frame.shape[0], unknown, declared or names.in_order()[0].tolist())
        if given.columns and declared == list(range(len(given.columns))):
            declared = []  # This is how scikit-learn's tools name the columns of any matrix.
        names = names.plus(given.tagged, declared + (given.columns or []))
        is_added = names.are_declared()[len(name_rows) :]
        name_rows += encoder.of_texts(names.phrases()[len(name_rows) :])
        frame = frame[given.is_tagged] if given.rows else frame
        Y, gaps = given.matrices(names)
        with warnings_once():
            encoder, fields = encoder.following(frame)
            evidence = evidence.with_tags(is_added)
            evidence = evidence if fields is None else evidence.with_fields(fields)
            for chunk in _chunks(frame.shape[0]):
                evidence = evidence.plus(encoder.rows(frame[chunk]), Y[chunk], gaps[chunk])
        learnt = digests(encoder.digests(frame), Y)
        if len(learnt) >= _FEW_REPEATS and (n_again := seen.again(learnt).sum()) >= _FEW_REPEATS:
            warnings.warn(
                f"{n_again:,} of these rows were learnt before, and now count twice. Leave out "
                "those that learnt_before marks.",
                stacklevel=3,
            )
        return self._adopt(encoder, names, name_rows, evidence, seen.plus(learnt))

    def _adopt(
        self, encoder: Encoder, names: Names, name_rows: Rows, evidence: Evidence, seen: Seen
    ) -> Self:
        with all_or_nothing(self):
            self.__dict__.pop("_blend", None)
            self._encoder, self._names, self._seen = encoder, names, seen
            self._name_rows, self._evidence = name_rows, evidence
            self.classes_, self._order = names.in_order()
            self.n_samples_seen_ = evidence.n_rows
            fields = encoder.featuriser.kinds_ if encoder.featuriser else {}
            self.kinds_ = dict.fromkeys(encoder.texts, "text") | fields
            self.left_out_ = encoder.featuriser.left_out_ if encoder.featuriser else {}
            self.kinds_ |= dict.fromkeys(encoder.flags, "number")
        return self

    def _blocks(self, frame: Any) -> Iterator[np.ndarray]:
        check_is_fitted(self)
        if not len(self.classes_):
            raise ValueError("The tagger knows no tag yet. Tag some rows, or name `classes=`.")
        for chunk in _chunks(frame.shape[0]):
            for scores in self._blend.log_odds(self._encoder.rows(frame[chunk])):
                yield scores.take(self._order, axis=1)

    def _results(
        self, scores: np.ndarray, top: int, probabilities: bool, separator: str | None
    ) -> pd.DataFrame:
        names = self.classes_.astype(str).astype(object)
        best = names[top_labels(scores, top)]
        results = {f"top_tag_{place}": tags for place, tags in enumerate(best.T, 1)}
        results["predicted_tags"] = [tag_cell(row, separator) for row in _above_zero(scores, names)]
        if probabilities:
            chances = expit(scores + logit(self.threshold_)).round(3).T
            results |= {f"tag_probability_{tag}": p for tag, p in zip(names, chances, strict=True)}
        return pd.DataFrame(results)

    def _log_odds(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        frame, end = as_table(X), 0
        n_rows, n_tags = frame.shape[0], len(self.classes_)
        task = f"A result of {n_rows:,} rows by {n_tags:,} tags"
        cure = "Use predict, predict_top_k or iter_scores."
        require_memory(8 * n_rows * n_tags, task, cure)
        out = np.empty((n_rows, n_tags))
        for scores in self._blocks(frame):
            out[end : (end := end + len(scores))] = scores
        return out


def _above_zero(scores: np.ndarray, classes: np.ndarray) -> list[list[Any]]:
    """Each row's predicted tags, the likeliest first."""
    counts = (scores > 0).sum(axis=1)
    best = classes[top_labels(scores, counts.max(initial=1))]
    return [row[:count].tolist() for row, count in zip(best, counts, strict=True)]


def _chunks(n_rows: int) -> Iterable[slice]:
    return gen_batches(n_rows, _CHUNK_ROWS) if n_rows else ()
