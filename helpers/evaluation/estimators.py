"""Copy an estimator, and look at the estimators and settings inside it."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

# These libraries treat all columns and all labels alike, unless a setting says otherwise.
LIBRARIES = ("sklearn", "imblearn", "xgboost", "lightgbm", "helpers")


def is_estimator(value: Any) -> bool:
    """Whether this is an estimator, as opposed to an estimator's class or a plain setting."""
    return hasattr(value, "get_params") and not isinstance(value, type)


def contents(value: Any) -> Iterator[Any]:
    """`value` and everything in it: steps, wrapped estimators, settings and a search's candidates."""
    yield value
    inside = vars(value) if is_estimator(value) else value
    if isinstance(inside, dict | list | tuple):
        for item in inside.values() if isinstance(inside, dict) else inside:
            if item is not None:
                yield from contents(item)


def parts(estimator: Any) -> list[Any]:
    """The estimator and all the estimators in it."""
    return [value for value in contents(estimator) if is_estimator(value)]


def map_estimators(value: Any, change: Callable[[Any], Any]) -> Any:
    """`value` with `change` applied to it if it is an estimator, or else to the estimators that it lists."""
    if type(value) in (list, tuple):
        return type(value)(map_estimators(item, change) for item in value)
    if type(value) is dict:
        return {key: map_estimators(item, change) for key, item in value.items()}
    return change(value) if is_estimator(value) else value


def is_users_code(value: Any) -> bool:
    """Whether this is an estimator or a function from outside the `LIBRARIES`."""
    is_code = is_estimator(value) or callable(value)
    return is_code and str(getattr(value, "__module__", None)).partition(".")[0] not in LIBRARIES


def has_users_code(estimator: Any) -> bool:
    """Whether any part or setting of the estimator comes from outside the `LIBRARIES`."""
    return any(map(is_users_code, contents(estimator)))


def fresh_copy(estimator: Any) -> Any:
    """An unfitted copy, in which a search raises an error for a failed fit instead of scoring it as NaN."""
    if not is_estimator(estimator) or not hasattr(estimator, "__sklearn_tags__"):
        raise TypeError(
            f"estimator must be a scikit-learn estimator such as Ridge(), not {estimator!r:.60}. "
            "A class of your own needs to inherit from BaseEstimator."
        )
    if not hasattr(estimator, "predict") and not hasattr(type(estimator), "predict"):
        raise TypeError(f"{type(estimator).__name__} has no predict method, so there is nothing to score.")
    if get_tags(estimator).input_tags.pairwise:
        raise ValueError("Precomputed kernels and distances are not supported. Give the features instead.")
    copy, originals = clone(estimator), set(map(id, parts(estimator)))
    for part in parts(copy):
        if id(part) in originals:
            raise ValueError(
                f"{type(part).__name__} keeps what it learned earlier, perhaps from the rows that are scored "
                "here. Remove the FrozenEstimator, so that each fold fits the model. If a step was fitted "
                "on other rows, apply it to X first."
            )
        if isinstance(error_score := vars(part).get("error_score"), float) and np.isnan(error_score):
            part.set_params(error_score="raise")
    return copy


def describe(estimator: Any) -> str:
    """A short name, such as ``EarlyStopped(XGBClassifier)``."""
    inner = estimator[-1] if isinstance(estimator, Pipeline) else vars(estimator).get("estimator")
    return type(estimator).__name__ + ("" if inner is None else f"({describe(inner)})")
