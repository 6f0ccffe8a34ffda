"""Convert the training table and the test table once, instead of in every fold."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn import get_config
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

from ..boosting.early_stopped import EarlyStopped
from ..boosting.models import is_xgboost, prepare_fit
from ..columns import read_columns
from .estimators import contents, is_estimator, is_users_code, parts


def read_tables(estimator: Any, X: Any, X_test: Any) -> list[Any]:
    """`X` and any test table, with matching column types. Text is converted if no step encodes it."""
    if not isinstance(X, pd.DataFrame):
        return [X] if X_test is None else [X, X_test]
    if not any(isinstance(part, Pipeline) or is_users_code(part) for part in parts(estimator)):
        X = read_columns(X)
    return [X] if X_test is None else [X, read_columns(X_test, like=X)]


def as_arrays(estimator: Any, tables: list[Any]) -> list[Any] | None:
    """The tables as arrays, which makes small fits faster. None if arrays could change the model."""
    columns = getattr(tables[0], "columns", [])
    wants_frames = get_config()["transform_output"] != "default"
    if wants_frames or not all(is_plain(value, columns) for value in contents(estimator)):
        return None
    if not isinstance(tables[0], pd.DataFrame):
        return tables if all(isinstance(table, np.ndarray) for table in tables) else None
    if is_xgboost(model := estimator.estimator if isinstance(estimator, EarlyStopped) else estimator):
        coder = prepare_fit(model, tables[0], n_classes=0, has_eval_set=model is not estimator)
        return [coder.transform(table) for table in tables]
    types = [dtype for table in tables for dtype in table.dtypes]
    is_numeric = all(isinstance(dtype, np.dtype) and dtype.kind in "iuf" for dtype in types)
    return [np.ascontiguousarray(table) for table in tables] if is_numeric else None


def is_plain(value: Any, columns: Any) -> bool:
    """Whether this part or setting is sure to treat an array as it would a DataFrame."""
    if is_estimator(value):
        return not is_users_code(value) and not get_tags(value).input_tags.categorical
    if callable(value):
        return getattr(value, "__module__", "").startswith("sklearn.feature_selection")
    return value not in columns if isinstance(value, str) else isinstance(value, int | float | list | tuple)
