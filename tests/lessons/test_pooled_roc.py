"""Lesson 4 does what it says, shown on the solution's own cells, and its conclusions need no lucky seed."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score, roc_curve

from helpers import confidence_interval, evaluate, pooled_roc
from helpers.checks import Outcome, assess
from helpers.lessons.pooled_roc import LESSON, Study, prepared, redrawn_aucs
from tests.lessons.course import model_answers, namespace_after, solution

pytestmark = pytest.mark.slow

NAME = LESSON.name
SUBSETS = ("train", "validation", "test")


def cell_with(text):
    (source,) = [c.source for c in solution(NAME).cells if c.cell_type == "code" and text in c.source]
    return source


def answer_to(task_id):
    return namespace_after(NAME, cell_with(f"def {task_id}("))[task_id]


def refuse_to_fit(seed):
    raise AssertionError("The 500 models were fitted where the notebook's own run should do.")


@pytest.fixture(scope="module")
def notebook():
    """The variables after the cells that make the 500 fits, with the models kept for inspection."""
    names = namespace_after(NAME, cell_with("model = EarlyStopped("))
    names["evaluate"] = partial(evaluate, keep_models=True, progress=False)
    exec(cell_with("= evaluate("), names)
    return names


@pytest.fixture(scope="module")
def result(notebook):
    return notebook["study"].result


@pytest.fixture(scope="module")
def own_curves(result):
    """For each subset, every model's ROC curve as scikit-learn draws it."""
    return {
        subset: [
            roc_curve(fold.truth.array, fold.score.array)[:2] for _, fold in rows.groupby(["repeat", "fold"])
        ]
        for subset, rows in result.predictions.groupby("subset", observed=True)
    }


def test_500_different_models_are_fitted(result):
    assert len({id(model) for model in result.models}) == 500
    test = result.predictions.query("subset == 'test'")
    assert len(test.pivot(index=["repeat", "fold"], columns="row", values="score").drop_duplicates()) == 500
    assert {(model.patience, model.estimator.n_estimators) for model in result.models} == {(10, 1000)}


@pytest.mark.parametrize(
    ("subset", "call"),
    [
        ("train", 'plot_curve(pooled_roc(study.result, subset="train"))'),
        ("validation", "plot_curve(pooled_roc(study.result))"),
        ("test", 'plot_curve(pooled_roc(study.result, subset="test"))'),
    ],
)
def test_each_figure_pools_all_500_curves_and_has_every_part(notebook, own_curves, subset, call):
    figure, curves, grid = eval(cell_with(call), notebook), own_curves[subset], np.arange(101) / 100
    heights = np.array([np.interp(grid, fpr, tpr) for fpr, tpr in curves])
    mean, reach = heights.mean(axis=0), 2 * heights.std(axis=0, ddof=1)
    auc = np.mean([np.trapezoid(tpr, fpr) for fpr, tpr in curves])
    diagonal, band, line = figure.data

    assert len(curves) == 500
    assert np.allclose(line.x[1:], grid) and np.allclose(line.y[1:], mean)
    assert f"AUC {auc:.2f}" in line.name and line.showlegend is not False
    assert band.fill == "toself" and "500 folds" in band.name
    assert np.allclose(band.y, np.clip(np.r_[0, mean + reach, (mean - reach)[::-1], 0], 0, 1))
    assert list(diagonal.x) == list(diagonal.y) == [0, 1]
    across, upwards = figure.layout.xaxis, figure.layout.yaxis
    assert (across.title.text, upwards.title.text) == ("1 - Specificity", "Sensitivity")
    assert upwards.scaleanchor == "x" and upwards.scaleratio in (None, 1) and across.range == upwards.range


@pytest.mark.parametrize("position", [0, 123, 499])
def test_labels_of_the_scored_rows_never_reach_a_model(result, position):
    names = namespace_after(NAME, cell_with("model = EarlyStopped("))
    study = names["study"]
    training, validation = study.folds[position]
    names["y_rest"].iloc[validation] = 1 - names["y_rest"].iloc[validation]
    study.y_test, study.folds = 1 - study.y_test, [(training, validation)]
    exec(cell_with("= evaluate("), names)

    repeat, fold = divmod(position, 5)
    before = result.predictions.query(f"repeat == {repeat + 1} and fold == {fold + 1}")
    after = study.result.predictions
    assert np.array_equal(before.truth.array != after.truth.array, after.subset != "train")
    assert np.array_equal(before.score, after.score)


def test_given_fold_by_hand_stops_on_training_rows_and_predicts_from_the_best_round():
    runs = []
    for flip in (0, 1):
        names = namespace_after(NAME)
        truth, (_, validation) = names["study"].y_rest, names["study"].folds[0]
        truth.iloc[validation] = abs(flip - truth.iloc[validation])
        exec(cell_with("booster = xgb.train("), names)
        exec(cell_with("up_to_best = "), names)
        runs.append(names)
    plain, flipped = runs
    booster = plain["booster"]
    assert (plain["validation"].get_label() != flipped["validation"].get_label()).all()
    assert booster.best_score == flipped["booster"].best_score
    assert np.array_equal(plain["first_scores"], flipped["first_scores"])
    assert np.array_equal(
        plain["first_scores"], booster[: booster.best_iteration + 1].predict(plain["validation"])
    )
    assert booster.num_boosted_rounds() == booster.best_iteration + 11 < 100
    assert not np.allclose(plain["first_scores"], booster.predict(plain["validation"]), atol=0.01)


def test_model_answer_by_hand_ignores_the_labels_that_it_scores():
    study, fit_one_fold = Study(), answer_to("fit_one_fold")
    (X_train, y_train), (X_valid, y_valid) = (
        (study.X_rest.iloc[rows], study.y_rest.iloc[rows]) for rows in study.folds[0]
    )
    plain, flipped = (fit_one_fold(X_train, y_train, X_valid, truth) for truth in (y_valid, 1 - y_valid))
    assert plain["model"].best_score == flipped["model"].best_score
    assert plain["auc"] == pytest.approx(1 - flipped["auc"])


def test_model_answers_make_what_the_given_cells_use(result, own_curves):
    study = Study()
    rest, test = answer_to("lock_away")(answer_to("clean_patients")(prepared.raw_patients()))
    assert np.array_equal(rest, study.X_rest.assign(disease=study.y_rest))
    assert np.array_equal(test, study.X_test.assign(disease=study.y_test))
    table = answer_to("pool_curves")(own_curves["validation"], np.arange(101) / 100)
    pd.testing.assert_frame_equal(table, pooled_roc(result).table)


def test_no_check_needs_the_500_fits(monkeypatch):
    monkeypatch.setattr(prepared, "_all_fits", refuse_to_fit)
    for answer in model_answers(NAME):
        verdict = assess(LESSON.task(answer.task_id), namespace_after(NAME, answer.code), seed=4)
        assert verdict.outcome is Outcome.CORRECT


def test_explorer_and_later_cells_reuse_the_one_run(notebook, monkeypatch):
    monkeypatch.setattr(prepared, "_all_fits", refuse_to_fit)
    extremes = eval(cell_with("plot_extreme_folds(study"), notebook)
    aucs = notebook["study"].result.scores("auc")["auc"]
    assert [np.trapezoid(line.y, line.x) for line in extremes.data] == pytest.approx(
        [0.5, aucs.max(), aucs.min()]
    )
    explorer = eval(cell_with("explore_pooling(study)"), notebook)
    explorer.controls["repeats"].value = 100
    assert explorer.caption.value.startswith("500 curves")


def test_run_that_stands_in_for_a_skipped_cell_is_the_same_run(result):
    pd.testing.assert_frame_equal(Study().result.predictions, result.predictions)


def test_figures_quoted_in_the_prose(result):
    study, aucs = Study(), result.scores("auc")["auc"]
    assert (len(prepared.raw_patients()), len(study.y_rest), len(study.y_test)) == (303, 207, 90)
    assert [len(truth) for _, truth in study.first_fold()] == pytest.approx([132, 33, 41], abs=1)
    assert {len(rows) for _, rows in study.folds} == {41, 42}
    assert {(study.y_rest.iloc[rows] == 0).sum() for _, rows in study.folds} == {22, 23}
    assert np.ptp(aucs) > 0.2
    assert np.mean(abs(np.subtract.outer(aucs.to_numpy(), aucs.to_numpy())) >= 0.05) > 1 / 3
    table = pooled_roc(result, points=11).table
    assert table.iloc[1].tolist() == pytest.approx([0.1, 0.75, 0.5, 0.95], abs=0.03)
    assert (table["upper"] - table["lower"]).idxmax() == 0
    validation, test = (confidence_interval(result, "auc", subset=subset) for subset in SUBSETS[1:])
    assert test == pytest.approx((0.84, 0.75, 0.91), abs=0.01)
    assert validation.low < test.estimate < validation.estimate < test.high
    assert (test.high - test.low) / 4 == pytest.approx(redrawn_aucs(result).std(), rel=0.15)


def test_band_is_narrower_on_the_test_rows(result):
    validation, test = (pooled_roc(result, subset=subset).table for subset in SUBSETS[1:])
    assert (test["upper"] - test["lower"]).mean() < 0.85 * (validation["upper"] - validation["lower"]).mean()


def test_more_repeats_do_not_narrow_either_band(result):
    for band in ("spread", "confidence"):
        tables = [pooled_roc(result.predictions.query(f"repeat <= {r}"), band=band).table for r in (5, 100)]
        few, many = ((table["upper"] - table["lower"]).mean() for table in tables)
        assert many == pytest.approx(few, rel=0.25)


@pytest.mark.parametrize("seed", [1, 2, 3, 4])
def test_conclusions_hold_for_other_test_sets_and_folds(seed):
    study = Study(seed)
    result = evaluate(
        prepared.stopped_model(),
        study.X_rest,
        study.y_rest,
        list(study.folds)[:40],
        test=(study.X_test, study.y_test),
        score_train=True,
    )
    train, validation, test = (result.scores("auc", subset=subset)["auc"] for subset in SUBSETS)
    assert np.ptp(validation) > 0.12
    assert train.mean() > max(0.96, validation.mean() + 0.05)
    assert test.std() < 0.7 * validation.std()
    assert test.std() < redrawn_aucs(result).std()


def test_redrawn_aucs_vary_as_in_a_plain_bootstrap():
    study = Study()
    test = (study.X_test, study.y_test)
    result = evaluate(prepared.stopped_model(), study.X_rest, study.y_rest, [study.folds[0]], test=test)
    truth, score = result.predictions.query("subset == 'test'")[["truth", "score"]].to_numpy().T
    plain = [
        roc_auc_score(truth[rows], score[rows])
        for rows in np.random.default_rng(0).integers(90, size=(300, 90))
    ]
    redrawn = redrawn_aucs(result)
    assert redrawn.mean() == pytest.approx(roc_auc_score(truth, score), abs=0.01)
    assert redrawn.std() == pytest.approx(np.std(plain), rel=0.15)
