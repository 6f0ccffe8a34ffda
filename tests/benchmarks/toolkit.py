"""The toolkit's speed beside the usual ways of doing the same jobs.

``python -m tests.benchmarks.toolkit`` runs every job; name some to run only those.
"""

import argparse
import subprocess
import sys
import time
import tracemalloc
from functools import partial

import joblib
import numpy as np
import pandas as pd
import xgboost as xgb
from sklearn import metrics
from sklearn.base import clone
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score, roc_curve
from sklearn.model_selection import LeaveOneOut, StratifiedGroupKFold, cross_validate, train_test_split
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from helpers import (
    EarlyStopped,
    audit_folds,
    evaluate,
    load_breast_cancer_ids,
    load_german_credit,
    load_heart_disease,
    make_folds,
    plot_curve,
    pooled_roc,
    summarize,
)

GRID = np.arange(101) / 100
TABLES = ("heart disease", "breast cancer", "German credit")
SUBSETS = ("train", "validation", "test")


def seconds(job):
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def peak_megabytes(job):
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def race(*jobs, rounds):
    """The median time of each job. They take turns, so that a busy moment hits all alike."""
    return np.median([[seconds(job) for job in jobs] for _ in range(rounds)], axis=0)


def show(title, columns, rows):
    print(f"\n### {title}\n")
    for row in [columns, ["---"] * len(columns), *rows]:
        print(
            "|",
            " | ".join(f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in row),
            "|",
            flush=True,
        )


def synthetic(n_rows, n_features=13):
    X, y = make_classification(n_rows, n_features, n_informative=5, flip_y=0.1, random_state=0)
    return pd.DataFrame(X).add_prefix("x"), pd.Series(y)


def lesson_job(name):
    """297 rows of a table, split as in lesson 4."""
    if name == "heart disease":
        table = load_heart_disease().dropna()
        X, y = table.drop(columns="num"), table["num"] > 0
    elif name == "breast cancer":
        table = load_breast_cancer_ids().sample(297, random_state=0)
        X, y = table.drop(columns=["Id", "Class"]), table["Class"] == "malignant"
    else:
        table = load_german_credit().sample(297, random_state=0)
        X, y = table.drop(columns="credit_risk"), table["credit_risk"] == "bad"
    X, X_test, y, y_test = train_test_split(X, y.astype(int), test_size=0.3, stratify=y, random_state=101)
    return X, y, make_folds(X, n_repeats=100, stratify=y, random_state=101), (X_test, y_test)


def plain_loop(X, y, folds, test):
    params = {"objective": "binary:logistic", "eval_metric": "logloss"}
    curves = {subset: [] for subset in SUBSETS}
    for train, validation in folds:
        sides = [(X.iloc[train], y.iloc[train]), (X.iloc[validation], y.iloc[validation]), test]
        matrices = [xgb.DMatrix(*side, enable_categorical=True) for side in sides]
        watched = list(zip(matrices[:2], SUBSETS[:2], strict=True))
        booster = xgb.train(
            params, matrices[0], 1000, evals=watched, early_stopping_rounds=10, verbose_eval=False
        )
        for subset, matrix, (_, truth) in zip(SUBSETS, matrices, sides, strict=True):
            curves[subset].append(curve_and_area(truth, booster.predict(matrix)))
    return [np.mean(found, axis=0) for found in curves.values()]


def curve_and_area(truth, score):
    fpr, tpr, _ = roc_curve(truth, score)
    return np.append(np.interp(GRID, fpr, tpr), roc_auc_score(truth, score))


def our_loop(X, y, folds, test):
    model = EarlyStopped(xgb.XGBClassifier(n_estimators=1000), patience=10)
    result = evaluate(model, X, y, folds, test=test, score_train=True, progress=False)
    return [pooled_roc(result, subset=subset) for subset in SUBSETS]


def first():
    """The first call in a fresh process, after the imports."""
    script = "from tests.benchmarks.toolkit import *; print(seconds(partial({}, *lesson_job({!r}))))"
    rows = []
    for name in TABLES:
        commands = [[sys.executable, "-c", script.format(loop, name)] for loop in ("plain_loop", "our_loop")]
        runs = [[float(subprocess.check_output(command)) for command in commands] for _ in range(3)]
        theirs, ours = np.median(runs, axis=0)
        rows.append([name, theirs, ours, theirs / ours])
    show("Lesson 4's job, first call", ["Table", "Plain loop, s", "Foldwise, s", "Speed-up"], rows)


def lesson():
    rows = []
    our_loop(*lesson_job(TABLES[0]))
    for name in TABLES:
        job = lesson_job(name)
        theirs, ours = race(partial(plain_loop, *job), partial(our_loop, *job), rounds=3)
        rows.append([name, theirs, ours, theirs / ours])
    show("Lesson 4's job, later calls", ["Table", "Plain loop, s", "Foldwise, s", "Speed-up"], rows)


def as_usually_written(model, X, y, folds):
    fitted = cross_validate(model, X, y, cv=folds, n_jobs=2, return_estimator=True)["estimator"]
    tested = [
        (y.iloc[test], one.predict_proba(X.iloc[test])[:, 1])
        for one, (_, test) in zip(fitted, folds, strict=True)
    ]
    return np.mean([curve_and_area(*pair) for pair in tested], axis=0)


def curve_scorer(model, X, y):
    return {str(i): value for i, value in enumerate(curve_and_area(y, model.predict_proba(X)[:, 1]))}


def at_its_best(model, X, y, folds):
    found = cross_validate(model, X.to_numpy(), y.to_numpy(), cv=folds, n_jobs=2, scoring=curve_scorer)
    return [found[f"test_{i}"].mean() for i in range(len(GRID) + 1)]


def our_curve(model, X, y, folds):
    return pooled_roc(evaluate(model, X, y, folds, progress=False))


def fits_alone(model, X, y, folds):
    """The model's own fit on one thread, from every fifth fold, as if shared perfectly between the cores."""
    X, y = X.to_numpy(), y.to_numpy()
    fits = [partial(clone(model).fit, X[train], y[train]) for train, _ in list(folds)[::5]]
    with threadpool_limits(1):
        return sum(map(seconds, fits)) * 5 / joblib.cpu_count()


def fits():
    X, y = synthetic(200)
    folds = make_folds(X, n_repeats=100, stratify=y, random_state=0)
    models = {
        "20 XGBoost trees": xgb.XGBClassifier(n_estimators=20),
        "scaled logistic regression": make_pipeline(StandardScaler(), LogisticRegression()),
    }
    rows = []
    for name, model in models.items():
        jobs = [partial(way, model, X, y, folds) for way in (as_usually_written, at_its_best, our_curve)]
        race(*jobs[1:], rounds=1)
        usual, best, ours = race(*jobs, rounds=2)
        rows.append([name, usual, best, ours, usual / ours, best / ours, fits_alone(model, X, y, folds)])
    columns = [
        "Model",
        "As usually written, s",
        "At its best, s",
        "Foldwise, s",
        "Speed-up",
        "Against its best",
    ]
    show(
        "500 fits on 200 rows and a mean ROC curve, against cross_validate", [*columns, "Fits alone, s"], rows
    )


def pooling():
    rng = np.random.default_rng(0)
    truth = np.tile(np.arange(60) % 2, (500, 1))
    score = rng.normal(truth)
    stored = pd.DataFrame({"fold": np.arange(500).repeat(60), "truth": truth.ravel(), "score": score.ravel()})
    theirs = race(lambda: np.mean(list(map(curve_and_area, truth, score)), axis=0), rounds=3)[0]
    ours = race(lambda: pooled_roc(stored), rounds=21)[0]
    show(
        "Pooling 500 folds of 60 scores",
        ["Loop, s", "Foldwise, s", "Speed-up"],
        [[theirs, ours, theirs / ours]],
    )


def patients(n_rows):
    """About three rows a group, with classes that cluster within groups."""
    rng = np.random.default_rng(0)
    n_groups = n_rows * 32 // 100
    groups = rng.permutation(np.append(np.arange(n_groups), rng.integers(n_groups, size=n_rows - n_groups)))
    return (rng.random(n_rows) < rng.beta(1, 3, n_groups)[groups]).astype(int), groups


def grouped():
    y, groups = patients(100_000)
    ways = {
        "StratifiedGroupKFold": lambda: list(
            StratifiedGroupKFold(shuffle=True, random_state=0).split(y, y, groups)
        ),
        "Foldwise": lambda: list(make_folds(y, stratify=y, groups=groups)),
    }
    times = [race(way, rounds=rounds)[0] for way, rounds in zip(ways.values(), (1, 11), strict=True)]
    rows = []
    for (name, way), taken in zip(ways.items(), times, strict=True):
        tests = [test for _, test in way()]
        ranges = np.ptp([len(test) for test in tests]), np.ptp([y[test].mean() for test in tests])
        rows.append([name, taken, times[0] / taken, *ranges])
    columns = ["Way", "Seconds", "Speed-up", "Range of fold sizes", "Range of class shares"]
    show("Stratified, grouped folds of 100,000 rows in 32,000 groups", columns, rows)


def sizes():
    rows = []
    for n_rows, rounds in (30, 9), (200_000, 5):
        X, y = synthetic(n_rows, 20)
        folds = make_folds(X, stratify=y, random_state=0)
        for model in LogisticRegression(), xgb.XGBClassifier(n_estimators=30):
            jobs = [
                partial(cross_validate, model, X, y, cv=folds, scoring="roc_auc", n_jobs=n) for n in (1, 2)
            ]
            jobs.append(partial(our_curve, model, X, y, folds))
            jobs[1]()
            *theirs, ours = race(*jobs, rounds=rounds)
            rows.append([f"{n_rows:,}", type(model).__name__, *theirs, ours, min(theirs) / ours])
    columns = ["Rows", "Model", "n_jobs=1, s", "n_jobs=2, s", "Foldwise, s", "Against the better"]
    show("5 folds, against cross_validate", columns, rows)


def whole_analysis(X, y, groups, n_repeats):
    folds = make_folds(X, n_repeats=n_repeats, stratify=y, groups=groups, random_state=0)
    pooled_roc(evaluate(GaussianNB(), X, y, folds, n_jobs=1, progress=False))


def scaling():
    """In one process, so that all the memory can be traced."""
    rows = []
    for n_rows, n_repeats in (100_000, 1), (1_000_000, 1), (200, 100), (200, 1000):
        y, groups = patients(n_rows)
        X = pd.DataFrame(np.random.default_rng(0).normal(y[:, None], 3, (n_rows, 10)))
        job = partial(whole_analysis, X, y, groups if n_repeats == 1 else None, n_repeats)
        rows.append([f"{n_rows:,}", f"{5 * n_repeats:,}", seconds(job), peak_megabytes(job)])
    show("Growth of folds, naive Bayes and a pooled curve", ["Rows", "Folds", "Seconds", "Peak MB"], rows)


def tenfold():
    """Jobs that could grow faster than their input."""
    rng, rows = np.random.default_rng(0), []
    groups = np.arange(100_000) // 10
    for n_strata in 200, 2000:
        job = partial(make_folds, groups, stratify=rng.integers(n_strata, size=len(groups)), groups=groups)
        rows.append(["make_folds: 100,000 rows, 10,000 groups", f"{n_strata:,} strata", seconds(job), ""])
    for n_rows in 2000, 20_000:
        job = partial(audit_folds, LeaveOneOut(), np.arange(n_rows) % 2)
        rows.append(["Leave-one-out and its audit", f"{n_rows:,} rows", seconds(job), ""])
    plot_curve(pooled_roc(pd.DataFrame({"fold": 1, "truth": [0, 1], "score": 0})))
    for n_folds in 500, 5000:
        fold, truth = np.arange(n_folds).repeat(2000), np.arange(n_folds * 2000) % 2
        curve = pooled_roc(pd.DataFrame({"fold": fold, "truth": truth, "score": rng.normal(truth)}))
        job = partial(plot_curve, curve, folds=True)
        rows.append(
            [
                "A figure of folds of 2,000 rows",
                f"{n_folds:,} folds",
                seconds(job),
                len(job().to_json()) / 1e6,
            ]
        )
    show("Ten times the input", ["Job", "Size", "Seconds", "Figure, MB"], rows)


REPORTED = {
    "auc": (metrics.roc_auc_score, "score"),
    "average_precision": (metrics.average_precision_score, "score"),
    "brier": (metrics.brier_score_loss, "score"),
    "log_loss": (metrics.log_loss, "score"),
    "sensitivity": (metrics.recall_score, "response"),
    "specificity": (partial(metrics.recall_score, pos_label=0), "response"),
    "precision": (metrics.precision_score, "response"),
    "f1": (metrics.f1_score, "response"),
}


def metrics_loop(predictions):
    folds = [
        {name: fold[name].to_numpy() for name in ("truth", "score", "response")}
        for _, fold in predictions.groupby(["repeat", "fold"])
    ]
    return [
        np.mean([metric(fold["truth"], fold[name]) for fold in folds]) for metric, name in REPORTED.values()
    ]


def summary():
    """Lesson 4's folds, then tables with ten and a hundred times the rows."""
    X, y, folds, _ = lesson_job(TABLES[0])
    results = [evaluate(EarlyStopped(xgb.XGBClassifier(n_estimators=1000)), X, y, folds, progress=False)]
    for n_rows in 2070, 20_700:
        X, y = synthetic(n_rows)
        folds = make_folds(X, n_repeats=100, stratify=y, random_state=0)
        results.append(evaluate(GaussianNB(), X, y, folds, progress=False))
    rows = []
    for result in results:
        job = partial(summarize, result, *REPORTED)
        theirs, ours = seconds(partial(metrics_loop, result.predictions)), race(job, rounds=3)[0]
        rows.append([f"{result.folds.n_rows:,}", theirs, ours, theirs / ours, peak_megabytes(job)])
    columns = ["Rows", "Loop, estimates only, s", "summarize, s", "Speed-up", "Peak MB"]
    show("Eight measures on 500 folds", columns, rows)


JOBS = {
    job.__name__: job for job in (first, lesson, fits, pooling, grouped, summary, sizes, scaling, tenfold)
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", metavar="JOB", help=f"any of: {', '.join(JOBS)}")
    names = parser.parse_args().jobs or list(JOBS)
    if unknown := set(names) - set(JOBS):
        parser.error(f"no such job: {', '.join(sorted(unknown))}")
    for name in names:
        JOBS[name]()
