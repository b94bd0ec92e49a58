"""A small comparison that shows what choosing the rows buys."""

from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from .._core import atomic_path
from ._compare import compare
from ._data import is_table, resolve_datasets
from .report._plots import plot_learning_curves

_METHODS = {
    "GPOR, expected cost reduction": "ecr@gpor",
    "KELMOR, AOCECM": "aocecm@kelmor",
    "KELMOR, margin sampling": "usms@kelmor",
    "KELMOR, random rows": "random@kelmor",
}
_LABELS_PER_GRADE = 20
_MAX_QUERIES = 100
_FORMATS = (".png", ".svg", ".pdf")
_REPEATS, _FOLDS = 2, 5
#: In the picture's metadata, and its name by default. Either marks a file as ours to replace.
_TITLE = "skordinal-demo"


def run_demo(name: str, picture: Path) -> tuple[str, pd.DataFrame]:
    """Save the learning curves on a benchmark; return a caption and each method's test errors."""
    if picture.suffix.lower() not in _FORMATS or picture.is_dir():
        raise ValueError(f"Cannot write {picture}: name a file ending in {', '.join(_FORMATS)}.")
    is_ours = picture.stem == _TITLE or not picture.exists()
    if not is_ours and _TITLE.encode() not in picture.read_bytes():
        raise ValueError(f"{picture} exists, and is not the demo's picture. Name another file.")
    if is_table(name):
        raise ValueError(f"The demo runs on benchmarks, and {name} is a table. Use `compare`.")
    (dataset,) = resolve_datasets(name)
    budget = min(_LABELS_PER_GRADE * len(dataset.scale), _MAX_QUERIES)

    with atomic_path(picture) as draft:  # A folder that cannot be written fails before the work.
        comparison = compare(
            dataset, _METHODS, repeats=_REPEATS, folds=_FOLDS, budget=budget, progress=True
        )
        if comparison.failures:
            raise ValueError(f"The demo could not run: {comparison.failures[0].error}")
        figure = Figure(figsize=(7, 4), layout="constrained")
        ax = plot_learning_curves(comparison.results, ax=figure.subplots())
        ax.set(ylabel="Mean absolute error on test rows, in grades", ylim=(0, None))
        figure.savefig(draft, dpi=110, metadata={"Title": _TITLE})

    last = comparison.results.query("step == @budget").groupby("strategy", sort=False)
    errors = {
        "mean MAE": comparison.aulc().mean() / budget,
        "final MAE": last["mae"].mean(),
        "final error rate": last["mze"].mean(),
    }
    caption = (
        f"{dataset.name}: {len(dataset.ranks)} rows, {len(dataset.scale)} grades. Test errors over "
        f"{budget} queries, averaged over {_REPEATS * _FOLDS} splits:"
    )
    return caption, pd.DataFrame(errors).rename_axis(index=None)
