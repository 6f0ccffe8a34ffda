"""Lesson 5's conclusions hold on other folds, and its figures show the right numbers."""

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.calibration import calibration_curve
from sklearn.metrics import confusion_matrix

from helpers import evaluate, pooled_pr, pooled_roc
from helpers.lessons.precision_recall_and_costs import (
    cost_at,
    costs_by_rule,
    explore_threshold,
    loan_study,
    plot_reliability,
    plot_two_areas,
    with_more_good_loans,
)

pytestmark = pytest.mark.slow

REFUSE_EVERYONE = 0.7


@pytest.fixture(scope="module", params=[5, 1, 2, 3])
def predictions(request):
    return evaluate(*loan_study(request.param)).predictions


def squared(predictions):
    return predictions.assign(score=predictions["score"] ** 2)


def test_rare_positives_leave_the_auc_and_sink_the_average_precision(predictions):
    rare = with_more_good_loans(predictions, 14)
    assert rare["truth"].mean() == pytest.approx(300 / (300 + 14 * 700))
    assert pooled_roc(rare).area == pytest.approx(pooled_roc(predictions).area)
    assert pooled_pr(rare).area < pooled_pr(predictions).area / 2
    assert pooled_pr(rare).table["mean"].iloc[-1] == pytest.approx(0.03, abs=0.01)


def test_straight_line_puts_a_constant_model_above_the_real_one(predictions):
    straight, step = (np.trapezoid(line.y, line.x) for line in plot_two_areas(0.3).data)
    assert (straight, step) == pytest.approx((0.65, 0.3))
    assert step < pooled_pr(predictions).area < straight


def test_only_the_break_even_threshold_on_fitted_scores_beats_refusing_everyone(predictions):
    assert pooled_roc(predictions).area == pytest.approx(0.8, abs=0.025)
    assert cost_at(predictions, 0) == pytest.approx(REFUSE_EVERYONE)
    assert cost_at(predictions, 1 / 6) < REFUSE_EVERYONE - 0.1
    assert cost_at(predictions, 0.5) > REFUSE_EVERYONE + 0.1
    assert cost_at(squared(predictions), 1 / 6) > REFUSE_EVERYONE


def test_fitted_scores_are_near_the_diagonal_and_squared_ones_above_it(predictions):
    fitted, distorted, _ = plot_reliability({"a": predictions, "b": squared(predictions)}).data
    share, _ = calibration_curve(predictions["truth"], predictions["score"], n_bins=10, strategy="quantile")
    assert fitted.y == pytest.approx(share, abs=0.001)
    assert abs(fitted.y - fitted.x).mean() < 0.04
    assert (distorted.y > distorted.x).all() and (distorted.y - distorted.x).mean() > 0.1


@pytest.mark.parametrize("seed", [5, 1])
def test_tuning_rescues_the_timid_model_only_and_peeking_flatters_both(seed):
    model, X, y, folds = loan_study(seed)
    timid, first_repeat = clone(model).set_params(logisticregression__C=0.0001), list(folds)[:5]
    auc, formula, tuned, peeked = costs_by_rule(model, X, y, first_repeat)
    timid_auc, timid_formula, timid_tuned, timid_peeked = costs_by_rule(timid, X, y, first_repeat)
    assert timid_auc == pytest.approx(auc, abs=0.015)
    assert timid.fit(X, y).predict_proba(X)[:, 1] == pytest.approx(0.3, abs=0.05)
    assert timid_formula == pytest.approx(REFUSE_EVERYONE)
    assert timid_tuned < REFUSE_EVERYONE - 0.1
    assert tuned == pytest.approx(formula, abs=0.04)
    assert peeked < tuned - 0.02 and timid_peeked < timid_tuned - 0.02


def test_explorer_shows_the_confusion_matrix_and_its_cost():
    loans = evaluate(*loan_study()).predictions.query("repeat == 1")
    matrix = confusion_matrix(loans["truth"], loans["score"] >= 0.2)
    (_, alarms), (misses, hits) = matrix
    _, even, cost, _, point, heatmap = (
        explore_threshold().draw(threshold=0.2, miss_cost=9, power=1).figure.data
    )
    assert np.array_equal(heatmap.z, matrix)
    assert (even.x[0], cost.y[0]) == pytest.approx((0.1, (9 * misses + alarms) / 1000))
    assert (point.x[0], point.y[0]) == pytest.approx((hits / 300, hits / (hits + alarms)))
