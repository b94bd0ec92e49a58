"""Nested plain values and arrays as JSON, in which a number stands for each array."""

import json
from typing import Any

import numpy as np

_ARRAY = "$array"


def without_arrays(state: Any) -> tuple[bytes, list[np.ndarray]]:
    """The JSON document, and the arrays that it refers to."""
    arrays: list[np.ndarray] = []

    def plain(value: Any) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        if not isinstance(value, np.ndarray) or value.dtype.hasobject:
            raise TypeError(f"Only plain values and arrays can be stored, not {value!r}.")
        arrays.append(value)
        return {_ARRAY: len(arrays) - 1}

    return json.dumps(state, default=plain).encode(), arrays


def with_arrays(value: Any, arrays: dict[int, np.ndarray]) -> Any:
    """Move the arrays back into a parsed document."""
    if isinstance(value, list):
        return [with_arrays(part, arrays) for part in value]
    if not isinstance(value, dict):
        return value
    if isinstance(value.get(_ARRAY), int):
        return arrays.pop(value[_ARRAY])
    return {key: with_arrays(part, arrays) for key, part in value.items()}
