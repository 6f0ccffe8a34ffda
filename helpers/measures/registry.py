"""Measures by their names."""

from collections.abc import Iterable
from difflib import get_close_matches

import pandas as pd

from .built_in import BUILT_IN, FOR_TWO_CLASSES
from .measure import Measure
from .predictions import number_folds, report_unscored

# Users often give their own measures these names (such as "f1"), so they may replace the built-in ones.
_RESERVED = {measure.name: measure for measure in BUILT_IN}
_OTHER_NAMES = {"roc_auc": "auc", "recall": "sensitivity", "ppv": "precision", "mean_squared_error": "mse"}
_OTHER_NAMES |= {"mean_absolute_error": "mae", "root_mean_squared_error": "rmse", "matthews_corrcoef": "mcc"}
_registry = {measure.name: measure for measure in BUILT_IN + FOR_TWO_CLASSES}


def register_measure(measure: Measure) -> None:
    """Make a measure available by its name, in place of any earlier one of yours with that name."""
    if not isinstance(measure, Measure):
        raise TypeError(f"register_measure takes a Measure, not a {type(measure).__name__}.")
    if _RESERVED.get(measure.name, measure) != measure:
        raise ValueError(f"{measure.name!r} is a built-in measure. Give yours another name.")
    _registry[measure.name] = measure


def get_measure(measure: str | Measure) -> Measure:
    """The registered measure of that name; a ``Measure`` is returned as it is."""
    if isinstance(measure, Measure):
        return measure
    if not isinstance(measure, str):
        raise TypeError(f"A measure is a name, such as 'auc', or a Measure, not a {type(measure).__name__}.")
    if measure not in _registry:
        nearest = get_close_matches(measure.lower(), [*_registry, *_OTHER_NAMES], n=1, cutoff=0)[0]
        raise ValueError(
            f"There is no measure {measure!r}. The nearest is {_OTHER_NAMES.get(nearest, nearest)!r}. "
            f"Choose from {', '.join(_registry)}, or register your own."
        )
    return _registry[measure]


def list_measures() -> pd.DataFrame:
    """A table of the built-in and the registered measures, one per row.

    Examples
    --------
    >>> list_measures().loc[0].tolist()[:3]
    ['auc', 'probability', False]
    """
    rows = [(each.name, each.needs, each.minimize, *each.bounds) for each in _registry.values()]
    return pd.DataFrame(rows, columns=["name", "needs", "minimize", "lower", "upper"])


def get_measures(measures: Iterable[str | Measure]) -> list[Measure]:
    """At least one measure, each once, and no two with the same name."""
    chosen = list(dict.fromkeys(map(get_measure, measures)))
    if not chosen:
        raise ValueError(f"Name at least one measure, from {', '.join(_registry)}.")
    if (names := pd.Index([measure.name for measure in chosen])).has_duplicates:
        raise ValueError(f"Two different measures are called {names[names.duplicated()][0]!r}. Rename one.")
    return chosen


def score_folds(
    predictions: pd.DataFrame, measures: Iterable[str | Measure], positive: object
) -> pd.DataFrame:
    """One row per fold and one column per measure, for one subset of a tidy frame of predictions."""
    fold, keys = number_folds(predictions)
    scores = pd.DataFrame(index=keys)
    for measure in get_measures(measures):
        scores[measure.name] = values = measure.per_set(fold, *measure.read(predictions, positive), keys)
        report_unscored(values, measure.name, measure.traits.why_undefined)
    return scores
