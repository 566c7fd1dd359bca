"""The ranker's weights. `benchmarks/tune.py --write` writes this file."""

TABLES = {
    "shortfall": -1.06,
    "cut": -9.05,
    "cut_in_measurements": -8.43,
    "evenness": 3.92,
}

EMBEDDINGS = {
    "evenness": 2.68,
    "coarseness": -0.75,
    "steadiness": 2.89,
    "efficiency": 8.83,
    "closest_tie": -21.73,
}
