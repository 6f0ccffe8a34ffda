"""The checks that `evaluate` makes before the first fit."""

import warnings
from itertools import dropwhile
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.model_selection import GroupKFold, TimeSeriesSplit
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.validation import has_fit_parameter

from ..folds.audit import class_counts, leaks
from ..folds.inner import takes_groups
from ..folds.splits import Folds
from ..inputs import Rows, check_one_type, counted, listing, read_rows
from .estimators import parts


def read_labels(estimator: Any, y: NDArray[Any]) -> list[Any] | None:
    """The sorted labels, or None for a regression. If the estimator has no type, the target decides."""
    seems_classifier = hasattr(estimator, "predict_proba") or y.dtype.kind not in "iuf"
    if is_regressor(estimator) or not (is_classifier(estimator) or seems_classifier):
        return None
    labels = np.sort(pd.unique(y))
    if len(labels) < 2:
        raise ValueError(f"y has only one class, {listing(labels)}, so there is nothing to learn.")
    if len(labels) > 2 and y.dtype.kind == "f" and (labels % 1).any():
        raise ValueError("y is continuous, but the estimator is a classifier. Use a regressor, or bin y.")
    return list(pd.Index(labels))


def check_splits(folds: Folds, truth: NDArray[Any], labels: list[Any] | None) -> None:
    """Refuse splits that leak, or leave nothing to learn from."""
    for position, faults in enumerate(leaks(folds)):
        if faults:
            cure = "make_folds(X)" if folds.groups is None else "make_folds(X, groups=groups)"
            cure += " gives valid folds"
            if folds.times is not None:
                cure = (
                    "Folds over time score later rows of the same groups. If you want that, leave groups out"
                )
            raise ValueError(f"{folds.name(position).capitalize()} {faults[0]}. {cure}.")
    gaps = []
    for position, (counts, _) in enumerate(class_counts(folds, truth) if labels else []):
        if not counts.all():
            absent = listing(pd.Index(labels)[counts == 0])
            gaps.append(f"{folds.name(position).capitalize()} has no training row of class {absent}")
        if np.count_nonzero(counts) < 2:
            raise ValueError(
                f"{gaps[-1]}, which leaves only one class. Stratify the folds; "
                "a class needs at least two rows, in different groups."
            )
    if gaps:
        count = f"{len(gaps):,} of {len(folds):,} folds lack one"
        warnings.warn(f"{gaps[0]}, and cannot predict it. {count}.", stacklevel=3)


def check_inner_splits(estimator: Any, folds: Folds) -> None:
    """Refuse an inner split that ignores the groups or the time. Warn if it separates copies of a row."""
    has_groups = folds.groups is not None or folds.times is not None
    for part in parts(estimator):
        name, route = type(part).__name__, vars(part).get("estimator", part)
        needy = [type(inner).__name__ for inner in parts(part) if has_fit_parameter(inner, "groups")]
        passes_on = takes_groups(part) and (has_fit_parameter(part, "groups") or takes_groups(route))
        if has_groups and needy and not passes_on:
            raise ValueError(
                f"{name} cannot pass the groups on to the {needy[0]} in it. "
                f"Make {needy[0]} the estimator itself, a step of a Pipeline, or a search's own estimator."
            )
        steps = [step for _, step in vars(part).get("steps", [])]
        for step in filter(takes_groups, dropwhile(lambda step: not hasattr(step, "fit_resample"), steps)):
            raise ValueError(
                f"A sampler changes the rows before {type(step).__name__} splits them by group or time. "
                f"Put the sampler inside it: {type(step).__name__}(make_pipeline(sampler, model))."
            )
        if "cv" not in vars(part) or isinstance(part.cv, str):
            continue
        if folds.times is not None:
            if not isinstance(part.cv, TimeSeriesSplit):
                raise ValueError(
                    f"The folds go by time, but the cv={part.cv!r:.60} of {name} would train on the future. "
                    f"Give {name} cv=TimeSeriesSplit(5). It gets the training rows in the order of time."
                )
        elif has_groups and not takes_groups(clone(part).set_params(cv=GroupKFold())):
            warnings.warn(f"{name} takes no groups, so its inner split ignores them.", stacklevel=3)
        elif get_routing_for_object(part.cv).consumes("split", ["groups"]):
            continue
        elif has_groups:
            raise ValueError(
                f"There are groups, but the cv={part.cv!r:.60} of {name} ignores them, and would put a group "
                f"on both sides. Give {name} cv=GroupKFold(5) or cv=StratifiedGroupKFold(5)."
            )
        else:
            warnings.warn(
                f"The training rows hold copies, which the inner split of {name} puts on both sides. "
                "That favours overfitted models; cv=GroupKFold(5) keeps the copies together.",
                stacklevel=3,
            )


def read_test(test: Any, X: Any, folds: Folds) -> Rows:
    """The test rows, with their columns in the order of `X`."""
    if not isinstance(test, tuple | list) or len(test) not in (2, 3):
        raise TypeError("test must be (X_test, y_test), or (X_test, y_test, groups_test).")
    rows = read_rows(test[0], test[1], test[2] if len(test) == 3 else None, "_test")
    table = rows.table
    if isinstance(X, pd.DataFrame) != isinstance(table, pd.DataFrame):
        raise TypeError("X and X_test must both be DataFrames, or neither, for their columns to be matched.")
    if isinstance(X, pd.DataFrame) and not table.columns.equals(X.columns):
        if len(odd := X.columns.symmetric_difference(table.columns, sort=False)):
            raise ValueError(f"X and X_test must have the same columns, but only one has {listing(odd)}.")
        table = table[X.columns]
    if table.shape[1:] != X.shape[1:]:
        raise ValueError(
            f"X and X_test must have the same columns, but their shapes are {X.shape} and {table.shape}."
        )
    if folds.group_ids is not None:
        check_test_groups(rows.group_ids, folds.group_ids)
    return rows._replace(table=table)


def check_test_groups(ids: pd.Index | None, training_ids: pd.Index) -> None:
    """Refuse test rows that share a group with the training table, or cannot show that they do not."""
    if ids is None:
        raise ValueError("There are groups, so test needs them too: test=(X_test, y_test, groups_test).")
    if ids.nlevels != training_ids.nlevels:
        raise ValueError("groups and groups_test must have the same number of columns.")
    for level in range(ids.nlevels):
        examples = [side.get_level_values(level)[0] for side in (ids, training_ids)]
        check_one_type(examples, "groups together with groups_test")
    if len(both := ids[ids.isin(training_ids)]):
        raise ValueError(
            f"test shares {counted(len(both), 'group')} with the training table: {listing(both, 3)}. "
            "Set the test rows aside by whole groups."
        )
