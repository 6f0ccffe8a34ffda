"""Fit an estimator on every fold, and keep all its predictions."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from sklearn import get_config

from ..boosting.early_stopped import EarlyStopped
from ..folds.inner import takes_groups
from ..folds.reading import as_folds
from ..folds.splits import Folds, check_size
from ..inputs import (
    Rows,
    as_codes,
    column_names,
    is_polars,
    read_rows,
    resolve_positive,
    whole_number,
)
from .copies import check_copies
from .estimators import describe, fresh_copy, has_users_code, parts
from .features import check_features
from .labels import adapt_to_labels
from .loop import fit_all, share_cores
from .one_fold import Job, Outcome
from .refusals import check_inner_splits, check_splits, read_labels, read_test
from .result import Evaluation, Subset, assemble
from .tables import as_arrays, read_tables


def evaluate(
    estimator: Any,
    X: Any,
    y: Any,
    folds: Any,
    *,
    positive: Any = None,
    groups: Any = None,
    test: Any = None,
    score_train: bool = False,
    keep_models: bool = False,
    n_jobs: int | None = None,
    progress: bool = True,
) -> Evaluation:
    """Fit a fresh copy of `estimator` on each fold's training rows, and predict the other rows.

    Parameters
    ----------
    estimator
        Any scikit-learn classifier or regressor, Pipeline or search. It is left as it is.
    X, y
        The features alone, and the target.
    folds
        `Folds`, a scikit-learn splitter, or a list of ``(train, test)`` positions.
    positive
        The label of the event in a binary target. It is 1 or True for 0/1 and boolean targets.
    groups
        One id per row. Not needed if the `Folds` were made with groups.
    test
        ``(X_test, y_test)``, or ``(X_test, y_test, groups_test)``: rows that every fold's model predicts.
    score_train, keep_models
        Also predict each fold's training rows; keep the fitted models.
    n_jobs
        The number of worker processes. By default they start only for a long job.
    progress
        Show a progress bar if the run takes more than a second.

    Examples
    --------
    >>> from sklearn.linear_model import LogisticRegression
    >>> from helpers import make_folds
    >>> X, y = np.arange(40.0)[:, None], ["well"] * 20 + ["ill"] * 20
    >>> result = evaluate(LogisticRegression(), X, y, make_folds(X, stratify=y), positive="ill")
    >>> result.scores("auc")["auc"].tolist()
    [1.0, 1.0, 1.0, 1.0, 1.0]
    """
    if n_jobs is not None and whole_number(n_jobs, "n_jobs", -(2**16)) == 0:
        raise ValueError("n_jobs cannot be 0. Use 1 for this process alone, or leave it out.")
    model, data = fresh_copy(estimator), read_rows(X, y, groups)
    labels = read_labels(model, data.target)
    if labels is None and positive is not None:
        raise ValueError("positive names a class, but the estimator is a regressor.")
    if labels is not None and (positive is not None or labels == [0, 1]):
        positive = resolve_positive(labels, positive)
    truth = as_codes(data.target, labels, "y")
    folds = read_folds(folds, data, truth, groups)
    if isinstance(y, pd.Series):
        folds.check_table(y)
    new = None if test is None else read_test(test, data.table, folds)

    check_features(data.table, data.target, column_names(y), folds.group_names)
    check_splits(folds, truth, labels)
    subsets = choose_subsets(folds, data, truth, labels, score_train, new)
    if (inner_groups := folds.inner_groups()) is not None:
        check_inner_splits(model, folds)
    tables = read_tables(model, data.table, None if new is None else new.table)
    check_copies(tables, truth, folds)

    for part in parts(model):
        if isinstance(part, EarlyStopped) and folds.times is not None:
            part.latest = True
    columns = list(getattr(data.table, "columns", []))
    if is_polars(X) and has_users_code(model):  # Code that was written for polars.
        tables = [X] if test is None else [X, test[0][columns] if columns else test[0]]
    is_small = share_cores(model, data.table)
    arrays = as_arrays(model, tables) if is_small and not keep_models else None
    job = Job(
        groups=inner_groups if inner_groups is not None and takes_groups(model) else None,
        estimator=adapt_to_labels(model, labels, positive),
        tables=arrays or tables,
        y=data.target,
        labels=labels,
        columns=columns,
        config=get_config(),
        is_plain=arrays is not None,
        score_train=score_train,
        keep_models=keep_models,
    )
    outcomes = fit_all(job, folds, n_jobs, is_small, progress)

    name = describe(estimator)
    report_constant(name, outcomes)
    result = assemble(name, subsets, folds, outcomes, labels, columns)
    return result if positive is None else result.with_positive(positive)


def read_folds(splits: Any, data: Rows, truth: Any, groups: Any) -> Folds:
    """The splits as `Folds` that know any groups that were given to `evaluate`."""
    folds = as_folds(splits, data.table, truth, data.groups)
    if data.groups is None:
        return folds
    if folds.groups is not None and not np.array_equal(folds.groups, data.groups):
        raise ValueError("groups differ from those that the folds were made with. Leave groups out.")
    return folds.with_groups(groups)


def choose_subsets(
    folds: Folds, data: Rows, truth: Any, labels: list[Any] | None, score_train: bool, test: Rows | None
) -> dict[str, Subset]:
    """The rows to predict, in the order in which each fold predicts them."""
    n_trained = sum(map(folds.train_size, range(len(folds)))) if score_train else 0
    n_tested = 0 if test is None else len(test.target) * len(folds)
    check_size(len(folds), sum(map(len, folds.tests)) + n_trained + n_tested)
    index = data.row_index
    subsets = {"validation": Subset(folds.tests, truth, folds.units(), index)}
    if score_train:
        subsets["train"] = Subset([train for train, _ in folds], truth, np.full(len(truth), -1), index)
    if test is not None:
        subsets["test"] = Subset.of_test(test, labels, len(folds), "y_test")
    return subsets


def report_constant(name: str, outcomes: list[Outcome]) -> None:
    """Warn about folds whose model learned nothing, unless it is meant as a baseline."""
    n_constant = sum(outcome.is_constant for outcome in outcomes)
    if n_constant and not name.startswith("Dummy"):
        warnings.warn(
            f"In {n_constant:,} of {len(outcomes):,} folds the predictions are constant. The model may have "
            "too few rows to learn from (for XGBoost, see min_child_weight), or features that it cannot use.",
            stacklevel=3,
        )
