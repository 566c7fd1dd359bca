"""Clusters described by a centre and a shape: k-means, Gaussian mixtures and the fuzzy family.

All of them alternate two steps. `sweep` shares each row among the prototypes by a rule and sums
the moments of each share, and the method turns those moments into new prototypes.
"""
