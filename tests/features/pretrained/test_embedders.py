"""Real models of text and pictures, from the hub and from folders."""

import os
import pickle
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import numpy as np
import pandas as pd
import pytest
from pretrained_support import PICTURE_MODEL, TEXT_MODEL, free_port, hub_model, needs
from sklearn.base import clone

from skordinal.features import Featuriser, PictureEmbedder, TextEmbedder
from skordinal.features.pretrained._cache import FileCache

TEXTS = [f"Text number {at}" for at in range(150)]


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    """A folder with a very small model of text."""
    name, folder = hub_model(TEXT_MODEL), tmp_path_factory.mktemp("tiny")
    from transformers import AutoTokenizer, BertConfig, BertModel

    sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
    BertModel(BertConfig(**sizes, intermediate_size=8)).save_pretrained(folder)
    AutoTokenizer.from_pretrained(name).save_pretrained(folder)
    return folder


@pytest.fixture(scope="module")
def embedder():
    return TextEmbedder(hub_model(TEXT_MODEL).split("/")[1]).fit()


def test_embeddings_are_the_library_s_and_each_distinct_text_is_run_once(embedder):
    from sentence_transformers import SentenceTransformer

    before = embedder.n_embedded_
    found = embedder.transform(pd.DataFrame({"a": ["good", "bad day", " good", None, ""]}))
    expected = SentenceTransformer(TEXT_MODEL).encode(["good", "bad day", "good"])
    np.testing.assert_allclose(found[:3], expected, atol=1e-5)
    assert np.isnan(found[3:]).all()
    assert embedder.n_embedded_ - before == 2
    assert (embedder.name_, len(embedder.revision_)) == (TEXT_MODEL, 40)
    assert len(pickle.dumps(embedder)) < 2000


def test_the_end_of_a_long_text_counts(embedder):
    start = "The committee met and read the minutes. " * 35
    ends = ["The volcano erupted with lava. " * 30, "The puppy wagged its tail. " * 30]
    volcano, puppy, lava = embedder.transform([start + ends[0], start + ends[1], "lava"])
    assert volcano @ lava > puppy @ lava + 0.1


def test_an_interrupted_run_goes_on_where_it_stopped(tiny):
    class Interrupted(dict):
        def update(self, entries):
            super().update(entries)
            if len(self) > 1:  # The first entry is the model's width.
                raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        TextEmbedder(tiny, cache=(cache := Interrupted())).fit_transform(TEXTS)
    resumed = TextEmbedder(tiny, cache=dict(cache))
    found = resumed.fit_transform(TEXTS)
    assert resumed.n_embedded_ == 150 - 64
    np.testing.assert_allclose(found, TextEmbedder(tiny).fit_transform(TEXTS), atol=1e-5)
    assert clone(resumed).cache is resumed.cache


def test_what_the_cache_holds_needs_no_torch(tiny, tmp_path):
    TextEmbedder(tiny, cache=tmp_path / "c").fit_transform(TEXTS)
    program = (
        "import sys; from skordinal.features import TextEmbedder\n"
        f"TextEmbedder({str(tiny)!r}, cache={str(tmp_path / 'c')!r}).fit_transform({TEXTS})\n"
        "assert 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


def test_a_folder_may_move_but_not_change(tiny, tmp_path):
    first = shutil.copytree(tiny, tmp_path / "first")
    fitted = TextEmbedder(first).fit()
    moved = first.rename(tmp_path / "moved")
    restored = TextEmbedder._restore(fitted._stored())
    with pytest.raises(FileNotFoundError, match="name its new place"):
        restored.transform(["a"])
    restored.relocate(moved)
    np.testing.assert_array_equal(restored.transform(["a"]), fitted.transform(["a"]))

    with (moved / "config.json").open("a") as config:
        config.write("\n")
    changed = TextEmbedder._restore(restored._stored())
    with pytest.warns(UserWarning, match="is now at revision"):
        changed.relocate(None)
    with pytest.raises(ValueError, match=f"learnt with revision {fitted.revision_[:19]}"):
        changed.transform(["a"])


def test_code_that_comes_with_a_model_is_not_run(tmp_path):
    needs("sentence_transformers")
    (tmp_path / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    (tmp_path / "config.json").write_text(
        '{"model_type": "own", "auto_map": {"AutoConfig": "own.Config", "AutoModel": "own.Model"}}'
    )
    with pytest.raises(ValueError, match="needs code of its own"):
        TextEmbedder(tmp_path).fit()
    assert not (tmp_path / "ran").exists()


def one_line(kind, pattern):
    return pytest.raises(kind, match=rf"\A[^\n]*{pattern}[^\n]*\Z")


def test_a_missing_extra_gets_one_line(tiny, monkeypatch):
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    with one_line(ModuleNotFoundError, "'models' extra"):
        TextEmbedder(tiny).fit()


def test_what_is_no_model_gets_one_line(tiny, tmp_path):
    with one_line(ValueError, "neither a folder nor a model"):
        TextEmbedder("./no/such/folder").fit()
    with one_line(ValueError, "no config.json"):
        TextEmbedder(tmp_path).fit()
    with one_line(ValueError, "cannot be loaded for `picture_model=`"):
        PictureEmbedder(tiny).fit()
    damaged = shutil.copytree(tiny, tmp_path / "damaged")
    (damaged / "model.safetensors").write_bytes(b"cut")
    with one_line(ValueError, "cannot be loaded"):
        TextEmbedder(damaged).fit()


def test_no_network_gets_one_line(tmp_path):
    needs("sentence_transformers")
    program = (
        "from skordinal.features import TextEmbedder\n"
        "try: TextEmbedder().fit()\n"
        "except ConnectionError as error: print(error)"
    )
    offline = {"HF_ENDPOINT": f"http://127.0.0.1:{free_port()}", "HF_HUB_CACHE": str(tmp_path)}
    command = [sys.executable, "-c", program]
    done = subprocess.run(command, env=os.environ | offline, capture_output=True, text=True)
    assert "the hub cannot be reached" in done.stdout
    assert (done.stdout.count("\n"), done.stderr) == (1, "")


def test_too_little_memory_gets_one_line(tiny, tmp_path, monkeypatch):
    import torch

    huge = shutil.copytree(tiny, tmp_path / "huge")
    config = (huge / "config.json").read_text()
    (huge / "config.json").write_text(config.replace('"vocab_size": ', '"vocab_size": 9999999'))
    with one_line(MemoryError, "GB of memory.*smaller model"):
        TextEmbedder(huge).fit()
    fitted = TextEmbedder(tiny).fit()
    monkeypatch.setattr(fitted._network, "forward", lambda *_: torch.empty(2**55))
    with one_line(MemoryError, "too little memory"):
        fitted.transform(["a"])


def test_pictures_are_read_as_a_viewer_shows_them_and_faults_are_named(tmp_path):
    name = hub_model(PICTURE_MODEL)
    from PIL import Image

    levels = np.add.outer(np.arange(128), np.arange(129)).astype(np.uint8)
    upright, exif = Image.fromarray(levels), Image.Exif()
    exif[0x0112] = 6  # Turn it clockwise.
    upright.save(tmp_path / "a.png")
    upright.save(tmp_path / "copy.png")
    upright.rotate(90, expand=True).save(tmp_path / "turned.png", exif=exif)
    Image.fromarray(levels.astype(np.uint16) * 257).save(tmp_path / "deep.tif")
    (tmp_path / "cut.png").write_bytes((tmp_path / "a.png").read_bytes()[:60])
    cells = ["a.png", "copy.png", "turned.png", "deep.tif", "cut.png", "gone.png", "", "."]
    embedder = PictureEmbedder(name, folder=tmp_path, cache={}).fit()
    with pytest.warns(UserWarning) as warned:
        found = embedder.transform(cells)
    assert [str(warning.message) for warning in warned] == [
        "2 pictures are missing, and taken as blank: 'gone.png', '.'.",
        "1 picture is unreadable, and taken as blank: 'cut.png'.",
    ]
    np.testing.assert_allclose(found[1:4], found[[0, 0, 0]], atol=1e-3)
    assert np.isnan(found[4:]).all()
    assert embedder.n_embedded_ == 3
    assert embedder.readable(cells).tolist() == [True] * 4 + [False] * 4

    upright.rotate(180).save(tmp_path / "a.png")
    again = embedder.transform(cells[:2])
    assert embedder.n_embedded_ == 4
    assert np.abs(again[0] - found[0]).max() > 0.1


def test_a_convolutional_model_serves_too(tmp_path):
    needs("sentence_transformers")
    from PIL import Image
    from transformers import ConvNextImageProcessorPil, ResNetConfig, ResNetModel

    sizes = {"embedding_size": 4, "hidden_sizes": [8], "depths": [1], "layer_type": "basic"}
    ResNetModel(ResNetConfig(**sizes)).save_pretrained(tmp_path)
    ConvNextImageProcessorPil(size={"shortest_edge": 32}).save_pretrained(tmp_path)
    Image.new("RGBA", (90, 20), "red").save(tmp_path / "a.png")
    found = PictureEmbedder(tmp_path).fit_transform([tmp_path / "a.png"])
    assert found.shape == (1, 16)
    assert np.isfinite(found).all()


def test_a_masked_autoencoder_sees_the_whole_picture_and_rows_without_one_are_marked(tmp_path):
    needs("sentence_transformers")
    from PIL import Image
    from transformers import ViTImageProcessorPil, ViTMAEConfig, ViTMAEModel

    sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
    ViTMAEModel(ViTMAEConfig(**sizes, image_size=32, patch_size=8)).save_pretrained(tmp_path)
    ViTImageProcessorPil(size={"height": 32, "width": 32}).save_pretrained(tmp_path)
    levels = np.random.default_rng(0).integers(2**14, size=(32, 32), dtype=np.uint16)
    Image.fromarray(levels).save(tmp_path / "dark.png")
    Image.fromarray(levels * 4).save(tmp_path / "light.png")
    rows = pd.DataFrame({"photo": ["dark.png", "light.png", ""]})
    featuriser = Featuriser(picture_model=PictureEmbedder(tmp_path, folder=tmp_path, cache={}))
    X = featuriser.fit_transform(rows)
    np.testing.assert_array_equal(featuriser.transform(rows), X)
    assert np.abs(X[0] - X[1]).max() > 0.1
    assert featuriser.not_seen(rows).tolist() == [False, False, True]

    stored = featuriser.pretrained()[0]._stored()
    del stored["stretches"]
    old = PictureEmbedder._restore(stored)
    old.set_params(folder=tmp_path, cache=featuriser.picture_model.cache)
    dark, light = old.transform(rows[:2])
    np.testing.assert_allclose(dark, light, atol=1e-5)


def test_weights_that_are_missing_are_not_made_up(tiny, tmp_path):
    deeper = shutil.copytree(tiny, tmp_path / "deeper")
    config = (deeper / "config.json").read_text()
    (deeper / "config.json").write_text(config.replace('_layers": 1', '_layers": 2'))
    with one_line(ValueError, "lack 16 of its weights, such as encoder.layer.1"):
        TextEmbedder(deeper).fit()


def test_a_static_model_serves_too(tiny, tmp_path):
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer.modules import StaticEmbedding
    from transformers import AutoTokenizer

    words = StaticEmbedding(AutoTokenizer.from_pretrained(tiny), embedding_dim=4)
    (model := SentenceTransformer(modules=[words])).save(str(tmp_path), create_model_card=False)
    texts = ["good", "a long day " * 400]
    expected = model.encode(texts, normalize_embeddings=True)
    np.testing.assert_allclose(TextEmbedder(tmp_path).fit_transform(texts), expected, atol=1e-5)


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such modes")
def test_only_its_owner_can_read_the_cache(tmp_path):
    for _ in ("new", "left readable"):
        with closing(FileCache(tmp_path / "c")) as cache:
            cache.update({"key": b"value"})
            assert {path.stat().st_mode & 0o777 for path in tmp_path.iterdir()} == {0o600}
        (tmp_path / "c").chmod(0o644)


def test_the_cache_file_is_bounded_and_takes_over_no_other_file(tmp_path, monkeypatch):
    with closing(FileCache(tmp_path / "c")) as cache:
        cache.update({str(at): bytes(1000) for at in range(100)})
    monkeypatch.setattr("skordinal.features.pretrained._cache._MAX_BYTES", 90_000)
    with closing(FileCache(tmp_path / "c")) as cache:
        assert [at for at in range(100) if cache.get(str(at))] == list(range(50, 100))
    with closing(sqlite3.connect(tmp_path / "other")) as other:
        other.execute("CREATE TABLE mine (a)")
    with pytest.raises(ValueError, match="is no cache"):
        FileCache(tmp_path / "other")
