"""Confidence intervals for a measure, and for the difference between two models."""

import math
from collections.abc import Mapping
from itertools import combinations
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..evaluation.result import Evaluation
from ..measures import Measure, get_measure
from ..measures.predictions import select_subset
from .layout import NoInterval, lay_out
from .scored import Scored
from .unseen import unseen_fraction
from .variance import Spread, corrected_t

ONE_ROW = 1 - 2 / math.e  # At this confidence level, the unseen errors (see unseen.py) equal one row.


class Interval(NamedTuple):
    """An estimate and its confidence limits."""

    estimate: float
    low: float
    high: float

    def __repr__(self) -> str:
        return f"Interval(estimate={self.estimate:.4g}, low={self.low:.4g}, high={self.high:.4g})"


def confidence_interval(
    result: Evaluation | pd.DataFrame,
    measure: str | Measure,
    *,
    subset: str | None = None,
    level: float = 0.95,
    method: str = "auto",
) -> Interval:
    """A measure's estimate, with an interval for how well the folds' models would do on new rows.

    The estimate takes all the rows of a repeat together, and averages the repeats. A measure that ranks,
    such as AUC, is a mean over the folds. The interval accounts for sampling the rows or groups, and for
    the overlap between training sets. More repeats cannot shrink its width to 0.

    Parameters
    ----------
    result
        What ``evaluate`` returned, or its ``.predictions``.
    measure
        A name from ``list_measures()``, or a ``Measure``.
    subset
        ``"validation"`` or ``"test"``. By default the first that the result has.
    level
        The confidence level, between 0 and 1.
    method
        ``"corrected_t"`` (validation) and ``"delong"`` (test AUC) give the textbook intervals.
        These can miss the true value more often than `level` says.

    Examples
    --------
    >>> from sklearn.linear_model import LinearRegression
    >>> from helpers import evaluate, load_mtcars, make_folds
    >>> cars = load_mtcars()
    >>> folds = make_folds(cars, n_repeats=4, random_state=0)
    >>> result = evaluate(LinearRegression(), cars[["wt"]], cars["mpg"], folds)
    >>> estimate, low, high = confidence_interval(result, "mae")
    >>> 1 < low < estimate < high < 5
    True
    """
    scored = _scored(result, get_measure(measure), subset, level, method)
    estimate = scored.estimate()
    if method == "auto":
        return Interval(estimate, *scored.limits(level))
    margin = _spread(method, result, scored).margin(level)
    return Interval(estimate, *np.clip([estimate - margin, estimate + margin], *scored.bounds).tolist())


def compare(
    results: Mapping[str, Evaluation],
    measure: str | Measure,
    *,
    subset: str | None = None,
    level: float = 0.95,
    method: str = "auto",
) -> pd.DataFrame:
    """The difference in a measure between each pair of models that were evaluated on the same folds.

    The arguments are those of ``confidence_interval``, with ``results`` as ``{"name": result, ...}``.
    The intervals are not adjusted for the number of pairs.

    Returns
    -------
    DataFrame
        One row per pair: ``first, second, difference, low, high``. The difference is first minus second.

    Examples
    --------
    >>> from sklearn.linear_model import LinearRegression
    >>> from helpers import evaluate, load_mtcars, make_folds
    >>> cars = load_mtcars()
    >>> folds = make_folds(cars, n_repeats=4, random_state=0)
    >>> results = {x: evaluate(LinearRegression(), cars[[x]], cars["mpg"], folds) for x in ["wt", "qsec"]}
    >>> compare(results, "mae")["difference"].item() < 0
    True
    """
    measure = get_measure(measure)
    if not isinstance(results, Mapping) or not all(isinstance(one, Evaluation) for one in results.values()):
        raise TypeError("compare takes a dict of named results of evaluate: {'tree': result, ...}.")
    if len(results) < 2:
        raise ValueError(f"compare needs at least two results, and got {len(results)}.")
    scored = {name: _scored(result, measure, subset, level, method) for name, result in results.items()}
    for one in scored.values():
        one.estimate()  # Reports the folds without a value.
    rows = []
    for (name, first), (other, second) in combinations(scored.items(), 2):
        if mismatch := _mismatch(results[name], results[other], first, second):
            raise ValueError(f"{name!r} and {other!r} cannot be compared: they have different {mismatch}.")
        difference = np.nanmean(first.values - second.values)
        margin = _spread(method, results[name], first, second).margin(level)
        widest = first.bounds[1] - first.bounds[0]
        if method == "auto" and not results[name].predictions.equals(results[other].predictions):
            # Two models can decide alike on all of a few rows by chance. Their scores show more.
            doubt = ONE_ROW if measure.needs == "probability" else level
            margin = max(margin, *(abs(one.unseen(doubt)).max() for one in (first, second)))
            if margin == 0 and np.isfinite(widest):  # The rows and the responses have only one class.
                margin = widest * unseen_fraction(first.layout.row.max() + 1, first.layout.group, level)
        low, high = np.clip([difference - margin, difference + margin], -widest, widest)
        rows.append((name, other, difference, low, high))
    table = pd.DataFrame(rows, columns=["first", "second", "difference", "low", "high"])
    table.attrs = {"measure": measure.name, "minimize": measure.minimize, "level": float(level)}
    return table


def check_level(level: float) -> None:
    """Refuse a confidence level that is not a fraction."""
    if not isinstance(level, Real):
        raise TypeError(f"level must be a number, such as 0.95, not {level!r}.")
    if not 0 < level < 1:
        raise ValueError(f"level must lie between 0 and 1, such as 0.95, not {level!r}.")


def _scored(result: Any, measure: Measure, subset: str | None, level: float, method: str) -> Scored:
    check_level(level)
    predictions, subset = select_subset(result, subset)
    suits = {
        "auto": True,
        "corrected_t": subset != "test" and isinstance(result, Evaluation),
        "delong": subset == "test" and measure == get_measure("auc"),
    }
    if not suits.get(method):
        raise ValueError(
            f"method={method!r} does not apply. Use 'auto', 'corrected_t' on a result's validation subset, "
            "or 'delong' for 'auc' on the test subset."
        )
    if (layout := lay_out(predictions, subset)).obstacle:
        raise NoInterval(layout.obstacle)
    return Scored(layout, measure, *measure.read(predictions), by_fold=method == "corrected_t")


def _spread(method: str, result: Evaluation, first: Scored, second: Scored | None = None) -> Spread:
    if method != "corrected_t":
        return first.spread(second) if method == "auto" else first.spread(second)._replace(df=math.inf)
    values = first.values - (second.values if second else 0)
    if np.isfinite(values).sum() < 2:
        raise NoInterval("An interval needs at least two folds that have a value.")
    return corrected_t(values, len(first.truth) / len(values) / result.folds.n_rows)


def _mismatch(one: Evaluation, other: Evaluation, first: Scored, second: Scored) -> str | None:
    ours, theirs = (list(map(folds.fingerprint, range(len(folds)))) for folds in (one.folds, other.folds))
    if ours != theirs:
        return "folds. Make the folds once, and pass them to every evaluate"
    if not np.array_equal(first.truth, second.truth):
        return "targets, test rows or positive classes"
    if not np.array_equal(first.layout.unit, second.layout.unit):
        return "groups. Give every evaluate the same folds and groups"
    return None
