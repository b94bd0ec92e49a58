"""How loops are compiled: by numba, at their first call, and kept on disk where possible.

Starting numba takes half a second, so a program that calls no loop never imports it.
"""

import hashlib
from collections.abc import Callable
from functools import cache, cached_property, partial, update_wrapper
from pathlib import Path
from types import FunctionType
from typing import Any

import numpy as np


class _Loop:
    """A function that numba compiles. It may call other loops, by their global names."""

    def __init__(self, function: FunctionType, **options: Any) -> None:
        update_wrapper(self, function)
        self._function, self._options = function, options
        # Read now: by the first call, an upgrade may have replaced the files.
        self._sources = [_file_hash(__file__), _file_hash(function.__code__.co_filename)]

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return self._entry(*arguments, **keywords)

    def __reduce__(self) -> str:
        return self._function.__qualname__

    @cached_property
    def _entry(self) -> Callable[..., Any]:
        import numba

        if numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
            # As in compiled code, dividing by zero and overflowing are no cause for a warning.
            return np.errstate(all="ignore")(self._linked())

        function = self._linked()
        # numba looks only at this function's file for changes, but it files code by name.
        function.__qualname__ = f"{function.__name__}_{self._fingerprint}"
        try:
            return numba.njit(cache=True, **self._options)(function)
        except RuntimeError:  # No folder can be written, so each process compiles for itself.
            return self._inner

    @cached_property
    def _inner(self) -> Callable[..., Any]:
        """What other loops call. Its code is stored with theirs."""
        import numba

        if "_entry" in vars(self) and not numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
            return self._entry  # which need not be compiled twice
        return numba.njit(**self._options)(self._linked())

    def _linked(self) -> FunctionType:
        """A copy of the function that calls numba's versions of other loops."""
        own = self._function
        loops = {name: loop._inner for name, loop in self._uses() if isinstance(loop, _Loop)}
        return FunctionType(own.__code__, own.__globals__ | loops, own.__name__, own.__defaults__)

    @cached_property
    def _fingerprint(self) -> str:
        """A hash of all that ends up in the machine code: source, options, constants and loops."""
        options = self._options | {"fastmath": sorted(self._options["fastmath"] or ())}
        parts: list[Any] = [*self._sources, options]
        for _, value in self._uses():
            if isinstance(value, _Loop):
                parts.append(value._fingerprint)
            elif isinstance(value, FunctionType):  # which numba knows through an overload
                parts.append(_file_hash(value.__code__.co_filename))
            elif isinstance(value, np.ndarray | np.generic):
                parts.append([value.dtype.str, value.tolist()])
            elif isinstance(value, int | float | str | tuple):
                parts.append(repr(value))
        return hashlib.sha256(repr(parts).encode()).hexdigest()[:12]

    def _uses(self) -> list[tuple[str, Any]]:
        """The globals that the function reads, also in its comprehensions and inner functions."""
        codes, known = [self._function.__code__], self._function.__globals__
        for code in codes:
            codes += [inner for inner in code.co_consts if isinstance(inner, type(code))]
        return [(name, known[name]) for code in codes for name in code.co_names if name in known]


@cache
def _file_hash(path: str) -> str:
    return hashlib.sha256(Path(path).read_bytes()).hexdigest() if Path(path).is_file() else ""


def compiled_with(*liberties: str, inline: bool = False) -> Any:
    """A decorator for a loop that may take these of LLVM's fast-math liberties, and no others."""
    return partial(
        _Loop,
        nogil=True,
        # NumPy's error model drops the test for zero before each division, which stops vectorising.
        error_model="numpy",
        fastmath=set(liberties) or False,
        inline="always" if inline else "never",
    )


compiled = compiled_with()
#: Fused multiply-add only: reordering sums would undo the rounding trick of our exponentials.
compiled_fused = compiled_with("contract")
#: Sums may be reordered, so that they vectorise. The order is fixed at compile time.
compiled_sums = compiled_with("reassoc", "nsz")
