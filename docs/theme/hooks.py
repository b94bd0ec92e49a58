"""Show the docstrings' Sphinx roles, which mkdocstrings does not know, as plain names."""

import re

ROLE = re.compile(r":(?:class|func|meth|attr):<code>(?:~[\w.]+\.)?")


def on_page_content(html, **_):
    return ROLE.sub("<code>", html)
