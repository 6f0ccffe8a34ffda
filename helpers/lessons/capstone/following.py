"""For tasks 5 and 7: follow the rows of a table into an answer's XGBoost models, and judge their jobs."""

from collections.abc import Iterator
from functools import cache

import numpy as np
import xgboost as xgb

from helpers.checks import Json, NotYet, Unreadable, require
from helpers.lessons.watching import Fit, watched_fits

PATIENCE, MOST_ROUNDS, MEASURE = 10, 200, "aucpr"


def followed_folds(fits: list[Fit], table: np.ndarray) -> Json:
    """For each fold, the positions in ``table`` of its columns and of the rows that did each job."""
    columns = {_ties(column): at for at, column in enumerate(table.T)}
    return [_followed(first, last, table, columns) for first, last in _folds(fits)]


def _folds(fits: list[Fit]) -> Iterator[tuple[Fit, Fit]]:
    """The model that stops and the model that scores. They differ if an answer fits again on all rows."""
    for at, fit in enumerate(fits):
        if fit.scored:
            is_refit = fit.stopping_rows is None and at and not fits[at - 1].scored
            yield fits[at - 1] if is_refit else fit, fit


def _ties(column: np.ndarray) -> bytes:
    """How often each value occurs, from low to high. Scaling or a logarithm does not change that."""
    return np.unique(column, return_counts=True)[1].tobytes()


def _ranks(rows: np.ndarray) -> list[bytes]:
    ranks = np.column_stack([np.unique(column, return_inverse=True)[1] for column in rows.T])
    return [row.tobytes() for row in ranks]


def _followed(first: Fit, last: Fit, table: np.ndarray, columns: dict[bytes, int]) -> Json:
    stopping = first.rows[:0] if first.stopping_rows is None else first.stopping_rows
    jobs = {"fitted": first.rows, "stopping": stopping, "last": last.rows, "scored": np.vstack(last.scored)}
    rows = np.vstack(list(jobs.values()))
    distinct = np.unique(rows, axis=0)
    if len(distinct) != len(table):
        raise Unreadable(
            f"In one fold, your trees are fitted, stopped and scored on {len(distinct)} different rows in "
            f"all, with {rows.shape[1]} features. The table that was passed in has {len(table)} rows."
        )
    used = [columns.get(_ties(column), -1) for column in distinct.T]
    if -1 in used:
        raise Unreadable("Your trees get a feature that is not a column of the table that was passed in.")
    position = {ranks: at for at, ranks in enumerate(_ranks(table[:, used]))}
    parts = np.split(
        [position[ranks] for ranks in _ranks(rows)], np.cumsum([len(job) for job in jobs.values()])
    )
    best = int(np.argmax(first.values)) if first.values else first.rounds - 1
    trees = (0, min(best + 1, last.rounds))
    return {
        **dict(zip(jobs, parts, strict=False)),
        "columns": used,
        "labels": first.labels,
        "scores": last.booster.inplace_predict(
            jobs["scored"], iteration_range=trees, validate_features=False
        ),
        "measure": first.measure,
        "rounds": first.rounds,
        "waited": first.rounds - 1 - best,
        "other settings": [name for name, value in _tree_settings(last).items() if value != _authors()[name]],
    }


def _tree_settings(fit: Fit) -> dict[str, str]:
    return fit.settings["gradient_booster"]["tree_train_param"]


@cache
def _authors() -> dict[str, str]:
    """The settings of the author's trees, as this version of XGBoost writes them down."""
    with watched_fits() as fits:
        xgb.XGBClassifier(n_estimators=1, max_depth=3).fit([[0], [1]], [0, 1])
    return _tree_settings(fits[0])


def new_rows(fold: Json) -> dict[int, float]:
    """The scores, by position, of the rows that were neither fitted nor stopped on."""
    seen = {*fold["fitted"], *fold["stopping"], *fold["last"]}
    return {row: score for row, score in zip(fold["scored"], fold["scores"], strict=True) if row not in seen}


def judge_boosting(fold: Json, patients: np.ndarray) -> None:
    """Require the author's model, stopped on patients who neither grow the trees nor are scored."""
    fitted, stopping = fold["fitted"], fold["stopping"]
    require(stopping, "Your model has no stopping rows, so it does not stop early.")
    require(
        not set(stopping) & set(fold["scored"]) or new_rows(fold),
        "Your model stops on the rows that it scores. Take the stopping rows out of the training rows.",
    )
    require(new_rows(fold), "Your model scores only rows that it was fitted on.")
    require(
        not set(fitted) & set(stopping),
        "Your trees are also fitted on their stopping rows, which then cannot show when they overfit.",
    )
    for patient in np.intersect1d(patients[fitted], patients[stopping])[:1]:
        raise NotYet(
            f"Patient {patient} has visits among both the fitted rows and the stopping rows. "
            "Stop on patients whom the trees have not seen."
        )
    require(
        len(fitted) >= len(stopping),
        f"Your trees grow on {len(fitted)} rows and stop on {len(stopping)}. Give them the larger part.",
    )
    for name in fold["other settings"][:1]:
        raise NotYet(f"Your trees have another `{name}` than the author's. Keep the settings in `BOOSTING`.")
    require(
        fold["measure"] == MEASURE,
        f"Your model stops on `{fold['measure']}`. The settings in `BOOSTING` say `{MEASURE}`.",
    )
    require(
        fold["waited"] == PATIENCE or (fold["rounds"] == MOST_ROUNDS and fold["waited"] < PATIENCE),
        f"Your model ended {fold['waited']} rounds after its best one. The task asks for a patience of 10.",
    )
