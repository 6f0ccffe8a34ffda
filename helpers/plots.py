"""Plotly figures of curves, folds, importances and comparisons."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from .curves.kinds import KINDS
from .curves.pooled import BANDS, PooledCurve
from .evaluation.result import Evaluation
from .folds.reading import as_folds
from .inputs import as_columns, as_table, check_same_rows, whole_number
from .theme import COLOURS, DASHES, GREY, as_text, new_figure, translucent

MOST_SPLITS_SHOWN = 25
MOST_ROWS_SHOWN = 2000
MOST_NAMES_SHOWN = 20
MOST_FOLDS_SHOWN = 500
MOST_POINTS_SHOWN = 60_000  # Of all the single folds together, so that a figure stays under 2 MB.
_REFERENCE_LINE = {"color": GREY, "dash": "dot", "width": 1}


def plot_curve(
    curves: PooledCurve | Mapping[Any, PooledCurve], *, folds: bool = False, title: str | None = None
) -> go.Figure:
    """Draw pooled curves, each with its band and its area, and its reference lines.

    Parameters
    ----------
    curves
        One pooled curve, such as ``pooled_roc(result)``, or a dict of named curves of the same kind.
    folds
        Whether to draw every fold's own curve behind the mean.
    title
        Replaces the default, which names the kind of curve and the subset.

    Examples
    --------
    >>> from helpers import pooled_roc
    >>> scores = pd.DataFrame({"fold": 1, "truth": [1, 0, 1, 0], "score": [0.9, 0.8, 0.7, 0.6]})
    >>> plot_curve(pooled_roc(scores)).data[-1].name
    'Mean: AUC 0.75'
    """
    named = dict(curves) if isinstance(curves, Mapping) else {"Mean": curves}
    if not all(isinstance(curve, PooledCurve) for curve in named.values()):
        raise TypeError("plot_curve takes a pooled curve, such as pooled_roc(result), or a dict of them.")
    if len(kinds := {curve.kind for curve in named.values()}) != 1:
        raise ValueError("plot_curve needs at least one curve, and all of the same kind, such as all ROC.")
    kind, subsets = KINDS[kinds.pop()], {curve.describe_rows() for curve in named.values()}
    if title is None:
        title = f"Pooled {kind.title}{'s' if len(named) > 1 else ''}"
        title += f", {subsets.pop()}" if len(subsets) == 1 else ""

    # The legend goes beside the axes, where it hides no curve and the figure still fits a small screen.
    square = {"range": [-0.02, 1.02], "constrain": "domain", "dtick": 0.2}
    top = 1.1 * max(curve.prevalence for curve in named.values())
    figure = new_figure(
        as_text(title),
        *kind.axes,
        width=820,
        height=450,
        margin={"l": 70, "r": 410, "t": 55, "b": 55},
        xaxis=square,
        yaxis={**square, "scaleanchor": "x"} if kind.is_fraction else {"range": [-top / 5, top]},
        legend={"x": 1.04, "tracegroupgap": 0, "traceorder": "normal"},
    )
    x = np.array([0.0, 1.0]) if kind.is_fraction else np.linspace(0, 1, 101)
    for prevalence in dict.fromkeys(float(f"{curve.prevalence:.3g}") for curve in named.values()):
        for dash, (name, y) in zip(["dot", "dash"], kind.references(prevalence, x).items(), strict=False):
            if not any(trace.name == name and np.array_equal(trace.y, y) for trace in figure.data):
                look = {"mode": "lines", "line": {**_REFERENCE_LINE, "dash": dash}, "hoverinfo": "skip"}
                figure.add_scatter(x=x.tolist(), y=y.tolist(), name=name, **look)
    n_points = MOST_POINTS_SHOWN // len(named) if folds else 0
    traces = [trace for at, item in enumerate(named.items()) for trace in _curve_traces(*item, at, n_points)]
    # All bands first, so that none covers another curve's line.
    return figure.add_traces(sorted(traces, key=lambda trace: "customdata" in trace))


def _curve_traces(label: Any, curve: PooledCurve, number: int, n_fold_points: int) -> list[dict[str, Any]]:
    """The traces of one curve: its band, its mean and, if wanted, its folds and its predictions."""
    name, kind, colour = as_text(label), KINDS[curve.kind], COLOURS[number % len(COLOURS)]
    table = curve.table.to_numpy()[_evenly(len(curve.table), 1001)]
    x, mean, lower, upper = (np.vstack([np.zeros(4), table]) if kind.starts_at_origin else table).T
    traces, filled = [], {"fill": "toself", "fillcolor": translucent(colour), "line": {"width": 0}}
    if curve.band:
        outline = {"x": np.r_[x, x[::-1]], "y": np.r_[upper, lower[::-1]]}
        traces.append({"name": f"{BANDS[curve.band]} ({curve.describe_folds()})", **outline, **filled})
    if n_fold_points:
        traces.append(_single_folds(curve, colour, n_fold_points))
    if kind.shows_predictions:
        counts, edges = np.histogram(curve.scores, 50, (0, 1))
        outline = {"x": edges.repeat(2), "y": np.r_[0, (0.12 * counts / counts.max()).repeat(2), 0]}
        edge = {"line": {"color": colour, "width": 1}}
        traces.append(
            {"name": "Where the predictions lie", "showlegend": number == 0, **outline, **filled, **edge}
        )
    about_band = "<br>Band: %{customdata[0]:.3f} to %{customdata[1]:.3f}" if curve.band else ""
    line = {
        "x": x,
        "y": mean,
        "name": ": ".join(filter(None, [name, curve.describe_area()])),
        "mode": "lines+markers" if kind.shows_predictions else "lines",
        "line": {"color": colour, "dash": DASHES[number % len(DASHES)], "width": 2.5},
        "customdata": np.column_stack([lower, upper]),
        "hovertemplate": "{}: %{{x:.2f}}<br>{}: %{{y:.3f}}".format(*kind.axes)
        + f"{about_band}<extra>{name}</extra>",
        "legendrank": number + 1,
    }
    shared = {"type": "scatter", "mode": "lines", "legendgroup": str(number), "legendrank": number + 1.5}
    return [*(shared | trace | {"hoverinfo": "skip"} for trace in traces), shared | line]


def _single_folds(curve: PooledCurve, colour: str, n_points: int) -> dict[str, Any]:
    """The folds' curves in one trace, with gaps between them: hundreds of traces would be slow."""
    points = curve.curves
    starts = np.flatnonzero(~points.duplicated(["repeat", "fold"]))
    lines = np.split(points.iloc[:, -2:].to_numpy(dtype=np.float32), starts[1:])
    shown = [lines[at] for at in _evenly(len(lines), MOST_FOLDS_SHOWN)]
    kind, pieces = KINDS[curve.kind], []
    for line in shown:
        start = [[0, line[0, 1]]] if kind.area else []
        pieces += [[np.nan, np.nan], *start, line[_evenly(len(line), max(n_points // len(shown), 2))]]
    x, y = np.vstack(pieces).astype(np.float32).T
    name = "Single folds" + (f" ({len(shown)} of {len(lines):,})" if len(shown) < len(lines) else "")
    faint = translucent(colour, 0.25 if len(shown) <= 50 else 0.06)  # Many folds must not hide their mean.
    return {"x": x, "y": y, "name": name, "line": {"color": faint, "width": 1, "shape": kind.line_shape}}


def _evenly(count: int, most: int) -> Any:
    """At most this many evenly spaced positions, with the first and the last among them."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(int)


def plot_folds(folds: Any, y: Any = None, groups: Any = None) -> go.Figure:
    """Draw which rows each split trains on and which it validates on.

    Parameters
    ----------
    folds
        ``Folds``, a list of ``(train, test)`` positions, or a splitter. The first 25 splits are drawn.
    y, groups
        One value per row. The rows are sorted by them, so that each class or group is one block.

    Examples
    --------
    >>> plot_folds([([0, 1], [2]), ([1, 2], [0])]).data[0].z.tolist()
    [[1, 1, 2], [2, 1, 1]]
    """
    check_same_rows(y=y, groups=groups)
    given = [("class", "y", y), ("group", "groups", groups)]
    keys = {key: as_columns(values, name)[0].to_numpy() for key, name, values in given if values is not None}
    folds = as_folds(folds, as_table(groups if y is None else y, "y") if keys else None, y, groups)
    keys = keys if folds.times is None else {"time": folds.times}
    n_rows, shown = folds.n_rows, folds[:MOST_SPLITS_SHOWN]
    rows = pd.DataFrame(keys, index=range(n_rows)).sort_values(list(keys), kind="stable")
    rows = rows.iloc[:: -(-n_rows // MOST_ROWS_SHOWN)]
    roles = np.zeros((len(shown), n_rows), dtype=np.int8)
    for role, (train, test) in zip(roles, shown, strict=True):
        role[train], role[test] = 1, 2

    title = "Rows in each split" + (
        f" (first {len(shown)} of {len(folds)})" if len(shown) < len(folds) else ""
    )
    x_title = "Rows" + (f", sorted by {' and '.join(keys)}" if keys else "")
    x_title += f" ({len(rows):,} of {n_rows:,}, evenly spaced)" if len(rows) < n_rows else ""
    figure = new_figure(
        title, x_title, "Split", height=190 + 24 * len(roles), yaxis={"autorange": "reversed"}
    )
    shades = ["white", "#C6DBEF", "#08306B"]  # These differ in lightness, not in hue.
    figure.add_heatmap(
        z=roles[:, rows.index],
        y=[f"Repeat {r}, fold {k}" for r, k in zip(shown.repeats, shown.numbers, strict=True)],
        customdata=np.tile(rows.index.to_numpy(dtype=np.int32), (len(roles), 1)),
        hovertemplate="Row %{customdata}<br>%{y}<extra></extra>",
        colorscale=[[(at + side) / 3, shade] for at, shade in enumerate(shades) for side in (0, 1)],
        colorbar={
            "tickvals": [0, 1, 2],
            "ticktext": ["Unused", "Training", "Validation"],
            "len": 90,
            "lenmode": "pixels",
        },
        zmin=-0.5,
        zmax=2.5,
        ygap=3,
    )
    if folds.times is not None:
        ticks = _evenly(len(rows), 5)
        figure.update_xaxes(tickvals=ticks, ticktext=list(pd.Index(rows["time"].iloc[ticks]).astype(str)))
    elif keys:
        blocks = rows.iloc[:, 0].reset_index(drop=True).drop_duplicates()
        edges = np.r_[blocks.index, len(rows)] - 0.5
        if len(blocks) <= MOST_NAMES_SHOWN:
            figure.update_xaxes(
                tickvals=(edges[1:] + edges[:-1]) / 2, ticktext=[as_text(name) for name in blocks]
            )
            for edge in edges[1:-1]:
                figure.add_vline(edge, line={"color": COLOURS[1], "width": 2})
    return figure


def plot_importances(source: Evaluation | pd.DataFrame, *, top: int = 15) -> go.Figure:
    """Draw how each feature's importance varies across the folds, the highest mean first.

    Parameters
    ----------
    source
        What ``evaluate`` returned, or a frame with one row per fold and one column per feature.
    top
        The number of features to draw.

    Examples
    --------
    >>> plot_importances(pd.DataFrame({"age": [0.2, 0.4], "chol": [0.8, 0.6]})).layout.yaxis.ticktext
    ('chol', 'age')
    """
    table = source.importances if isinstance(source, Evaluation) else source
    if not isinstance(table, pd.DataFrame):
        raise TypeError(
            f"plot_importances takes the result of evaluate or a DataFrame, not {type(table).__name__}."
        )
    if list(table)[:2] == ["repeat", "fold"]:  # The index of importances that were saved to a file.
        table = table.iloc[:, 2:]
    top = whole_number(top, "top", 1)
    shown = table.iloc[:, np.argsort(-table.mean().to_numpy(dtype=float), kind="stable")[:top]]
    title = f"Importance across {len(table)} folds"
    title += f" (top {top} of {table.shape[1]} features)" if top < table.shape[1] else ""
    figure = _figure_of_rows(title, "Importance", "Feature", [as_text(name) for name in shown.columns])
    for at, (name, values) in enumerate(shown.items()):
        x = values.to_numpy(dtype=np.float32, na_value=np.nan)
        if len(x) > (most := MOST_POINTS_SHOWN // shown.shape[1]):
            x = np.sort(x)[_evenly(len(x), most)]  # Evenly spaced quantiles give the same box.
        figure.add_box(x=x, y0=at, name=as_text(name), boxmean=True, hoverinfo="x+name", xhoverformat=".3f")
    return figure.update_traces(orientation="h", marker={"color": COLOURS[0], "size": 4}, line={"width": 1.5})


def plot_comparison(comparison: pd.DataFrame) -> go.Figure:
    """Draw the differences and intervals that ``compare`` returned, against the line of no difference.

    Examples
    --------
    >>> pair = {"first": ["forest"], "second": ["tree"], "difference": 0.1, "low": 0.05, "high": 0.15}
    >>> plot_comparison(pd.DataFrame(pair)).layout.yaxis.ticktext
    ('forest − tree',)
    """
    if not isinstance(comparison, pd.DataFrame):
        raise TypeError(f"plot_comparison takes the table from compare, not a {type(comparison).__name__}.")
    if missing := sorted({"first", "second", "difference", "low", "high"} - set(comparison)):
        raise ValueError(f"plot_comparison takes the table from compare; this one lacks {missing}.")
    pairs = [f"{as_text(a)} − {as_text(b)}" for a, b in comparison[["first", "second"]].to_numpy()]
    difference, low, high = comparison[["difference", "low", "high"]].to_numpy(dtype=float).T
    title, x_title = "Differences between models", "Difference"
    if {"measure", "minimize", "level"} <= (about := comparison.attrs).keys():
        title += f", with {100 * about['level']:g}% intervals"
        side = f" ({'left' if about['minimize'] else 'right'} of 0: first is better)"
        x_title += f" in {as_text(about['measure'])}{'' if about['minimize'] is None else side}"
    figure = _figure_of_rows(title, x_title, "First − second", pairs)
    figure.add_vline(0, line=_REFERENCE_LINE)
    return figure.add_scatter(
        x=difference,
        y=np.arange(len(pairs)),
        mode="markers",
        marker={"size": 10},
        error_x={"array": high - difference, "arrayminus": difference - low},
        text=pairs,
        customdata=np.column_stack([low, high]),
        hovertemplate="%{text}<br>%{x:.3g} (%{customdata[0]:.3g} to %{customdata[1]:.3g})<extra></extra>",
    )


def _figure_of_rows(title: str, x: str, y: str, names: list[str]) -> go.Figure:
    """A figure with one row for each item. Rows are numbered, so Plotly cannot merge or parse the names."""
    rows = {"tickvals": list(range(len(names))), "ticktext": names, "range": [len(names) - 0.4, -0.6]}
    return new_figure(title, x, y, height=170 + 24 * len(names), yaxis=rows, showlegend=False)
