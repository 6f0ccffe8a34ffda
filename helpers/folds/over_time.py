"""Folds that train on the past and score what follows."""

import re
from contextlib import suppress
from datetime import timedelta
from itertools import pairwise
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from ..inputs import Integers, as_columns, as_table, check_same_rows, index_of, listing, look_up, whole_number
from .splits import Folds, check_size

DECIMALS = 9  # Times that are floats are rounded, so that 1.4 - 0.1 is 1.3.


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
        ends = [*(earlier(distinct[-1], horizon * count) for count in range(n_splits, 0, -1)), distinct[-1]]

    def between(after: Any, until: Any) -> Integers:
        is_inside = (times <= until) if after is None else (times > after) & (times <= until)
        return order[is_inside[order]]

    trains, tests, span = [], [], f"The times run from {distinct[0]} to {distinct[-1]}"
    for start, end in pairwise(ends):
        last = start if gap is None else earlier(start, gap)
        trains.append(between(None if window is None else earlier(last, window), last))
        tests.append(between(start, end))
        if not len(trains[-1]):
            raise ValueError(
                f"{span}, so no rows are left to train on up to {last}. Shorten horizon or gap, lower "
                "n_splits, or lengthen window."
            )
        if not len(tests[-1]):
            raise ValueError(f"{span}, but no row lies after {start} and up to {end}. Lengthen horizon.")
    numbers = np.arange(1, n_splits + 1)
    folds = Folds(tests, trains, np.ones_like(numbers), numbers, len(times), index_of(table), times=times)
    return folds.tied_to(table)


def earlier(time: Any, length: Any) -> Any:
    """The time that lies `length` before `time`. Days and months follow the calendar and the local clock."""
    if type(length) is not pd.DateOffset:
        return round(time - length, DECIMALS) if isinstance(time, float) else time - length
    day = pd.Timedelta(days=int(time.is_month_end))  # Three months before 30 June is 31 March.
    on_the_clock = time.tz_localize(None) + day - length - day
    return on_the_clock.tz_localize(time.tz, ambiguous=True, nonexistent="shift_forward")


def read_times(time: Any) -> pd.Index:
    """Numbers, dates or durations. Text must be like 2024-01-31, where day and month are unambiguous."""
    column, *others = as_columns(time, "time")
    if others:
        raise ValueError("time must be one column. Join its parts with pd.to_datetime.")
    if column.dtype == "category":
        column = column.astype(column.cat.categories.dtype)
    if isinstance(column.dtype, pd.PeriodDtype):
        column = column.dt.to_timestamp()
    if column.dtype.kind == "f":
        return pd.Index(column.astype(float).round(DECIMALS))
    if column.dtype.kind in "iumM":
        return pd.Index(column.astype(np.int64) if column.dtype.kind == "u" else column)
    with suppress(ValueError, TypeError):
        return pd.Index(pd.to_datetime(column, format="ISO8601"))
    raise ValueError(
        f"time holds {listing(column.unique(), 2)}, and not numbers or dates such as 2024-01-31. "
        "Convert it with pd.to_datetime(column, format=...), and add utc=True if it has time zones."
    )


def read_length(length: Any, name: str, times: pd.Index) -> Any:
    """Convert a horizon, gap or window to a duration, or to a number if the times are numbers."""
    if length is None:
        return None
    is_dated = times.dtype.kind in "mM"
    if is_dated and isinstance(length, str) and re.fullmatch(r"[\d. ]+m?", length):
        raise ValueError(
            f"{name}={length!r} has no clear unit. Write it like '7D', '30min' or pd.DateOffset(months=3)."
        )
    with suppress(ValueError, TypeError):
        read = pd.Timedelta(length) if isinstance(length, str | timedelta | np.timedelta64) else length
        is_long_enough = times[0] - read < times[0] or (name == "gap" and not read)
        if is_long_enough and is_dated != isinstance(read, Real):
            is_days = times.dtype.kind == "M" and isinstance(read, pd.Timedelta) and read == read.floor("D")
            is_days &= not str(length).endswith("h")  # "24h" is not a day when the clocks change.
            return pd.DateOffset(days=read.days) if is_days else read
    example = "a time such as '30D' or pd.DateOffset(months=6)" if is_dated else "a number, as time is"
    raise ValueError(f"{name} must be above 0, and must be {example}, not {length!r}.")
