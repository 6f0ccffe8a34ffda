"""What a measure needs from a frame of predictions: the positive class, responses or scores."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.types import is_numeric_dtype

from ..columns import respell
from ..inputs import Bools, Floats, Integers, listing, resolve_positive
from .predictions import class_columns, column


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
