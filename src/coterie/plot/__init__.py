"""Pictures of groupings. Each function draws on the Matplotlib axes `ax`, and returns them."""

from coterie.plot.groups import contingency, memberships, scatter, silhouettes
from coterie.plot.methods import candidates, convergence, cutoff_search, decision_graph

__all__ = [
    "candidates",
    "contingency",
    "convergence",
    "cutoff_search",
    "decision_graph",
    "memberships",
    "scatter",
    "silhouettes",
]
