"""Refuse to score rows that the model has already seen as copies.

Identical rows can be different people. So copies are refused only if they cannot be chance and are enough
to matter, and never if the user has said who is who by giving groups.
"""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import bdtrc

from ..folds.splits import Folds
from ..inputs import Floats, counted, hash_rows, take

NO_COINCIDENCE = 1e-6  # A chance below this is ruled out.
ENOUGH_TO_MATTER = 0.02  # This fraction of the scored rows can raise an AUC by about as much.
IF_DIFFERENT = "If all rows really are different people, say so with groups=np.arange(len(X))"


def check_copies_in_test(X: Any, X_test: Any) -> None:
    """Refuse test rows that are also in `X`, if the repeats within `X` cannot explain so many."""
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
    sizes = np.bincount(kind)
    if (sizes[kind] > 1).mean() < ENOUGH_TO_MATTER:
        return
    first = np.flatnonzero(~pd.Index(kind).duplicated())
    distinct = take(X, first)
    # Rows that agree by chance have near misses, which agree with them in many of the columns.
    is_suspect = (sizes > 1) & np.any(
        [~pd.Index(half).duplicated(False) for half in halves(distinct)], axis=0
    )
    # And they share their target no more often than similar rows do.
    order = np.argsort(row_sums(distinct), kind="stable")
    like_neighbour = (truth[first[order]] == np.roll(truth[first[order]], 1))[is_suspect[order]]
    like_copies = (np.bincount(kind, truth != truth[first][kind]) == 0)[is_suspect]
    chance = (like_neighbour.sum() + 1) / (len(like_neighbour) + 2)
    if like_copies.sum() <= 0.9 * len(like_copies) or (
        bdtrc(like_copies.sum() - 1, len(like_copies), chance) > NO_COINCIDENCE
    ):
        return
    seen = np.concatenate(
        [is_suspect[kind[test]] & np.isin(kind[test], kind[train]) for train, test in folds[:50]]
    )
    if seen.mean() >= ENOUGH_TO_MATTER:
        rows = np.flatnonzero(kind == np.argmax(is_suspect))
        raise ValueError(
            f"{seen.mean():.0%} of the scored rows have an exact copy among the training rows, such as rows "
            f"{rows[0]} and {rows[1]}. A model that memorises would look good. Drop the copies, or keep them "
            f"together with make_folds(X, groups=ids). To oversample, do it in a Pipeline. {IF_DIFFERENT}."
        )


def halves(table: Any) -> list[NDArray[Any]]:
    """Each row's hash over the even columns, and over the odd ones."""
    columns = table if sparse.issparse(table) else pd.DataFrame(table).iloc if table.ndim < 3 else table
    return [hash_rows(columns[:, start::2]) for start in (0, 1)]


def row_sums(table: Any) -> Floats:
    """A rough order in which similar rows are neighbours."""
    numbers = (
        table
        if sparse.issparse(table) or table.ndim > 2
        else pd.DataFrame(table).select_dtypes("number", "timedelta")
    )
    return np.asarray(numbers.sum(axis=1), dtype=float).reshape(table.shape[0], -1).sum(axis=1)
