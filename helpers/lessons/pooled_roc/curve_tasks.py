"""Tasks 5 to 7: pool the curves, draw them, and summarise each subset."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd
from plotly.basedatatypes import BaseFigure
from sklearn.metrics import roc_auc_score

from helpers.checks import (
    ROUNDING,
    Json,
    NotYet,
    Unreadable,
    as_function,
    as_table,
    require,
    require_close,
    task,
)

BAND = ["mean", "lower", "upper"]
SUBSETS = ["train", "validation", "test"]


class Pool(NamedTuple):
    curves: list[tuple[np.ndarray, np.ndarray]]
    grid: np.ndarray


def _staircase(rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """The ROC curve of 8 positive and 8 negative rows, with a positive row on top."""
    truth = np.repeat([1, 0], 8)
    score = truth + rng.normal(size=16)
    score[0] = np.inf
    ranked = truth[np.argsort(-score)]
    return np.r_[0, np.cumsum(1 - ranked)] / 8, np.r_[0, np.cumsum(ranked)] / 8


def _pools(rng: np.random.Generator) -> list[Pool]:
    """Few curves show the kind of SD, and 500 show whether all count. The grids hit the steps exactly."""

    def level(*heights: float) -> list[tuple[np.ndarray, np.ndarray]]:
        return [(np.array([0.0, 0, 1, 1]), np.array([0, height, height, 1])) for height in heights]

    return [
        Pool(level(0.375, 0.5, 0.75), np.arange(5) / 4),
        # So far apart that the band overshoots at both ends.
        Pool([*level(0.125, 1), _staircase(rng)], np.arange(9) / 8),
        Pool([_staircase(rng) for _ in range(500)], np.arange(17) / 16),
    ]


def _pooled(answer: object, pools: list[Pool]) -> Json:
    tables = [as_table(as_function(answer)(*pool), ["fpr", *BAND]) for pool in pools]
    return [{name: table[name] for name in ("fpr", *BAND)} for table in tables]


def _judge_mean(grid: np.ndarray, heights: np.ndarray, mean: np.ndarray) -> None:
    if np.allclose(mean, heights.mean(axis=0)):
        return
    require(
        not np.allclose(mean, heights[:100].mean(axis=0)),
        "Only the first 100 of 500 curves count in your mean. Every fold of every repeat has a curve.",
    )
    require(
        not np.allclose(mean[1:], heights.mean(axis=0)[1:]),
        "Your mean is right except at FPR 0. A curve can rise there too, so do not force it to 0.",
    )
    require(not np.allclose(mean, np.median(heights, axis=0)), "That is the median of the curves.")
    at = np.flatnonzero(~np.isclose(mean, heights.mean(axis=0)))[0]
    raise NotYet(
        f"Your mean is not that of the curves' heights. At an FPR of {grid[at]:g}, the first curves are "
        f"{heights[:3, at].tolist()} high, at the top of a vertical step. The mean of all {len(heights)} is "
        f"{heights[:, at].mean():.4g}, and yours is {mean[at]:.4g}."
    )


def _judge_band(heights: np.ndarray, edges: np.ndarray) -> None:
    def band_is(half_width: np.ndarray) -> bool:
        return np.allclose(edges, np.clip(heights.mean(axis=0) + np.outer([-1, 1], half_width), 0, 1))

    require(
        edges.min() >= 0 and edges.max() <= 1,
        "Your band leaves the range from 0 to 1, and a sensitivity cannot. Cut the band off at 0 and 1.",
    )
    sd = heights.std(axis=0, ddof=1)
    if band_is(2 * sd):
        return
    require(not band_is(sd), "Your band reaches 1 SD to each side of the mean. The task asks for 2.")
    require(
        not band_is(2 * heights.std(axis=0)),
        "Your SD divides by the number of curves, as NumPy does by default. Use the sample SD.",
    )
    require(
        not band_is(2 * sd / np.sqrt(len(heights))),
        "You divide the SD by the square root of the number of curves. The band shows single curves.",
    )
    for name, edge, side in zip(("lower", "upper"), edges, (-2, 2), strict=True):
        right = np.clip(heights.mean(axis=0) + side * sd, 0, 1)
        require_close(edge, right, f"Your mean is right, but the band is not 2 SD to each side: `{name}`")


@task("Pool the curves", cases=_pools, probe=_pooled, by_hand=("pooled_roc",))
def pool_curves(pools: list[Pool], seen: Json) -> str:
    for (curves, grid), table in zip(pools, seen, strict=True):
        require(
            len(table["fpr"]) == len(grid) and np.allclose(table["fpr"], grid),
            "Your column `fpr` is not the `grid` that was passed in. Return one row for each of its points.",
        )
        heights = np.array([np.interp(grid, fpr, tpr) for fpr, tpr in curves])
        _judge_mean(grid, heights, np.array(table["mean"]))
        _judge_band(heights, np.array([table["lower"], table["upper"]]))
    return "Every curve counts once, and no score of one model was compared with a score of another."


Drawings = list[tuple[pd.DataFrame, float]]


def _pooled_tables(rng: np.random.Generator) -> Drawings:
    fpr, drawings = np.arange(21) / 20, []
    for power in (rng.uniform(0.15, 0.25), rng.uniform(0.4, 0.5)):
        mean = 0.1 + 0.9 * fpr**power
        table = pd.DataFrame({"fpr": fpr, "mean": mean, "lower": mean**2, "upper": np.sqrt(mean)})
        drawings.append((table, float(np.trapezoid(mean, fpr))))
    return drawings


def _described(figure: object) -> Json:
    if not isinstance(figure, BaseFigure):
        raise Unreadable.instead_of("a Plotly figure", figure)
    layout = figure.layout
    traces = [trace for trace in figure.data if trace.type in ("scatter", "scattergl")]
    listed = [trace.name for trace in traces if trace.showlegend is not False] + [layout.legend.title.text]
    return {
        "traces": [
            {key: trace[key] for key in ("x", "y", "fill", "mode")}
            for trace in traces
            if trace.x is not None and trace.y is not None
        ],
        "rules": [
            {"x": [shape.x0, shape.x1], "y": [shape.y0, shape.y1]}
            for shape in layout.shapes
            if shape.type == "line"
        ],
        "legend": "" if layout.showlegend is False else " ".join(filter(None, listed)),
        "titles": [axis.title.text or "" for axis in (layout.xaxis, layout.yaxis)],
        "anchors": [layout.xaxis.scaleanchor, layout.yaxis.scaleanchor],
        "ratios": [layout.xaxis.scaleratio or 1, layout.yaxis.scaleratio or 1],
    }


def _drawn(answer: object, drawings: Drawings) -> Json:
    return [_described(as_function(answer)(table, auc)) for table, auc in drawings]


def _points(line: Json) -> np.ndarray:
    return np.column_stack([line["x"], line["y"]]).astype(float)


def _follows(line: Json, table: pd.DataFrame) -> bool:
    """Whether the line ends with the mean curve. It may begin with the corner (0, 0)."""
    tail = _points(line)[-len(table) :]
    return len(tail) == len(table) and np.allclose(tail, table[["fpr", "mean"]])


def _filled_areas(traces: Json, table: pd.DataFrame) -> list[float]:
    """The area that each filled trace covers, or NaN if its outline leaves the table's lines."""
    areas = []
    for position, trace in enumerate(traces):
        if trace["fill"] in (None, "none"):
            continue
        outline = _points(trace)
        if trace["fill"].startswith("tonext") and position:
            outline = np.vstack([outline, _points(traces[position - 1])[::-1]])
        x, y = outline.T
        on_a_line = np.isclose([np.interp(x, table["fpr"], table[name]) for name in BAND], y)[:, x > 0]
        shoelace = abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2
        areas.append(shoelace if on_a_line.any(axis=0).all() else np.nan)
    return areas


def _judge_square(anchors: list[str | None], ratios: list[float]) -> None:
    require(any(anchors), "The axes are not square. Tie the scale of one to that of the other.")
    tied = [anchor == other for anchor, other in zip(anchors, "yx", strict=True)]
    require(any(tied), "The axes are not square: `scaleanchor` has to name the other axis, `x` or `y`.")
    require(ratios[tied.index(True)] == 1, "The axes are not square: `scaleratio` has to be 1.")


@task("Draw the pooled curve", cases=_pooled_tables, probe=_drawn, by_hand=("plot_curve",))
def draw_pooled(drawings: Drawings, seen: Json) -> str:
    for (table, auc), figure in zip(drawings, seen, strict=True):
        traces = figure["traces"]
        require(
            any(_follows(trace, table) and "lines" in (trace["mode"] or "lines") for trace in traces),
            "There is no line with `fpr` across and `mean` upwards.",
        )
        areas, band = (
            _filled_areas(traces, table),
            np.trapezoid(table["upper"] - table["lower"], table["fpr"]),
        )
        require(areas, "No trace is filled that has both `x` and `y`, so there is no band.")
        require(
            np.isclose([*areas, sum(areas)], band).any(),
            "Your fill does not cover the space between `lower` and `upper`. `tonexty` fills to the trace "
            "added just before; `toself` needs an outline out along one edge and back along the other.",
        )
        lines = [_points(line) for line in traces + figure["rules"]]
        require(
            any(np.allclose(*line.T) and np.ptp(line) >= 1 for line in lines),
            "The diagonal of chance is missing: no line runs from (0, 0) to (1, 1).",
        )
        numbers = [float(number) for number in re.findall(r"\d*\.\d+", figure["legend"])]
        require(
            any(abs(number - auc) < ROUNDING for number in numbers),
            "The legend does not show the `auc` that was passed in. Put it in the mean line's name.",
        )
        require(round(auc, 2) in numbers, "The legend shows the AUC, but not rounded to two decimals.")
        across, upwards = (re.sub(r"\W", "", title).lower() for title in figure["titles"])
        require(
            "1specificity" in across and "sensitivity" in upwards,
            'The axis titles must be "1 - Specificity" across and "Sensitivity" upwards.',
        )
        _judge_square(figure["anchors"], figure["ratios"])
    return "A reader can see the typical curve, how far single folds lie from it, and the line of chance."


def _prediction_tables(rng: np.random.Generator) -> list[pd.DataFrame]:
    tables = []
    for size in (24, 30):
        names = ["repeat", "fold", "subset", "row"]
        table = pd.MultiIndex.from_product([[1, 2], [1, 2], SUBSETS, range(size)], names=names).to_frame(
            False
        )
        table["truth"] = table["row"] % 2
        skill = table["subset"].map({"train": 1.5, "validation": 1, "test": 0.5}) * table["repeat"] / 2
        # Each model has its own offset, so mixing the scores of several is far from their mean AUC.
        offset = 2 * table["fold"] + table["repeat"] - 5
        table["score"] = 1 / (1 + np.exp(-skill * table["truth"] - offset - rng.normal(size=len(table))))
        tables.append(table.assign(response=(table["score"] > 0.5).astype(int)))
    return tables


def _summaries(answer: object, tables: list[pd.DataFrame]) -> Json:
    def summary(predictions: pd.DataFrame) -> Json:
        result = as_function(answer)(predictions)
        if isinstance(result, pd.DataFrame) and set(result.index) <= set(SUBSETS) and "subset" not in result:
            result = result.rename_axis("subset")
        return as_table(result, ["subset", "mean", "std"])

    return [summary(predictions) for predictions in tables]


def _aucs(predictions: pd.DataFrame, by: list[str], column: str = "score") -> pd.DataFrame:
    """One column per subset, and one row for each combination of ``by``."""
    return pd.DataFrame(
        {
            subset: [roc_auc_score(rows["truth"], rows[column]) for _, rows in part.groupby(["subset", *by])]
            for subset, part in predictions.groupby("subset")
        }
    )[SUBSETS]


@task("Summarise each subset", cases=_prediction_tables, probe=_summaries)
def auc_by_subset(tables: list[pd.DataFrame], seen: Json) -> str:
    mixed = "You mix the scores of different models in one AUC. A model is one `repeat` and one `fold`."
    slips = [
        ([], "score", mixed),
        (["fold"], "score", mixed),
        (["repeat"], "score", mixed),
        (["repeat", "fold"], "response", "You rank the rows by `response`, which is 0 or 1. Use `score`."),
    ]
    for predictions, columns in zip(tables, seen, strict=True):
        require(
            sorted(columns["subset"]) == sorted(SUBSETS),
            "Return exactly one row for each of `train`, `validation` and `test`.",
        )
        got = pd.DataFrame(columns).set_index("subset").loc[SUBSETS]
        aucs = _aucs(predictions, ["repeat", "fold"])
        right = np.allclose(got["mean"], aucs.mean())
        for by, column, mistake in [] if right else slips:
            require(not np.allclose(got["mean"], _aucs(predictions, by, column).mean()), mistake)
        require_close(
            got["mean"],
            aucs.mean(),
            "For train, validation and test, your `mean` of one AUC for each repeat and fold",
        )
        require(
            not np.allclose(got["std"], aucs.sem()),
            "You divide the SD by the square root of the number of models. The task asks for the SD itself.",
        )
        require_close(got["std"], aucs.std(), "`mean` is right, but `std`, the AUCs' sample SD,")
    return "One AUC per model, and only then a mean. Now see what that gives for the real 500."
