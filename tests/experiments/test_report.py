import re
import shutil
import subprocess
from html import escape

import pandas as pd
import pytest
from experiment_parts import Raises, graded_rows
from support import unavailable

from skordinal.experiments import compare, load_comparison
from skordinal.experiments.report._document import Section, Table, write_report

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
    assert len(list(out.glob("plots/*.pdf"))) == 3
    assert page.count("<img") == 3 * 2  # a legend, and a panel for each dataset
    assert page.count("<figure id") - 3 == len(list(out.glob("tables/*.tex"))) == 6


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


def test_the_tables_compile(out, tmp_path):
    if not shutil.which("pdflatex"):
        unavailable("install pdflatex, with booktabs")
    wide = pd.DataFrame("12.34 ± 5.67", index=["λ = 0.9 × −1", "*a"], columns=range(15))
    write_report(tmp_path, "", [Section("", "", [Table("wide", "<a | b> ~ ^ –", wide)])])
    tables = [path.read_text() for folder in (out, tmp_path) for path in folder.glob("tables/*")]
    (tmp_path / "paper.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}"
        + "\n\\clearpage\n".join(["", *tables, r"\end{document}"])
    )
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "paper.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout
    assert "(7 pages" in done.stdout
    assert "Overfull" not in done.stdout
