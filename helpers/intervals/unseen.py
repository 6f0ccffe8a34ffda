"""Errors that a sample is too small to show.

A variance reflects only the errors in the sample. If 15 of 15 positives are found, the variance is 0, but
a fifth of all positives could be missed. So we add such errors to the predictions, and score again.
"""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..inputs import Bools, Integers

Altered = tuple[NDArray, NDArray, float]  # The truth, the predictions, and a weight for the change they make.


def unseen_fraction(n_rows: Any, groups: NDArray, level: float) -> Any:
    """The error rate that is plausible if no error was seen: Clopper and Pearson's limit, or one group."""
    return np.maximum(1 - ((1 - level) / 2) ** (1 / n_rows), 1 / len(pd.unique(groups)))


def unseen_responses(truth: NDArray, response: NDArray, groups: NDArray, level: float) -> Iterator[Altered]:
    """Errors within a true class (as in sensitivity), and within a predicted class (as in precision)."""
    if truth.dtype.kind == "f" and not np.isin(response, truth).all():  # A regression.
        return
    for altered, weight in mistakes(truth, response, groups, level):
        yield truth, altered, weight
    for altered, weight in mistakes(response, truth, groups, level):
        yield altered, response, weight


def mistakes(
    kept: NDArray, changed: NDArray, groups: NDArray, level: float
) -> Iterator[tuple[NDArray, float]]:
    """For a class of `kept`, a copy of `changed` in which some of that class's rows no longer agree."""
    for own, count in rare_classes(kept, groups, level):
        if (right := own & (changed == kept)).any():
            yield with_value(changed, np.flatnonzero(right), count, kept[~own][0])
        else:  # Every row of this class is wrong, so the unseen case is a right one.
            yield with_value(changed, np.flatnonzero(own), count, kept[own][0])


def unseen_scores(
    truth: NDArray, score: NDArray, groups: NDArray, level: float, ranks: bool
) -> Iterator[Altered]:
    """Typical rows of one class scored like another class. In a ranking, also positives at the very top."""
    if np.ptp(truth) == 0 and score.ndim == 1:  # No row of the other class was seen.
        count = len(truth) * unseen_fraction(len(truth), groups, level)
        altered, weight = with_value(truth, np.argsort(score), count, 1 - truth[0])
        yield altered, score, weight
    for own, count in rare_classes(truth, groups, level):
        rows = np.flatnonzero(own)
        rows = rows[np.argsort(score[rows].reshape(len(rows), -1)[:, 0], kind="stable")]
        yield truth, *with_value(score, rows, count, np.median(score[~own], axis=0))
        if ranks and score.ndim == 1 and truth[rows[0]] == 1:
            yield truth, *with_value(score, rows, count, score.max())


def rare_classes(labels: NDArray, groups: NDArray, level: float) -> Iterator[tuple[Bools, float]]:
    """The rows of each of the two rarest classes, and the number of errors that they could hide."""
    codes = pd.factorize(labels)[0]
    for code in np.argsort(np.bincount(codes))[:2] if codes.any() else []:
        own = codes == code
        # A group with only this class, such as one patient's scans, can be right or wrong as a whole.
        is_mixed = np.bincount(groups, ~own)[groups] > 0
        n_trials = np.sum(own & is_mixed) + len(pd.unique(groups[own & ~is_mixed]))
        yield own, own.sum() * unseen_fraction(n_trials, groups[own], level)


def with_value(values: NDArray, rows: Integers, count: float, new: Any) -> tuple[NDArray, float]:
    """A copy in which `count` evenly spaced `rows` are `new`, and the weight that undoes rounding it up."""
    whole, altered = math.ceil(count), values.copy()
    altered[rows[(len(rows) * (np.arange(whole) + 0.5) / whole).astype(int)]] = new
    return altered, count / whole
