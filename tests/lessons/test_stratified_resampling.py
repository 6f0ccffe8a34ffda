"""Lesson 1's experiments hold over seeds, and its prose quotes the right numbers."""

from itertools import combinations

import numpy as np
import pytest
from scipy.stats import hypergeom
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold, cross_val_score

from helpers import load_german_credit
from helpers.lessons import stratified_resampling as lesson
from helpers.lessons.stratified_resampling.prepared import chance_of_empty_fold

pytestmark = pytest.mark.slow

CREDIT = load_german_credit()
IS_BAD = CREDIT["credit_risk"] == "bad"


def test_table_has_the_counts_that_the_prose_quotes():
    is_foreign = CREDIT["foreign_worker"] == "yes"
    assert (CREDIT.shape, IS_BAD.sum()) == ((1000, 21), 300)
    assert (is_foreign.sum(), (is_foreign & IS_BAD).sum()) == (37, 4)


@pytest.mark.parametrize("seed", range(3))
def test_about_one_shuffled_fold_in_eight_is_off_by_more_than_ten(seed):
    bad_in_fold = hypergeom(1000, 300, 333)
    assert round(1 / (bad_in_fold.cdf(89) + bad_in_fold.sf(110))) == 8
    (bars,) = lesson.plot_shuffles(IS_BAD, seed=seed).data
    assert bars.y.sum() == 3000
    assert bars.y[abs(bars.x - 100) > 10].sum() / 3000 == pytest.approx(1 / 8, abs=0.025)


def test_strata_even_out_the_target_but_mostly_miss_the_rare_loans():
    is_bad = IS_BAD.to_numpy()
    is_rare = is_bad & (CREDIT["foreign_worker"] == "yes").to_numpy()
    misses = []
    for seed in range(100):
        folds = lesson.ready_folds(seed)
        assert [is_bad[test].sum() for _, test in folds] == [100, 100, 100]
        misses.append(not all(is_rare[test].any() for _, test in folds))
    # The 300 bad loans are shuffled into three folds, and 4 of them are the rare ones.
    chance = chance_of_empty_fold(300, 4, 3)
    assert chance > 0.5
    assert np.mean(misses) == pytest.approx(chance, abs=0.15)


@pytest.mark.parametrize(
    ("n_rows", "n_positives", "n_splits"), [(11, 4, 3), (12, 5, 4), (9, 2, 3), (7, 6, 2)]
)
def test_exact_chance_agrees_with_listing_every_placement(n_rows, n_positives, n_splits):
    placements = combinations(np.arange(n_rows) % n_splits, n_positives)
    expected = np.mean([len(set(folds)) < n_splits for folds in placements])
    assert chance_of_empty_fold(n_rows, n_positives, n_splits) == pytest.approx(expected)


def test_chances_in_the_prose_and_the_model_answer():
    X, y = lesson.small_sample()
    assert (X.shape, y.sum()) == ((200, 2), 10)
    assert round(chance_of_empty_fold(200, 10, 5), 2) == 0.46
    assert round(chance_of_empty_fold(100, 15, 10), 2) == 0.93
    assert chance_of_empty_fold(1000, 50, 5) < 0.001
    assert chance_of_empty_fold(1000, 20, 5) < chance_of_empty_fold(200, 10, 5) / 5


@pytest.mark.filterwarnings("ignore:Only one class")
@pytest.mark.parametrize("seed", range(5))
def test_only_shuffled_folds_can_lack_an_auc(seed):
    X, y = lesson.small_sample()
    table = lesson.score_each_fold(LogisticRegression(), X, y, seed)
    shuffled = KFold(5, shuffle=True, random_state=seed)
    expected = cross_val_score(LogisticRegression(), X, y, cv=shuffled, scoring="roc_auc")
    np.testing.assert_allclose(table["shuffled", "AUC"], expected)
    assert table["stratified", "bad loans"].eq(2).all()
    assert table["stratified", "AUC"].notna().all()


def test_the_seed_that_the_lesson_shows_loses_one_fold():
    table = lesson.score_each_fold(LogisticRegression(), *lesson.small_sample(), seed=0)
    assert table["shuffled", "AUC"].isna().sum() == 1


@pytest.mark.parametrize("seed", range(3))
def test_stratified_auc_runs_from_below_guessing_to_useful_across_samples(seed):
    aucs = lesson.aucs_of_other_samples(LogisticRegression(), seed=seed)
    assert aucs.min() < 0.5
    assert aucs.max() > 0.7


def test_explorer_shows_every_positive_row_and_when_strata_fail():
    explorer = lesson.explore_strata()
    shuffled, stratified = explorer.figure.data
    assert (sum(shuffled.y), list(stratified.y)) == (10, [2] * 5)
    assert "never" in explorer.caption.value
    explorer.controls["percent"].value = 2
    assert list(explorer.figure.data[1].y) == [1, 1, 1, 1, 0]
    assert "100.0%" in explorer.caption.value
    assert "fewer positive rows than folds" in explorer.caption.value
