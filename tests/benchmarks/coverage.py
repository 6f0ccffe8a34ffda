"""How often the intervals cover the truth, and how often ``compare`` sees a difference.

python -m tests.benchmarks.coverage [--datasets 1000] [--seed 1] [--jobs 2] [--unseen]

Each class is a unit normal cloud, and the positives are shifted. The truth is the mean, over the folds'
models, of their score on the whole population, for which evenly spread (Sobol) points stand in.
The ideal width is twice the 95th percentile of the estimate's absolute error.
"""

import argparse
import warnings
from typing import NamedTuple

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy import special, stats  # pickle would look for a bare `expit` in the workers' __main__
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.tree import DecisionTreeClassifier

from helpers import compare, confidence_interval, evaluate, make_folds
from helpers.measures.registry import score_folds

CLOUD = 2048  # points of each class in the population
FEATURES = 4
REPEATS = 10
OTHER_MEASURES = ["accuracy", "average_precision", "brier", "log_loss"]


class Logistic(ClassifierMixin, BaseEstimator):
    """scikit-learn's default logistic regression by Newton's method, without the slow input checks."""

    def fit(self, X, y):
        X, self.classes_ = np.column_stack([X, np.ones(len(X))]), np.array([0, 1])
        self.weights_, penalty = np.zeros(X.shape[1]), np.diag([1.0] * (X.shape[1] - 1) + [0])
        for _ in range(7):
            p = special.expit(X @ self.weights_)
            slope, curvature = X.T @ (p - y) + penalty @ self.weights_, X.T * p * (1 - p) @ X + penalty
            self.weights_ -= np.linalg.solve(curvature, slope)
        return self

    def predict_proba(self, X):
        p = special.expit(X @ self.weights_[:-1] + self.weights_[-1])
        return np.column_stack([1 - p, p])

    def predict(self, X):
        return (X @ self.weights_[:-1] + self.weights_[-1] > 0).astype(int)


MODELS = {
    "logistic": Logistic(),
    "tree": DecisionTreeClassifier(max_depth=4, min_samples_leaf=5, random_state=0),
    "full tree": DecisionTreeClassifier(random_state=0),
}


class Setting(NamedTuple):
    model: str
    rows: int
    best_auc: float
    positives: float
    folds: int
    group_size: int = 1

    def __str__(self):
        groups = f", groups of {self.group_size}" if self.group_size > 1 else ""
        data = f"{self.rows} rows{groups}, {self.positives:.0%} positive, best AUC {self.best_auc}"
        return f"{self.model}, {data}, k = {self.folds}"


SETTINGS = [
    Setting("logistic", 120, 0.5, 0.5, 5),
    Setting("logistic", 400, 0.5, 0.1, 5),
    Setting("logistic", 240, 0.5, 0.5, 4, group_size=4),
    Setting("logistic", 100, 0.7, 0.5, 10),
    Setting("logistic", 250, 0.9, 0.5, 5),
    Setting("logistic", 300, 0.93, 0.05, 5),
    Setting("logistic", 1000, 0.75, 0.2, 3),
    Setting("logistic", 480, 0.85, 0.25, 5, group_size=8),
    Setting("tree", 150, 0.5, 0.5, 5),
    Setting("tree", 200, 0.9, 0.5, 5),
    Setting("tree", 600, 0.85, 0.08, 3),
    Setting("tree", 300, 0.75, 0.5, 5, group_size=6),
    Setting("full tree", 100, 0.8, 0.3, 5),
]
# Settings like those above informed the formula. These did not: keep it so.
UNSEEN_SETTINGS = [
    Setting("logistic", 160, 0.58, 0.3, 8),
    Setting("logistic", 700, 0.55, 0.15, 4, group_size=2),
    Setting("logistic", 180, 0.8, 0.12, 3),
    Setting("logistic", 360, 0.62, 0.5, 6, group_size=12),
    Setting("tree", 330, 0.6, 0.2, 4, group_size=3),
]


def shift_of(setting):
    """How far the positives lie from the negatives: the first two features share the signal."""
    return stats.norm.ppf(setting.best_auc) * (np.arange(FEATURES) < 2)


def draw_data(setting, rng):
    """Two feature tables that are equally good and independent given the class, the target and the groups."""
    n_groups = setting.rows // setting.group_size
    groups = np.arange(n_groups).repeat(setting.group_size)
    labels = np.zeros(n_groups)
    while min(labels.sum(), (1 - labels).sum()) < setting.folds:
        labels = (rng.random(n_groups) < setting.positives).astype(int)
    # Half of the variance is shared within a group.
    noise = rng.normal(size=(2, len(groups), FEATURES)) + rng.normal(size=(2, n_groups, FEATURES))[:, groups]
    X, twin = noise / np.sqrt(2) + np.outer(labels[groups], shift_of(setting))
    return X, twin, labels[groups], groups if setting.group_size > 1 else None


def draw_population(setting, rng):
    cloud = stats.norm.ppf(stats.qmc.Sobol(FEATURES, bits=52, rng=rng).random(CLOUD))
    X, y = np.vstack([cloud, cloud + shift_of(setting)]), np.repeat([0, 1], len(cloud))
    return (X, y, -1 - np.arange(len(y))) if setting.group_size > 1 else (X, y)


def other_truths(result, setting):
    """The population is half positive, so measures that depend on that get only its first positives."""
    tested = result.predictions.query("subset == 'test'")
    in_proportion = tested[tested["row"] < CLOUD / (1 - setting.positives)]
    return score_folds(in_proportion, OTHER_MEASURES, positive=1).mean()


def study_one_dataset(setting, seed):
    """Rows of (table, method, error of the estimate, whether the target is inside, width)."""
    rng = np.random.default_rng(seed)
    X, twin, y, groups = draw_data(setting, rng)
    population = draw_population(setting, rng)
    rows = []

    def record(table, method, interval, target):
        estimate, low, high = interval
        rows.append((table, method, abs(estimate - target), low <= target <= high, high - low))

    def run(features, splits, **options):
        return evaluate(MODELS[setting.model], features, y, splits, n_jobs=1, progress=False, **options)

    with warnings.catch_warnings(action="ignore"):  # some trees on pure noise predict a constant
        folds = make_folds(
            X, n_splits=setting.folds, n_repeats=REPEATS, stratify=y, groups=groups, random_state=rng
        )
        result, once = run(X, folds, test=population), run(X, folds[: setting.folds])
        rivals = {"equal": run(twin, folds)}
        if setting.best_auc > 0.5:
            rivals["weaker"] = run(X[:, 1:], folds)

    truths = result.scores("auc", subset="test")
    aucs, truth = result.scores("auc")["auc"], truths["auc"].mean()
    record("auc", "Default", confidence_interval(result, "auc"), truth)
    record("auc", "Corrected t", confidence_interval(result, "auc", method="corrected_t"), truth)
    for method, margin in ("SD / √n", 1.96 * aucs.sem()), ("± 2 SD", 2 * aucs.std()):
        record("auc", method, aucs.mean() + np.array([0, -margin, margin]), truth)
    record("auc", "Default, one repeat", confidence_interval(once, "auc"), truths["auc"].loc[1].mean())
    if setting.model == "logistic":
        for measure, truth in other_truths(result, setting).items():
            record("others", measure, confidence_interval(result, measure), truth)
    for kind, rival in rivals.items():
        for label, method in ("default", "auto"), ("corrected t", "corrected_t"):
            pair = compare({"model": result, "rival": rival}, "auc", method=method)
            record("compare", f"{kind}, {label}", pair.loc[0, ["difference", "low", "high"]], 0)
    return [(str(setting), *row) for row in rows]


def print_table(title, cells):
    print(f"\n### {title}\n")
    for line in [["Setting", *cells.columns], ["---"] * (cells.shape[1] + 1), *cells.fillna("").itertuples()]:
        print("|", " | ".join(line), "|")


def by_setting(runs, column, summary):
    summaries = runs.groupby(["setting", "method"])[column].agg(summary).unstack()
    return summaries.loc[runs["setting"].unique(), runs["method"].unique()]


def coverage_and_width(runs):
    coverage = by_setting(runs, "inside", "mean")
    width = by_setting(runs, "width", "mean") / by_setting(runs, "error", lambda e: 2 * e.quantile(0.95))
    overall = "**Lowest coverage, mean width**"
    coverage.loc[overall], width.loc[overall] = coverage.min(), width.mean()
    return coverage.map("{:.1%}, ".format) + width.map("{:.2f}".format)


def report(studies, datasets):
    columns = ["setting", "table", "method", "error", "inside", "width"]
    runs = dict(
        list(pd.DataFrame([row for rows in studies for row in rows], columns=columns).groupby("table"))
    )
    error = np.sqrt(0.95 * 0.05 / datasets)
    print(f"{datasets} data sets a setting: a coverage of 95% has a standard error of {error:.1%}.")
    print_table(
        "95% intervals for AUC: coverage, and width against the ideal", coverage_and_width(runs["auc"])
    )
    print_table("The default interval for other measures", coverage_and_width(runs["others"]))
    called = 1 - by_setting(runs["compare"], "inside", "mean")
    print_table(
        "How often compare finds a difference from an equal rival, and from a weaker one",
        called.map("{:.1%}".format, na_action="ignore"),
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--datasets", type=int, default=100, help="per setting; 1000 is the full size")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--jobs", type=int, default=-1)
    parser.add_argument("--unseen", action="store_true", help="use settings that did not inform the formula")
    options = parser.parse_args()
    studies = Parallel(options.jobs)(
        delayed(study_one_dataset)(setting, [options.seed, number, dataset])
        for number, setting in enumerate(UNSEEN_SETTINGS if options.unseen else SETTINGS)
        for dataset in range(options.datasets)
    )
    report(studies, options.datasets)


if __name__ == "__main__":
    main()
