"""What can be told of a text from its spelling alone, with no pretrained model."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from ...tables import folded

# One letter is a word too ("C", "R"), and so is each sign of scripts written without spaces.
_UNSPACED = r"\u3040-\u30ff\u3400-\u9fff"
_WORD = rf"[{_UNSPACED}]|[^\W{_UNSPACED}]+"
_WORD_OR_EMOJI = re.compile(rf"{_WORD}|[\u2600-\u27bf\U0001f300-\U0001faff]")
_BUCKETS = 2**20
_KEPT_RUNS = 6000
_TOPICS = 16
_LETTERS_READ = 5000
_LETTERS_AT_ONCE = 2_000_000
_LONG_WORD = 7
#: Kinds of word whose share of a text is a feature.
_MARKS = {
    "commas": re.compile("[,;:，、；]"),
    "exclamations": re.compile("[!！]"),
    "questions": re.compile("[?？]"),
    "quotations": re.compile('["“”«»「]'),
    "digits": re.compile(r"\d"),
}
_SENTENCE_END = re.compile(r"[.!?]\W*$|[。！？]")
SURFACE = (
    "length",
    "sentence length",
    "word length",
    "long words",
    "rare words",
    "capitals",
    *_MARKS,
)


def composed(text: str) -> str:
    """The text with its accents and line ends written in one way, whichever program saved it."""
    return unicodedata.normalize("NFC", text).replace("\r\n", "\n")


def hashed_words(texts: Iterable[str], n_features: int) -> sparse.csr_matrix:
    """How often each text holds each word, hashed. It needs no fitting."""
    return _hashed(texts, n_features, preprocessor=folded, token_pattern=_WORD)


def _hashed(texts: Iterable[str], n_features: int, **options: Any) -> sparse.csr_matrix:
    hasher = HashingVectorizer(n_features=n_features, norm=None, alternate_sign=False, **options)
    return hasher.transform(texts)


@dataclass(frozen=True, eq=False)
class Words:
    """Topics and surface features, both worked out once for each distinct word.

    The topics are a latent semantic analysis of runs of three and four letters, which suits typos
    and every script. Only hashes of the runs are kept, so a saved model holds none of the text.
    """

    buckets: np.ndarray  #: the hashes of the commonest runs
    rarity: np.ndarray  #: their inverse document frequencies, and last that of any other run
    topics: np.ndarray  #: (runs, topics)

    @classmethod
    def of(cls, texts: Sequence[str]) -> Self:
        """Learn from the first two million letters of ``texts``."""
        counts, words = _counted(next(_parts(texts)))
        runs = counts @ _runs(words)
        frequency = np.bincount(runs.indices, minlength=_BUCKETS)
        met = np.flatnonzero(frequency)
        buckets = np.sort(met[np.argsort(-frequency[met], kind="stable")[:_KEPT_RUNS]])
        rarity = 1 + np.log((1 + runs.shape[0]) / (1 + np.append(frequency[buckets], 1)))
        count = min(_TOPICS, max(1, len(set(texts)) // 5), len(buckets), runs.shape[0])
        topics = np.zeros((0, 1))
        if count:
            weighted = normalize(runs[:, buckets] @ sparse.diags(rarity[:-1]))
            topics = randomized_svd(weighted, count, n_iter=4, random_state=0)[2].T
        return cls(buckets.astype(np.int32), rarity.astype(np.float32), topics.astype(np.float16))

    def describe(self, texts: Sequence[str], *, topics: bool) -> tuple[np.ndarray, np.ndarray]:
        """Each text's topics, if wanted, and its ``SURFACE`` features; NaN for a blank text."""
        about = np.zeros((len(texts), self.topics.shape[1] * topics))
        surface, start = np.empty((len(texts), len(SURFACE))), 0
        known: dict[str, int] = {}
        runs = sparse.csr_matrix((0, len(self.buckets)), dtype=np.float32)
        traits = np.empty((0, len(SURFACE)), np.float32)
        for part in _parts(texts):
            counts, words = _counted(part)
            if new := [word for word in words if word not in known]:
                known.update(zip(new, range(len(known), len(known) + len(new)), strict=True))
                new_runs, new_traits = self._of_words(new)
                runs, traits = sparse.vstack([runs, new_runs]), np.vstack([traits, new_traits])
            at = [known[word] for word in words]
            rows = slice(start, start := start + len(part))
            surface[rows] = _surface(counts @ traits[at], np.diff(counts.indptr))
            if topics and len(self.buckets):
                about[rows] = normalize(counts @ runs[at]) @ self.topics.astype(np.float32)
        surface[:, 0] = np.log1p([len(text.strip()) for text in texts])
        blank = surface[:, 0] == 0
        about[blank] = surface[blank] = np.nan
        return about, surface

    def _of_words(self, words: list[str]) -> tuple[sparse.csr_matrix, np.ndarray]:
        """Each word's weighted runs, and what it adds to each surface feature."""
        runs = _runs(words)
        kept = runs[:, self.buckets]
        n_runs, n_kept = (np.asarray(matrix.sum(axis=1)).ravel() for matrix in (runs, kept))
        rarity = kept @ self.rarity[:-1] + (n_runs - n_kept) * self.rarity[-1]
        letters = np.array([sum(map(str.isalpha, word)) for word in words])
        traits = [
            np.zeros(len(words)),
            [_SENTENCE_END.search(word) is not None for word in words],
            letters.clip(max=20),
            letters >= _LONG_WORD,
            rarity / n_runs.clip(1),
            [word[:2].isupper() and len(word) > 1 for word in words],
            *([mark.search(word) is not None for word in words] for mark in _MARKS.values()),
        ]
        return kept @ sparse.diags(self.rarity[:-1]), np.array(traits, np.float32).T


def _surface(sums: np.ndarray, n_words: np.ndarray) -> np.ndarray:
    features = sums / n_words.clip(1)[:, None]
    features[:, 1] = np.log1p(n_words / sums[:, 1].clip(1))
    features[:, 5:] = np.sqrt(features[:, 5:])  # Shares that are mostly near nothing.
    return features


def _parts(texts: Sequence[str]) -> Iterator[list[str]]:
    """The texts in order, few enough at a time for their words to take little memory."""
    part: list[str] = []
    size = 0
    for text in texts:
        part.append(text[:_LETTERS_READ])
        if (size := size + len(part[-1]) + 1) > _LETTERS_AT_ONCE:
            yield part
            part, size = [], 0
    if part:
        yield part


def _counted(texts: list[str]) -> tuple[sparse.csr_matrix, list[str]]:
    """A matrix with an entry for each use of a word in a text, and the words of its columns."""
    split = [text.split() for text in texts]
    ends = np.cumsum([0, *map(len, split)])
    codes, words = pd.factorize(np.fromiter(chain.from_iterable(split), object, ends[-1]))
    entries = np.ones(len(codes), np.float32), codes, ends
    return sparse.csr_matrix(entries, shape=(len(texts), len(words))), words.tolist()


def _runs(words: list[str]) -> sparse.csr_matrix:
    def plain(word: str) -> str:
        return " ".join(_WORD_OR_EMOJI.findall(folded(word)))

    options = {"analyzer": "char_wb", "ngram_range": (3, 4), "dtype": np.float32}
    return _hashed([*words, ""], _BUCKETS, preprocessor=plain, **options)[:-1]
