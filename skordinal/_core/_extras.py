"""Import an optional dependency, naming the extra that brings it."""

import importlib
from types import ModuleType


def require(module: str, extra: str) -> ModuleType:
    """Import ``module``, or say how to install the ``extra`` that holds it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"This needs skordinal's '{extra}' extra ({error.name} is not installed). "
            f'In a clone of skordinal, run: pip install ".[{extra}]"',
            name=error.name,
        ) from None
