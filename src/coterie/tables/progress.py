"""How a long job tells its caller where it stands."""


class Progress:
    """Shows nothing. The command line's bar is a subclass."""

    def step(self, message: str) -> None:
        """A new step begins."""

    def report(self, begun: int, total: int) -> None:
        """So many of this step's tasks have begun."""
