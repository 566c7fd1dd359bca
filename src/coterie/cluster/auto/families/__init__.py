"""The kinds of grouping among which `AutoCluster` chooses."""

from coterie.cluster.auto.candidates import Family
from coterie.cluster.auto.families.graphs import COMMUNITIES, LINKED
from coterie.cluster.auto.families.mixtures import OVAL, ROUND, SAME_OVAL

FAMILIES: tuple[Family, ...] = (ROUND, SAME_OVAL, OVAL, LINKED, COMMUNITIES)
