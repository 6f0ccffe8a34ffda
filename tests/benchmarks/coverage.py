"""How often the intervals cover the truth, and how often ``compare`` sees a difference.

python -m tests.benchmarks.coverage [--datasets 1000] [--seed 1] [--jobs 2] [--unseen]

Each class is a unit normal cloud, and the positives are shifted. In a regression the target is linear in
the features, plus noise. The truth is the mean, over the folds' models, of their score on the whole
population, for which evenly spread (Sobol) points stand in.
The ideal width is twice the 95th percentile of the estimate's absolute error.
"""

import argparse
import warnings
from typing import NamedTuple

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy import special, stats  # pickle would look for a bare `expit` in the workers' __main__
from sklearn.base import BaseEstimator, ClassifierMixin, is_classifier
from sklearn.linear_model import LinearRegression
from sklearn.tree import DecisionTreeClassifier
from xgboost import XGBClassifier, XGBRegressor

from helpers import (
    EarlyStopped,
    Measure,
    compare,
    confidence_interval,
    evaluate,
    make_folds,
    pooled_calibration,
    pooled_net_benefit,
    summarize,
)
from helpers.measures import get_measure

CLOUD = 1024  # points of each class in the population
FEATURES = 4
REPEATS = 10
MOST_UNDEFINED = 0.05  # A measure is reported where it has an interval in all but this part of the data sets.


def found(truth, decision):
    return decision[truth == 1].mean()


def median_error(truth, prediction):
    return np.median(abs(truth - prediction))


OWN_SENSITIVITY = Measure("own sensitivity", found, minimize=False, bounds=(0, 1))
OWN_MEDIAN = Measure("own median error", median_error, minimize=True, bounds=(0, np.inf))
OF_CLASSES = [
    "accuracy",
    "brier",
    "log_loss",
    "f1",
    "precision",
    "npv",
    "average_precision",
    "calibration_slope",
    OWN_SENSITIVITY,
]
OF_NUMBERS = ["rmse", "mae", "r2", OWN_MEDIAN]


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
    "boosted": EarlyStopped(XGBClassifier(n_estimators=100, max_depth=2), patience=5),
    "linear regression": LinearRegression(),
    "boosted regression": EarlyStopped(XGBRegressor(n_estimators=100, max_depth=2), patience=5),
}


class Setting(NamedTuple):
    model: str
    rows: int
    best: float  # The AUC or the R² of the best possible model.
    positives: float  # 0 for a regression.
    folds: int
    group_size: int = 1

    def __str__(self):
        groups = f", groups of {self.group_size}" if self.group_size > 1 else ""
        signal = f"{self.positives:.0%} positive, best AUC" if self.positives else "best R²"
        return f"{self.model}, {self.rows} rows{groups}, {signal} {self.best}, k = {self.folds}"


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
    Setting("logistic", 400, 0.9, 0.05, 5),
    Setting("logistic", 560, 0.86, 0.3, 4, group_size=8),
    Setting("tree", 330, 0.6, 0.2, 4, group_size=3),
    Setting("boosted", 240, 0.85, 0.3, 4),
    Setting("boosted", 200, 0.5, 0.5, 4, group_size=2),
    Setting("linear regression", 80, 0.6, 0, 5),
    Setting("linear regression", 300, 0.2, 0, 4, group_size=5),
    Setting("boosted regression", 200, 0.5, 0, 4),
]


def shift_of(setting):
    """How far the positives lie from the negatives: the first two features share the signal."""
    return stats.norm.ppf(setting.best) * (np.arange(FEATURES) < 2)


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


def draw_numbers(setting, rng):
    """The features, the target and the groups of a regression, and then its population."""
    groups = np.arange(setting.rows) // setting.group_size
    noise = rng.normal(size=(2, setting.rows, FEATURES + 1))
    sample, population = (noise[0] + noise[1, groups]) / np.sqrt(2), draw_cloud(FEATURES + 1, 2 * CLOUD, rng)
    weights = np.sqrt([setting.best / 2] * 2 + [0] * (FEATURES - 2) + [1 - setting.best])
    X, y = sample[:, :FEATURES], sample @ weights
    return X, y, groups if setting.group_size > 1 else None, (population[:, :FEATURES], population @ weights)


def draw_cloud(dimensions, size, rng):
    return stats.norm.ppf(stats.qmc.Sobol(dimensions, bits=52, rng=rng).random(size))


def true_values(chances, share):
    """Each measure on the population, averaged over the models. `chances` is [model, class, point]."""
    truth, weight = np.array([[0], [1]]), np.array([[1 - share], [share]]) / CLOUD

    def total(values):
        return (values * weight).sum(axis=(1, 2))

    says, log_odds = chances > 0.5, special.logit(np.clip(chances, 2.3e-16, 1 - 2.3e-16))
    log_odds -= total(log_odds)[:, None, None]
    line = np.zeros((2, len(chances), 1, 1))
    for _ in range(8):  # Newton's method, for the calibration slope.
        fitted = special.expit(line[0] + line[1] * log_odds)
        w, wx, wxx = (total(fitted * (1 - fitted) * log_odds**power) for power in range(3))
        e, ex = total(truth - fitted), total((truth - fitted) * log_odds)
        line += (np.array([wxx * e - wx * ex, w * ex - wx * e]) / (w * wxx - wx**2))[..., None, None]
    ranked = [
        [CLOUD - np.searchsorted(side, model[1], end) for side in np.sort(model) for end in ("left", "right")]
        for model in chances
    ]
    negatives, beyond, positives, _ = np.swapaxes(ranked, 0, 1)  # At or above each positive; strictly above.
    values = {
        "auc": 1 - (negatives + beyond) / 2 / CLOUD,
        "average_precision": share * positives / (share * positives + (1 - share) * negatives),
        "accuracy": total(says == truth),
        "brier": total((chances - truth) ** 2),
        "log_loss": -total(np.log(np.maximum(np.where(truth, chances, 1 - chances), np.finfo(float).eps))),
        "f1": 2 * total(says * truth) / (total(says) + share),
        # These two are over all the models' predictions, because one model may predict only one class.
        "precision": total(says * truth).sum() / total(says).sum(),
        "npv": total(~says * (1 - truth)).sum() / total(~says).sum(),
        "calibration_slope": line[1],
        OWN_SENSITIVITY.name: says[:, 1],
    }
    return {name: np.nanmean(value) for name, value in values.items()}


def true_bands(result, chances, share):
    """The two curves with their true heights: calibration in every bin, net benefit from 0.05 to 0.5."""
    calibration, benefit = pooled_calibration(result).table, pooled_net_benefit(result).table[5:51:5]
    scores = result.predictions["score"]
    edges = np.quantile(scores, np.arange(1, 10) / 10, method="inverted_cdf")
    bins, weights = np.unique(np.searchsorted(edges, scores)), np.array([[1 - share], [share]])
    rows = [
        np.bincount(np.searchsorted(edges, chances[:, side]).ravel(), minlength=10)[bins] for side in (0, 1)
    ] * weights
    at = benefit["threshold"].to_numpy()
    false, true = [(chances[:, side, :, None] >= at).mean(axis=(0, 1)) for side in (0, 1)] * weights
    return {
        "calibration band": (calibration, rows[1] / rows.sum(axis=0)),
        "net benefit band": (benefit, true - false * at / (1 - at)),
    }


def study_one_dataset(setting, seed):
    """Rows of (table, method, error of the estimate, whether the target is inside, width)."""
    rng, model, rows = np.random.default_rng(seed), MODELS[setting.model], []

    def record(table, method, interval, target):
        estimate, low, high = interval
        inside = float(low <= target <= high) if np.isfinite([low, target]).all() else np.nan
        rows.append((str(setting), table, method, abs(estimate - target), inside, high - low))

    def run(features, splits, **options):
        return evaluate(model, features, y, splits, n_jobs=1, progress=False, **options)

    def record_all(table, measures, truths):
        for row in summarize(result, *measures).itertuples():
            record(table, row.measure, (row.estimate, row.low, row.high), truths[row.measure])

    if not is_classifier(model):
        X, y, groups, (new_X, new_y) = draw_numbers(setting, rng)
        folds = make_folds(X, n_splits=setting.folds, n_repeats=REPEATS, groups=groups, random_state=rng)
        result = run(X, folds, keep_models=True)
        predicted = [fitted.predict(new_X) for fitted in result.models]
        truths = {
            one.name: np.mean([one.function(new_y, p) for p in predicted])
            for one in map(get_measure, OF_NUMBERS)
        }
        record_all("regression", OF_NUMBERS, truths)
        return rows

    X, twin, y, groups = draw_data(setting, rng)
    folds = make_folds(
        X, n_splits=setting.folds, n_repeats=REPEATS, stratify=y, groups=groups, random_state=rng
    )
    result, cloud = run(X, folds, keep_models=True), draw_cloud(FEATURES, CLOUD, rng)
    population = np.vstack([cloud, cloud + shift_of(setting)])
    chances = np.array([one.predict_proba(population)[:, 1].reshape(2, -1) for one in result.models], float)
    truths, aucs = true_values(chances, setting.positives), result.scores("auc")["auc"]
    record("auc", "Default", confidence_interval(result, "auc"), truths["auc"])
    record("auc", "Corrected t", confidence_interval(result, "auc", method="corrected_t"), truths["auc"])
    record("auc", "SD / √n", aucs.mean() + 1.96 * aucs.sem() * np.array([0, -1, 1]), truths["auc"])
    once = confidence_interval(result.predictions.query("repeat == 1"), "auc")
    record(
        "auc", "Default, one repeat", once, true_values(chances[: setting.folds], setting.positives)["auc"]
    )
    record_all("others", OF_CLASSES, truths)
    for name, (table, heights) in true_bands(result, chances, setting.positives).items():
        for interval, height in zip(table[["mean", "lower", "upper"]].to_numpy(), heights, strict=True):
            record("bands", name, interval, height)
    for kind, features in {"equal": twin, "weaker": X[:, 1:]}.items():
        if kind == "equal" or setting.best > 0.5:
            results = {"model": result, "rival": run(features, folds)}
            for label, method in ("default", "auto"), ("corrected t", "corrected_t"):
                pair = compare(results, "auc", method=method).loc[0, ["difference", "low", "high"]]
                record("compare", f"{kind}, {label}", pair, 0)
    return rows


def quietly(setting, seed):
    with warnings.catch_warnings(action="ignore"):  # Some trees on pure noise predict a constant.
        return study_one_dataset(setting, seed)


def print_table(title, cells):
    print(f"\n### {title}\n")
    for line in [["Setting", *cells.columns], ["---"] * (cells.shape[1] + 1), *cells.fillna("").itertuples()]:
        print("|", " | ".join(line), "|")


def by_setting(runs, column, summary):
    summaries = runs.groupby(["setting", "method"])[column].agg(summary).unstack()
    return summaries.loc[runs["setting"].unique(), runs["method"].unique()]


def coverage_and_width(runs):
    """A sensitivity that is always 0 has no ideal width to speak of, so ratios from 10 are not averaged."""
    coverage = by_setting(runs, "inside", lambda x: x.mean() if x.isna().mean() <= MOST_UNDEFINED else np.nan)
    width = by_setting(runs, "width", "mean") / by_setting(runs, "error", lambda e: 2 * e.quantile(0.95))
    overall, width = "**Lowest coverage, mean width**", width.where(coverage.notna())
    coverage.loc[overall], width.loc[overall] = coverage.min(), width[width < 10].mean()
    return (coverage.map("{:.1%}, ".format) + width.map("{:.2f}".format)).where(coverage.notna())


def report(studies, datasets):
    columns = ["setting", "table", "method", "error", "inside", "width"]
    runs = pd.DataFrame([row for rows in studies for row in rows], columns=columns)
    error = np.sqrt(0.95 * 0.05 / datasets)
    print(f"{datasets} data sets a setting: a coverage of 95% has a standard error of {error:.1%}.")
    for table, part in runs.groupby("table", sort=False):
        if table == "compare":
            called = 1 - by_setting(part, "inside", "mean")
            title = "How often compare finds a difference from an equal rival, and from a weaker one"
            print_table(title, called.map("{:.1%}".format, na_action="ignore"))
        else:
            print_table(
                f"95% intervals, {table}: coverage, and width against the ideal", coverage_and_width(part)
            )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--datasets", type=int, default=100, help="per setting; 1000 is the full size")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--jobs", type=int, default=-1)
    parser.add_argument("--unseen", action="store_true", help="use settings that did not inform the formula")
    options = parser.parse_args()
    studies = Parallel(options.jobs)(
        delayed(quietly)(setting, [options.seed, number, dataset])
        for number, setting in enumerate(UNSEEN_SETTINGS if options.unseen else SETTINGS)
        for dataset in range(options.datasets)
    )
    report(studies, options.datasets)


if __name__ == "__main__":
    main()
