"""How this package's loops are compiled."""

from numba import njit

# NumPy's error model drops the test for zero before each division, which stops vectorisation.
compiled = njit(cache=True, nogil=True, error_model="numpy")
# Sums may be reordered, so that they vectorise. The order is fixed at compile time.
compiled_sums = njit(cache=True, nogil=True, error_model="numpy", fastmath={"reassoc", "nsz"})
