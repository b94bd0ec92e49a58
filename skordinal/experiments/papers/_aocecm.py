"""The experiments of He (2022), doi:10.1038/s41598-022-26844-1."""

import os
from dataclasses import replace

from sklearn.preprocessing import scale

from ...active import ALCE, AOCECM
from .._compare import plan
from .._comparison import Comparison, write_csv
from .._data import resolve_datasets
from .._methods import resolve_methods
from .._runner import run_tasks
from .._task import Failure, Task
from ._aocecm_report import NO_SUBSET, STRATEGIES, SWEEP, write_aocecm_report

SETS = (
    *("Newthyroid", "Balance-scale", "Thyroid", "Knowledge", "Machine"),
    *("Housing", "Computer", "Obesity", "Stock"),
)
_QUICK_SETS = ("Newthyroid", "Balance-scale", "Knowledge")


def reproduce_aocecm(
    out: str | os.PathLike[str],
    *,
    quick: bool = False,
    jobs: int = 1,
    scheduler: str | None = None,
    progress: bool = False,
) -> list[Failure]:
    """Run the twelve strategies, the λ sweep and the timing of AOCECM*, and write the report.

    The quick runs are among the full ones, so a full reproduction can go on in the same folder.
    """
    tasks = aocecm_tasks(_QUICK_SETS, repeats=2) if quick else aocecm_tasks(SETS, repeats=6)
    rows, failures = run_tasks(tasks, out, jobs=jobs, scheduler=scheduler, progress=progress)
    comparison = Comparison(rows, failures)
    write_csv(comparison, out)
    write_aocecm_report(comparison, tasks, out, quick=quick)
    return failures


def aocecm_tasks(sets: tuple[str, ...], repeats: int) -> list[Task]:
    """The paper's runs on ``sets``."""
    # As in the paper, the test rows take part in the scaling.
    datasets = [
        replace(dataset, X=scale(dataset.X), scaler=None) for dataset in resolve_datasets(sets)
    ]
    strategies: dict[str, object] = {name: name for name in STRATEGIES}
    strategies["ALCE"] = ALCE(cost=None)  # the author gives it no costs
    strategies |= {name: AOCECM(trade_off=trade_off) for trade_off, name in SWEEP.items()}
    strategies[NO_SUBSET] = AOCECM(subset=None)
    tasks = plan(datasets, resolve_methods(strategies, ["kelmor", "redsvm"]), repeats=repeats)
    # AOCECM* is only timed, and one split of it costs more than thirty of AOCECM.
    return [task for task in tasks if task.group != NO_SUBSET or task.key["split"] == 0]
