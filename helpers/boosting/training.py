"""Boost until the stopping rows no longer improve.

This calls ``xgboost.train`` as XGBoost's own estimators do. Their ``fit`` takes half as long again on a
small table, and gains nothing from a second thread.
"""

import copy
from collections.abc import Callable
from typing import Any

import numpy as np
import xgboost as xgb
from numpy.typing import NDArray
from scipy.special import expit, softmax

from ..measures import Measure

Rows = tuple[Any, NDArray[Any]]


def check_can_stop(model: Any, patience: int) -> None:
    """Refuse the models whose settings `boost` could not honour."""
    if type(model) not in (xgb.XGBClassifier, xgb.XGBRegressor):
        raise TypeError(
            f"EarlyStopped takes an XGBClassifier or XGBRegressor itself. It would not call the methods of "
            f"{type(model).__name__}. Give the same settings to one of those two."
        )
    extras = vars(model).get("kwargs", {})
    if model.booster in ("gblinear", "dart") or extras.get("rate_drop") or extras.get("one_drop"):
        raise ValueError(
            "EarlyStopped needs trees that later rounds leave as they are, so gblinear and dart cannot go "
            "back to their best round. Use booster='gbtree' with no rate_drop, or tune n_estimators."
        )
    has_stopper = any(isinstance(callback, xgb.callback.EarlyStopping) for callback in model.callbacks or [])
    if has_stopper or model.early_stopping_rounds not in (None, 0, patience):
        raise ValueError(
            "The model has a stopping rule of its own. Remove its early_stopping_rounds or EarlyStopping "
            "callback, and use EarlyStopped(model, patience=..., min_delta=...)."
        )


def boost(model: Any, train: Rows, stop: Rows, labels: Any, patience: int, min_delta: float) -> xgb.Booster:
    """The trees up to the best round. For a classifier, class ``i`` of the rows is ``labels[i]``."""
    params = model.get_xgb_params()
    if labels is not None and (len(labels) > 2 or model.objective == "multi:softmax"):
        params |= {"objective": "multi:softprob", "num_class": len(labels)}
    elif labels is not None and callable(model.objective):
        params["objective"] = "binary:logistic"
    metrics = model.eval_metric if isinstance(model.eval_metric, list | tuple) else [model.eval_metric]
    params["eval_metric"] = [metric for metric in metrics if isinstance(metric, str)] or None

    watched, maximize = next(filter(callable, metrics[::-1]), None), None
    if isinstance(watched, Measure):
        gets_margins = callable(model.objective) or model.objective == "binary:logitraw"
        maximize, watched = not watched.minimize, as_metric(watched, labels, gets_margins)
    elif watched is not None:
        maximize = rewards_good_predictions(watched, train[1], labels)

    how = {name: getattr(model, name) for name in ("missing", "feature_types", "enable_categorical")}
    stopper = xgb.callback.EarlyStopping(
        rounds=patience, min_delta=min_delta, maximize=maximize, save_best=True
    )
    booster = xgb.train(
        {name: value for name, value in params.items() if value is not None},
        xgb.DMatrix(*train, nthread=model.n_jobs, feature_weights=model.feature_weights, **how),
        model.get_num_boosting_rounds(),
        evals=[(xgb.DMatrix(*stop, nthread=model.n_jobs, **how), "validation_0")],
        obj=(lambda raw, rows: model.objective(rows.get_label(), raw)) if callable(model.objective) else None,
        custom_metric=watched and (lambda output, rows: ("watched", watched(rows.get_label(), output))),
        callbacks=[*copy.deepcopy(model.callbacks or []), stopper],
        verbose_eval=False,
    )
    if not np.isfinite(booster.best_score):
        raise ValueError(
            "eval_metric is undefined on the stopping rows, which probably hold only one class. "
            "Leave it at its default, or raise fraction."
        )
    return booster


def as_metric(measure: Measure, labels: Any, gets_margins: bool) -> Callable[..., float]:
    """A measure as a function of XGBoost's codes and outputs. It still gets what `Measure` promises it."""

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
        raise ValueError("eval_metric does not tell right predictions from wrong, so it cannot stop a fit.")
    return bool(gain > 0)
