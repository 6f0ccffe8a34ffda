"""The checks of lesson 10 on baselines, features and early stopping."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.exceptions import NotFittedError

from helpers import EarlyStopped
from helpers.checks import (
    ROUNDING,
    Json,
    NotYet,
    Unreadable,
    as_function,
    as_labels,
    as_numbers,
    number_for_each_case,
    refuse_known_mistakes,
    require,
    require_close,
    task,
)
from helpers.checks.feedback import quoted
from helpers.lessons.time.prepared import (
    CALENDAR,
    PARTS_OF_TARGET,
    WEATHER,
    error_of_repeating,
    fit_with_rounds,
    rental_model,
)

Histories = list[tuple[np.ndarray, list[tuple[np.ndarray, np.ndarray]]]]
Windows = list[tuple[pd.Series, int, int]]
Trends = list[tuple[pd.DataFrame, pd.Series]]

MOST_TREES = 80


def _histories(rng: np.random.Generator) -> Histories:
    """The second has a gap, so its last known value is not the one just before the block."""
    cases = []
    for starts, gap in (((8, 12, 16), 0), ((12, 16), 2)):
        values = 20 * np.arange(20) + rng.uniform(100, 900, 20)
        # Every block lies on both sides of the last known value, so that the errors have both signs.
        values[list(starts)], values[np.add(starts, 1)] = rng.uniform(0, 50), rng.uniform(1500, 2000)
        cases.append((values, [(np.arange(start - gap), np.arange(start, start + 4)) for start in starts]))
    return cases


@task(
    "The error of the last known value",
    cases=_histories,
    probe=number_for_each_case,
    by_hand=("error_of_repeating",),
)
def last_value_error(cases: Histories, seen: Json) -> str:
    for (values, splits), got in zip(cases, seen, strict=True):
        right = error_of_repeating(values, splits)
        if np.isclose(got, right, atol=ROUNDING):
            continue
        errors = np.array([values[test] - values[train[-1]] for train, test in splits])
        mistakes = {
            "Your errors keep their signs, so they cancel. Use absolute values.": errors.mean(),
            "Your errors keep their signs, so they cancel. Take absolute values.": -errors.mean(),
            "This is the error of the first split alone. Take the mean over all.": np.abs(errors[0]).mean(),
            "This is the error of the last split alone. Take the mean over all.": np.abs(errors[-1]).mean(),
            "This is the sum of the splits' errors. Return their mean.": right * len(splits),
            "You repeat the first training value. Repeat the last.": error_of_repeating(values, splits, 0),
            "You predict the mean of the training values. Predict the last one.": np.mean(
                [np.abs(values[test] - values[train].mean()) for train, test in splits]
            ),
            "You predict each day by the day before it. Inside a block, that day is not known yet.": np.mean(
                [np.abs(values[test] - values[test - 1]) for _, test in splits]
            ),
            "You repeat the value just before the block. That is not always the last training row.": (
                np.mean([np.abs(values[test] - values[test[0] - 1]) for _, test in splits])
            ),
        }
        refuse_known_mistakes(got, mistakes, ROUNDING)
        require_close(
            got, right, f"On {len(splits)} splits of {len(values)} values, your mean absolute error"
        )
    return "A forecast is only worth its cost if it beats this rule, which needs no model at all."


def _windows(rng: np.random.Generator) -> Windows:
    return [(pd.Series(rng.uniform(100, 900, 16)), window, lead) for window, lead in ((3, 1), (4, 2), (2, 5))]


def _features(answer: object, cases: Windows) -> Json:
    return [as_numbers(as_function(answer)(*case), "a Series with one number a day") for case in cases]


@task("A feature that cannot see the future", cases=_windows, probe=_features)
def recent_mean(cases: Windows, seen: Json) -> str:
    for (values, window, lead), got in zip(cases, seen, strict=True):
        inputs, means = f"With `window={window}` and `lead={lead}`,", values.rolling(window).mean()
        require(
            len(got) == len(values),
            f"You return {len(got)} values for {len(values)} days. Keep every day, with NaN where needed.",
        )
        right = means.shift(lead)
        if np.allclose(got, right, atol=ROUNDING, equal_nan=True):
            continue
        # A shift into the future leaves other NaNs if it comes before the mean than if it comes after it.
        mistakes = [
            (f"your mean ends {_when(other)}. It should end {_when(lead)}.", result)
            for other in range(-6, 8)
            for result in (means.shift(other), values.shift(other).rolling(window).mean())
        ]
        mistakes += [
            ("you return the sum of the days. Return their mean.", right * window),
            ("you return a single day's value, and not a mean.", values.shift(lead)),
            ("you have swapped `window` and `lead`.", values.rolling(lead).mean().shift(window)),
        ]
        for mistake, result in mistakes:
            require(not np.allclose(got, result, equal_nan=True), f"{inputs} {mistake}")
        n_missing = window + lead - 1
        require_close(
            np.r_[np.zeros(n_missing), got[n_missing:]], right.fillna(0), f"{inputs} your mean", ROUNDING
        )
        raise NotYet(f"{inputs} the first {n_missing} days have too few days before them. Leave them NaN.")
    return "Each day's feature now uses only counts that were known when its forecast was made."


def _when(lead: int) -> str:
    if lead == 0:
        return "on the predicted day itself"
    return f"{abs(lead)} day{'s' * (abs(lead) > 1)} {'before' if lead > 0 else 'after'} the predicted day"


def _names(answer: object, _: None) -> Json:
    return [str(name) for name in as_labels(answer, "a list of column names")]


@task("What is known a week before?", probe=_names)
def known_in_advance(_: None, names: Json) -> str:
    unknown = [
        name for name in names if name not in ["date", *CALENDAR, *WEATHER, *PARTS_OF_TARGET, "rentals"]
    ]
    if unknown:
        raise NotYet(f"`past` has no column `{unknown[0]}`.")
    require("rentals" not in names, "`rentals` is the target. If you knew it, you would need no forecast.")
    for columns, reason in (
        (
            PARTS_OF_TARGET,
            "The two kinds of rentals are counted on the day itself, and add up to the target.",
        ),
        (WEATHER, "The table has the weather that was observed. A week before, you have only a forecast."),
    ):
        if listed := [name for name in names if name in columns]:
            raise NotYet(f"You list {quoted(listed)}. {reason}")
    n_missing = len(set(CALENDAR) - set(names))
    require(
        not n_missing,
        f"Your list lacks {n_missing} of the features that are known in advance. Think of a calendar.",
    )
    return "Forward folds keep later rows out. Only you can keep out the columns that are known too late."


def _trends(rng: np.random.Generator) -> Trends:
    """Rising series whose latest rows fall back, so that they stop a fit much earlier than random rows do."""
    cases = []
    for n_rows in (60, 90):
        day = np.arange(n_rows)
        rentals = np.where(day < 0.8 * n_rows, day, 0.6 * n_rows) + rng.normal(0, 0.5, n_rows)
        cases.append((pd.DataFrame({"day": day}), pd.Series(rentals, name="rentals")))
    return cases


def _predictions(answer: object, cases: Trends) -> Json:
    predictions = []
    for X, y in cases:
        model = rental_model(MOST_TREES)
        fitted: Any = as_function(answer)(model, X, y)
        if not hasattr(fitted, "predict"):
            raise Unreadable.instead_of("a fitted model", fitted)
        if fitted is model:
            raise Unreadable(
                "You return `model` itself. Return a fitted copy, and start from `clone(model)`."
            )
        try:
            predictions.append(as_numbers(fitted.predict(X)))
        except NotFittedError:
            raise Unreadable("The model that you return is not fitted. Fit it on all the rows.") from None
    return predictions


@task("Stop on the latest days, then refit", cases=_trends, probe=_predictions)
def stop_and_refit(cases: Trends, seen: Json) -> str:
    model = rental_model(MOST_TREES)
    for (X, y), got in zip(cases, seen, strict=True):
        stopped = EarlyStopped(model, latest=True).fit(X, y)
        n_rounds = stopped.best_iteration_ + 1
        right = fit_with_rounds(model, X, y, n_rounds).predict(X)
        if np.allclose(got, right, atol=1e-4):
            continue
        at_random = EarlyStopped(model).fit(X, y)
        wrong_rounds = {
            "Your model has one tree too few. `best_iteration_` counts from 0.": n_rounds - 1,
            f"Your model has all {MOST_TREES} trees, but the latest rows choose {n_rounds}.": MOST_TREES,
            "Your number of trees comes from random stopping rows. Stop on the latest rows.": (
                at_random.best_iteration_ + 1
            ),
        }
        mistakes = {text: fit_with_rounds(model, X, y, count) for text, count in wrong_rounds.items()}
        mistakes["Your model has never learned from the latest rows. Fit again, on all rows."] = stopped
        mistakes["Your model stopped on random rows, and was not fitted again on all rows."] = at_random
        refuse_known_mistakes(got, {text: wrong.predict(X) for text, wrong in mistakes.items()}, 1e-4)
        raise NotYet(
            f"On the check's {len(y)} rows, the latest rows choose {n_rounds} trees. Your predictions differ "
            "from those of `model` with that many trees and its other settings unchanged, fitted on all rows."
        )
    return "The latest days first choose the number of trees, and then the model is fitted on them too."
