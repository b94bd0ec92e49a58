"""The argument of ``--beside``: another checkout, to be measured in turns with this one."""

from argparse import ArgumentTypeError
from pathlib import Path


def checkout(folder):
    """The entry for ``PYTHONPATH``. Given a wrong one, Python would measure this checkout twice."""
    if not Path(folder, "skordinal", "__init__.py").is_file():
        raise ArgumentTypeError(f"{folder} is not a checkout of skordinal")
    return str(Path(folder).resolve())
