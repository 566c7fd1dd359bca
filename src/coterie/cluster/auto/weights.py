"""The ranker's weights. `benchmarks/tune.py --write` writes this file."""

TABLES = {
    "shortfall": -1.12,
    "cut": -9.90,
    "cut_in_measurements": -6.69,
    "evenness": 4.52,
}

EMBEDDINGS = {
    "steadiness": 5.11,
    "efficiency": 7.96,
    "closest_tie": -16.44,
    "evenness": 4.73,
    "is_no_community": -0.97,
}
