"""The made-up clinic whose analysis is refereed."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from helpers import make_folds

RELAPSE_SHARE = 0.25
# How much a measurement varies between one patient's visits. Between patients it varies by 1.
VISIT_SD = 0.7


def made_up_visits(seed: int = 2, n_patients: int = 120, n_markers: int = 300) -> pd.DataFrame:
    """One row a visit. No real person is behind any of them."""
    rng = np.random.default_rng(seed)
    patient = rng.permutation(np.repeat(np.arange(n_patients), rng.integers(2, 6, n_patients)))
    relapses = rng.permutation(n_patients) < RELAPSE_SHARE * n_patients

    def measured(shifts: np.ndarray) -> np.ndarray:
        """One column for each shift, which is how much higher it lies in those who relapse."""
        usual = rng.normal(size=(n_patients, len(shifts))) + np.outer(relapses, shifts)
        return rng.normal(usual[patient], VISIT_SD)

    markers = measured(0.7 * (rng.permutation(n_markers) < 2))
    clinical = {
        "patient": 1001 + patient,
        "age": (rng.integers(35, 80, n_patients) + 4 * relapses)[patient],
        "crp": np.exp(1.5 + 0.6 * measured(np.ones(1))[:, 0]).round(2),
        "earlier_stays": rng.poisson(1, n_patients)[patient],
        "steroid_courses": rng.poisson(np.where(relapses, 2.6, 0.6))[patient],
        "outcome": np.where(relapses, "relapse", "stable")[patient],
    }
    names = [f"marker_{number:03d}" for number in range(1, n_markers + 1)]
    return pd.DataFrame(clinical).join(pd.DataFrame(markers.round(2), columns=names))


def first_fold(visits: pd.DataFrame) -> tuple[np.ndarray, ...]:
    """Arguments for task 5: two features, the target, the patients, and the positions of one split."""
    y = (visits["outcome"] == "relapse").to_numpy(dtype=int)
    split = make_folds(visits, stratify=y, groups="patient", random_state=0)[0]
    return visits[["age", "crp"]].to_numpy(), y, visits["patient"].to_numpy(), *split


def kept_columns(selector: Any, X: pd.DataFrame, y: np.ndarray, rows: np.ndarray) -> list[int]:
    """The positions of the columns that a copy of ``selector`` keeps, once it is fitted on ``rows``."""
    kept = np.asarray(clone(selector).fit(X.iloc[rows], y[rows]).transform(X))
    # A column is known by the order of its values, which scaling leaves alone.
    orders = {order.tobytes() for order in np.argsort(kept.T, kind="stable")}
    return [
        at for at, order in enumerate(np.argsort(X.to_numpy().T, kind="stable")) if order.tobytes() in orders
    ]


def kept_markers(screen: Callable[..., Any], visits: pd.DataFrame) -> pd.DataFrame:
    """The five markers that an answer to task 4 keeps in each of three folds."""
    X, y = visits.filter(like="marker"), (visits["outcome"] == "relapse").astype(int)
    folds = make_folds(visits, n_splits=3, stratify=y, groups="patient", random_state=0)
    kept = [X.columns[kept_columns(screen(X, y, 5), X, y.to_numpy(), train)] for train, _ in folds]
    return pd.DataFrame(kept, index=pd.RangeIndex(1, 4, name="fold"))
