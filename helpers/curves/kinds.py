"""The kinds of curve. A new kind is one record here, and a public function that uses it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..inputs import Bools, Floats, Integers
from ..intervals.influence import Statistic
from ..measures.ranking import Ranking


class Reading(NamedTuple):
    """The data needed to compute one kind of curve, and its band, from some predictions."""

    x: Floats
    heights: Statistic  # One row per set of predictions, and one column for each x.
    behind: Any  # The fraction of the rows on which each height is based.
    worst: Any = 0  # The lowest value that one of those rows can contribute. The highest is 1.


@dataclass(frozen=True)
class Kind:
    """The properties of one kind of curve."""

    name: str
    title: str
    x: str  # The first column of the table.
    axes: tuple[str, str]
    read: Callable[[Bools, Floats, int], Reading]  # From the truth, the scores and the number of points.
    references: Callable[[float, Floats], dict[str, Any]]  # Lines to compare with, from prevalence and x.
    area: tuple[str, str] | None = None  # The measure and its short name, for a curve that ranks.
    own_points: Callable[[Ranking], pd.DataFrame] | None = None  # Each fold's exact curve, if it ranks.
    line_shape: str = "linear"
    starts_at_origin: bool = False
    is_fraction: bool = True
    shows_predictions: bool = False


def read_ranking(method: Any) -> Callable[[Bools, Floats, int], Reading]:
    """A curve that a method of `Ranking` computes at evenly spaced x values."""
    return lambda hit, score, points: Reading(
        np.arange(points) / (points - 1),
        lambda sets, at: method(Ranking(sets, hit[at], score[at]), points),
        hit.mean(),
    )


def roc_points(ranking: Ranking) -> pd.DataFrame:
    """Each fold's curve starts at (0, 0), with a threshold just above its highest score."""
    points = pd.DataFrame(
        {"threshold": ranking.threshold, "fpr": ranking.fpr(), "tpr": ranking.tpr()}, ranking.fold
    ).dropna()
    above = np.nextafter(points[["threshold"]].groupby(level=0).max(), np.inf)
    return pd.concat([above.assign(fpr=0.0, tpr=0.0), points]).sort_index(kind="stable")


def pr_points(ranking: Ranking) -> pd.DataFrame:
    columns = {"threshold": ranking.threshold, "recall": ranking.tpr(), "precision": ranking.precision()}
    return pd.DataFrame(columns, ranking.fold).dropna()


def count_in_bins(sets: Integers, bins: Integers, n_bins: int, weights: Any = None) -> Any:
    return np.bincount(sets * n_bins + bins, weights, (sets.max() + 1) * n_bins).reshape(-1, n_bins)


def read_calibration(hit: Bools, score: Floats, points: int) -> Reading:
    """The fraction of positives in bins that hold equally many predictions. Equal scores share a bin."""
    edges = np.quantile(score, np.arange(1, points) / points, method="inverted_cdf")
    bins = pd.factorize(np.searchsorted(edges, score), sort=True)[0]
    sizes = np.bincount(bins)

    def observed(sets: Integers, at: Integers) -> Floats:
        counts = count_in_bins(sets, bins[at], len(sizes))
        return count_in_bins(sets, bins[at], len(sizes), hit[at]) / np.where(counts, counts, np.nan)

    return Reading(np.bincount(bins, score) / sizes, observed, sizes / len(score))


def read_net_benefit(hit: Bools, score: Floats, points: int) -> Reading:
    """The net benefit TP / n - FP / n * t / (1 - t), at each threshold t."""
    thresholds = np.arange(points) / points
    bins, odds = np.searchsorted(thresholds, score, side="right") - 1, thresholds / (1 - thresholds)

    def net_benefit(sets: Integers, at: Integers) -> Floats:
        tp, fp = (
            count_in_bins(sets, bins[at], points, side)[:, ::-1].cumsum(axis=1)[:, ::-1]
            for side in (hit[at], ~hit[at])
        )
        return (tp - fp * odds) / np.bincount(sets)[:, None]

    return Reading(thresholds, net_benefit, 1, -odds)


ROC = Kind(
    "roc",
    "ROC curve",
    "fpr",
    ("1 - Specificity", "Sensitivity"),
    read_ranking(Ranking.tpr_on_grid),
    lambda prevalence, x: {"Chance": x},
    area=("auc", "AUC"),
    own_points=roc_points,
    starts_at_origin=True,
)
PR = Kind(
    "pr",
    "precision-recall curve",
    "recall",
    ("Recall", "Precision"),
    read_ranking(Ranking.precision_on_grid),
    lambda prevalence, x: {f"Chance: {prevalence:.3g}": np.full(len(x), prevalence)},
    area=("average_precision", "AP"),
    own_points=pr_points,
    line_shape="vh",
)
CALIBRATION = Kind(
    "calibration",
    "calibration curve",
    "predicted",
    ("Predicted probability", "Observed fraction of positives"),
    read_calibration,
    lambda prevalence, x: {"Perfect calibration": x},
    shows_predictions=True,
)
NET_BENEFIT = Kind(
    "net_benefit",
    "decision curve",
    "threshold",
    ("Threshold probability", "Net benefit"),
    read_net_benefit,
    lambda prevalence, x: {"Treat all": 1 - (1 - prevalence) / np.maximum(1 - x, 0.01), "Treat none": 0 * x},
    is_fraction=False,
)
KINDS = {kind.name: kind for kind in (ROC, PR, CALIBRATION, NET_BENEFIT)}
