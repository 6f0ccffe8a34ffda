"""Checks of lesson 3, tasks 4 and 5: scoring and tuning a model with the new measure."""

import inspect
from collections.abc import Mapping
from functools import cache
from typing import Any, Self
from unittest.mock import patch

import numpy as np
import pandas as pd
from sklearn.dummy import DummyRegressor
from sklearn.ensemble import RandomForestRegressor
from sklearn.model_selection import GridSearchCV
from sklearn.utils import check_array

from helpers import Measure
from helpers.checks import (
    ROUNDING,
    Json,
    Unreadable,
    as_function,
    as_number,
    as_parts,
    equals_if_rounded,
    refuse_known_mistakes,
    require,
    require_close,
    task,
)
from helpers.datasets import load_mtcars
from helpers.lessons.custom_measures.prepared import ready_loss

N_TRAIN, N_TEST = 21, 11

Cars = list[tuple[pd.DataFrame, pd.Series]]
Search = tuple[dict[str, list[float]], pd.DataFrame, pd.Series, list[tuple[np.ndarray, np.ndarray]]]

_mtcars = cache(load_mtcars)


def _new_cars(rng: np.random.Generator) -> Cars:
    """The cars with new targets, whose errors fall on both sides of 1. The first column tells them apart."""
    X = _mtcars().drop(columns=["model", "mpg"])
    X = X.assign(disp=X["disp"] + np.arange(len(X)) / 100)[["disp", *X.columns.drop("disp")]]
    return [(X.copy(), pd.Series(rng.normal(20, 0.8, len(X)), name="mpg")) for _ in range(2)]


def _watched_run(answer: object, X: pd.DataFrame, y: pd.Series) -> Json:
    fitted: list[float] = []
    predicted: dict[float, float] = {}

    # Defined here, so that clones of the forest keep the same notes.
    class WatchedForest(RandomForestRegressor):
        def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
            fitted[:] = np.asarray(X)[:, 0]
            predicted.clear()
            return super().fit(X, y, sample_weight)

        def predict(self, X: Any) -> np.ndarray:
            values = super().predict(X)
            predicted.update(zip(np.asarray(X)[:, 0], values, strict=True))
            return values

    loss = as_number(as_function(answer)(WatchedForest(n_estimators=3, random_state=0), X, y))
    return {"fitted": fitted, "predicted": list(predicted), "values": list(predicted.values()), "loss": loss}


@task(
    "Score a forest on new cars",
    cases=_new_cars,
    probe=lambda answer, cases: [_watched_run(answer, X, y) for X, y in cases],
)
def loss_on_new_cars(cases: Cars, seen: Json) -> str:
    for (X, y), run in zip(cases, seen, strict=True):
        require(run["fitted"], "The check's own forest was never fitted. Use the argument `forest`.")
        require(run["predicted"], "You fit the forest, but do not use it to predict.")
        train, predicted = (pd.Index(X["disp"]).get_indexer(run[cars]) for cars in ("fitted", "predicted"))
        require(min(*train, *predicted) >= 0, "Give the forest rows of `X` as they are, with all columns.")
        require(len(train) == N_TRAIN, f"You train on {len(train)} cars, and the task asks for {N_TRAIN}.")
        is_new = ~np.isin(predicted, train)
        require(is_new.any(), "You score the forest on the cars that it was trained on.")
        require(is_new.sum() == N_TEST, f"You predict {is_new.sum()} of the {N_TEST} other cars.")
        require(np.ptp(train) >= N_TRAIN, "You split the table in its own order. Choose the cars at random.")
        truth, prediction = y.to_numpy()[predicted], np.array(run["values"])
        if np.isclose(run["loss"], ready_loss(truth[is_new], prediction[is_new]), atol=ROUNDING):
            continue
        error = truth - prediction
        mistakes = {
            "Your loss includes the cars that the forest was trained on.": ready_loss(truth, prediction),
            "This is R², which a regressor's own `score` gives.": 1 - np.mean(error**2) / truth.var(),
            "This is the mean squared error, not the larger error.": np.mean(error**2),
            "Your loss is negative, as a scorer's is. Multiply it by -1.": -ready_loss(truth, prediction),
        }
        refuse_known_mistakes(run["loss"], mistakes)
        right = ready_loss(truth[is_new], prediction[is_new])
        require_close(run["loss"], right, "The split is right, but your larger error of those predictions")
    return "With only 11 cars, another seed can give a very different result."


def _searches(rng: np.random.Generator) -> list[Search]:
    """Constant predictions for a skewed target, on which the larger error and MSE choose differently."""
    searches = []
    for base in (rng.integers(10, 20), rng.integers(25, 35)):
        y = pd.Series(base + np.tile([0, 0, 0, 0, 0.9], 6) + rng.uniform(0, 0.02, 30))
        # One far-off row makes the folds' losses depend on how the rows are cut.
        y.iloc[rng.integers(30)] += 1.5
        fold = rng.permutation(np.repeat([0, 1, 2], [7, 10, 13]))
        folds = [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in range(3)]
        grid = {"constant": (base + rng.permutation([0.02, 0.25, 3.0, -1.0])).tolist()}
        searches.append((grid, pd.DataFrame({"x": rng.normal(size=30)}), y, folds))
    return searches


class ConstantModel(DummyRegressor):
    """Like a real model, it refuses an `X` that is no table."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        return super().fit(check_array(X), y, sample_weight)


_plain_fit = GridSearchCV.fit


def _fit_with_scorer(search: GridSearchCV, *args: Any, **kwargs: Any) -> GridSearchCV:
    scoring = search.scoring
    if isinstance(scoring, Measure) or (inspect.isfunction(scoring) and scoring.__code__.co_argcount == 2):
        raise Unreadable(
            "`scoring` takes a scorer, not a measure or its function. Call the measure's `scorer()`, "
            "or use `make_scorer`."
        )
    return _plain_fit(search, *args, **kwargs)


def _winner(answer: object, search: Search) -> Json:
    with patch.object(GridSearchCV, "fit", _fit_with_scorer):
        result = as_function(answer)(ConstantModel(strategy="constant", constant=0.0), *search)
    settings, loss = as_parts(result, 2, "a pair: the dict of the best settings, then their loss")
    if not isinstance(settings, Mapping):
        raise Unreadable.instead_of("the dict of the best settings as the first of the pair", settings)
    return [settings, as_number(loss)]


def _winners(answer: object, searches: list[Search]) -> Json:
    return [_winner(answer, search) for search in searches]


@task("Tune by the larger error", cases=_searches, probe=_winners)
def tune_by_larger_error(searches: list[Search], seen: Json) -> str:
    for (grid, _, y, folds), (settings, loss) in zip(searches, seen, strict=True):
        losses = {
            constant: np.mean([ready_loss(y.iloc[test], constant) for _, test in folds])
            for constant in grid["constant"]
        }
        require(settings.get("constant") in losses, "Your settings do not come from the given `grid`.")
        require(not np.isnan(loss), "Your loss is NaN, so the search could score no setting.")
        own = losses[settings["constant"]]
        require(own < max(losses.values()), "You select the worst setting. A search keeps the highest score.")
        require(
            own == min(losses.values()),
            f"You select {settings}, but another setting is better by the larger error. Is that your "
            "`scoring`? If you have changed its function since, run the cells that use it again.",
        )
        require(loss >= 0, "The setting is right, but its loss is negative. Multiply it by -1.")
        if not equals_if_rounded(loss, own):
            require_close(loss, own, "The setting is right, but its mean loss over the given `folds`")
    return "The loss is negated twice: once for the search, and once more for your reader."
