"""Where the folds run changes nothing but the time."""

import itertools
import os
import signal
import threading
import time

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_info

from helpers import EarlyStopped, evaluate, make_folds
from helpers.evaluation import loop
from tests.examples import Sleeper, table, trees

X, Y = table()
FOLDS = make_folds(X, n_repeats=3, stratify=Y, random_state=0)

pytestmark = pytest.mark.filterwarnings("ignore:.*predictions are constant")


@pytest.fixture(autouse=True)
def two_cpus(monkeypatch):
    monkeypatch.setattr(joblib, "cpu_count", lambda: 2)


def processes(result):
    return set(result.predictions["response"])


def assert_same(first, second):
    pd.testing.assert_frame_equal(first.predictions, second.predictions, check_exact=True)
    pd.testing.assert_frame_equal(first.importances, second.importances, check_exact=True)


@pytest.mark.parametrize(
    "model", [EarlyStopped(trees(subsample=0.7)), RandomForestClassifier(5, random_state=0)]
)
def test_results_do_not_depend_on_workers_or_threads(model, monkeypatch):
    expected = evaluate(model, X, Y, FOLDS, n_jobs=1)
    assert_same(evaluate(model, X, Y, FOLDS, n_jobs=2, keep_models=True), expected)
    pools = threadpool_info()
    with joblib.parallel_config("threading", n_jobs=3):
        assert_same(evaluate(model, X, Y, FOLDS), expected)
    assert threadpool_info() == pools
    monkeypatch.setattr(loop, "TRIAL_SECONDS", 1e-9)
    assert_same(evaluate(model, X, Y, FOLDS), expected)
    monkeypatch.setattr(loop, "SMALL_CELLS", 0)
    assert_same(evaluate(model, X, Y, FOLDS), expected)
    assert evaluate(model, X, Y, FOLDS[:1]).predictions.equals(expected.predictions[:18])


def test_a_small_job_and_a_single_cpu_start_no_workers(monkeypatch):
    assert processes(evaluate(Sleeper(), X, Y, FOLDS)) == {os.getpid()}
    monkeypatch.setattr(joblib, "cpu_count", lambda: 1)
    assert processes(evaluate(Sleeper(), X, Y, FOLDS, n_jobs=8)) == {os.getpid()}


def test_joblibs_own_setting_is_respected(monkeypatch):
    monkeypatch.setattr(loop, "LONG_SECONDS", 0)
    with joblib.parallel_config(n_jobs=1):
        assert processes(evaluate(Sleeper(0.02), X, Y, FOLDS)) == {os.getpid()}
    with joblib.parallel_config(n_jobs=2):
        assert os.getpid() not in processes(evaluate(Sleeper(), X, Y, FOLDS))


class SlowAtHome(Sleeper):
    """Takes a while in the process that made it, and no time in a worker."""

    def __init__(self, home):
        self.home = home

    def fit(self, X, y):
        time.sleep(0.1 if os.getpid() == self.home else 0)
        return self


def test_workers_take_over_a_long_job_and_every_fold_is_done_once():
    folds = make_folds(X, n_repeats=100, random_state=0)
    result = evaluate(SlowAtHome(os.getpid()), X, Y, folds, progress=False)
    assert {os.getpid()} < processes(result)
    assert result.predictions["row"].tolist() == np.concatenate([test for _, test in folds]).tolist()


class Homebound(Sleeper):
    def __reduce_ex__(self, protocol):
        raise TypeError("cannot be pickled")

    def __deepcopy__(self, memo):
        return self


class Unreadable(Homebound):
    def __reduce_ex__(self, protocol):
        return int, ("fails when a worker unpickles it",)


@pytest.mark.parametrize("model", [Homebound(0.03), Unreadable(0.03)], ids=["pickling", "unpickling"])
def test_an_estimator_that_cannot_travel_runs_here(model, monkeypatch):
    monkeypatch.setattr(loop, "LONG_SECONDS", 0)
    assert processes(evaluate(model, X, Y, FOLDS)) == {os.getpid()}


def test_warnings_and_failures_come_back_from_workers():
    with pytest.warns(ConvergenceWarning) as caught:
        evaluate(LogisticRegression(max_iter=1), X, Y, FOLDS, n_jobs=2)
    assert len(caught) == 1
    with pytest.raises(ValueError, match=r"fold \d of repeat 1.*NaN"):
        evaluate(LogisticRegression(), X.mask(X > 2), Y, FOLDS, n_jobs=2)


def test_only_long_runs_show_a_bar(capsys, monkeypatch):
    for seconds_a_look, progress, shown in (0, True, False), (2, False, False), (2, True, True):
        monkeypatch.setattr(loop, "perf_counter", itertools.count(0, seconds_a_look).__next__)
        assert len(evaluate(Sleeper(), X, Y, FOLDS, n_jobs=1, progress=progress).predictions) == 270
        # The bar goes to the other stream once any test has started IPython in this process.
        assert ("/15" in "".join(capsys.readouterr())) == shown


@pytest.mark.parametrize("n_jobs", [None, 2])
def test_an_interrupt_stops_the_workers_and_the_next_call_works(n_jobs, tmp_path):
    def workers():
        return {int(path.name.split("-")[0]) for path in tmp_path.iterdir()} - {os.getpid()}

    def interrupt():
        while not workers():
            time.sleep(0.02)
        signal.raise_signal(signal.SIGINT)

    threading.Thread(target=interrupt, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        evaluate(Sleeper(0.2, tmp_path), X, Y, make_folds(X, n_repeats=100), n_jobs=n_jobs, progress=False)
    fits = len(list(tmp_path.iterdir()))
    time.sleep(0.5)
    assert len(list(tmp_path.iterdir())) == fits < 500
    assert len(evaluate(Sleeper(), X, Y, FOLDS, n_jobs=n_jobs).predictions) == 270


def test_a_dask_cluster_gives_the_same_results():
    from distributed import Client

    model = EarlyStopped(trees())
    expected = evaluate(model, X, Y, FOLDS, n_jobs=1)
    cluster = {"n_workers": 1, "threads_per_worker": 2, "dashboard_address": None, "host": "127.0.0.1"}
    with Client(**cluster) as client, joblib.parallel_config("dask"):
        assert_same(evaluate(model, X, Y, FOLDS, progress=False), expected)
        assert processes(evaluate(Sleeper(), X, Y, FOLDS)) == set(client.run(os.getpid).values())
