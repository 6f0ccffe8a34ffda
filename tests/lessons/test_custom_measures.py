"""Lesson 3's measures agree with mlr3, and its experiments hold over seeds."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestRegressor
from sklearn.metrics import make_scorer
from sklearn.model_selection import GridSearchCV

from helpers import evaluate, load_mtcars, make_folds
from helpers.lessons import custom_measures as lesson
from tests.lessons.course import ROOT, namespace_after, solution

pytestmark = pytest.mark.slow

NAME = "03_custom_measures"
MLR3 = json.loads((ROOT / "tests/reference/mlr3_measures_regression.json").read_text(encoding="utf-8"))
CARS = load_mtcars().set_index("model")
X, Y = CARS.drop(columns="mpg"), CARS["mpg"]
SEEDS = range(3)

in_the_notebook = pytest.mark.parametrize(
    ("ours", "theirs"), [("threshold_accuracy", "thresh_acc"), ("larger_error", "mean_max_se_ae")]
)


def notebook_function(name):
    """The function as it stands in the solution."""
    (source,) = [cell.source for cell in solution(NAME).cells if cell.source.startswith(f"def {name}(")]
    return namespace_after(NAME, source)[name]


def forest(seed):
    return RandomForestRegressor(n_estimators=30, random_state=seed)


@in_the_notebook
@pytest.mark.parametrize("case", MLR3["cases"].values(), ids=MLR3["cases"])
def test_measures_agree_with_mlr3(ours, theirs, case):
    value = notebook_function(ours)(np.array(case["truth"]), np.array(case["response"]))
    expected = case["mlr3"][theirs]
    assert value == pytest.approx(np.nan if expected is None else expected, abs=1e-10, nan_ok=True)


@in_the_notebook
def test_measures_agree_with_mlr3_fold_by_fold_and_on_all_rows(ours, theirs):
    function, reference = notebook_function(ours), MLR3["mtcars_cv_3fold"]
    table = pd.DataFrame(reference["predictions"])
    values = [function(rows["truth"].values, rows["response"].values) for _, rows in table.groupby("fold")]
    assert values == pytest.approx(reference["per_fold"][theirs], abs=1e-10)
    assert function(table["truth"], table["response"]) == pytest.approx(reference["micro"][theirs], abs=1e-10)


@pytest.mark.parametrize("case", MLR3["cases"].values(), ids=MLR3["cases"])
def test_prepared_measure_agrees_with_mlr3(case):
    value = lesson.ready_measure(case["truth"], case["response"])
    assert value == pytest.approx(case["mlr3"]["mean_max_se_ae"], abs=1e-10)


def test_worked_numbers_in_the_prompts_and_model_answers():
    steady, erratic = np.full(32, 2.0), np.repeat([0.0, 12.0], [30, 2])
    assert lesson.ready_loss([0.5, 2], 0) == 2.25
    assert [lesson.ready_loss(errors, 0) for errors in (steady, erratic)] == [4, 9]
    assert [lesson.ready_loss(errors / 10, 0) for errors in (steady, erratic)] == pytest.approx([0.2, 0.09])


@pytest.mark.parametrize("seed", SEEDS)
def test_larger_error_is_just_above_mse_in_mpg(seed):
    result = evaluate(forest(seed), X, Y, make_folds(X, n_splits=3, random_state=seed), progress=False)
    mse, larger = result.scores("mse", lesson.ready_measure).mean()
    assert mse < larger < 1.05 * mse
    predictions = result.predictions
    assert notebook_function("threshold_accuracy")(predictions["truth"], predictions["response"]) > 0.9


@pytest.mark.parametrize("seed", SEEDS)
def test_wrong_sign_selects_the_forest_that_cannot_split(seed):
    grid, folds = {"min_samples_leaf": [1, 4, 16]}, make_folds(X, n_splits=3, random_state=seed)
    careless, careful = (
        GridSearchCV(forest(seed), grid, scoring=scoring, cv=folds, refit=False).fit(X, Y)
        for scoring in (make_scorer(lesson.ready_loss), lesson.ready_measure.scorer())
    )
    assert careless.best_params_ == {"min_samples_leaf": 16}
    assert -careful.best_score_ < careless.best_score_ / 2
    stump = forest(seed).set_params(**careless.best_params_).fit(X[:22], Y[:22])
    assert np.ptp(stump.predict(X)) == 0


@pytest.mark.parametrize("seed", range(5))
def test_most_accurate_lender_costs_more_than_refusing_everyone(seed):
    table = lesson.compare_lenders(seed)
    assert table.loc["accept all"].tolist() == pytest.approx([0.7, 0.3 * 5])
    assert table.loc["refuse all"].tolist() == pytest.approx([0.3, 0.7 * 1])
    by_accuracy, by_cost = (table[measure].sort_values().index.tolist() for measure in table)
    assert by_accuracy == ["refuse all", "cautious model", "accept all", "plain model"]
    assert by_cost == ["cautious model", "refuse all", "plain model", "accept all"]


@pytest.mark.parametrize(("unit", "charges"), [("mpg", [0, 2, 4]), ("tens of mpg", [0, 0.2, 0.04])])
def test_explorer_charges_an_error_in_the_chosen_unit(unit, charges):
    larger, squared, absolute, chosen = lesson.explore_losses().draw(error=2, unit=unit).figure.data
    assert chosen.y == pytest.approx(charges)
    assert larger.y == pytest.approx(np.where(np.abs(larger.x) > 1, squared.y, absolute.y))
