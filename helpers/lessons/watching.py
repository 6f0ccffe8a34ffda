"""Watch XGBoost while an answer runs, to see what a result does not show: which rows did which job."""

import json
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import wraps
from typing import Any
from unittest.mock import patch

import joblib
import numpy as np
import xgboost as xgb


@dataclass
class Fit:
    """One boosted model: its rows, the rows and the measure that it stopped on, and the tables it scored."""

    booster: xgb.Booster
    rows: np.ndarray
    labels: np.ndarray
    settings: dict[str, Any]
    rounds: int = 0
    stopping_rows: np.ndarray | None = None
    measure: str = ""
    values: list[float] = field(default_factory=list)
    scored: list[np.ndarray] = field(default_factory=list)


@contextmanager
def watched_fits() -> Iterator[list[Fit]]:
    """Collect every model that XGBoost fits, through any of its interfaces."""
    fits: list[Fit] = []

    def made(_: None, matrix: xgb.DMatrix, data: Any, *__: Any, **___: Any) -> None:
        vars(matrix)["watched_rows"] = data

    def updated(_: None, booster: xgb.Booster, dtrain: xgb.DMatrix, *__: Any, **___: Any) -> None:
        if not fits or fits[-1].booster is not booster:
            settings = json.loads(booster.save_config())["learner"]
            fits.append(Fit(booster, _rows(dtrain), dtrain.get_label(), settings))
        fits[-1].rounds += 1

    def evaluated(report: str, booster: xgb.Booster, evals: Any, *_: Any, **__: Any) -> None:
        # A report ends with the set and the measure that decide, as in "validation_0-logloss:0.52".
        if evals and fits:
            name, _colon, value = report.rpartition(":")
            fits[-1].measure = name.rpartition("-")[2]
            fits[-1].values.append(float(value))
            if fits[-1].stopping_rows is None:
                fits[-1].stopping_rows = _rows(evals[-1][0])

    def predicted(_: Any, booster: xgb.Booster, data: Any, *__: Any, **___: Any) -> None:
        if fits:
            fits[-1].scored.append(_rows(data))

    listeners: list[tuple[type, str, Callable[..., None]]] = [
        (xgb.DMatrix, "__init__", made),
        (xgb.QuantileDMatrix, "__init__", made),
        (xgb.Booster, "update", updated),
        (xgb.Booster, "eval_set", evaluated),
        (xgb.Booster, "predict", predicted),
        (xgb.Booster, "inplace_predict", predicted),
    ]
    # Fits in other processes could not be seen, and threads only slow down fits as small as these.
    with ExitStack() as stack, joblib.parallel_config("sequential"), xgb.config_context(nthread=1):
        for owner, name, listener in listeners:
            stack.enter_context(patch.object(owner, name, _reporting(getattr(owner, name), listener)))
        yield fits


def _reporting(method: Callable[..., Any], listener: Callable[..., None]) -> Callable[..., Any]:
    """The method, which now also hands its result and its arguments to ``listener``."""

    @wraps(method)
    def reporting(*args: Any, **kwargs: Any) -> Any:
        result = method(*args, **kwargs)
        listener(result, *args, **kwargs)
        return result

    return reporting


def _rows(data: Any) -> np.ndarray:
    if isinstance(data, xgb.DMatrix):
        # A slice of a matrix has not passed through `__init__`.
        data = vars(data)["watched_rows"] if "watched_rows" in vars(data) else data.get_data().toarray()
    return np.array(data, dtype=np.float32)
