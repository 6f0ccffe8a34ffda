"""What XGBoost's estimators need beyond what scikit-learn's do."""

import sys
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ..columns import as_numbers, is_number, read_columns
from ..inputs import as_table, listing


def is_xgboost(model: Any) -> bool:
    """Whether this is one of XGBoost's estimators. The test does not import XGBoost."""
    return isinstance(model, getattr(sys.modules.get("xgboost"), "XGBModel", ()))


def prepare_fit(model: Any, X: Any, n_classes: int, has_eval_set: bool) -> "TableCoder":
    """Set the model up for this table, and return the converter from such tables to its input matrix."""
    if model.early_stopping_rounds and not has_eval_set:
        raise ValueError(
            "early_stopping_rounds needs rows to stop on, and the scored rows must not be used for that. "
            "Leave it out, and wrap the model: EarlyStopped(model, patience=10)."
        )
    has_num_class = "num_class" in vars(model).get("kwargs", {})
    if n_classes == 2 and model.objective == "multi:softprob" and not has_num_class:
        model.objective = "binary:logistic"  # An earlier multiclass fit changed the objective.
    coder = TableCoder(X, model)
    if coder.types is not None and "c" in coder.types:
        model.feature_types, model.enable_categorical = coder.types, True
    return coder


class TableCoder:
    """Learns the columns of a table, then turns tables like it into the 32-bit numbers that XGBoost takes."""

    def __init__(self, X: Any, model: Any) -> None:
        X = as_table(X, "X")
        self.types, self.is_needed = model.feature_types, False
        self.offsets: Any = None
        self.seen_levels: Any = None
        self.names = X.columns if isinstance(X, pd.DataFrame) else None
        constraints = model.monotone_constraints, model.interaction_constraints
        self.keeps_names = self.names is not None and any(isinstance(c, dict | list) for c in constraints)
        self.like: Any = None  # An empty table that stores each column's type and levels.
        if self.names is not None or not is_number(X.dtype):
            X = pd.DataFrame(X)
            odd_names = X.columns.has_duplicates or any(set(str(name)) & set("[]<") for name in X.columns)
            self.is_needed = odd_names or not all(map(is_number, X.dtypes))
            X = read_columns(X)
            self.like = X.iloc[:0].copy()
            if self.types is None:
                self.types = ["c" if dtype == "category" else "q" for dtype in X.dtypes]
            X = self.as_matrix(X)
        if sparse.issparse(X):
            self.is_needed = not X.has_sorted_indices  # XGBoost crashes on such rows, which SMOTE makes.
        elif X.ndim == 2:
            self.find_offsets(X, model.missing)
            if self.types is not None and "c" in self.types:
                self.categorical = np.flatnonzero(np.array(self.types) == "c")
                self.seen_levels, self.is_needed = np.unique(self.levels_of(X)), True

    def find_offsets(self, matrix: Any, missing: float) -> None:
        """Find the columns, such as timestamps, whose differences would vanish in 32 bits."""
        low, high = np.fmin.reduce(matrix).astype(float), np.fmax.reduce(matrix).astype(float)
        if len(infinite := np.flatnonzero(np.isinf(low) | np.isinf(high))) and not np.isinf(missing):
            names = listing(infinite if self.names is None else self.names[infinite])
            raise ValueError(f"XGBoost cannot take the infinite values in column {names}. Make them NaN.")
        crowded = (high > low) & (np.abs(low) > 4096 * (high - low)) & (np.array(self.types) != "c")
        if crowded.any() and np.isnan(missing):
            self.offsets, self.is_needed = np.where(crowded, low, 0), True  # The trees stay the same.

    def levels_of(self, matrix: Any) -> Any:
        """For each cell of the categorical columns, a number that stands for its column and its code."""
        codes = np.fmax(matrix[:, self.categorical], -1).astype(np.intp)  # Missing values become -1.
        return codes * len(self.types) + self.categorical

    def as_matrix(self, frame: pd.DataFrame) -> Any:
        """Replace categories by their codes, and dates by seconds."""
        if all(map(is_number, frame.dtypes)):
            return frame.to_numpy(dtype=float, na_value=np.nan)
        matrix = np.empty(frame.shape)
        for at, ((_, column), dtype) in enumerate(zip(frame.items(), self.like.dtypes, strict=True)):
            matrix[:, at] = as_numbers(column.cat.codes if dtype == "category" else column)
            if dtype == "category":
                matrix[~column.isin(dtype.categories), at] = np.nan
        return matrix

    def transform(self, X: Any) -> Any:
        """The matrix for a table with the learned columns."""
        X = sparse.csr_matrix(X).sorted_indices() if sparse.issparse(X) else as_table(X, "X")
        if isinstance(X, pd.DataFrame) and self.names is not None and not X.columns.equals(self.names):
            raise ValueError(f"The model was fitted on the columns {listing(self.names)}, in that order.")
        if self.like is not None:
            X = self.as_matrix(read_columns(pd.DataFrame(X), self.like))
        if self.seen_levels is not None:
            # XGBoost would place an unseen level by its code. Ids in the order of the target would leak.
            is_new = np.zeros(X.shape, dtype=bool)
            is_new[:, self.categorical] = ~np.isin(self.levels_of(X), self.seen_levels)
            X = np.where(is_new, np.nan, X)
        if self.offsets is not None:
            X = X - self.offsets
        return pd.DataFrame(X, columns=self.names) if self.keeps_names else X
