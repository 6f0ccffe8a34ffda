"""Errors that a sample is too small to show.

A variance reflects only the errors in the sample. If 15 of 15 positives are found, the variance is 0, but
a fifth of all positives could be missed. So we add such errors to the predictions, and score again.
"""

import math
import warnings
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..inputs import Floats
from ..measures import Measure


def unseen_fraction(n_rows: Any, groups: NDArray, level: float) -> Any:
    """The error rate that is plausible if no error was seen: Clopper and Pearson's limit, or one group."""
    return np.maximum(1 - ((1 - level) / 2) ** (1 / n_rows), 1 / len(pd.unique(groups)))


def unseen_changes(
    measure: Measure, truth: NDArray, prediction: NDArray, groups: NDArray, level: float
) -> Floats:
    """How the measure would change with those errors in one class. The two rarest classes are tried."""
    codes, labels = pd.factorize(truth)
    is_regression = truth.dtype.kind == "f" and not np.isin(prediction, labels).all()
    if is_regression or len(labels) < 2:
        return np.zeros(1)
    changes, one_set = [], np.zeros(len(truth), dtype=np.intp)
    for label in labels[np.argsort(np.bincount(codes))[:2]]:
        own = truth == label
        wanted = own.sum() * unseen_fraction(own.sum(), groups[own], level)
        altered = alter(measure, truth, prediction, label, math.ceil(wanted))
        with warnings.catch_warnings(action="ignore"):
            before, after = (measure.per_set(one_set, truth, one)[0] for one in (prediction, altered))
        changes.append((after - before) * wanted / math.ceil(wanted))
    return np.nan_to_num(changes, posinf=0, neginf=0)


def alter(measure: Measure, truth: NDArray, prediction: NDArray, label: Any, count: int) -> NDArray:
    """The predictions, with `count` typical rows of one class predicted like another class."""
    own = truth == label
    if measure.needs == "probability":
        rows, new = np.flatnonzero(own), np.median(prediction[~own], axis=0)
        rows = rows[np.argsort(prediction[rows].reshape(len(rows), -1)[:, 0], kind="stable")]
    elif (right := own & (prediction == truth)).any():
        rows, new = np.flatnonzero(right), truth[~own][0]
    else:  # Every row of this class is wrong, so the unseen case is a right prediction.
        rows, new = np.flatnonzero(own), label
    altered = prediction.copy()
    altered[rows[(len(rows) * (np.arange(count) + 0.5) / count).astype(int)]] = new
    return altered
