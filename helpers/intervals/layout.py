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
    covered: float = np.nan  # The fraction of the rows that one repeat scores. NaN if the rows are unknown.
    is_reshuffled: bool = False  # Whether the repeats cut the same rows in different ways.
    obstacle: str | None = None  # Why there is no interval.

    @property
    def group(self) -> Integers:
        """The units, or the rows if each unit is a whole fold, which would make intervals far too wide."""
        return self.unit if self.unit.max() >= self.n_splits else self.row


def lay_out(predictions: pd.DataFrame, subset: str) -> Layout:
    """The layout of one subset of predictions."""
    fold, keys = number_folds(predictions)
    repeat_of_fold = pd.factorize(keys.codes[0])[0] if subset == "validation" else np.arange(len(keys))
    n_splits = len(keys) / (repeat_of_fold[-1] + 1)
    # Until the rows are known, they cannot be matched across repeats, and the folds serve as units.
    unit = (np.arange(len(keys)) - np.searchsorted(repeat_of_fold, repeat_of_fold))[fold]
    row = np.arange(len(fold)) if n_splits == len(keys) else unit
    layout = Layout(fold, repeat_of_fold[fold], keys, unit, row, n_splits)
    if "row" in predictions:
        layout = with_rows(layout, predictions, subset)
    return layout._replace(obstacle=find_obstacle(layout, predictions, subset))


def with_rows(layout: Layout, predictions: pd.DataFrame, subset: str) -> Layout:
    """The layout with what the columns ``row`` and ``unit`` show."""
    row = pd.factorize(column(predictions, "row"), sort=True)[0]
    if subset != "train" and pd.Index(layout.fold * (row.max() + 1) + row).has_duplicates:
        raise ValueError("A row is scored twice in one fold. Add a column 'repeat', or take one model.")
    covered = len(row) / (layout.repeat.max() + 1) / (row.max() + 1)
    together = never_parted(row, layout.fold, 0)
    if subset == "validation" and covered == layout.n_splits:  # Every fold scores the same rows.
        unit = np.zeros_like(row)
    elif "unit" in predictions:
        unit = pd.factorize(predictions["unit"], sort=True)[0]  # An empty unit becomes -1.
    else:
        unit = row if subset == "test" else together[row]
    is_reshuffled = covered == 1 and together.max() >= layout.n_splits
    return layout._replace(unit=unit, row=row, covered=covered, is_reshuffled=is_reshuffled)


def find_obstacle(layout: Layout, predictions: pd.DataFrame, subset: str) -> str | None:
    """Why these predictions have no valid interval, or None if they have one."""
    if subset == "train":
        return "Training scores have no interval: the models have seen those rows. Use another subset."
    if layout.unit.min() < 0:
        return (
            "An interval needs splits that divide all the rows into a training and a validation part, as "
            "make_folds does. Bootstrap, time-ordered and partial splits do not."
        )
    if "row" not in predictions:
        if not 2 <= layout.n_splits <= MOST_FOLDS_WITHOUT_ROWS:
            return "Add a column 'row' that identifies the rows, to show how the folds overlap."
    elif "unit" not in predictions and np.ptp(np.bincount(layout.row)):
        return "An interval needs every row to be scored equally often, which a bootstrap does not do."
    if layout.unit.max() < 1:
        return (
            "An interval needs several splits and several groups or rows, but here there is only one. "
            "If that is a single split, pass its scored rows as test=."
        )
    return None
