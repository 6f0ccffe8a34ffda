"""The intervals of many simulated studies, with those that miss the true value marked."""

from functools import cache

import ipywidgets as widgets
import numpy as np

from helpers import make_folds
from helpers.lessons.explorer import Explorer, View
from helpers.lessons.uncertainty.intervals import INTERVALS
from helpers.lessons.uncertainty.prepared import N_SPLITS, Studies, draw_study, simulate
from helpers.theme import COLOURS, GREY, new_figure

N_STUDIES = 100
REPEATS = (1, 2, 5, 10, 20, 50, 100)
ROWS = (50, 100, 200, 400)


@cache
def _studies(n_rows: int) -> Studies:
    X, y = draw_study(0, n_rows)
    folds = make_folds(X, n_splits=N_SPLITS, n_repeats=max(REPEATS), stratify=y, random_state=8)
    return simulate(folds, n_studies=N_STUDIES)


def _draw(interval: str, n_repeats: int, n_rows: int) -> View:
    all_values, true_values = _studies(n_rows)
    values = all_values[:, : N_SPLITS * n_repeats]
    mean, (low, high) = values.mean(axis=1), INTERVALS[interval](values, N_SPLITS)
    covers, study = (low <= true_values) & (true_values <= high), np.arange(1, N_STUDIES + 1)
    figure = new_figure(
        f"{N_STUDIES} studies, each with its own interval",
        "Study",
        "Accuracy",
        xaxis={"range": [0, N_STUDIES + 1]},
        yaxis={"range": [0.48, 1.02]},
        height=420,
        legend={"orientation": "h", "y": -0.18},
    )
    for name, shown, colour, symbol, size in (
        ("Covers", covers, COLOURS[0], "circle", 6),
        ("Misses", ~covers, COLOURS[1], "x", 9),
    ):
        bars = {
            "array": (high - mean)[shown],
            "arrayminus": (mean - low)[shown],
            "width": 0,
            "thickness": 1.3,
        }
        marker = {"color": colour, "symbol": symbol, "size": size}
        figure.add_scatter(
            x=study[shown], y=mean[shown], error_y=bars, name=name, mode="markers", marker=marker
        )
    figure.add_scatter(
        x=study, y=true_values, name="True value", mode="lines", line={"color": GREY, "dash": "dot"}
    )
    caption = (
        f"With {N_SPLITS * n_repeats} folds on {n_rows} rows, "
        f"<b>{covers.sum()} of {N_STUDIES}</b> intervals cover the true value. "
        f"Their mean width is {np.mean(high - low):.3f}."
    )
    return View(figure, caption)


def explore_coverage() -> Explorer:
    """Controls for the kind of interval, the number of repeats and the number of rows."""
    for n_rows in ROWS:
        _studies(n_rows)
    return Explorer(
        _draw,
        interval=widgets.Dropdown(
            options=["SD / √m", "mean ± 2 SD", "corrected t"], value="corrected t", description="Interval"
        ),
        n_repeats=widgets.SelectionSlider(options=REPEATS, value=10, description="Repeats of 5 folds"),
        n_rows=widgets.SelectionSlider(options=ROWS, value=100, description="Rows"),
    )
