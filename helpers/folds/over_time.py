"""Folds that train on the past and score what follows."""

from contextlib import suppress
from itertools import pairwise
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from ..inputs import Integers, as_columns, as_table, check_same_rows, index_of, listing, look_up, whole_number
from .splits import Folds, check_size


def time_folds(
    data: Any, *, time: Any, n_splits: int = 5, horizon: Any = None, gap: Any = None, window: Any = None
) -> Folds:
    """Splits that score consecutive periods up to the latest time, each after training on earlier rows.

    Parameters
    ----------
    time
        A column name, or one value per row. Rows may be in any order. Equal times stay together.
    horizon
        The length of each scored period. By default the distinct times are cut into ``n_splits + 1``
        equal parts. Lengths are like ``"30D"``, or numbers if `time` is a number.
    gap
        Time to leave unused before each scored period.
    window
        Train on only this much time, instead of on all the past.

    Examples
    --------
    >>> folds = time_folds(np.zeros((6, 1)), time=[2020, 2021, 2021, 2022, 2023, 2023], n_splits=2, horizon=1)
    >>> [(train.tolist(), test.tolist()) for train, test in folds]
    [([0, 1, 2], [3]), ([0, 1, 2, 3], [4, 5])]
    """
    table, n_splits = as_table(data, "data"), whole_number(n_splits, "n_splits", 1)
    time = look_up(table, time, "time")
    times = read_times(time)
    check_same_rows(data=table, time=time)
    check_size(n_splits, n_splits * len(times))
    horizon, gap = read_length(horizon, "horizon", times), read_length(gap or None, "gap", times)
    window = read_length(window, "window", times)
    distinct, order = times.unique().sort_values(), times.argsort(kind="stable")
    if len(distinct) <= n_splits:
        raise ValueError(f"{n_splits} splits need {n_splits + 1} different times, not {len(distinct)}.")
    if horizon is None:
        ends = distinct[len(distinct) - 1 - len(distinct) // (n_splits + 1) * np.arange(n_splits, -1, -1)]
    else:
        ends = [distinct[-1] - horizon * count for count in range(n_splits, -1, -1)]

    def between(after: Any, until: Any) -> Integers:
        is_inside = (times <= until) if after is None else (times > after) & (times <= until)
        return order[is_inside[order]]

    trains, tests, span = [], [], f"The times run from {distinct[0]} to {distinct[-1]}"
    for start, end in pairwise(ends):
        last = start if gap is None else start - gap
        trains.append(between(None if window is None else last - window, last))
        tests.append(between(start, end))
        if not len(trains[-1]):
            raise ValueError(
                f"{span}, so no rows are left to train on up to {last}. Shorten horizon or gap, lower "
                "n_splits, or lengthen window."
            )
        if not len(tests[-1]):
            raise ValueError(f"{span}, but no row lies after {start} and up to {end}. Lengthen horizon.")
    numbers = np.arange(1, n_splits + 1)
    return Folds(tests, trains, np.ones_like(numbers), numbers, len(times), index_of(table), times=times)


def read_times(time: Any) -> pd.Index:
    """Numbers, dates or durations. Text must be like 2024-01-31, where day and month are unambiguous."""
    column, *others = as_columns(time, "time")
    if others:
        raise ValueError("time must be one column. Join its parts with pd.to_datetime.")
    if column.dtype == "category":
        column = column.astype(column.cat.categories.dtype)
    if isinstance(column.dtype, pd.PeriodDtype):
        column = column.dt.to_timestamp()
    if column.dtype.kind in "iufmM":
        return pd.Index(column.astype(np.int64) if column.dtype.kind == "u" else column)
    with suppress(ValueError, TypeError):
        return pd.Index(pd.to_datetime(column, format="ISO8601"))
    raise ValueError(
        f"time holds {listing(column.unique(), 2)}, and not numbers or dates such as 2024-01-31. "
        "Convert it with pd.to_datetime(column, format=...)."
    )


def read_length(length: Any, name: str, times: pd.Index) -> Any:
    """Convert a horizon, gap or window to a duration, or to a number if the times are numbers."""
    if length is None:
        return None
    is_dated = times.dtype.kind in "mM"
    with suppress(ValueError, TypeError):
        read = pd.Timedelta(length) if isinstance(length, str) else length
        is_long_enough = times[0] - read < times[0] or (name == "gap" and not read)
        if is_long_enough and is_dated != isinstance(length, Real):
            return read
    example = "a time such as '30D' or pd.DateOffset(months=6)" if is_dated else "a number, as time is"
    raise ValueError(f"{name} must be above 0, and must be {example}, not {length!r}.")
