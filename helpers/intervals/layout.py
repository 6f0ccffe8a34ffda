"""Read from the predictions how the folds overlap, and which rows count as independent."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from ..folds.splits import never_parted
from ..inputs import Integers
from ..measures.predictions import column, number_folds

MOST_FOLDS_WITHOUT_ROWS = 10  # More folds than this may be several repeats without a `repeat` column.


class NoInterval(ValueError):
    """No valid interval can be given for these predictions. The message says why."""


class Layout(NamedTuple):
    """Where each prediction belongs. The arrays have one entry per prediction, and count from 0."""

    fold: Integers
    repeat: Integers  # On test rows every model is a repeat, because each scores all the rows.
    keys: pd.MultiIndex
    unit: Integers  # A row or a group. Units are independent of each other.
    row: Integers  # Equal to `unit` if the predictions have no `row` column.
    n_splits: float  # The number of folds in one repeat.
    covered: float  # The fraction of the rows that one repeat scores. NaN if the rows are not identified.
    is_reshuffled: bool  # Whether the repeats cut the same rows in different ways.
    obstacle: str | None  # Why there is no interval.

    @property
    def group(self) -> Integers:
        """The units, or the rows if each unit is a whole fold, which would make intervals far too wide."""
        return self.unit if self.unit.max() >= self.n_splits else self.row


def lay_out(predictions: pd.DataFrame, subset: str) -> Layout:
    """The layout of one subset of predictions."""
    fold, keys = number_folds(predictions)
    repeat_of = pd.factorize(keys.codes[0])[0] if subset == "validation" else np.arange(len(keys))
    n_repeats = repeat_of[-1] + 1
    n_splits, covered, is_reshuffled, obstacle = len(keys) / n_repeats, np.nan, False, None
    if "row" in predictions:
        row = pd.factorize(column(predictions, "row"), sort=True)[0]
        if subset != "train" and pd.Index(fold * (row.max() + 1) + row).has_duplicates:
            raise ValueError("A row is scored twice in one fold. Add a column 'repeat', or take one model.")
        cell, covered = never_parted(row, fold, 0), len(row) / n_repeats / (row.max() + 1)
        is_reshuffled = covered == 1 and cell.max() >= n_splits
        unit = row if subset == "test" else cell[row]
        if subset == "validation" and covered == n_splits:  # Every fold scores the same rows.
            unit = 0 * row
        elif "unit" in predictions:
            unit = pd.factorize(predictions["unit"], sort=True)[0]
        elif np.ptp(np.bincount(row)):
            obstacle = (
                "An interval needs every row to be scored equally often, which a bootstrap does not do."
            )
    else:  # Rows cannot be matched across repeats, so each repeat's variance comes from its folds.
        unit = (np.arange(len(keys)) - np.searchsorted(repeat_of, repeat_of))[fold]
        row = np.arange(len(fold)) if n_repeats == 1 else unit
        if not 2 <= n_splits <= MOST_FOLDS_WITHOUT_ROWS:
            obstacle = "Add a column 'row' that identifies the rows, to show how the folds overlap."

    if subset == "train":
        obstacle = "Training scores have no interval: the models have seen those rows. Use another subset."
    elif unit.min() < 0:
        obstacle = (
            "An interval needs splits that divide all the rows into a training and a validation part, as "
            "make_folds does. Bootstrap, time-ordered and partial splits do not."
        )
    elif unit.max() < 1:
        obstacle = obstacle or (
            "An interval needs several splits and several groups or rows, but here there is only one. "
            "If that is a single split, pass its scored rows as test=."
        )
    return Layout(fold, repeat_of[fold], keys, unit, row, n_splits, covered, is_reshuffled, obstacle)
