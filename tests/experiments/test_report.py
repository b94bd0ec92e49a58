import re
from html import escape

import pandas as pd
import pytest
from experiment_parts import Raises, graded_rows

from skordinal.experiments import compare, load_comparison

NAME = r"=<script>alert(1)</script> 50% & $a_b$ \input{x} ../#"


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    strategies = {"[usms]": "usms", "broken": Raises(), "NA": "random"}
    with pytest.warns(UserWarning, match="broken failed"):
        compare(
            {NAME: graded_rows()}, strategies, repeats=2, budget=8, target_error=0.4, out=folder
        )
    return folder


def test_the_page_stands_alone_and_has_every_part(out):
    page = (out / "report.html").read_text()
    assert all(
        link.startswith(("data:", "#")) for link in re.findall(r'(?:src|href)="(.*?)"', page)
    )
    for part in (
        "Average rank",
        "MAE, Holm",
        "Target MAE",
        "per query",
        "broken failed in 10 runs",
    ):
        assert part in page
    assert page.count("<img") == len(list(out.glob("plots/*.pdf"))) == 3
    assert page.count("<table") == len(list(out.glob("tables/*.tex"))) == 6


def test_the_tables_agree_with_the_csv(out):
    results = pd.read_csv(out / "results.csv", keep_default_na=False)
    areas = results.query("step > 0 and strategy == 'NA'").groupby("split")["mae"].sum()
    assert f"{areas.mean():.2f} ± {areas.std():.2f}" in (out / "report.html").read_text()


@pytest.mark.parametrize(("metric", "best"), [("mae", "idxmin"), ("mutual_information", "idxmax")])
def test_the_best_follows_the_metrics_direction(out, metric, best):
    comparison = load_comparison(out)
    winner = getattr(comparison.aulc(metric).mean(), best)()
    assert comparison.average_ranks(metric)[winner] == 1
    lines = (out / "tables" / f"aulc_{metric}.tex").read_text().splitlines()
    (bold,) = [line for line in lines if r"\textbf" in line]
    assert winner.strip("[]") in bold


def test_names_stay_text(out):
    page = (out / "report.html").read_text()
    assert "<script" not in page
    assert escape(NAME) in page
    latex = (out / "tables" / "aulc_mae.tex").read_text()
    assert r"50\% \& \$a\_b\$ \textbackslash{}input\{x\} ../\#" in latex
    assert "\n{[}usms{]} &" in latex
    assert set(pd.read_csv(out / "results.csv")["dataset"]) == {"'" + NAME}
    assert set(load_comparison(out).results["dataset"]) == {NAME}
