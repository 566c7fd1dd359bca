"""When to stop asking. benchmarks/questions.py measures how often the advice is right."""

from collections.abc import Callable

import numpy as np

from coterie.active.answers import Said
from coterie.cluster.assignment import compacted
from coterie.cluster.auto.learning.hinted import Hinted
from coterie.metrics.agreements import agreements

STEADY_ANSWERS, STEADY = 35, 0.95  # so many answers have left the groups this alike, as an ARI
FORESEEN_ANSWERS = 4


def is_settled(answers: tuple[Said, ...], after: Callable[[tuple[Said, ...]], Hinted]) -> bool:
    """Whether the groups foresaw the latest answers, and have stood through many."""
    if len(answers) < STEADY_ANSWERS:
        return False
    now = compacted(after(answers).labels)[None]
    for back in range(1, STEADY_ANSWERS + 1):
        then, said = after(answers[:-back]), answers[-back]
        if agreements(now, compacted(then.labels)[None])[0, 0] < STEADY:
            return False
        if back <= FORESEEN_ANSWERS:
            first, second = then.labels_of(np.array(said[:2]))
            if (first == second) != said.together:
                return False
    return True
