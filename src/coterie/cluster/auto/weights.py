"""The ranker's weights. `benchmarks/tune.py --write` writes this file."""

TABLES = {
    "shortfall": -1.08,
    "cut": -8.93,
    "cut_in_measurements": -8.31,
    "evenness": 4.06,
}

EMBEDDINGS = {"steadiness": 3.7, "efficiency": 8.2, "closest_tie": -18.2}
