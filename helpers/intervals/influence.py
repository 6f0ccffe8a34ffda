"""How much each independent row or group changes a measure, in each repeat.

Every function returns an array with one row per repeat, whose squares add up to that repeat's variance.
"""

import warnings
from collections.abc import Callable

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..inputs import Floats, Integers
from ..measures.arithmetic import OfMeans
from .layout import Layout, NoInterval

# statistic(sets, chosen) gives one row per set, from the predictions at the positions `chosen`.
Statistic = Callable[[Integers, Integers], Floats]

FEW_UNITS = 40  # With at most this many units (rows or groups), they are left out one at a time.
BLOCKS = 5  # Leaving out a fifth at once also works for a statistic that jumps, such as a median.
SHUFFLES = 20
BUDGET = 200_000  # With more predictions than this, the jackknife uses fewer repeats and shuffles.


def of_means(function: OfMeans, truth: NDArray, prediction: NDArray, layout: Layout) -> Floats:
    """The leave-one-out jackknife, computed from sums so that nothing has to be scored again."""
    shape = layout.repeat.max() + 1, layout.unit.max() + 1
    sums = function.sums(layout.repeat * shape[1] + layout.unit, truth, prediction, shape[0] * shape[1])
    sums = sums.reshape(-1, *shape)
    return centred(function.from_sums(sums.sum(axis=2, keepdims=True) - sums))


def jackknife(statistic: Statistic, sets: Integers, layout: Layout) -> Floats:
    """For any statistic: leave out the same blocks of units in every repeat, and score again."""
    n_units, n_rows = layout.unit.max() + 1, np.sum(layout.repeat == 0)
    usable = np.flatnonzero(layout.repeat < np.clip(BUDGET // n_rows, 2, 10) / np.fmin(layout.covered, 1))
    n_blocks, n_shuffles = BLOCKS, SHUFFLES if n_rows < BUDGET / 10 else 8
    if n_units <= FEW_UNITS:
        n_blocks, n_shuffles = n_units, 1
    repeat_of = np.zeros(sets.max() + 1, dtype=np.intp)
    repeat_of[sets] = layout.repeat
    in_repeat = repeat_of == np.arange(layout.repeat[usable].max() + 1)[:, None]

    def without(is_out: NDArray[np.bool_]) -> Floats:
        chosen = usable[~is_out]
        present = np.bincount(sets[chosen], minlength=len(repeat_of)) > 0
        values = statistic(present.cumsum()[sets[chosen]] - 1, chosen)
        weights = in_repeat[:, present]
        return (weights @ np.nan_to_num(values)) / (weights @ (1.0 - np.isnan(values)))

    rng, shuffles = np.random.default_rng(0), []
    with warnings.catch_warnings(action="ignore"):  # Leaving rows out can make a measure undefined.
        for _ in range(n_shuffles):
            block = (rng.permutation(n_units) % n_blocks)[layout.unit[usable]]
            shuffles.append(centred(np.stack([without(block == one) for one in range(n_blocks)], axis=1)))
    return np.concatenate(shuffles, axis=1) / np.sqrt(n_shuffles)


def centred(left_out: Floats) -> Floats:
    """The jackknife's values, scaled. Those that are undefined count as no change."""
    count = (~np.isnan(left_out)).sum(axis=1, keepdims=True)
    mean = np.nansum(left_out, axis=1, keepdims=True) / np.maximum(count, 1)
    return np.nan_to_num(mean - left_out) * np.sqrt(1 - 1 / left_out.shape[1])


def of_placements(placements: NDArray, hit: NDArray, sets: NDArray, layout: Layout) -> NDArray:
    """DeLong's form of the jackknife for a mean AUC, which needs only one ranking."""
    shape, used = (layout.repeat.max() + 1, layout.unit.max() + 1), ~np.isnan(placements)
    placements, hit, sets, repeat, unit = (
        a[used] for a in (placements, hit, sets, layout.repeat, layout.unit)
    )
    n_units = np.array([np.count_nonzero(np.bincount(unit[hit == side])) for side in (0, 1)])
    if n_units.min() < 2:
        raise NoInterval("An interval needs each class in at least two rows, groups or folds.")
    # Every fold counts alike, and in each repeat the weights of a class add up to 1.
    weight = 1 / np.bincount(2 * sets + hit)[2 * sets + hit]
    weight /= np.bincount(repeat, weight * hit)[repeat]
    deviation = weight * (placements - np.bincount(repeat, placements * weight * hit)[repeat])
    if len(unit) > shape[0] * shape[1]:
        # Otherwise a unit with both classes would count its fold's random error twice, once per class.
        part = pd.factorize(unit * (sets.max() + 1) + sets)[0]
        twice = np.minimum(np.bincount(part, weight * hit), np.bincount(part, weight * (1 - hit)))
        luck = np.bincount(sets, deviation)[sets] / np.bincount(sets, weight)[sets]
        deviation -= luck * (twice / np.bincount(part))[part]
    # Leaving out a unit that holds much of its class changes the AUC by more than its own deviation.
    cell = 2 * (repeat * shape[1] + unit) + hit
    rest_of_class = 1 - np.bincount(cell, weight)[cell]
    deviation *= np.sqrt(1 - 1 / n_units)[hit] / np.maximum(rest_of_class, 1e-6)
    return np.bincount(repeat * shape[1] + unit, deviation, shape[0] * shape[1]).reshape(shape)
