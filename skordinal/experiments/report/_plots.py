"""Curves with confidence bands, legible with a dozen in one picture."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import Bbox
from scipy.special import stdtrit

from .._names import METRICS, TAG_METRICS, published_labels
from .._statistics import STEP

# Twelve colours, four dashes and seven markers: any two curves differ in more than colour.
_COLOURS = (
    *("#d62728", "#1f77b4", "#2ca02c", "#ff7f0e", "#9467bd", "#8c564b"),
    *("#e377c2", "#17becf", "#a6a000", "#7f7f7f", "#1b2a78", "#000000"),
)
_DASHES = ("-", "--", "-.", ":")
_MARKERS = "os^Dv*X"
# In inches. A panel of this width, with lettering of the usual size, can be read on a phone.
_WIDTH, _HEIGHT, _LEGEND_LINE = 4.0, 3.3, 0.22
_LEFT, _RIGHT, _BOTTOM, _TOP = 0.8, 0.2, 0.55, 0.35


class Panels(NamedTuple):
    """A figure, and the boxes in inches that a page shows apart: the legend, then each panel."""

    figure: Figure
    boxes: list[tuple[str, Bbox]]


def plot_learning_curves(
    results: pd.DataFrame,
    dataset: str | None = None,
    *,
    metric: str = "mae",
    ax: Axes | None = None,
) -> Axes:
    """Draw each strategy's mean test metric against the number of labels.

    The bands are 95% t intervals of the mean over the splits.

    Parameters
    ----------
    results : DataFrame
        ``Comparison.results``, or a ``results.csv`` read with pandas.
    dataset : str, optional
        The dataset to show. Needed if there are several.
    metric : str, default="mae"
        The column to draw.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, a new pyplot figure.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import pandas as pd
    >>> from matplotlib.figure import Figure
    >>> results = pd.DataFrame(
    ...     {"dataset": "wine", "strategy": "random", "n_labels": [3, 4], "mae": [0.9, 0.7]}
    ... )
    >>> plot_learning_curves(results, ax=Figure().subplots()).get_title()
    'wine'
    """
    datasets = list(results["dataset"].unique())
    if dataset is None and len(datasets) == 1:
        dataset = datasets[0]
    if dataset not in datasets:
        raise ValueError(f"Choose a dataset among {datasets}; got {dataset!r}.")
    if metric not in results:
        metrics = [name for name in results if name not in STEP]
        raise ValueError(
            f"Choose a metric among {metrics}; got {metric!r}. `with_metrics` adds others."
        )
    names = published_labels(results["strategy"].astype(str).unique())
    rows = results[results["dataset"] == dataset]
    rows, order = rows.assign(strategy=rows["strategy"].astype(str).map(names)), [*names.values()]
    ax = plot_bands(rows, x="n_labels", y=metric, by="strategy", order=order, ax=ax)
    ax.set(xlabel="Labels", ylabel=(METRICS | TAG_METRICS).get(metric, metric))
    ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
    ax.set_title(str(dataset), parse_math=False)
    return ax


def plot_bands(
    frame: pd.DataFrame,
    *,
    x: str,
    y: str,
    by: str,
    order: Sequence[Any] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw the mean of ``y`` at each ``x``, with its 95% interval, for each value of ``by``.

    A curve's place in ``order`` fixes its style, so that panels agree even if one lacks a curve.
    """
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.figure(figsize=(7.5, 4.5), layout="constrained").subplots()
    order = list(frame[by].unique() if order is None else order)
    lines = {}
    for place, name in enumerate(order):
        curve = frame[frame[by] == name].groupby(x)[y].agg(["mean", "sem", "count"])
        if curve.empty:
            continue
        colour = _COLOURS[place % len(_COLOURS)]
        spacing = max(1, len(curve) // 5)
        (lines[str(name)],) = ax.plot(
            curve.index,
            curve["mean"],
            label=str(name),
            color=colour,
            linestyle=_DASHES[place % len(_DASHES)],
            linewidth=2 if place == 0 else 1.2,
            marker=_MARKERS[place % len(_MARKERS)],
            markersize=4,
            markevery=(place * spacing // len(order), spacing),
            zorder=3 if place == 0 else 2,
        )
        reach = curve["sem"] * stdtrit(curve["count"] - 1, 0.975)
        ax.fill_between(
            curve.index,
            curve["mean"] - reach,
            curve["mean"] + reach,
            color=colour,
            alpha=0.16 if len(order) <= 5 else 0.07,
            linewidth=0,
        )
    ax.set(xlabel=x, ylabel=y)
    ax.grid(alpha=0.25)
    ax.spines[["top", "right"]].set_visible(False)
    beside = {"loc": "upper left", "bbox_to_anchor": (1, 1)} if len(lines) > 5 else {}
    _legend(ax, lines, **beside)
    return ax


def panels(names: Sequence[Any], draw: Callable[[Any, Axes], object], columns: int = 3) -> Panels:
    """A figure with a panel ``draw(name, ax)`` for each name, under one legend for all."""
    columns = min(columns, len(names))
    width, height = _WIDTH * columns, _HEIGHT * math.ceil(len(names) / columns)
    figure = Figure(layout="none")  # type: ignore[arg-type]
    cells, lines = [], dict[str, Any]()
    for place, name in enumerate(names):
        row, column = divmod(place, columns)
        cell = Bbox.from_bounds(column * _WIDTH, height - (row + 1) * _HEIGHT, _WIDTH, _HEIGHT)
        ax = figure.add_axes((0, 0, 1, 1))
        draw(name, ax)
        ax.title.set_text(shortened(ax.get_title(), 30))
        cells.append((str(name), cell))
        if legend := ax.get_legend():
            labels = [text.get_text() for text in legend.get_texts()]
            lines.update(zip(labels, legend.legend_handles, strict=True))
            legend.remove()

    across = max(1, 44 // (8 + max(map(len, lines), default=0)))
    top = height + _LEGEND_LINE * math.ceil(len(lines) / across) + 0.15
    figure.set_size_inches(width, top)
    for ax, (_, cell) in zip(figure.axes, cells, strict=True):
        inner = Bbox(cell.get_points() + [[_LEFT, _BOTTOM], [-_RIGHT, -_TOP]])  # noqa: RUF005
        ax.set_position(Bbox(inner.get_points() / [width, top]))
    _legend(figure, lines, loc="upper center", ncols=across, columnspacing=1, borderaxespad=0.2)
    for text in figure.legends[0].get_texts():
        text.set_text(shortened(text.get_text(), 36))
    legend_box = Bbox([[(width - _WIDTH) / 2, height], [(width + _WIDTH) / 2, top]])
    return Panels(figure, [(f"Legend: {', '.join(lines)}", legend_box), *cells])


def shortened(text: str, length: int) -> str:
    """With the middle left out, since names often differ at the end."""
    return text if len(text) <= length else f"{text[: length // 2]}…{text[1 - length // 2 :]}"


def _legend(owner: Axes | Figure, lines: dict[str, Any], **place: Any) -> None:
    legend = owner.legend(
        lines.values(), ["-"] * len(lines), frameon=False, handlelength=3, **place
    )
    # Set afterwards, as matplotlib reads "$" as mathematics and hides names that start with "_".
    for text, name in zip(legend.get_texts(), lines, strict=True):
        text.set(text=name, parse_math=False)
