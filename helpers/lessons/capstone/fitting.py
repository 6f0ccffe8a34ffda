"""Tasks 4 and 5: the screening and the model, each tried on one fold whose truth the check can change."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from helpers.checks import Json, Unreadable, as_function, as_numbers, require, task
from helpers.lessons.capstone.following import followed_folds, judge_boosting, new_rows
from helpers.lessons.capstone.prepared import kept_columns
from helpers.lessons.watching import watched_fits

SCREEN_COUNTS = (20, 7)


class Fold(NamedTuple):
    X: np.ndarray
    y: np.ndarray
    patients: np.ndarray
    train: np.ndarray
    validation: np.ndarray

    def with_false_truth(self) -> "Fold":
        """The same fold, with the truth of its validation rows reversed."""
        y = self.y.copy()
        y[self.validation] = 1 - y[self.validation]
        return self._replace(y=y)


def _fold(rng: np.random.Generator, n_features: int, signal: float) -> Fold:
    """Two visits a patient, and signal in the first three features, of which one is lower in class 1."""
    patients = np.arange(240) // 2
    y, X = patients % 2, rng.normal(size=(240, n_features))
    X[:, :3] += signal * np.outer(y, [1, -1, 1])
    # The sides alternate, so that a position within `train` cannot be mistaken for a position in `X`.
    is_scored = patients % 3 == 0
    return Fold(X, y, patients, np.flatnonzero(~is_scored), np.flatnonzero(is_scored))


def _kept_columns(screen: Any, fold: Fold, count: int, fitted_on: np.ndarray) -> list[int]:
    """Make the student's selector from the whole table, then fit a copy as the analysis does."""
    X = pd.DataFrame(fold.X).add_prefix("marker_")
    selector = screen(X, pd.Series(fold.y), count)
    if not hasattr(selector, "fit"):
        raise Unreadable.instead_of("a transformer, with `fit` and `transform`", selector)
    if isinstance(selector, type):
        raise Unreadable(
            f"You return the class `{selector.__name__}` itself. Call it, to make a transformer."
        )
    for method, advice in (
        ("transform", "It must return the kept columns"),
        ("get_params", "Inherit from `BaseEstimator`"),
    ):
        if not hasattr(selector, method):
            raise Unreadable(f"Your `{type(selector).__name__}` has no method `{method}`. {advice}.")
    return kept_columns(selector, X, fold.y, fitted_on)


def _screenings(answer: object, fold: Fold) -> Json:
    screen, count = as_function(answer), SCREEN_COUNTS[0]
    return {
        "kept": [_kept_columns(screen, fold, each, fold.train) for each in SCREEN_COUNTS],
        "with false truth": _kept_columns(screen, fold.with_false_truth(), count, fold.train),
        "on other rows": _kept_columns(screen, fold, count, fold.validation),
    }


@task("The screening", cases=lambda rng: _fold(rng, 100, signal=1.5), probe=_screenings)
def refereed_screen(fold: Fold, seen: Json) -> str:
    for count, kept in zip(SCREEN_COUNTS, seen["kept"], strict=True):
        require(len(kept) == count, f"With `count={count}` you keep {len(kept)} of the columns of `X`.")
    kept = seen["kept"][0]
    require(
        kept == seen["with false truth"],
        "The columns that you keep change when only the truth of the validation rows changes.",
    )
    require(
        {0, 1, 2} <= set(kept),
        "You drop a column that tells the classes apart. It may be higher in either class.",
    )
    require(
        kept != seen["on other rows"],
        "You keep the same columns whichever rows the transformer is fitted on. "
        "Each fold needs its own choice.",
    )
    return "The choice is now made in `fit`, so each fold makes it from its own training rows."


def _visits_to_score(rng: np.random.Generator) -> Fold:
    """Rounded, because `followed_folds` knows a column by its ties. A patient's two visits lie apart."""
    fold = _fold(rng, 5, signal=1.2)
    order = rng.permutation(len(fold.y))
    is_scored = np.isin(order, fold.validation)
    sides = np.flatnonzero(~is_scored), np.flatnonzero(is_scored)
    return Fold(fold.X[order].round(2), fold.y[order], fold.patients[order], *sides)


def _score_runs(answer: object, fold: Fold) -> Json:
    def scores(run: Fold) -> list[float]:
        return as_numbers(as_function(answer)(*map(np.copy, run)), "one score for each validation row")

    with watched_fits() as fits:
        first = scores(fold)
    with watched_fits():
        seen = {"first": first, "again": scores(fold), "with false truth": scores(fold.with_false_truth())}
    # The judge names any other fault first, and such an answer may have mixed up the rows.
    is_valid = len(first) == len(fold.validation) and first == seen["again"] == seen["with false truth"]
    return {**seen, "folds": followed_folds(fits, fold.X) if is_valid else []}


@task("The model", cases=_visits_to_score, probe=_score_runs)
def refereed_scores(fold: Fold, seen: Json) -> str:
    scores, n_rows = seen["first"], len(fold.validation)
    require(len(scores) == n_rows, f"You return {len(scores)} scores for {n_rows} validation rows.")
    require(not set(scores) <= {0, 1}, "These are hard predictions. Average precision needs scores.")
    require(scores == seen["again"], "The same inputs give you different scores. Set every seed.")
    require(
        scores == seen["with false truth"],
        "Your scores change when only the truth of the validation rows changes, "
        "so those rows help to fit the model. Fit and stop on rows of `train` alone.",
    )
    require(seen["folds"], "No XGBoost model is fitted and then scores rows. Keep the author's model.")
    followed = seen["folds"][-1]
    judge_boosting(followed, fold.patients)
    require(
        followed["labels"] == fold.y[followed["fitted"]].tolist(), "Your trees do not learn their rows' `y`."
    )
    best = np.array([new_rows(followed).get(row, np.nan) for row in fold.validation])
    require(
        not np.allclose(scores, 1 - best, atol=1e-6), "These are the scores for class 0, not for class 1."
    )
    require(
        np.allclose(scores, best, atol=1e-6),
        "These are not the probabilities that your trees, up to their best round, give to the rows of "
        "`validation`, in that order.",
    )
    return "The number of trees is now chosen on training patients that were set aside, and on no one else."
