"""The preparation of a table as a scikit-learn transformer."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from coterie.core.arrays import Floats
from coterie.io.read import read_table
from coterie.preprocess.overrides import Names, Overrides
from coterie.preprocess.prepare import prepare


class TablePreparer(TransformerMixin, BaseEstimator):
    """Turn a raw table into a matrix that is ready for clustering.

    It leaves out IDs, dates, constants and free text, compresses skewed amounts, scales, and
    fills gaps. A row with nothing usable is placed among the others, so no row is dropped.

    Parameters
    ----------
    id : str, optional
        The column that names the rows.
    ignore, measurement, category : str or list of str, optional
        Columns whose role is not to be guessed.
    use_categories : bool, optional
        Whether categories become features. By default they do only where they are needed.

    Attributes
    ----------
    roles_, reasons_ : dict
        Each column's role, and why it has it.

    Examples
    --------
    >>> import polars as pl
    >>> table = pl.DataFrame({"id": ["a", "b", "c"], "price": ["$1.50", "$2.25", None]})
    >>> TablePreparer().fit_transform(table).shape
    (3, 1)
    """

    def __init__(
        self,
        *,
        id: str | None = None,
        ignore: Names = None,
        measurement: Names = None,
        category: Names = None,
        use_categories: bool | None = None,
    ) -> None:
        self.id = id
        self.ignore = ignore
        self.measurement = measurement
        self.category = category
        self.use_categories = use_categories

    def fit(self, X: Any, y: Any = None) -> Self:
        prepared = prepare(read_table(X), Overrides(**self.get_params()))
        self.preparation_ = prepared.preparation
        self.roles_ = {column.name: str(column.role) for column in prepared.columns}
        self.reasons_ = {column.name: column.reason for column in prepared.columns}
        self.n_features_in_ = len(prepared.columns)
        if prepared.table.has_header:
            self.feature_names_in_ = np.array(list(self.roles_), dtype=object)
        return self

    def transform(self, X: Any) -> Floats:
        check_is_fitted(self)
        return np.ascontiguousarray(self.preparation_.apply(read_table(X)).matrix)

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        check_is_fitted(self)
        return np.array(self.preparation_.feature_names, dtype=object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.categorical = True
        return tags
