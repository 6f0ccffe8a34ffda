"""Refuse features that reveal the group or the target."""

from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..inputs import Integers, listing

GLANCE = 64  # This many rows are enough to show that most columns are not a copy of the target.
FEW_ROWS = 20  # In fewer rows, a column can match the target by chance.


def check_features(X: Any, y: NDArray[Any], y_names: list[str], group_names: Any) -> None:
    """Refuse the column of groups, a copy of the target, and the column that the target was made from."""
    if not isinstance(X, pd.DataFrame | np.ndarray) or X.ndim != 2:
        return
    frame = pd.DataFrame(X, copy=False)
    if named := [name for name in group_names if name in frame]:
        raise ValueError(
            f"The groups' column {listing(named)} is among the features, where a model would learn the ids. "
            f"Use X.drop(columns={named!r})."
        )
    for name, column in frame.iloc[:, suspects(frame, y)].items():
        if is_copy(column, y):
            raise ValueError(
                f"The column {name!r} of X is a copy of the target y, so every score would be perfect. "
                "Drop it from the features."
            )
    for name, column in frame.loc[:, [name in y_names for name in frame]].items():
        if determines(column, y):
            raise ValueError(
                f"The column {name!r} of X is a copy of the target y in another form: y has its name, and "
                "follows from its values. Drop it from the features. If it belongs there, use y.rename(None)."
            )


def suspects(frame: pd.DataFrame, y: NDArray[Any]) -> Integers:
    """The columns whose first rows change exactly where the target does."""
    head = frame.iloc[:GLANCE].to_numpy()
    if head.dtype == object:
        head = np.where(pd.isna(head), None, head)
    changes = y[1 : len(head)] != y[: len(head) - 1]
    with suppress(ValueError):  # Cells that hold arrays cannot be compared with ==.
        return np.flatnonzero(((head[1:] != head[:-1]) == changes[:, None]).all(axis=0))
    return np.array([], dtype=np.intp)


def is_copy(column: pd.Series, y: NDArray[Any]) -> bool:
    """Whether a column holds the target, as it is or under other labels. Other numbers are a measurement."""
    (codes, values), (y_codes, y_values) = column.factorize(), pd.factorize(y)
    if not np.array_equal(codes, y_codes):
        return False
    both_numbers = column.dtype.kind in "iuf" and y.dtype.kind in "iuf"
    is_relabelled = not both_numbers or set(values) == set(y_values)
    return values.tolist() == y_values.tolist() or (is_relabelled and repeats_often(column))


def determines(column: pd.Series, y: NDArray[Any]) -> bool:
    """Whether the target is a grouping of the column's values, or has their order, as a logarithm does."""
    pairs = pd.DataFrame({"column": column.array, "y": y}).dropna()
    if repeats_often(column):
        return len(pairs.drop_duplicates()) == column.nunique() > 1
    if pairs["y"].isin(pairs["column"]).mean() > 0.5:  # A forecast of the column's later values.
        return False
    order = pairs.corr(method="spearman", numeric_only=True, min_periods=FEW_ROWS)
    return len(order) == 2 and abs(order.iloc[0, 1]) > 0.9999


def repeats_often(column: pd.Series) -> bool:
    """Whether a match with the target means anything. Values that are all distinct match any labels."""
    return len(column) >= max(FEW_ROWS, 4 * column.nunique())
