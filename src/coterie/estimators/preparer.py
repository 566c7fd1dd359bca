"""The preparation of a table as a scikit-learn transformer."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_array, check_is_fitted

from coterie.core.arrays import Floats
from coterie.core.wording import InputError
from coterie.estimators.sparse import sparse_rows
from coterie.io.read import read_table
from coterie.io.table import Table, take_options
from coterie.preprocess.components import Components
from coterie.preprocess.overrides import Names, Orders, Overrides
from coterie.preprocess.prepare import prepare, require_columns


class TablePreparer(TransformerMixin, BaseEstimator):
    """Turn a raw table into a matrix that is ready for clustering.

    It leaves out IDs, dates, constants and free text, compresses skewed amounts, scales, and
    fills gaps. A row with nothing usable is placed among the others, so no row is dropped.
    A SciPy sparse matrix is reduced to its 128 leading singular vectors.

    Parameters
    ----------
    id : str, optional
        The column that names the rows.
    ignore, measurement, category : str or list of str, optional
        Columns whose role is not to be guessed.
    describe : str or list of str, optional
        Outcomes. They are left out, and `transform` does not need them.
    per : str, optional
        The table is a log, and the matrix has a row for each value of this column, in the order
        of their first lines.
    date : str or list of str, optional
        Dates to use, as the days before the latest one.
    ordered : dict, optional
        For each ordered scale that is not recognised, its levels from low to high.
    location : pair of str, optional
        The latitude and the longitude, if their names are not recognised.
    weight : str, optional
        A column of weights. It is left out; give it to the estimator as `sample_weight`.
    text : str or list of str, optional
        Columns to use by what they say. Text is used by default where there is nothing else.
    text_model : str, optional
        A sentence model, by hub name or folder, in place of word counts.
    use_categories : bool, optional
        Whether categories become features. By default they do only where they are needed.
    scale : {"auto", "each", "none"}
        Whether each measurement gets a scale of its own. "auto" keeps one that they share.
    discrete : bool
        Whether categories become columns of 0 and 1, which `AutoCluster` weighs by itself. By
        default they become a few smooth coordinates, so that no method cuts along their grid.

    Attributes
    ----------
    roles_, reasons_ : dict
        Each column's role, and why it has it.
    components_ : the reduction of a sparse matrix, or None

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
        describe: Names = None,
        per: str | None = None,
        date: Names = None,
        ordered: Orders = None,
        location: Sequence[str] | None = None,
        weight: str | None = None,
        text: Names = None,
        text_model: str | None = None,
        use_categories: bool | None = None,
        scale: str = "auto",
        discrete: bool = False,
    ) -> None:
        self.id = id
        self.ignore = ignore
        self.measurement = measurement
        self.category = category
        self.describe = describe
        self.per = per
        self.date = date
        self.ordered = ordered
        self.location = location
        self.weight = weight
        self.text = text
        self.text_model = text_model
        self.use_categories = use_categories
        self.scale = scale
        self.discrete = discrete

    def fit(self, X: Any, y: Any = None) -> Self:
        overrides = take_options(Overrides, self.get_params())
        self.components_ = None
        if issparse(X):
            X = sparse_rows(self, X, reset=True)
            self.components_ = Components.of_sparse(X)
            return self
        table = _read(X, least_rows=2)
        prepared = prepare(table, overrides, self.discrete)
        self._rollup = prepared.rollup and prepared.rollup.keeping(prepared.preparation.columns)
        self.preparation_ = prepared.preparation
        self.roles_ = {column.name: str(column.role) for column in prepared.columns}
        self.reasons_ = {column.name: column.reason for column in prepared.columns}
        self._input_names = _own_columns(table)
        self.n_features_in_ = len(self._input_names)
        if table.has_header:
            self.feature_names_in_ = np.array(self._input_names, dtype=object)
        else:
            self.__dict__.pop("feature_names_in_", None)
        return self

    def transform(self, X: Any) -> Floats:
        check_is_fitted(self)
        if self.components_ is not None:
            return self.components_(sparse_rows(self, X, reset=False))
        if issparse(X):
            raise InputError("X is sparse, but TablePreparer was fitted on a dense table.")
        table = _read(X)
        # Columns go by name where both tables have names, and otherwise by position.
        if not (table.has_header and hasattr(self, "feature_names_in_")):
            own = _own_columns(table)
            if len(own) != self.n_features_in_:
                raise InputError(
                    f"X has {len(own)} features, but TablePreparer is expecting "
                    f"{self.n_features_in_} features as input."
                )
            names = dict(zip(own, self._input_names, strict=True))
            table = replace(table, frame=table.frame[own].rename(names))
        if self._rollup:
            require_columns(table, self._rollup.columns)
            table, _ = self._rollup.apply(table)
        return np.ascontiguousarray(self.preparation_.apply(table).matrix)

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        check_is_fitted(self)
        if self.components_ is not None:
            return np.array(self.components_.names, dtype=object)
        names = list(self.preparation_.feature_names)
        if input_features is not None:
            if len(input_features) != self.n_features_in_:
                raise ValueError(
                    f"input_features should have length equal to {self.n_features_in_}."
                )
            if list(getattr(self, "feature_names_in_", input_features)) != list(input_features):
                raise ValueError("input_features is not equal to feature_names_in_.")
            given = dict(zip(self._input_names, input_features, strict=True))
            names = [given.get(name, name) for name in names]
        return np.array(names, dtype=object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.categorical = True
        tags.input_tags.sparse = True
        return tags


def _own_columns(table: Table) -> list[str]:
    """Without the levels of a pandas index, which scikit-learn does not count as features."""
    source = table.frame if table.pandas_source is None else table.pandas_source
    return table.frame.columns[table.frame.width - source.shape[1] :]


def _read(X: Any, least_rows: int = 1) -> Table:
    """Arrays are checked by scikit-learn, so that they are refused in its words."""
    if isinstance(X, np.ndarray | list):
        X = np.array(X, dtype=object) if isinstance(X, list) else X
        if not X.dtype.names:
            X = check_array(X, dtype=None, ensure_all_finite=False, ensure_min_samples=least_rows)
    return read_table(X)
