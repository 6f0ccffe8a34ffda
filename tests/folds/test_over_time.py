"""Folds over time never train on the future, and neither does anything inside the model."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, TimeSeriesSplit
from xgboost import XGBRegressor

from helpers import EarlyStopped, audit_folds, evaluate, plot_folds, time_folds

RNG = np.random.default_rng(0)
DAY = RNG.permutation(np.arange(100).repeat(2))
DATA = pd.DataFrame({"day": DAY, "date": pd.Timestamp("2024-01-01") + pd.to_timedelta(DAY, "D")})
X, Y = pd.DataFrame({"x": RNG.normal(size=200)}), RNG.normal(size=200)
FOLDS = time_folds(DATA, time="date", n_splits=2, horizon="10D")


def days(folds):
    return [[(DAY[side].min(), DAY[side].max(), len(side)) for side in split] for split in folds]


@pytest.mark.parametrize("gap", [0, 3])
def test_by_default_they_are_scikit_learns_splits_of_the_sorted_rows(gap):
    times = RNG.permutation(50)
    ours = time_folds(times, time=times, n_splits=3, gap=gap)
    for found, expected in zip(ours, TimeSeriesSplit(3, gap=gap).split(times), strict=True):
        assert [times[side].tolist() for side in found] == [side.tolist() for side in expected]


@pytest.mark.parametrize(
    ("time", "unit"),
    [
        ("day", int),
        (DAY.astype(np.uint8), int),
        ("date", "{}D".format),
        ("date", lambda n: np.timedelta64(n, "D")),
        (DAY / 10, lambda n: n / 10),
        (DATA["date"].dt.tz_localize("Europe/Berlin"), "{}D".format),  # The clocks change on day 90.
        (DATA["date"].dt.tz_localize("UTC"), lambda n: pd.Timedelta(days=n)),
        (DATA["date"].astype(str), "{}D".format),
        (DATA["date"].astype(str).astype("category"), "{}D".format),
        (DATA["date"].dt.date, lambda n: pd.DateOffset(days=n)),
        (DATA["date"].dt.to_period("D"), "{}D".format),
    ],
)
def test_lengths_are_in_time_and_rows_of_one_time_stay_together(time, unit):
    folds = time_folds(DATA, time=time, n_splits=2, horizon=unit(10), gap=unit(5), window=unit(30))
    assert days(folds) == [[(45, 74, 60), (80, 89, 20)], [(55, 84, 60), (90, 99, 20)]]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"time": DATA["date"].mask(DAY == 3)}, "time has 2 missing values"),
        ({"time": DATA["date"].dt.strftime("%d/%m/%Y")}, "pd.to_datetime"),
        ({"time": "when"}, "no column 'when'"),
        ({"time": DAY[:50]}, "lengths differ"),
        ({"time": DAY // 50}, "5 splits need 6 different times"),
        ({"horizon": "200D"}, "no rows are left to train on.*Shorten horizon"),
        ({"horizon": "1h"}, "Lengthen horizon"),
        ({"horizon": 30}, "such as '30D'"),
        ({"horizon": "6M"}, "DateOffset"),
        ({"gap": "7"}, "no clear unit"),
        ({"gap": "3m"}, "no clear unit"),
        ({"horizon": "-3D"}, "above 0"),
        ({"time": "day", "gap": "3D"}, "a number"),
    ],
)
def test_bad_times_and_lengths_are_refused(options, cause):
    with pytest.raises(ValueError, match=cause):
        time_folds(DATA, **{"time": "date"} | options)


@pytest.mark.filterwarnings("ignore:.*constant")
@pytest.mark.parametrize("is_searched", [False, True])
def test_early_stopping_stops_on_the_latest_training_days(is_searched):
    model = EarlyStopped(XGBRegressor(n_estimators=3), fraction=0.21)
    model = GridSearchCV(model, {"patience": [1]}, cv=TimeSeriesSplit(2)) if is_searched else model
    kept = evaluate(model, X, Y, FOLDS, keep_models=True).models[0]
    stopped_on = DAY[FOLDS[0][0]][getattr(kept, "best_estimator_", kept).stopping_rows_]
    assert sorted(stopped_on) == np.arange(63, 80).repeat(2).tolist()


def test_an_inner_split_that_ignores_time_is_refused():
    with pytest.raises(ValueError, match=r"would train on the future.*cv=TimeSeriesSplit"):
        evaluate(GridSearchCV(Ridge(), {"alpha": [1]}), X, Y, FOLDS)


def test_the_audit_and_the_figure_show_the_times():
    first = audit_folds(FOLDS).table.iloc[0]
    assert first[["train_until", "from", "until"]].tolist() == list(
        pd.to_datetime(["2024-03-20", "2024-03-21", "2024-03-30"])
    )
    figure = plot_folds(FOLDS)
    assert figure.data[0].z[0].tolist() == [1] * 160 + [2] * 20 + [0] * 20
    assert figure.layout.xaxis.ticktext[0] == "2024-01-01"


@pytest.mark.parametrize("frequency", ["ME", "MS"])
@pytest.mark.parametrize("months", [1, 3])
@pytest.mark.parametrize("end", ["2024-02-29", "2024-06-30", "2024-07-31"])
def test_months_are_calendar_months(frequency, months, end):
    times, length = pd.date_range(end=end, periods=30, freq=frequency), pd.DateOffset(months=months)
    folds = time_folds(times, time=times, n_splits=4, horizon=length, gap=length, window=2 * length)
    assert {(len(train), test[0] - train[-1] - 1, len(test)) for train, test in folds} == {
        (2 * months, months, months)
    }


def test_groups_that_recur_over_time_are_not_sent_to_shuffled_folds():
    with pytest.raises(ValueError, match=r"later rows of the same groups.*leave groups out"):
        evaluate(Ridge(), X, Y, FOLDS, groups=np.arange(200) % 7)


def test_hours_stay_hours_when_the_clocks_change():
    times = pd.date_range("2024-03-25", "2024-04-02", freq="h", tz="Europe/Berlin")
    assert {len(test) for _, test in time_folds(times, time=times, horizon="24h")} == {24}
