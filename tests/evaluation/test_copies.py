"""Rows that a model has already seen are not scored, and chance repeats are not taken for such rows."""

import io

import numpy as np
import pandas as pd
import pytest
from imblearn.over_sampling import RandomOverSampler
from scipy import sparse
from sklearn.datasets import load_iris
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.feature_selection import SelectKBest
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier

from helpers import evaluate, load_breast_cancer_ids, load_german_credit, load_heart_disease, make_folds
from tests.examples import table

RNG = np.random.default_rng(0)
NOISE, LABELS = pd.DataFrame(RNG.normal(size=(300, 4)), columns=list("abcd")), RNG.integers(2, size=300)
TREE = DecisionTreeClassifier(random_state=0)
FORMS = [pd.DataFrame, np.asarray, sparse.csr_array]


def run(X, y, model=None, **options):
    folds = make_folds(X, random_state=0, groups=options.pop("groups", None))
    return evaluate(model or DummyClassifier(), X, np.asarray(y), folds, **options)


def apart(frame, target):
    return frame.drop(columns=[target, "Id"], errors="ignore"), frame[target]


def test_a_frozen_model_or_step_is_refused():
    selector = FrozenEstimator(SelectKBest(k=1).fit(NOISE, LABELS))
    for model in FrozenEstimator(DecisionTreeClassifier().fit(NOISE, LABELS)), make_pipeline(selector, TREE):
        with pytest.raises(ValueError, match="FrozenEstimator keeps what it learned"):
            evaluate(model, NOISE, LABELS, make_folds(NOISE))


@pytest.mark.parametrize("form", FORMS)
def test_training_rows_among_the_test_rows_are_refused(form):
    with pytest.raises(ValueError, match="20 rows of X_test are also in X"):
        run(form(NOISE[:220]), LABELS[:220], test=(form(NOISE[200:]), LABELS[200:]))


def test_they_are_found_after_a_trip_through_a_file():
    X = NOISE.assign(
        ward=pd.Categorical(RNG.choice(list("uvw"), 300)), visits=RNG.integers(5, size=300) * 1.0
    )
    stored = pd.read_csv(io.StringIO(X[:100].astype({"visits": int}).to_csv(index=False)))
    with pytest.raises(ValueError, match="100 rows of X_test are also in X"):
        run(X, LABELS, test=(stored, LABELS[:100]))


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("n_columns", [1, 4])
def test_every_row_three_times_is_refused_and_groups_cure_it(form, n_columns):
    rows = np.arange(100).repeat(3)
    X, y = form(NOISE.iloc[rows, :n_columns].reset_index(drop=True)), LABELS[rows]
    with pytest.raises(ValueError, match=r"exact copy among the training rows, such as rows 0 and 1"):
        run(X, y)
    assert run(X, y, TREE, groups=rows).scores("auc")["auc"].mean() < 0.65
    assert len(run(X, y, groups=np.arange(300)).predictions) == 300


def test_other_ways_to_copy_rows_are_refused():
    credit, heart = load_german_credit(), load_heart_disease().dropna()
    numbers = credit.select_dtypes("number")
    for X, y, model in [
        (*RandomOverSampler(random_state=0).fit_resample(numbers, credit["credit_risk"]), None),
        (*apart(pd.concat([credit, credit[:100]], ignore_index=True), "credit_risk"), None),
        (*apart(heart.sample(frac=1, replace=True, random_state=0, ignore_index=True), "num"), None),
        (*apart(pd.concat([NOISE, NOISE], ignore_index=True), "d"), DummyRegressor()),
    ]:
        with pytest.raises(ValueError, match="exact copy"):
            run(X, y, model)


def honest_tables():
    yield apart(load_breast_cancer_ids(), "Class")
    yield pd.concat([NOISE, NOISE[:3]], ignore_index=True), np.r_[LABELS, LABELS[:3]]
    X, y = table(3000)
    for step in 0.1, 0.5, 1, 3:
        yield (X / step).round(), y
    age = RNG.integers(20, 80, 900)
    yield pd.DataFrame({"age": age, "squared": age**2}), age > 50
    yield pd.DataFrame({"age": age}), RNG.random(900) < age / 100
    yield X.mul(X["c"] > 0, axis=0), y * (X["c"] > 0)
    flags = RNG.integers(2, size=(900, 6))
    yield flags, flags.sum(axis=1) % 2
    flowers, species = load_iris(return_X_y=True)
    yield flowers[:, 2:], species
    yield flowers[:, 2:3], species == 0


@pytest.mark.parametrize(("X", "y"), list(honest_tables()))
def test_chance_repeats_and_stray_duplicates_pass(X, y):
    assert len(run(X, y).predictions) == len(y)
    shuffled = np.random.default_rng(1).permutation(len(y))
    (X, y), kept, tested = (pd.DataFrame(X), np.asarray(y)), shuffled[len(y) // 3 :], shuffled[: len(y) // 3]
    assert (
        len(run(X.iloc[kept], y[kept], test=(X.iloc[tested], y[tested])).scores("accuracy", subset="test"))
        == 5
    )


def test_copies_of_text_are_found_in_a_table_that_is_sorted_by_its_target():
    credit = load_german_credit().sort_values("credit_risk", kind="stable", ignore_index=True)
    X, y = apart(credit.select_dtypes(exclude="number"), "credit_risk")
    assert len(run(X, y).predictions) == 1000
    with pytest.raises(ValueError, match="exact copy"):
        run(*RandomOverSampler(random_state=0).fit_resample(X, y))


@pytest.mark.parametrize(
    "form", [lambda days: days.as_unit("ns"), lambda days: days.as_unit("s"), lambda days: days.date]
)
def test_test_rows_with_dates_are_found_after_a_trip_through_a_file(form):
    X = NOISE.assign(day=form(pd.date_range("2020-01-01", periods=300)))
    stored = pd.read_csv(io.StringIO(X[:100].to_csv(index=False)))
    with pytest.raises(ValueError, match="100 rows of X_test are also in X"):
        run(X, LABELS, test=(stored, LABELS[:100]))
