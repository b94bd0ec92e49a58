import pandas as pd
import pytest

from skordinal.tables import (
    check_nothing_lost,
    check_output,
    iter_table,
    read_table,
    with_results,
    write_table,
)

ITEMS = pd.DataFrame({"id": list("abcd"), "grade": ["low", "", "", ""]})
PREDICTED = {"predicted_grade": ["low"] * 4, "confidence": [0.5] * 4}


@pytest.fixture(params=[".csv", ".xlsx", ".parquet"])
def source(request, tmp_path):
    write_table(path := tmp_path / f"items{request.param}", ITEMS)
    return path


@pytest.mark.parametrize("edited", [ITEMS.assign(grade="high"), ITEMS[1:], pd.concat([ITEMS] * 2)])
def test_a_table_that_changed_since_it_was_read_is_not_replaced(source, edited):
    table = read_table(source)
    write_table(source, edited)
    with pytest.raises(ValueError, match=r"not written, since .* has changed"):
        write_table(source, with_results(table, PREDICTED), like=table)
    assert read_table(source).rows() == edited.to_numpy().tolist()


def test_a_file_that_is_saved_during_the_work_is_not_replaced(source):
    def chunks():
        source.write_text("saved")
        yield ITEMS

    seen = check_output(source)
    for options, frames in (({}, chunks()), ({"seen": seen}, ITEMS)):
        with pytest.raises(ValueError, match="saved while"):
            write_table(source, frames, **options)
    assert [path.read_text() for path in source.parent.iterdir()] == ["saved"]


@pytest.mark.filterwarnings("error")
def test_a_job_may_write_its_answers_into_its_table_again(source):
    table = read_table(source)
    for grade in ("high", "medium"):
        results = {
            "predicted_grade": ["low", grade] * 2,
            "graded_by": ["person"] * 2 + ["model"] * 2,
        }
        frame = with_results(table, results, cells={"grade": ["low", grade, "", ""]})
        write_table(source, frame, like=table)
    assert read_table(source).rows() == frame.to_numpy().tolist()


@pytest.mark.parametrize(
    ("change", "lost"),
    [
        (lambda out: out[::-1], None),
        (lambda out: out.assign(grade=""), None),
        (lambda out: out.assign(id=list("wxyz")), None),
        (lambda out: out.assign(grade="low", graded_by="person"), None),
        (lambda out: out.assign(grade="high", graded_by="person"), "answers on 4 rows"),
        (lambda out: out.assign(grade="high")[1:], "answers on 3 rows"),
        (lambda out: out.assign(grade=["high", "", "", ""]), "answers on 1 row "),
        (lambda out: out.assign(grade=["", "low", "", ""]), "answers on 1 row "),
        (lambda out: out.assign(note="why"), "under 'note'"),
        (lambda out: out[["id"]], "not an earlier result"),
    ],
)
def test_an_earlier_output_is_replaced_unless_it_was_added_to(source, change, lost):
    out, table = source.with_stem("out"), read_table(source)
    write_table(out, change(with_results(table, PREDICTED)))
    if lost is None:
        assert check_nothing_lost(out, iter_table(source, chunk_rows=1), ["grade"]) is None
    else:
        with pytest.raises(ValueError, match=lost):
            check_nothing_lost(out, table, ["grade"])


@pytest.mark.parametrize("n_deleted", [0, 1])
def test_typed_cells_are_kept_though_no_column_is_known_to_hold_answers(source, n_deleted):
    out, table = source.with_stem("out"), read_table(source)
    typed = with_results(table, PREDICTED).assign(grade="high")[n_deleted:]
    write_table(out, typed)
    with pytest.raises(ValueError, match="under 'grade'"):
        check_nothing_lost(out, table)
    write_table(out, typed.assign(id="of another table"))
    assert check_nothing_lost(out, table) is None
