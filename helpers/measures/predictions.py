"""Reading a tidy frame of predictions: its subsets, its folds and its positive class."""

import warnings
from typing import Any

import numpy as np
import pandas as pd

from ..inputs import Bools, Floats, Integers, counted, listing, resolve_positive


def select_subset(source: Any, subset: str | None) -> tuple[pd.DataFrame, str]:
    """One subset of a result's predictions or of a stored frame, and the subset's name."""
    frame = source if isinstance(source, pd.DataFrame) else getattr(source, "predictions", None)
    if not isinstance(frame, pd.DataFrame):
        raise TypeError(f"This needs the result of evaluate or a DataFrame, not a {type(source).__name__}.")
    if subset not in (None, "train", "validation", "test"):
        raise ValueError(f"subset must be 'train', 'validation' or 'test', not {subset!r}.")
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


def column(predictions: pd.DataFrame, name: str) -> pd.Series:
    """A column that has to be there, and complete."""
    if (found := list(predictions.columns).count(name)) != 1:
        raise ValueError(f"The predictions need one column {name!r}, and have {found}: {list(predictions)}.")
    if predictions.empty:
        raise ValueError("The frame of predictions has no rows.")
    values = predictions[name]
    if missing := np.count_nonzero(values.array.isna()):
        raise ValueError(
            f"The column {name!r} has {counted(int(missing), 'missing value')}. Drop those rows."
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


def read_positive(predictions: pd.DataFrame, positive: Any) -> tuple[Bools, Any]:
    """Which rows are of the positive class, and its label. A frame's own ``positive`` column decides."""
    codes, labels = pd.factorize(column(predictions, "truth"))
    if "positive" in predictions:
        stored = list(column(predictions, "positive").unique())
        if len(stored) > 1 or positive not in (None, stored[0]):
            raise ValueError(
                f"The scores in this frame are for {listing(stored)}. For another class, use "
                "result.with_positive(label).predictions."
            )
        positive = stored[0]
    elif len(labels) > 2:
        raise ValueError(
            f"This needs a target with two labels, and this one has {len(labels):,}. For one class against "
            "the rest, give evaluate or with_positive that class. For numbers, use a measure such as 'rmse'."
        )
    elif len(labels) == 2 or positive is None:  # A single fold may lack the positive class.
        positive = resolve_positive(labels, positive)
    return np.array([label == positive for label in labels])[codes], positive


def read_scores(predictions: pd.DataFrame, name: str = "score") -> Floats:
    """A column of scores as finite floats."""
    score = column(predictions, name)
    if not pd.api.types.is_numeric_dtype(score):
        raise ValueError(f"The column {name!r} must hold numbers, not text such as {score.iloc[0]!r}.")
    values = score.to_numpy(dtype=float)
    if not np.isfinite(values).all():
        raise ValueError(f"The column {name!r} has {np.isinf(values).sum()} infinite values.")
    return values


def check_probabilities(score: Floats, user: str) -> None:
    """Refuse margins where probabilities are needed."""
    if score.min() < 0 or score.max() > 1:
        raise ValueError(
            f"{user} needs probabilities, but the scores run from {score.min():.3g} to {score.max():.3g}. "
            "CalibratedClassifierCV gives any classifier a predict_proba."
        )


def report_unscored(values: Floats, name: str, cause: str, noun: str = "fold") -> None:
    """Warn about folds without a value, and refuse to go on if that is all of them."""
    used = int((~np.isnan(values)).sum())
    if used == 0:
        advice = ", as under leave-one-out. Use fewer, larger folds, stratified if the target is a class"
        raise ValueError(f"{name} is undefined in every {noun}: each {cause}{advice * (noun == 'fold')}.")
    if used < len(values):
        left_out = f"{len(values) - used} left out, as each {cause}"
        warnings.warn(f"{name} uses {used} of {len(values)} {noun}s ({left_out}).", stacklevel=4)
