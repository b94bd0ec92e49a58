import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from experiment_parts import graded_rows
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from support import unavailable

from skordinal.experiments import Comparison, compare


def comparison_of(losses):
    """One split and one query on each dataset, so that the areas are ``losses``."""
    rows = [
        {"dataset": f"d{place}", "strategy": name, "split": 0, "step": step, "n_labels": step}
        | dict.fromkeys(["query_seconds", "fit_seconds", "predict_seconds", "mae"], loss)
        for name, column in losses.items()
        for place, loss in enumerate(column)
        for step in (0, 1)
    ]
    return Comparison(pd.DataFrame(rows))


def test_friedman_s_statistic_follows_its_formula():
    losses = pd.DataFrame(np.random.default_rng(0).random((14, 4)) + np.arange(4) / 5)
    test, ranks = comparison_of(losses).friedman(), losses.rank(axis=1).mean()
    assert test.statistic == pytest.approx(12 * 14 / 20 * ((ranks**2).sum() - 4 * 25 / 4))
    # The tabulated q for four methods at 0.05 is 2.569.
    assert test.critical_difference == pytest.approx(2.569 * np.sqrt(20 / 84), abs=1e-3)
    assert test.ranks.tolist() == sorted(ranks)


def test_two_strategies_get_the_sign_test_and_equals_no_difference():
    assert comparison_of({"a": [1] * 6 + [3], "b": [2] * 6 + [3]}).friedman().p == 2 / 64
    same = comparison_of({name: [1, 2] for name in "abc"}).friedman()
    assert (same.p, same.groups()) == (1, [["a", "b", "c"]])
    with pytest.raises(ValueError, match="there are 2 on 1"):
        comparison_of({"a": [1], "b": [2]}).friedman()


@given(arrays(int, (20, 5), elements=st.integers(0, 3), fill=st.nothing()))
def test_a_bar_joins_just_the_pairs_that_do_not_differ(noise):
    test = comparison_of(pd.DataFrame(noise + np.arange(5), columns=list("abcde"))).friedman()
    for a, b in zip("aaaabbbccd", "bcdecdedee", strict=True):
        differ = test.p < 0.05 and abs(test.ranks[a] - test.ranks[b]) > test.critical_difference
        assert any(a in group and b in group for group in test.groups()) != differ


def test_effect_sizes():
    sizes = comparison_of({"ours": [1, 1, 4], "rival": [4, 2, 4], "twin": [1, 1, 4]}).effect_sizes()
    assert sizes.loc["rival", ["ratio", "superiority"]].tolist() == pytest.approx([0.5, 2.5 / 3])
    assert sizes.loc["twin"].tolist() == [1, 0.5, 1, 1]


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    folder = tmp_path_factory.mktemp("across")
    data = {f"set {seed}": graded_rows(seed=seed) for seed in range(2)}
    strategies = ["aocecm", "usms", "igs@logistic"]
    compare(data, strategies, metrics="mae", repeats=3, folds=2, budget=2, out=folder)
    return folder


def test_the_report_has_published_names_and_says_what_cannot_be_reached(out):
    page = (out / "report.html").read_text()
    assert all(
        f">{name}</th>" in page for name in ("AOCECM", "USMS", "iGS with logistic regression")
    )
    assert "Legend: AOCECM, USMS, iGS with" in page
    assert "With only 6 splits and 4 tests, no corrected test can reach" in page
    assert "With fewer than six datasets" in page


def test_the_diagram_and_the_tables_compile(out, tmp_path):
    if not shutil.which("pdflatex"):
        unavailable("install pdflatex, with booktabs")
    shutil.copy(out / "plots/critical_difference_mae.pdf", tmp_path / "diagram.pdf")
    tables = [(out / f"tables/{name}.tex").read_text() for name in ("friedman", "effect_sizes_mae")]
    (tmp_path / "paper.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}"
        + "\n".join([r"\noindent\includegraphics[width=\linewidth]{diagram}", *tables])
        + r"\end{document}"
    )
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "paper.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout
    assert "Overfull" not in done.stdout
