"""For the checks of lessons in which students make folds."""

from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import ArrayLike

from helpers.checks import Json, as_splits, require


def as_fresh_splits(value: object) -> Json:
    """Splits that a function has just returned. Nobody else holds them, so a generator will do."""
    return as_splits(list(value) if isinstance(value, Iterator) else value)


def fold_of_each_row(splits: Json, n_rows: int, n_splits: int) -> np.ndarray:
    """The fold of each row, counted from 1, provided that the splits are a k-fold cross-validation."""
    require(len(splits) == n_splits, f"You have {len(splits)} splits, and the task asks for {n_splits}.")
    everything = list(range(n_rows))
    for number, (train, test) in enumerate(splits, start=1):
        require(not set(train) & set(test), f"Split {number} trains on rows that it also scores.")
        require(
            len(train) + len(test) == n_rows,
            f"Split {number} covers {len(train) + len(test)} rows, but the table has {n_rows}.",
        )
        require(
            sorted(train + test) == everything,
            f"Split {number} does not hold row positions, which run from 0 to {n_rows - 1}.",
        )
    require(
        not all(len(test) > len(train) for train, test in splits),
        "Your pairs are the wrong way round: the training rows come first, and the validation rows second.",
    )
    require(
        sorted(row for _, test in splits for row in test) == everything,
        "Some rows are scored twice and others never. In cross-validation each row is in exactly one fold.",
    )
    fold = np.empty(n_rows, dtype=int)
    for number, (_, test) in enumerate(splits, start=1):
        fold[test] = number
    return fold


def require_seed(splits: Json, seeded: Iterable[Iterable], seed: int, splitter: str) -> None:
    """Folds do not remember their seed, so they must be among those that the usual tools make with it."""
    sides = [set(test) for _, test in splits]
    require(
        any(sides == [set(test) for _, test in folds] for folds in seeded),
        f"Your folds are valid, but they are not those that `{splitter}` or `make_folds` makes with the "
        f"seed {seed}. With that seed, everyone gets the same folds on every run.",
    )


def count_per_fold(fold: np.ndarray, chosen: ArrayLike) -> np.ndarray:
    """How many of the chosen rows each fold holds."""
    return np.bincount(fold[np.asarray(chosen, dtype=bool)], minlength=fold.max() + 1)[1:]
