"""The report's section across datasets, with the critical-difference diagram."""

import math

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox

from .._across import Friedman
from .._comparison import Comparison
from .._statistics import LEVEL, mean_losses
from ._document import Plot, Section, Table, formatted
from ._plots import Panels, shortened

# In inches. The names stand beside the axis.
_WIDTH, _NAMES, _LINE, _BAR = 5.4, 1.5, 0.22, 0.09


def across_sections(comparison: Comparison) -> list[Section]:
    """Friedman's test, its diagram and the effect sizes, if there is enough to compare."""
    means = mean_losses(comparison._losses(None))
    if min(means.shape) < 2:
        return []
    tests = {metric: comparison.friedman(metric) for metric in comparison.metrics}
    cells = {
        comparison._titles[metric]: [
            f"{test.statistic:.2f}",
            f"{test.p:.2g}",
            f"{test.critical_difference:.2f}",
        ]
        for metric, test in tests.items()
    }
    table = pd.DataFrame.from_dict(cells, "index", columns=["χ²", "p", "Critical difference"])
    parts: list[Table | Plot] = [Table("friedman", "Friedman's test of the ranks.", table)]
    for metric, test in tests.items():
        title = comparison._titles[metric]
        caption = (
            f"Average ranks by {title}, the best on the left. A bar joins strategies that cannot "
            f"be told apart at the {LEVEL} level."
        )
        parts.append(Plot(f"critical_difference_{metric}", caption, diagram(test)))
        parts.append(_effects(comparison, metric, means.columns[0]))
    text = (
        f"Each of the {len(means)} datasets counts once, by its mean AULC, so these results speak "
        "of other data like them. Friedman's test asks whether the strategies' ranks differ at "
        "all. If they do, Nemenyi's critical difference says which."
    )
    if len(means) < 6:
        text += " With fewer than six datasets, no test of two strategies can reach 0.05."
    return [Section("Across datasets", text, parts)]


def _effects(comparison: Comparison, metric: str, reference: str) -> Table:
    sizes = comparison.effect_sizes(metric, reference=reference)
    cells = pd.concat(
        [
            formatted(sizes[["ratio", "superiority"]], ".2f"),
            formatted(sizes[["p", "p_holm"]], ".2g"),
        ],
        axis="columns",
    ).set_axis(["Ratio", "Splits won", "p", "p, Holm"], axis="columns")
    caption = (
        f"{reference} against each rival, by the AULC of {comparison._titles[metric]}: the "
        "geometric mean of its area over the rival's, the share of splits that it wins, and "
        "Wilcoxon's test across the datasets."
    )
    return Table(f"effect_sizes_{metric}", caption, cells)


def diagram(test: Friedman) -> Panels:
    """An axis of ranks, a line from each strategy's rank to its name, and a bar for each group."""
    ranks, groups, k = test.ranks, test.groups(), len(test.ranks)
    half, bars = math.ceil(k / 2), _BAR * (len(groups) + 1)
    top, bottom = 0.7, bars + _LINE * half + 0.1
    figure = Figure(figsize=(_WIDTH, top + bottom))
    # The axes' vertical unit is an inch, and runs down from the axis.
    ax = figure.add_axes((_NAMES / _WIDTH, 0, 1 - 2 * _NAMES / _WIDTH, bottom / (top + bottom)))
    ax.set(xlim=(1, k), ylim=(bottom, 0), xticks=range(1, k + 1, 1 + k // 13), yticks=[])
    ax.xaxis.tick_top()
    ax.tick_params(labelsize=9)
    ax.spines[["left", "right", "bottom"]].set_visible(False)
    margin = (k - 1) / 25
    for place, (name, rank) in enumerate(ranks.items()):
        is_left = place < half
        depth = bars + _LINE * (0.5 + (place if is_left else k - 1 - place))
        edge = 1 - margin if is_left else k + margin
        ax.plot([rank, rank, edge], [0, depth, depth], color="0.35", linewidth=0.8, clip_on=False)
        text = f" {shortened(str(name), 16)} ({rank:.1f}) "
        side = "right" if is_left else "left"
        ax.text(edge, depth, text, ha=side, va="center", size=9, parse_math=False)
    for place, group in enumerate(groups, start=1):
        ends = ranks[[group[0], group[-1]]]
        ax.plot(ends, [_BAR * place] * 2, color="black", linewidth=3, clip_on=False)
    ruler = [1, min(1 + test.critical_difference, k)]
    ax.plot(ruler, [-0.4] * 2, color="black", linewidth=1, marker="|", clip_on=False)
    ax.text(1, -0.5, f"Critical difference: {test.critical_difference:.2f}", size=9)
    summary = ", ".join(f"{name} {rank:.2f}" for name, rank in ranks.items())
    return Panels(
        figure, [(f"Average ranks: {summary}", Bbox.from_bounds(0, 0, _WIDTH, top + bottom))]
    )
