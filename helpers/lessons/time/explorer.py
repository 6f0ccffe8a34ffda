"""Forward folds on a time axis, each with its error."""

from functools import cache

import ipywidgets as widgets
import pandas as pd

from helpers import time_folds
from helpers.lessons.explorer import Explorer, View
from helpers.lessons.time.prepared import FEATURES, fold_errors, past_and_future, period_table, rental_model
from helpers.theme import COLOURS, new_figure, translucent

# Every horizon divides this, so all settings score the same days.
SCORED_DAYS = 360
HORIZONS = (30, 60, 90, 180)
GAPS = (0, 7, 30, 90)
WINDOWS = (("30", "30D"), ("90", "90D"), ("180", "180D"), ("365", "365D"), ("all", "all"))


@cache
def _periods(horizon: int, gap: int, window: str) -> pd.DataFrame:
    past, _ = past_and_future()
    folds = time_folds(
        past,
        time="date",
        n_splits=SCORED_DAYS // horizon,
        horizon=f"{horizon}D",
        gap=f"{gap}D",
        window=None if window == "all" else window,
    )
    errors = fold_errors(rental_model(), past[FEATURES], past["rentals"], folds)
    return period_table(past, folds).assign(error=errors.to_numpy())


def _draw(horizon: int, gap: int, window: str) -> View:
    periods = _periods(horizon, gap, window)
    figure = new_figure(
        "The days of each split, and its mean absolute error",
        None,
        "Split",
        height=380,
        xaxis={"type": "date", "range": ["2010-12-20", "2012-08-15"]},
        yaxis={"range": [len(periods) + 0.7, 0.3], "dtick": 1, "showgrid": False},
        legend={"orientation": "h", "y": -0.12},
    )
    sides = ("Training days", "trains", translucent(COLOURS[0], 0.3)), ("Scored days", "scores", COLOURS[0])
    for name, side, colour in sides:
        ends = periods[[f"{side} from", f"{side} to"]].to_numpy()
        # A None between two splits breaks the line.
        x = [date for first, last in ends for date in (first, last, None)]
        line = {"color": colour, "width": 14}
        figure.add_scatter(x=x, y=periods.index.repeat(3), name=name, mode="lines", line=line)
    figure.add_scatter(
        x=periods["scores to"],
        y=periods.index,
        text=[f"  {error:,.0f}" for error in periods["error"]],
        mode="text",
        textposition="middle right",
        showlegend=False,
        hoverinfo="skip",
    )
    errors = periods["error"]
    caption = (
        f"Over the last {SCORED_DAYS} days, the mean absolute error is <b>{errors.mean():,.0f}</b> rentals a "
        f"day. Single blocks range from {errors.min():,.0f} to {errors.max():,.0f}."
    )
    return View(figure, caption)


def explore_periods() -> Explorer:
    """Controls for the horizon, the gap and the window."""
    return Explorer(
        _draw,
        horizon=widgets.SelectionSlider(options=HORIZONS, value=30, description="Horizon, days"),
        gap=widgets.SelectionSlider(options=GAPS, value=0, description="Gap, days"),
        window=widgets.SelectionSlider(options=WINDOWS, value="all", description="Window, days"),
    )
