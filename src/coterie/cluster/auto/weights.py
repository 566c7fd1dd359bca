"""The ranker's weights. `benchmarks/tune.py --write` writes this file."""

TABLES = {
    "shortfall": -1.03,
    "shortfall_as_classes": -0.57,
    "cut": -10.20,
    "cut_in_measurements": -6.97,
    "evenness": 4.30,
}

EMBEDDINGS = {
    "evenness": 2.47,
    "coarseness": -1.05,
    "steadiness": 3.33,
    "efficiency": 9.22,
    "closest_tie": -22.43,
}
