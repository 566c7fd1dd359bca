"""A whole fit: iterate on every row, keep the hints, number the clusters."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from coterie.cluster.assignment import Assignment, numbering
from coterie.cluster.fuzzy.distance import Mahalanobis
from coterie.cluster.fuzzy.loop import Outcome, Recipe, Step, iterate
from coterie.cluster.fuzzy.penalty import HintedRows, Penalty
from coterie.cluster.fuzzy.start import Plan, Starter
from coterie.cluster.inputs import Dataset
from coterie.cluster.prototypes.model import PrototypeModel
from coterie.cluster.prototypes.moments import Prototypes
from coterie.cluster.prototypes.rules import Rule
from coterie.cluster.prototypes.sweep import Sweepable, Tiles
from coterie.cluster.prototypes.transform import Transform
from coterie.cluster.sampling.subsample import TableSweep
from coterie.core.arrays import Floats, Ints
from coterie.hints import Hints, fill_empty_clusters, keep_hints
from coterie.parallel import map_blocks, take_rows

JUDGING_HINTS = 500  # the merge path weighs this many hints; the loop and the repair take them all


class FuzzyModel(NamedTuple):
    """Clusters are in the order of their numbers, and in the input's units."""

    assigner: PrototypeModel
    centers: Floats
    covariances: Floats | None
    history: dict[str, Floats]


def fit_fuzzy(
    data: Dataset, hints: Hints, plan: Plan, rng: np.random.Generator
) -> tuple[FuzzyModel, Assignment, Floats]:
    """The model, and the assignment and memberships of the input rows.

    If they are a subsample, they give the start, and the loop runs on the whole table.
    """
    X, distinct, subsample = data.X, data.distinct, data.subsample
    rows = take_rows(X, distinct.first)
    n_rows = distinct.weights.sum() if subsample is None else subsample.table.n_rows
    starter = Starter(rows, distinct.weights, n_rows, plan, rng)
    view, recipe, fixed = starter.view, starter.recipe, plan.n_clusters is not None
    unhinted = distinct.weights - np.bincount(distinct.inverse[hints.rows], minlength=len(rows))
    judges = hints.some(JUDGING_HINTS)
    swept: Sweepable
    if subsample is None:
        swept = Tiles(rows, unhinted.clip(0), view)
    else:
        skipped = subsample.positions[hints.rows]
        swept = TableSweep(subsample.table, view, skipped, subsample.is_absent)
    penalty, least = plan.penalty if recipe.m == 2 else Penalty.ADDED, 1
    hinted_rows = view(X[hints.rows])
    while True:
        hinted = HintedRows(hinted_rows, hints, penalty) if len(hints) else None
        start = starter.start(view(X[judges.rows]), judges, least)
        outcome = iterate(swept, recipe, start, hinted)
        placed, memberships = _place(X, rows, view, outcome.prototypes, recipe.rule, fixed)
        if hinted is None:
            break
        support = hinted.memberships
        if not hints.trusted:  # weigh a doubtful hint against the rows alone, not its own sway
            support = Tiles(hinted_rows).memberships(outcome.prototypes, recipe.rule) ** recipe.m
        moved = keep_hints(hints, support, may_add=not fixed)
        if moved.max() < len(outcome.prototypes.centers):
            placed.overrule(hints.rows, moved, hinted.memberships)
            break
        # The hints need more clusters: start again with that many, and let none be deleted.
        least, recipe = int(moved.max()) + 1, replace(recipe, competition=None)

    count = len(outcome.prototypes.centers)
    if fixed and hinted is not None:
        fill_empty_clusters(hints, placed, distinct.inverse, count)
    numbers = numbering(placed.labels, data.weights, count, distinct.inverse)
    kept = np.argsort(numbers)[: numbers[placed.labels].max() + 1]  # the rest won no row
    model = describe(view, recipe, outcome, kept)
    if model.covariances is not None and starter.shared_covariance is not None:
        model = model._replace(covariances=model.covariances + starter.shared_covariance)
    if len(kept) < count:
        memberships = model.assigner.memberships(X)
    else:
        map_blocks(lambda block: _reorder(memberships[block], kept), len(X), 4096)
    if hinted is not None:
        shares = hinted.memberships[:, kept] + 1e-300
        memberships[hints.rows] = shares / shares.sum(axis=1, keepdims=True)
    placed = placed.renamed(numbers)
    if len(kept) < count:
        placed.overrule(np.arange(len(X)), placed.labels, memberships)
    return model, placed, memberships


def _place(
    X: Floats, rows: Floats, view: Transform, prototypes: Prototypes, rule: Rule, use_all: bool
) -> tuple[Assignment, Floats]:
    """The assignment and the memberships of X, whose distinct rows are `rows`.

    With `use_all`, a centre that wins no row moves, in place, onto the worst-served row.
    """
    count = len(prototypes.centers)
    model = PrototypeModel(view, *prototypes, *rule, np.arange(count))
    placed = model.assign(X, memberships := np.empty((len(X), count)))
    for _ in range(count if use_all else 0):
        empty = np.flatnonzero(np.bincount(placed.labels, minlength=count) == 0)
        if not len(empty):
            break
        worst = Tiles(rows, view=view).distances(prototypes).min(axis=1).argmax()
        prototypes.centers[empty[0]] = view(rows[worst, None])
        placed = model.assign(X, memberships)
    return placed, memberships


def _reorder(memberships: Floats, order: Ints) -> None:
    memberships[:] = memberships.take(order, axis=1)


def describe(view: Transform, recipe: Recipe, outcome: Outcome, kept: Ints) -> FuzzyModel:
    """The model of the `kept` clusters, numbered in that order."""
    # Prototypes stay in their own order, so that `predict` breaks ties as the fit did.
    prototypes = outcome.prototypes.take(np.sort(kept))
    assigner = PrototypeModel(view, *prototypes, *recipe.rule, np.argsort(kept))
    back = (np.eye(len(view.scale)) if view.axes is None else view.axes) * view.scale
    centers = view.origin + outcome.prototypes.centers[kept] @ back
    covariances = None
    if isinstance(recipe.distance, Mahalanobis):
        with np.errstate(over="ignore", invalid="ignore"):
            covariances = back.T @ recipe.distance.covariances(outcome.moments)[kept] @ back
    history = {
        name: np.array(values) for name, *values in zip(Step._fields, *outcome.history, strict=True)
    }
    with np.errstate(over="ignore", invalid="ignore"):
        history["objective"] *= view.scale[0] ** 2
        history["beta"] *= view.scale[0] ** 2
    return FuzzyModel(assigner, centers, covariances, history)
