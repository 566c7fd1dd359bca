"""The page of `coterie explore` and `ask --web`. It needs Flask, from the extra `coterie[web]`."""

from coterie.web.exploration import Exploration
from coterie.web.server import listen

__all__ = ["Exploration", "listen"]
