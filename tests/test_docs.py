"""The examples of the README and the docs run, and their flags and links exist."""

import re
from pathlib import Path

import matplotlib
import pytest
from doc_examples import blocks, run

from skordinal.cli import main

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


def test_the_commands_have_the_flags_shown(capsys):
    text = "\n".join(page.read_text("utf-8") for page in PAGES).replace("\\\n", " ")
    lines = re.findall(r"^skordinal (\w+) (.*--.*)$", text, re.MULTILINE)
    assert len(lines) > 20
    for command, arguments in lines:
        with pytest.raises(SystemExit, match="0"):
            main([command, "--help"])
        known = re.findall(r"--[\w-]+", capsys.readouterr().out)
        assert set(re.findall(r"--[\w-]+", arguments)) <= set(known), arguments


def test_the_readme_s_links_lead_somewhere():
    """MkDocs checks the links of the other pages."""
    links = re.findall(r"\]\((docs/[^)#]+)#?([^)]*)\)", PAGES[0].read_text("utf-8"))
    assert links
    for path, anchor in links:
        assert (ROOT / path).exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)$", (ROOT / path).read_text("utf-8"), re.MULTILINE)
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings]
