"""The common style of all figures, in the toolkit and in the lessons."""

import html
from typing import Any

import plotly.graph_objects as go

# Okabe and Ito's colour-blind-safe palette, without its yellow, which is too faint on white.
COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"]
DASHES = ["solid", "dash", "dot", "dashdot", "longdash", "longdashdot"]
GREY = "#666666"  # for reference lines, such as chance

_AXIS = {
    "automargin": True,
    "gridcolor": "#E8E8E8",
    "linecolor": GREY,
    "showline": True,
    "ticks": "outside",
    "title": {"standoff": 10},
    "zeroline": False,
}
# Opaque, so that the text reads the same in JupyterLab's light and dark themes.
_TEMPLATE = {
    "layout": {
        "colorway": COLOURS,
        "font": {"color": "#222222", "family": "Helvetica, Arial, sans-serif", "size": 13},
        "hoverlabel": {"namelength": -1},
        "margin": {"l": 60, "r": 30, "t": 60, "b": 50},
        "modebar": {"remove": ["sendChartToCloud"]},  # The data may be private.
        "paper_bgcolor": "white",
        "plot_bgcolor": "white",
        "title": {"font": {"size": 16}, "x": 0.02},
        "xaxis": _AXIS,
        "yaxis": _AXIS,
    }
}


def new_figure(
    title: str | None = None, x: str | None = None, y: str | None = None, **layout: Any
) -> go.Figure:
    """An empty figure in the course's look.

    Parameters
    ----------
    title, x, y
        The titles of the figure and of its axes.
    **layout
        Anything that ``Figure.update_layout`` takes.

    Examples
    --------
    >>> new_figure("Fold sizes", x="Fold", y="Rows", height=300).layout.yaxis.title.text
    'Rows'
    """
    titles = {"title": {"text": title}, "xaxis": {"title": {"text": x}}, "yaxis": {"title": {"text": y}}}
    return go.Figure(layout={"template": _TEMPLATE, "height": 400, **titles}).update_layout(**layout)


def as_text(name: object) -> str:
    """A user's name for something, escaped so that Plotly reads no HTML, LaTeX or template in it.

    Examples
    --------
    >>> as_text("age<30")
    'age&lt;30'
    """
    return html.escape(str(name), quote=False).replace("$", "&#36;").replace("%{", "&#37;{")


def translucent(colour: str, opacity: float = 0.2) -> str:
    """One of ``COLOURS`` made partly transparent, for filled areas.

    Examples
    --------
    >>> translucent("#0072B2")
    'rgba(0,114,178,0.2)'
    """
    red, green, blue = bytes.fromhex(colour.removeprefix("#"))
    return f"rgba({red},{green},{blue},{opacity})"
