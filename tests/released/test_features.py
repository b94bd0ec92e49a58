"""Stored featurisers, and the cache of what pretrained models have said."""

import importlib.util
import json
import pickle
import shutil
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import unavailable

from skordinal import tables
from skordinal.cli import main
from skordinal.features import Featuriser
from skordinal.features.pretrained._source import Source


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
@pytest.mark.filterwarnings("ignore:Column")
@pytest.mark.parametrize("name", ["featuriser", "featuriser_text"])
def test_a_pickled_featuriser_gives_the_features_that_it_gave(release, name):
    if name == "featuriser_text" and not importlib.util.find_spec("skrub"):
        unavailable("skrub is not installed")
    stored = json.loads((release / "pickles/featurisers.json").read_text())
    cells, embeddings = pd.DataFrame(stored["rows"]), np.array(stored["embeddings"])
    old = pickle.loads((release / f"pickles/{name}.pkl").read_bytes())
    assert isinstance(old, Featuriser)
    assert (old.kinds_["seen"], old.left_out_) == ("date", {"id": "identifier"})
    for featuriser in (old, pickle.loads(pickle.dumps(old))):
        np.testing.assert_allclose(
            featuriser.transform(cells, embeddings=embeddings), stored[name], atol=1e-5
        )
    with pytest.raises(ValueError, match="2 columns of `embeddings="):
        old.transform(cells)
    fresh = Featuriser(ignore=old.ignore).fit_transform(cells)
    np.testing.assert_array_equal(old.fit(cells).transform(cells), fresh)


def test_a_pickled_table_lacks_the_later_fields():
    old = tables.Table.from_frame(pd.DataFrame({"size": [1]}))
    for name in list(vars(old))[7:]:
        del vars(old)[name]
    table = pickle.loads(pickle.dumps(old))
    assert (table.title("size"), table.shown(0), table.orders) == ("size", {"size": "1"}, {})


@pytest.fixture
def predicted(tmp_path, monkeypatch):
    """Grade with a model file and its cache alone. Never write those files again."""

    def run(name):
        shutil.copytree(Path(__file__).parent / "0.2.0" / name, tmp_path, dirs_exist_ok=True)
        monkeypatch.chdir(tmp_path)
        monkeypatch.setenv("SKORDINAL_CACHE", str(tmp_path))
        monkeypatch.setattr(Source, "load", lambda *_: pytest.fail("The cache was not enough."))
        monkeypatch.setitem(sys.modules, "openai", None)
        assert main(["predict", f"{name}.skordinal", "rooms.csv", "--probabilities"]) == 0
        rows = pd.read_csv("rooms-predicted.csv")
        assert rows["predicted_grade"].equals(rows["expected"])
        return rows

    return run


def test_a_model_with_a_judge(predicted):
    """The judge was a stand-in for a server."""
    rows = predicted("judged")
    np.testing.assert_allclose(rows["probability_high"], rows["expected_high"], atol=1e-4)
    scores = rows["state"].map({"dry": 1.3, "damp": 2, "flooded": 2.7})
    np.testing.assert_allclose(rows["judge_model_score"], scores)


def test_a_model_with_a_text_model(predicted):
    rows = predicted("embedded")
    np.testing.assert_allclose(rows["probability_urgent"], rows["expected_urgent"], atol=1e-4)
