import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import KFold
from sklearn.tree import DecisionTreeClassifier

import helpers
from helpers import (
    compare,
    make_folds,
    plot_comparison,
    plot_curve,
    plot_folds,
    plot_importances,
    pooled_net_benefit,
    pooled_pr,
    pooled_roc,
)
from tests.stored import CLEVELAND_MODELS, cleveland, echo, frame_of, run

ROC = pooled_roc(cleveland("xgboost"))


def test_the_roc_figure_has_mean_band_diagonal_area_and_square_axes():
    figure = plot_curve(ROC)
    chance, band, mean = figure.data
    assert (chance.x, chance.y) == ((0, 1), (0, 1))
    assert (mean.x[0], mean.y[0]) == (0, 0)
    np.testing.assert_array_equal(mean.y[1:], ROC.table["mean"])
    np.testing.assert_array_equal(band.y[1:-1], np.r_[ROC.table["upper"], ROC.table["lower"][::-1]])
    assert "AUC 0.89 (95% CI" in mean.name
    x, y = figure.layout.xaxis, figure.layout.yaxis
    assert (x.title.text, y.title.text, y.scaleanchor, y.range) == (
        "1 - Specificity",
        "Sensitivity",
        "x",
        x.range,
    )
    assert len(figure.to_json()) < 20_000


@pytest.mark.parametrize(
    ("band", "words"), [("spread", "± 2 SD, the spread"), ("confidence", "95% confidence")]
)
def test_the_legend_says_which_band_it_is_and_how_many_folds_count(band, words):
    with pytest.warns(UserWarning, match="one class"):
        curve = pooled_roc(
            frame_of(([0, 1], [0.1, 0.9]), ([0, 1], [0.6, 0.5]), ([0, 0], [0.1, 0.2])), band=band
        )
    name = plot_curve(curve).data[1].name
    assert words in name
    assert "2 of 3 folds" in name


def test_named_curves_differ_in_dash_as_well_as_colour():
    means = plot_curve({model: pooled_roc(cleveland(model)) for model in CLEVELAND_MODELS}).data[-3:]
    assert [trace.name.partition(":")[0] for trace in means] == CLEVELAND_MODELS
    assert len({trace.line.dash for trace in means}) == len({trace.line.color for trace in means}) == 3


def test_chance_in_a_pr_figure_is_the_prevalence_and_single_folds_are_steps():
    curve = pooled_pr(frame_of(([1, 0, 0, 0], [4, 3, 2, 1]), ([1, 0, 0, 0], [3, 4, 3, 3])))
    chance, _, single, _ = plot_curve(curve, folds=True).data
    assert (chance.y, single.line.shape) == ((0.25, 0.25), "vh")
    np.testing.assert_allclose(single.x, [np.nan, 0, 1, 1, 1, 1, np.nan, 0, 0, 1])
    np.testing.assert_allclose(single.y, [np.nan, 1, 1, 1 / 2, 1 / 3, 1 / 4, np.nan, 0, 0, 1 / 4])


def test_plot_folds_sorts_rows_into_named_blocks():
    figure = plot_folds(KFold(2), y=["b", "a", "b", "a"])
    assert figure.data[0].z.tolist() == [[2, 1, 2, 1], [1, 2, 1, 2]]
    assert figure.layout.xaxis.ticktext == ("a", "b")


def test_plot_folds_says_what_it_leaves_out():
    figure = plot_folds(make_folds(np.zeros(10_000), n_repeats=6, random_state=0))
    assert figure.data[0].z.shape == (25, 2000)
    assert "first 25 of 30" in figure.layout.title.text
    assert "2,000 of 10,000" in figure.layout.xaxis.title.text


def test_plot_importances_puts_the_feature_that_matters_first():
    y = np.arange(40) % 2
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 3)), columns=list("abc")).eval(
        "b = b + 10 * @y"
    )
    figure = plot_importances(run(DecisionTreeClassifier(random_state=0), X, y, KFold(4)), top=2)
    assert (len(figure.data), figure.data[0].name, figure.data[0].x.tolist()) == (2, "b", [1] * 4)
    assert "top 2 of 3" in figure.layout.title.text


def test_plot_comparison_draws_each_interval_and_says_which_side_is_better():
    stored = {name: cleveland(name) for name in CLEVELAND_MODELS}
    table = compare(
        {name: echo(rows["score"], rows["truth"], KFold(5)) for name, rows in stored.items()}, "brier"
    )
    figure = plot_comparison(table)
    points = figure.data[0]
    np.testing.assert_allclose(points.x - points.error_x.arrayminus, table["low"])
    np.testing.assert_allclose(points.x + points.error_x.array, table["high"])
    assert "brier (left of 0: first is better)" in figure.layout.xaxis.title.text


def test_users_names_stay_text():
    name = "<b>$x$ %{y}"
    pair = pd.DataFrame({"first": [name], "second": name, "difference": 0, "low": -1, "high": 1})
    pair.attrs = {"measure": name, "minimize": True, "level": 0.95}
    for figure in [
        plot_curve({name: ROC}, title=name),
        plot_folds(KFold(2), groups=[name, "other"]),
        plot_importances(pd.DataFrame({name: [1.0]})),
        plot_comparison(pair),
    ]:
        text = json.dumps(json.loads(figure.to_json()), allow_nan=False)
        assert "&lt;b&gt;&#36;x&#36; &#37;{y}" in text
        assert "<b>" not in text


@pytest.mark.parametrize(
    ("draw", "error", "message"),
    [
        (lambda: plot_curve(ROC.table), TypeError, "pooled_roc"),
        (lambda: plot_curve({}), ValueError, "at least one"),
        (lambda: plot_curve({"a": ROC, "b": pooled_pr(cleveland("knn"))}), ValueError, "all ROC"),
        (lambda: plot_folds(make_folds(np.zeros(10)), y=[0, 1]), ValueError, "10 rows"),
        (lambda: plot_folds(5), TypeError, "Folds"),
        (lambda: plot_importances([0.5]), TypeError, "DataFrame"),
        (lambda: plot_importances(ROC.table, top=0), ValueError, "at least 1"),
        (lambda: plot_comparison(ROC.table), ValueError, "lacks"),
    ],
)
def test_what_cannot_be_drawn_is_refused(draw, error, message):
    with pytest.raises(error, match=message):
        draw()


def test_only_the_figures_load_plotly():
    names = [name for name in helpers.__all__ if not name.startswith("plot_")]
    heavy = "{'plotly', 'xgboost', 'ipywidgets'} & sys.modules.keys()"
    code = f"import sys; from helpers import {', '.join(names)}; print(sorted({heavy}))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


@pytest.mark.parametrize(("n_folds", "n_rows"), [(500, 2000), (5000, 40)])
@pytest.mark.parametrize("pool", [pooled_roc, helpers.pooled_net_benefit])
def test_a_figure_with_every_fold_stays_under_2_mb(pool, n_folds, n_rows):
    size = n_folds * n_rows
    scores = {"fold": np.arange(size) // n_rows, "truth": np.arange(size) % 2}
    curve = pool(pd.DataFrame(scores).assign(score=np.random.default_rng(0).random(size)))
    assert len(plot_curve({"a": curve, "b": curve}, folds=True).to_json()) < 2e6


def test_importances_of_very_many_folds_stay_under_2_mb_and_keep_their_extremes():
    table = pd.DataFrame(np.random.default_rng(0).random((50_000, 15)))
    figure = plot_importances(table)
    assert len(figure.to_json()) < 2e6
    assert max(box.x.max() for box in figure.data) == pytest.approx(table.max(axis=None))


def test_the_new_curves_show_what_they_are_judged_against():
    stored = cleveland("logistic")
    calibration = plot_curve(helpers.pooled_calibration(stored, band=None))
    assert [trace.name for trace in calibration.data] == [
        "Perfect calibration",
        "Where the predictions lie",
        "Mean",
    ]
    everyone, nobody, *_ = plot_curve(helpers.pooled_net_benefit(stored)).data
    share = stored["truth"].mean()
    assert (everyone.name, nobody.name, set(nobody.y)) == ("Treat all", "Treat none", {0})
    assert everyone.y[20] == pytest.approx(share - (1 - share) * 0.2 / 0.8, abs=0.001)


def test_the_reference_lines_of_a_very_rare_event_are_at_its_prevalence():
    scores = pd.DataFrame({"fold": 1, "truth": np.arange(10_000) < 14, "score": np.linspace(0, 0.01, 10_000)})
    figure = plot_curve(pooled_net_benefit(scores))
    assert figure.data[0].name == "Treat all"
    assert figure.data[0].y[0] == pytest.approx(0.0014) == figure.data[-1].y[0]


def test_the_index_of_saved_importances_is_not_drawn_as_features():
    saved = pd.DataFrame({"repeat": 1, "fold": [1, 2], "age": [0.2, 0.4], "chol": [0.8, 0.6]})
    assert plot_importances(saved).layout.yaxis.ticktext == ("chol", "age")
