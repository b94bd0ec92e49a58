"""Corel16k001, which is published only as an R object of the mldr.datasets package."""

import lzma
import re
import struct
import warnings
from pathlib import Path

import numpy as np
import rdata
from scipy import sparse
from sklearn.utils import Bunch

_N_ROWS, _N_TEST_ROWS, _N_FEATURES, _N_LABELS = 13_766, 1_744, 500, 153
# Type codes in R's serialisation format. A vector is its type, its length and its items.
_INTEGERS, _STRINGS = 13, 16


def read_corel16k(path: Path) -> Bunch:
    """Read the published file, whose hash has been checked."""
    stream = _digits_as_integers(lzma.decompress(path.read_bytes()))
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Missing constructor for R class|Unknown encoding")
        objects = rdata.conversion.convert(rdata.parser.parse_data(stream, extension=".rda"))
    frame = objects["corel16k001"]["dataset"]
    features = frame.iloc[:, :_N_FEATURES]
    labels = frame.iloc[:, _N_FEATURES : _N_FEATURES + _N_LABELS]  # two summary columns follow
    return Bunch(
        data=sparse.csr_matrix(features.to_numpy(np.int8), dtype=np.float64),
        target=np.ascontiguousarray(labels.to_numpy(np.int8)),
        feature_names=[str(name) for name in features],
        target_names=[str(name) for name in labels],
        n_train=_N_ROWS - _N_TEST_ROWS,
    )


def _digits_as_integers(stream: bytes) -> bytes:
    """Store the columns of "0" and "1" as integers: rdata takes minutes over their strings."""

    def as_integers(column: re.Match[bytes]) -> bytes:
        digits = np.frombuffer(column[1], np.uint8)[8::9] - ord("0")
        return struct.pack(">ii", _INTEGERS, _N_ROWS) + digits.astype(">i4").tobytes()

    # A string is four bytes of flags, four of length, and its characters.
    start = re.escape(struct.pack(">ii", _STRINGS, _N_ROWS))
    return re.sub(start + rb"((?:...\x09\0\0\0\x01[01]){%d}+)" % _N_ROWS, as_integers, stream)
