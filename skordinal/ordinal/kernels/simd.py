"""Building blocks of the vectorised loops: tiles of rows and exponentials.

A tile holds ``TILE`` rows feature by feature. Every inner loop runs along the rows of one tile, so
it has a fixed length, reads neighbouring memory and stays in the processor's nearest cache.
"""

import math

import numpy as np

from ..._core import fused_step

TILE = 128

_LOG2_E = 1 / math.log(2)
_LN_2 = math.log(2)
_TAYLOR = tuple(1 / math.factorial(power) for power in range(13))
_TAYLOR_32 = tuple(map(np.float32, _TAYLOR[:7]))
_MAGIC_32, _LOG2_E_32, _LN_2_32 = map(np.float32, (1.5 * 2.0**23 + 127, _LOG2_E, _LN_2))

# The C library's exp takes one number at a time. These two use exp(x) = 2ⁿ·exp(x − n·ln 2) and a
# Taylor series. Adding 1.5·2^(mantissa bits) rounds x/ln 2 and leaves n in the lowest bits, from
# where a shift makes it an exponent. Both return 0 well before results turn subnormal, and slow.


@fused_step
def exp64(x: float) -> float:
    """Return exp(x) for x ≤ 0, with an absolute error below 1e-15."""
    magic = 1.5 * 2.0**52 + 1023
    rounded = np.float64(x * _LOG2_E + magic)
    rest = x - (rounded - magic) * _LN_2
    # Four short chains of multiply-adds overlap in the processor; one long chain would not.
    square = rest * rest
    fourth = square * square
    t = _TAYLOR
    chain0 = t[0] + fourth * (t[4] + fourth * (t[8] + fourth * t[12]))
    chain1 = t[1] + fourth * (t[5] + fourth * t[9])
    chain2 = t[2] + fourth * (t[6] + fourth * t[10])
    chain3 = t[3] + fourth * (t[7] + fourth * t[11])
    series = chain0 + rest * chain1 + square * (chain2 + rest * chain3)
    scale = np.int64(rounded.view(np.int64) << 52).view(np.float64)
    return series * scale if x > -300.0 else 0.0


@fused_step
def exp32(x: np.float32) -> np.float32:
    """Return exp(x) for x ≤ 0, with an absolute error below 1e-6."""
    rounded = np.float32(x * _LOG2_E_32 + _MAGIC_32)
    r, t = x - (rounded - _MAGIC_32) * _LN_2_32, _TAYLOR_32
    series = t[0] + r * (t[1] + r * (t[2] + r * (t[3] + r * (t[4] + r * (t[5] + r * t[6])))))
    scale = np.int32(rounded.view(np.int32) << 23).view(np.float32)
    return series * scale if x > np.float32(-40.0) else np.float32(0.0)
