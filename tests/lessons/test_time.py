"""Lesson 10's numbers are those that its text quotes, and its conclusions hold for other seeds."""

from types import SimpleNamespace

import pytest
from sklearn.base import clone

from helpers import EarlyStopped, make_folds, summarize, time_folds
from helpers.lessons.time import (
    FEATURES,
    baseline_errors,
    errors_by_columns,
    errors_by_lead,
    explore_periods,
    mean_error,
    past_and_future,
    refitted_error,
    rental_model,
)
from tests.stored import run

pytestmark = pytest.mark.slow

past, future = past_and_future()
X, y = past[FEATURES], past["rentals"]


def blocks(n_days, **settings):
    return time_folds(past, time="date", n_splits=360 // n_days, horizon=f"{n_days}D", **settings)


def future_errors(model):
    return clone(model).fit(X, y).predict(future[FEATURES]) - future["rentals"]


@pytest.fixture(scope="module", params=[0, 1, 2], ids=["the lesson's model", "seed 1", "seed 2"])
def trial(request):
    """The lesson's model uses no random numbers, so the other two draw the rows of each tree at random."""
    seed = request.param
    model = rental_model().set_params(subsample=0.8 if seed else 1, random_state=seed)
    return SimpleNamespace(seed=seed, model=model, monthly=mean_error(model, X, y, blocks(30)))


def test_future_error_is_about_twice_that_of_shuffled_folds(trial):
    shuffled = mean_error(trial.model, X, y, make_folds(X, n_splits=5, random_state=trial.seed))
    assert shuffled == pytest.approx(400, abs=30)
    assert future_errors(trial.model).abs().mean() / shuffled == pytest.approx(2, abs=0.25)


def test_error_grows_with_the_horizon(trial):
    errors = [trial.monthly, *(mean_error(trial.model, X, y, blocks(n_days)) for n_days in (90, 180))]
    assert errors == pytest.approx([655, 836, 1260], rel=0.07)


def test_most_of_the_gain_from_a_recent_mean_is_leakage(trial):
    without, leaking, a_day, a_week = errors_by_lead(trial.model, X, y, blocks(30))["MAE"]
    assert leaking == pytest.approx(500, abs=30)
    assert without - a_day < (without - leaking) / 3
    assert a_week > without - 15


def test_without_the_weather_the_model_is_close_to_the_baseline(trial):
    calendar, _, with_parts = errors_by_columns(trial.model, past, blocks(30))["MAE"]
    baseline, with_weather = baseline_errors(trial.model, X, y, blocks(30))["MAE"]
    assert (baseline, calendar) == pytest.approx((985, 940), rel=0.05)
    assert with_parts < with_weather / 3


def test_a_window_of_a_month_harms_and_half_a_year_is_enough(trial):
    month, half_year = (mean_error(trial.model, X, y, blocks(30, window=days)) for days in ("30D", "180D"))
    assert month > trial.monthly + 50
    assert half_year == pytest.approx(trial.monthly, abs=35)


def test_refitting_repairs_half_of_what_early_stopping_loses(trial):
    model = clone(trial.model).set_params(n_estimators=1000)
    stopped = mean_error(EarlyStopped(model), X, y, blocks(30))
    assert stopped > 1.4 * trial.monthly
    assert trial.monthly < refitted_error(model, X, y, blocks(30)) < (stopped + trial.monthly) / 2


def test_future_error_is_the_quoted_one():
    assert future_errors(rental_model()).abs().mean() == pytest.approx(850, abs=15)


def test_predictions_are_too_low_from_july_to_november(trial):
    errors = future_errors(trial.model)
    assert (errors.groupby(future["month"]).mean() < 0).tolist() == [True] * 5 + [False]


def test_trees_treat_every_later_day_number_like_the_last_one(trial):
    fitted, later = clone(trial.model).fit(X, y), future[FEATURES]
    assert fitted.predict(later).tolist() == fitted.predict(later.assign(day=X["day"].max())).tolist()


def test_neighbouring_days_have_similar_errors(trial):
    days = run(trial.model, X, y, blocks(30)).predictions.sort_values("row")
    assert (days["response"] - days["truth"]).autocorr() > 0.3


def test_months_vary_widely_and_get_no_interval():
    result = run(rental_model(), X, y, blocks(30))
    assert result.scores("mae")["mae"].agg(["min", "max"]).tolist() == pytest.approx([380, 1430], abs=15)
    assert summarize(result, "mae")[["low", "high"]].isna().all(axis=None)


def test_explorer_shows_the_error_of_the_chosen_folds():
    explorer = explore_periods()
    for name, value in {"horizon": 90, "gap": 7, "window": "180D"}.items():
        explorer.controls[name].value = value
    error = mean_error(rental_model(), X, y, blocks(90, gap="7D", window="180D"))
    assert f"<b>{error:,}</b>" in explorer.caption.value
