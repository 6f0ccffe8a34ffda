"""Step through the folds, and follow one feature's rank."""

from functools import partial

import ipywidgets as widgets
import numpy as np
import pandas as pd

from helpers.lessons.explorer import Explorer, View
from helpers.lessons.feature_stability.prepared import Rankings, ranks_of
from helpers.theme import COLOURS, GREY, new_figure

GAIN, PERMUTATION = "Gain", "Permutation"
UNITS = {GAIN: "Fraction of the total gain", PERMUTATION: "Fall in validation AUC"}


def _draw(tables: dict[str, pd.DataFrame], kind: str, fold: int, feature: str) -> View:
    importances = tables[kind]
    ranks = ranks_of(importances)
    # One order for all folds, so that the bars change in place.
    order = importances.mean().sort_values().index
    folds, low, high = np.arange(1, len(ranks) + 1), importances.min(axis=None), importances.max(axis=None)
    figure = new_figure(
        x=UNITS[kind],
        height=420,
        legend={"orientation": "h", "x": 0.5, "y": 1.1},
        xaxis={"domain": [0, 0.38], "range": [min(0, 1.3 * low), 1.15 * high]},
        xaxis2={"domain": [0.5, 1], "anchor": "y2", "title": {"text": "Fold"}},
        yaxis2={"anchor": "x2", "range": [len(order) + 0.5, 0.5], "dtick": 1, "title": {"text": "Rank"}},
    )
    figure.add_bar(
        x=importances.iloc[fold - 1][order].to_numpy(),
        y=list(order),
        orientation="h",
        text=[f"#{rank}" for rank in ranks.iloc[fold - 1][order]],
        textposition="outside",
        marker_color=[COLOURS[0] if name == feature else "#BBBBBB" for name in order],
        name=kind,
        showlegend=False,
    )
    right = {"xaxis": "x2", "yaxis": "y2"}
    noise, followed = ranks["noise"].to_numpy(), ranks[feature].to_numpy()
    figure.add_scatter(
        x=folds, y=noise, name="noise", mode="lines", line={"color": GREY, "dash": "dot"}, **right
    )
    figure.add_scatter(
        x=folds, y=followed, name=feature, mode="lines+markers", line_color=COLOURS[0], **right
    )
    ring = {"color": "black", "symbol": "diamond-open", "size": 15}
    figure.add_scatter(
        x=[fold], y=[followed[fold - 1]], name="This fold", mode="markers", marker=ring, **right
    )
    return View(
        figure,
        f"Fold {fold} puts <b>{importances.iloc[fold - 1].idxmax()}</b> first. Over all {len(folds)} folds, "
        f"<b>{feature}</b> has ranks from {followed.min()} to {followed.max()}, and beats the noise in "
        f"{(followed < noise).sum()}.",
    )


def explore_ranks(rankings: Rankings) -> Explorer:
    """One fold's importances, beside one feature's rank in every fold."""
    tables = {GAIN: rankings.gain, PERMUTATION: rankings.permutation}
    return Explorer(
        partial(_draw, tables),
        fold=widgets.IntSlider(1, min=1, max=len(rankings.gain), description="Fold"),
        feature=widgets.Dropdown(
            options=list(rankings.gain.columns.drop("noise")), value="thal", description="Follow"
        ),
        kind=widgets.Dropdown(options=list(tables), description="Importance"),
    )
