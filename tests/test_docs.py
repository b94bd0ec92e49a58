"""Every Python block of the README and the docs runs."""

from pathlib import Path

import matplotlib
import pytest
from doc_examples import blocks, run

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if any(blocks(page))],
    ids=lambda page: page.relative_to(ROOT).as_posix(),
)
def test_the_examples_run(page, request, tmp_path, monkeypatch):
    matplotlib.use("Agg")
    monkeypatch.chdir(tmp_path)
    run(page, request)


def test_a_broken_example_fails_at_its_line(request, tmp_path):
    page = tmp_path / "page.md"
    page.write_text("```python\nzero = 0\n```\n\n- A list:\n\n    ```python\n    1 / zero\n    ```")
    with pytest.raises(ZeroDivisionError) as error:
        run(page, request)
    assert error.tb.tb_next.tb_next.tb_lineno == 8
