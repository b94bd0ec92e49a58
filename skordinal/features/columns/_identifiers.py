"""Recognise columns that name a row and say nothing about it."""

import re

import numpy as np

from ._column import Column, words_of

_NAME = re.compile(r"(.* )?(id|uuid|guid)|id .*|idx|index|row( no| number)?|unnamed 0|no|nr")
_LIKELY_NAME = re.compile(r"(.* )?(key|code|ref|reference|sku|serial|no|nr|number|phone)|column 1")
# A heading such as PID or userid is an identifier's, unless it ends in one of these words.
_WORD_IN_ID = re.compile(
    r".*(aid|oid|bid|acid|grid|hybrid|fluid|liquid|lipid|rapid|solid|valid|humid|covid|kid|\bmid)"
)
_MEASURE = re.compile(r"(.* )?(rank|ranking|position|place|score|age)")
_ADDRESS = re.compile(r"(https?|file)://\S+|\S+@\S+|.+\.(jpe?g|png|gif|webp|bmp|tiff?|svg|pdf)")
_CODE = re.compile(r"[!-~]*[0-9][!-~]*|[a-z]+ #?[0-9]+")
_PADDED = re.compile(r"0[0-9]{2,}")


def is_identifier(column: Column, numbers: np.ndarray | None) -> bool:
    """Judge by the name and the values. ``numbers`` are the cells' values, if they have any."""
    cells = column.sample
    distinct = len(set(cells))
    unique = distinct >= 0.9 * len(cells)
    words = words_of(column.name)
    if numbers is None:
        if _NAME.fullmatch(words) and unique:
            return True
        coded = sum(
            len(cell) < 2000 and bool(_ADDRESS.fullmatch(cell) or _CODE.fullmatch(cell))
            for cell in cells
        )
        return unique and coded >= 0.9 * len(cells)
    if not all(re.fullmatch(r"\+?[0-9][0-9 ]*(\.0+)?", cell) for cell in cells):
        return False
    if _NAME.fullmatch(words):
        return unique or distinct > 30
    if not unique:
        return False
    ends_in_id = words.endswith("id") and not _WORD_IN_ID.fullmatch(words)
    if ends_in_id or _LIKELY_NAME.fullmatch(words) or is_padded(column):
        return True
    if _MEASURE.fullmatch(words):
        return False
    values = numbers[~np.isnan(numbers)]
    if not len(values) or (values.min() > 1600 and values.max() < 2100):  # Years.
        return False
    # A serial number: each value once, and hardly one missed out.
    return len(np.unique(values)) == len(values) >= 20 and np.ptp(values) < 1.1 * len(values)


def is_padded(column: Column) -> bool:
    """Whether the cells are codes such as 007 or 02134, whose size means nothing."""
    return all(map(str.isdigit, column.sample)) and any(map(_PADDED.fullmatch, column.sample))


def is_named_identifier(column: Column) -> bool:
    """Whether the name alone says that numbers in this column are codes."""
    return words_of(column.name).split()[-1:] == ["id"]


def is_counter(column: Column) -> bool:
    """Whether the cells are whole numbers that nothing but their values marks as codes."""
    return all(map(str.isdigit, column.sample)) and not (
        is_named_identifier(column) or is_padded(column)
    )
