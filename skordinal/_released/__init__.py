"""Keeps released names, and the module paths inside released pickles, where they were.

No working code imports from here.
"""

import importlib
import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

#: Where each module that a released pickle names has gone.
_MODULES = {
    "skordinal.active._learner": "skordinal._released._learner",
    "skordinal.ordinal._answers": "skordinal._core._answers",
    "skordinal.ordinal._scale": "skordinal._core._scale",
    "skordinal.tables._category_scores": "skordinal._released._pickled_featuriser",
    "skordinal.tables._encoders": "skordinal._released._pickled_featuriser",
    "skordinal.tables._featuriser": "skordinal._released._pickled_featuriser",
    "skordinal.tables._gaps": "skordinal._released._pickled_featuriser",
}
#: For a package, the names that it no longer defines, and the package that does.
_NAMES = {
    "skordinal.tables": {
        "Featuriser": "skordinal._released._featuriser",
        "atomic_path": "skordinal._core",
    },
}


class _MovedModules:
    """An import hook, so that an old path costs nothing until a pickle asks for it."""

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        return ModuleSpec(name, self) if name in _MODULES else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        new = importlib.import_module(_MODULES[module.__name__])
        vars(module)["__getattr__"] = new.__getattribute__


def keep_moved_modules() -> None:
    sys.meta_path.append(_MovedModules())


def keep_moved_names(package: str, own: Callable[[str], Any]) -> Callable[[str], Any]:
    """A package's ``__getattr__``, with the names that have left it."""
    moved = _NAMES[package]

    def find(name: str) -> Any:
        return getattr(importlib.import_module(moved[name]), name) if name in moved else own(name)

    return find
