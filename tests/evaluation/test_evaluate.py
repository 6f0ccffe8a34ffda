"""What evaluate computes, against plain loops and scikit-learn, and what it refuses."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import RFE, SelectKBest
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    KFold,
    LeaveOneGroupOut,
    RepeatedStratifiedKFold,
    cross_val_score,
)
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import SVC, LinearSVC
from sklearn.tree import DecisionTreeClassifier

from helpers import EarlyStopped, bootstrap_folds, evaluate, make_folds, time_folds
from helpers.measures import get_measure
from tests.examples import X40, Y40, Sleeper, table, trees

X, Y = table()
FOLDS = make_folds(X, n_splits=3, stratify=Y, random_state=0)
GROUPS = pd.Series(np.arange(90) // 3, name="patient")
GROUPED = make_folds(X, n_splits=3, groups=GROUPS, random_state=0)
LOGISTIC = LogisticRegression()
SEEDED = [
    make_pipeline(StandardScaler(), LogisticRegression()),
    KNeighborsClassifier(4),  # An even number, so that votes tie.
    RandomForestClassifier(4, random_state=0),
    trees(subsample=0.8),
    EarlyStopped(trees()),
]


@pytest.mark.parametrize("model", SEEDED)
def test_every_subset_equals_a_plain_loop(model):
    test = X.iloc[:7, ::-1] + 1, Y.iloc[:7]
    found = evaluate(model, X, Y, FOLDS, test=test, score_train=True).predictions
    assert list(found) == [
        "repeat",
        "fold",
        "subset",
        "row",
        "unit",
        "truth",
        "response",
        "score",
        "positive",
    ]
    for number, (train, validation) in enumerate(FOLDS, 1):
        fitted = clone(model).fit(X.iloc[train], Y.iloc[train])
        for subset, rows in {"train": train, "validation": validation, "test": np.arange(7)}.items():
            block = found[(found["fold"] == number) & (found["subset"] == subset)]
            features = X.iloc[rows] + (subset == "test")
            assert block["row"].tolist() == rows.tolist()
            assert block["truth"].tolist() == Y.iloc[rows].tolist()
            assert block["response"].tolist() == fitted.predict(features).tolist()
            assert block["score"].tolist() == pytest.approx(fitted.predict_proba(features)[:, 1], abs=1e-12)
    assert not hasattr(model, "classes_")


def test_scores_equal_scikit_learns_for_a_splitter_and_losses_are_positive():
    splitter = RepeatedStratifiedKFold(n_splits=3, n_repeats=2, random_state=0)
    scores = evaluate(LOGISTIC, X, Y, splitter).scores("auc", "log_loss")
    assert scores.index.tolist() == [(repeat, fold) for repeat in (1, 2) for fold in (1, 2, 3)]
    for ours, theirs, sign in ("auc", "roc_auc", 1), ("log_loss", "neg_log_loss", -1):
        assert list(scores[ours]) == pytest.approx(
            sign * cross_val_score(LOGISTIC, X, Y, cv=splitter, scoring=theirs)
        )


@pytest.mark.parametrize("y", [Y, Y.astype("Int64") * 7, Y.astype(object), table(90, 30)[1].to_frame()])
def test_whole_numbers_are_a_regression_for_a_regressor(y):
    result = evaluate(LinearRegression(), X, y, FOLDS)
    expected = -cross_val_score(
        LinearRegression(), X, y.astype(float), cv=FOLDS, scoring="neg_mean_squared_error"
    )
    assert result.labels is None and "score" not in result.predictions
    assert list(result.scores("mse")["mse"]) == pytest.approx(expected)


@pytest.mark.parametrize("model", SEEDED)
def test_the_index_and_the_type_of_y_change_no_result(model):
    expected = evaluate(model, X, Y, FOLDS).predictions
    index = np.arange(90)[::-1] // 2
    for no, yes, dtype in (
        ("no", "yes", "category"),
        (1, 2, "Int64"),
        (-1, 1, float),
        (False, True, "boolean"),
    ):
        y = Y.map({0: no, 1: yes}).astype(dtype).set_axis(index)
        found = evaluate(model, X.set_axis(index), y, list(FOLDS), positive=yes).predictions
        assert found["score"].equals(expected["score"])
        for column in "truth", "response":
            assert found[column].tolist() == expected[column].map({0: no, 1: yes}).tolist()


@pytest.mark.parametrize("model", SEEDED)
@pytest.mark.parametrize("n_classes", [2, 3])
def test_flipping_the_labels_of_a_scored_fold_leaves_its_predictions(model, n_classes):
    y = table(90, n_classes)[1]
    split = next(split for split in GROUPED if 0 in split[1])
    flipped = y.mask(y.index.isin(split[1]), (y + 1) % n_classes)
    before, after = (
        evaluate(model, X, labels, [split], groups=GROUPS).predictions for labels in (y, flipped)
    )
    assert (before["truth"] != after["truth"]).all()
    pd.testing.assert_frame_equal(before.drop(columns="truth"), after.drop(columns="truth"), check_exact=True)


@pytest.mark.parametrize("model", [LOGISTIC, LinearSVC()])
def test_no_score_is_given_until_the_event_is_named(model):
    result = evaluate(model, X, Y.map({0: "good", 1: "bad"}), FOLDS)
    assert "score" not in result.predictions and result.scores("accuracy").min().item() > 0.7
    with pytest.raises(ValueError, match="'bad' and 'good'"):
        result.scores("auc")
    expected = evaluate(model, X, Y, FOLDS).scores("auc")
    for named in result.with_positive("bad"), result.with_positive("bad").with_positive("good"):
        pd.testing.assert_frame_equal(named.scores("auc"), expected)


def test_a_class_missing_from_a_training_set_is_reported_and_never_predicted():
    y = np.array([0] * 6 + [1] + [2] * 5)
    folds = [(np.flatnonzero(np.arange(12) % 3 != k), np.arange(k, 12, 3)) for k in range(3)]
    with pytest.warns(UserWarning, match="Fold 1 of repeat 1 has no training row of class 1"):
        result = evaluate(trees(min_child_weight=0), X40[:12], y, folds)
    assert result.predictions.query("fold == 1 and row != 6")["response"].tolist() == [0, 0, 2]


def test_constant_predictions_are_flagged():
    with pytest.warns(UserWarning, match="2 of 2 folds the predictions are constant"):
        evaluate(trees(), X40[:6], [0, 0, 0, 1, 1, 1], make_folds(X40[:6], n_splits=2, stratify=Y40[17:23]))


def test_groups_reach_a_splitter():
    X, y, groups = [[0], [10], [20], [30]] * 2, [0, 1, 0, 1] * 2, [0, 1, 2, 3] * 2
    with pytest.warns(UserWarning, match="constant"):
        result = evaluate(KNeighborsClassifier(1), X, y, LeaveOneGroupOut(), groups=groups)
    assert result.scores("accuracy")["accuracy"].tolist() == [0] * 4
    assert result.folds.groups.tolist() == groups


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"y": Y[::-1]}, "indexes of X and y differ"),
        ({"y": Y[:80]}, "X has 90 rows, y has 80"),
        ({"y": Y.astype("Int64").mask(Y.index == 3)}, "1 missing value, the first in row 3"),
        ({"y": [0, "0"] * 45}, "mixed types"),
        ({"y": np.column_stack([Y, Y])}, "one target at a time"),
        ({"y": Y * 0}, "only one class"),
        ({"y": X["a"] * 2}, "continuous"),
        ({"y": [1] + [0] * 89}, "no training row of class 1"),
        ({"y": Y.map({0: "good", 1: "bad"}), "positive": "Bad"}, "'Bad' is not in y"),
        ({"y": table(90, 3)[1], "positive": 3}, "3 is not in y"),
        ({"estimator": LinearRegression(), "y": ["a", "b"] * 45}, "regressor needs numbers"),
        ({"estimator": LinearRegression(), "positive": 1}, "regressor"),
        ({"estimator": SVC(kernel="precomputed")}, "Precomputed"),
        ({"estimator": trees(early_stopping_rounds=3)}, r"EarlyStopped\(model"),
        ({"X": X[:80], "y": Y[:80]}, "made for a table of 90 rows"),
        ({"X": X[::-1], "y": Y[::-1]}, "another index"),
        ({"folds": list(KFold(3).split(X[:60]))}, "made for a table of 60 rows"),
        ({"folds": [(range(50), range(45, 90))]}, "5 rows on both sides"),
        ({"folds": [(range(90), [])]}, "empty test set"),
        ({"folds": KFold(4), "groups": GROUPS}, "group on both sides"),
        ({"groups": GROUPS}, "groups on both sides"),
        ({"folds": GroupKFold(3)}, "groups"),
        ({"folds": GROUPED, "groups": range(90)}, "groups differ"),
        ({"X": X.assign(patient=GROUPS), "folds": GROUPED}, "column 'patient' is among the features"),
        ({"X": X.assign(patient=GROUPS), "folds": GroupKFold(3), "groups": GROUPS}, "'patient' is among"),
        ({"X": X.assign(leak=Y * 1.0)}, "'leak' of X is a copy"),
        ({"X": X.assign(leak=1 - Y)}, "'leak' of X is a copy"),
        ({"X": X.assign(y=Y + 1)}, "'y' of X is a copy"),
        ({"X": X.assign(risk=Y.map({0: "good", 1: "bad"}))}, "'risk' of X is a copy"),
        ({"X": np.column_stack([X, Y])}, "column 4 of X is a copy"),
        ({"estimator": LinearRegression(), "y": X["b"].to_numpy()}, "'b' of X is a copy"),
        ({"test": (X.drop(columns="c"), Y)}, "only one has 'c'"),
        ({"test": (X, Y[::-1])}, "indexes of X_test and y_test"),
        ({"test": (X, Y + 1)}, "y_test has the label 2"),
        ({"folds": GROUPED, "test": (X, Y)}, "test needs them too"),
        ({"folds": GROUPED, "test": (X, Y, GROUPS + 29)}, "shares 1 group with the training table: 29"),
        ({"folds": GROUPED, "test": (X, Y, GROUPS.astype(str))}, "mixed types"),
        ({"n_jobs": 0}, "n_jobs"),
    ],
)
def test_bad_values_are_refused_with_the_cause(changes, cause):
    with pytest.raises(ValueError, match=cause):
        evaluate(**{"estimator": LOGISTIC, "X": X, "y": Y, "folds": FOLDS} | changes)


@pytest.mark.parametrize(
    "changes",
    [
        {"estimator": LogisticRegression},
        {"estimator": StandardScaler()},
        {"estimator": EarlyStopped(LOGISTIC)},
        {"X": "table.csv"},
        {"y": "y"},
        {"groups": "patient"},
        {"folds": 5},
        {"folds": KFold},
        {"test": X},
        {"n_jobs": "all"},
    ],
)
def test_wrong_kinds_of_argument_are_type_errors(changes):
    with pytest.raises(TypeError):
        evaluate(**{"estimator": LOGISTIC, "X": X, "y": Y, "folds": FOLDS} | changes)


def test_too_many_predictions_are_refused_before_the_first_fit(tmp_path):
    X = np.zeros((5_000, 1))
    with pytest.raises(ValueError, match="25,000,000 predictions"):
        evaluate(Sleeper(folder=tmp_path), X, range(5_000), make_folds(X, n_splits=5_000), score_train=True)
    with pytest.raises(ValueError, match="500,000 folds"):
        evaluate(Sleeper(folder=tmp_path), X40, Y40, RepeatedStratifiedKFold(n_repeats=100_000))
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("dtype", ["object", "category"])
def test_text_that_a_model_cannot_take_is_named_with_the_cure(dtype):
    X = pd.DataFrame({"dose": range(40), "ward": pd.Series(["east", "west"] * 20, dtype=dtype)})
    with pytest.raises(ValueError, match=r"text in 'ward'.*OneHotEncoder"):
        evaluate(LOGISTIC, X, Y40, make_folds(X, stratify=Y40))


def test_a_failed_fit_names_its_fold_and_its_cause():
    def fussy(X):
        return X if 0 in X or len(X) < 30 else 1 / 0

    with pytest.raises(ValueError, match=r"fold 2 of repeat 1\. ZeroDivisionError"):
        folds = [(range(30), range(30, 40)), (range(10, 40), range(10))]
        evaluate(make_pipeline(FunctionTransformer(fussy), LOGISTIC), X40, Y40, folds)


def test_a_failure_inside_a_search_is_not_ranked_as_nan():
    with pytest.raises(ValueError, match=r"fold 1 .*'C' parameter"):
        evaluate(GridSearchCV(LOGISTIC, {"C": [1, -1]}), X, Y, FOLDS)


def test_a_step_that_works_in_place_cannot_spoil_the_test_rows():
    test = X.to_numpy()[:20].copy() + 5, Y[:20]
    models = [
        make_pipeline(StandardScaler(copy=copy), FunctionTransformer(abs), LOGISTIC) for copy in (False, True)
    ]
    pd.testing.assert_frame_equal(
        *(evaluate(m, X.to_numpy(), Y, FOLDS, test=test).predictions for m in models)
    )


def test_bootstrap_results_have_one_fold_a_repeat():
    scores = evaluate(LOGISTIC, X, Y, bootstrap_folds(X, n_repeats=3, random_state=0)).scores("auc")
    assert scores.index.tolist() == [(1, 1), (2, 1), (3, 1)]


@pytest.mark.parametrize("model", [trees(), DecisionTreeClassifier(random_state=0)])
def test_importances_are_the_models_own(model):
    found = evaluate(GridSearchCV(model, {"max_depth": [2]}, cv=2), X, Y, FOLDS).importances
    shallow = clone(model).set_params(max_depth=2)
    expected = [clone(shallow).fit(X.iloc[train], Y.iloc[train]).feature_importances_ for train, _ in FOLDS]
    assert list(found) == list("abcd") and found.index.names == ["repeat", "fold"]
    np.testing.assert_allclose(found, expected, rtol=1e-6)


@pytest.mark.parametrize(
    "model",
    [
        make_pipeline(StandardScaler(), SelectKBest(k=3), trees()),
        make_pipeline(StandardScaler(), SelectKBest(k=3), trees()).set_output(transform="pandas"),
        make_pipeline(FunctionTransformer(np.sinh), SelectKBest(k=3), trees()),
        EarlyStopped(make_pipeline(SelectKBest(k=3), trees())),
        RFE(DecisionTreeClassifier(random_state=0), n_features_to_select=3),
    ],
)
def test_importances_follow_their_features_through_a_selection(model):
    found = evaluate(model, X.iloc[:, ::-1], Y, make_folds(X, random_state=0)).importances
    assert found.mean().idxmax() == "a" and set(found) <= set("abcd")
    assert found.sum(axis=1).tolist() == pytest.approx([1] * 5)


def test_what_was_not_kept_says_how_to_get_it():
    result = evaluate(LOGISTIC, X, Y, FOLDS)
    with pytest.raises(ValueError, match="LogisticRegression has no feature importances"):
        _ = result.importances
    with pytest.raises(ValueError, match="keep_models=True"):
        _ = result.models
    with pytest.raises(ValueError, match="score_train=True"):
        result.scores("auc", subset="train")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("model", SEEDED)
@pytest.mark.parametrize(("no", "yes"), [(0, 1), ("good", "bad")])
def test_kept_models_take_the_users_table_and_speak_their_labels(model, no, yes):
    result = evaluate(model, X, Y.map({0: no, 1: yes}), FOLDS, positive=yes, keep_models=True)
    for fitted, (_, block) in zip(result.models, result.predictions.groupby("fold"), strict=True):
        rows = X.iloc[block["row"]]
        assert fitted.predict(rows).tolist() == block["response"].tolist()
        # Linear algebra may round the last bit differently for a frame, which is stored by columns.
        risks = fitted.predict_proba(rows)[:, list(fitted.classes_).index(yes)]
        np.testing.assert_array_max_ulp(risks.astype(float), block["score"].to_numpy(), maxulp=16)
        assert yes == "bad" or type(fitted) is type(model)


@pytest.mark.parametrize(
    ("labels", "positive"),
    [
        (["good", "bad"], "bad"),
        (["good", "bad"], "good"),
        ([0, 1], 0),
        ([2, 0, 1], None),
        (list("bca"), None),
    ],
)
def test_kept_coefficients_are_those_of_a_fit_on_the_labels_themselves(labels, positive):
    features, classes = table(n_classes=len(labels))
    y = np.array(labels)[classes]
    linear = LinearDiscriminantAnalysis()
    pipeline = Pipeline([("scale", StandardScaler()), ("linear", linear)])
    search = GridSearchCV(pipeline, {"linear__tol": [1e-4]}, cv=2)
    for model, last_step in [
        (linear, lambda fitted: fitted),
        (pipeline, lambda fitted: fitted[-1]),
        (pipeline, lambda fitted: fitted.steps[-1][1]),
        (search, lambda fitted: fitted.best_estimator_.named_steps["linear"]),
    ]:
        kept = evaluate(model, features, y, FOLDS, positive=positive, keep_models=True).models
        for fitted, (train, _) in zip(kept, FOLDS, strict=True):
            ours, theirs = last_step(fitted), last_step(clone(model).fit(features.iloc[train], y[train]))
            assert ours.classes_.tolist() == theirs.classes_.tolist()
            np.testing.assert_allclose(ours.coef_, theirs.coef_)
            np.testing.assert_allclose(ours.intercept_, theirs.intercept_)


@pytest.mark.parametrize("folds", [FOLDS, GROUPED])
def test_the_event_is_class_one_to_early_stopping_inside_a_search_with_a_scorer(folds):
    def scores(no, yes):
        search = GridSearchCV(
            EarlyStopped(trees(scale_pos_weight=9)),
            {"estimator__max_depth": [1, 2]},
            scoring=get_measure("brier").scorer(yes),
            cv=GroupKFold(2) if folds is GROUPED else 2,
        )
        return evaluate(search, X, Y.map({0: no, 1: yes}), folds, positive=yes).predictions["score"].tolist()

    assert scores("good", "bad") == scores("no", "yes") == scores(0, 1)


def test_a_result_prints_as_a_summary():
    assert repr(evaluate(DummyClassifier(), X, Y, FOLDS, score_train=True)) == (
        "Evaluation of DummyClassifier on 3 folds of 90 rows\n"
        "  target: classes 0 and 1, positive 1\n"
        "  predictions: 90 validation, 180 train"
    )


GRADES, PRICE = table(90, 4)[1].rename("source"), np.exp(X["c"] + X["d"]).rename("source")


@pytest.mark.parametrize(
    ("model", "source", "y"),
    [
        (LOGISTIC, GRADES, GRADES > 0),
        (LOGISTIC, Y.mask(Y.index < 5), Y.mask(Y.index < 5).fillna(0).rename("source")),
        (LinearRegression(), PRICE, PRICE.astype("float32")),
        (LinearRegression(), PRICE, np.log(PRICE)),
    ],
)
def test_the_column_that_the_target_was_made_from_is_refused_and_the_cure_works(model, source, y):
    with pytest.raises(ValueError, match="'source' of X is a copy of the target y in another form"):
        evaluate(model, X.assign(source=source), y, FOLDS)
    assert len(evaluate(model, X.assign(source=source.fillna(1)), y.rename(None), FOLDS).predictions) == 90


@pytest.mark.parametrize("today", [PRICE, PRICE.cumsum()])
def test_the_next_value_of_a_feature_is_accepted_as_the_target(today):
    tomorrow = today.shift(-1, fill_value=today.max() + 1)
    assert len(evaluate(LinearRegression(), X.assign(source=today), tomorrow, FOLDS).predictions) == 90


@pytest.mark.parametrize(
    "make", [partial(make_folds, n_splits=3, groups="patient"), partial(time_folds, time="patient")]
)
def test_rows_that_were_moved_after_the_folds_were_made_are_refused(make):
    data = X.assign(patient=GROUPS, y=Y)
    folds, moved = make(data), data.sort_values("c", ignore_index=True)
    with pytest.raises(ValueError, match="these rows in another order"):
        evaluate(LOGISTIC, moved[list(X)], moved["y"], folds)
    for changed in X / 2, X.assign(a=moved["a"]):
        assert len(evaluate(LOGISTIC, changed, Y, folds).scores("accuracy")) == len(folds)
