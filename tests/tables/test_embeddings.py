import numpy as np
import pytest

from skordinal.tables import load_embeddings


def test_values_are_kept(tmp_path):
    values = np.asfortranarray(np.arange(6, dtype=np.float16).reshape(3, 2))
    np.save(tmp_path / "a.npy", values)
    np.testing.assert_array_equal(load_embeddings(tmp_path / "a.npy", 3), values)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (np.ones((2, 4)), "2 rows and the table has 3"),
        (np.ones((3, 4, 4)), "one row for each"),
        (np.array(["a", "b", "c"]), "must hold numbers"),
        (np.array([{}, {}, {}]), "not a .npy array of numbers"),
        (np.array([[1], [np.nan], [2]]), "index 1"),
    ],
)
def test_refusals(tmp_path, values, message):
    np.save(tmp_path / "a.npy", values)
    with pytest.raises(ValueError, match=message):
        load_embeddings(tmp_path / "a.npy", 3)
