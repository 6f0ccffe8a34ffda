"""The built-in measures. Each is defined here and nowhere else. Tests compare them with scikit-learn."""

import math
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import expit, logit

from ..inputs import Floats, Integers
from .arithmetic import OfMeans, OnAllSets
from .measure import Measure
from .ranking import Ranking

EPSILON = np.finfo(float).eps  # Probabilities are kept this far from 0 and 1, as in scikit-learn.


def ranked(method: Any, sets: Integers, truth: NDArray, score: NDArray) -> Floats:
    """A method of `Ranking`. With many classes, its mean over each class against the rest."""
    if score.ndim == 1:
        return method(Ranking(sets, truth == 1, score))
    return np.mean([method(Ranking(sets, truth == code, one)) for code, one in enumerate(score.T)], axis=0)


def is_right(truth: NDArray, response: NDArray) -> list[NDArray]:
    return [truth == response]


def right_by_class(truth: NDArray, response: NDArray) -> list[NDArray]:
    (codes, labels), right = pd.factorize(truth), truth == response
    return [term for code in range(len(labels)) for term in (right & (codes == code), codes == code)]


def mean_recall(*means: Floats) -> Floats:
    n_classes = np.count_nonzero(means[1::2], axis=0)
    return np.nansum(np.divide(means[::2], means[1::2]), axis=0) / np.where(n_classes > 1, n_classes, np.nan)


def surprise(truth: NDArray, chance: NDArray) -> list[NDArray]:
    chances = chance if chance.ndim == 2 else np.column_stack([1 - chance, chance])
    return [-np.log(np.maximum(chances[np.arange(len(truth)), truth], EPSILON))]


def absolute_error(truth: NDArray, prediction: NDArray) -> list[NDArray]:
    return [abs(np.subtract(truth, prediction, dtype=float))]


def squared_error(truth: NDArray, prediction: NDArray) -> list[NDArray]:
    if prediction.ndim == 2:
        return [((np.eye(prediction.shape[1])[truth] - prediction) ** 2).sum(axis=1)]
    return [np.subtract(truth, prediction, dtype=float) ** 2]


def error_and_spread(truth: NDArray, prediction: NDArray) -> list[NDArray]:
    return [*squared_error(truth, prediction), truth - truth.mean(), (truth - truth.mean()) ** 2]


def explained(error: Floats, mean: Floats, square: Floats) -> Floats:
    return 1 - error / np.where(square - mean**2 > 1e-13 * square, square - mean**2, np.nan)


def outcomes(truth: NDArray, decision: NDArray) -> list[NDArray]:
    """True positives, false positives, false negatives and true negatives."""
    return [truth * decision, (1 - truth) * decision, truth * (1 - decision), (1 - truth) * (1 - decision)]


def of_outcomes(name: str, tp: Floats, fp: Floats, fn: Floats, tn: Floats) -> Floats:
    """The measures that are computed from the confusion matrix."""
    above, below = {
        "sensitivity": (tp, tp + fn),
        "specificity": (tn, tn + fp),
        "precision": (tp, tp + fp),
        "npv": (tn, tn + fn),
        "f1": (2 * tp, 2 * tp + fp + fn),
        "mcc": (tp * tn - fp * fn, np.sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn))),
    }[name]
    return above / below


def both(truth: NDArray, chance: NDArray) -> list[NDArray]:
    return [truth, chance]


def calibration_slope(sets: Integers, truth: NDArray, chance: NDArray) -> Floats:
    """The slope of a logistic regression of the truth on the predicted log odds, by Newton's method."""
    x, total = logit(np.clip(chance, EPSILON, 1 - EPSILON)), partial(np.bincount, sets)
    x = x - (total(x) / total())[sets]
    intercept, slope = np.zeros((2, sets.max() + 1))
    for _ in range(25):
        fitted = expit(intercept[sets] + slope[sets] * x)
        weight, error = fitted * (1 - fitted), truth - fitted
        w, wx, wxx, e = total(weight), total(weight * x), total(weight * x * x), total(error)
        step = (w * total(error * x) - wx * e) / np.where(w * wxx - wx**2 > 1e-18, w * wxx - wx**2, np.nan)
        intercept, slope = intercept + (e - wx * step) / w, slope + step
        if not (abs(step) > 1e-6).any():
            break
    # A wrong probability of 0 or 1 has infinite log odds, so the slope would depend only on the clipping.
    is_undefined = (total(truth) == 0) | (total(1 - truth) == 0) | (total(chance == 1 - truth) > 0)
    return np.where(is_undefined | (abs(step) > 1e-6), np.nan, slope)


def decided(name: str, why_undefined: str, lowest: float = 0) -> Measure:
    function = OfMeans(outcomes, partial(of_outcomes, name), why_undefined=why_undefined)
    return Measure(name, function, minimize=False, needs="decision", bounds=(lowest, 1))


fraction = partial(Measure, minimize=False, bounds=(0, 1))
loss = partial(Measure, minimize=True, bounds=(0, math.inf))
mean_of = partial(OfMeans, formula=np.asarray)
by_rank = partial(OnAllSets, ranks=True)
AUC = by_rank(
    on_sets=partial(ranked, Ranking.auc),
    placements=partial(ranked, Ranking.placements),
    takes_many_classes=True,
)
AVERAGE_PRECISION = by_rank(
    on_sets=partial(ranked, Ranking.average_precision), bias=partial(ranked, Ranking.own_credit)
)
R2 = OfMeans(error_and_spread, explained, compares="numbers", why_undefined="has a constant truth")
SLOPE = OnAllSets(
    on_sets=calibration_slope,
    why_undefined="has classes that do not overlap, constant scores, or a wrong probability of 0 or 1",
)

BUILT_IN = [
    fraction("auc", AUC, needs="probability"),
    fraction("average_precision", AVERAGE_PRECISION, needs="probability"),
    fraction("accuracy", mean_of(is_right, compares="labels")),
    fraction("balanced_accuracy", OfMeans(right_by_class, mean_recall, compares="labels")),
    loss("log_loss", mean_of(surprise, takes_many_classes=True), needs="probability"),
    loss("brier", mean_of(squared_error, takes_many_classes=True), needs="probability", bounds=(0, 1)),
    loss("mse", mean_of(squared_error, compares="numbers")),
    loss("rmse", OfMeans(squared_error, np.sqrt, compares="numbers")),
    loss("mae", mean_of(absolute_error, compares="numbers")),
    Measure("r2", R2, minimize=False, bounds=(-math.inf, 1)),
]
FOR_TWO_CLASSES = [
    decided("sensitivity", "has no positive row"),
    decided("specificity", "has no negative row"),
    decided("precision", "has no positive prediction"),
    decided("npv", "has no negative prediction"),
    decided("f1", "has no positive row or prediction"),
    decided("mcc", "has only one class in its truth or its predictions", lowest=-1),
    Measure("calibration_slope", SLOPE, minimize=None, needs="probability"),
    loss(
        "observed_to_expected",
        OfMeans(both, np.divide, why_undefined="expects no positive"),
        minimize=None,
        needs="probability",
    ),
]
