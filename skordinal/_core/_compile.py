"""How loops are compiled: by numba, at their first call, and kept on disk where possible.

numba compiles a loop again when its own file changes. After editing a loop that another file
calls, delete the ``__pycache__`` folders.
"""

from collections.abc import Callable
from functools import partial
from typing import Any


def _compile(function: Callable[..., Any], **options: Any) -> Any:
    import numba  # which takes half a second, so only a module with loops does it

    try:
        return numba.njit(cache=True, **options)(function)
    except RuntimeError:  # No folder can be written, so each process compiles for itself.
        return numba.njit(**options)(function)


def compiled_with(*liberties: str, inline: bool = False) -> Any:
    """A decorator for a loop that may take these of LLVM's fast-math liberties, and no others."""
    return partial(
        _compile,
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
