import io
import json
import pickle
import sqlite3
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from grading_support import ORDER, partly, rooms

from skordinal import TableGrader


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    frame, truth = rooms()
    words = np.random.default_rng(0).choice(["leak", "pipe", "bill", "fee", "tap"], (120, 6))
    frame["note"] = list(map(" ".join, words))
    grader = TableGrader(order=ORDER, rises_with=["size"], kinds={"colour": "category"})
    path = tmp_path_factory.mktemp("model") / "rooms.skordinal"
    grader.fit(frame, partly(truth)).save(path)
    return grader, frame, path


def rewritten(path, change):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    document = json.loads(members["model.json"])
    change(document, members)
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in (members | {"model.json": json.dumps(document)}).items():
            archive.writestr(name, content)
    return data.getvalue()


def refusal(tmp_path, content):
    (path := tmp_path / "model").write_bytes(content)
    with pytest.raises(ValueError, match="model") as caught:
        TableGrader.load(path)
    assert "\n" not in str(caught.value)
    return str(caught.value)


def test_a_loaded_model_is_the_saved_one(saved, tmp_path):
    grader, frame, path = saved
    loaded = TableGrader.load(path)
    np.testing.assert_array_equal(loaded.predict_proba(frame), grader.predict_proba(frame))
    assert loaded.rises_with == ["size"]
    assert loaded.featuriser_.left_out_ == {"id": "identifier"}
    loaded.save(tmp_path / "again")
    assert (tmp_path / "again").read_bytes() == path.read_bytes()


def test_it_holds_only_json_and_plain_arrays(saved):
    with zipfile.ZipFile(saved[2]) as archive:
        document, *arrays = archive.namelist()
        assert json.loads(archive.read(document))["version"] == 2
        assert all(np.load(archive.open(name)).dtype.kind in "biufU" for name in arrays)


def test_a_file_cut_anywhere_is_called_damaged(saved, tmp_path):
    content = saved[2].read_bytes()
    for length in (0, 2, *range(30, len(content), len(content) // 20), len(content) - 1):
        assert "damaged or cut short" in refusal(tmp_path, content[:length])


def test_a_changed_byte_is_refused_or_harmless(saved, tmp_path):
    grader, frame, path = saved
    expected, n_refused = grader.predict_proba(frame[:5]), 0
    for at in np.random.default_rng(0).integers(path.stat().st_size, size=40):
        content = bytearray(path.read_bytes())
        content[at] ^= 0xFF
        (tmp_path / "model").write_bytes(content)
        try:
            loaded = TableGrader.load(tmp_path / "model")
        except ValueError:
            n_refused += 1
        else:
            np.testing.assert_array_equal(loaded.predict_proba(frame[:5]), expected)
    assert n_refused > 20


def test_foreign_files(saved, tmp_path):
    np.savez(tmp_path / "arrays.npz", x=np.ones(3))
    for content in (
        b"id,grade\n1,low\n",
        pickle.dumps(saved[0]),
        (tmp_path / "arrays.npz").read_bytes(),
        rewritten(saved[2], lambda document, _: document.pop("format")),
    ):
        assert refusal(tmp_path, content).endswith("is not a skordinal model file.")
    job = sqlite3.connect(":memory:")
    job.execute("create table events (x)")
    assert "labelling job" in refusal(tmp_path, job.serialize())
    job.close()
    of_tags = rewritten(saved[2], lambda document, _: document.update(kind="tagger"))
    assert "'tagger' model, not a grader" in refusal(tmp_path, of_tags)


def test_a_newer_file(saved, tmp_path):
    content = rewritten(saved[2], lambda document, _: document.update(version=3, state=None))
    assert "version 3, and this skordinal reads up to version 2" in refusal(tmp_path, content)


def test_an_oversized_file_is_not_unpacked(saved, tmp_path):
    content = bytearray(saved[2].read_bytes())
    size_at = content.rindex(b"PK\1\2") + 24
    content[size_at : size_at + 4] = (2**32 - 2).to_bytes(4, "little")
    assert "past the limit" in refusal(tmp_path, content)


def test_a_pickle_inside_is_not_loaded(saved, tmp_path):
    np.save(data := io.BytesIO(), np.array([{}], dtype=object))
    content = rewritten(saved[2], lambda _, members: members.update({"0.npy": data.getvalue()}))
    assert "damaged" in refusal(tmp_path, content)


@pytest.mark.parametrize("part", ["model", "scaler", "featuriser", "grades"])
def test_a_missing_part_is_damage(saved, tmp_path, part):
    content = rewritten(saved[2], lambda document, _: document["state"].update({part: []}))
    assert "damaged" in refusal(tmp_path, content)


def test_a_failed_save_leaves_the_old_file(saved, tmp_path, monkeypatch):
    def full(*_, **__):
        raise OSError(28, "No space left on device")

    (tmp_path / "model").write_text("old")
    monkeypatch.setattr(np.lib.format, "write_array", full)
    with pytest.raises(OSError, match="unchanged: No space"):
        saved[0].save(tmp_path / "model")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize("version", [1, 2])
def test_a_file_of_each_version_grades_as_it_did(version):
    """Users hold such files. Never write these again: migrate them."""
    folder = Path(__file__).with_name(f"format_{version}")
    grader, rows = TableGrader.load(folder / "rooms.skordinal"), pd.read_csv(folder / "rooms.csv")
    assert grader.predict(rows).tolist() == rows["expected"].tolist()
    np.testing.assert_allclose(grader.predict_proba(rows), rows.filter(like="expected_"), atol=1e-4)
