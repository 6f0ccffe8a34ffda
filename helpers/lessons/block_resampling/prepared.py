"""The experiments and the figure that lesson 2 hands to its reader."""

from functools import cache

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from sklearn.base import BaseEstimator

from helpers import Folds, evaluate, make_folds
from helpers.datasets import load_breast_cancer_ids
from helpers.theme import COLOURS, new_figure

_cancer = cache(load_breast_cancer_ids)


def samples() -> pd.DataFrame:
    """A copy of the breast cancer table, which is read only once."""
    return _cancer().copy()


def ready_folds(*, stratified: bool = False, seed: int = 0) -> Folds:
    """Five folds that keep each Id whole, for readers who skipped the tasks that make them."""
    return make_folds(samples(), stratify="Class" if stratified else None, groups="Id", random_state=seed)


def _both_schemes(table: pd.DataFrame, group: str, seed: int) -> dict[str, Folds]:
    return {
        "shuffled": make_folds(table, random_state=seed),
        "blocked": make_folds(table, groups=group, random_state=seed),
    }


def folds_per_id(cancer: pd.DataFrame, seed: int = 0) -> pd.DataFrame:
    """How many Ids are in one fold, in two, and so on, under both schemes."""
    counts = {}
    for scheme, folds in _both_schemes(cancer, "Id", seed).items():
        ids = np.concatenate([cancer["Id"].iloc[test].unique() for _, test in folds])
        counts[scheme] = pd.Series(ids).value_counts().value_counts()
    table = pd.DataFrame(counts).fillna(0).astype(int).sort_index()
    return table.rename_axis(index="folds that the Id is in", columns="number of Ids")


def score_both_ways(
    model: BaseEstimator,
    table: pd.DataFrame,
    *measures: str,
    group: str,
    positive: str | None = None,
    seed: int = 0,
) -> pd.DataFrame:
    """The mean of each measure over five shuffled and five blocked folds. The target is ``Class``."""
    X, y = table.drop(columns=[group, "Class"]), table["Class"]
    means = {
        scheme: evaluate(model, X, y, folds, positive=positive, progress=False).scores(*measures).mean()
        for scheme, folds in _both_schemes(table, group, seed).items()
    }
    return pd.DataFrame(means).T


def plot_speakers(vowels: pd.DataFrame, vowel: str = "hid") -> go.Figure:
    """Two features of every row of one vowel, each drawn as its speaker's number."""
    rows = vowels[vowels["Class"] == vowel]
    title = f"All rows of the class “{vowel}”, each shown as its speaker's number"
    return new_figure(title, "Feature V2", "Feature V3", height=440).add_scatter(
        x=rows["V2"],
        y=rows["V3"],
        mode="text",
        text=rows["speaker"].astype(str).tolist(),
        textfont={"color": [COLOURS[speaker % len(COLOURS)] for speaker in rows["speaker"]]},
        hovertemplate="Speaker %{text}<extra></extra>",
    )
