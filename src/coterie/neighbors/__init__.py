"""Exact neighbour search: a k-d tree for few features, tiles of distances otherwise."""

from coterie.neighbors.index import NeighborIndex, Neighbors
from coterie.neighbors.tree import LEAF, Tree, build_tree

__all__ = ["LEAF", "NeighborIndex", "Neighbors", "Tree", "build_tree"]
