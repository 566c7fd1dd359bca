"""The check of a SciPy sparse matrix."""

from typing import Any

import numpy as np
from sklearn.utils.validation import validate_data


def sparse_rows(estimator: Any, X: Any, reset: bool) -> Any:
    """X in compressed rows of floats, or as it is if it is dense."""
    return validate_data(
        estimator, X, reset=reset, accept_sparse="csr", dtype=[np.float64, np.float32]
    )
