"""Descriptions of data and settings that stay the same from one process to the next."""

import functools
import hashlib
import inspect
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

# Their code is covered by a version number; anyone else's may be edited between two runs.
_RELEASED = {"builtins", "numpy", "scipy", "skactiveml", "sklearn", "skordinal"}


def describe(value: Any) -> str:
    """Text that changes when ``value`` does: its parameters, its contents or a user's code.

    ``repr`` will not do, as it shortens long arrays and shows addresses, and a pickle's hash
    changes with the versions of libraries.
    """
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, str | bytes | int | float):
        return repr(value)
    if isinstance(value, list | tuple | range):
        return f"[{', '.join(map(describe, value))}]"
    if isinstance(value, set | frozenset):
        return describe(sorted(map(describe, value)))
    if isinstance(value, Mapping):
        return ", ".join(sorted(f"{name}={describe(item)}" for name, item in value.items()))
    if isinstance(value, np.ndarray | pd.DataFrame | pd.Series) or sparse.issparse(value):
        return f"{'×'.join(map(str, value.shape))} values #{_digest(_contents(value))}"
    if isinstance(value, np.random.RandomState):
        return describe(value.get_state())
    if isinstance(value, np.random.Generator):
        return describe(value.bit_generator.state)
    if isinstance(value, functools.partial):
        return describe([value.func, value.args, value.keywords])
    if inspect.isclass(value) or inspect.isroutine(value) or isinstance(value, np.ufunc):
        return _code(value)
    return f"{_code(type(value))}({describe(_parameters(value))})"


def _parameters(value: Any) -> Mapping[str, Any]:
    if not hasattr(value, "get_params"):
        return getattr(value, "__dict__", {})
    # Defaults are left out, so that a release may add a parameter.
    declared = inspect.signature(type(value)).parameters
    return {
        name: item
        for name, item in value.get_params(deep=False).items()
        if name not in declared or describe(item) != describe(declared[name].default)
    }


def _code(definition: Any) -> str:
    if (getattr(definition, "__module__", None) or "builtins").split(".")[0] in _RELEASED:
        return definition.__name__
    # Classes typed at a prompt or in a notebook have no source of their own, but methods may.
    parts = [definition]
    if inspect.isclass(definition):
        own = [base for base in definition.__mro__ if base.__module__ == definition.__module__]
        parts = [part for base in own for part in vars(base).values() if inspect.isfunction(part)]
    return f"{definition.__name__}#{_digest(''.join(map(_source, parts)).encode())}"


def _source(function: Any) -> str:
    try:
        return inspect.getsource(function)
    except (OSError, TypeError):
        return ""


def _contents(array: Any) -> bytes:
    if sparse.issparse(array):
        rows = sparse.csr_array(array)
        return b"".join(map(_contents, (rows.indptr, rows.indices, rows.data)))
    values = np.asarray(array)
    if values.dtype.kind in "biuf":
        return values.astype("<f8").tobytes()
    return repr(values.tolist()).encode()


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:12]
