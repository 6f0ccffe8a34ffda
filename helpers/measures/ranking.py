"""ROC and precision-recall arithmetic for all folds at once, from one ordering of the scores.

Nothing here checks its input. A fold with only one class gets NaN.
"""

import numpy as np
from numpy.typing import NDArray

from ..inputs import Bools, Floats, Integers


class Ranking:
    """The points of every fold's curve: one for each distinct score, from the highest down.

    Parameters
    ----------
    fold
        The fold of each prediction, counted from 0 without gaps.
    hit
        Whether its truth is the positive class.
    score
        Higher means more likely positive.

    Examples
    --------
    >>> hit = np.array([True, False, True, False])
    >>> Ranking(np.zeros(4, dtype=int), hit, np.array([0.9, 0.8, 0.7, 0.6])).auc()
    array([0.75])
    """

    def __init__(self, fold: Integers, hit: Bools, score: Floats) -> None:
        order = np.argsort(-score)
        # On small integers NumPy's stable sort takes linear time, unlike lexsort.
        order = order[np.argsort(fold.astype(np.min_scalar_type(fold.max()))[order], kind="stable")]
        fold, hit, score = fold[order], hit[order], score[order]
        ends = np.flatnonzero(np.r_[(score[1:] != score[:-1]) | (fold[1:] != fold[:-1]), True])
        self._order, self._hit = order, hit
        self.fold, self.threshold = fold[ends], score[ends]

        # The counts accumulate over all folds, so they are sorted and one search covers every fold.
        self._all_tp = np.cumsum(hit)[ends]
        self._all_fp = ends + 1 - self._all_tp
        self._new_tp, self._new_fp = np.diff(self._all_tp, prepend=0), np.diff(self._all_fp, prepend=0)
        self._starts = np.flatnonzero(np.diff(self.fold, prepend=-1))
        self.positives, self.negatives = self._sum(self._new_tp), self._sum(self._new_fp)
        self._earlier_tp = np.cumsum(self.positives) - self.positives
        self._earlier_fp = np.cumsum(self.negatives) - self.negatives
        self.tp = self._all_tp - self._earlier_tp[self.fold]
        self.fp = self._all_fp - self._earlier_fp[self.fold]
        # These are NaN instead of 0, so that a fold with one class gets NaN.
        both = (self.positives > 0) & (self.negatives > 0)
        self._per_positive = np.where(both, self.positives, np.nan)
        self._per_negative = np.where(both, self.negatives, np.nan)

    def tpr(self) -> Floats:
        """The true positive rate, or recall, at each point."""
        return self.tp / self._per_positive[self.fold]

    def fpr(self) -> Floats:
        """The false positive rate at each point."""
        return self.fp / self._per_negative[self.fold]

    def precision(self) -> Floats:
        """The fraction of positives among the rows at or above each point's threshold."""
        return self.tp / (self.tp + self.fp)

    def auc(self) -> Floats:
        """Each fold's fraction of (positive, negative) pairs in the right order, a tie counting half."""
        pairs = self._sum(self._new_fp * (self.tp - self._new_tp / 2))
        return pairs / (self._per_positive * self._per_negative)

    def average_precision(self) -> Floats:
        """Each fold's precision, averaged over its positives."""
        return self._sum(self._new_tp * self.precision()) / self._per_positive

    def own_credit(self) -> Floats:
        """The bias of average precision in small folds, from each positive counting in its own precision."""
        others = self.tp + self.fp - 1
        without_itself = np.where(others > 0, (self.tp - 1) / np.maximum(others, 1), 1)
        return self._sum(self._new_tp * (self.precision() - without_itself)) / self._per_positive

    def placements(self) -> Floats:
        """DeLong's value for each row: the fraction of its pairs with the other class that are in order."""
        beaten_negatives = 1 - (self.fp - self._new_fp / 2) / self._per_negative[self.fold]
        higher_positives = (self.tp - self._new_tp / 2) / self._per_positive[self.fold]
        tied = self._new_tp + self._new_fp
        values = np.empty(len(self._order))
        values[self._order] = np.where(
            self._hit, beaten_negatives.repeat(tied), higher_positives.repeat(tied)
        )
        return values

    def tpr_on_grid(self, points: int) -> Floats:
        """One row per fold: its ROC curve at evenly spaced FPRs, at the top of each vertical step."""
        # Divide last, because rounding could put 6 * (5 / 6) just below a step, while 6 * 5 / 6 is exact.
        fp = np.outer(self.negatives, np.arange(points - 1.0)) / (points - 1)
        point_of_negative = np.r_[np.arange(len(self.fold)).repeat(self._new_fp), 0]
        beyond = point_of_negative[self._earlier_fp[:, None] + fp.astype(int)]
        # Tied scores of both classes make a sloping segment. Interpolate back from its upper end.
        slope = self._new_tp / np.maximum(self._new_fp, 1)
        tp = np.maximum(self.tp[beyond] - (self.fp[beyond] - fp) * slope[beyond], 0)
        return np.column_stack([tp, self.positives]) / self._per_positive[:, None]

    def precision_on_grid(self, points: int) -> Floats:
        """One row per fold: its precision at the first threshold that reaches each evenly spaced recall."""
        needed = np.maximum(-(-self.positives[:, None] * np.arange(points) // (points - 1)), 1)
        point = np.searchsorted(self._all_tp, self._earlier_tp[:, None] + needed)
        precision = self.precision().take(point, mode="clip")
        return np.where(np.isnan(self._per_positive)[:, None], np.nan, precision)

    def _sum(self, values: NDArray) -> NDArray:
        return np.add.reduceat(values, self._starts)
