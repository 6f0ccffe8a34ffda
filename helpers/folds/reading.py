"""Read any splits, whether from a scikit-learn splitter or written by hand, as `Folds`."""

import warnings
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from sklearn.model_selection import LeaveOneOut

from ..inputs import Integers, counted
from .splits import Folds, check_size, other_rows


def as_folds(folds: Any, table: Any, y: Any, groups: Any) -> Folds:
    """Convert `folds` to `Folds` for `table`. Without a table, the splits give the number of rows."""
    if isinstance(folds, Folds):
        if table is not None:
            folds.check_table(table)
        if len(folds) == 0:
            raise ValueError("folds holds no split.")
        return folds
    if isinstance(folds, str | type) or not (hasattr(folds, "split") or isinstance(folds, Iterable)):
        raise TypeError(
            f"folds must be Folds, a splitter or a list of (train, test) pairs, not {folds!r:.60}. "
            "Try make_folds(X, n_splits=5)."
        )
    with warnings.catch_warnings():
        # If the splitter ignores the groups, a later check gives a clearer message.
        warnings.filterwarnings("ignore", "The groups parameter is ignored")
        if hasattr(folds, "split"):
            if table is None:
                raise ValueError("A splitter has no rows of its own. Give y or groups too, or its splits.")
            if hasattr(folds, "get_n_splits"):
                check_size(folds.get_n_splits(table, y, groups), 0)
            if type(folds) is LeaveOneOut:  # Its own splits would store n - 1 training rows n times.
                rows = np.arange(table.shape[0])
                return Folds(list(rows[:, None]), [None] * len(rows), np.ones_like(rows), rows + 1, len(rows))
            folds = folds.split(table, y, groups)
        return collect(folds, None if table is None else table.shape[0])


def collect(splits: Iterable[Any], n_rows: int | None) -> Folds:
    """Store the splits, because a generator can be read only once."""
    trains: list[Integers | None] = []
    tests: list[Integers] = []
    spans, n_tested, gapless = set(), 0, True
    for split in splits:
        if not hasattr(split, "__len__") or len(split) != 2:
            raise TypeError("Each split must be a pair (train, test) of row positions.")
        train, test = (as_positions(rows, n_rows) for rows in split)
        span = max(train.max(initial=-1), test.max(initial=-1)) + 1
        spans.add(int(span))
        gapless &= span == len(train) + len(test)
        is_rest = span == len(train) + len(test) == n_rows and np.array_equal(train, other_rows(test, span))
        trains.append(None if is_rest else train)
        tests.append(test)
        n_tested += len(test)
        check_size(len(tests), n_tested)
    if not tests:
        raise ValueError("folds holds no split. A generator can be used only once; keep list(splits).")
    if n_rows is None:
        n_rows = max(spans)
    elif gapless and len(spans) == 1 and sum(map(len, tests)) >= max(spans) and max(spans) < n_rows:
        raise ValueError(f"The splits were made for a table of {max(spans):,} rows, not for {n_rows:,}.")
    repeats = infer_repeats(tests, n_rows)
    numbers = np.arange(len(tests)) - np.searchsorted(repeats, repeats) + 1
    return Folds(tests, trains, repeats, numbers, n_rows)


def as_positions(rows: Any, n_rows: int | None) -> Integers:
    """The training or test rows of a split as checked positions. A boolean mask is also accepted."""
    rows = np.asarray(rows)
    if rows.dtype == bool and rows.ndim == 1 and n_rows in (None, len(rows)):
        return np.flatnonzero(rows)
    if rows.ndim != 1 or (rows.size and rows.dtype.kind not in "iu"):
        raise TypeError("Each split must be a pair (train, test) of row positions, which are whole numbers.")
    if rows.size and (rows.min() < 0 or (n_rows is not None and rows.max() >= n_rows)):
        table = "" if n_rows is None else f", but the table has {counted(n_rows, 'row')}"
        raise ValueError(
            f"A split holds the rows {rows.min()} to {rows.max()}{table}. "
            "Splits hold positions from 0, not index labels, and belong to the table that they were made for."
        )
    return rows.astype(np.intp)


def infer_repeats(tests: Sequence[Integers], n_rows: int) -> Integers:
    """A repeat ends when every row has been tested. If test sets overlap earlier, each is one repeat."""
    repeats, repeat, tested = [], 1, np.zeros(n_rows, dtype=bool)
    for test in tests:
        if tested[test].any():
            if not tested.all():
                return np.arange(1, len(tests) + 1)
            repeat, tested[:] = repeat + 1, False
        tested[test] = True
        repeats.append(repeat)
    return np.array(repeats)
