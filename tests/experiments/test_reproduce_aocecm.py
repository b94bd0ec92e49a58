from collections import Counter

import numpy as np
import pandas as pd
import pytest

from skordinal.cli import main
from skordinal.experiments import Comparison
from skordinal.experiments._compare import plan
from skordinal.experiments._protocol import TIMES
from skordinal.experiments.papers import _aocecm as _reproduce_aocecm
from skordinal.experiments.papers import _aocecm_report as _report_aocecm
from skordinal.experiments.papers._aocecm import SETS, aocecm_tasks


def test_the_full_design_is_the_papers(data_dir):
    tasks = aocecm_tasks(SETS, repeats=6)
    runs = Counter(task.group for task in tasks)
    assert runs.pop("AOCECM*") == 9
    assert (len(runs), set(runs.values())) == (12 + 9, {9 * 30})
    assert sum(task.options["budget"] for task in tasks if task.group == "ALOR") == 27_000
    for dataset in {task.data for task in tasks}:
        np.testing.assert_allclose(dataset.X.std(axis=0), 1)
        assert dataset.scaler is None


def test_the_command_writes_every_part(tmp_path, monkeypatch):
    monkeypatch.setattr(_reproduce_aocecm, "_QUICK_SETS", ("Balance-scale",))
    monkeypatch.setattr(
        _reproduce_aocecm,
        "plan",
        lambda *design, repeats: plan(*design, repeats=1, folds=2, budget=3),
    )
    assert main(["reproduce", "aocecm", "--quick", "--out", str(tmp_path)]) == 0
    results = pd.read_csv(tmp_path / "results.csv")
    np.testing.assert_allclose(results["mae"], (results["mae_kelmor"] + results["mae_redsvm"]) / 2)

    def rows(table):
        lines = (tmp_path / "tables" / f"{table}.tex").read_text().splitlines()
        return sum(line.endswith(r"\\") for line in lines) - 1

    tables = ("aulc_mae", "wilcoxon", "sweep_ranks", "time_per_query", "claims")
    assert [rows(table) for table in tables] == [12, 11, 10, 13, 11]


def comparison_of(order):
    """Strategies that are better the earlier they come in ``order``."""
    rows = [
        {"dataset": "d", "strategy": name, "split": split, "step": step, "n_labels": step}
        | {"mae": place, "mze": place, "mutual_information": -place}
        | dict.fromkeys(TIMES, 0.0)
        for place, name in enumerate(order)
        for split in (0, 1)
        for step in (0, 1)
    ]
    return Comparison(pd.DataFrame(rows))


@pytest.mark.parametrize(("direction", "held"), [(1, True), (-1, False)])
def test_verdicts_follow_the_results(direction, held):
    order = ["AOCECM", "USLC", "USMS", "ALOR", "USME", "Random", "McPAL", "LogitA"][::direction]
    main = comparison_of(order)
    sweep = main._among({"AOCECM": "λ = 0.9"})
    verdicts = {claim: verdict for claim, _, verdict in _report_aocecm._rivalry(main, sweep)}
    assert verdicts.pop("ALOR is close to USMS (average ranks within 2)")
    assert list(verdicts.values()) == [held] * 5


def test_the_best_trade_off_counts_where_the_usual_one_loses():
    main = comparison_of(["other λ", "USLC", "USMS", "USME", "AOCECM", "LogitA", "ALOR"])
    sweep = main._among({"AOCECM": "λ = 0.9", "other λ": "λ = 0.1"})
    rivals = main._among({name: name for name in _report_aocecm.STRATEGIES})
    fixed, best, *_, close, _ = (held for _, _, held in _report_aocecm._rivalry(rivals, sweep))
    assert (fixed, best, close) == (False, True, False)


def test_verdicts_on_the_trade_off_and_on_speed():
    claims = _report_aocecm._trade_off(comparison_of(["λ = 0.7", "λ = 0.9", "λ = 1.0"]))
    assert [held for _, _, held in claims] == [False, True, False, False]
    timings = comparison_of(["AOCECM", "AOCECM*"]).timings
    for slower, held in [(4.0, False), (6.0, True)]:
        seconds = np.where(timings["strategy"] == "AOCECM", 1.0, slower)
        assert _report_aocecm._speed(timings.assign(query_seconds=seconds))[2] == held
