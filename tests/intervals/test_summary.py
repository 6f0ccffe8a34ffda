"""The table for a report."""

import io

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, recall_score
from sklearn.model_selection import KFold, TimeSeriesSplit, train_test_split
from sklearn.svm import LinearSVC

from helpers import Measure, confidence_interval, make_folds, pooled_roc, summarize
from tests.examples import table
from tests.stored import echo_on_test, run

X, Y = table(200)
RISK = Y.map({0: "good", 1: "bad"})
FOLDS = make_folds(X, n_repeats=3, stratify=Y, random_state=0)
RESULT = run(LogisticRegression(), X, RISK, FOLDS, positive="bad", test=(X[:50] + 0.1, RISK[:50]))
SITE = pd.Series(np.repeat(["north", "south", "tiny"], [120, 79, 1]))


@pytest.mark.parametrize("subset", ["validation", "test"])
def test_the_figures_are_those_of_confidence_interval(subset):
    results = {"plain": RESULT, "keen": RESULT.at_threshold(0.2)}
    found = summarize(results, "auc", "sensitivity", "calibration_slope", subset=subset, level=0.9)
    assert list(found) == ["model", "measure", "estimate", "low", "high"] and len(found) == 6
    for model, measure, *figures in found.to_numpy():
        assert tuple(figures) == confidence_interval(results[model], measure, subset=subset, level=0.9)


def test_a_bare_result_goes_by_its_name_and_its_predictions_give_the_same():
    found = summarize(RESULT, "brier")
    assert found["model"].tolist() == ["LogisticRegression"]
    assert summarize({"LogisticRegression": RESULT.predictions}, "brier").equals(found)


def test_subgroups_are_scored_on_their_own_rows_and_a_tiny_one_keeps_its_row():
    found = summarize(RESULT, "accuracy", "auc", by=SITE).set_index(["by", "measure"])
    rows = RESULT.predictions.query("subset == 'validation'")
    expected = (rows["truth"] == rows["response"]).groupby(SITE[rows["row"]].to_numpy()).mean()
    assert found.xs("accuracy", level=1)["estimate"].tolist() == pytest.approx(expected.tolist())
    assert found["rows"].tolist() == [120, 120, 79, 79, 1, 1]
    assert found["low"].isna().tolist() == [False] * 4 + [True] * 2
    assert found.loc["tiny", "note"].all() and "only one class" in found.loc[("tiny", "auc"), "note"]


@pytest.mark.parametrize(
    "by", [np.arange(200) % 2, [0.0, 1.0] * 100, pd.Categorical([0, 1] * 100, [0, 1, 2])]
)
def test_subgroups_can_be_numbers_or_categories(by):
    assert summarize(RESULT, "brier", by=by)[["by", "rows"]].to_numpy().tolist() == [[0, 100], [1, 100]]


def test_folds_over_time_keep_their_estimate_and_say_why_it_has_no_limits():
    (row,) = summarize(run(LogisticRegression(), X, Y, TimeSeriesSplit()), "brier").itertuples()
    assert 0 < row.estimate < 0.25 and np.isnan([row.low, row.high]).all() and "time-ordered" in row.note


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"by": SITE[:150]}, "each of the 200 rows of the data, but it has 150"),
        ({"by": SITE, "subset": "test"}, "each of the 50 rows of the test data"),
        ({"by": SITE.mask(SITE == "tiny")}, "by has 1 missing value"),
        ({"by": SITE[::-1]}, "another index"),
        ({"level": 95}, "between 0 and 1"),
    ],
)
def test_bad_arguments_are_refused(options, cause):
    with pytest.raises(ValueError, match=cause):
        summarize(RESULT, "auc", **options)


@pytest.mark.parametrize("event", ["bad", "good"])
def test_a_threshold_changes_the_response_and_nothing_else(event):
    result = RESULT.with_positive(event)
    threshold = result.predictions["score"][0]
    moved = result.at_threshold(threshold).predictions
    assert ((moved["response"] == event) == (moved["score"] >= threshold)).all()
    assert moved.drop(columns="response").equals(result.predictions.drop(columns="response"))
    rows = moved.query("subset == 'validation'")
    expected = recall_score(rows["truth"], rows["response"], pos_label=event)
    assert summarize(moved, "sensitivity")["estimate"].item() == pytest.approx(expected)


@pytest.mark.parametrize(
    ("model", "y", "threshold", "cause"),
    [
        (LinearSVC(), Y, 0.2, "needs the probabilities of two classes"),
        (LogisticRegression(), table(200, 3)[1], 0.2, "two classes"),
        (LogisticRegression(), RISK, 0.2, "Say which is the event"),
        (LogisticRegression(), Y, 20, "from 0 to 1"),
    ],
)
def test_a_threshold_that_means_nothing_is_refused(model, y, threshold, cause):
    with pytest.raises(ValueError, match=cause):
        run(model, X, y, FOLDS[:1]).at_threshold(threshold)


def saved(result, **options):
    return pd.read_csv(io.StringIO(result.predictions.to_csv(index=False)), **options)


def graded(labels, positive=None):
    return run(
        LogisticRegression(), X, table(200, 3)[1].map(dict(enumerate(labels))), FOLDS, positive=positive
    )


@pytest.mark.parametrize(
    ("labels", "positive", "measures"),
    [
        (["1", "2", "3+"], "2", ["brier", "specificity", "auc"]),
        (["true", "false", "unsure"], "true", ["brier", "f1"]),
        (["01", "02", "03"], None, ["log_loss", "auc", "accuracy"]),
    ],
)
def test_labels_that_a_file_reads_as_numbers_give_the_same_table(labels, positive, measures):
    result = graded(labels, positive)
    pd.testing.assert_frame_equal(*(summarize({"m": one}, *measures) for one in (saved(result), result)))


def test_a_label_that_a_file_reads_as_missing_is_refused_and_the_cure_works():
    result = graded(["None", "Mild", "Severe"])
    with pytest.raises(ValueError, match="keep_default_na=False, na_values=''"):
        summarize(saved(result), "accuracy")
    cured = saved(result, keep_default_na=False, na_values="")
    pd.testing.assert_frame_equal(*(summarize({"m": one}, "accuracy") for one in (cured, result)))


def test_one_of_many_saved_classes_can_be_taken_against_the_rest():
    result = graded([0, 1, 2])
    frame, named = saved(result), result.with_positive(2)
    assert pooled_roc(frame, positive=2).area == pytest.approx(pooled_roc(named).area)
    pd.testing.assert_frame_equal(
        *(summarize({"m": one}, "brier") for one in (frame.assign(positive=2), named))
    )
    with pytest.raises(ValueError, match="'score_max' must be probabilities that add up to 1"):
        summarize(frame.assign(score_max=frame.filter(like="score_").max(axis=1)), "brier")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"response": lambda frame: frame["score"] > 0.3}, "compares class labels"),
        ({"response": lambda frame: frame["score"]}, "compares class labels"),
        ({"truth": lambda frame: frame["truth"].str.title()}, "positive class is 'bad', but truth has"),
    ],
)
def test_an_edited_frame_whose_labels_no_longer_match_is_refused(change, cause):
    with pytest.raises(ValueError, match=cause):
        summarize(saved(RESULT).assign(**change), "sensitivity")


@pytest.mark.parametrize(
    ("source", "subset"), [(RESULT, "test"), (saved(RESULT), "test"), (saved(RESULT), None)]
)
def test_subgroups_in_another_order_are_refused_on_test_rows_and_saved_rows_too(source, subset):
    by = pd.Series(np.arange(50 if subset else 200) % 2)
    assert len(summarize(source, "brier", subset=subset, by=by)) == 2
    with pytest.raises(ValueError, match="another order"):
        summarize(source, "brier", subset=subset, by=by.sort_values())


def test_subgroups_follow_the_shuffled_index_of_the_test_rows():
    X_train, X_test, y_train, y_test = train_test_split(X, Y, random_state=0)
    result = run(LogisticRegression(), X_train, y_train, make_folds(X_train), test=(X_test, y_test))
    assert (
        summarize(result, "brier", subset="test", by=y_test)["rows"].tolist() == np.bincount(y_test).tolist()
    )


def test_a_users_measure_that_fails_without_a_rare_class_keeps_its_estimate():
    own = Measure("own", log_loss, minimize=True, needs="probability")
    y, score = (np.arange(62) < 2).astype(int), np.linspace(0.6, 0.1, 62)
    (row,) = summarize(echo_on_test(score, y), own, subset="test").itertuples()
    assert row.estimate == pytest.approx(log_loss(y, score)) and "left out" in row.note


def test_subgroups_follow_the_index_of_the_target_if_the_features_are_an_array():
    y = Y.sample(frac=1, random_state=0)
    result = run(LogisticRegression(), X.loc[y.index].to_numpy(), y, KFold())
    assert summarize(result, "brier", by=y)["rows"].tolist() == [100, 100]


def test_a_subgroup_may_lack_the_positive_one_of_many_classes():
    y = table(200, 3)[1]
    result = run(LinearSVC(), X, y, FOLDS, positive=2)
    for source in result, saved(result):
        assert summarize(source, "specificity", by=y == 2)["estimate"].notna().tolist() == [True, False]
