"""The question page. It needs Flask, which the extra `coterie[web]` installs."""

from coterie.web.server import listen

__all__ = ["listen"]
