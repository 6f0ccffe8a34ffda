"""The forms that a built-in measure can have. Each scores many sets of predictions, such as folds, at once.

`sets` gives the set of every prediction, counted from 0 without gaps.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..inputs import Floats, Integers


@dataclass(frozen=True, kw_only=True)
class Traits:
    """What sets a measure apart from others."""

    ranks: bool = False  # Only the order of the scores counts, so scores of different models must not mix.
    compares: str | None = None  # "labels" or "numbers", for a measure of the response.
    takes_many_classes: bool = False  # The prediction may have one column for each class.
    why_undefined: str = "has only one class"
    placements: Any = None  # A function that gives each prediction's contribution to its set's value.
    bias: Any = None  # A function that gives the upward bias of each set's value.


@dataclass(frozen=True, kw_only=True)
class OnAllSets(Traits):
    """A built-in measure's function, as ``on_sets(sets, truth, prediction)``."""

    on_sets: Any = None

    def values(self, sets: Integers, truth: NDArray, prediction: NDArray) -> Floats:
        """One value per set, NaN where the measure is undefined."""
        with np.errstate(all="ignore"):
            return self.on_sets(sets, truth, prediction)

    def __call__(self, truth: Any, prediction: Any) -> float:
        return float(
            self.values(np.zeros(len(truth), dtype=np.intp), np.asarray(truth), np.asarray(prediction))[0]
        )


@dataclass(frozen=True)
class OfMeans(OnAllSets):
    """A measure that is a `formula` of the means of some `terms`, each with one value per prediction."""

    terms: Callable[[NDArray, NDArray], Sequence[NDArray]]
    formula: Callable[..., Any]

    def values(self, sets: Integers, truth: NDArray, prediction: NDArray) -> Floats:
        return self.from_sums(self.sums(sets, truth, prediction))

    def sums(self, sets: Integers, truth: NDArray, prediction: NDArray, n_sets: int = 0) -> Floats:
        """For each set, the number of predictions and then the sum of each term."""
        return np.array(
            [np.bincount(sets, term, n_sets) for term in [None, *self.terms(truth, prediction)]], float
        )

    def from_sums(self, sums: Floats) -> Floats:
        """The measure from such sums."""
        with np.errstate(all="ignore"):
            values = self.formula(*(sums[1:] / sums[0]))
        return np.where(np.isinf(values), np.nan, values)
