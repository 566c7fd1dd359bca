"""How groups look in every picture, and how the user's text gets into one."""

from collections.abc import Iterable
from typing import Any

from coterie.core.wording import printable

# Okabe and Ito's colours, which the colour-blind can tell apart. Seven of them against six
# shapes give 42 groups a look of their own.
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#4d4d4d")
MARKERS = ("o", "s", "^", "D", "v", "P")
GREY = "#999999"
_EAST_ASIAN_FONTS = ("CJK", "YaHei", "PingFang", "Hiragino Sans", "Malgun", "WenQuanYi")


def colour(group: int) -> str:
    return GREY if group < 0 else COLOURS[group % len(COLOURS)]


def marker(group: int) -> str:
    return "x" if group < 0 else MARKERS[group % len(MARKERS)]


def axes(ax: Any, projection: str | None = None) -> Any:
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.figure(layout="constrained").add_subplot(projection=projection)
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def short(names: Iterable[object], limit: int = 30) -> list[str]:
    return [printable(name, limit) for name in names]


def literally() -> dict[str, Any]:
    """Text properties under which '$' starts no formula, and Chinese has a font if one is there."""
    from matplotlib import font_manager, rcParams

    installed = sorted({font.name for font in font_manager.fontManager.ttflist})
    fallback = [name for name in installed if any(part in name for part in _EAST_ASIAN_FONTS)]
    family = [*rcParams["font.family"], *fallback[:1]]
    return {"parse_math": False, "usetex": False, "fontfamily": family}


def fitted(estimator: Any, attribute: str, needs: str) -> Any:
    """The estimator that has `attribute`: this one, or the one that it chose."""
    for source in (estimator, getattr(estimator, "best_estimator_", None)):
        if getattr(source, attribute, None) is not None:
            return source
    raise ValueError(f"This picture needs a fitted {needs}.")
