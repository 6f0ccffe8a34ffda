"""Score one final model on new rows."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from ..folds.splits import Folds
from ..inputs import index_of, is_polars, read_rows
from .estimators import describe
from .importances import read_importances
from .one_fold import predict
from .recoded import Recoded
from .result import Evaluation, Subset, assemble


def evaluate_fitted(model: Any, X: Any, y: Any, *, positive: Any = None, groups: Any = None) -> Evaluation:
    """Predict new rows with a fitted model. The result has one subset, ``test``.

    The arguments are those of `evaluate`. Make sure that the model was not fitted on these rows.

    Examples
    --------
    >>> from sklearn.linear_model import LogisticRegression
    >>> model = LogisticRegression().fit([[0], [1], [8], [9]], ["well", "well", "ill", "ill"])
    >>> evaluate_fitted(model, [[2], [7]], ["well", "ill"], positive="ill").scores("auc")["auc"].item()
    1.0
    """
    check_is_fitted(model, msg="This %(name)s is not fitted. Call its fit first, or use evaluate.")
    data = read_rows(X, y, groups)
    labels = list(pd.Index(model.classes_).sort_values()) if hasattr(model, "classes_") else None
    subset = Subset.of_test(data, labels, 1, "y")
    table = in_fitted_order(X if is_polars(X) else data.table, model)
    columns = list(getattr(table, "columns", []))
    outcome = predict(model, [table], labels, n_watched=0)
    outcome = outcome._replace(importances=read_importances(model, columns), model=model)

    one = np.ones(1, dtype=np.intp)
    folds = Folds(list(subset.rows), [one[:0]], one, one, len(data.target), index_of(data.table))
    if groups is not None:
        folds = folds.with_groups(groups)
    result = assemble(describe(model), {"test": subset}, folds, [outcome], labels, columns)
    return result.with_positive(positive) if positive is not None or labels == [0, 1] else result


def in_fitted_order(table: Any, model: Any) -> Any:
    """The table with its columns in the order that the model knows. LightGBM would not check the order."""
    inner = model.estimator if isinstance(model, Recoded) else model
    # LightGBM replaces the spaces in the names that it stores.
    known = [str(name).replace(" ", "_") for name in getattr(inner, "feature_names_in_", [])]
    given = {str(name).replace(" ", "_"): name for name in getattr(table, "columns", [])}
    return table[[given[name] for name in known]] if given and sorted(given) == sorted(known) else table
