"""`Folds`: a fixed sequence of splits that remembers its table and its groups."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_object_dtype

from ..inputs import Integers, as_columns, as_table, column_names, counted, encode, hash_rows, index_of

Split = tuple[Integers, Integers]

MAX_FOLDS = 100_000
MAX_PREDICTIONS = 20_000_000
HASHED_COLUMNS = 8  # Enough to show that the rows of a table have moved.


@dataclass(frozen=True, eq=False, repr=False)
class Folds(Sequence[Split]):
    """A fixed sequence of ``(train, test)`` row positions, which scikit-learn accepts as ``cv=``.

    Attributes
    ----------
    n_rows
        The length of the table that the folds were made for.
    repeats, numbers
        For each split, its repeat and its fold within that repeat, both from 1.
    groups, group_ids
        Each row's group as a code from 0, and the original id for each code. None without groups.
    strata
        Each row's stratum as a code from 0; all 0 without `stratify`. None unless `make_folds` made them.
    times
        Each row's time. None unless `time_folds` made them.
    """

    tests: Sequence[Integers]
    trains: Sequence[Integers | None]  # None stands for all the other rows, and takes no memory.
    repeats: Integers
    numbers: Integers
    n_rows: int
    index: Any = None
    groups: Integers | None = None
    group_ids: pd.Index | None = None
    group_names: Sequence[str] = ()
    strata: Integers | None = None
    times: pd.Index | None = None
    column_hashes: dict[Any, tuple[int, int]] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.tests)

    def __getitem__(self, position: Any) -> Any:
        if isinstance(position, slice):
            parts = ("tests", "trains", "repeats", "numbers")
            return replace(self, **{part: getattr(self, part)[position] for part in parts})
        train, test = self.trains[position], self.tests[position]
        return (other_rows(test, self.n_rows) if train is None else train.copy()), test.copy()

    def __repr__(self) -> str:
        groups = "" if self.group_ids is None else f" in {counted(len(self.group_ids), 'group')}"
        return f"Folds({self.layout()}, {counted(self.n_rows, 'row')}{groups})"

    def layout(self) -> str:
        """The scheme in words, such as ``5 folds x 2 repeats``."""
        n_repeats = len(np.unique(self.repeats))
        if n_repeats in (0, 1, len(self)) or len(self) % n_repeats:
            return counted(len(self), "fold" if n_repeats < len(self) else "split")
        return f"{len(self) // n_repeats:,} folds x {n_repeats:,} repeats"

    def name(self, position: int) -> str:
        """The name of one split in messages."""
        return f"fold {self.numbers[position]} of repeat {self.repeats[position]}"

    def train_size(self, position: int) -> int:
        """The number of training rows in one split."""
        train = self.trains[position]
        return self.n_rows - len(self.tests[position]) if train is None else len(train)

    def fingerprint(self, position: int) -> int:
        """The same number for splits with the same rows on each side."""
        train = self.trains[position]
        return hash((np.sort(self.tests[position]).tobytes(), train is None or np.sort(train).tobytes()))

    def inner_groups(self) -> Integers | None:
        """What an inner split must keep together: groups, equal times, or a bootstrap's copies of a row."""
        if self.times is not None:
            return pd.factorize(self.times, sort=True)[0]
        is_bootstrap = any(train is not None and np.bincount(train).max() > 1 for train in self.trains)
        return np.arange(self.n_rows) if is_bootstrap and self.groups is None else self.groups

    def units(self) -> Integers:
        """A number for each row, shared by rows that may depend on each other; -1 if no interval is valid.

        An interval needs splits that use every row for training or validation, unlike bootstrap and time
        splits. Other tools' splits may hide groups, so rows that are always in one fold get one number.
        """
        for train, test in zip(self.trains, self.tests, strict=True):
            if train is not None and not np.array_equal(np.sort(train), other_rows(test, self.n_rows)):
                return np.full(self.n_rows, -1)
        if self.groups is not None or self.strata is not None:
            return np.arange(self.n_rows) if self.groups is None else self.groups
        fold = np.arange(len(self)).repeat([len(test) for test in self.tests])
        return never_parted(np.concatenate(self.tests), fold, self.n_rows)

    def table(self) -> pd.DataFrame:
        """``row, repeat, fold`` for every tested row, in the table's order within each repeat."""
        sizes = [len(test) for test in self.tests]
        repeats, numbers = self.repeats.repeat(sizes), self.numbers.repeat(sizes)
        table = pd.DataFrame({"row": np.concatenate(self.tests), "repeat": repeats, "fold": numbers})
        return table.sort_values(["repeat", "row"], ignore_index=True)

    def split(self, X: Any = None, y: Any = None, groups: Any = None) -> Iterator[Split]:
        """The splits, for scikit-learn. A table that they were not made for is refused."""
        if X is not None:
            self.check_table(as_table(X, "X"))
        return iter(self)

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """The number of splits, as scikit-learn asks for it."""
        return len(self)

    def check_table(self, table: Any) -> None:
        """Refuse a table whose length, index or order differs from that of the original table."""
        if table.shape[0] != self.n_rows:
            cause = f"a table of {counted(self.n_rows, 'row')}, but this one has {table.shape[0]:,}"
        elif self.index is not None and index_of(table) is not None and not table.index.equals(self.index):
            cause = "a table with another index, so its rows may be in another order"
        elif self.has_moved(table):
            cause = "a table with these rows in another order"
        else:
            return
        raise ValueError(f"The folds were made for {cause}. Make the folds from the table that you evaluate.")

    def tied_to(self, table: Any) -> "Folds":
        """The same splits, remembering the order of this table. In another order, groups and times leak."""
        types = table.dtypes.iloc[:HASHED_COLUMNS].items() if isinstance(table, pd.DataFrame) else []
        names = [name for name, dtype in types if not is_object_dtype(dtype)]  # Objects can be large.
        return replace(self, column_hashes={name: hash_column(table, name) for name in names})

    def has_moved(self, table: Any) -> bool:
        """Whether most of the remembered columns that still hold the same values have another order."""
        shared = [name for name in self.column_hashes if name in getattr(table, "columns", [])]
        pairs = [(self.column_hashes[name], hash_column(table, name)) for name in shared]
        moved = [then != now for then, now in pairs if then[0] == now[0]]
        return sum(moved) > max(len(moved) / 2, 1)  # One column may have been shuffled on purpose.

    def with_groups(self, groups: Any) -> "Folds":
        """The same splits, remembering these groups."""
        codes, ids = encode(as_columns(groups, "groups"))
        if ids.inferred_type == "string" and (blank := (ids.str.strip() == "")[codes].sum()):
            raise ValueError(
                f"groups has {counted(blank, 'missing value')}, as empty text. Fill in those ids."
            )
        return replace(
            self, groups=codes, group_ids=ids, group_names=[*self.group_names, *column_names(groups)]
        )


def check_size(n_folds: int, n_predictions: int) -> None:
    """Refuse a request that is so large that it is probably a typing error."""
    for count, limit, noun in (n_predictions, MAX_PREDICTIONS, "predictions"), (n_folds, MAX_FOLDS, "folds"):
        if count > limit:
            raise ValueError(f"That needs {count:,} {noun}, over the limit of {limit:,}. Lower n_repeats.")


def hash_column(table: pd.DataFrame, name: Any) -> tuple[int, int]:
    """One hash of a column's values in any order, and one of the values in their order."""
    hashes = hash_rows(table[[name]])
    return int(hashes.sum()), int(hashes @ np.arange(len(hashes), dtype=np.uint64))


def never_parted(row: Integers, fold: Integers, n_rows: int) -> Integers:
    """The same number for rows that are tested in exactly the same folds."""
    return pd.factorize(np.bincount(row, np.random.default_rng(0).random(fold.max() + 1)[fold], n_rows))[0]


def other_rows(rows: Integers, n_rows: int) -> Integers:
    """The positions that are not in `rows`."""
    others = np.ones(n_rows, dtype=bool)
    others[rows] = False
    return np.flatnonzero(others)
