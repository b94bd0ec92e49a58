"""Savings that a library may not make in another's program. They shorten every command's start."""

import atexit
import gc
import sys
from importlib import import_module
from types import ModuleType
from typing import Any

#: scikit-learn imports these, in more time than the rest of it takes. Few commands call them.
DEFERRED = ("numpy.f2py", "numpy.testing", "scipy.optimize", "scipy.stats")
#: New objects before the first search for garbage, and between later ones.
_FIRST_SEARCH, _LATER_SEARCHES = 1_000_000, 50_000


def hasten() -> None:
    """Search for garbage less often, and import scikit-learn without the ``DEFERRED`` packages.

    They have stand-ins only during that import; any later one gets the real package.
    """
    # The libraries' objects live to the end, so searching them is wasted: at first, and on exit.
    gc.set_threshold(_FIRST_SEARCH)
    gc.callbacks.append(lambda *_: gc.set_threshold(_LATER_SEARCHES))
    atexit.register(gc.freeze)

    stand_ins = [_StandIn(name) for name in DEFERRED if name not in sys.modules]
    try:
        import_module("sklearn")
    finally:
        for stand_in in stand_ins:
            stand_in._leave()


class _StandIn(ModuleType):
    """Imports the package of its name when asked for anything in it.

    The standard library's ``LazyLoader`` will not do: it runs the package at the next ``import``.
    """

    def __init__(self, name: str) -> None:
        super().__init__(name)
        parent, _, own = name.rpartition(".")
        setattr(import_module(parent), own, self)
        sys.modules[name] = self

    def __getattr__(self, name: str) -> Any:
        if name == "__file__":  # Tools ask every module for this.
            raise AttributeError(name)
        self._leave()
        return getattr(import_module(self.__name__), name)

    def _leave(self) -> None:
        if sys.modules.get(self.__name__) is self:
            parent, _, own = self.__name__.rpartition(".")
            del sys.modules[self.__name__]
            delattr(sys.modules[parent], own)
