"""Groups and copies stay whole in the splits that an estimator makes for itself."""

from functools import partial

import numpy as np
import pytest
import sklearn
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import make_pipeline as make_sampling_pipeline
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import StackingClassifier
from sklearn.feature_selection import RFECV, SequentialFeatureSelector
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    StratifiedGroupKFold,
    TimeSeriesSplit,
    TunedThresholdClassifierCV,
)
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

from helpers import EarlyStopped, bootstrap_folds, evaluate, make_folds, time_folds
from tests.examples import table, trees

X, Y = table()
RISK = Y.map({0: "good", 1: "bad"})
LOGISTIC = LogisticRegression()


class Watchful(EarlyStopped):
    """Fails if a value of the last column is among both its training and its stopping rows."""

    def fit(self, X, y, groups=None):
        tag, stop = np.asarray(X)[:, -1], super().fit(X, y, groups).stopping_rows_
        assert not set(tag[stop]) & set(np.delete(tag, stop)), "leak"
        return self


GROUPS = np.arange(90) // 3
TAGGED = X.assign(tag=np.sqrt(GROUPS))
GROUPED = make_folds(X, n_splits=3, groups=GROUPS, random_state=0)[:1]
WATCHFUL = Watchful(trees(n_estimators=4))


@pytest.mark.parametrize(
    "model",
    [
        WATCHFUL,
        make_pipeline(StandardScaler(), WATCHFUL),
        GridSearchCV(WATCHFUL, {"estimator__max_depth": [2]}, cv=GroupKFold(2)),
        make_pipeline(
            StandardScaler(), GridSearchCV(WATCHFUL, {"patience": [2]}, cv=StratifiedGroupKFold(2))
        ),
        CalibratedClassifierCV(WATCHFUL, cv=GroupKFold(2)),
        TunedThresholdClassifierCV(WATCHFUL, cv=GroupKFold(2), thresholds=5),
    ],
)
@pytest.mark.filterwarnings("ignore:.*constant")
def test_groups_reach_every_inner_split(model):
    assert len(evaluate(model, TAGGED, RISK, GROUPED, positive="bad").predictions) == 30
    with pytest.raises((ValueError, TypeError), match="The model failed"):  # Without them it goes wrong.
        evaluate(model, TAGGED, RISK, list(GROUPED), positive="bad")


def test_copies_of_a_bootstrap_row_are_one_group_for_a_search():
    search = GridSearchCV(WATCHFUL, {"patience": [2]}, cv=GroupKFold(2))
    assert len(evaluate(search, X, Y, bootstrap_folds(X, n_repeats=2, random_state=0)).scores("auc")) == 2
    with pytest.warns(UserWarning, match="copies, which the inner split of GridSearchCV"):
        evaluate(GridSearchCV(LOGISTIC, {"C": [1]}, cv=2), X, Y, bootstrap_folds(X, n_repeats=1))


@pytest.mark.parametrize(
    "model",
    [
        GridSearchCV(LOGISTIC, {"C": [1]}),
        make_pipeline(StandardScaler(), GridSearchCV(WATCHFUL, {"patience": [1]}, cv=3)),
        CalibratedClassifierCV(LOGISTIC),
        TunedThresholdClassifierCV(LOGISTIC, cv=0.3),
    ],
)
def test_an_inner_split_that_ignores_the_groups_is_refused_with_the_cure(model):
    with pytest.raises(ValueError, match=r"ignores them.*cv=GroupKFold"):
        evaluate(model, X, Y, GROUPED)


def test_estimators_that_cannot_pass_groups_on_are_reported():
    with pytest.warns(UserWarning, match="StackingClassifier takes no groups"):
        evaluate(StackingClassifier([("line", LOGISTIC)], cv=2), X, Y, GROUPED)
    hidden = GridSearchCV(Pipeline([("model", LOGISTIC)]), {"model": [WATCHFUL]}, cv=GroupKFold(2))
    with pytest.raises(ValueError, match="cannot pass the groups on to the Watchful"):
        evaluate(hidden, X, Y, GROUPED)


@pytest.mark.parametrize("selector", [RFECV, SequentialFeatureSelector])
def test_a_selector_in_a_pipeline_gets_the_groups(selector):
    model, (train, test) = make_pipeline(selector(LOGISTIC, cv=GroupKFold(2)), LOGISTIC), GROUPED[0]
    folds, inner = GROUPED, list(GroupKFold(2).split(train, groups=GROUPS[train]))
    if sklearn.__version__.startswith("1.8."):  # Its Pipeline cannot route groups to a selector.
        with pytest.raises(TypeError, match=r"cv=5, and give evaluate list\(folds\)"):
            evaluate(model, X, Y, folds)
        model, folds, inner = make_pipeline(selector(LOGISTIC, cv=5), LOGISTIC), list(folds), 5
    expected = make_pipeline(selector(LOGISTIC, cv=inner), LOGISTIC).fit(X.iloc[train], Y[train])
    found = evaluate(model, X, Y, folds).predictions["score"]
    np.testing.assert_allclose(found, expected.predict_proba(X.iloc[test])[:, 1])


@pytest.mark.parametrize(
    ("make", "inner", "folds"),
    [
        (partial(CalibratedClassifierCV, LOGISTIC, ensemble=False), GroupKFold(2), GROUPED),
        (
            partial(StackingClassifier, [("line", LOGISTIC)]),
            TimeSeriesSplit(2),
            time_folds(X, time=GROUPS, n_splits=1),
        ),
    ],
)
def test_an_inner_split_that_scikit_learn_cannot_use_is_refused_and_the_cure_works(make, inner, folds):
    with pytest.raises(ValueError, match=r"cv=5, and give evaluate list\(folds\)"):
        evaluate(make(cv=inner), X, Y, folds)
    assert evaluate(make(cv=5), X, Y, list(folds)).scores("auc")["auc"].item() > 0.8


def test_a_sampler_before_early_stopping_on_groups_is_refused_and_the_cure_works():
    with pytest.raises(ValueError, match=r"EarlyStopped\(make_pipeline\(sampler, model"):
        evaluate(make_sampling_pipeline(SMOTE(), EarlyStopped(trees())), X, Y, GROUPED)
    assert (
        len(evaluate(EarlyStopped(make_sampling_pipeline(SMOTE(), trees())), X, Y, GROUPED).predictions) == 30
    )
