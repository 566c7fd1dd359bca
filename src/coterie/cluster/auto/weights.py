"""The ranker's weights. `benchmarks/tune.py --write` writes this file."""

TABLES = {
    "shortfall": -1.03,
    "shortfall_as_classes": -0.62,
    "cut": -10.07,
    "cut_in_measurements": -7.16,
    "evenness": 4.12,
}

EMBEDDINGS = {
    "evenness": 2.68,
    "coarseness": -0.75,
    "steadiness": 2.89,
    "efficiency": 8.83,
    "closest_tie": -21.73,
}
