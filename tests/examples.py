"""Small tables, and estimators that report what they were given."""

import os
import time
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, RegressorMixin
from xgboost import XGBClassifier

X40, Y40 = np.arange(40.0)[:, None], np.array([0] * 20 + [1] * 20)


def trees(**settings):
    return XGBClassifier(**{"n_estimators": 8, "n_jobs": 1} | settings)


def table(n_rows=90, n_classes=2):
    """Four numeric columns, of which `a` and `b` tell about the class."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(n_rows, 4)), columns=list("abcd"))
    signal = 2 * X["a"] + X["b"] + rng.normal(size=n_rows)
    return X, pd.qcut(signal, n_classes, labels=False).rename("y")


class Sleeper(RegressorMixin, BaseEstimator):
    """Notes each fit in a folder, takes its time, and predicts the id of its process."""

    def __init__(self, seconds=0.0, folder=None):
        self.seconds, self.folder = seconds, folder

    def fit(self, X, y):
        if self.folder:
            Path(self.folder, f"{os.getpid()}-{time.monotonic_ns()}").touch()
        time.sleep(self.seconds)
        return self

    def predict(self, X):
        return np.full(len(X), os.getpid())
