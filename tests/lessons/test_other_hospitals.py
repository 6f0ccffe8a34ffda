"""Lesson 11's numbers are those that its text quotes, and its conclusions hold for other seeds."""

from copy import deepcopy
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import brier_score_loss, roc_auc_score
from sklearn.model_selection import cross_val_score

from helpers import evaluate_fitted, make_folds, summarize
from helpers.lessons.other_hospitals import (
    auc_table,
    explore_correction,
    hospital_patients,
    left_out_table,
    local_and_others,
    paper_table,
    risk_model,
    with_local_intercept,
)
from tests.lessons.given_cells import notebook_names
from tests.stored import run

pytestmark = pytest.mark.slow

X, y, hospital = hospital_patients()


@pytest.fixture(scope="module")
def lesson():
    return SimpleNamespace(**notebook_names("11_other_hospitals"))


def corrections(final, name, n_local, seeds=range(1, 11)):
    """For each sample that has both classes: the others' truth, and their risks before and after."""
    for seed in seeds:
        local, others = local_and_others(hospital, name, n_local, seed)
        if y[local].nunique() == 2:
            models = final, with_local_intercept(final, X.loc[local], y[local])
            yield y[others].to_numpy(), *(model.predict_proba(X.loc[others])[:, 1] for model in models)


@pytest.mark.parametrize("seed", [11, 1, 2])
def test_shuffled_folds_hide_the_differences_between_hospitals(lesson, seed):
    folds = make_folds(X, n_splits=5, stratify=y, random_state=seed)
    shuffled = run(lesson.trees, X, y, folds)
    below_overall = shuffled.scores("auc")["auc"].mean() - auc_table(shuffled, y, hospital)["AUC"]
    assert below_overall[["Budapest", "Cleveland"]].abs().max() < 0.04
    assert below_overall[["Long Beach", "Switzerland"]].min() > 0.12
    table = left_out_table(shuffled, lesson.trees, X, y, hospital)
    assert (table["AUC, shuffled"] - table["AUC, left out"]).abs().max() < 0.08
    assert (table["mean risk, shuffled"] - table["fraction ill"]).abs().max() < 0.08
    assert ((table["mean risk, left out"] - table["fraction ill"]).abs() > 0.095).sum() == 3
    assert cross_val_score(lesson.trees, X.isna(), pd.factorize(hospital)[0], cv=folds).mean() > 0.8


def test_table_has_the_figures_of_the_model_paragraph(lesson):
    table = paper_table(lesson.final, X[lesson.away], y[lesson.away], hospital[lesson.away])
    assert table["AUC"].tolist() == ["0.88 (0.83 to 0.92)", "0.69 (0.60 to 0.77)", "0.70 (0.47 to 0.89)"]
    assert table["O/E"].str[:4].tolist() == ["1.12", "1.55", "1.66"]
    assert table.loc["Switzerland", ["patients", "ill", "mean risk"]].tolist() == [123, 115, 0.56]


def test_false_zeros_lower_the_swiss_risks(lesson):
    swiss = lesson.patients.loc[hospital == "Switzerland", list(X)]
    assert lesson.final.predict_proba(swiss)[:, 1].mean() == pytest.approx(0.39, abs=0.005)


@pytest.mark.parametrize("name", ["Long Beach", "Switzerland"])
def test_risks_are_less_wrong_without_the_two_tests_that_are_often_missing(lesson, name):
    assert X.loc[lesson.home, ["ca", "thal"]].median().tolist() == [0, 3]
    missing = X.loc[hospital == name, ["ca", "thal"]].isna().mean()
    assert missing["ca"] > 0.95 and missing["thal"] > 0.4
    fewer, there = X.drop(columns=["ca", "thal"]), hospital == name
    without = risk_model().fit(fewer[lesson.home], y[lesson.home]).predict_proba(fewer[there])[:, 1].mean()
    assert lesson.final.predict_proba(X[there])[:, 1].mean() + 0.05 < without < y[there].mean()


def test_correction_improves_the_risks_and_keeps_the_ranking(lesson):
    assert lesson.corrected.predict_proba(X.loc[lesson.local])[:, 1].mean() == pytest.approx(
        y[lesson.local].mean()
    )
    assert not set(lesson.local) & set(lesson.others)
    for truth, before, after in corrections(lesson.final, "Long Beach", 40):
        assert roc_auc_score(truth, after) == pytest.approx(roc_auc_score(truth, before))
        assert brier_score_loss(truth, after) < brier_score_loss(truth, before)


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_slope_is_below_one_for_extreme_risks_and_ignores_the_intercept(lesson, seed):
    def slope(model, rows):
        result = evaluate_fitted(model, X.loc[rows], y[rows])
        return summarize(result, "calibration_slope")["estimate"].item()

    local, others = local_and_others(hospital, "Budapest", 40, seed)
    unchanged, extreme = slope(lesson.final, others), deepcopy(lesson.final)
    extreme[-1].coef_ *= 2
    assert slope(extreme, others) == pytest.approx(unchanged / 2, abs=0.01)
    corrected = with_local_intercept(lesson.final, X.loc[local], y[local])
    assert slope(corrected, others) == pytest.approx(unchanged, abs=0.01)


def test_ten_local_patients_are_too_few(lesson):
    def misses(name, n_local):
        samples = corrections(lesson.final, name, n_local)
        return np.abs([[before.mean(), after.mean()] - truth.mean() for truth, before, after in samples])

    assert misses("Long Beach", 10)[:, 1].mean() > 1.5 * misses("Long Beach", 80)[:, 1].mean()
    before, after = misses("Budapest", 10).T
    assert np.mean(after > before) > 0.5


def test_corrected_model_beats_both_simple_rules_only_at_high_thresholds(lesson):
    def gains(threshold):
        """For each sample, what the unchanged and the corrected model add to the better simple rule."""
        return np.array(
            [
                [
                    lesson.net_benefit(truth, risk, threshold)
                    - max(0, lesson.net_benefit(truth, np.ones(len(truth)), threshold))
                    for risk in risks
                ]
                for truth, *risks in corrections(lesson.final, "Long Beach", 40)
            ]
        )

    for threshold in (0.2, 0.5):
        unchanged, corrected = gains(threshold).T
        assert unchanged.max() < 0
        assert np.median(corrected) == pytest.approx(0, abs=0.02)
    assert np.median(gains(0.75)[:, 1]) > 0.1


def test_explorer_says_so_if_all_local_patients_are_ill():
    explorer = explore_correction()
    explorer.controls["name"].value, explorer.controls["n_local"].value = "Switzerland", 10
    found = set()
    for seed in range(1, 7):
        explorer.controls["sample"].value = seed
        all_ill = y[local_and_others(hospital, "Switzerland", 10, seed)[0]].all()
        assert ("no correction is possible" in explorer.caption.value) == all_ill
        found.add(all_ill)
    assert found == {True, False}
