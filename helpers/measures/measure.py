"""`Measure`: a function of predictions with its direction, its range and the input that it needs."""

import math
import warnings
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.metrics import make_scorer

from ..inputs import Floats, Integers, resolve_positive
from .arithmetic import OnAllSets, Traits
from .needs import (
    check_probabilities,
    check_responses,
    name_class,
    read_class_scores,
    read_positive,
    read_scores,
)
from .predictions import class_columns, column

UNKNOWN = Traits(why_undefined="has too few distinct rows to define it")


@dataclass(frozen=True)
class Measure:
    """A way to score predictions.

    Parameters
    ----------
    name
        The column name in tables of scores.
    function
        ``function(truth, prediction)`` gets two flat arrays of equal length and returns a number,
        or NaN where the measure is undefined.
    minimize
        True for a loss, False if higher is better, None if neither is.
    needs
        ``"response"`` for the predicted label or number. With ``"probability"``, truth is 1 for the
        positive class and 0 for the other, and prediction is the probability of the positive class.
        With ``"decision"``, both are 1 for the positive class and 0 for the other.
    bounds
        The lowest and highest possible values. Intervals stay within them.

    Examples
    --------
    >>> worst = Measure("worst_error", lambda truth, guess: abs(truth - guess).max(), minimize=True)
    >>> worst([1, 2, 3], [1.5, 2, 6])
    3.0
    """

    name: str
    function: Callable[[Any, Any], Any] = field(repr=False)
    _: KW_ONLY
    minimize: bool | None
    needs: str = "response"
    bounds: tuple[float, float] = (-math.inf, math.inf)

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or not self.name.strip() or not callable(self.function):
            raise TypeError("A Measure takes a name and then a function: Measure('name', function, ...).")
        if not isinstance(self.minimize, bool | np.bool_ | None):
            raise TypeError(f"minimize must be True (a loss) or False, not {self.minimize!r}.")
        if self.needs not in ("response", "probability", "decision"):
            raise ValueError(f"needs must be 'response', 'probability' or 'decision', not {self.needs!r}.")
        bounds = np.asarray(self.bounds)
        if bounds.dtype.kind not in "iuf":
            raise TypeError(f"bounds must be numbers, with np.inf for an open end, not {self.bounds!r}.")
        if bounds.shape != (2,) or not bounds[0] < bounds[1]:
            raise ValueError(f"bounds must be (lowest, highest), not {self.bounds!r}.")
        object.__setattr__(self, "bounds", (float(bounds[0]), float(bounds[1])))

    @property
    def traits(self) -> Traits:
        """What sets this measure apart. Nothing is known about a user's own function."""
        return self.function if isinstance(self.function, Traits) else UNKNOWN

    def __call__(self, truth: ArrayLike, prediction: ArrayLike, positive: Any = None) -> float:
        """Score one set of predictions, paired with the truth by position."""
        truth, prediction = _flat(truth, "truth"), np.asarray(prediction)
        labels = pd.Index(truth).unique()
        if prediction.shape[1:] == (len(labels),) and len(labels) > 2 and self.needs == "probability":
            columns = dict(zip("score_" + labels.sort_values().astype(str), prediction.T, strict=True))
        else:
            columns = dict.fromkeys(["response", "score"], _flat(prediction, "prediction"))
        if len(truth) != len(prediction):
            raise ValueError(f"truth has {len(truth)} values and prediction has {len(prediction)}.")
        frame = pd.DataFrame({"truth": truth, **columns})
        if positive is not None and len(labels) > 2:
            frame["positive"] = resolve_positive(labels, positive)
        return float(self.per_set(np.zeros(len(frame), dtype=np.intp), *self.read(frame, positive))[0])

    def scorer(self, positive: Any = None) -> Any:
        """This measure as ``scoring=`` for scikit-learn, which maximises: a loss comes out negative."""
        if self.minimize is None:
            raise ValueError(
                f"{self.name} has minimize=None, so it cannot select a model. Use another measure."
            )
        method: Any = "predict_proba" if self.needs == "probability" else "predict"
        if self.traits.ranks:
            method = (method, "decision_function")
        how = {"response_method": method, "greater_is_better": not self.minimize}
        return make_scorer(_score, **how, measure=self, pos_label=positive)

    def read(self, predictions: pd.DataFrame, positive: Any = None) -> tuple[NDArray, NDArray]:
        """The truth and the predictions of a tidy frame, as ``function`` expects them."""
        if self.needs != "probability":
            truth, response = (
                column(predictions, name).infer_objects().to_numpy() for name in ("truth", "response")
            )
            compares = "labels" if self.needs == "decision" else self.traits.compares
            check_responses(self.name, compares, truth, response)
            if self.needs == "response":
                return truth, response
            hit, positive = read_positive(predictions, positive)
            return hit.astype(int), (response == positive).astype(int)
        predictions = name_class(predictions, positive)
        if "score" not in predictions and class_columns(predictions) and self.traits.takes_many_classes:
            return read_class_scores(predictions, column(predictions, "truth"), add_up=not self.traits.ranks)
        hit = read_positive(predictions, positive)[0]
        if "score" not in predictions:
            raise ValueError(
                f"{self.name} needs scores. They are kept if evaluate is given positive=, and the classifier "
                "has predict_proba or, for two classes, decision_function."
            )
        score = read_scores(predictions)
        if not self.traits.ranks:
            check_probabilities(score, self.name)
        return hit.astype(int), score

    def ranks(self, truth: NDArray, prediction: NDArray) -> bool:
        """Whether only the order of the scores matters. A user's function is tried on rescaled scores."""
        if self.traits is not UNKNOWN or self.needs != "probability":
            return self.traits.ranks
        order = pd.Series(prediction).rank().to_numpy() / (len(prediction) + 1)
        with warnings.catch_warnings(action="ignore"):  # Such scores can make a measure undefined.
            value, *rescaled, turned = (
                self.function(truth, one) for one in (order, order / 4, 0.75 + order / 4, 1 - order)
            )
        return np.allclose(rescaled, value, 0, 1e-9) and not np.isclose(turned, value, 0, 1e-9)

    def per_set(self, sets: Integers, truth: NDArray, prediction: NDArray, keys: Any = None) -> Floats:
        """One value for each set of predictions, such as a fold. `keys` names the sets in errors."""
        if isinstance(self.function, OnAllSets):
            return self.function.values(sets, truth, prediction)
        values: list[float] = []
        for rows in np.split(np.argsort(sets, kind="stable"), np.cumsum(np.bincount(sets))[:-1]):
            try:
                values.append(self._checked(self.function(truth[rows], prediction[rows])))
            except Exception as error:
                where = "" if keys is None else " on repeat {}, fold {}".format(*keys[len(values)])
                error.add_note(f"The measure {self.name!r} failed{where}.")
                raise
        return np.array(values)

    def _checked(self, returned: Any) -> float:
        value, (low, high) = np.asarray(returned), self.bounds
        if value.shape != () or value.dtype.kind not in "biuf":
            raise TypeError(f"The function of {self.name!r} must return one number, not {returned!r:.60}.")
        inside = min(max(float(value), low), high)
        if not math.isnan(value) and not math.isclose(value, inside, abs_tol=1e-12):
            raise ValueError(f"{self.name!r} gave {value:g}, outside its bounds ({low:g}, {high:g}).")
        return inside


def _flat(values: ArrayLike, name: str) -> NDArray:
    array = np.asarray(values)
    if array.ndim == 0 or array.size != len(array):
        raise ValueError(f"{name} must have one value per row, but its shape is {array.shape}.")
    return array.ravel()


def _score(truth: ArrayLike, prediction: ArrayLike, *, measure: Measure, pos_label: Any) -> float:
    # scikit-learn picks the column of probabilities by an argument of exactly this name.
    return measure(truth, prediction, pos_label)
