"""Refuse to score rows that the model has already seen as copies.

Identical rows can be different people. So copies are refused only if chance cannot explain them and there
are enough to change the result. If the user gives groups, there is no search for copies.
"""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import bdtrc

from ..folds.splits import Folds
from ..inputs import Bools, Integers, counted, hash_rows, take

NO_COINCIDENCE = 1e-6  # With a p-value below this, the copies are not treated as chance.
ENOUGH_TO_MATTER = 0.02  # This fraction of the scored rows can raise an AUC by about as much.
SPLITS_LOOKED_AT = 50
IF_DIFFERENT = "If all rows really are different people, say so with groups=np.arange(len(X))"


def check_copies(tables: list[Any], truth: NDArray[Any], folds: Folds) -> None:
    """Look for copies within `X`, and between `X` and any test table."""
    if folds.groups is None:
        check_copies_across_folds(tables[0], truth, folds)
        for X_test in tables[1:]:
            check_copies_in_test(tables[0], X_test)


def check_copies_in_test(X: Any, X_test: Any) -> None:
    """Refuse test rows that are also in `X`, if there are more than the duplicates within `X` explain."""
    known, tested = pd.Index(hash_rows(X)), pd.Index(hash_rows(X_test)).unique()
    seen, chance = tested.isin(known).sum(), (known.duplicated(keep=False).sum() + 2) / (len(known) + 2)
    is_enough = seen / len(tested) - min(chance, 1) >= ENOUGH_TO_MATTER
    if is_enough and bdtrc(seen - 1, len(tested), chance) < NO_COINCIDENCE:
        raise ValueError(
            f"{counted(seen, 'row')} of X_test are also in X, so the models would train on them. Set the "
            f"test rows aside before you make the folds. {IF_DIFFERENT}, and give the test rows other ids."
        )


def check_copies_across_folds(X: Any, truth: NDArray[Any], folds: Folds) -> None:
    """Refuse copies of one row on both sides of the splits."""
    kind = pd.factorize(hash_rows(X))[0]  # Identical rows are of one kind.
    if (np.bincount(kind)[kind] > 1).mean() < ENOUGH_TO_MATTER:
        return
    is_copy = true_copies(X, truth, kind)[kind]
    splits = folds[:SPLITS_LOOKED_AT]
    seen = np.concatenate([is_copy[test] & np.isin(kind[test], kind[train]) for train, test in splits])
    if seen.mean() >= ENOUGH_TO_MATTER:
        rows = np.flatnonzero(kind == kind[is_copy.argmax()])
        raise ValueError(
            f"{seen.mean():.0%} of the scored rows have an exact copy among the training rows, such as rows "
            f"{rows[0]} and {rows[1]}. A model that memorises would look good. Drop the copies, or keep them "
            f"together with make_folds(X, groups=ids). To oversample, do it in a Pipeline. {IF_DIFFERENT}."
        )


def true_copies(X: Any, truth: NDArray[Any], kind: Integers) -> Bools:
    """For each set of identical rows, whether they are real copies and not equal by chance."""
    first = np.flatnonzero(~pd.Index(kind).duplicated())
    if sparse.issparse(X):
        columns = numbers = X[first]
    else:
        frame = take(pd.DataFrame(X.reshape(len(X), -1) if isinstance(X, np.ndarray) else X), first)
        columns, numbers = frame.iloc, frame.select_dtypes("number", "timedelta")
    # If rows are equal by chance, there are usually other rows that match them in half of the columns.
    has_near_miss = [pd.Index(hash_rows(columns[:, start::2])).duplicated(keep=False) for start in (0, 1)]
    is_suspect = (np.bincount(kind) > 1) & ~np.all(has_near_miss, axis=0)
    # Such rows also have the same target no more often than similar rows (those with the nearest sum).
    # Equal sums are shuffled, because a table may be sorted by its target.
    order = np.lexsort([np.random.default_rng(0).random(len(first)), np.ravel(numbers.sum(axis=1))])
    like_neighbour = truth[first[order]] == np.roll(truth[first[order]], 1)
    like_copies = np.bincount(kind, truth != truth[first][kind]) == 0
    n_suspects, n_alike = is_suspect.sum(), like_copies[is_suspect].sum()
    chance = (like_neighbour[is_suspect[order]].sum() + 1) / (n_suspects + 2)
    return is_suspect & (
        n_alike > 0.9 * n_suspects and bdtrc(n_alike - 1, n_suspects, chance) < NO_COINCIDENCE
    )
