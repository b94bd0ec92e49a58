import pytest
from matplotlib.image import imread

from skordinal.cli import main


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("SKORDINAL_DATA", raising=False)
    monkeypatch.setattr("pooch.retrieve", lambda *_, **__: pytest.fail("tried to download"))


def test_the_default_runs_offline_and_choosing_beats_random(tmp_path, capsys):
    assert main(["demo"]) == 0
    printed = capsys.readouterr()
    table = [line.rsplit(maxsplit=3) for line in printed.out.splitlines()[3:7]]
    errors = {name: float(mean) for name, mean, _, _ in table}
    assert errors["GPOR, expected cost reduction"] < errors["KELMOR, AOCECM"]
    assert errors["KELMOR, AOCECM"] < errors["KELMOR, random rows"]
    assert not printed.err
    (picture,) = tmp_path.iterdir()
    assert picture.name in printed.out
    assert imread(picture).std() > 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["iris"], "Balance-scale"),
        (["mine.csv"], "Use `skordinal compare`"),
        (["--out", "mine.csv"], ".png, .svg, .pdf"),
        (["diabetes", "--out", "absent/curves.png"], "Could not write absent/curves.png"),
    ],
)
def test_mistakes_are_reported_before_any_work(arguments, message, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("skordinal.experiments._demo.compare", None)
    (tmp_path / "mine.csv").write_text("a,b\n")
    assert main(["demo", *arguments]) == 2
    assert message in capsys.readouterr().err
    assert [path.read_text() for path in tmp_path.iterdir()] == ["a,b\n"]


def test_only_the_demos_own_picture_is_replaced(tmp_path, capsys, monkeypatch):
    (photo := tmp_path / "photo.png").write_bytes(b"mine")
    assert main(["demo", "--out", "photo.png"]) == 2
    assert ("not the demo's" in capsys.readouterr().err, photo.read_bytes()) == (True, b"mine")
    monkeypatch.setattr("skordinal.experiments._demo._MAX_QUERIES", 1)
    assert [main(["demo", "--out", "curves.pdf"]) for _ in range(2)] == [0, 0]
