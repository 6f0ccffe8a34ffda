"""One measure on one subset of predictions: its estimate, its influence and its interval."""

import math
import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..inputs import Floats, Integers
from ..measures import Measure
from ..measures.arithmetic import OfMeans
from ..measures.predictions import report_unscored
from . import influence
from .layout import Layout, NoInterval
from .limits import limits_of, unseen
from .variance import Spread, spread_of


class Scored:
    """The measure on each repeat's rows together; on each fold if it ranks, or if `by_fold` asks for that."""

    def __init__(
        self, layout: Layout, measure: Measure, truth: NDArray, prediction: NDArray, by_fold: bool = False
    ) -> None:
        self.layout, self.measure, self.truth, self.prediction = layout, measure, truth, prediction
        first = layout.repeat == 0
        self.by_fold = by_fold or measure.ranks(self.truth[first], self.prediction[first])
        self.sets = layout.fold if self.by_fold else layout.repeat
        self.values = measure.per_set(
            self.sets, self.truth, self.prediction, layout.keys if self.by_fold else None
        )
        # With many classes, scikit-learn's Brier score runs up to 2.
        is_doubled = self.prediction.ndim == 2 and not self.by_fold
        self.bounds = (measure.bounds[0], measure.bounds[1] * (1 + is_doubled))
        self.unbounded = replace(measure, bounds=(-math.inf, math.inf))  # For the experiments below.

    def estimate(self) -> float:
        """The mean of the values, with a warning if some are undefined."""
        report_unscored(
            self.values, self.measure.name, self.measure.why_undefined, "fold" if self.by_fold else "repeat"
        )
        return float(np.nanmean(self.values))

    def influences(self) -> list[Floats]:
        """The two arrays that `spread_of` takes."""
        if self.layout.obstacle or np.isinf(self.values).any():
            raise NoInterval(self.layout.obstacle or f"{self.measure.name} is infinite on some of the rows.")
        own = self.influence(self.sets)
        needs_both = self.by_fold and self.layout.is_reshuffled
        return [own, self.influence(self.layout.repeat) if needs_both else own]

    def influence(self, sets: Integers) -> Floats:
        """The jackknife, by a shortcut where the measure has one."""
        function, truth, prediction = self.measure.built_in, self.truth, self.prediction
        if isinstance(function, OfMeans):
            return influence.of_means(function, truth, prediction, self.layout)
        if function and function.placements and prediction.ndim == 1:
            return influence.of_placements(
                function.placements(sets, truth, prediction), truth, sets, self.layout
            )
        return influence.jackknife(
            lambda kept, at: self.unbounded.per_set(kept, truth[at], prediction[at]), sets, self.layout
        )

    def spread(self, minus: "Scored | None" = None) -> Spread:
        """The spread of the estimate, or of its difference from another model's on the same rows."""
        ours = self.influences()
        if minus is not None:
            ours = [a - b for a, b in zip(ours, minus.influences(), strict=True)]
        return spread_of(ours[0], ours[1], self.layout, ranks=self.by_fold)

    def limits(self, level: float) -> tuple[float, float]:
        """The default interval."""
        spread, estimate = self.spread(), np.nanmean(self.values)
        reach = [*limits_of(estimate, spread, level, self.bounds), *(estimate + self.unseen_changes(level))]
        if np.ptp(reach) <= 1e-9 * abs(estimate):
            if not np.isfinite(self.bounds).all():
                raise NoInterval(f"{self.measure.name} is {estimate:g} throughout, so its spread is unknown.")
            n_units = self.layout.unit.max() + 1
            reach = list(estimate + np.subtract(self.bounds, estimate) * unseen(n_units, n_units, level))
        function = self.measure.built_in
        bias = (
            np.nanmean(function.bias(self.sets, self.truth, self.prediction))
            if function and function.bias
            else 0
        )
        low, high = np.clip([min(reach) - bias, max(reach)], *self.bounds)
        return float(low), float(high)

    def unseen_changes(self, level: float) -> Floats:
        """How the measure would change if a few more rows of one class were wrong, for each class.

        A variance knows only the errors that were seen. With 15 of 15 positives found it is 0, although
        a fifth of all positives could be missed. So this makes those errors, and scores again.
        """
        first = np.flatnonzero(
            self.layout.repeat == self.layout.repeat[np.isnan(self.values)[self.sets].argmin()]
        )
        truth, prediction, unit = self.truth[first], self.prediction[first], self.layout.unit[first]
        codes, labels = pd.factorize(truth)
        has_classes = len(labels) > 1 and (truth.dtype.kind != "f" or np.isin(prediction, labels).all())
        changes, one_set = [0.0], np.zeros(len(first), dtype=np.intp)
        for label in (
            labels[np.argsort(np.bincount(codes))[:2]] if has_classes else []
        ):  # The rarest matter most.
            own = truth == label
            if self.measure.needs == "probability":
                new, rows = np.median(prediction[~own], axis=0), np.flatnonzero(own)
            else:  # If all of the class is wrong, the unseen rows are right ones.
                right = own & (prediction == truth)
                new, rows = (
                    (truth[~own][0], np.flatnonzero(right)) if right.any() else (label, np.flatnonzero(own))
                )
            wanted = own.sum() * unseen(own.sum(), len(np.unique(unit[own])), level)
            count, changed = min(math.ceil(wanted), len(rows)), prediction.copy()
            rows = (
                rows[np.argsort(prediction[rows], kind="stable")]
                if prediction.dtype.kind == "f" and prediction.ndim == 1
                else rows
            )
            changed[rows[(len(rows) * (np.arange(count) + 0.5) / count).astype(int)]] = new
            with warnings.catch_warnings(action="ignore"):
                before, after = (self.unbounded.per_set(one_set, truth, p)[0] for p in (prediction, changed))
            changes.append((after - before) * wanted / math.ceil(wanted))
        return np.nan_to_num(changes, posinf=0, neginf=0)
