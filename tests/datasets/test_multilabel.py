import numpy as np
import pytest
from scipy import sparse

from skordinal.datasets import fetch_multilabel, list_multilabel, read_arff

# Rows, training rows, features, labels, and the published mean number of labels in a row.
SETS = {
    "Corel5k": (5000, 4500, 499, 374, 3.522),
    "Corel16k001": (13766, 12022, 500, 153, 2.859),
    "delicious": (16105, 12920, 500, 983, 19.020),
    "tmc2007-500": (28596, 21519, 500, 22, 2.158),
    "emotions": (593, 391, 72, 6, 1.869),
    "yeast": (2417, 1500, 103, 14, 4.237),
    "enron": (1702, 1123, 1001, 53, 3.378),
    "medical": (978, 333, 1449, 45, 1.245),
    "birds": (645, 322, 259 + 12, 19, 1.014),
    "genbase": (662, 463, 1185, 27, 1.252),
    "Music": (592, 592, 71, 6, 1.870),
    "Enron-MEKA": (1702, 1702, 1001, 53, 3.378),
}


@pytest.mark.parametrize("name", list_multilabel())
def test_every_benchmark_loads_with_its_labels(data_dir, name):
    n_rows, n_train, n_features, n_labels, cardinality = SETS[name]
    data = fetch_multilabel(name.upper())
    assert data.data.shape == (n_rows, n_features) == (n_rows, len(data.feature_names))
    assert data.target.shape == (n_rows, n_labels) == (n_rows, len(data.target_names))
    assert (data.name, data.n_train) == (name, n_train)
    assert data.target.sum(axis=1).mean() == pytest.approx(cardinality, abs=0.001)


def test_files_read_by_path_find_their_labels(data_dir):
    def read(name):
        return read_arff(data_dir / "multilabel" / name)

    assert all(name.startswith("Class-") for name in read("medical-test.arff").target_names)
    assert "Swainson's Thrush" in read("birds-test.arff").target_names
    assert len(read("Corel5k-test-sparse.arff").target_names) == 374
    genbase = read("genbase-test.arff")
    assert genbase.data.shape == (199, 1185)
    assert genbase.data.mean() < 0.01, "YES is rare, and is 1"


def test_corel16k_has_the_values_that_an_r_reader_finds(data_dir):
    data = fetch_multilabel("Corel16k001")
    assert data.data.sum() == 115_815
    assert (data.feature_names[0], data.target_names[::152]) == ("Cluster1", ["animal", "zebra"])


def test_subsets_divide_the_rows(data_dir):
    whole = fetch_multilabel("medical")
    (X1, Y1), (X2, Y2) = (
        fetch_multilabel("medical", subset=subset, return_X_y=True) for subset in ("train", "test")
    )
    assert (sparse.vstack([X1, X2]) != whole.data).nnz == 0
    assert np.array_equal(np.vstack([Y1, Y2]), whole.target)
    with pytest.raises(ValueError, match="no published split"):
        fetch_multilabel("Music", subset="test")


def test_an_unknown_name_lists_the_known_ones():
    with pytest.raises(ValueError, match="delicious"):
        fetch_multilabel("bibtex")
