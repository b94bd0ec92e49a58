"""Match columns that have names by those names."""

from collections.abc import Sequence
from typing import Any

import pandas as pd


def by_name(frame: Any, names: Sequence[Any] | None, what: str, *, may_grow: bool = False) -> Any:
    """Put a frame's columns in the order of ``names``, and with ``may_grow`` any others after.

    Where either side has no names, or has only pandas' numbering, position is all there is.
    """
    if names is None or not hasattr(frame, "columns"):
        return frame
    own, names = list(frame.columns), list(names)
    if own == names or ((_is_numbering(own) or _is_numbering(names)) and {*own}.isdisjoint(names)):
        return frame
    missing, others = (
        pd.Index(a).difference(b, sort=False) for a, b in ((names, own), (own, names))
    )
    if len(missing) or (len(others) and not may_grow):
        problem = f"lacks {missing[:5].tolist()}" if len(missing) else f"adds {others[:5].tolist()}"
        raise ValueError(f"Columns are matched by name, and {what} {problem}.")
    if len({*own}) < len(own) or len({*names}) < len(names):
        raise ValueError(f"Columns are matched by name, so give each of {what} a name of its own.")
    return frame[[*names, *others]]


def _is_numbering(names: list[Any]) -> bool:
    return names == list(range(len(names)))
