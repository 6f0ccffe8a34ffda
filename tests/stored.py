"""Other tools' results, and a way to evaluate scores that are given rather than fitted."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin

from helpers import evaluate

REFERENCE = Path(__file__).parent / "reference"
CLEVELAND_MODELS = ["xgboost", "logistic", "knn"]


def reference(name):
    path = REFERENCE / name
    return pd.read_csv(path) if path.suffix == ".csv" else json.loads(path.read_text(encoding="utf-8"))


def cleveland(model):
    return reference("cleveland_oof.csv").rename(columns={model: "score"})[["row", "fold", "truth", "score"]]


def frame_of(*folds):
    """A frame of predictions from one (truth, scores) pair a fold."""
    parts = [
        pd.DataFrame({"fold": at, "truth": truth, "score": score})
        for at, (truth, score) in enumerate(folds, 1)
    ]
    return pd.concat(parts)


class Echo(ClassifierMixin, BaseEstimator):
    """Learns nothing: its one feature is the probability of the last class."""

    def fit(self, X, y):
        self.classes_ = np.unique(y)
        return self

    def predict_proba(self, X):
        return np.column_stack([1 - X[:, 0], X[:, 0]])

    def predict(self, X):
        return self.classes_[(X[:, 0] >= 0.5).astype(int)]


def run(model, X, y, folds, **options):
    return evaluate(model, X, y, folds, n_jobs=1, progress=False, **options)


def echo(score, y, folds, **options):
    return run(Echo(), np.asarray(score)[:, None], np.asarray(y), folds, **options)


def echo_on_test(score, y, groups=None):
    """Two models that both give these scores to the test rows."""
    test = (np.asarray(score)[:, None], np.asarray(y)) + (() if groups is None else (np.asarray(groups),))
    ids = None if groups is None else [-1, -2, -3, -4]
    return echo(
        [0.1, 0.8, 0.3, 0.6], [0, 1, 0, 1], [([0, 1], [2, 3]), ([2, 3], [0, 1])], test=test, groups=ids
    )
