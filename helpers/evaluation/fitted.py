"""Score one final model on new rows."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from ..folds.making import read_roles
from ..inputs import as_table, as_target, check_same_rows, is_polars, listing
from .estimators import describe
from .importances import read_importances
from .one_fold import as_codes, predict
from .result import Evaluation, tidy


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
    table, target = as_table(X, "X"), as_target(y)
    check_same_rows(X=X if is_polars(X) else table, y=y, groups=groups)
    labels = list(pd.Index(model.classes_).sort_values()) if hasattr(model, "classes_") else None
    if labels is None and (positive is not None or target.dtype.kind not in "biuf"):
        raise ValueError("The model is a regressor, so y must hold numbers, and there is no positive class.")
    if labels and (unknown := [label for label in pd.unique(target) if label not in labels]):
        raise ValueError(f"y has {listing(unknown)}, but the model knows the labels {listing(labels)}.")
    columns = list(getattr(table, "columns", []))
    given = X if is_polars(X) else table
    if columns and set(names := list(getattr(model, "feature_names_in_", []))) == set(columns):
        given, columns = given[names], names

    blank, one = read_roles(table, None, groups)[0], np.ones(1, dtype=np.intp)
    folds = replace(blank, tests=[np.arange(len(target))], trains=[one[:0]], repeats=one, numbers=one)
    outcome = predict(model, [given], labels, n_watched=0)
    outcomes = [outcome._replace(importances=read_importances(model, columns), model=model)]
    truth = as_codes(target, labels)
    predictions = tidy(outcomes, folds, truth[:0], truth, folds.groups, labels, score_train=False)
    result = Evaluation.of(describe(model), predictions, folds, labels, columns, outcomes)
    return result.with_positive(positive) if positive is not None or labels == [0, 1] else result
