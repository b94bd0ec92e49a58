"""Typed values as the text of a cell."""

import datetime
import json
from typing import Any

import numpy as np
import pandas as pd


def text_of(value: Any) -> str:
    """Spell a value of a frame, a Parquet column or a line of JSON. A missing one is blank."""
    if isinstance(value, str):
        return value
    if isinstance(value, list | tuple | dict | np.ndarray):
        return json.dumps(value, ensure_ascii=False, default=_for_json)
    if pd.isna(value):
        return ""
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if isinstance(value, datetime.timedelta):
        minutes, seconds = divmod(abs(value.total_seconds()), 60)
        clock = f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:09.6f}".rstrip("0").rstrip(".")
        return "-" * (value.days < 0) + clock
    return str(value).removesuffix(" 00:00:00")


def _for_json(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.ndarray | np.number) else text_of(value)
