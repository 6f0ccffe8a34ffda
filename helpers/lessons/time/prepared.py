"""The days, the model and the experiments of lesson 10."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.metrics import mean_absolute_error
from xgboost import XGBRegressor

from helpers import EarlyStopped, Folds, evaluate, load_bike_rentals

CALENDAR = ["day", "season", "year", "month", "holiday", "weekday", "working_day"]
WEATHER = ["weather", "temperature", "feels_like", "humidity", "wind"]
PARTS_OF_TARGET = ["casual", "registered"]
FEATURES = CALENDAR + WEATHER
TODAY = "2012-06-30"


def past_and_future() -> tuple[pd.DataFrame, pd.DataFrame]:
    """The days up to the end of June 2012, and the half-year after them."""
    days = load_bike_rentals()
    is_past = days["date"] <= TODAY
    return days[is_past].copy(), days[~is_past].copy()


def rental_model(n_trees: int = 150) -> XGBRegressor:
    """Boosted trees of depth 3."""
    return XGBRegressor(n_estimators=n_trees, max_depth=3, learning_rate=0.08, n_jobs=1)


def fold_errors(model: Any, X: pd.DataFrame, y: pd.Series, folds: Folds) -> pd.Series:
    """The mean absolute error of each fold."""
    return evaluate(model, X, y, folds, n_jobs=1, progress=False).scores("mae")["mae"]


def mean_error(model: Any, X: pd.DataFrame, y: pd.Series, folds: Folds) -> int:
    """The mean absolute error over all folds, in whole rentals."""
    return round(fold_errors(model, X, y, folds).mean())


def error_of_repeating(values: np.ndarray, splits: Iterable[Any], position: int = -1) -> float:
    """The mean error of repeating one training value. By default that is the last one."""
    return float(np.mean([np.abs(values[test] - values[train[position]]).mean() for train, test in splits]))


def baseline_errors(model: Any, X: pd.DataFrame, y: pd.Series, folds: Folds) -> pd.DataFrame:
    """The model's error beside that of the last known value."""
    baseline = round(error_of_repeating(y.to_numpy(), folds))
    return _error_table({"the last known value": baseline, "the model": mean_error(model, X, y, folds)})


def errors_by_lead(model: Any, X: pd.DataFrame, y: pd.Series, folds: Folds) -> pd.DataFrame:
    """The error without the mean of three recent days, and with that mean ending on different days."""
    tables = {"no recent mean": X}
    for lead, end in ((0, "on the day itself"), (1, "1 day before"), (7, "7 days before")):
        tables[f"mean that ends {end}"] = X.assign(recent=y.rolling(3).mean().shift(lead))
    return _error_table({name: mean_error(model, table, y, folds) for name, table in tables.items()})


def errors_by_columns(model: Any, days: pd.DataFrame, folds: Folds) -> pd.DataFrame:
    """The error with the columns that are known in advance, and with those that are not."""
    columns = {
        "only what is known in advance": CALENDAR,
        "with the observed weather": FEATURES,
        "with casual and registered too": FEATURES + PARTS_OF_TARGET,
    }
    errors = {
        name: mean_error(model, days[chosen], days["rentals"], folds) for name, chosen in columns.items()
    }
    return _error_table(errors)


def fit_with_rounds(model: Any, X: pd.DataFrame, y: pd.Series, n_rounds: int) -> Any:
    """A copy of the model with this many trees, fitted on all the rows."""
    return clone(model).set_params(n_estimators=n_rounds).fit(X, y)


def refitted_error(model: Any, X: pd.DataFrame, y: pd.Series, folds: Folds) -> int:
    """The error if each fold stops on its latest rows, and then fits again on all its training rows."""
    stopped = evaluate(EarlyStopped(model), X, y, folds, keep_models=True, n_jobs=1, progress=False)
    errors = []
    for (train, test), first_fit in zip(folds, stopped.models, strict=True):
        refitted = fit_with_rounds(model, X.iloc[train], y.iloc[train], first_fit.best_iteration_ + 1)
        errors.append(mean_absolute_error(y.iloc[test], refitted.predict(X.iloc[test])))
    return round(float(np.mean(errors)))


def period_table(days: pd.DataFrame, splits: Iterable[Any]) -> pd.DataFrame:
    """The first and the last date on each side of every split."""
    dates = days["date"].dt.strftime("%Y-%m-%d")
    sides = [(dates.iloc[list(train)], dates.iloc[list(test)]) for train, test in splits]
    rows = [(train.min(), train.max(), test.min(), test.max()) for train, test in sides]
    columns = ["trains from", "trains to", "scores from", "scores to"]
    return pd.DataFrame(rows, columns=columns, index=pd.RangeIndex(1, len(rows) + 1, name="split"))


def _error_table(errors: dict[str, int]) -> pd.DataFrame:
    return pd.Series(errors).to_frame("MAE")
