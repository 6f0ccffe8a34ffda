"""One final model on new rows."""

import joblib
import numpy as np
import pytest
from lightgbm import LGBMClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import mean_absolute_error, roc_auc_score

from helpers import (
    EarlyStopped,
    compare,
    confidence_interval,
    evaluate,
    evaluate_fitted,
    pooled_roc,
    summarize,
)
from tests.examples import table, trees

X, Y = table(300)
RISK = Y.map({0: "good", 1: "bad"})
MODEL = LogisticRegression().fit(X[:200], RISK[:200])
NEW = X[200:], RISK[200:]


@pytest.mark.parametrize("model", [MODEL, EarlyStopped(trees(), positive="bad").fit(X[:200], RISK[:200])])
def test_it_scores_the_model_as_it_is_and_needs_no_subset(model):
    result = evaluate_fitted(model, NEW[0].iloc[:, ::-1], NEW[1], positive="bad")
    expected = roc_auc_score(NEW[1] == "bad", model.predict_proba(NEW[0])[:, 0])
    assert set(result.predictions["subset"]) == {"test"}
    assert result.scores("auc")["auc"].item() == pooled_roc(result).area == pytest.approx(expected)
    assert confidence_interval(result, "auc")[1:] == pooled_roc(result).interval


def test_a_regressor():
    model = LinearRegression().fit(X[:200], Y[:200])
    expected = mean_absolute_error(Y[200:], model.predict(X[200:]))
    assert summarize(evaluate_fitted(model, X[200:], Y[200:]), "mae")["estimate"].item() == pytest.approx(
        expected
    )


def test_copies_within_a_group_add_no_certainty():
    rows = np.arange(100).repeat(5)
    single = evaluate_fitted(MODEL, *NEW, positive="bad")
    copied = evaluate_fitted(MODEL, NEW[0].iloc[rows], NEW[1].iloc[rows], positive="bad", groups=rows)
    assert confidence_interval(copied, "auc") == pytest.approx(confidence_interval(single, "auc"))


def test_two_final_models_can_be_compared():
    weak = LogisticRegression().fit(X[:200][["c"]], RISK[:200])
    results = {
        "full": evaluate_fitted(MODEL, *NEW, positive="bad"),
        "weak": evaluate_fitted(weak, NEW[0][["c"]], NEW[1], positive="bad"),
    }
    assert compare(results, "auc")["low"].item() > 0.1


def test_a_result_survives_saving(tmp_path):
    result = evaluate_fitted(MODEL, *NEW, positive="bad")
    joblib.dump(result, tmp_path / "result.joblib")
    assert summarize(joblib.load(tmp_path / "result.joblib"), "f1").equals(summarize(result, "f1"))


@pytest.mark.parametrize(
    ("model", "y", "cause"),
    [
        (LogisticRegression(), NEW[1], "not fitted"),
        (MODEL, Y[200:], "knows the labels 'bad' and 'good'"),
        (MODEL, NEW[1][::-1], "indexes of X and y differ"),
        (LinearRegression().fit(X, Y), NEW[1], "regressor"),
    ],
)
def test_what_cannot_be_scored_is_refused(model, y, cause):
    with pytest.raises(ValueError, match=cause):
        evaluate_fitted(model, NEW[0], y)


def test_columns_are_matched_by_name_for_a_model_that_takes_them_by_position():
    named = X.add_prefix("dose ")
    light = LGBMClassifier(n_estimators=5, scale_pos_weight=2, n_jobs=1, verbose=-1)
    kept = evaluate(light, named, RISK, [(range(200), range(200, 300))], positive="bad", keep_models=True)
    for model in kept.models[0], light.fit(named[:200], RISK[:200]):
        found = evaluate_fitted(model, named.iloc[200:, ::-1], RISK[200:], positive="bad")
        assert found.predictions["score"].tolist() == model.predict_proba(named[200:])[:, 0].tolist()
