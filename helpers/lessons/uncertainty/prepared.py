"""A made-up population, in which a model's true accuracy can be worked out exactly."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtr

from helpers.folds.reading import infer_repeats

N_ROWS = 100
N_FEATURES = 5
N_SPLITS = 5
# In every feature the positive class is centred here and the negative class opposite, each with an SD of 1.
SIGNAL = 0.35


@dataclass(frozen=True)
class Studies:
    """Simulated studies: each one's accuracy in every fold, and the true accuracy of its final model.

    It unpacks into those two. `responses` has each study's predictions for the rows of `places`.
    """

    fold_values: np.ndarray
    true_values: np.ndarray
    places: Any = field(default=None, repr=False)
    responses: Any = field(default=None, repr=False)

    def __iter__(self) -> Iterator[np.ndarray]:
        return iter((self.fold_values, self.true_values))


def draw_study(seed: int, n_rows: int = N_ROWS, signal: float = SIGNAL) -> tuple[np.ndarray, np.ndarray]:
    """The features and the target of one study. Every study has the same, alternating target."""
    y = np.arange(n_rows) % 2
    noise = np.random.default_rng(seed).normal(size=(n_rows, N_FEATURES))
    return noise + signal * (2 * y[:, None] - 1), y


def _boundaries(X: np.ndarray, y: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The plane halfway between the class means, for each row of counts of training rows."""
    negative, positive = (
        counts[:, rows] @ X[rows] / counts[:, rows].sum(1, keepdims=True) for rows in (y == 0, y == 1)
    )
    direction = positive - negative
    return direction, np.sum(direction * (positive + negative) / 2, axis=1)


def true_accuracy(X: np.ndarray, y: np.ndarray, signal: float = SIGNAL) -> float:
    """The accuracy, on the whole population, of a `NearestCentroid` fitted to these rows."""
    (direction,), (cut,) = _boundaries(X, y, np.ones((1, len(y))))
    margins = (signal * direction.sum() + np.array([-cut, cut])) / np.linalg.norm(direction)
    return float(ndtr(margins).mean())


def simulate(
    splits: Iterable[tuple[np.ndarray, np.ndarray]],
    *,
    n_studies: int = 1000,
    signal: float = SIGNAL,
    first_seed: int = 0,
) -> Studies:
    """Score a `NearestCentroid` on these splits in many studies.

    All of a study's models come from one product of matrices, which is what makes half a million fits quick.
    """
    pairs = list(splits)
    n_rows = 1 + max(np.concatenate(pair).max() for pair in pairs)
    train, validation = (
        np.array([np.bincount(rows, minlength=n_rows) for rows in side], dtype=float)
        for side in zip(*pairs, strict=True)
    )
    weights = validation / validation.sum(axis=1, keepdims=True)
    fold, row = validation.nonzero()
    repeat = infer_repeats([rows for _, rows in pairs], n_rows)[fold]
    fold_values, true_values, responses = [], [], []
    for seed in range(first_seed, first_seed + n_studies):
        X, y = draw_study(seed, n_rows, signal)
        direction, cut = _boundaries(X, y, train)
        is_positive = direction @ X.T > cut[:, None]
        fold_values.append(np.einsum("ij,ij->i", is_positive == (y == 1), weights))
        responses.append(is_positive[fold, row])
        true_values.append(true_accuracy(X, y, signal))
    places = pd.DataFrame({"repeat": repeat, "fold": fold, "row": row, "truth": y[row] == 1})
    return Studies(np.array(fold_values), np.array(true_values), places, np.array(responses))
