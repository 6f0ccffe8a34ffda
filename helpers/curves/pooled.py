"""What the pooling functions return."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ..inputs import Bools, Floats
from ..intervals.layout import Layout
from ..measures.ranking import Ranking
from .kinds import KINDS

BANDS = {
    "spread": "± 2 SD, the spread across folds",
    "confidence": "95% confidence band for the mean",
    None: "none",
}


@dataclass(frozen=True, eq=False, repr=False)
class PooledCurve:
    """The mean of the folds' curves, from ``pooled_roc`` and the other ``pooled_`` functions.

    Attributes
    ----------
    kind, subset, band
        The kind of curve, such as ``"roc"``; the rows that were scored; the kind of band, or None.
    table
        The position on the x axis, then ``mean``, ``lower`` and ``upper``.
    fold_areas, interval
        The exact AUC or average precision of each fold that was used, and the limits for their mean.
    scores
        All the scores of the subset.
    """

    kind: str
    subset: str
    band: str | None
    table: pd.DataFrame
    fold_areas: pd.Series | None
    interval: tuple[float, float] | None
    scores: Floats
    _hit: Bools
    _used: Bools  # For each fold.
    _layout: Layout
    _points: int

    @property
    def area(self) -> float | None:
        """The mean of the folds' exact areas, which is not the area under the curve in `table`."""
        return None if self.fold_areas is None else float(self.fold_areas.mean())

    @property
    def n_folds(self) -> int:
        """The number of folds that were used."""
        return int(self._used.sum())

    @property
    def n_left_out(self) -> int:
        """The number of folds that had only one class."""
        return int((~self._used).sum())

    @property
    def prevalence(self) -> float:
        """The fraction of positives: the precision of random scores."""
        if self.fold_areas is None:
            return float(self._hit.mean())
        return float(pd.Series(self._hit).groupby(self._layout.fold).mean()[self._used].mean())

    @cached_property
    def curves(self) -> pd.DataFrame:
        """Every fold's own points: ``repeat, fold``, and last the two columns for x and y."""
        kind, fold = KINDS[self.kind], self._layout.fold
        if kind.own_points:
            points = kind.own_points(Ranking(fold, self._hit, self.scores))
        else:
            x, heights, *_ = kind.read(self._hit, self.scores, self._points)
            by_fold = pd.DataFrame(heights(fold, np.arange(len(fold))), columns=pd.Index(x, name=kind.x))
            points = by_fold.stack().dropna().reset_index(kind.x, name="value")
        return points.set_axis(self._layout.keys[points.index]).reset_index()

    def describe_area(self, digits: int = 2) -> str:
        """The area and its interval in words, or nothing for a curve without an area."""
        if (area := KINDS[self.kind].area) is None:
            return ""
        limits = " (95% CI {1:.{0}f} to {2:.{0}f})".format(digits, *self.interval) if self.interval else ""
        return f"{area[1]} {self.area:.{digits}f}{limits}"

    def describe_folds(self) -> str:
        """The number of folds that were used, in words."""
        total = self.n_folds + self.n_left_out
        return f"{self.n_folds}{f' of {total}' if self.n_left_out else ''} fold{'s' if total > 1 else ''}"

    def describe_rows(self) -> str:
        """The name that the course uses for the subset."""
        return f"{'training' if self.subset == 'train' else self.subset} rows"

    def __repr__(self) -> str:
        area = f"Mean {self.describe_area()}\n" if self.fold_areas is not None else ""
        heading = f"Pooled {KINDS[self.kind].title} of {self.describe_folds()}, on the {self.describe_rows()}"
        return f"{heading}\n{area}Band: {BANDS[self.band]}"
