"""Readers of what earlier releases stored. No working code depends on what is in them.

A pickle names the modules of its classes. Where a package's modules have moved, this package has a
module of that package's name, whose ``MOVED`` maps each old path to the one that serves it now.
"""

import importlib
import sys
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from types import ModuleType


class _MovedModules:
    """An import hook that is asked last, so an old path costs nothing until a pickle names it."""

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        moved = _moved(name)
        is_parent = any(old.startswith(f"{name}.") for old in moved)
        if name not in moved and not is_parent:
            return None
        return ModuleSpec(name, self, is_package=is_parent)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        if new := _moved(module.__name__).get(module.__name__):
            vars(module)["__getattr__"] = lambda name: getattr(importlib.import_module(new), name)


def _moved(module: str) -> dict[str, str]:
    root, _, rest = module.partition(".")
    reader = f"{__name__}.{rest.partition('.')[0].lstrip('_')}"
    if root != "skordinal" or module.startswith(__name__) or find_spec(reader) is None:
        return {}
    return getattr(importlib.import_module(reader), "MOVED", {})


def keep_moved_modules() -> None:
    sys.meta_path.append(_MovedModules())
