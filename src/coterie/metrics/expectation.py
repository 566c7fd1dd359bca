"""What is left unexplained, on average, when one labeling is shuffled against another."""

import math

import numpy as np

from coterie.core.arrays import Floats, Ints
from coterie.core.jit import kernel

# Overlaps this much less likely than the likeliest cannot change a 64-bit sum.
_NEGLIGIBLE = 1e-20


def expected_conditional_entropies(row_sizes: Ints, column_sizes: Ints) -> tuple[float, float]:
    """The means of H(rows | columns) and H(columns | rows) over all shuffles, exactly."""
    # Groups of equal size have equal terms, and n rows allow only about sqrt(2n) different sizes.
    sizes_a, times_a = np.unique(row_sizes[row_sizes > 0], return_counts=True)
    sizes_b, times_b = np.unique(column_sizes[column_sizes > 0], return_counts=True)
    logs = np.log(np.arange(min(sizes_a[-1], sizes_b[-1]) + 1).clip(min=1))
    return _sum_over_sizes(sizes_a, times_a, sizes_b, times_b, int(row_sizes.sum()), logs)


@kernel
def _sum_over_sizes(
    sizes_a: Ints, times_a: Ints, sizes_b: Ints, times_b: Ints, n: int, logs: Floats
) -> tuple[float, float]:
    given_b = given_a = 0.0
    for i in range(len(sizes_a)):
        for j in range(len(sizes_b)):
            a, b = sizes_a[i], sizes_b[j]
            # With x the overlap, E[x log(b/x)] = E[x] log(b/pivot) - E[x log(x/pivot)]. A pivot
            # at the likeliest overlap keeps both terms small, so that no digits cancel.
            mode = (a + 1) * (b + 1) // (n + 2)
            pivot = max(mode, 1)
            spread = _mean_spread(a, b, n, mode, logs[pivot], logs)
            times, mean = times_a[i] * times_b[j], a * b / n
            given_b += times * (mean * math.log1p((b - pivot) / pivot) - spread)
            given_a += times * (mean * math.log1p((a - pivot) / pivot) - spread)
    return given_b / n, given_a / n


@kernel
def _mean_spread(a: int, b: int, n: int, mode: int, log_pivot: float, logs: Floats) -> float:
    """E[x log(x/pivot)] for hypergeometric x, by walking its weights outward from the mode."""
    outside = n - a - b
    mass, total = 1.0, 0.0
    x, weight = mode, 1.0
    while x < min(a, b) and weight > _NEGLIGIBLE:
        weight *= (a - x) * (b - x) / ((x + 1) * (outside + x + 1))
        x += 1
        mass += weight
        total += weight * x * (logs[np.uint64(x)] - log_pivot)
    x, weight = mode, 1.0
    while x > max(0, -outside) and weight > _NEGLIGIBLE:
        weight *= x * (outside + x) / ((a - x + 1) * (b - x + 1))
        x -= 1
        mass += weight
        total += weight * x * (logs[np.uint64(x)] - log_pivot)
    return total / mass
