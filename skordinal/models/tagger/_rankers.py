"""The rankers that the tagger blends, each worked out from its evidence when first needed.

A ranker scores new rows, and also the kept rows as if it had never learnt them.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np
from scipy import linalg, sparse

from ...multilabel import restricted, unit_rows
from ._evidence import Evidence, shares
from ._rows import Rows

# The blend makes up for most of what these lack: halving or doubling one changes little.
_NOISE = 1.5  # of a tag's 0/1 value, beside a kernel of variance 1
_MEANING_PENALTY = 3.0
_FIELD_PENALTY = 3.0
_CLIP = 4.0  # standard deviations


class Ranker(ABC):
    #: Its weight in the blend before any row has spoken.
    trust: float

    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence

    @abstractmethod
    def scores(self, rows: Rows) -> np.ndarray:
        """A column for each tag."""

    def held_out(self, kept: slice) -> np.ndarray:
        """The scores of some kept rows, without what each has taught."""
        return self.scores(self._evidence.kept[kept])


class Frequency(Ranker):
    """How common each tag is."""

    trust = 1.0

    def __init__(self, evidence: Evidence) -> None:
        super().__init__(evidence)
        self._n_rows = evidence.n_rows - evidence.unknown.counts + evidence.stand_ins

    def scores(self, rows: Rows) -> np.ndarray:
        return np.tile(self._of(self._evidence.counts), (len(rows), 1))

    def held_out(self, kept: slice) -> np.ndarray:
        return self._of(self._evidence.counts - self._evidence.kept_tags[kept].toarray())

    def _of(self, counts: np.ndarray) -> np.ndarray:
        return np.log((counts + 0.5) / (self._n_rows + 1.5 - counts))


class Vocabulary:
    """Weighs words by their rarity."""

    def __init__(self, evidence: Evidence) -> None:
        self.words, self._n_rows = evidence.words.keys, evidence.words.totals
        self.rarity = 1 + np.log((1 + evidence.n_rows) / (1 + self._n_rows))

    def unit(self, rows: Rows, *, learnt: bool = False) -> sparse.csr_array:
        """Of a row that was learnt, the words that only it holds count as never met."""
        weights = self.rarity * (self._n_rows > learnt)
        return unit_rows(restricted(rows.words, self.words), weights)


class Centroids(Ranker):
    """The tf-idf cosine with the sum of a tag's rows. One row is enough to learn a tag."""

    trust = 0.5
    _SCALE = 10

    def __init__(self, evidence: Evidence, vocabulary: Vocabulary) -> None:
        super().__init__(evidence)
        self._vocabulary, self._sums = vocabulary, evidence.centroids()
        sums = self._sums
        sums.data = sums.data * vocabulary.rarity.repeat(np.diff(sums.indptr))
        self._squares = np.bincount(sums.indices, sums.data**2, sums.shape[1])

    def scores(self, rows: Rows) -> np.ndarray:
        return self._cosines((self._vocabulary.unit(rows) @ self._sums).toarray(), self._squares)

    def held_out(self, kept: slice) -> np.ndarray:
        rows, Y = self._evidence.kept[kept], self._evidence.kept_tags[kept].toarray()
        unit = self._vocabulary.unit(rows, learnt=True)
        own = restricted(shares(rows.words), self._vocabulary.words)
        own.data = own.data * self._vocabulary.rarity[own.indices]
        products = (unit @ self._sums).toarray() - Y * unit.multiply(own).sum(axis=1)[:, None]
        change = own.power(2).sum(axis=1)[:, None] - 2 * (own @ self._sums).toarray()
        return self._cosines(products, self._squares + Y * change)

    def _cosines(self, products: np.ndarray, squares: np.ndarray) -> np.ndarray:
        return products * (self._SCALE / np.sqrt(squares.clip(1)))


class Online(Ranker):
    """MLRPA on the words, which has learnt every row but the kept ones."""

    trust = 0.2

    def scores(self, rows: Rows) -> np.ndarray:
        assert self._evidence.online is not None
        scores = self._evidence.online.decision_function(rows.words)
        n_tags = len(self._evidence.counts)
        met = self._evidence.counts > self._evidence.kept_tags.sum(axis=0)
        met[self._evidence.partly_known] = False
        if not met.any():
            return np.zeros((len(rows), n_tags))
        # It has no opinion of a tag that only kept rows have, or whose gaps it took for zeros.
        known = scores[:, np.flatnonzero(met)]
        scores = np.repeat(known.mean(axis=1, keepdims=True), n_tags, axis=1)
        scores[:, met] = known
        return scores


class Regression(Ranker):
    """Fits each tag's 0/1 values by least squares, for which leaving a row out is exact."""

    trust = 0.5

    @abstractmethod
    def kernel(self, rows: Rows) -> np.ndarray:
        """The prior covariance of these rows' values with those of the kept rows."""

    def _as_odds(self, rises: np.ndarray, counts: np.ndarray) -> np.ndarray:
        return _as_odds(rises, counts, self._evidence.n_rows)


class Kernel(Regression):
    """A Gaussian process on the kept rows."""

    def __init__(self, evidence: Evidence, kernel: Callable[[Rows], np.ndarray]) -> None:
        super().__init__(evidence)
        self._kernel = kernel
        self._inverse = _inverse(kernel(evidence.kept) + _NOISE * np.eye(len(evidence.kept)))

    def kernel(self, rows: Rows) -> np.ndarray:
        return self._kernel(rows)

    def scores(self, rows: Rows) -> np.ndarray:
        return self._rises(self._kernel(rows) @ self._inverse, self._evidence.counts, 0)

    def held_out(self, kept: slice) -> np.ndarray:
        weights = -self._inverse[kept] / self._inverse.diagonal()[kept, None]
        np.fill_diagonal(weights[:, kept], 0)
        return self._rises(
            weights, self._evidence.counts - self._evidence.kept_tags[kept].toarray(), 1
        )

    def _rises(self, weights: np.ndarray, counts: np.ndarray, n_left_out: int) -> np.ndarray:
        evidence = self._evidence
        mean = counts / max(1, evidence.n_rows - n_left_out)
        rises = weights @ evidence.kept_tags - weights.sum(axis=1, keepdims=True) * mean
        return self._as_odds(rises, counts)


class Ridge(Regression):
    """A linear model of the embeddings and the fields, on every row."""

    def __init__(self, evidence: Evidence) -> None:
        super().__init__(evidence)
        kept, n_rows = evidence.kept, evidence.n_rows
        self._origin = evidence.origin if evidence.gram.size else kept[:1].dense[0]
        design = self._design(kept)
        gram, cross = design.T @ design, (evidence.kept_tags.T @ design).T
        if evidence.gram.size:
            gram, cross = gram + evidence.gram, cross + evidence.cross
        variances = (gram.diagonal() / n_rows - (gram[-1] / n_rows) ** 2)[:-1].clip(0)
        of_meaning, of_fields = np.split(variances, [kept.meaning.shape[1]])
        penalties = np.concatenate(
            [
                np.full(len(of_meaning), _MEANING_PENALTY * of_meaning.sum()),
                _FIELD_PENALTY * (10 + len(of_fields)) * of_fields,
            ]
        )
        self._penalties = np.where(penalties > 1e-200, penalties, 1)
        gram += np.diag(np.append(self._penalties, 0))
        self._inverse = _inverse(gram)
        self._weights = self._inverse @ cross

    def kernel(self, rows: Rows) -> np.ndarray:
        kept = self._evidence.kept.dense
        centre = kept.mean(axis=0)
        return ((rows.dense - centre) * (_NOISE / self._penalties)) @ (kept - centre).T

    def scores(self, rows: Rows) -> np.ndarray:
        counts, fitted = self._evidence.counts, self._design(rows) @ self._weights
        return self._as_odds(fitted.clip(-1, 2) - counts / self._evidence.n_rows, counts)

    def held_out(self, kept: slice) -> np.ndarray:
        evidence = self._evidence
        design, Y = self._design(evidence.kept[kept]), evidence.kept_tags[kept].toarray()
        leverage = (design @ self._inverse * design).sum(axis=1, keepdims=True)
        fitted = (design @ self._weights - leverage * Y) / (1 - leverage)
        counts = evidence.counts - Y
        return self._as_odds(fitted.clip(-1, 2) - counts / (evidence.n_rows - 1), counts)

    def _design(self, rows: Rows) -> np.ndarray:
        return np.column_stack([rows.dense - self._origin, np.ones(len(rows))])


class WithGaps(Ranker):
    """A regression that fits a partly known tag to just those kept rows that speak of it."""

    trust = Regression.trust

    def __init__(self, evidence: Evidence, whole: Regression) -> None:
        super().__init__(evidence)
        self._whole, self._tags = whole, evidence.partly_known
        self._counts = evidence.counts[self._tags]
        self._n_rows = (evidence.n_rows - evidence.unknown.counts + evidence.stand_ins)[self._tags]
        Y = evidence.kept_tags[:, self._tags].toarray()
        known = evidence.unknown.kept[:, self._tags].toarray() == 0
        kernel, mean = whole.kernel(evidence.kept), self._counts / self._n_rows.clip(1)
        other_mean = (self._counts - Y) / (self._n_rows - known).clip(1)
        self._duals, rises = np.zeros(Y.shape), np.zeros(Y.shape)
        patterns, groups = np.unique(known, axis=1, return_inverse=True)
        for group in np.flatnonzero(patterns.any(axis=0)):
            rows, tags = np.flatnonzero(patterns[:, group]), np.flatnonzero(groups == group)
            inverse = _inverse(kernel[np.ix_(rows, rows)] + _NOISE * np.eye(len(rows)))
            weights = np.eye(len(rows)) - inverse / inverse.diagonal()[:, None]
            cells = np.ix_(rows, tags)
            self._duals[cells] = inverse @ (Y[cells] - mean[tags])
            rises[cells] = weights @ Y[cells] - weights.sum(axis=1)[:, None] * other_mean[cells]
        rises = np.where(known, rises, kernel @ self._duals)
        self._held_out = _as_odds(rises.clip(-2, 2), self._counts - Y, self._n_rows)

    def scores(self, rows: Rows) -> np.ndarray:
        scores, rises = self._whole.scores(rows), self._whole.kernel(rows) @ self._duals
        scores[:, self._tags] = _as_odds(rises.clip(-2, 2), self._counts, self._n_rows)
        return scores

    def held_out(self, kept: slice) -> np.ndarray:
        scores = self._whole.held_out(kept)
        scores[:, self._tags] = self._held_out[kept]
        return scores


class NamedInText(Ranker):
    """The share of a tag's name that a text holds."""

    trust = 1.0
    _SCALE = 2

    def __init__(self, evidence: Evidence, names: Rows) -> None:
        super().__init__(evidence)
        self._words = np.unique(names.words.indices)
        held = restricted(names.words, self._words).sign()
        self._names = unit_rows(held, np.ones(len(self._words))).power(2).T.tocsr()

    def scores(self, rows: Rows) -> np.ndarray:
        held = restricted(rows.words, self._words).sign()
        return self._SCALE * (held @ self._names).toarray() ** 2


class NamedInMeaning(Ranker):
    """The cosine of a text's embedding with that of a tag's name, beyond what is usual for it."""

    trust = 1.0
    _SCALE = 10

    def __init__(self, evidence: Evidence, names: Rows) -> None:
        super().__init__(evidence)
        self._names = _unit(names.meaning).T
        self._centre = _unit(evidence.kept.meaning).sum(axis=0) / (len(evidence.kept) + 5)

    def scores(self, rows: Rows) -> np.ndarray:
        return self._SCALE * (_unit(rows.meaning) - self._centre) @ self._names


def rankers(evidence: Evidence, names: Rows) -> dict[str, Ranker]:
    """Those that have something to go by."""
    found: dict[str, Ranker] = {"frequency": Frequency(evidence)}
    kept = evidence.kept
    if names.words.nnz:
        found["name in text"] = NamedInText(evidence, names)
    if kept.meaning.shape[1]:
        found["name's meaning"] = NamedInMeaning(evidence, names)
    if kept.words.nnz:
        vocabulary = Vocabulary(evidence)
        found["centroids"] = Centroids(evidence, vocabulary)
        known = vocabulary.unit(kept).T.tocsr()
        found["words"] = Kernel(evidence, lambda rows: (vocabulary.unit(rows) @ known).toarray())
    if evidence.online is not None:
        found["online"] = Online(evidence)
    if len(kept) > 1 and kept.dense.size:
        found["linear"] = Ridge(evidence)
    if len(kept) > 1 and kept.meaning.size:
        found["meaning"] = Kernel(evidence, _radial(lambda rows: _unit(rows.meaning), kept))
    if len(kept) > 1 and kept.fields.size:
        centre, spread = kept.fields.mean(axis=0), kept.fields.std(axis=0)
        spread[spread == 0] = np.inf
        kernel = _radial(lambda rows: ((rows.fields - centre) / spread).clip(-_CLIP, _CLIP), kept)
        found["fields"] = Kernel(evidence, kernel)
    for name, ranker in found.items():
        if isinstance(ranker, Regression) and len(evidence.partly_known):
            found[name] = WithGaps(evidence, ranker)
    return found


def _as_odds(rises: np.ndarray, counts: np.ndarray, n_rows: np.ndarray | int) -> np.ndarray:
    """The same rise in probability says more of a rare tag."""
    share = (counts + 1) / (n_rows + 2)
    return rises * (1.5 / np.sqrt(share * (1 - share)))


def _radial(view: Callable[[Rows], np.ndarray], kept: Rows) -> Callable[[Rows], np.ndarray]:
    known = view(kept)
    rate = 1 / max(known.var(axis=0).sum(), 1e-12)
    halves = (known**2).sum(axis=1) / 2

    def kernel(rows: Rows) -> np.ndarray:
        new = view(rows)
        return np.exp(rate * (new @ known.T - halves - (new**2).sum(axis=1, keepdims=True) / 2))

    return kernel


def _inverse(matrix: np.ndarray) -> np.ndarray:
    """Of a positive definite matrix."""
    factor, _ = linalg.lapack.dpotri(linalg.cholesky(matrix, lower=True), lower=True)
    return factor + np.tril(factor, -1).T


def _unit(vectors: np.ndarray) -> np.ndarray:
    vectors = vectors.astype(float)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-12)
