import numpy as np
import polars as pl
import pytest

import coterie


@pytest.mark.parametrize("method", ["auto", "fcm"])
def test_only_a_gap_in_the_deciding_column_lowers_confidence(method):
    rng = np.random.default_rng(0)
    X, truth = rng.normal(size=(600, 2)), rng.integers(0, 2, 600)
    X[:, 0] += 10 * truth
    X[:60, 0] = X[60:120, 1] = np.nan
    grouping = coterie.fit_table(frame := pl.DataFrame(X), method=method, clusters=2)
    for rows in (grouping.rows, grouping.predict(frame)):
        confidence = rows["confidence"].to_numpy()
        assert 0.35 < confidence[:60].mean() < 0.65
        assert confidence[60:120].mean() > 0.9 * confidence[120:].mean()
