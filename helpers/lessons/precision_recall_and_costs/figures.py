"""The lesson's own figures."""

from collections.abc import Mapping

import pandas as pd
import plotly.graph_objects as go
from sklearn.calibration import calibration_curve

from helpers.theme import COLOURS, GREY, new_figure

SOUND = {"line": {"color": COLOURS[0]}, "marker": {"symbol": "circle", "size": 9}}
MISLEADING = {"line": {"color": COLOURS[1], "dash": "dash"}, "marker": {"symbol": "x", "size": 9}}
REFERENCE = {"mode": "lines", "line": {"color": GREY, "dash": "dot"}}


def plot_two_areas(prevalence: float) -> go.Figure:
    """The two points of a constant model's precision-recall curve, joined in both ways."""
    figure = new_figure(
        "A model that knows nothing", "Recall", "Precision", height=360, width=640, yaxis_range=[0, 1.05]
    )
    figure.add_scatter(x=[0, 1], y=[1, prevalence], name="Straight line", **MISLEADING)
    return figure.add_scatter(x=[0, 1], y=[prevalence, prevalence], name="Step", **SOUND)


def plot_reliability(predictions: Mapping[str, pd.DataFrame]) -> go.Figure:
    """Fraction of bad loans against mean score, for calibrated and then for distorted predictions."""
    figure = new_figure(
        "Do the scores mean what they say?",
        "Mean score in a tenth of the loans",
        "Fraction of bad loans",
        height=480,
        width=680,
        xaxis_constrain="domain",
        yaxis_scaleanchor="x",
    )
    for (name, rows), style in zip(predictions.items(), (SOUND, MISLEADING), strict=True):
        share, score = calibration_curve(rows["truth"], rows["score"], n_bins=10, strategy="quantile")
        figure.add_scatter(x=score.round(3), y=share.round(3), name=name, **style)
    return figure.add_scatter(x=[0, 1], y=[0, 1], name="Perfect calibration", **REFERENCE)
