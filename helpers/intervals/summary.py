"""The table for a report: each model's measures with their intervals, for all rows or by subgroup."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from ..evaluation.result import Evaluation
from ..inputs import as_columns, index_of
from ..measures import Measure
from ..measures.predictions import column, select_subset
from ..measures.registry import get_measures
from .estimates import check_level
from .layout import NoInterval, lay_out
from .scored import Scored


def summarize(
    results: Mapping[str, Any] | Evaluation | pd.DataFrame,
    *measures: str | Measure,
    subset: str | None = None,
    level: float = 0.95,
    by: Any = None,
) -> pd.DataFrame:
    """One row for each model and measure: ``model, measure, estimate, low, high``.

    The numbers are those of `confidence_interval`. If one is missing, or is based on only some of the
    folds, a column ``note`` says why.

    Parameters
    ----------
    results
        ``{"name": result, ...}``, or one result. A result's ``.predictions`` are also accepted.
    by
        One value for each row of the data, such as its hospital. This adds the columns ``by`` and ``rows``.

    Examples
    --------
    >>> from sklearn.dummy import DummyClassifier
    >>> from helpers import evaluate_fitted
    >>> X, y = np.zeros((20, 1)), [1] * 15 + [0] * 5
    >>> summarize(evaluate_fitted(DummyClassifier().fit(X, y), X, y), "sensitivity").round(2)
                 model      measure  estimate   low  high
    0  DummyClassifier  sensitivity       1.0  0.78   1.0
    """
    check_level(level)
    named = results if isinstance(results, Mapping) else {getattr(results, "name", "model"): results}
    if not named or isinstance(results, list | tuple):
        raise TypeError("summarize takes one result, or a dict of named ones: {'tree': result, ...}.")
    chosen, rows = get_measures(measures), []
    for name, result in named.items():
        predictions, its_subset = select_subset(result, subset)
        for subgroup, part in subgroups(result, predictions, its_subset, by):
            layout = lay_out(part, its_subset)
            for measure in chosen:
                scored = Scored(layout, measure, *measure.read(part))
                rows.append({"model": name, **subgroup, "measure": measure.name, **figures(scored, level)})
    table = pd.DataFrame(rows)
    return table if table["note"].any() else table.drop(columns="note")


def subgroups(result: Any, predictions: pd.DataFrame, subset: str, by: Any) -> Iterator[tuple[dict, Any]]:
    """Each subgroup's columns for the table, and its predictions."""
    if by is None:
        yield {}, predictions
        return
    columns, row = as_columns(by, "by"), column(predictions, "row").to_numpy()
    n_rows, index = result.tables[subset] if isinstance(result, Evaluation) else (row.max() + 1, None)
    if len(columns) > 1 or len(columns[0]) != n_rows:
        raise ValueError(
            f"by needs one value for each of the {n_rows:,} rows of the {'test ' * (subset == 'test')}data, "
            f"but it has {len(columns[0]) * len(columns):,} values."
        )
    # An array or a saved frame has no index to compare with, but a sorted column shows by its own.
    if (own := index_of(by)) is not None and not own.equals(own.sort_values() if index is None else index):
        raise ValueError(
            "by has another index than the data, or one that is not sorted, so its rows may be in another "
            "order. Put them in the order of the data, and pass by.to_numpy()."
        )
    for value, part in predictions.groupby(pd.Index(columns[0])[row], observed=True):
        yield {"by": value, "rows": part["row"].nunique()}, part


def figures(scored: Scored, level: float) -> dict[str, Any]:
    """The estimate and its limits, with a note if they are missing or some folds were left out."""
    estimate, low, high, notes = np.nan, np.nan, np.nan, []
    if n_undefined := np.isnan(scored.values).sum():
        where = f"{n_undefined} of {len(scored.values)} {'folds' if scored.by_fold else 'repeats'}"
        notes.append(f"Undefined in {where}: each {scored.measure.traits.why_undefined}.")
    if n_undefined < len(scored.values):
        estimate = float(np.nanmean(scored.values))
        try:
            low, high = scored.limits(level)
        except NoInterval as reason:
            notes.append(str(reason))
    return {"estimate": estimate, "low": low, "high": high, "note": " ".join(notes)}
