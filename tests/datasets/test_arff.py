import warnings

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from scipy import sparse

from skordinal.datasets import read_arff
from skordinal.datasets._arff_rows import OPENERS

HEADER = """@relation 'songs: -C 2'
@attribute calm {0,1}
@attribute 'Kid\\'s song' {0,1}
@attribute tempo numeric
@attribute live {no,yes}
@data
"""
CLEAN = HEADER + "1,0,72.5,no\n0,1,0,yes\n0,0,0,no\n"
SPARSE = HEADER + "{0 1,2 72.5}\n{1 1, 3 yes}\n{}\n"


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("arff") / "songs.arff"

    def read(text, **options):
        path.write_bytes(text.encode())
        return read_arff(path, **options)

    return read


def assert_is_songs(songs):
    assert_array_equal(sparse.csr_array(songs.data).toarray(), [[72.5, 0], [0, 1], [0, 0]])
    assert_array_equal(songs.target, [[1, 0], [0, 1], [0, 0]])
    assert (songs.target_names, songs.feature_names) == (["calm", "Kid's song"], ["tempo", "live"])


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        SPARSE,
        HEADER + "{2 72.5,0 1}\n0,1,0,yes\n{ }",
        "\ufeff% 100% of Bob's\n\n" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", " % it's a comment\n"),
        SPARSE.replace("\n", "\t\n\n"),
        CLEAN.replace("@attribute ", "\t@ATTRIBUTE\t").replace("@data", "@Data"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace(" {", "{"),
        CLEAN.replace("numeric", "INTEGER"),
        CLEAN.replace("numeric", "real [0, 200]"),
        CLEAN.replace("{no,yes}", "{yes,no}"),
        CLEAN.replace("calm {0,1}", "calm {1,0}").replace("song' {0,1}", "song' numeric"),
        CLEAN.replace("yes", "'a {b}, 5% \\'c\\''").replace("no", '"x y"'),
        SPARSE.replace("yes", "'a, b'"),
        CLEAN.replace("yes", "'a\\.b'"),
        SPARSE.replace("yes", "'a\\.b'"),
    ],
)
def test_spellings_that_the_format_allows(read, text):
    songs = read(text)
    assert_is_songs(songs)
    assert sparse.issparse(songs.data) == ("2 72.5" in text)


@pytest.mark.parametrize("suffix", OPENERS)
def test_compressed_files_whole_and_cut_short(tmp_path, suffix):
    path = tmp_path / f"songs.arff{suffix}"
    with OPENERS[suffix](path, "wt") as file:
        file.write(SPARSE)
    assert_is_songs(read_arff(path))
    for damaged in (path.read_bytes()[:-12], CLEAN.encode()):
        path.write_bytes(damaged)
        with pytest.raises(ValueError, match="damaged or cut short"):
            read_arff(path)


def test_a_compressed_file_is_measured_unpacked(tmp_path, monkeypatch):
    with OPENERS[".gz"](tmp_path / "songs.arff.gz", "wt") as file:
        file.write(CLEAN + "0,0,0,no\n" * 2000)
    monkeypatch.setattr("skordinal.tables._limits.MAX_BYTES", 10_000)
    with pytest.raises(ValueError, match="unpacked"):
        read_arff(tmp_path / "songs.arff.gz")


def test_an_omitted_nominal_cell_is_the_first_declared_value(read):
    songs = read(
        "@relation 'r -C 1'\n@attribute a {1,0}\n@attribute b {YES,NO}\n@attribute c {x,y,z}\n"
        "@data\n{}\n{0 0,1 NO,2 z}\n{1 ?}\n"
    )
    assert songs.feature_names == ["b", "c=x", "c=y", "c=z"]
    assert_array_equal(songs.target, [[1], [0], [1]])
    assert_array_equal(songs.data.toarray(), [[1, 1, 0, 0], [0, 0, 0, 1], [np.nan, 1, 0, 0]])


def test_where_labels_come_from(tmp_path):
    path = tmp_path / "songs-train.arff"
    path.write_text(CLEAN.replace("-C 2", "-C -1"))
    assert read_arff(path).target_names == ["live"]
    (tmp_path / "songs.xml").write_text(
        '<labels xmlns="http://mulan.sourceforge.net/labels">'
        '<label name="Kid\'s song"><label name="calm"/></label></labels>'
    )
    assert_is_songs(read_arff(path))
    assert read_arff(path, labels=1).target_names == ["calm"]
    assert read_arff(path, labels=["live", "calm"]).target_names == ["calm", "live"]
    (tmp_path / "songs.xml").write_text("<labels>")
    with pytest.raises(ValueError, match="not an XML list"):
        read_arff(path)


def test_identifiers_and_text_are_left_out_of_a_test_file_too(read):
    ids = ",".join(map(str, range(30)))
    header = (
        f"@relation 'r -C 1'\n@attribute y {{0,1}}\n@attribute id {{{ids}}}\n"
        "@attribute day date 'yyyy-MM-dd'\n@attribute x real\n@data\n"
    )
    with pytest.warns(UserWarning, match="day"):
        train = read(header + "".join(f"1,{row},2024-01-01,2\n" for row in range(25)))
        test = read(header + "0,27,?,3\n", like=train)
    assert train.feature_names == ["x"]
    assert test.data.tolist() == [[3]]
    with pytest.raises(ValueError, match="lacks 1 of the labels"):
        read(CLEAN, like=train)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN + "1,0,3", "line 10: .*4 attributes"),
        (CLEAN + "1,0,3,no,4", "line 10: .*4 attributes"),
        (CLEAN + "1,0,fast,no", "line 10: .*not a number"),
        (CLEAN + "1,2,3,no", "line 10: .*not among"),
        (CLEAN + "1,?,3,no", "line 10: the label .* missing"),
        (CLEAN + "1,0,3,'no", "line 10: a quote"),
        (CLEAN + "1,0,3,no,{2}", "line 10: .*instance weight"),
        (SPARSE + "{0 1},{2}", "line 10: .*instance weight"),
        (SPARSE + "{0 1,2", "line 10: .*neither"),
        (SPARSE + "{9 1}", "line 10: .*4 attributes"),
        (SPARSE + "{2 1,2 5}", "line 10: .*twice"),
        (CLEAN.replace("@attribute tempo", "@atribute tempo"), "line 4: expected"),
        (CLEAN.replace("tempo", "calm"), "line 4: .*twice"),
        (CLEAN.replace("numeric", "relational"), "line 4: the type"),
        (CLEAN.replace("{no,yes}", "{" + "a," * 5000), "line 5: the type"),
        (CLEAN.replace(" -C 2", ""), "which attributes are labels"),
        (CLEAN.replace("-C 2", "-C 3"), "'tempo' must be 0 or 1"),
        (CLEAN.replace("-C 2", "-C 9"), "9 cannot be labels"),
        (HEADER, "no rows"),
        (HEADER[:-6], "ends before"),
        ("", "starts with"),
    ],
    ids=lambda value: value[-20:],
)
def test_a_broken_file_names_the_line_and_the_cause(read, text, message):
    with pytest.raises(ValueError, match=message):
        read(text)


SCRAPS = [*"{}',\"\\% \t\n?0-\0\x0c\x85é²", "", "9" * 30, "nan", "@data", "string", "''", "\\u12"]
EDITS = st.tuples(st.integers(0, len(SPARSE)), st.integers(0, 3), st.sampled_from(SCRAPS))


@settings(max_examples=400)
@given(st.sampled_from([CLEAN, SPARSE]), st.lists(EDITS, min_size=1, max_size=4))
def test_fuzzed_files_load_or_raise_an_error_that_names_the_file(read, text, edits):
    for start, length, scrap in edits:
        text = text[:start] + scrap + text[start + length :]
    try:
        with warnings.catch_warnings(action="ignore"):
            songs = read(text)
    except ValueError as error:
        assert "songs.arff" in str(error)
    else:
        assert songs.data.shape == (len(songs.target), len(songs.feature_names))
        assert np.isin(songs.target, [0, 1]).all()
