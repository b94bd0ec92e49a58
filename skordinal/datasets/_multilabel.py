"""The public multi-label benchmarks."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils import Bunch

from ._arff import read_arff
from ._corel16k import read_corel16k
from ._download import credit, fetch_file

_MULAN = ("delicious", "tmc2007-500", "emotions", "yeast", "enron", "medical", "birds", "genbase")
# Mulan's sets are a training file, a test file and a list of labels. The others are one file.
_FILES = {
    "Corel5k": ("Corel5k-train-sparse.arff", "Corel5k-test-sparse.arff", "Corel5k.xml"),
    "Corel16k001": ("corel16k001.rda",),
    **{name: (f"{name}-train.arff", f"{name}-test.arff", f"{name}.xml") for name in _MULAN},
    "Music": ("Music.arff",),
    "Enron-MEKA": ("Enron.arff.bz2",),
}


def list_multilabel() -> list[str]:
    """Return the names that :func:`fetch_multilabel` knows.

    Examples
    --------
    >>> list_multilabel()[:4]
    ['Corel5k', 'Corel16k001', 'delicious', 'tmc2007-500']
    """
    return list(_FILES)


def fetch_multilabel(name: str, *, subset: str = "all", return_X_y: bool = False) -> Any:
    """Load a multi-label benchmark, downloading it on first use.

    Parameters
    ----------
    name : str
        In any letter case: Corel5k, Corel16k001, delicious, tmc2007-500, emotions, yeast, enron,
        medical, birds, genbase, Music or Enron-MEKA.
    subset : {"all", "train", "test"}, default="all"
        Which part of the published split. Music and Enron-MEKA have none.
    return_X_y : bool, default=False
        Return ``(data, target)``.

    Returns
    -------
    Bunch or tuple
        The fields of :func:`read_arff`, and ``name``, ``DESCR`` (who made the data) and
        ``n_train``: the first ``n_train`` rows are training rows, and the others test rows.

    Examples
    --------
    >>> X, Y = fetch_multilabel("emotions", subset="train", return_X_y=True)  # doctest: +SKIP
    >>> X.shape, Y.shape  # doctest: +SKIP
    ((391, 72), (391, 6))
    """
    known = next((known for known in _FILES if known.lower() == str(name).lower()), None)
    if known is None:
        raise ValueError(f"Unknown multi-label benchmark {name!r}. Known: {', '.join(_FILES)}.")
    if subset not in ("all", "train", "test"):
        raise ValueError(f"subset must be 'all', 'train' or 'test', not {subset!r}.")
    files = [f"multilabel/{file}" for file in _FILES[known]]
    bunch = read_corel16k(fetch_file(*files)) if known == "Corel16k001" else _read_arffs(*files)
    if subset != "all":
        if bunch.n_train == len(bunch.target):
            raise ValueError(f"{known} has no published split. Use subset='all'.")
        rows = slice(bunch.n_train) if subset == "train" else slice(bunch.n_train, None)
        bunch.update(data=bunch.data[rows], target=bunch.target[rows])
        bunch.n_train = bunch.n_train if subset == "train" else 0
    bunch.update(name=known, DESCR=f"{known}. Data: {credit(files[0])}.")
    return (bunch.data, bunch.target) if return_X_y else bunch


def _read_arffs(train: str, test: str | None = None, xml: str | None = None) -> Bunch:
    bunch = read_arff(fetch_file(train), labels=fetch_file(xml) if xml else None)
    bunch.n_train = len(bunch.target)
    if test:
        rest = read_arff(fetch_file(test), like=bunch)
        stack = sparse.vstack if sparse.issparse(bunch.data) else np.vstack
        bunch.data = stack([bunch.data, rest.data])
        bunch.target = np.vstack([bunch.target, rest.target])
    return bunch
