"""The features of text that need no pretrained model."""

import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.preprocessing import normalize

from skordinal.features import Featuriser
from skordinal.features.text._words import SURFACE, Words

WORDS = ["printer", "jammed", "again", "invoice", "overdue", "please", "server", "crashed"]
TEXTS = [" ".join(row) for row in np.random.default_rng(0).choice(WORDS, (60, 6))]


def test_topics_worked_out_by_word_equal_those_of_whole_texts(monkeypatch):
    words = Words.of(TEXTS)
    options = {"analyzer": "char_wb", "ngram_range": (3, 4), "norm": None, "alternate_sign": False}
    runs = HashingVectorizer(**options).transform(TEXTS)[:, words.buckets].toarray()
    monkeypatch.setattr("skordinal.features.text._words._LETTERS_AT_ONCE", 100)
    expected = normalize(runs * words.rarity[:-1]) @ words.topics
    np.testing.assert_allclose(words.describe(TEXTS, topics=True)[0], expected, atol=1e-5)


def test_surface_features_measure_what_they_are_named_for():
    surface = Words.of(TEXTS).describe(["HELP! Printer jammed, again."], topics=False)[1][0]
    found = dict(zip(SURFACE, surface, strict=True))
    assert found["length"] == pytest.approx(np.log1p(28))
    assert found["sentence length"] == pytest.approx(np.log1p(2))
    assert (found["word length"], found["long words"]) == (5.5, 0.25)
    assert (found["capitals"], found["commas"], found["questions"]) == (0.5, 0.5, 0)


@given(st.lists(st.text(), min_size=1, max_size=8))
def test_any_text_gives_finite_features_whatever_stands_beside_it(texts):
    frame = pd.DataFrame({"note": [*texts, *TEXTS[:6]]}, dtype=object)
    featuriser = Featuriser(kinds={"note": "text"})
    X = featuriser.fit_transform(frame)
    assert np.isfinite(X).all()
    np.testing.assert_allclose(featuriser.transform(frame[:1]), X[:1], atol=1e-5)


def test_only_prose_has_surface_features_and_no_word_is_stored():
    frame = pd.DataFrame({"note": TEXTS, "name": [" ".join(text.split()[:3]) for text in TEXTS]})
    featuriser = Featuriser().fit(frame)
    kinds = [(block.column, block.kind) for block in featuriser.blocks_]
    assert kinds == [("name", "text"), ("note", "text"), ("note", "surface")]
    assert b"invoice" not in pickle.dumps(featuriser._stored())


def test_a_later_text_s_surface_stays_within_that_of_the_first_table():
    featuriser = Featuriser()
    X = featuriser.fit_transform(pd.DataFrame({"note": TEXTS}))
    new = featuriser.transform(pd.DataFrame({"note": ["incomprehensibilities " * 200, "a"]}))
    surface = slice(featuriser.blocks_[-1].start, None)
    assert ((X.min(axis=0) <= new) & (new <= X.max(axis=0)))[:, surface].all()
