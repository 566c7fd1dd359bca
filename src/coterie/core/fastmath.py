"""exp, log and powers for kernels. Unlike the C library's, these vectorise.

All are good to about 1e-15, and expect finite arguments.
"""

import numpy as np

from coterie.core.jit import inlined_in_order

_LN2_HIGH, _LN2_LOW = 0.6931471803691238, 1.9082149292705877e-10
_ROUNDER = 1.5 * 2.0**52  # adding it leaves the nearest integer in the low bits
_ROUNDER_BITS = int(np.float64(_ROUNDER).view(np.int64))
_ROOT_HALF_BITS = int(np.float64(0.5**0.5).view(np.int64))


@inlined_in_order
def exp(x: float) -> float:
    """e ** x; exactly 0 below -700."""
    clipped = min(max(x, -700.0), 709.0)
    shifted = clipped * 1.4426950408889634 + _ROUNDER
    twos = shifted - _ROUNDER
    r = (clipped - twos * _LN2_HIGH) - twos * _LN2_LOW
    series = 1 / 3628800 + r * (1 / 39916800 + r * (1 / 479001600))
    series = 1 / 720 + r * (1 / 5040 + r * (1 / 40320 + r * (1 / 362880 + r * series)))
    series = 1 + r * (1 + r * (1 / 2 + r * (1 / 6 + r * (1 / 24 + r * (1 / 120 + r * series)))))
    scale = np.int64((np.float64(shifted).view(np.int64) + 1023) << 52).view(np.float64)
    return float(series * scale) if x > -700.0 else 0.0


@inlined_in_order
def log(x: float) -> float:
    """Natural logarithm of x >= 0; about -709 at 0."""
    bits = np.float64(x).view(np.int64)
    twos = (bits - _ROOT_HALF_BITS) >> 52
    mantissa = np.int64(bits - (twos << 52)).view(np.float64)
    s = (mantissa - 1) / (mantissa + 1)
    z = s * s
    series = 1 / 11 + z * (1 / 13 + z * (1 / 15 + z * (1 / 17 + z * (1 / 19))))
    series = 1 + z * (1 / 3 + z * (1 / 5 + z * (1 / 7 + z * (1 / 9 + z * series))))
    exponent = np.int64(twos + _ROUNDER_BITS).view(np.float64) - _ROUNDER
    return float(exponent * 0.6931471805599453 + 2 * s * series)


@inlined_in_order
def power(x: float, p: float) -> float:
    """x ** p for x >= 0 and p > 0."""
    value = exp(p * log(x))
    return value if x > 0 else 0.0
