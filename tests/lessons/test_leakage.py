"""Lesson 7's leaks appear, and its repairs hold, on other tables than those in the notebook."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import LeaveOneOut, cross_val_predict, cross_val_score
from sklearn.preprocessing import StandardScaler

from helpers import make_folds
from helpers.lessons.leakage import auc_with_sealed_search, loans_with_reminders, noise_table
from helpers.lessons.leakage.explorer import KEPT, ROWS, WIDTHS, _fold_aucs, selection_aucs
from tests.lessons.given_cells import notebook_names

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def lesson():
    return SimpleNamespace(**notebook_names("07_leakage"))


def test_choosing_on_all_rows_makes_noise_look_excellent(lesson):
    leaky, sealed = pd.DataFrame(map(lesson.choose_both_ways, range(100, 105))).to_numpy().T
    assert leaky.min() > 0.85
    assert sealed.mean() == pytest.approx(0.5, abs=0.07)


def test_stopping_on_the_reported_measure_leaks_most(lesson):
    on_auc, on_log_loss, sealed = pd.DataFrame(map(lesson.stop_three_ways, range(100, 115))).mean()
    assert on_auc > max(on_log_loss + 0.02, sealed + 0.03, 0.53)
    assert sealed == pytest.approx(0.5, abs=0.04)


def test_the_winner_of_a_search_flatters_itself_and_nesting_does_not(lesson):
    seeds = range(100, 105)
    winners = np.mean([lesson.winners_auc(seed) for seed in seeds])
    nested = auc_with_sealed_search(lesson.search, seeds, lesson.folds)
    assert winners > max(0.55, nested + 0.04)
    assert nested == pytest.approx(0.5, abs=0.06)


@pytest.mark.parametrize("seed", range(3))
def test_scaling_first_changes_little_and_the_late_column_a_lot(lesson, seed):
    loans, is_bad = loans_with_reminders(seed)
    folds, real = make_folds(loans, stratify=is_bad, random_state=seed), loans.drop(columns="reminders")

    def auc(model, table):
        return cross_val_score(model, table, is_bad, cv=folds, scoring="roc_auc").mean()

    sealed = auc(lesson.scaled_model, real)
    assert auc(lesson.scaled_model[-1], StandardScaler().fit_transform(real)) == pytest.approx(
        sealed, abs=0.002
    )
    assert sealed == pytest.approx(0.64, abs=0.02)
    assert auc(lesson.scaled_model, loans) > sealed + 0.2


@pytest.mark.parametrize("positives", [10, 30])
def test_leave_one_out_ruins_the_auc_but_hardly_moves_the_squared_error(lesson, positives):
    y = (np.arange(60) < positives).astype(int)
    scores = cross_val_predict(DummyClassifier(), y[:, None], y, cv=LeaveOneOut(), method="predict_proba")[
        :, 1
    ]
    assert scores == pytest.approx(lesson.leave_one_out_scores(y))
    assert roc_auc_score(y, scores) == 0
    assert np.mean((scores - y) ** 2) == pytest.approx(y.var() * (60 / 59) ** 2)


def test_the_leak_test_catches_a_choice_on_all_rows_and_passes_a_pipeline(lesson):
    X, y = noise_table(5, n_features=200)
    model = lesson.sealed_pipeline(20)

    def sealed(X, y, train, validation):
        return model.fit(X[train], y[train]).predict_proba(X[validation])[:, 1]

    def leaky(X, y, train, validation):
        return sealed(model[:-1].fit_transform(X, y), y, train, validation)

    fold = next(iter(lesson.folds))
    assert [lesson.peeks_at_truth(procedure, X, y, *fold) for procedure in (leaky, sealed)] == [True, False]


def test_the_explorers_auc_is_scikit_learns():
    X, y = noise_table(3, n_rows=30)
    weights = np.random.default_rng(3).normal(size=X.shape[1])
    best = np.argsort(np.abs(weights[:200]))[-10:]
    aucs = _fold_aucs(weights, np.abs(weights), X, y)
    assert aucs[WIDTHS.index(200), KEPT.index(10)] == pytest.approx(
        roc_auc_score(y, X[:, best] @ weights[best])
    )


@pytest.mark.parametrize("seed", [0, 1])
def test_the_explorers_leak_grows_with_the_features_and_shrinks_with_the_rows(seed):
    leaky, sealed = np.array([selection_aucs(n_rows, seed) for n_rows in ROWS])[..., -1].swapaxes(0, 1)
    assert (np.diff(leaky, axis=1) > -0.005).all()
    assert (np.diff(leaky[:, 2:], axis=0) < 0).all()
    assert np.abs(sealed - 0.5).max() < 0.08
    # The two studies of question 7A.
    assert leaky[ROWS.index(50), WIDTHS.index(2000)] == pytest.approx(0.99, abs=0.01)
    assert leaky[ROWS.index(400), WIDTHS.index(50)] == pytest.approx(0.6, abs=0.03)
