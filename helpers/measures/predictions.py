"""Reading a tidy frame of predictions: its subsets, its columns and its folds."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from ..columns import respell
from ..inputs import Floats, Integers, counted, listing, plain


def select_subset(source: Any, subset: str | None) -> tuple[pd.DataFrame, str]:
    """One subset of a result's predictions or of a stored frame, and the subset's name."""
    frame = source if isinstance(source, pd.DataFrame) else getattr(source, "predictions", None)
    if not isinstance(frame, pd.DataFrame):
        raise TypeError(f"This needs the result of evaluate or a DataFrame, not a {type(source).__name__}.")
    if subset not in (None, "train", "validation", "test"):
        raise ValueError(f"subset must be 'train', 'validation' or 'test', not {subset!r}.")
    if frame is source and "truth" in frame:
        frame = match_labels(frame)
    if "subset" not in frame:
        return frame, subset or "validation"
    found = list(column(frame, "subset").unique())
    subset = subset or (found[0] if len(found) == 1 else "validation")
    if subset not in found:
        raise ValueError(
            f"There are no {subset!r} predictions, only {found}. evaluate keeps 'train' predictions with "
            "score_train=True, and 'test' ones with test=(X_test, y_test)."
        )
    return frame if len(found) == 1 else frame[frame["subset"] == subset], subset


def match_labels(frame: pd.DataFrame) -> pd.DataFrame:
    """A stored frame whose other columns of labels agree with ``truth``, or an error if they cannot."""
    labels = list(column(frame, "truth").unique())
    for name in "response", "positive":
        # Of the labels "1", "2" and "3+", a column that lacks "3+" returns from a CSV file as numbers.
        if name in frame and is_numeric_dtype(frame[name]) and isinstance(labels[0], str):
            frame = frame.assign(**{name: respell(frame[name], labels).infer_objects()})
    if "positive" in frame and len(labels) > 1 and not class_columns(frame):
        positive = column(frame, "positive").iloc[0]
        if positive not in labels:
            raise ValueError(f"The positive class is {plain(positive)!r}, but truth has {listing(labels)}.")
    return frame


def column(predictions: pd.DataFrame, name: str) -> pd.Series:
    """A column that has to be there, and complete."""
    if (found := list(predictions.columns).count(name)) != 1:
        raise ValueError(f"The predictions need one column {name!r}, and have {found}: {list(predictions)}.")
    if predictions.empty:
        raise ValueError("The frame of predictions has no rows.")
    values = predictions[name]
    if missing := np.count_nonzero(values.array.isna()):
        raise ValueError(
            f"The column {name!r} has {counted(int(missing), 'missing value')}. If a label is a word such as "
            "'None' or 'NA', read the file with keep_default_na=False, na_values=''. If not, drop those rows."
        )
    return values


def number_folds(predictions: pd.DataFrame) -> tuple[Integers, pd.MultiIndex]:
    """Each prediction's fold, counted from 0 through all repeats, and the (repeat, fold) of each."""
    number, folds = pd.factorize(column(predictions, "fold"), sort=True)
    pairs, repeats = np.arange(len(folds)), pd.Index([1])
    if "repeat" in predictions:
        repeat, repeats = pd.factorize(column(predictions, "repeat"), sort=True)
        number, pairs = pd.factorize(repeat * len(folds) + number, sort=True)
    codes = np.divmod(pairs, len(folds))
    return number, pd.MultiIndex([repeats, folds], codes, names=["repeat", "fold"], verify_integrity=False)


def class_columns(predictions: pd.DataFrame) -> list[str]:
    """The columns ``score_<label>``, which a result with more than two classes has."""
    return [name for name in predictions if str(name).startswith("score_")]


def report_unscored(values: Floats, name: str, cause: str, noun: str = "fold") -> None:
    """Warn about folds without a value, and refuse to go on if that is all of them."""
    used = int((~np.isnan(values)).sum())
    if used == 0:
        advice = ", as under leave-one-out. Use fewer, larger folds, stratified if the target is a class"
        raise ValueError(f"{name} is undefined in every {noun}: each {cause}{advice * (noun == 'fold')}.")
    if used < len(values):
        left_out = f"{len(values) - used} left out, as each {cause}"
        warnings.warn(f"{name} uses {used} of {len(values)} {noun}s ({left_out}).", stacklevel=4)
