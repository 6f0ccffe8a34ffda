"""The intervals that the lesson tries. Each reads folds along the last axis, for many studies at once."""

from collections.abc import Callable

import numpy as np
from scipy import stats

from helpers.intervals.layout import lay_out
from helpers.intervals.scored import Scored
from helpers.lessons.uncertainty.prepared import Studies
from helpers.measures import get_measure

Ends = tuple[np.ndarray, np.ndarray]


def _around_mean(values: np.ndarray, sds: float) -> Ends:
    mean, margin = np.mean(values, axis=-1), sds * np.std(values, axis=-1, ddof=1)
    return mean - margin, mean + margin


def sd_over_root_m(values: np.ndarray, n_splits: int) -> Ends:
    """The textbook interval for independent values."""
    return _around_mean(values, 1.96 / np.sqrt(np.shape(values)[-1]))


def corrected_t(values: np.ndarray, n_splits: int) -> Ends:
    """Nadeau and Bengio's 95% interval for the mean of fold values, as ``(low, high)``."""
    count = np.shape(values)[-1]
    return _around_mean(values, stats.t.ppf(0.975, count - 1) * np.sqrt(1 / count + 1 / (n_splits - 1)))


def two_sd(values: np.ndarray, n_splits: int) -> Ends:
    """The spread of single folds."""
    return _around_mean(values, 2)


def toolkit_default(studies: Studies) -> Ends:
    """What `confidence_interval` gives for each study's accuracy. All studies share one layout of folds."""
    layout, accuracy = lay_out(studies.places, "validation"), get_measure("accuracy")
    truth = studies.places["truth"].to_numpy()
    low, high = np.transpose([Scored(layout, accuracy, truth, row).limits(0.95) for row in studies.responses])
    return low, high


INTERVALS: dict[str, Callable[[np.ndarray, int], Ends]] = {
    "SD / √m": sd_over_root_m,
    "mean ± 2 SD": two_sd,
    "corrected t": corrected_t,
}
