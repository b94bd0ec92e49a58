"""Tables and plots, written as one self-contained page and as files for a paper."""

import base64
import io
import math
import os
import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import jinja2
import matplotlib
import numpy as np
import pandas as pd
from matplotlib.backends.backend_agg import FigureCanvasAgg
from PIL import Image

from ... import __version__
from .._store import write_atomically
from ._plots import Panels

_DPI = 160
_MOST_COLUMNS = 5

_LATEX = {
    **{sign: "\\" + sign for sign in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    # Braced, or a row that starts with one would be read as an argument of the line break.
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
    "±": r"$\pm$",
    "×": r"$\times$",
    "λ": r"$\lambda$",
    "χ": r"$\chi$",
    "²": "$^2$",
    "−": "$-$",
    "–": "--",
}


@dataclass(frozen=True)
class Table:
    """Cells of text, headed by their index and columns. ``name`` is the stem of its file."""

    name: str
    caption: str
    cells: pd.DataFrame
    bold: pd.DataFrame | None = None

    def pieces(self) -> list["Table"]:
        """The table in parts that are narrow enough for paper."""
        n_columns = len(self.cells.columns)
        parts = np.array_split(np.arange(n_columns), max(1, math.ceil(n_columns / _MOST_COLUMNS)))
        return [replace(self, cells=self.cells.iloc[:, columns]) for columns in parts]

    def rows(self) -> list[tuple[str, list[tuple[str, bool]]]]:
        """Each row's heading, and its cells as (text, whether bold)."""
        bold = pd.DataFrame() if self.bold is None else self.bold
        marks = bold.reindex(index=self.cells.index, columns=self.cells.columns).eq(True)
        return [
            (str(heading), [(str(cell), mark) for cell, mark in zip(cells, marked, strict=True)])
            for heading, cells, marked in zip(
                self.cells.index, self.cells.to_numpy(), marks.to_numpy(), strict=True
            )
        ]


@dataclass(frozen=True)
class Plot:
    """A picture. ``name`` is the stem of its files."""

    name: str
    caption: str
    panels: Panels


@dataclass(frozen=True)
class Section:
    """A heading, a paragraph, and tables, plots or preformatted text."""

    title: str
    text: str
    parts: Sequence[Table | Plot | str] = field(default_factory=list)


def formatted(numbers: pd.DataFrame, style: str) -> pd.DataFrame:
    """Numbers as text, with a dash for a gap."""
    return numbers.map(lambda number: "–" if pd.isna(number) else format(number, style))


def write_report(out: str | os.PathLike[str], title: str, sections: Sequence[Section]) -> Path:
    """Write ``report.html``, each table to ``tables/`` and each plot to ``plots/``."""
    out = Path(out)
    loader = jinja2.PackageLoader("skordinal.experiments.report")
    templates = jinja2.Environment(
        loader=loader, autoescape=jinja2.select_autoescape(), trim_blocks=True, lstrip_blocks=True
    )
    templates.filters["latex"] = _latex
    pictures, complaints = {}, []
    for part in (part for section in sections for part in section.parts):
        if isinstance(part, Table):
            (out / "tables").mkdir(parents=True, exist_ok=True)
            source = templates.get_template("table.tex").render(table=part)
            write_atomically(out / "tables" / f"{part.name}.tex", source + "\n")
        elif isinstance(part, Plot):
            with warnings.catch_warnings(record=True) as caught:
                pictures[part.name] = _save(part, out / "plots")
            complaints += [str(warning.message) for warning in caught]
    if complaints:  # matplotlib repeats one for each letter that its font lacks, in each plot
        warnings.warn(f"The plots may have flaws: {complaints[0]}", stacklevel=2)
    page = templates.get_template("report.html").render(
        title=title, sections=sections, pictures=pictures, version=__version__
    )
    write_atomically(out / "report.html", page)
    return out / "report.html"


def _save(plot: Plot, folder: Path) -> list[tuple[str, str]]:
    """Write the whole figure, and return the name and the encoded picture of each of its parts."""
    folder.mkdir(parents=True, exist_ok=True)
    figure, boxes = plot.panels
    with matplotlib.rc_context({"pdf.fonttype": 42}):  # journals refuse the default Type 3 fonts
        figure.savefig(folder / f"{plot.name}.pdf")
    figure.set_dpi(_DPI)
    pixels, size = FigureCanvasAgg(figure).print_to_buffer()
    whole = Image.frombytes("RGBA", size, pixels).convert("RGB")
    whole.save(folder / f"{plot.name}.png", dpi=(_DPI, _DPI), compress_level=3)
    parts = []
    for name, box in boxes:
        left, bottom, right, top = (round(_DPI * edge) for edge in box.extents)
        part = whole.crop((left, max(0, size[1] - top), right, size[1] - bottom))
        part.save(file := io.BytesIO(), "png", compress_level=3)
        parts.append((name, base64.b64encode(file.getvalue()).decode()))
    return parts


def _latex(text: object) -> str:
    return "".join(_LATEX.get(sign, sign) for sign in re.sub(r"[\s\0-\x1f]+", " ", str(text)))
