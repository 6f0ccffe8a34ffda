"""Keep a copy of a notebook's variable, and tell later whether the variable has changed."""

from copy import deepcopy
from typing import Any

import numpy as np
import pandas as pd


def snapshot(value: Any) -> Any:
    """A copy of what is often changed in place: tables, arrays, dicts and models. Anything else as it is."""
    if type(value) is dict:
        return {key: snapshot(item) for key, item in value.items()}
    changeable = isinstance(value, pd.DataFrame | pd.Series | np.ndarray) or _is_model(value)
    return deepcopy(value) if changeable else value


def is_same(value: Any, original: Any) -> bool:
    """Whether ``value`` still is what `snapshot` saw."""
    if value is original or type(value) is not type(original):
        return value is original
    if isinstance(value, pd.DataFrame | pd.Series):
        return value.equals(original)
    if isinstance(value, np.ndarray):
        return np.array_equal(value, original, equal_nan=value.dtype.kind == original.dtype.kind == "f")
    if type(value) is dict:
        return value.keys() == original.keys() and all(is_same(value[key], original[key]) for key in value)
    # A model's text lists its settings, and fitting it changes none of them.
    return (_is_model(value) or isinstance(value, int | float | str)) and repr(value) == repr(original)


def _is_model(value: object) -> bool:
    return hasattr(type(value), "get_params")
