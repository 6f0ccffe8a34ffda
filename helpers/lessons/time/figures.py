"""The rentals over time."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from helpers.theme import COLOURS, GREY, new_figure


def plot_rentals(days: pd.DataFrame, predicted: np.ndarray | None = None) -> go.Figure:
    """Each day's rentals, and a model's predictions for the same days if they are given."""
    figure = new_figure("Bike rentals in Washington, D.C.", "Date", "Rentals a day", height=360)
    dates, dots = days["date"].dt.strftime("%Y-%m-%d"), {"color": GREY, "size": 4}
    figure.add_scatter(x=dates, y=days["rentals"], name="Real", mode="markers", marker=dots)
    if predicted is not None:
        figure.add_scatter(x=dates, y=predicted, name="Predicted", line={"color": COLOURS[0], "width": 1.5})
    return figure
