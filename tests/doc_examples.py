"""Run the Python blocks of a page, which share their names."""

import re
import textwrap

from pretrained_support import TEXT_MODEL, hub_model

NEEDS_DATA = 'title="needs benchmark data'
NEEDS_MODELS = "the models extra"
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
        if NEEDS_MODELS in info:
            hub_model(TEXT_MODEL)
        exec(compile(code, str(page), "exec"), namespace)
