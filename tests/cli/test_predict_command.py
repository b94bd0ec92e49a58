import numpy as np
import pandas as pd
import pytest
from grading_support import ORDER, partly, rooms

from skordinal import TableGrader
from skordinal.cli import main
from skordinal.tables import iter_table, read_table, write_table

GRADE = ["grade", "rooms.csv", "--target", "grade", "--grades", ",".join(ORDER)]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("predict")
    frame, truth = rooms()
    frame.assign(grade=partly(truth)).to_csv(folder / "rooms.csv", index=False)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        assert main([*GRADE, "--model", "rooms.skordinal", "--probabilities"]) == 0
    return folder


@pytest.fixture
def predict(folder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(frame, *options, model=folder / "rooms.skordinal", status=0, **saving):
        if isinstance(frame, pd.DataFrame):
            frame.to_csv("new.csv", index=False, **saving)
        source = frame if isinstance(frame, str) else "new.csv"
        assert main(["predict", str(model), source, "--out", "out.csv", *options]) == status
        return None if status else read_table("out.csv").cells

    return run


def test_it_agrees_with_grade_and_with_python(predict, folder):
    frame = rooms()[0]
    result = predict(frame.iloc[:, ::-1], "--probabilities")
    graded = read_table(folder / "rooms-graded.csv").cells
    columns = ["predicted_grade", "confidence", *(f"probability_{grade}" for grade in ORDER)]
    assert list(result) == [*frame.columns[::-1], *columns]
    assert result[columns][40:].equals(graded[columns][40:])
    grader = TableGrader.load(folder / "rooms.skordinal")
    assert grader.predict(frame).tolist() == result["predicted_grade"].tolist()
    written = result[[f"probability_{grade}" for grade in grader.classes_]].astype(float)
    np.testing.assert_allclose(written, grader.predict_proba(frame), atol=1e-5)


def test_chunks_change_no_grade_and_repeat_no_warning(predict, monkeypatch, capsys):
    # The first chunks do not show that the day comes first, nor what the comma means.
    frame = rooms(seed=1)[0].sort_values("built", key=lambda dates: dates.dt.day)
    frame.iloc[:20, 1] = 1.125
    frame.iloc[::30, 2] = "mauve"
    whole = predict(frame, "--probabilities")
    capsys.readouterr()
    monkeypatch.setitem(iter_table.__kwdefaults__, "chunk_rows", 9)
    chunked = predict(frame, "--probabilities", sep=";", decimal=",", date_format="%d/%m/%Y")
    assert chunked.iloc[:, 4:].replace(",", ".", regex=True).equals(whole.iloc[:, 4:])
    warnings = capsys.readouterr().err.splitlines()
    assert len(warnings) == 1
    assert "'mauve' is not a value of the first table; read as blank in 4 rows" in warnings[0]


@pytest.mark.parametrize("name", ["new.xlsx", "new.parquet"])
def test_other_formats(predict, name, monkeypatch):
    frame = rooms(seed=1)[0]
    expected = predict(frame)["confidence"]
    write_table(name, frame)
    monkeypatch.setitem(iter_table.__kwdefaults__, "chunk_rows", 50)
    assert predict(name)["confidence"].equals(expected)


def test_its_own_output_is_graded_again_alike(predict):
    first = predict(rooms(seed=1)[0], "--probabilities")
    assert predict("out.csv", "--probabilities", "--overwrite").equals(first)


def test_embeddings_and_numeric_grades(predict, monkeypatch, capsys):
    frame, truth = rooms()
    np.save("size.npy", frame[["size"]].fillna(0))
    stars = pd.Series(partly(truth)).map({"low": 2, "medium": 9, "high": 10}).astype("Int64")
    frame[["id"]].assign(grade=stars).to_csv("rooms.csv", index=False)
    assert main([*GRADE[:4], "--features", "size.npy", "--model", "stars"]) == 0
    assert " of grade 10)" in capsys.readouterr().out
    assert TableGrader.load("stars").classes_.tolist() == [2, 9, 10]
    monkeypatch.setitem(iter_table.__kwdefaults__, "chunk_rows", 50)
    result = predict(frame, "--features", "size.npy", model="stars")
    assert ((result["predicted_grade"] == "10") == (truth == "high")).mean() > 0.85
    predict(frame, model="stars", status=2)
    assert "1 columns of --features" in capsys.readouterr().err


def test_mistakes_get_one_line_and_write_nothing(predict, folder, tmp_path, capsys):
    frame = rooms()[0]
    (tmp_path / "cut").write_bytes((folder / "rooms.skordinal").read_bytes()[:999])
    for table, options, model, message in [
        (frame.drop(columns="size"), [], folder / "rooms.skordinal", "no column 'size'"),
        (frame[:0], [], folder / "rooms.skordinal", "new.csv"),
        (frame, ["--out", "new.csv"], folder / "rooms.skordinal", "also an input"),
        (frame, ["--text-model", "x"], folder / "rooms.skordinal", "no text model"),
        (frame, [], "cut", "damaged or cut short"),
        (frame, [], "new.csv", "not a skordinal model file"),
        (frame, [], "absent", "absent"),
    ]:
        predict(table, *options, model=model, status=2)
        (line,) = capsys.readouterr().err.splitlines()
        assert message in line
        assert {path.name for path in tmp_path.iterdir()} == {"new.csv", "cut"}


def test_the_sheet_is_the_one_with_the_models_columns(predict, capsys):
    with pd.ExcelWriter("new.xlsx") as book:
        pd.DataFrame({"about": ["rooms"], "by": ["Jo"]}).to_excel(book, sheet_name="Notes")
        rooms()[0][:1].to_excel(book, sheet_name="Rooms", index=False)
    assert predict("new.xlsx")["predicted_grade"].isin(ORDER).tolist() == [True]
    assert "the model: 1 row (" in capsys.readouterr().out


def test_columns_in_other_units_are_named_once(predict, monkeypatch, capsys):
    monkeypatch.setitem(iter_table.__kwdefaults__, "chunk_rows", 50)
    frame = rooms(seed=1)[0]
    predict(frame)
    assert "unlike" not in capsys.readouterr().err
    predict(frame.assign(size=frame["size"] * 1000))
    assert capsys.readouterr().err.count("unlike the table that was learnt from in 'size',") == 1


def test_an_earlier_output_into_which_grades_were_typed_is_kept(predict, capsys):
    write_table("out.csv", predict(rooms()[0]).assign(checked="high"))
    predict("new.csv", status=2)
    assert "under 'checked'" in capsys.readouterr().err
