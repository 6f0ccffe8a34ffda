"""Read a fitted model's own importances, under the names of the features that it saw."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from ..inputs import Floats
from .recoded import Recoded

INNER_MODELS = ("best_estimator_", "regressor_", "estimator_")
Importances = tuple[Sequence[Any] | None, Floats]  # The names are None if no step has changed the columns.


def read_importances(model: Any, columns: Sequence[Any] | None) -> Importances | None:
    """Follow searches, wrappers and Pipelines down to the model that has importances, if one has."""
    steps: list[Any] = []
    while True:
        if isinstance(model, Recoded):
            model = model.estimator
        elif isinstance(model, Pipeline):
            steps += [step for _, step in model.steps[:-1]]
            model = model[-1]
        elif (values := getattr(model, "feature_importances_", None)) is not None:
            break
        else:
            steps += [model] if hasattr(model, "get_support") else []
            inner = [vars(model)[name] for name in INNER_MODELS if name in vars(model)]
            if not inner:
                return None
            model = inner[0]
    if isinstance(own_steps := vars(model).get("preprocessing_"), Pipeline):
        steps += [step for _, step in own_steps.steps]
    values = np.asarray(values, dtype=float)
    steps = [step for step in steps if hasattr(step, "transform")]
    return (transformed_names(steps, columns, len(values)) if steps else None), values / (values.sum() or 1)


def transformed_names(steps: list[Any], names: Any, n_features: int) -> list[Any]:
    """The feature names after the steps. If a step does not name its output, they are x0, x1, ..."""
    for step in steps:
        try:
            given = None if names is None or hasattr(step, "feature_names_in_") else [str(n) for n in names]
            names = step.get_feature_names_out(given)
        except (AttributeError, ValueError):
            names = None
    return [f"x{i}" for i in range(n_features)] if names is None or len(names) != n_features else list(names)


def importance_table(found: Sequence[Importances], columns: Sequence[Any] | None) -> pd.DataFrame:
    """One row per fold. A feature that a fold's model never saw has importance 0 there."""
    if all(names == found[0][0] for names, _ in found):
        names, values = found[0]
        labels = names or columns or [f"x{i}" for i in range(len(values))]
        return pd.DataFrame(np.array([values for _, values in found]), columns=labels)
    rows = [importance_table([one], columns).iloc[0].groupby(level=0, sort=False).sum() for one in found]
    return pd.DataFrame(rows).fillna(0.0)
