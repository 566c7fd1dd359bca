"""The ranker's weights. `benchmarks/tune.py --write` writes this file."""

TABLES = {
    "shortfall": -1.06,
    "shortfall_as_classes": -0.60,
    "cut": -9.86,
    "cut_in_measurements": -7.70,
    "evenness": 4.29,
}

EMBEDDINGS = {
    "evenness": 2.68,
    "coarseness": -0.75,
    "steadiness": 2.89,
    "efficiency": 8.83,
    "closest_tie": -21.73,
}
