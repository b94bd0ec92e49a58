"""An ARFF file as a matrix of numbers, decoded by liac-arff.

liac-arff reads less than the format allows (no tabs, comments at the end of a line, dates, escaped
names, or dense and sparse rows together), skips header lines it does not know, truncates
``integer`` values and backtracks exponentially on a broken list of nominal values. So each line is
checked, and put in the spelling that it reads correctly.
"""

import array
import bz2
import gzip
import itertools
import lzma
import re
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple, TextIO

import arff
import numpy as np
from scipy import sparse

from ..tables import check_size, text_lines

OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
# Outside quotes, \' stands for those two signs: Mulan's delicious has such a name.
_VALUE = rf"""(?:{_QUOTED}|(?:\\['"]|[^\s,'"{{}}%])++)"""
_BEFORE_COMMENT = re.compile(rf"""(?:{_QUOTED}|\\['"]|[^'"%])*+""")
_RELATION = re.compile(r"@relation\s++(.+)", re.IGNORECASE)
_ATTRIBUTE = re.compile(rf"@attribute\s++({_VALUE})\s*+(.+)", re.IGNORECASE)
_NOMINAL = re.compile(rf"\{{\s*+{_VALUE}(?:[\s,]++{_VALUE})*+[\s,]*+\}}")
_QUOTED_OR_GAP = re.compile(rf"({_QUOTED})|\s*+,\s*+|\s++")
_WEIGHT = re.compile(r"[,\s]\{[^{}\s]*+\}$")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}

Lines = Iterator[tuple[int, str]]


class Attribute(NamedTuple):
    name: str
    kind: str  # "numeric", "nominal" or "text"
    values: tuple[str, ...] = ()


class Relation(NamedTuple):
    """``cells`` holds numbers, positions among nominal values, NaN for ``?`` and 0 for text."""

    name: str
    attributes: list[Attribute]
    cells: sparse.csr_matrix
    line_numbers: np.ndarray
    is_sparse: bool


class _BadLine(Exception):
    """Holds a line number and what is wrong there."""


def read_relation(path: Path) -> Relation:
    """Read every attribute and row of a plain or compressed ARFF file."""
    with OPENERS.get(path.suffix.lower(), open)(path, "rt", encoding="utf-8-sig") as file:
        try:
            lines = _content(file, path.name)
            name, attributes = _header(lines)
            return Relation(name, attributes, *_rows(lines, attributes))
        except _BadLine as error:
            raise ValueError("{}, line {}: {}".format(path, *error.args)) from None
        except UnicodeDecodeError:
            raise ValueError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
        except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
            raise ValueError(f"{path} is damaged or cut short ({error}).") from None


def _content(file: TextIO, name: str) -> Lines:
    """Numbered lines, without comments and blank lines."""
    size = 0
    for number, line in enumerate(text_lines(file, name), 1):
        check_size(name, n_bytes=(size := size + len(line)))
        if "%" in line or "'" in line or '"' in line:
            end = _BEFORE_COMMENT.match(line).end()  # type: ignore[union-attr]
            if line[end : end + 1] not in ("", "%"):
                raise _BadLine(number, "a quote is never closed.")
            line = line[:end]
        if line := line.strip():
            yield number, line


def _header(lines: Lines) -> tuple[str, list[Attribute]]:
    number, line = next(lines, (1, ""))
    if not (relation := _RELATION.fullmatch(line)):
        raise _BadLine(number, "an ARFF file starts with '@relation NAME'.")
    attributes: dict[str, Attribute] = {}
    for number, line in lines:
        if line.lower() == "@data" and attributes:
            return _unquote(relation[1]), list(attributes.values())
        attribute = _attribute(number, line)
        if attributes.setdefault(attribute.name, attribute) is not attribute:
            raise _BadLine(number, f"the attribute {attribute.name!r} is declared twice.")
    raise _BadLine(number, "the file ends before '@data'.")


def _attribute(number: int, line: str) -> Attribute:
    if not (declared := _ATTRIBUTE.fullmatch(line)):
        raise _BadLine(number, f"expected '@attribute NAME TYPE' or '@data', not {line[:60]!r}.")
    name, kind = _unquote(declared[1]), declared[2]
    if _NOMINAL.fullmatch(kind):
        values = tuple(map(_unquote, re.findall(_VALUE, kind)))
        if len(set(values)) < len(values):
            raise _BadLine(number, f"{name!r} lists a value twice.")
        return Attribute(name, "nominal", values)
    # Weka accepts and ignores a range after the type, as in "real [0, 1]".
    if re.fullmatch(r"(numeric|real|integer)\s*+([\[(].*)?", kind, re.IGNORECASE):
        return Attribute(name, "numeric")
    if kind.split()[0].lower() in ("string", "date"):
        return Attribute(name, "text")
    raise _BadLine(
        number,
        f"the type of {name!r} must be numeric, string, date or a list such as {{0,1}}, "
        f"not {kind[:60]!r}. Quote a name that holds spaces.",
    )


def _unquote(token: str) -> str:
    if token[0] not in "'\"":
        return token
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), token[1:-1])


def _rows(lines: Lines, attributes: list[Attribute]) -> tuple[sparse.csr_matrix, np.ndarray, bool]:
    decode = _row_decoder(attributes)
    text = {column for column, attribute in enumerate(attributes) if attribute.kind == "text"}
    cells, columns = array.array("d"), array.array("i")
    ends, numbers = array.array("q", [0]), array.array("q")
    is_sparse = False
    for number, line in lines:
        try:
            row = decode(line)
        except (arff.ArffException, ValueError) as error:
            raise _BadLine(number, _explain(error, line, len(attributes))) from None
        is_sparse |= isinstance(row, dict)
        for column, cell in row.items() if isinstance(row, dict) else enumerate(row):
            if cell != 0 and column not in text:
                columns.append(column)
                cells.append(np.nan if cell is None else cell)
        ends.append(len(cells))
        numbers.append(number)
    shape = len(numbers), len(attributes)
    return sparse.csr_matrix((cells, columns, ends), shape=shape), np.array(numbers), is_sparse


def _row_decoder(attributes: list[Attribute]) -> Callable[[str], Any]:
    """A function from one line to a list (dense) or a dict (sparse) of its cells."""
    header = ["@relation r"]
    for column, attribute in enumerate(attributes):
        listed = ",".join(_quote(value) for value in attribute.values)
        kind = {"numeric": "numeric", "text": "string", "nominal": f"{{{listed}}}"}[attribute.kind]
        header.append(f"@attribute a{column} {kind}")
    header.append("@data")

    waiting: list[str] = []
    dense_rows, sparse_rows = (
        arff.load(
            itertools.chain(header, iter(waiting.pop, None)), encode_nominal=True, return_type=form
        )["data"]
        for form in (arff.DENSE_GEN, arff.LOD_GEN)
    )

    def decode(line: str) -> Any:
        if "\\" in line:  # Any sign may be escaped.
            line = re.sub(_QUOTED, lambda found: _quote(_unquote(found[0])), line)
        if not line.startswith("{"):
            if " " in line or "\t" in line:
                line = _QUOTED_OR_GAP.sub(lambda found: found[1] or ",", line)
            waiting.append(line)
            return next(dense_rows)
        waiting.append(line)
        row = next(sparse_rows)
        if row and len(row) <= line.count(",") and len(row) <= re.sub(_QUOTED, "", line).count(","):
            raise ValueError("an index appears twice")
        return row

    return decode


def _quote(value: str) -> str:
    # \uXXXX keeps quotes, commas and braces out of the way of liac-arff's patterns.
    escaped = re.sub(r"[^\w\x80-\U0010ffff]", lambda sign: f"\\u{ord(sign[0]):04x}", value)
    return f"'{escaped}'"


def _explain(error: Exception, line: str, n_attributes: int) -> str:
    if _WEIGHT.search(line):
        cause = "the row ends in an instance weight, which no model here uses; remove it"
    elif isinstance(error, arff.BadNominalValue):
        cause = "a value is not among those that its attribute declares"
    elif isinstance(error, arff.BadNumericalValue):
        cause = "a numeric attribute holds something that is not a number"
    elif isinstance(error, arff.BadDataFormat):
        cause = f"the row does not fit the {n_attributes} attributes declared"
    elif isinstance(error, arff.ArffException):
        cause = "the row is neither 'value,value,...' nor '{index value,...}'"
    else:
        cause = str(error)
    return f"{cause}: {line[:60]!r}{'...' * (len(line) > 60)}"
