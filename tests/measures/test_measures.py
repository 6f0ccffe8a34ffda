import pickle
from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy.special import logit
from sklearn import metrics
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import (
    GridSearchCV,
    StratifiedKFold,
    TunedThresholdClassifierCV,
    cross_val_predict,
    cross_val_score,
)
from sklearn.svm import LinearSVC

from helpers import Measure, list_measures, pooled_roc, register_measure
from helpers.measures import built_in, registry
from helpers.measures.registry import get_measure, score_folds
from tests.examples import table
from tests.stored import CLEVELAND_MODELS, cleveland, frame_of, reference, run

REGRESSION = reference("mlr3_measures_regression.json")
CLASSIFICATION = reference("mlr3_measures_classification.json")


def slope_by_scikit_learn(truth, chance):
    log_odds = logit(chance.to_numpy())[:, None]
    return LogisticRegression(C=np.inf, tol=1e-12, solver="newton-cholesky").fit(log_odds, truth).coef_.item()


BUILT_IN = {
    "auc": metrics.roc_auc_score,
    "average_precision": metrics.average_precision_score,
    "accuracy": metrics.accuracy_score,
    "balanced_accuracy": metrics.balanced_accuracy_score,
    "log_loss": metrics.log_loss,
    "brier": metrics.brier_score_loss,
    "mse": metrics.mean_squared_error,
    "rmse": metrics.root_mean_squared_error,
    "mae": metrics.mean_absolute_error,
    "r2": metrics.r2_score,
    "sensitivity": metrics.recall_score,
    "specificity": partial(metrics.recall_score, pos_label=0),
    "precision": metrics.precision_score,
    "npv": partial(metrics.precision_score, pos_label=0),
    "f1": metrics.f1_score,
    "mcc": metrics.matthews_corrcoef,
    "calibration_slope": slope_by_scikit_learn,
    "observed_to_expected": lambda truth, chance: truth.sum() / chance.sum(),
}
X8, Y8 = np.arange(8.0)[:, None], np.array([0, 0, 0, 1, 0, 1, 1, 1])


def within_one_sd(truth, guess):
    return np.mean(abs(truth - guess) < truth.std(ddof=1)) if len(truth) > 1 else np.nan


def larger_error(truth, guess):
    return np.maximum((truth - guess) ** 2, abs(truth - guess)).mean()


LARGER_ERROR = Measure("larger_error", larger_error, minimize=True, bounds=(0, np.inf))
MLR3_REGRESSION = {
    "thresh_acc": Measure("within_one_sd", within_one_sd, minimize=False, bounds=(0, 1)),
    "mean_max_se_ae": LARGER_ERROR,
    **{f"regr.{name}": get_measure(name) for name in ["mse", "mae", "rmse"]},
    "regr.rsq": get_measure("r2"),
}
MLR3_CLASSIFICATION = {
    "acc": "accuracy",
    "bacc": "balanced_accuracy",
    "auc": "auc",
    "bbrier": "brier",
    "logloss": "log_loss",
}


@pytest.fixture(autouse=True)
def fresh_registry(monkeypatch):
    """Without the measures that the answers to lesson 3 have registered in this process."""
    measures = built_in.BUILT_IN + built_in.FOR_TWO_CLASSES
    monkeypatch.setattr(registry, "_registry", {measure.name: measure for measure in measures})


@pytest.mark.parametrize("case", REGRESSION["cases"].values(), ids=REGRESSION["cases"])
def test_regression_measures_agree_with_mlr3(case):
    for name, measure in MLR3_REGRESSION.items():
        expected = np.nan if case["mlr3"][name] is None else case["mlr3"][name]
        assert measure(case["truth"], case["response"]) == pytest.approx(expected, abs=1e-10, nan_ok=True)


def test_fold_scores_agree_with_mlr3():
    stored = REGRESSION["mtcars_cv_3fold"]
    scores = score_folds(pd.DataFrame(stored["predictions"]), MLR3_REGRESSION.values(), None)
    assert scores.index.names == ["repeat", "fold"]
    assert scores.index.tolist() == [(1, 1), (1, 2), (1, 3)]
    for name, measure in MLR3_REGRESSION.items():
        assert scores[measure.name].tolist() == pytest.approx(stored["per_fold"][name], abs=1e-10)


@pytest.mark.parametrize("model", CLEVELAND_MODELS)
def test_classification_measures_agree_with_mlr3(model):
    predictions = cleveland(model).assign(fold=1, response=lambda table: (table["score"] >= 0.5).astype(int))
    scores = score_folds(predictions, MLR3_CLASSIFICATION.values(), None).iloc[0]
    for theirs, ours in MLR3_CLASSIFICATION.items():
        if (model, ours) != ("knn", "log_loss"):  # mlr3 clips a probability of 0 elsewhere
            expected = CLASSIFICATION["cleveland"][model]["mlr3"][f"classif.{theirs}"]
            assert scores[ours] == pytest.approx(expected, abs=1e-10)


@pytest.mark.parametrize("positive", ["good", "bad"])
def test_text_labels_agree_with_mlr3_whichever_is_positive(positive):
    loans = reference("german_credit_oof.csv")
    loans["score"] = loans["prob_good"] if positive == "good" else 1 - loans["prob_good"]
    loans["response"] = np.where(loans["prob_good"] >= 0.5, "good", "bad")
    scores = score_folds(loans, MLR3_CLASSIFICATION.values(), positive)
    for theirs, ours in MLR3_CLASSIFICATION.items():
        expected = [fold["mlr3"][f"classif.{theirs}"] for fold in CLASSIFICATION["german_credit"]["per_fold"]]
        assert scores[ours].tolist() == pytest.approx(expected, abs=1e-10)


@pytest.mark.parametrize("name", BUILT_IN)
def test_all_folds_at_once_equal_scikit_learn_fold_by_fold(name):
    measure, rng = get_measure(name), np.random.default_rng(0)
    classes = 4 if measure.needs == "response" else 2
    predictions = pd.DataFrame(
        {
            "repeat": rng.integers(2, size=300),
            "fold": rng.integers(3, size=300),
            "truth": rng.integers(classes, size=300, dtype=np.uint8),
            "response": rng.integers(classes, size=300, dtype=np.uint8),
            "score": rng.random(300).round(1),
        }
    )
    if name == "calibration_slope":
        predictions["score"] = predictions["score"].clip(0.01, 0.99)
    column = "score" if measure.needs == "probability" else "response"
    expected = [
        BUILT_IN[name](fold["truth"], fold[column]) for _, fold in predictions.groupby(["repeat", "fold"])
    ]
    assert score_folds(predictions, [name], None)[name].tolist() == pytest.approx(expected, abs=1e-9)


def test_one_class_folds_have_no_value_and_are_counted_in_a_warning():
    predictions = frame_of(([0, 1], [0.1, 0.9]), ([0, 0], [0.1, 0.2]), ([1, 1], [0.8, 0.9]))
    for name in ["auc", "average_precision", "balanced_accuracy"]:
        with pytest.warns(UserWarning, match="1 of 3 folds.*one class"):
            scores = score_folds(predictions.assign(response=predictions["truth"]), [name], None)[name]
        np.testing.assert_array_equal(scores, [1, np.nan, np.nan])
    assert score_folds(predictions, ["log_loss", "brier"], None).notna().all(axis=None)


def test_a_measure_that_no_fold_has_is_an_error():
    with pytest.raises(ValueError, match="leave-one-out"):
        score_folds(frame_of(([0], [0.1]), ([1], [0.9])), ["auc"], None)


def test_values_are_paired_by_position_and_never_broadcast():
    assert LARGER_ERROR(np.array([[1], [2], [3]]), [1.5, 2, 6]) == pytest.approx(19 / 6)
    assert get_measure("mae")(pd.Series([1.0, 2, 3], index=[2, 5, 7]), pd.Series([1.0, 2, 3])) == 0
    with pytest.raises(ValueError, match="3 values and prediction has 1"):
        LARGER_ERROR([1, 2, 3], [2])
    with pytest.raises(ValueError, match=r"shape is \(2, 2\)"):
        get_measure("auc")([0, 1], [[0.9, 0.1], [0.2, 0.8]])


def test_a_probability_measure_gets_ones_for_the_positive_class():
    caught = Measure("caught", lambda truth, chance: truth @ chance, minimize=False, needs="probability")
    assert caught(["bad", "good", "good"], [0.75, 0.5, 0.25], positive="bad") == 0.75


@pytest.mark.parametrize(
    ("name", "truth", "prediction", "message"),
    [
        ("auc", ["bad", "good"], [0.9, 0.1], "'bad' and 'good'"),
        ("auc", [0, 1, 2], [0.1, 0.2, 0.3], "two labels"),
        ("brier", [0, 1], [-2.0, 3.0], "needs probabilities"),
        ("accuracy", [1.5, 2.0], [1.4, 2.0], "class labels"),
        ("accuracy", ["0", "1"], [0, 1], "class labels"),
        ("sensitivity", [1, 1, 0], [0.9, 0.8, 0.2], "class labels"),
        ("f1", ["ill", "well"], [1, 0], "class labels"),
        ("accuracy", [1, 2], [False, True], "class labels"),
        ("log_loss", [0, 1, 1], np.full((3, 3), 1 / 3), r"shape is \(3, 3\)"),
        ("mse", ["a", "b"], ["a", "b"], "needs numbers"),
        ("mae", [1, 2], [1, np.nan], "1 missing"),
    ],
)
def test_predictions_of_the_wrong_kind_are_refused(name, truth, prediction, message):
    with pytest.raises(ValueError, match=message):
        get_measure(name)(truth, prediction)


def test_margins_can_be_ranked_but_are_not_probabilities():
    result = run(LinearSVC(), X8, Y8, StratifiedKFold(2))
    assert result.scores("auc")["auc"].tolist() == [1, 1]
    with pytest.raises(ValueError, match="needs probabilities"):
        result.scores("log_loss")


def test_a_faulty_function_is_named_with_its_fold():
    predictions = pd.DataFrame({"repeat": 3, "fold": [1, 2], "truth": [1.0, 0.0], "response": 2.0})
    with pytest.raises(ZeroDivisionError, match="'ratio' failed on repeat 3, fold 2"):
        score_folds(predictions, [Measure("ratio", lambda t, _: 1 / t.item(), minimize=True)], None)
    with pytest.raises(TypeError, match="one number"):
        score_folds(predictions, [Measure("errors", np.subtract, minimize=True)], None)
    with pytest.raises(ValueError, match="outside its bounds"):
        score_folds(predictions, [Measure("big", lambda *_: 2, minimize=True, bounds=(0, 1))], None)


@pytest.mark.parametrize(
    ("options", "error"),
    [
        ({}, TypeError),
        ({"minimize": "yes"}, TypeError),
        ({"minimize": True, "needs": "prob"}, ValueError),
        ({"minimize": True, "bounds": (1, 0)}, ValueError),
        ({"minimize": True, "bounds": (0, None)}, TypeError),
    ],
)
def test_a_measure_must_declare_itself_properly(options, error):
    with pytest.raises(error, match=r"minimize|needs|bounds"):
        Measure("loss", larger_error, **options)


def test_registering_again_replaces_ones_own_measure_but_never_a_built_in():
    assert list_measures()["name"].tolist() == list(BUILT_IN)
    for value in 1, 2:
        register_measure(Measure("mine", lambda *_, value=value: value, minimize=True))
    assert list_measures()["name"].tolist() == [*BUILT_IN, "mine"]
    assert get_measure("mine")([0], [0]) == 2
    with pytest.raises(ValueError, match="built-in"):
        register_measure(Measure("auc", larger_error, minimize=True))


def test_a_namesake_of_a_built_in_measure_runs_its_own_function():
    assert Measure("mse", lambda *_: 7, minimize=True)([1], [1]) == 7


def test_unknown_missing_and_clashing_measures_are_refused():
    predictions = pd.DataFrame({"fold": 1, "truth": [1.0], "response": 2.0})
    clash = ["mse", Measure("mse", larger_error, minimize=True)]
    for chosen, message in (["roc_auc"], "nearest is 'auc'"), ([], "at least one"), (clash, "Two different"):
        with pytest.raises(ValueError, match=message):
            score_folds(predictions, chosen, None)
    with pytest.raises(TypeError, match="a Measure"):
        score_folds(predictions, [larger_error], None)


@pytest.mark.parametrize("model", [LogisticRegression(), LinearSVC()])
@pytest.mark.parametrize(("labels", "positive"), [([0, 1], None), (["good", "bad"], "bad"), ([1, 2], 1)])
def test_the_auc_scorer_ranks_scores_of_the_positive_class(model, labels, positive):
    y = np.array(labels)[Y8]
    scorer = pickle.loads(pickle.dumps(get_measure("auc").scorer(positive)))
    assert scorer(model.fit(X8, y), X8, y) == 15 / 16 == roc_auc_score(Y8, X8)


def test_a_scorer_does_not_guess_the_positive_class():
    y = np.array(["good", "bad"])[Y8]
    with pytest.raises(ValueError, match="Say which is the event"):
        get_measure("average_precision").scorer()(LogisticRegression().fit(X8, y), X8, y)


def test_a_search_picks_the_smaller_loss_and_scores_show_it_positive():
    model, y = DummyRegressor(strategy="constant"), [1.0] * 8
    search = GridSearchCV(model, {"constant": [4, 1.5]}, scoring=LARGER_ERROR.scorer(), cv=2).fit(X8, y)
    assert (search.best_params_, search.best_score_) == ({"constant": 1.5}, -0.5)
    result = run(search.best_estimator_, X8, y, [([0, 1], [2, 3])])
    assert result.scores(LARGER_ERROR)["larger_error"].tolist() == [0.5]


def test_a_scorer_can_tune_a_threshold():
    y = np.array(["good", "bad"])[Y8]

    def cost(truth, guess):
        return np.where(truth == "bad", 5, 1) @ (truth != guess)

    scorer = Measure("cost", cost, minimize=True).scorer("bad")
    model = LogisticRegression().fit(X8, y)
    tuned = TunedThresholdClassifierCV(model, scoring=scorer, cv="prefit", refit=False, thresholds=20).fit(
        X8, y
    )
    assert tuned.predict(X8).tolist() == ["good"] * 3 + ["bad"] * 5


def test_a_regression_has_no_auc():
    with pytest.raises(ValueError, match="two labels"):
        run(LinearRegression(), X8, np.arange(8.0) ** 2, [([0, 1, 2], [3, 4, 5])]).scores("auc")


def test_a_users_own_sensitivity_takes_over_that_name():
    register_measure(Measure("sensitivity", lambda *_: 7, minimize=False))
    assert get_measure("sensitivity")([1], [1]) == 7


@pytest.mark.parametrize(
    ("wrong", "right"),
    [("recall", "sensitivity"), ("neg_log_loss", "log_loss"), ("AUC", "auc"), ("Brier_score", "brier")],
)
def test_an_unknown_name_gets_the_nearest(wrong, right):
    with pytest.raises(ValueError, match=f"nearest is '{right}'"):
        get_measure(wrong)


def test_a_measure_without_a_direction_cannot_select_a_model():
    with pytest.raises(ValueError, match="cannot select"):
        get_measure("calibration_slope").scorer()


@pytest.mark.parametrize("chance", [[0.1, 0.2, 0.8, 0.9], [0.3] * 4, [0.2, 0.6, 0.0, 0.7]])
def test_separated_classes_constant_scores_and_wrong_certainty_have_no_calibration_slope(chance):
    assert np.isnan(get_measure("calibration_slope")([0, 0, 1, 1], chance))


def test_many_classes_agree_with_scikit_learn():
    X, y = table(120, 3)
    y, folds = y.map({0: "mild", 1: "none", 2: "grave"}), StratifiedKFold(3)
    result = run(LogisticRegression(), X, y, folds)
    for ours, theirs in {
        "auc": "roc_auc_ovr",
        "log_loss": "neg_log_loss",
        "brier": "neg_brier_score",
    }.items():
        for scoring in theirs, get_measure(ours).scorer():
            expected = abs(cross_val_score(LogisticRegression(), X, y, cv=folds, scoring=scoring))
            assert result.scores(ours)[ours].tolist() == pytest.approx(expected)
    chances = cross_val_predict(LogisticRegression(), X, y, cv=folds, method="predict_proba")
    expected = [roc_auc_score(y[test] == "mild", chances[test, 1]) for _, test in folds.split(X, y)]
    assert pooled_roc(result, positive="mild").fold_areas.tolist() == pytest.approx(expected)
    with pytest.raises(ValueError, match="one class against the rest"):
        result.scores("average_precision")


def test_a_scorer_takes_a_named_class_against_the_rest():
    X, y = table(120, 3)
    model = LogisticRegression().fit(X, y)
    auc, f1 = (get_measure(name).scorer(1)(model, X, y) for name in ("auc", "f1"))
    assert auc == pytest.approx(roc_auc_score(y == 1, model.predict_proba(X)[:, 1]))
    assert f1 == pytest.approx(metrics.f1_score(y == 1, model.predict(X) == 1))
    with pytest.raises(ValueError, match="'other' is not in y"):
        get_measure("auc")(y, model.predict_proba(X), positive="other")


def test_the_auc_of_many_classes_takes_margins():
    X, y = table(120, 3)
    model = LinearSVC().fit(X, y)
    expected = np.mean([roc_auc_score(y == at, one) for at, one in enumerate(model.decision_function(X).T)])
    assert get_measure("auc").scorer()(model, X, y) == pytest.approx(expected)
