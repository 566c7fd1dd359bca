"""Checks on parameters and sizes. They need no scikit-learn, so the command line can use them."""

from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

import numpy as np

from coterie.core.arrays import Floats
from coterie.core.wording import InputError

MOST_CLUSTERS = 10_000
MOST_FEATURES = 4096  # for methods that find principal axes


def check_n_clusters(n_clusters: Any, n_rows: int, n_distinct: int) -> int | None:
    if n_clusters is None:
        return None
    check_number("n_clusters", n_clusters, 1, MOST_CLUSTERS, whole=True)
    if n_clusters > n_distinct:
        raise InputError(
            f"n_clusters={n_clusters} is more than the number of distinct rows, "
            f"{n_distinct} (n_samples={n_rows})."
        )
    return int(n_clusters)


def check_features(method: str, count: int, most: int = MOST_FEATURES) -> None:
    if count > most:
        raise InputError(
            f"{method} takes at most {most:,} columns, and there are {count:,}. Reduce them first, "
            "for example by PCA, or use density peaks, which takes any number."
        )


def generator(random_state: Any) -> np.random.Generator:
    """The random numbers for a seed, a RandomState, or None for NumPy's global state."""
    if random_state is not None and not isinstance(random_state, np.random.RandomState):
        check_number("random_state", random_state, 0, 2**32 - 1, whole=True)
        random_state = np.random.RandomState(random_state)
    return np.random.default_rng((random_state or np.random).randint(2**31 - 1))


def check_number(
    name: str,
    value: Any,
    least: float,
    most: float = np.inf,
    *,
    whole: bool = False,
    above: bool = False,
) -> None:
    """Refuse all but a finite number from `least` (or just `above` it) to `most`."""
    is_number = isinstance(value, Integral if whole else Real) and not isinstance(value, bool)
    if is_number and least <= value <= most and value < np.inf and not (above and value == least):
        return
    kind = "a whole number" if whole else "a number"
    bounds = f"above {least}" if above else f"of at least {least}"
    bounds += f" and at most {most}" if most < np.inf else ""
    raise InputError(f"{name} must be {kind} {bounds}, not {value!r}.")


def check_choice(name: str, value: Any, choices: Collection[Any]) -> None:
    if not isinstance(value, str | bool | np.bool_ | None) or value not in choices:
        raise InputError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}.")


def as_numbers(name: str, values: Any) -> Floats:
    try:
        return np.array(values, dtype=np.float64, order="C")
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must hold numbers: {error}") from error


def per_row(name: str, values: Any, n_rows: int) -> Floats:
    """One finite number, of shape (), or one for each row, of shape (n_rows,)."""
    numbers = as_numbers(name, values)
    if numbers.shape not in ((), (n_rows,)):
        raise InputError(
            f"{name} must be one number, or one for each of the {n_rows:,} rows, but has shape "
            f"{numbers.shape}."
        )
    if not np.isfinite(numbers).all():
        row = np.isfinite(numbers).argmin()
        raise InputError(f"{name} must be finite, but is {numbers.flat[row]} for row {row}.")
    return numbers


def checked_weights(sample_weight: Any, n_rows: int) -> Floats:
    weights = np.full(n_rows, per_row("sample_weight", sample_weight, n_rows))
    check_weights(weights)
    if not weights.any():
        raise InputError("sample_weight is zero for every row, so there is nothing to cluster.")
    return weights


def check_weights(weights: Floats, first_row: int = 0) -> None:
    wrong = ~(np.isfinite(weights) & (weights >= 0))
    if wrong.any():
        row = wrong.argmax()
        raise InputError(
            f"sample_weight must be at least 0, but is {weights[row]} for row {first_row + row}."
        )
