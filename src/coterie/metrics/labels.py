"""Turn labels of any kind into small integers, without sorting the rows."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Set
from itertools import count
from typing import Any, NamedTuple, NoReturn

import numpy as np
from numpy.typing import NDArray

from coterie.core.arrays import Bools, Ints
from coterie.metrics.numbering import count_groups, integer_range, number_integers, number_texts

# A sequence, an array, or a pandas or Polars series or categorical.
Labels = Any
Names = NDArray[Any]

_KERNEL_TYPES = (np.dtype(np.int64), np.dtype(np.int32))


class Codes(NamedTuple):
    """Row `i` is in group `values[i] - low`, a number below `span`. Some groups may be empty."""

    values: Ints
    low: int
    span: int
    # Scores never look at the labels themselves, so they are fetched only on request.
    names_of: Callable[[Ints], Names]


class Groups(NamedTuple):
    """Row `i` has the label `names[of_row[i]]`. The names are sorted, and all are in use."""

    of_row: Ints
    names: Names


def encode(labels: Labels, role: str = "labels") -> Codes:
    """Check and number one labeling; `role` is what error messages call it."""
    if isinstance(labels, np.ndarray):
        return _encode_array(labels, role)
    if isinstance(labels, str | bytes | Mapping | Set) or not hasattr(labels, "__len__"):
        raise ValueError(f"{role} must hold one label per row, but is a {type(labels).__name__}.")
    if len(labels) == 0:
        _refuse_empty(role)
    library = type(labels).__module__.partition(".")[0]
    if library == "pandas" and hasattr(labels, "factorize"):
        return _encode_pandas(labels, role)
    if library == "polars" and hasattr(labels, "is_null"):
        return _encode_polars(labels, role)
    if hasattr(labels, "__array__"):
        return _encode_array(np.asarray(labels), role)
    return _encode_list(labels if isinstance(labels, list) else list(labels), role)


def ranked(codes: Codes, sizes: Ints) -> tuple[Ints, Names]:
    """Each group's place among the sorted labels that are in use, and those labels.

    Labels that cannot be ordered among themselves go by type and text.
    """
    used = np.flatnonzero(sizes)
    names = codes.names_of(used)
    try:
        order = np.argsort(names, kind="stable")
    except TypeError:
        order = np.argsort([f"{type(name).__name__} {name}" for name in names], kind="stable")
    ranks = np.zeros(codes.span, np.int64)
    ranks[used[order]] = np.arange(len(used))
    return ranks, names[order]


def sorted_groups(codes: Codes) -> Groups:
    """Renumber by label."""
    ranks, names = ranked(codes, count_groups(codes.values, codes.low, codes.span))
    return Groups(ranks.take(codes.values - codes.low if codes.low else codes.values), names)


def _encode_array(labels: Names, role: str) -> Codes:
    if labels.ndim != 1:
        raise ValueError(f"{role} must hold one label per row, but has shape {labels.shape}.")
    if len(labels) == 0:
        _refuse_empty(role)
    if type(labels) is not np.ndarray:
        _refuse_missing(np.ma.getmaskarray(labels), role)
        labels = np.asarray(labels)
    kind = labels.dtype.kind
    if kind in "iub":
        return _encode_integers(labels)
    if kind in "fmM" and labels.itemsize <= 8:
        _refuse_missing(np.isnan(labels), role)
        # Adding zero gives -0.0 the bits of 0.0.
        exact = np.add(labels, 0.0, dtype=np.float64) if kind == "f" else labels
        return _named_by_first_row(*number_integers(np.ascontiguousarray(exact).view("i8")), labels)
    return _encode_list(labels.tolist(), role)


def _encode_integers(labels: Names) -> Codes:
    if labels.dtype in _KERNEL_TYPES:
        values = np.ascontiguousarray(labels)
    else:
        # Unsigned 64-bit values wrap around here, and wrap back when they are named.
        values = labels.astype(np.int32 if labels.itemsize < 4 else np.int64)
    low, high = integer_range(values)
    if high - low >= len(values):
        return _named_by_first_row(*number_integers(values.astype(np.int64, copy=False)), labels)
    return Codes(values, low, high - low + 1, lambda groups: (groups + low).astype(labels.dtype))


def _encode_list(labels: list[Any], role: str) -> Codes:
    if isinstance(labels[0], str):
        numbered = number_texts(labels)
        if numbered is not None:
            return _named_by_first_row(*numbered, labels)
    elif isinstance(labels[0], int | np.integer):
        try:
            array = np.array(labels)
        except ValueError:
            return _encode_objects(labels, role)
        # Any other result means that NumPy has changed some labels: 1 to "1", or 2**63 to a float.
        if array.dtype.kind in "iub":
            return _encode_integers(array)
    return _encode_objects(labels, role)


def _encode_objects(labels: list[Any], role: str) -> Codes:
    numbers: dict[Any, int] = defaultdict(count().__next__)
    try:
        values = np.fromiter(map(numbers.__getitem__, labels), np.int64, len(labels))
    except TypeError as error:
        raise ValueError(f"{role} must hold one label per row, but holds an {error}.") from error
    names = np.fromiter(numbers, object, len(numbers))
    _refuse_missing(np.array([_is_missing(name) for name in names])[values], role)
    return Codes(values, 0, len(names), names.__getitem__)


def _encode_pandas(labels: Any, role: str) -> Codes:
    if isinstance(labels.dtype, np.dtype):
        return _encode_array(np.asarray(labels), role)
    values, names = labels.factorize()
    _refuse_missing(values < 0, role)
    return Codes(values, 0, len(names), lambda groups: np.asarray(names)[groups])


def _encode_polars(labels: Any, role: str) -> Codes:
    import polars as pl

    if labels.has_nulls():
        _refuse_missing(labels.is_null().to_numpy(), role)
    if labels.dtype == pl.String:
        labels = labels.cast(pl.Enum(labels.unique()))
    if isinstance(labels.dtype, pl.Categorical | pl.Enum):
        physical = labels.to_physical().to_numpy().astype(np.int64)
        values, first_rows = number_integers(physical)
        return Codes(
            values, 0, len(first_rows), lambda groups: labels.gather(first_rows[groups]).to_numpy()
        )
    if labels.dtype in (pl.Int128, pl.UInt128):
        return _encode_list(labels.to_list(), role)
    return _encode_array(labels.to_numpy(), role)


def _named_by_first_row(values: Ints, first_rows: Ints, labels: Names | list[Any]) -> Codes:
    def names_of(groups: Ints) -> Names:
        if isinstance(labels, np.ndarray):
            return labels[first_rows[groups]]
        return np.array([labels[row] for row in first_rows[groups]], dtype=object)

    return Codes(values, 0, len(first_rows), names_of)


def _is_missing(label: Any) -> bool:
    try:
        return label is None or bool(label != label)
    except TypeError:  # pandas.NA has no truth value
        return True


def _refuse_missing(missing: Bools, role: str) -> None:
    if missing.any():
        raise ValueError(
            f"{role} has missing labels: {missing.sum():,} of {len(missing):,}, the first at row "
            f"{missing.argmax()}. Leave those rows out, or give them a label of their own."
        )


def _refuse_empty(role: str) -> NoReturn:
    raise ValueError(f"{role} has no rows, so there is nothing to score.")
