"""Lesson 2's experiments hold over seeds, and its prose quotes the right numbers."""

import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import KFold
from sklearn.neighbors import NearestNeighbors

from helpers import audit_folds, load_breast_cancer_ids, load_vowel
from helpers.lessons import block_resampling as lesson
from helpers.lessons.block_resampling.explorer import mean_accuracies

pytestmark = pytest.mark.slow

CANCER, VOWELS = load_breast_cancer_ids(), load_vowel()
SEEDS = range(3)


def forest(seed):
    return RandomForestClassifier(n_estimators=30, random_state=seed)


def test_tables_have_the_counts_that_the_prose_quotes():
    sizes = CANCER["Id"].value_counts()
    assert (len(CANCER), len(sizes), (sizes > 1).sum(), sizes[sizes > 1].sum()) == (699, 645, 46, 100)
    assert (sizes.idxmax(), sizes.max()) == (1182404, 6)
    assert round((CANCER["Class"] == "malignant").mean(), 2) == 0.34
    assert VOWELS.groupby(["speaker", "Class"], observed=True).size().tolist() == [6] * (15 * 11)


@pytest.mark.parametrize("seed", SEEDS)
def test_shuffling_splits_most_repeated_ids_and_blocking_none(seed):
    counts = lesson.folds_per_id(CANCER, seed)
    assert counts["blocked"].tolist()[0] == counts["shuffled"].sum() == 645
    assert counts.loc[2:, "shuffled"].sum() > 46 / 2


@pytest.mark.parametrize("seed", SEEDS)
def test_blocking_changes_next_to_nothing_on_the_cancer_table(seed):
    means = lesson.score_both_ways(
        forest(seed), CANCER, "accuracy", "auc", group="Id", positive="malignant", seed=seed
    )
    np.testing.assert_allclose(means.loc["shuffled"], means.loc["blocked"], atol=0.015)
    assert means.min(axis=None) > 0.95


@pytest.mark.parametrize("seed", SEEDS)
def test_new_speakers_bring_nine_in_ten_down_to_about_half(seed):
    accuracy = lesson.score_both_ways(forest(seed), VOWELS, "accuracy", group="speaker", seed=seed)[
        "accuracy"
    ]
    assert accuracy["shuffled"] > 0.9
    assert 0.42 < accuracy["blocked"] < 0.62


@pytest.mark.parametrize("seed", SEEDS)
def test_nearly_every_shuffled_vowel_has_a_twin_in_training(seed):
    X = VOWELS.drop(columns=["speaker", "Class"]).to_numpy()
    utterance = VOWELS.groupby(["speaker", "Class"], observed=True).ngroup().to_numpy()
    for train, test in KFold(5, shuffle=True, random_state=seed).split(X):
        _, nearest = NearestNeighbors(n_neighbors=1).fit(X[train]).kneighbors(X[test])
        assert np.mean(utterance[train][nearest[:, 0]] == utterance[test]) > 0.9


def test_figure_shows_each_speakers_rows_close_together():
    (points,) = lesson.plot_speakers(VOWELS).data
    speaker, xy = np.array(points.text), np.column_stack([points.x, points.y])
    within = np.mean([xy[speaker == each].var(axis=0) for each in set(speaker)], axis=0)
    assert len(speaker) == 90
    assert (within < xy.var(axis=0) / 4).all()


@pytest.mark.parametrize("seed", SEEDS)
def test_strata_even_out_blocked_folds(seed):
    blocked, both = (
        audit_folds(lesson.ready_folds(stratified=stratified, seed=seed), CANCER["Class"], CANCER["Id"])
        for stratified in (False, True)
    )
    assert blocked.problems == both.problems == []
    assert np.ptp(both.table["share_malignant"]) < 0.015
    assert np.ptp(blocked.table["share_malignant"]) > 0.03


@pytest.mark.parametrize("seed", SEEDS)
def test_optimism_needs_both_relatives_and_likeness(seed):
    for group_size in (1, 2, 6):
        shuffled, blocked, truth = mean_accuracies(group_size, seed).T
        optimism = shuffled - truth
        np.testing.assert_allclose(blocked, truth, atol=0.06)
        assert abs(optimism[0]) < 0.04
        assert abs(optimism).max() < 0.04 if group_size == 1 else optimism[-1] > 0.15
