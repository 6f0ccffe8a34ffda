"""Lesson 6's conclusions hold on other folds and with other noise."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from sklearn.inspection import permutation_importance

from helpers import evaluate
from helpers.lessons.feature_stability import Rankings, explore_ranks, heart_study, rank_summary
from helpers.lessons.feature_stability.prepared import SEED, auc_drops

pytestmark = pytest.mark.slow

LEADERS = {"thal", "cp", "ca"}
rankings = cache(Rankings)


@pytest.mark.parametrize("seed", [SEED, 1, 2])
def test_no_feature_is_reliably_first_but_three_lead(seed):
    result = evaluate(*heart_study(seed))
    summary = rank_summary(result.importances)
    assert result.scores("auc")["auc"].mean() > 0.85
    assert summary.loc["thal", "Fraction first"] == pytest.approx(0.6, abs=0.12)
    assert (
        summary["Fraction in top three"].iloc[:3].min()
        > 0.7
        > 0.4
        > summary["Fraction in top three"].iloc[3:].max()
    )
    assert set(summary.index[:3]) == LEADERS


@pytest.mark.parametrize("seed", [SEED, 1, 2])
def test_gain_rewards_noise_and_permutation_does_not(seed):
    gain, permutation = rankings(seed, seed).gain.mean(), rankings(seed, seed).permutation.mean()
    assert gain["noise"] > max(gain["sex"], gain["exang"])
    assert permutation[["noise", "chol"]].abs().max() < 0.01 < permutation["sex"]
    assert set(gain.nlargest(3).index) == set(permutation.nlargest(3).index) == LEADERS
    assert (gain.idxmax(), permutation.idxmax()) == ("thal", "ca")


@pytest.mark.parametrize("seed", [SEED, 1])
def test_lucky_noise_helps_on_validation_rows_however_the_folds_fall(seed):
    drops = rankings(6, seed).permutation.mean()
    assert drops["noise"] > max(0.007, drops["exang"], drops["chol"])


def test_mean_gain_puts_the_noise_near_the_bottom_but_above_zero():
    model, X, y, folds = heart_study()
    planted = X.assign(noise=np.random.default_rng(SEED).normal(size=len(X)))
    gain = evaluate(model.set_params(importance_type="gain"), planted, y, list(folds)).importances.mean()
    assert rankings(SEED, SEED).default_gain.mean().to_dict() == pytest.approx(gain.to_dict(), abs=1e-6)
    assert set(gain.nsmallest(4).index) == {"noise", "restecg", "fbs", "chol"} and gain["noise"] > 0.02


def test_summary_gives_ties_the_worst_rank():
    summary = rank_summary(pd.DataFrame([[0.7, 0.3, 0, 0], [0.2, 0.5, 0.3, 0]], columns=list("abcd")))
    assert summary.to_numpy().tolist() == [[1, 3, 0.5, 1], [1, 2, 0.5, 1], [2, 4, 0, 0.5], [4, 4, 0, 0]]


def test_batched_permutation_importance_agrees_with_scikit_learn():
    model, X, y, _ = heart_study()
    X = X[["thal", "ca", "chol"]]
    model.fit(X[:150], y[:150])
    rng = np.random.default_rng(0)
    ours = np.mean([auc_drops(model, X[150:], y[150:], rng) for _ in range(10)], axis=0)
    theirs = permutation_importance(model, X[150:], y[150:], scoring="roc_auc", n_repeats=40, random_state=0)
    assert ours == pytest.approx(theirs.importances_mean, abs=0.015)


def test_explorer_shows_the_chosen_fold_and_feature():
    lesson = rankings(SEED, SEED)
    bars, _, followed, ring = explore_ranks(lesson).draw(kind="Gain", fold=7, feature="cp").figure.data
    assert dict(zip(bars.y, bars.x, strict=True)) == pytest.approx(lesson.gain.iloc[6].to_dict())
    assert list(followed.y) == lesson.gain.ge(lesson.gain["cp"], axis=0).sum(axis=1).tolist()
    assert (ring.x[0], ring.y[0]) == (7, followed.y[6])
