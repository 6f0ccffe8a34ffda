"""Boost until the metric on the stopping rows no longer improves.

The model is the same as with early stopping in XGBoost's own ``fit``, but this is faster on a small table.
"""

import copy
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
import xgboost as xgb
from numpy.typing import NDArray
from scipy.special import expit, softmax

from ..measures import Measure

MAXIMIZED = ("auc", "pre", "map", "ndcg")  # Prefixes of XGBoost's metrics to maximise, except "mape".
Side = tuple[Any, NDArray[Any]]  # The matrix and the target of the training rows, or of the stopping rows.


# XGBoost reads the features' names and types and the number of rows from C++ twice in each round. Each read
# hands Python's lock to another thread, which is slow. These two classes keep the values in Python.
class TrainingBooster(xgb.Booster):
    feature_names: Any = None
    feature_types: Any = None


class TrainingRows(xgb.DMatrix):
    feature_names: Any = None
    feature_types: Any = None

    def __init__(self, rows: Side, model: Any) -> None:
        self.n_rows = len(rows[1])
        names = "missing", "feature_types", "feature_weights", "enable_categorical"
        super().__init__(*rows, nthread=model.n_jobs, **{name: getattr(model, name) for name in names})
        vars(xgb.DMatrix)["feature_types"].fset(self, self.feature_types)  # C++ needs them for categories.

    def num_row(self) -> int:
        return self.n_rows


def check_can_stop(model: Any, patience: int) -> None:
    """Refuse a model with settings that `boost` does not support."""
    if type(model) not in (xgb.XGBClassifier, xgb.XGBRegressor):
        raise TypeError(
            f"EarlyStopped takes an XGBClassifier or XGBRegressor itself. It would not call the methods of "
            f"{type(model).__name__}. Give the same settings to one of those two."
        )
    extras = vars(model).get("kwargs", {})
    if model.booster in ("gblinear", "dart") or extras.get("rate_drop") or extras.get("one_drop"):
        raise ValueError(
            "EarlyStopped cannot return to the best round with gblinear or dart, because later rounds change "
            "the earlier ones. Use booster='gbtree' with no rate_drop, or tune n_estimators."
        )
    has_stopper = any(isinstance(callback, xgb.callback.EarlyStopping) for callback in model.callbacks or [])
    if has_stopper or model.early_stopping_rounds not in (None, 0, patience):
        raise ValueError(
            "The model has a stopping rule of its own. Remove its early_stopping_rounds or EarlyStopping "
            "callback, and use EarlyStopped(model, patience=..., min_delta=...)."
        )


def boost(model: Any, train: Side, stop: Side, labels: Any, patience: int, min_delta: float) -> xgb.Booster:
    """The trees up to the best round. For a classifier, class ``i`` of the rows is ``labels[i]``."""
    rows, stopping_rows = TrainingRows(train, model), TrainingRows(stop, model)
    booster: xgb.Booster = TrainingBooster(booster_settings(model, labels), [rows, stopping_rows])
    gradient = (lambda raw, _: model.objective(rows.get_label(), raw)) if callable(model.objective) else None
    watch = watcher(model, stopping_rows, train[1], labels)
    callbacks = copy.deepcopy(model.callbacks or [])
    log: Any = {"validation_0": {}}

    for callback in callbacks:
        booster = callback.before_training(booster)
    lowest, best_round, best_value = np.inf, 0, np.nan
    for this_round in range(model.get_num_boosting_rounds()):
        if any(callback.before_iteration(booster, this_round, log) for callback in callbacks):
            break
        booster.update(rows, this_round, gradient)
        name, value, sign = watch(booster)
        log["validation_0"].setdefault(name, []).append(value)
        if sign * value < lowest - min_delta:
            lowest, best_round, best_value = sign * value, this_round, value
        is_ended = any(callback.after_iteration(booster, this_round, log) for callback in callbacks)
        if is_ended or this_round - best_round >= patience:
            break
    for callback in callbacks:
        booster = callback.after_training(booster)
    if not np.isfinite(best_value):
        raise ValueError(
            "eval_metric is undefined on the stopping rows, which probably hold only one class. "
            "Leave it at its default, or raise fraction."
        )
    booster = booster[: best_round + 1]  # A slice is an ordinary Booster.
    booster.feature_names, booster.feature_types = rows.feature_names, rows.feature_types
    booster.set_attr(best_iteration=str(best_round), best_score=str(best_value))
    return booster


def booster_settings(model: Any, labels: Any) -> dict[str, Any]:
    """The model's settings as its booster takes them."""
    settings = {name: getattr(model, name) for name in setting_names(labels is not None)}
    settings |= vars(model).get("kwargs", {})
    if not isinstance(model.random_state, int | None):
        settings["random_state"] = model.get_params()["random_state"]  # Draws a seed from a generator.
    if labels is not None and (len(labels) > 2 or model.objective == "multi:softmax"):
        settings |= {"objective": "multi:softprob", "num_class": len(labels)}
    elif callable(model.objective):
        settings["objective"] = None if labels is None else "binary:logistic"
    settings["eval_metric"] = [metric for metric in metrics_of(model) if isinstance(metric, str)] or None
    return {name: value for name, value in settings.items() if value is not None}


@cache
def setting_names(has_classes: bool) -> list[str]:
    """The names of the model's settings. They are cached, because reading them is slow."""
    return list((xgb.XGBClassifier if has_classes else xgb.XGBRegressor)().get_xgb_params())


def metrics_of(model: Any) -> list[Any]:
    """`eval_metric` as a list."""
    return list(model.eval_metric) if isinstance(model.eval_metric, list | tuple) else [model.eval_metric]


def watcher(model: Any, rows: xgb.DMatrix, train_y: NDArray[Any], labels: Any) -> Callable[..., Any]:
    """A function that gives the stopping metric's name and value, and the sign that makes it a loss."""

    def built_in(booster: xgb.Booster) -> tuple[str, float, int]:
        name, _, value = booster.eval_set([(rows, "stop")]).rpartition("\tstop-")[2].rpartition(":")
        return name, float(value), -1 if name.startswith(MAXIMIZED) and name != "mape" else 1

    metric, is_raw = next(filter(callable, metrics_of(model)[::-1]), None), callable(model.objective)
    if metric is None:
        return built_in
    if isinstance(metric, Measure):
        name, is_gain = metric.name, not metric.minimize
        metric = as_metric(metric, labels, is_raw or model.objective == "binary:logitraw")
    else:
        name = getattr(metric, "__name__", "metric")
        is_gain = rewards_good_predictions(metric, train_y, labels)
    truth, sign = rows.get_label(), -1 if is_gain else 1
    return lambda booster: (name, metric(truth, booster.predict(rows, output_margin=is_raw)), sign)


def as_metric(measure: Measure, labels: Any, gets_margins: bool) -> Callable[..., float]:
    """Wrap a measure for XGBoost, converting its codes and outputs to the inputs that the measure needs."""

    def metric(codes: NDArray[Any], output: NDArray[Any]) -> float:
        if labels is None:
            return measure(codes, output)
        if gets_margins:
            output = softmax(output, axis=1) if output.ndim == 2 else expit(output)
        chances = output if output.ndim == 2 else np.column_stack([1 - output, output])
        if measure.needs == "response":
            return measure(labels[codes.astype(int)], labels[chances.argmax(axis=1)], labels[-1])
        return measure(codes.astype(int), chances[:, 1] if len(labels) == 2 else chances)

    return metric


def rewards_good_predictions(metric: Callable[..., Any], y: NDArray[Any], labels: Any) -> bool:
    """Find a metric's direction by trying it. XGBoost would guess it from the function's name."""
    if labels is None:
        good, bad = y.astype(float), np.where(y > y.mean(), y.min(), y.max()).astype(float)
    else:
        good = 0.9 * np.eye(len(labels))[y] + 0.1 / len(labels)
        good, bad = (good[:, 1], good[:, 0]) if len(labels) == 2 else (good, np.roll(good, 1, axis=1))
    if not abs(gain := metric(y, good) - metric(y, bad)) > 0:
        raise ValueError("eval_metric does not tell right predictions from wrong. Choose another metric.")
    return bool(gain > 0)
