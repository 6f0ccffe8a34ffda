"""Lesson 8's simulation agrees with real fits, and its conclusions hold in other studies."""

from types import SimpleNamespace

import numpy as np
import pytest
from sklearn.model_selection import LeaveOneOut, cross_val_score
from sklearn.neighbors import NearestCentroid

from helpers import bootstrap_folds, compare, confidence_interval, evaluate, make_folds
from helpers.lessons.uncertainty import (
    corrected_t,
    coverage_table,
    draw_study,
    error_table,
    explore_coverage,
    simulate,
    true_accuracy,
)
from helpers.lessons.uncertainty.intervals import toolkit_default
from tests.lessons.given_cells import notebook_names

pytestmark = pytest.mark.slow

X, y = draw_study(0)


def splits(n_splits, n_repeats, seed=0):
    return list(make_folds(X, n_splits=n_splits, n_repeats=n_repeats, stratify=y, random_state=seed))


@pytest.fixture(scope="module")
def lesson():
    return SimpleNamespace(**notebook_names("08_uncertainty"))


@pytest.fixture(scope="module", params=[1, 2])
def fresh(request):
    """Folds and studies that the notebook does not use."""
    seed = request.param
    return SimpleNamespace(
        seed=seed,
        splits=splits(5, 100, seed),
        simulate=lambda folds, **settings: simulate(folds, first_seed=10_000 * seed, **settings),
    )


@pytest.mark.parametrize("folds", [splits(5, 2), list(bootstrap_folds(X, n_repeats=5, random_state=0))])
def test_simulated_folds_score_as_scikit_learn_does(folds):
    for seed, values in enumerate(simulate(folds, n_studies=3).fold_values):
        assert values == pytest.approx(cross_val_score(NearestCentroid(), *draw_study(seed), cv=folds))


def test_true_accuracy_is_what_a_huge_sample_gives():
    few = draw_study(1, n_rows=10)
    sampled = NearestCentroid().fit(*few).score(*draw_study(2, n_rows=200_000))
    assert true_accuracy(*few) == pytest.approx(sampled, abs=0.004)


@pytest.mark.parametrize(("seed", "signal"), [(0, 0.35), (1, 0.35), (2, 0)])
def test_the_tables_intervals_are_those_of_the_toolkit(seed, signal):
    result = evaluate(NearestCentroid(), *draw_study(seed, signal=signal), splits(5, 10), progress=False)
    values = result.scores("accuracy")["accuracy"].to_numpy()
    simulated = simulate(splits(5, 10), n_studies=1, signal=signal, first_seed=seed)
    assert np.ravel(toolkit_default(simulated)) == pytest.approx(confidence_interval(result, "accuracy")[1:])
    assert corrected_t(values, 5) == pytest.approx(
        confidence_interval(result, "accuracy", method="corrected_t")[1:]
    )


def test_the_first_study_is_missed_by_the_textbook_and_covered_by_the_toolkit(lesson):
    true_value = true_accuracy(lesson.X, lesson.y)
    estimate, low, high = confidence_interval(lesson.result, "accuracy")
    assert abs(estimate - true_value) > 3 * lesson.margin
    assert low < true_value < high


def test_once_every_row_is_scored_more_fits_hardly_help(fresh):
    schemes = {
        "holdout": fresh.splits[:1],
        "5": fresh.splits[:5],
        "500": fresh.splits,
        "leave-one-out": LeaveOneOut().split(X),
        "bootstrap": bootstrap_folds(X, n_repeats=50, stratify=y, random_state=fresh.seed),
    }
    table = error_table({name: fresh.simulate(folds) for name, folds in schemes.items()})
    others = table["typical error"].drop("holdout")
    assert table.loc["holdout", "typical error"] > 1.8 * others.max()
    assert others.max() < 1.15 * others.min()
    assert -2 < table.loc["bootstrap", "bias"] < table.loc["500", "bias"] - 0.3


def test_a_bootstrap_trains_on_63_of_100_rows():
    folds = bootstrap_folds(X, n_repeats=200, stratify=y, random_state=0)
    assert np.mean([len(set(train)) for train, _ in folds]) == pytest.approx(63.4, abs=1)


def test_repeats_ruin_the_textbook_interval(fresh):
    table = coverage_table({m: fresh.simulate(fresh.splits[:m]) for m in (5, 50, 500)}, "SD / √m")
    assert table["coverage"].tolist() == pytest.approx([0.87, 0.45, 0.15], abs=0.06)


def test_two_sd_is_twice_too_wide_and_grows_with_the_folds(fresh):
    table = coverage_table(
        {k: fresh.simulate(splits(k, 100 // k, fresh.seed)) for k in (5, 10, 20)}, "mean ± 2 SD"
    )
    excess = (table["width"] / table["needed width"]).to_numpy()
    assert excess[0] == pytest.approx(2, abs=0.3)
    assert (np.diff(excess) > 0.5).all()


def test_corrected_t_falls_short_without_signal_and_the_toolkit_does_not(fresh):
    settings = {
        "signal": fresh.simulate(fresh.splits[:50]),
        "none": fresh.simulate(fresh.splits[:50], signal=0),
    }
    table = coverage_table(settings, "corrected t", "confidence_interval")
    coverage, widths = table["coverage"], table.loc["signal", "confidence_interval"]
    assert coverage["signal", "corrected t"] == pytest.approx(0.95, abs=0.025)
    assert 0.85 < coverage["none", "corrected t"] < 0.95 <= coverage[:, "confidence_interval"].min()
    assert widths["width"] > widths["needed width"]


def test_in_the_explorer_rows_halve_the_width_and_repeats_do_not():
    def width(n_repeats, n_rows):
        figure = explore_coverage().draw("corrected t", n_repeats, n_rows).figure
        return np.concatenate([trace.error_y.array for trace in figure.data[:2]]).mean()

    assert width(10, 400) / width(10, 100) == pytest.approx(0.5, abs=0.05)
    assert width(100, 100) / width(10, 100) > 0.9


@pytest.mark.parametrize("seed", [22, 9, 10])
def test_the_heart_patients_leave_the_two_models_undecided(lesson, seed):
    X, y = lesson.heart_X, lesson.heart_y
    folds = make_folds(X, n_splits=5, n_repeats=10, stratify=y, random_state=seed)
    results = {name: evaluate(model, X, y, folds, progress=False) for name, model in lesson.models.items()}
    (pair,) = compare(results, "auc").itertuples()
    assert pair.difference == pytest.approx(0.03, abs=0.012)
    assert -0.025 < pair.low < 0 < 0.05 < pair.high
    assert np.corrcoef([result.scores("auc")["auc"] for result in results.values()])[0, 1] > 0.5
