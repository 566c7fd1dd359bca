"""Blocks of rows that Dask holds. Dask is imported only once a Dask collection is in hand.

A block is a tuple of arrays that cover the same rows. A kernel takes the block's `span` of row
positions and its arrays. Blocks stay recipes, never scattered data, so Dask can make them again
when a worker is lost.
"""

from collections.abc import Callable, Mapping, Sequence
from copy import copy
from itertools import accumulate, pairwise
from typing import Any, TypeVar

import numpy as np

from coterie.core.arrays import Ints
from coterie.parallel.threads import thread_limit

Result = TypeVar("Result")
Arrays = tuple[Any, ...]

_FAN_IN = 16


def is_dask(*values: Any) -> bool:
    """Whether any of these is a Dask collection."""
    return any(hasattr(type(value), "__dask_graph__") for value in values)


def as_dask_array(values: Any) -> Any:
    """An array with known chunk sizes, from a Dask array, frame or series, or from local values."""
    import dask.array as da

    if hasattr(values, "to_dask_array"):
        return values.to_dask_array(lengths=True)
    if not is_dask(values):
        return da.from_array(np.asarray(values), chunks=-1)
    return values.copy().compute_chunk_sizes() if np.isnan(values.shape).any() else values


def within(positions: Ints, span: slice) -> slice:
    """The part of these sorted row positions that lies in a span."""
    return slice(*np.searchsorted(positions, [span.start, span.stop]))


class OneBlock:
    """Rows in this process, for code that also runs on `DaskBlocks`."""

    def __init__(self, *arrays: Any) -> None:
        self.arrays, self.n_rows = arrays, len(arrays[0])

    def reduce(
        self, kernel: Callable[..., Result], combine: Callable[[list[Result]], Result] | None = None
    ) -> Result:
        return kernel(slice(0, self.n_rows), *self.arrays)

    def derive(self, kernel: Callable[..., Arrays]) -> "OneBlock":
        return OneBlock(*self.reduce(kernel))

    def take(self, positions: Ints) -> Arrays:
        return tuple(array[positions] for array in self.arrays)


class DaskBlocks:
    """Consecutive blocks of rows, each a delayed tuple of arrays. No task sees an empty one."""

    def __init__(self, parts: Sequence[Any], sizes: Sequence[int]) -> None:
        self.parts = [part for part, size in zip(parts, sizes, strict=True) if size]
        self._chunks = tuple(map(int, sizes))
        self.sizes = [int(size) for size in sizes if size]
        self.spans = [slice(*ends) for ends in pairwise(accumulate(self.sizes, initial=0))]
        self.n_rows = sum(self.sizes)

    @classmethod
    def of(cls, named: Mapping[str, Any]) -> "DaskBlocks":
        """Arrays with the same rows, cut where the first Dask one is. Errors use their names."""
        arrays = {name: as_dask_array(values) for name, values in named.items()}
        leader = next(name for name, values in named.items() if is_dask(values))
        for name, array in arrays.items():
            if not array.ndim or not array.size:
                raise ValueError(f"{name} must have rows of values, but has shape {array.shape}.")
        sizes, columns = arrays[leader].chunks[0], []
        for name, array in arrays.items():
            if len(array) != sum(sizes):
                raise ValueError(
                    f"{name} must cover the same {sum(sizes):,} rows as {leader}, but has "
                    f"{len(array):,}."
                )
            columns.append(array.rechunk((sizes, *array.shape[1:])).to_delayed().ravel())
        # A task that only bundled chunks would be fused with them in some graphs and not in
        # others, and the scheduler would see one key with two tasks.
        return cls(list(zip(*columns, strict=True)), sizes)

    def map(self, kernel: Callable[..., Result]) -> list[Result]:
        """Each block's result, in order, in one trip to the workers."""
        import dask

        return list(dask.compute(*self._tasks(kernel)))

    def reduce(
        self, kernel: Callable[..., Result], combine: Callable[[list[Result]], Result] | None = None
    ) -> Result:
        """The blocks' results, added or combined in order on the workers, in one trip."""
        tasks, shared = self._tasks(kernel), _share(combine or _add)
        while len(tasks) > 1:
            groups = (tasks[start : start + _FAN_IN] for start in range(0, len(tasks), _FAN_IN))
            tasks = [_later(_combine, shared, *group) for group in groups]
        return tasks[0].compute()

    def derive(self, kernel: Callable[..., Arrays]) -> "DaskBlocks":
        """Other arrays for the same rows. Nothing runs until they are needed."""
        return self._with_parts(self._tasks(kernel))

    def against_all(self, kernel: Callable[[Arrays, Arrays], Any]) -> "DaskBlocks":
        """Each block with one more array: the sum of `kernel(block, other)` over all blocks."""
        shared, parts = _share(kernel), []
        for part in self.parts:
            total = 0
            for other in self.parts:
                total = _later(_add_pair, shared, total, part, other)
            parts.append(_later(_extend, part, total))
        return self._with_parts(parts)

    def take(self, positions: Ints) -> Arrays:
        """The rows at these sorted positions, brought to this process."""
        import dask

        tasks = []
        for part, span in zip(self.parts, self.spans, strict=True):
            if len(own := positions[within(positions, span)]):
                tasks.append(_later(_pick, part, own - span.start))
        return tuple(map(np.concatenate, zip(*dask.compute(*tasks), strict=True)))

    def array(self, index: int, dtype: Any, *columns: int) -> Any:
        """One of each block's arrays, as a Dask array that is cut as the input was."""
        import dask.array as da

        pieces = zip(self.parts, self.sizes, strict=True)
        joined = da.concatenate(
            [da.from_delayed(part[index], (size, *columns), dtype) for part, size in pieces]
        )
        # To be assigned to a frame, it needs a chunk for each empty partition too.
        return joined.rechunk({0: self._chunks})

    def _with_parts(self, parts: list[Any]) -> "DaskBlocks":
        blocks = copy(self)
        blocks.parts = parts
        return blocks

    def _tasks(self, kernel: Callable[..., Any]) -> list[Any]:
        shared = _share(kernel)
        pieces = zip(self.spans, self.parts, strict=True)
        return [_later(_run, shared, span.start, span.stop, part) for span, part in pieces]


Blocks = OneBlock | DaskBlocks


def blocks_of(named: Mapping[str, Any]) -> Blocks:
    return DaskBlocks.of(named) if is_dask(*named.values()) else OneBlock(*named.values())


class _Shared:
    """Hides a kernel from Dask, which would search it and copy it into every task."""

    def __init__(self, kernel: Callable[..., Any]) -> None:
        self._kernel = kernel

    def run(self, *arguments: Any) -> Any:
        with thread_limit(1):  # Dask's own threads already fill the cores
            return self._kernel(*arguments)


def _share(kernel: Callable[..., Any]) -> Any:
    import dask

    return dask.delayed(_Shared(kernel), name=None, pure=False, traverse=False)


def _later(function: Callable[..., Any], *arguments: Any) -> Any:
    import dask

    return dask.delayed(function, pure=False)(*arguments)


def _run(shared: _Shared, start: int, stop: int, arrays: Arrays) -> Any:
    return shared.run(slice(start, stop), *arrays)


def _combine(shared: _Shared, *results: Any) -> Any:
    return shared.run(list(results))


def _add(results: list[Any]) -> Any:
    return sum(results[1:], results[0])


def _add_pair(shared: _Shared, total: Any, own: Arrays, other: Arrays) -> Any:
    return total + shared.run(own, other)


def _extend(arrays: Arrays, last: Any) -> Arrays:
    return (*arrays, last)


def _pick(arrays: Arrays, rows: Ints) -> Arrays:
    return tuple(array[rows] for array in arrays)
