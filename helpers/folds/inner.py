"""Splits inside one fold's training rows: holding rows back, and passing groups to an estimator."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from sklearn import config_context
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.validation import has_fit_parameter

from ..inputs import Bools, Integers
from .balancing import Placer, stable_order


def hold_back(strata: Integers, groups: Integers | None, fraction: float, rng: np.random.Generator) -> Bools:
    """Mark the stopping rows for early stopping. Every class keeps some rows for training."""
    sizes = np.bincount(strata)
    if groups is None:
        wanted = np.minimum(np.maximum(np.round(fraction * sizes), 1), sizes - 1)
        shuffled = rng.permutation(len(strata))
        by_class = shuffled[stable_order(strata[shuffled])]
        held_back = np.empty(len(strata), dtype=bool)
        held_back[by_class] = np.arange(len(strata)) < (sizes.cumsum() - sizes + wanted).repeat(sizes)
    else:
        placer = Placer(groups, strata, np.array([1 - fraction, fraction]), rng)
        held_back = placer.place(thorough=False)[groups] == 1
        for stratum in range(len(sizes)):
            if held_back[strata == stratum].all():
                held_back &= groups != groups[np.argmax(strata == stratum)]
    if not held_back.any():
        raise ValueError(
            f"Nothing can be held back for early stopping from {len(strata)} sample(s): it takes "
            f"at least two {'rows' if groups is None else 'groups'} of one class."
        )
    return held_back


def hold_back_latest(times: Any, fraction: float) -> Bools:
    """Mark the latest rows as stopping rows. Rows with the same time stay together."""
    order = pd.factorize(times, sort=True)[0]
    if order.max() == 0:
        raise ValueError("Nothing can be held back for early stopping: all the rows have the same time.")
    return order >= max(np.sort(order)[-max(round(fraction * len(order)), 1)], 1)


def takes_groups(estimator: Any) -> bool:
    """Whether groups given to ``fit`` would be used."""
    if has_fit_parameter(estimator, "groups"):
        return True
    if isinstance(estimator, Pipeline):  # Its own routing overlooks a step such as RFECV.
        return any(takes_groups(step) for _, step in estimator.steps)
    with config_context(enable_metadata_routing=True):
        try:
            routing = get_routing_for_object(estimator)
            return any(routing.consumes(method, ["groups"]) for method in ("fit", "fit_transform"))
        except NotImplementedError:  # scikit-learn raises this if the estimator does not route metadata.
            return False


def fit_with_groups(fit: Callable[..., Any], X: Any, y: Any, groups: Integers | None) -> Any:
    """Call `fit`. A search needs metadata routing to pass groups to both its splitter and its model."""
    if groups is None:
        return fit(X, y)
    with config_context(enable_metadata_routing=True):
        return fit(X, y, groups=groups)
