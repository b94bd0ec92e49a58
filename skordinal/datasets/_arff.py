"""Features and labels from the ARFF files of Mulan and MEKA."""

import numbers
import os
import re
import warnings
from collections.abc import Sequence
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
from scipy import sparse
from sklearn.utils import Bunch

from ._arff_rows import OPENERS, Attribute, Relation, read_relation

_YES = {"1", "1.0", "+1", "yes", "y", "true", "t"}
_NO = {"0", "0.0", "-1", "no", "n", "false", "f"}
# With fewer rows, an ordinary category may well differ in all of them.
_MIN_ROWS_OF_IDENTIFIER = 20


def read_arff(
    path: str | os.PathLike[str],
    *,
    labels: str | os.PathLike[str] | int | Sequence[str] | None = None,
    like: Bunch | None = None,
) -> Bunch:
    r"""Read a multi-label ARFF file: dense or sparse; plain, ``.gz``, ``.bz2`` or ``.xz``.

    A nominal feature with two values becomes one 0/1 column, and one with more becomes a column
    per value. Identifiers (nominal, and different in every row) are left out; so are string and
    date attributes, with a warning. A missing feature is NaN.

    Parameters
    ----------
    path : path
        The file.
    labels : path, int or list of str, optional
        Which attributes are labels: Mulan's XML list, their names, or their number (the first
        ``n``, or the last ``-n``, as in MEKA). By default the XML file beside ``path`` is used
        (``birds.xml`` for ``birds-train.arff``), or else ``-C n`` in the relation's name.
    like : Bunch, optional
        The result for a training file. This file then gets the same columns and labels.

    Returns
    -------
    Bunch
        ``data`` (CSR if the file is sparse), ``target`` (0/1, rows by labels), ``feature_names``
        and ``target_names``.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "songs.arff")
    ...     _ = path.write_text(
    ...         "@relation 'songs: -C 2'\n@attribute calm {0,1}\n@attribute sad {0,1}\n"
    ...         "@attribute tempo numeric\n@data\n1,0,72\n"
    ...     )
    ...     songs = read_arff(path)
    >>> songs.target_names, songs.target.tolist(), songs.data.tolist()
    (['calm', 'sad'], [[1, 0]], [[72.0]])
    """
    path = Path(path)
    relation = read_relation(path)
    if not relation.cells.shape[0]:
        raise ValueError(f"{path} has no rows after '@data'.")
    if like is None:
        label_columns = sorted(_label_columns(path, relation, labels))
    else:
        label_columns = _find(like.target_names, _names(relation), path, "label")
    cells = relation.cells.tocsc()
    target = _target(path, relation, cells, label_columns)

    others = sorted(set(range(cells.shape[1])) - set(label_columns))
    if text := [item.name for item in relation.attributes if item.kind == "text"]:
        warnings.warn(f"{path}: string and date attributes are left out: {text}.", stacklevel=2)
    columns = [
        column
        for column in others
        if relation.attributes[column].kind != "text"
        and (like is not None or not _is_identifier(relation.attributes[column], cells, column))
    ]
    if not columns:
        raise ValueError(f"{path} has no numeric or nominal attribute besides its labels.")
    data, names = _encode(relation.attributes, cells, columns)
    if like is not None:
        data = data[:, _find(like.feature_names, names, path, "feature")]
        names = list(like.feature_names)
    return Bunch(
        data=data.tocsr() if relation.is_sparse else data.toarray(order="C"),
        target=target,
        feature_names=names,
        target_names=[relation.attributes[column].name for column in label_columns],
    )


def is_arff(path: Path) -> bool:
    """Whether the name is that of a plain or compressed ARFF file."""
    return path.name.lower().endswith(tuple(f".arff{suffix}" for suffix in ("", *OPENERS)))


def _names(relation: Relation) -> list[str]:
    return [attribute.name for attribute in relation.attributes]


def _find(wanted: Sequence[str], names: Sequence[str], path: Path, role: str) -> list[int]:
    position = {name: column for column, name in enumerate(names)}
    if absent := [name for name in wanted if name not in position]:
        raise ValueError(f"{path} lacks {len(absent)} of the {role}s, such as {absent[0]!r}.")
    return [position[name] for name in wanted]


def _label_columns(path: Path, relation: Relation, labels: object) -> set[int]:
    if labels is None:
        labels = _xml_beside(path)
    if labels is None:
        if not (option := re.search(r"(?:^|[\s:])-[Cc]\s+(-?\d{1,9})\b", relation.name)):
            raise ValueError(
                f"{path} does not say which attributes are labels: there is no XML list beside it "
                "and no '-C n' in its relation name. Give `labels=`: the XML file, or n "
                "for the first n attributes, or -n for the last n."
            )
        labels = int(option[1])
    if isinstance(labels, numbers.Integral):
        count, columns = int(labels), range(len(relation.attributes))
        if not 0 < abs(count) < len(columns):
            raise ValueError(f"{path} has {len(columns)} attributes: {count} cannot be labels.")
        return set(columns[:count] if count > 0 else columns[count:])
    names = _xml_labels(Path(labels)) if isinstance(labels, str | os.PathLike) else labels
    if not len(names):  # type: ignore[arg-type]
        raise ValueError(f"{labels} names no labels.")
    return set(_find(names, _names(relation), path, "label"))  # type: ignore[arg-type]


def _xml_beside(path: Path) -> Path | None:
    stem = re.sub(r"\.arff(\.\w+)?$", "", path.name, flags=re.IGNORECASE)
    shorter = re.sub(r"([-_.](train|test|sparse)\d*)+$", "", stem, flags=re.IGNORECASE)
    candidates = (path.with_name(f"{name}.xml") for name in (stem, shorter))
    return next((xml for xml in candidates if xml.is_file()), None)


def _xml_labels(path: Path) -> list[str]:
    try:
        tree = ElementTree.parse(path)
    except ElementTree.ParseError as error:
        raise ValueError(f"{path} is not an XML list of labels: {error}.") from None
    # Labels nest in a hierarchy, and all of its levels are attributes.
    return [label.get("name", "") for label in tree.iterfind(".//{*}label")]


def _target(
    path: Path, relation: Relation, cells: sparse.csc_matrix, columns: list[int]
) -> np.ndarray:
    target = np.empty((len(columns), cells.shape[0]), dtype=np.int8)
    for label, column in enumerate(columns):
        attribute, values = relation.attributes[column], _column(cells, column)
        words = [value.lower() for value in attribute.values]
        if attribute.kind == "text" or not _YES.union(_NO).issuperset(words):
            raise ValueError(
                f"{path}: {attribute.name!r} cannot be a label, as it is not declared {{0,1}}. "
                "Check the label count or the XML list."
            )
        known = np.isin(values, range(len(words) or 2))
        if not known.all():
            raise ValueError(
                f"{path}, line {relation.line_numbers[known.argmin()]}: the label "
                f"{attribute.name!r} must be 0 or 1, and cannot be missing."
            )
        target[label] = np.isin(values, np.flatnonzero([w in _YES for w in words or "01"]))
    return np.ascontiguousarray(target.T)


def _column(cells: sparse.csc_matrix, column: int) -> np.ndarray:
    stored = slice(*cells.indptr[column : column + 2])
    values = np.zeros(cells.shape[0])
    values[cells.indices[stored]] = cells.data[stored]
    return values


def _is_identifier(attribute: Attribute, cells: sparse.csc_matrix, column: int) -> bool:
    n_rows = cells.shape[0]
    return (
        len(attribute.values) >= n_rows >= _MIN_ROWS_OF_IDENTIFIER
        and len(np.unique(_column(cells, column))) == n_rows
    )


def _encode(
    attributes: list[Attribute], cells: sparse.csc_matrix, columns: list[int]
) -> tuple[sparse.csc_matrix, list[str]]:
    """Numeric features. A nominal cell that a sparse row omits holds the first declared value."""
    names: list[str] = []
    entries = []
    for column in columns:
        name, _, values = attributes[column]
        if len(values) > 2:
            codes = _column(cells, column)
            missing = np.isnan(codes)
            offsets = np.where(missing, 0, codes).astype(int)
            entries.append(
                (np.where(missing, np.nan, 1), np.arange(len(codes)), len(names) + offsets)
            )
            names += [f"{name}={value}" for value in values]
            continue
        if values and values[0].lower() in _YES and values[-1].lower() in _NO:
            flipped = 1 - _column(cells, column)
            rows = np.flatnonzero(flipped)
            stored = flipped[rows]
        else:
            span = slice(*cells.indptr[column : column + 2])
            rows, stored = cells.indices[span], cells.data[span]
        entries.append((stored, rows, np.full(len(rows), len(names))))
        names.append(name)
    stored, rows, features = map(np.concatenate, zip(*entries, strict=True))
    return sparse.csc_matrix((stored, (rows, features)), (cells.shape[0], len(names))), names
