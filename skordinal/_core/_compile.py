"""How loops are compiled."""

from typing import Any

from numba import njit


def compiled_with(*liberties: str, inline: bool = False) -> Any:
    """A decorator for a loop that may take these of LLVM's fast-math liberties, and no others."""
    return njit(
        cache=True,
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
