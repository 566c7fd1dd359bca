"""When to hold all distances at once, and whether a run fits in memory."""

from coterie.core.memory import free_bytes
from coterie.core.wording import InputError
from coterie.distances import Coordinates
from coterie.distances.composite import PointSet
from coterie.distances.folds import Powers, SteepPowers

_SMALL = 1024  # rows: their matrix takes 8 MiB, and reading it beats any formula
_MOST_FOR_POWERS = 5792  # 256 MiB
_MOST_FOR_MANY_FEATURES = 16_384  # 2 GiB
_FEW_FEATURES = 8  # beyond this, the box around a block says little about its rows
_NEGLIGIBLE_BYTES = 1 << 26


def worth_holding(points: PointSet) -> bool:
    """Whether a matrix of all distances saves enough time to be worth its memory."""
    if not isinstance(points, Coordinates) or points.rows.shape[1] > _FEW_FEATURES:
        return len(points) <= _MOST_FOR_MANY_FEATURES
    if isinstance(points.metric.fold, Powers | SteepPowers):
        return len(points) <= _MOST_FOR_POWERS
    return len(points) <= _SMALL


def require_memory(n_bytes: int, n_rows: int) -> None:
    """Refuse a run that needs more memory than is free."""
    if n_bytes > _NEGLIGIBLE_BYTES and n_bytes > (free := free_bytes()):
        raise InputError(
            f"Exact affinity propagation on {n_rows:,} distinct rows needs about "
            f"{n_bytes / 2**30:,.1f} GiB of memory, but {free / 2**30:,.1f} GiB is free. "
            "Use summarize='auto', or ask for fewer clusters."
        )
