"""Lesson 1's explorer: the positive rows in each fold, shuffled and stratified."""

import ipywidgets as widgets
import numpy as np

from helpers.lessons.explorer import Explorer, View
from helpers.lessons.stratified_resampling.prepared import SCHEMES, chance_of_empty_fold
from helpers.theme import COLOURS, new_figure

BARS = {
    "shuffled": {"color": COLOURS[1], "pattern": {"shape": "/", "fillmode": "overlay", "fgcolor": "white"}},
    "stratified": {"color": COLOURS[0]},
}


def explore_strata() -> Explorer:
    """Sample size, fraction of positive rows and k, with the folds of both schemes side by side."""
    return Explorer(
        _draw,
        n_rows=widgets.IntSlider(200, min=100, max=1000, step=50, description="Rows"),
        percent=widgets.IntSlider(5, min=2, max=50, description="Positive rows (%)"),
        n_splits=widgets.IntSlider(5, min=2, max=10, description="Folds"),
        seed=widgets.IntSlider(0, min=0, max=20, description="Seed"),
    )


def _draw(n_rows: int, percent: int, n_splits: int, seed: int) -> View:
    n_positives = n_rows * percent // 100
    figure = new_figure(f"{n_positives} positive rows among {n_rows}", "Folds", "Positive rows", height=360)
    rng, folds = np.random.default_rng(seed), np.arange(n_rows) % n_splits
    # Dealing out the rows in turn, with the positive ones first, is all that stratifying does.
    dealt = {"shuffled": rng.permutation(folds), "stratified": folds}
    counts = {scheme: np.bincount(dealt[scheme][:n_positives], minlength=n_splits) for scheme in SCHEMES}
    for scheme, positives in counts.items():
        figure.add_bar(
            x=[[scheme] * n_splits, [str(number + 1) for number in range(n_splits)]],
            y=positives.tolist(),
            text=[str(count) if count else "<b>none</b>" for count in positives],
            textposition="outside",
            marker=BARS[scheme],
            name=scheme,
            hoverinfo="y+name",
        )
    figure.update_layout(showlegend=False, yaxis_range=[0, 1.2 * counts["shuffled"].max()])
    stratified = (
        "Stratifying never does."
        if n_positives >= n_splits
        else "So does stratifying: there are fewer positive rows than folds."
    )
    chance = chance_of_empty_fold(n_rows, n_positives, n_splits)
    return View(figure, f"<b>{chance:.1%}</b> of shuffles leave a fold with no positive row. {stratified}")
