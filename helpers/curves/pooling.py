"""Pooled curves: the curves of the folds or repeats, computed at the same x values and averaged."""

from contextlib import suppress
from functools import partial
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from ..evaluation.result import Evaluation
from ..inputs import whole_number
from ..intervals.influence import jackknife
from ..intervals.layout import Layout, NoInterval, lay_out
from ..intervals.limits import limits_of
from ..intervals.scored import Scored
from ..intervals.unseen import unseen_fraction
from ..intervals.variance import spread_of
from ..measures import get_measure
from ..measures.needs import check_probabilities, name_class, read_positive, read_scores
from ..measures.predictions import report_unscored, select_subset
from .kinds import CALIBRATION, NET_BENEFIT, PR, ROC, Kind, Reading
from .pooled import BANDS, PooledCurve

LEVEL = 0.95
MOST_GRID_VALUES = 20_000_000  # Folds times points.
Source: TypeAlias = Evaluation | pd.DataFrame


def pooled_roc(
    source: Source,
    *,
    subset: str | None = None,
    positive: Any = None,
    points: int = 101,
    band: str | None = "spread",
) -> PooledCurve:
    """The mean of the folds' ROC curves. Scores of different folds are never mixed.

    Parameters
    ----------
    source
        What ``evaluate`` returned, or a frame with the columns ``fold, truth, score``, and optionally
        ``repeat``, ``subset`` and ``row``. ``score`` is for the positive class.
    subset
        ``"validation"``, ``"train"`` or ``"test"``. By default the first that the source has.
    positive
        The label of the event. Not needed for 0/1 or boolean labels, or if ``evaluate`` was given it.
    points
        The size of the grid, which runs from 0 to 1.
    band
        ``"spread"`` is the mean ± 2 SD across folds: where single folds lie.
        ``"confidence"`` is a pointwise 95% interval for the mean curve. None gives no band.

    Examples
    --------
    >>> scores = pd.DataFrame({"fold": 1, "truth": [1, 0, 1, 0], "score": [0.9, 0.8, 0.7, 0.6]})
    >>> curve = pooled_roc(scores, points=5)
    >>> curve.area, curve.table["mean"].tolist()
    (0.75, [0.5, 0.5, 1.0, 1.0, 1.0])
    """
    return _pool(ROC, source, subset, positive, points, band)


def pooled_pr(
    source: Source,
    *,
    subset: str | None = None,
    positive: Any = None,
    points: int = 101,
    band: str | None = "spread",
) -> PooledCurve:
    """The mean of the folds' precision-recall curves, drawn as steps. The area is average precision.

    The arguments are those of ``pooled_roc``.

    Examples
    --------
    >>> pooled_pr(pd.DataFrame({"fold": 1, "truth": [1] + [0] * 9, "score": 0.5})).area
    0.1
    """
    return _pool(PR, source, subset, positive, points, band)


def pooled_calibration(
    source: Source,
    *,
    subset: str | None = None,
    positive: Any = None,
    points: int = 10,
    band: str | None = "auto",
) -> PooledCurve:
    """The observed fraction of positives against the predicted probability, in `points` bins of equal size.

    The arguments are those of ``pooled_roc``. The default band is the confidence band, if there is one.

    Examples
    --------
    >>> scores = pd.DataFrame({"fold": 1, "truth": [0, 0, 0, 1], "score": [0.25, 0.25, 0.75, 0.75]})
    >>> pooled_calibration(scores).table[["predicted", "mean"]].to_numpy().tolist()
    [[0.25, 0.0], [0.75, 0.5]]
    """
    return _pool(CALIBRATION, source, subset, positive, points, band)


def pooled_net_benefit(
    source: Source,
    *,
    subset: str | None = None,
    positive: Any = None,
    points: int = 100,
    band: str | None = "auto",
) -> PooledCurve:
    """The decision curve: the net benefit of acting on the rows whose probability reaches each threshold.

    The arguments are those of ``pooled_calibration``. The thresholds are evenly spaced from 0 to below 1.

    Examples
    --------
    >>> scores = pd.DataFrame({"fold": 1, "truth": [0, 0, 1, 1], "score": [0.1, 0.6, 0.7, 0.8]})
    >>> pooled_net_benefit(scores, points=2).table["mean"].tolist()
    [0.5, 0.25]
    """
    return _pool(NET_BENEFIT, source, subset, positive, points, band)


def _pool(kind: Kind, source: Any, subset: Any, positive: Any, points: int, band: Any) -> PooledCurve:
    points = whole_number(points, "points", 2)
    if band not in (*BANDS, "auto"):
        raise ValueError(f"band must be 'spread', 'confidence' or None, not {band!r}.")
    if isinstance(source, Evaluation):
        source = source.with_positive(positive)
        if source.score_kind is None or (source.score_kind == "margin" and not kind.area):
            raise ValueError(
                f"A {kind.title} needs probabilities, and {source.name} gives none. "
                "CalibratedClassifierCV gives any classifier a predict_proba."
            )
    predictions, subset = select_subset(source, subset)
    predictions = name_class(predictions, positive)
    hit, score = read_positive(predictions, positive)[0], read_scores(predictions)
    layout = lay_out(predictions, subset)
    if points > (most := MOST_GRID_VALUES // len(layout.keys)):
        raise ValueError(f"points can be at most {most:,} for {len(layout.keys):,} folds, not {points:,}.")
    if band == "confidence" and layout.obstacle:
        raise ValueError(f"There is no confidence band here; band='spread' works. {layout.obstacle}")
    if band == "auto":
        band = None if layout.obstacle else "confidence"

    areas, interval, used = None, None, np.ones(len(layout.keys), dtype=bool)
    if kind.area:
        scored = Scored(layout, get_measure(kind.area[0]), hit.astype(int), score)
        report_unscored(scored.values, f"The {kind.title}", "has only one class")
        used = ~np.isnan(scored.values)
        areas = pd.Series(scored.values, layout.keys, name=kind.area[0])[used]
        with suppress(NoInterval):
            interval = scored.limits(LEVEL)
    else:
        check_probabilities(score, f"A {kind.title}")
    reading = kind.read(hit, score, points)
    table = _mean_and_band(kind, reading, layout, band)
    return PooledCurve(kind.name, subset, band, table, areas, interval, score, hit, used, layout, points)


def _mean_and_band(kind: Kind, reading: Reading, layout: Layout, band: str | None) -> pd.DataFrame:
    """ROC and precision-recall curves are computed in each fold, and the others on each whole repeat."""
    everything = np.arange(len(layout.fold))
    heights = reading.heights(layout.fold if kind.area else layout.repeat, everything)
    mean, low, high = np.nanmean(heights, axis=0), np.nan, np.nan
    if band == "spread":
        by_fold = pd.DataFrame(heights if kind.area else reading.heights(layout.fold, everything))
        low, high = np.clip(mean + np.outer([-2, 2], by_fold.std().fillna(0)), reading.worst, 1)
    elif band == "confidence":  # At each point, the interval that a measure would get.
        spread = spread_of(partial(jackknife, reading.heights), layout, ranks=bool(kind.area))
        limits = limits_of(mean, spread, LEVEL, (0, 1) if kind.is_fraction else (-np.inf, np.inf))
        doubt = unseen_fraction(np.sum(layout.repeat == 0) * reading.behind, layout.group, LEVEL)
        if kind.starts_at_origin:
            doubt = doubt * (reading.x < 1)  # A ROC curve always ends at (1, 1).
            limits[0, 0] = 0  # More negatives would include higher scores, so the first step would shrink.
        low = np.minimum(limits[0], mean + doubt * (reading.worst - mean))
        high = np.maximum(limits[1], mean + doubt * (1 - mean))
    return pd.DataFrame({kind.x: reading.x, "mean": mean, "lower": low, "upper": high})
