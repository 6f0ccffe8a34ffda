"""`Measure`: a function of predictions with its direction, its range and the input that it needs."""

import math
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.metrics import make_scorer

from ..inputs import Floats, Integers
from .arithmetic import OnAllSets
from .predictions import check_probabilities, column, read_positive, read_scores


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
    def built_in(self) -> OnAllSets | None:
        """The arithmetic of a built-in measure, which scores all folds at once."""
        return self.function if isinstance(self.function, OnAllSets) else None

    @property
    def why_undefined(self) -> str:
        """Why this measure can be NaN on a set of rows, as the end of a sentence."""
        return self.built_in.why_undefined if self.built_in else "has too few distinct rows to define it"

    def __call__(self, truth: ArrayLike, prediction: ArrayLike, positive: Any = None) -> float:
        """Score one set of predictions, paired with the truth by position."""
        truth, prediction = _flat(truth, "truth"), np.asarray(prediction)
        frame = pd.DataFrame({"truth": truth})
        if prediction.shape[1:] > (2,) and self.built_in and self.built_in.takes_many_classes:
            columns = {
                f"score_{label}": one for label, one in zip(np.unique(truth), prediction.T, strict=True)
            }
        else:
            columns = dict.fromkeys(["response", "score"], _flat(prediction, "prediction"))
        if len(truth) != len(prediction):
            raise ValueError(f"truth has {len(truth)} values and prediction has {len(prediction)}.")
        arrays = self.read(frame.assign(**columns), positive)
        return float(self.per_set(np.zeros(len(frame), dtype=np.intp), *arrays)[0])

    def scorer(self, positive: Any = None) -> Any:
        """This measure as ``scoring=`` for scikit-learn, which maximises: a loss comes out negative."""
        if self.minimize is None:
            raise ValueError(
                f"{self.name} has minimize=None, so it cannot select a model. Use another measure."
            )
        method: Any = "predict_proba" if self.needs == "probability" else "predict"
        if self.built_in and self.built_in.ranks:
            method = (method, "decision_function")
        how = {"response_method": method, "greater_is_better": not self.minimize}
        return make_scorer(_score, **how, measure=self, pos_label=positive)

    def read(self, predictions: pd.DataFrame, positive: Any = None) -> tuple[NDArray, NDArray]:
        """The truth and the predictions of a tidy frame, as ``function`` expects them."""
        if self.needs == "response":
            truth, response = (column(predictions, name).infer_objects() for name in ("truth", "response"))
            if self.built_in:
                self.built_in.check_responses(self.name, truth.to_numpy(), response.to_numpy())
            return truth.to_numpy(), response.to_numpy()
        names = [name for name in predictions if str(name).startswith("score_")]
        if names and "score" not in predictions and self.built_in and self.built_in.takes_many_classes:
            codes, labels = pd.factorize(column(predictions, "truth"))
            truth = np.array([names.index(f"score_{label}") for label in labels])[codes]
            return truth, np.column_stack([read_scores(predictions, name) for name in names])
        hit, positive = read_positive(predictions, positive)
        if self.needs == "decision":
            return hit.astype(int), (column(predictions, "response") == positive).to_numpy(dtype=int)
        if "score" not in predictions:
            raise ValueError(f"{self.name} needs scores: use a classifier that has predict_proba.")
        score = read_scores(predictions)
        if not (self.built_in and self.built_in.ranks):
            check_probabilities(score, self.name)
        return hit.astype(int), score

    def ranks(self, truth: NDArray, prediction: NDArray) -> bool:
        """Whether only the order of the scores matters. A user's function is tested on rescaled scores."""
        if self.built_in or self.needs != "probability":
            return bool(self.built_in and self.built_in.ranks)
        low, high, turned = (
            self.function(truth, p) for p in (prediction / 4, 0.75 + prediction / 4, 1 - prediction)
        )
        return math.isclose(low, high, abs_tol=1e-9) and not math.isclose(low, turned, abs_tol=1e-9)

    def per_set(self, sets: Integers, truth: NDArray, prediction: NDArray, keys: Any = None) -> Floats:
        """One value for each set of predictions, such as a fold. `keys` names the sets in errors."""
        if self.built_in:
            return self.built_in.values(sets, truth, prediction)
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
