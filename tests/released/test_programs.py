"""A program that follows a release's docs keeps working."""

from pathlib import Path

import matplotlib
import pytest
from doc_examples import run

EXAMPLES = sorted(Path(__file__).parent.glob("*/examples/*.txt"))


@pytest.mark.parametrize("page", EXAMPLES, ids=lambda page: f"{page.parts[-3]}-{page.stem}")
def test_the_examples_of_the_docs(page, request, tmp_path, monkeypatch):
    matplotlib.use("Agg")
    monkeypatch.chdir(tmp_path)
    run(page, request)
