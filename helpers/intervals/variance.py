"""One variance for every measure and curve, from the influence of the rows in each repeat."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy.special import stdtrit

from ..inputs import Floats, Integers
from .influence import FEW_UNITS
from .layout import Layout

Influence = Callable[[Integers, Layout], Floats]  # Its first argument gives each prediction's fold or repeat.
CAUTION = 2.0  # Theory gives 1, but a model that fits noise by chance also looks stable.


class Spread(NamedTuple):
    """The variance of an estimate, and the degrees of freedom of that variance."""

    variance: Any
    df: Any

    def margin(self, level: float) -> Any:
        """Half the width of a t interval."""
        return stdtrit(self.df, (1 + level) / 2) * np.sqrt(self.variance)


def spread_of(influence: Influence, layout: Layout, ranks: bool) -> Spread:
    """The spread of an estimate that is a mean over folds if it `ranks`, and otherwise over repeats."""
    spread = from_units(influence, layout, ranks)
    if has_few_groups(layout):
        # A few groups can agree by chance or by stratification, so the rows' variance is the minimum.
        by_row = from_units(influence, layout._replace(unit=layout.row), ranks)
        df = np.maximum(spread.df, min(4, layout.unit.max()))
        return Spread(np.maximum(spread.variance, by_row.variance), df)
    return spread


def has_few_groups(layout: Layout) -> bool:
    """Whether the rows come in groups, and so few that a single one can matter."""
    return layout.unit.max() < min(FEW_UNITS, layout.row.max())


def from_units(influence: Influence, layout: Layout, ranks: bool) -> Spread:
    """The variance from sampling the scored rows, plus that from the overlap of the training sets.

    The first term is that of Bayle and others (2020). The second is ours. The overlap can at most double
    the variance, and it matters only as far as a row's influence changes from one model to the next.
    """
    values = influence(layout.fold if ranks else layout.repeat, layout)
    squares = values.mean(axis=0) ** 2
    rows, one_repeat = squares.sum(axis=0), (values**2).sum(axis=1).mean(axis=0)
    if np.isnan(layout.covered):  # The repeats cannot be matched.
        rows = overlap = one_repeat
    elif layout.n_splits == layout.covered == 1:  # Test rows, which train no model.
        overlap = 0
    elif layout.is_reshuffled:
        # Rank whole repeats here. Otherwise the random choice of folds would look like an unstable model.
        of_whole_repeats = influence(layout.repeat, layout) if ranks else values
        unstable = (layout.n_splits - 1) * of_whole_repeats.var(axis=0, ddof=1).sum(axis=0)
        overlap = np.minimum(one_repeat, CAUTION * unstable)
    else:  # Nothing shows how stable the model is.
        overlap = one_repeat * layout.covered
    df = min(len(squares) - 1, layout.unit.max())
    # Satterthwaite: a variance that comes from a few large losses or groups is itself uncertain.
    if not ranks or has_few_groups(layout):
        noise = np.maximum(len(squares) * squares.var(axis=0), 1e-200)
        df = np.clip(2 * (rows + overlap) ** 2 / noise, min(3, df), df)
    return Spread(rows + overlap, df)


def corrected_t(values: Floats, test_share: float) -> Spread:
    """Nadeau and Bengio's variance for a mean over folds whose training sets overlap."""
    values = values[~np.isnan(values)]
    return Spread(values.var(ddof=1) * (1 / len(values) + test_share / (1 - test_share)), len(values) - 1)
