"""A fresh fit that starts from earlier groups."""

from coterie.cluster.assignment import Assigner
from coterie.cluster.auto.candidates import Candidate
from coterie.cluster.auto.choices.alternatives import core_labels, most_alike
from coterie.cluster.auto.choices.segments import as_segments, segment_space
from coterie.cluster.auto.families import OVAL, ROUND, SAME_OVAL
from coterie.cluster.auto.search import Search


def continued(start: Assigner, search: Search) -> Candidate:
    """Of the search's groupings and the mixtures reached from `start`, the one most like it."""
    data, core, count = search.data, core_labels(start, search), search.ranked[0].n_clusters
    if count == 1:
        return search.ranked[0]
    if search.is_continuum:
        # This stops once the centres have caught up. Run to the end, they would creep away.
        found = [as_segments(ROUND.refit(segment_space(data), core))]
    else:
        found = search.ranked + [
            family.refit(space, core)
            for family in (ROUND, SAME_OVAL, OVAL)
            for name in (family.table_views if data.is_high_dim else ["principal"])
            if (space := data.space(name))
        ]
    return most_alike([one for one in found if one.n_clusters == count] or search.ranked[:1], core)
