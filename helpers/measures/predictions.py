"""Reading a tidy frame of predictions: its subsets, its folds and its positive class."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.types import is_numeric_dtype

from ..columns import respell
from ..inputs import Bools, Floats, Integers, counted, listing, plain, resolve_positive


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
    if not is_numeric_dtype(score):
        raise ValueError(f"The column {name!r} must hold numbers, not text such as {score.iloc[0]!r}.")
    values = score.to_numpy(dtype=float)
    if not np.isfinite(values).all():
        raise ValueError(f"The column {name!r} has {np.isinf(values).sum()} infinite values.")
    return values


def read_class_scores(predictions: pd.DataFrame, wanted: Any, add_up: bool) -> tuple[Integers, Floats]:
    """The scores of many classes, and the column that belongs to each of the labels in `wanted`."""
    names = class_columns(predictions)
    scores = np.column_stack([read_scores(predictions, name) for name in names])
    if add_up and not np.allclose(scores.sum(axis=1), 1, atol=0.05 * len(names)):  # They may be rounded.
        raise ValueError(f"The columns {listing(names)} must be probabilities that add up to 1 in each row.")
    classes = [name.removeprefix("score_") for name in names]
    codes, labels = pd.factorize(pd.Series(wanted))
    spelled = respell(pd.Series(labels), classes)
    if unknown := [label for label in spelled if label not in classes]:
        raise ValueError(
            f"There are scores for the classes {listing(classes)}, but not for {listing(unknown)}."
        )
    return np.array([classes.index(label) for label in spelled])[codes], scores


def class_columns(predictions: pd.DataFrame) -> list[str]:
    """The columns ``score_<label>``, which a result with more than two classes has."""
    return [name for name in predictions if str(name).startswith("score_")]


def name_class(predictions: pd.DataFrame, positive: Any) -> pd.DataFrame:
    """Predictions of many classes as those of `positive` against the rest. Others stay as they are."""
    if "positive" in predictions and positive is None:
        positive = column(predictions, "positive").iloc[0]
    if positive is None or "score" in predictions or not class_columns(predictions):
        return predictions
    (at,), scores = read_class_scores(predictions, [positive], add_up=False)
    return predictions.assign(score=scores[:, at], positive=positive)


def check_responses(user: str, compares: str | None, truth: NDArray, response: NDArray) -> None:
    """Refuse labels where numbers are compared, and responses that cannot be the truth's labels."""
    if compares == "numbers" and not (is_numeric_dtype(truth) and is_numeric_dtype(response)):
        raise ValueError(f"{user} needs numbers, but got labels. For those, use 'accuracy'.")
    if compares != "labels":
        return
    labels, responses = pd.unique(truth), pd.unique(response)
    # The truth may lack a class, but that class would be of the same type, and would not be a fraction.
    is_other_type = is_numeric_dtype(truth) != is_numeric_dtype(response)
    is_yes_or_no = response.dtype == bool and not set(labels) <= {0, 1}
    has_fractions = response.dtype.kind == "f" and any(value % 1 for value in set(responses) - set(labels))
    if is_other_type or is_yes_or_no or has_fractions:
        raise ValueError(
            f"{user} compares class labels, but responses such as {response[0]!s:.12} are not labels of the "
            "truth. Convert them to its labels. For numbers, use 'rmse'."
        )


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
