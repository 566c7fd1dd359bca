"""Affinity propagation: real rows as exemplars, under any distance."""
