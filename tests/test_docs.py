"""Every Python block of the README and the docs runs. A page's blocks share their names."""

import re
import textwrap
from pathlib import Path

import matplotlib
import pytest

ROOT = Path(__file__).parents[1]
NEEDS_DATA = 'title="needs benchmark data"'
BLOCK = re.compile(r"^( *)```python\b(?P<info>.*)\n(?P<code>(?s:.*?))^\1```$", re.MULTILINE)


def blocks(page):
    """Yield each block's code, padded so that a traceback gives the page's line, and its info."""
    text = page.read_text("utf-8")
    for block in BLOCK.finditer(text):
        padding = "\n" * text.count("\n", 0, block.start("code"))
        yield padding + textwrap.dedent(block["code"]), block["info"]


def run(page, request):
    namespace = {"__name__": "__main__"}
    for code, info in blocks(page):
        if NEEDS_DATA in info:
            request.getfixturevalue("data_dir")
        exec(compile(code, str(page), "exec"), namespace)


PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


@pytest.mark.parametrize(
    "page", [page for page in PAGES if any(blocks(page))], ids=lambda page: page.name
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
