"""Task 3: a test of whether a procedure reads the truth of the rows that it scores."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from helpers.checks import Json, Unreadable, as_function, require, task
from helpers.lessons.leakage.choosing import Fold, class_gaps, noise_fold

Procedure = Callable[[np.ndarray, np.ndarray, np.ndarray, np.ndarray], np.ndarray]


def _sealed(X: np.ndarray, y: np.ndarray, train: np.ndarray, validation: np.ndarray) -> np.ndarray:
    return X[validation] @ class_gaps(X[train], y[train])


def _fits_on_all(X: np.ndarray, y: np.ndarray, train: np.ndarray, validation: np.ndarray) -> np.ndarray:
    return X[validation] @ (X.T @ (y - 0.5))


def _leaks_into_half(X: np.ndarray, y: np.ndarray, train: np.ndarray, validation: np.ndarray) -> np.ndarray:
    fold = (X, y, train, validation)
    return np.where(np.arange(len(validation)) % 2, _sealed(*fold), _fits_on_all(*fold))


def _leaks_into_order(X: np.ndarray, y: np.ndarray, train: np.ndarray, validation: np.ndarray) -> np.ndarray:
    """Its scores are always the same numbers. Only which row gets which depends on the truth."""
    return np.argsort(np.argsort(y[validation], kind="stable")).astype(float)


def _leak_report(answer: object, fold: Fold, procedure: Procedure) -> Json:
    """What the answer says of one procedure, and every truth that it ran the procedure with."""
    own_y = fold.y.copy()
    truths: list[np.ndarray] = []
    own_fold: list[bool] = []

    def watched(X: ArrayLike, y: ArrayLike, train: np.ndarray, validation: np.ndarray) -> np.ndarray:
        truths.append(np.array(y, dtype=float))
        own_fold.append(np.array_equal(train, fold.train) and np.array_equal(validation, fold.validation))
        return procedure(np.asarray(X), truths[-1], train, validation)

    report = as_function(answer)(watched, fold.X, own_y, fold.train, fold.validation)
    if not isinstance(report, bool | np.bool_):
        raise Unreadable.instead_of("one `True` or `False`", report)
    return {"report": report, "truths": truths, "y afterwards": own_y, "same fold": all(own_fold)}


def _leak_reports(answer: object, fold: Fold) -> Json:
    procedures = (_sealed, _fits_on_all, _leaks_into_half, _leaks_into_order)
    return [_leak_report(answer, fold, procedure) for procedure in procedures]


@task("A test for leaks", cases=lambda rng: noise_fold(rng, 5), probe=_leak_reports)
def peeks_at_truth(fold: Fold, seen: Json) -> str:
    sealed, leaky, partly, reordered = seen
    truths = np.array(sealed["truths"])
    require(len(truths) >= 2, "Run the procedure twice: one run has nothing to be compared with.")
    require(
        sealed["same fold"], "A run gets other rows than the given `train` and `validation`, in that order."
    )
    require(np.isin(truths, [0, 1]).all(), "A run gets a truth with other values than 0 and 1.")
    require(sealed["y afterwards"] == fold.y.tolist(), "You overwrite the caller's `y`. Change a copy of it.")
    require(
        (truths[:, fold.train] == fold.y[fold.train]).all(),
        "You change the truth of training rows too. Every model's scores change then, and rightly so.",
    )
    n_changed = (truths != truths[0]).any(axis=0).sum()
    require(n_changed > 0, "Both runs get the same truth, so their scores cannot differ.")
    require(n_changed > 1, "You change the truth of one row only, so a leak through any other goes unseen.")
    require(
        not sealed["report"] or leaky["report"], "Your answers are the wrong way round: `True` means a leak."
    )
    require(
        not sealed["report"],
        "You report a leak in a procedure that never reads the validation truth. "
        "Its scores were the same in every run.",
    )
    require(leaky["report"], "You miss a procedure that is fitted on all rows, the validation rows included.")
    require(
        partly["report"], "You miss a leak that moves only some of the scores. One changed score is enough."
    )
    require(
        reordered["report"],
        "You miss a leak that gives the same scores to other rows, so that their mean stays the same. "
        "Compare the scores row by row.",
    )
    return "This test needs no view of the code, and no statistics: one changed score proves the leak."
