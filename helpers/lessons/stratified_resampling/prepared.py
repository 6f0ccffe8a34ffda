"""The samples, experiments and figure that lesson 1 hands to its reader."""

from functools import cache
from itertools import product
from math import comb

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from sklearn.base import BaseEstimator, clone
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import KFold, StratifiedKFold

from helpers import Folds, make_folds
from helpers.datasets import load_german_credit
from helpers.theme import COLOURS, GREY, new_figure

SCHEMES = {"shuffled": KFold, "stratified": StratifiedKFold}
SMALL_SAMPLE = {"bad": 10, "good": 190}

_credit = cache(load_german_credit)


def loans() -> pd.DataFrame:
    """A copy of the German credit table, which is read only once."""
    return _credit().copy()


def ready_folds(seed: int = 7832) -> Folds:
    """Three stratified folds, for readers who skipped the task that makes them."""
    return make_folds(loans(), n_splits=3, stratify="credit_risk", random_state=seed)


def small_sample(seed: int = 0) -> tuple[pd.DataFrame, np.ndarray]:
    """Two features of 200 loans, and a target that is 1 for the 10 bad ones."""
    credit, rng = loans(), np.random.default_rng(seed)
    rows = [
        rng.choice(np.flatnonzero(credit["credit_risk"] == risk), size, replace=False)
        for risk, size in SMALL_SAMPLE.items()
    ]
    sample = credit.iloc[np.sort(np.concatenate(rows))].reset_index(drop=True)
    return sample[["duration", "age"]], (sample["credit_risk"] == "bad").to_numpy(dtype=int)


def chance_of_empty_fold(n_rows: int, n_positives: int, n_splits: int) -> float:
    """The exact chance that a shuffle leaves a fold with no positive row, by inclusion and exclusion."""
    size, n_large = divmod(n_rows, n_splits)
    n_small = n_splits - n_large
    ways_to_fill_all = sum(
        (-1) ** (large + small)
        * comb(n_large, large)
        * comb(n_small, small)
        * comb(n_rows - large * (size + 1) - small * size, n_positives)
        for large, small in product(range(n_large + 1), range(n_small + 1))
    )
    return 1 - ways_to_fill_all / comb(n_rows, n_positives)


def plot_shuffles(is_bad: pd.Series, n_shuffles: int = 1000, seed: int = 0) -> go.Figure:
    """How many bad loans the folds of many 3-fold shuffles hold."""
    rng = np.random.default_rng(seed)
    counts = [fold.sum() for _ in range(n_shuffles) for fold in np.array_split(rng.permutation(is_bad), 3)]
    bad_loans, n_folds = np.unique(counts, return_counts=True)
    figure = new_figure(f"The folds of {n_shuffles:,} shuffles", "Bad loans in the fold", "Folds", height=340)
    figure.add_bar(
        x=bad_loans, y=n_folds, marker_color=COLOURS[1], hovertemplate="%{y} folds hold %{x}<extra></extra>"
    )
    return figure.add_vline(
        is_bad.sum() / 3,
        line={"color": GREY, "dash": "dot"},
        annotation={"text": "an even split"},
        annotation_position="top",
    )


def score_each_fold(model: BaseEstimator, X: pd.DataFrame, y: np.ndarray, seed: int) -> pd.DataFrame:
    """The bad loans and the AUC of each of five folds, under both schemes."""
    tables = {scheme: _fold_table(model, X, y, scheme, seed) for scheme in SCHEMES}
    return pd.concat(tables, axis="columns")


def aucs_of_other_samples(model: BaseEstimator, n_samples: int = 20, seed: int = 0) -> pd.Series:
    """The mean AUC over five stratified folds, for each of many small samples."""
    samples = (small_sample(seed * n_samples + number) for number in range(n_samples))
    aucs = [_fold_table(model, X, y, "stratified", seed)["AUC"].mean() for X, y in samples]
    return pd.Series(aucs, name="mean AUC")


def _fold_table(model: BaseEstimator, X: pd.DataFrame, y: np.ndarray, scheme: str, seed: int) -> pd.DataFrame:
    features, lines = X.to_numpy(), []
    for train, test in SCHEMES[scheme](5, shuffle=True, random_state=seed).split(X, y):
        score = clone(model).fit(features[train], y[train]).predict_proba(features[test])[:, 1]
        lines.append((y[test].sum(), roc_auc_score(y[test], score) if y[test].any() else np.nan))
    return pd.DataFrame(lines, columns=["bad loans", "AUC"], index=pd.RangeIndex(1, 6, name="fold"))
