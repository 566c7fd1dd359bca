"""Each metric, with SciPy's answer for it."""

import numpy as np
from scipy.spatial.distance import cdist

METRICS = [
    ("euclidean", 2),
    ("sqeuclidean", 2),
    ("manhattan", 2),
    ("minkowski", 1.5),
    ("minkowski", 0.5),
    ("minkowski", 30),
    ("chebyshev", 2),
    ("cosine", 2),
    ("mahalanobis", 2),
    ("precomputed", 2),
]


def problem(X, metric, p):
    """(what to fit, the true distances)."""
    name = {"manhattan": "cityblock", "precomputed": "euclidean"}.get(metric, metric)
    options = {"p": p} if metric == "minkowski" else {}
    if metric == "mahalanobis":
        options = {"VI": np.linalg.inv(np.atleast_2d(np.cov(X.T)))}
    distances = cdist(X, X, name, **options)
    np.fill_diagonal(distances, 0)
    return (distances if metric == "precomputed" else X), distances
