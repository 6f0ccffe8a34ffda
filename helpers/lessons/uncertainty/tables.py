"""Tables that compare the estimates and intervals of many studies with their true values."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from helpers.lessons.uncertainty.intervals import INTERVALS, toolkit_default
from helpers.lessons.uncertainty.prepared import N_SPLITS, Studies


def error_table(schemes: Mapping[str, Studies]) -> pd.DataFrame:
    """How far each scheme's estimates lie from the true values, in percentage points."""
    rows = {}
    for name, (values, true_values) in schemes.items():
        errors = 100 * (values.mean(axis=1) - true_values)
        rows[name] = {
            "fits": values.shape[1],
            "bias": errors.mean(),
            "typical error": np.sqrt(np.mean(errors**2)),
        }
    # Adding 0 turns a rounded -0.0 into 0.0.
    return pd.DataFrame.from_dict(rows, orient="index").round(1) + 0


def coverage_table(settings: Mapping[str, Studies], *intervals: str) -> pd.DataFrame:
    """Coverage and mean width of the named intervals, in each setting.

    The needed width is the least that would cover 95% of these studies, if all had the same.
    An interval that depends on the number of folds takes it to be `N_SPLITS`.
    """
    rows = {}
    for setting, studies in settings.items():
        values, true_values = studies
        needed = 2 * np.quantile(np.abs(values.mean(axis=1) - true_values), 0.95)
        for name in intervals:
            is_helper = name == "confidence_interval"
            low, high = toolkit_default(studies) if is_helper else INTERVALS[name](values, N_SPLITS)
            covered = (low <= true_values) & (true_values <= high)
            rows[setting, name] = {
                "coverage": covered.mean(),
                "width": np.mean(high - low),
                "needed width": needed,
            }
    return pd.DataFrame.from_dict(rows, orient="index").round(2)
