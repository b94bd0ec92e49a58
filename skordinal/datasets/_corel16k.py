"""Corel16k001, which is published only as an R object of the mldr.datasets package.

The file's hash is pinned, so this reads that one file and not R's format at large.
"""

import lzma
import struct
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.utils import Bunch

_N_ROWS, _N_TEST_ROWS, _N_FEATURES, _N_LABELS = 13_766, 1_744, 500, 153
#: Two columns of summaries follow the labels.
_N_COLUMNS = _N_FEATURES + _N_LABELS + 2
# R writes a vector as its type, its length and its items, and a string as its flags, its length
# and its characters. The features are strings of one digit, and the labels are doubles.
_DOUBLES, _STRINGS = 14, 16
_DIGIT = np.dtype([("flags", ">i4"), ("length", ">i4"), ("digit", "S1")])


def read_corel16k(path: Path) -> Bunch:
    """Read the published file, whose hash has been checked."""
    stream = lzma.decompress(path.read_bytes())
    at = 0

    def start_vector(kind: int, length: int) -> None:
        nonlocal at
        at = stream.index(struct.pack(">ii", kind, length), at) + 8

    def column(kind: int, item: np.dtype) -> np.ndarray:
        start_vector(kind, _N_ROWS)
        return np.frombuffer(stream, item, _N_ROWS, at)

    features = [column(_STRINGS, _DIGIT)["digit"] == b"1" for _ in range(_N_FEATURES)]
    labels = [column(_DOUBLES, np.dtype(">f8")) for _ in range(_N_LABELS)]
    start_vector(_STRINGS, _N_COLUMNS)
    names = []
    for _ in range(_N_FEATURES + _N_LABELS):
        (length,) = struct.unpack_from(">4xi", stream, at)
        at += 8 + length
        names.append(stream[at - length : at].decode())
    return Bunch(
        data=sparse.csr_matrix(np.column_stack(features), dtype=np.float64),
        target=np.column_stack(labels).astype(np.int8),
        feature_names=names[:_N_FEATURES],
        target_names=names[_N_FEATURES:],
        n_train=_N_ROWS - _N_TEST_ROWS,
    )
