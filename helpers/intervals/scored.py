"""One measure on one subset of predictions: its estimate, its influence and its interval."""

import math
import warnings
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ..inputs import Floats, Integers
from ..measures import Measure
from ..measures.arithmetic import OfMeans
from ..measures.predictions import report_unscored
from .influence import jackknife, of_means, of_placements
from .layout import Layout, NoInterval
from .limits import limits_of
from .unseen import unseen_fraction, unseen_responses, unseen_scores
from .variance import Spread, spread_of


class Scored:
    """The measure on each whole repeat. It is computed in each fold if it ranks, or if `by_fold` is set."""

    def __init__(
        self, layout: Layout, measure: Measure, truth: NDArray, prediction: NDArray, by_fold: bool = False
    ) -> None:
        self.layout, self.measure, self.truth, self.prediction = layout, measure, truth, prediction
        first = layout.repeat == 0
        self.by_fold = by_fold or measure.ranks(self.truth[first], self.prediction[first])
        self.sets = layout.fold if self.by_fold else layout.repeat
        self.values = measure.per_set(self.sets, truth, prediction, layout.keys if self.by_fold else None)
        # With many classes, scikit-learn's Brier score runs up to 2.
        is_doubled = prediction.ndim == 2 and not self.by_fold
        self.bounds = (measure.bounds[0], measure.bounds[1] * (1 + is_doubled))
        self.unbounded = replace(measure, bounds=(-math.inf, math.inf))

    def estimate(self) -> float:
        """The mean of the values, with a warning if some are undefined."""
        noun = "fold" if self.by_fold else "repeat"
        report_unscored(self.values, self.measure.name, self.measure.traits.why_undefined, noun)
        return float(np.nanmean(self.values))

    def influence(self, sets: Integers, layout: Layout) -> Floats:
        """The jackknife, by a shortcut where the measure has one."""
        if layout.obstacle or np.isinf(self.values).any():
            raise NoInterval(layout.obstacle or f"{self.measure.name} is infinite on some of the rows.")
        traits, truth, prediction = self.measure.traits, self.truth, self.prediction
        if isinstance(traits, OfMeans):
            return of_means(traits, truth, prediction, layout)
        if traits.placements and prediction.ndim == 1:
            return of_placements(traits.placements(sets, truth, prediction), truth, sets, layout)
        return jackknife(lambda kept, at: self.rescore(kept, truth[at], prediction[at]), sets, layout)

    def rescore(self, sets: Integers, truth: NDArray, prediction: NDArray) -> Floats:
        """The measure on fewer or altered rows, where a user's function may fail or leave its bounds."""
        try:
            return self.unbounded.per_set(sets, truth, prediction)
        except ValueError as error:
            raise NoInterval(
                f"{self.measure.name} fails if some rows are left out or changed: {error}"
            ) from error

    def spread(self, minus: "Scored | None" = None) -> Spread:
        """The spread of the estimate, or of its difference from another model's on the same rows."""

        def influence(sets: Integers, layout: Layout) -> Floats:
            return self.influence(sets, layout) - (minus.influence(sets, layout) if minus else 0)

        return spread_of(influence, self.layout, ranks=self.by_fold)

    def limits(self, level: float) -> tuple[float, float]:
        """The default interval."""
        spread, estimate = self.spread(), np.nanmean(self.values)
        reach = [estimate, *limits_of(estimate, spread, level, self.bounds), *estimate + self.unseen(level)]
        if np.ptp(reach) <= 1e-9 * abs(estimate):
            if not np.isfinite(self.bounds).all():
                raise NoInterval(f"{self.measure.name} is {estimate:g} throughout, so it has no interval.")
            doubt = unseen_fraction(self.layout.row.max() + 1, self.layout.group, level)
            reach = [estimate + doubt * (bound - estimate) for bound in self.bounds]
        low, high = min(reach), max(reach)
        if bias := self.measure.traits.bias:
            low -= np.nanmean(bias(self.sets, self.truth, self.prediction))
        return float(max(low, self.bounds[0])), float(min(high, self.bounds[1]))

    def unseen(self, level: float) -> Floats:
        """The effect of errors that were not seen, in the first repeat that has a value."""
        repeat = self.layout.repeat
        at = repeat == repeat[np.isnan(self.values)[self.sets].argmin()]
        truth, prediction, groups = self.truth[at], self.prediction[at], self.layout.group[at]
        if self.measure.needs == "probability":
            cases = unseen_scores(truth, prediction, groups, level, self.by_fold)
        else:
            cases = unseen_responses(truth, prediction, groups, level)
        one_set = np.zeros(len(truth), dtype=np.intp)
        with warnings.catch_warnings(action="ignore"):
            before = self.rescore(one_set, truth, prediction)[0]
            changes = [(self.rescore(one_set, *altered)[0] - before) * weight for *altered, weight in cases]
        return np.nan_to_num([0, *changes], posinf=0, neginf=0)
