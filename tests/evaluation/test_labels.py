"""An estimator means what it means in scikit-learn, and settings about the event act on the event."""

from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pytest
from imblearn.metrics import sensitivity_score
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import make_pipeline as make_sampling_pipeline
from lightgbm import LGBMClassifier
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import (
    BaggingClassifier,
    HistGradientBoostingClassifier,
    StackingClassifier,
    VotingClassifier,
)
from sklearn.feature_selection import RFE, RFECV, SelectFromModel, SequentialFeatureSelector
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, fbeta_score, make_scorer
from sklearn.model_selection import (
    FixedThresholdClassifier,
    GridSearchCV,
    TunedThresholdClassifierCV,
    cross_val_predict,
)
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, NearestCentroid
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, MaxAbsScaler, TargetEncoder
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier
from xgboost import XGBClassifier

from helpers import EarlyStopped, Measure, evaluate, make_folds
from helpers.measures import get_measure
from tests.examples import table, trees

X, GRADE = table(120, 4)
EVENT = (GRADE == 3).to_numpy()
RISK = np.where(EVENT, "bad", "good")
FOLDS = list(make_folds(X, n_splits=2, stratify=GRADE, random_state=0))
LOGISTIC = LogisticRegression()
WEIGHTS = {"scale_pos_weight": [0.05, 1, 20]}
SELECTOR = SequentialFeatureSelector(
    GaussianNB(), n_features_to_select=1, direction="backward", scoring="recall", cv=2
)


def light(**settings):
    return LGBMClassifier(n_estimators=5, min_child_samples=3, n_jobs=1, verbose=-1, **settings)


# With `positive`, these must predict as they do on `y == positive`. Without, as on the sorted codes.
ON_CODES = {
    "xgboost": trees(subsample=0.6),
    "xgboost, weighted": trees(scale_pos_weight=5, monotone_constraints=(1, 0, 0, 0)),
    "xgboost, stopped": EarlyStopped(trees(scale_pos_weight=5)),
    "xgboost, piped": make_pipeline(MaxAbsScaler(), trees(scale_pos_weight=5)),
    "xgboost, after SMOTE": make_sampling_pipeline(SMOTE(k_neighbors=2, random_state=0), trees()),
    "xgboost, searched": GridSearchCV(trees(), WEIGHTS, scoring="balanced_accuracy", cv=2),
}
# With `positive`, as on `y == positive`. Without, as on `y`.
ABOUT_THE_EVENT = {
    "lightgbm, weighted": light(scale_pos_weight=5),
    "lightgbm, monotone": light(monotone_constraints=[1, 0, 0, 0]),
    "lightgbm, searched on f1": GridSearchCV(light(), WEIGHTS, scoring="f1", cv=2),
    "lightgbm, after SMOTE": make_sampling_pipeline(
        SMOTE(k_neighbors=2, random_state=0), light(scale_pos_weight=5)
    ),
    "tree, monotone": DecisionTreeClassifier(monotonic_cst=[1, 0, 0, 0], random_state=0),
    "fixed threshold": FixedThresholdClassifier(LOGISTIC, threshold=0.1),
    "threshold tuned on f1": TunedThresholdClassifierCV(LOGISTIC, scoring="f1", cv=2, thresholds=9),
}
# Always as on `y`.
AS_THEY_ARE = {
    "logistic": make_pipeline(MaxAbsScaler(), LOGISTIC),
    "tied votes": KNeighborsClassifier(4),
    "margins": LinearSVC(random_state=0),
    "lightgbm": light(),
    "calibrated": CalibratedClassifierCV(LinearSVC(random_state=0), cv=2),
    "searched": GridSearchCV(KNeighborsClassifier(), {"n_neighbors": [1, 2, 7]}, cv=2),
}
MODELS = ON_CODES | ABOUT_THE_EVENT | AS_THEY_ARE
LABELS = {
    "0/1": (EVENT.astype(int), 1),
    "0/1, event 0": (1 - EVENT, 0),
    "boolean": (EVENT, True),
    "text, event first": (RISK, "bad"),
    "text, event last": (np.where(EVENT, "yes", "no"), "yes"),
    "1/2": (1 + EVENT, 2),
    "1/2, event 1": (2 - EVENT, 1),
    "grades": (GRADE.to_numpy() + 1, 4),
}
TABLES = {
    "pandas": X,
    "polars": pl.DataFrame(X.to_dict("list")),
    "numpy": X.to_numpy(),
    "sparse": sparse.csr_matrix(X),
}


def responses(model, y, features=X, **options):
    return evaluate(model, features, y, FOLDS, **options).predictions.sort_values("row")["response"].tolist()


def as_on_the_event(model, features=X):
    return np.where(cross_val_predict(model, features, EVENT.astype(int), cv=FOLDS), "bad", "good").tolist()


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("labels", LABELS)
@pytest.mark.parametrize("name", MODELS)
def test_evaluate_predicts_what_cross_val_predict_does(name, labels):
    model, (y, event) = clone(MODELS[name]), LABELS[labels]
    if isinstance(model, GridSearchCV):
        model.set_params(error_score="raise")
    for positive in None, event:
        # Each model meets every kind of table, with and without `positive`, as the labels go round.
        features = list(TABLES.values())[(list(LABELS).index(labels) + (positive is None)) % 4]
        order, codes = np.unique(y, return_inverse=True)
        if positive is not None and len(order) == 2 and name not in AS_THEY_ARE:
            order, codes = sorted(order, key=lambda label: label == event), (y == event).astype(int)
        elif name not in ON_CODES:
            order, codes = None, y
        # Left to itself, XGBoost needs pyarrow for polars, and crashes on the sparse rows of SMOTE.
        theirs = X if isinstance(features, pl.DataFrame) or name == "xgboost, after SMOTE" else features
        try:
            expected = cross_val_predict(model, theirs, codes, cv=FOLDS)
        except ValueError as refusal:
            with pytest.raises(ValueError) as ours:
                evaluate(model, features, y, FOLDS, positive=positive)
            assert str(refusal).split(":")[0][:30] in str(ours.value)
            continue
        found = evaluate(model, features, y, FOLDS, positive=positive).predictions.sort_values("row")
        assert (
            found["response"].tolist() == (expected if order is None else np.take(order, expected)).tolist()
        )
        if positive is not None and hasattr(model, "predict_proba"):
            chances = cross_val_predict(model, theirs, codes, cv=FOLDS, method="predict_proba")
            column = list(np.unique(y) if order is None else order).index(event)
            np.testing.assert_allclose(found["score"], chances[:, column], atol=1e-9)


class Cautious(ClassifierMixin, BaseEstimator):
    """A user's own classifier, with a threshold for the second class."""

    def __init__(self, threshold=0.1):
        self.threshold = threshold

    def fit(self, X, y):
        self.model_, self.classes_ = LogisticRegression().fit(X, y), np.unique(y)
        return self

    def predict(self, X):
        return self.classes_[(self.model_.predict_proba(X)[:, 1] >= self.threshold).astype(int)]


class Secretive(Cautious):
    """Keeps its settings out of sight, as CatBoost does."""

    def __init__(self, **settings):
        self.settings = settings

    def get_params(self, deep=True):
        return self.settings

    threshold = property(lambda self: 1 / (1 + self.settings["scale_pos_weight"]))


@pytest.mark.parametrize(
    "model",
    [
        Cautious(),
        Secretive(scale_pos_weight=9),
        GridSearchCV(NearestCentroid(), {"shrink_threshold": [0.1]}, scoring="f1", cv=2),
        HistGradientBoostingClassifier(max_iter=9, min_samples_leaf=3, monotonic_cst={"a": 1}),
        VotingClassifier(
            [("light", light(scale_pos_weight=20)), ("trees", trees(scale_pos_weight=20))], voting="soft"
        ),
        VotingClassifier([("stopped", EarlyStopped(trees(scale_pos_weight=20)))]),
        BaggingClassifier(trees(scale_pos_weight=20), n_estimators=3, random_state=0),
        RFE(trees(scale_pos_weight=20), n_features_to_select=2),
        GridSearchCV(light(), WEIGHTS, scoring=make_scorer(fbeta_score, beta=3), cv=2),
        GridSearchCV(light(), WEIGHTS, scoring=get_measure("sensitivity").scorer(), cv=2),
        GridSearchCV(light(), WEIGHTS, scoring={"r": "recall", "a": "accuracy"}, refit="r", cv=2),
        GridSearchCV(FixedThresholdClassifier(LOGISTIC), {"threshold": [0.1, 0.2]}, cv=2),
        FixedThresholdClassifier(LinearSVC(), threshold=-0.8),
        make_pipeline(SELECTOR, GaussianNB()),
        make_pipeline(RFECV(LOGISTIC, scoring="f1", cv=2), LOGISTIC),
        EarlyStopped(make_pipeline(SELECTOR, trees())),
        EarlyStopped(make_pipeline(SelectFromModel(trees()), trees(scale_pos_weight=20))),
        StackingClassifier([("line", LOGISTIC)], final_estimator=trees(monotone_constraints=(1,)), cv=2),
    ],
    ids=lambda model: type(model).__name__,
)
def test_settings_about_the_event_act_on_it_wherever_they_stand(model):
    assert responses(model, RISK, positive="bad") == as_on_the_event(model)


@pytest.mark.parametrize("metric", [partial(fbeta_score, beta=2), sensitivity_score])
def test_a_scorer_for_the_label_one_scores_the_event_when_the_other_class_is_called_one(metric):
    search = GridSearchCV(KNeighborsClassifier(), {"n_neighbors": [1, 29]}, scoring=make_scorer(metric), cv=2)
    assert (
        responses(search, 1 + EVENT, positive=2)
        == (1 + cross_val_predict(search, X, EVENT, cv=FOLDS)).tolist()
    )


@pytest.mark.parametrize(
    "wrap",
    [
        partial(FixedThresholdClassifier, threshold=0.2),
        partial(GridSearchCV, param_grid={"patience": [1, 3]}, scoring="f1", cv=2),
        lambda model: VotingClassifier([("stopped", model)]),
    ],
)
def test_early_stopping_that_names_the_event_works_inside_other_estimators(wrap):
    named, plain = (wrap(EarlyStopped(trees(scale_pos_weight=5), positive=label)) for label in ("bad", None))
    assert responses(named, RISK, positive="bad") == as_on_the_event(plain)


@pytest.mark.parametrize("model", [trees(), light()])
def test_a_scorer_that_names_the_event_can_tune_its_weight(model):
    def cost(truth, guess):
        return np.where(pd.Series(truth).isin(["bad", 1]), 9, 1) @ (truth != guess)

    for named, coded in [
        (make_scorer(f1_score, pos_label="bad"), "f1"),
        (Measure("cost", cost, minimize=True).scorer(), make_scorer(cost, greater_is_better=False)),
    ]:
        found = responses(GridSearchCV(model, WEIGHTS, scoring=named, cv=2), RISK, positive="bad")
        assert found == as_on_the_event(GridSearchCV(model, WEIGHTS, scoring=coded, cv=2))


def test_a_monotone_constraint_and_a_target_encoder_are_about_the_same_class():
    model = make_pipeline(FunctionTransformer(np.round), TargetEncoder(), trees(monotone_constraints=(1,)))
    assert evaluate(model, X[["a"]], RISK, FOLDS, positive="bad").scores("auc").min().item() > 0.7


class Holder(ClassifierMixin, BaseEstimator):
    """A user's own wrapper. Nothing shows what labels it hands on."""

    def __init__(self, estimator):
        self.estimator = estimator

    def fit(self, X, y):
        self.model_, self.classes_ = clone(self.estimator).fit(X, y), np.unique(y)
        return self

    def predict(self, X):
        return self.model_.predict(X)


@pytest.mark.parametrize(
    "make",
    [
        lambda bad: FixedThresholdClassifier(LogisticRegression(class_weight={bad: 1}), threshold=0.1),
        lambda bad: light(scale_pos_weight=5, class_weight={bad: 2}),
        lambda bad: GridSearchCV(LOGISTIC, {"class_weight": [{bad: 9}]}, scoring="f1", cv=2),
        lambda bad: Holder(trees(scale_pos_weight=5)),
    ],
)
def test_where_a_label_and_the_event_cannot_both_hold_the_cure_works(make):
    with pytest.raises(ValueError, match="Evaluate on y == 'bad'"):
        evaluate(make("bad"), X, RISK, FOLDS, positive="bad")
    assert responses(make(True), RISK == "bad") == cross_val_predict(make(True), X, EVENT, cv=FOLDS).tolist()


def test_both_hold_when_the_event_is_the_second_label():
    model, y = light(scale_pos_weight=5, class_weight={"yes": 2}), np.where(EVENT, "yes", "no")
    assert responses(model, y, positive="yes") == cross_val_predict(model, X, y, cv=FOLDS).tolist()


def test_xgboost_takes_text_inside_a_users_own_wrapper():
    assert responses(Holder(trees()), RISK) == responses(trees(), RISK)


@pytest.mark.parametrize("first_rows", [["yes", "no"], ["no", "yes"]])
def test_the_order_of_the_rows_never_decides_which_class_rises(first_rows):
    rising = np.linspace(0, 1, 200)
    y = np.array([*first_rows, *np.where(rising[2:] > 0.5, "yes", "no")])
    result = evaluate(trees(monotone_constraints=(1,)), rising[:, None], y, make_folds(y, random_state=0))
    assert result.scores("accuracy").min().item() > 0.9


def test_a_search_scores_ordered_grades_as_numbers():
    search = GridSearchCV(
        KNeighborsClassifier(), {"n_neighbors": [1, 5, 9]}, scoring="neg_mean_absolute_error", cv=2
    )
    y = GRADE.map({0: 1, 1: 2, 2: 5, 3: 9})
    for kept, (train, _) in zip(evaluate(search, X, y, FOLDS, keep_models=True).models, FOLDS, strict=True):
        assert kept.best_score_ == clone(search).fit(X.iloc[train], y.iloc[train]).best_score_


def test_two_classes_under_a_multiclass_objective():
    model = trees(objective="multi:softprob", num_class=2)
    chances = cross_val_predict(model, X, EVENT.astype(int), cv=FOLDS, method="predict_proba")[:, 1]
    found = evaluate(model, X, RISK, FOLDS, positive="bad").predictions.sort_values("row")
    np.testing.assert_array_equal(found["score"], chances)
    assert found["response"].tolist() == np.where(chances > 0.5, "bad", "good").tolist()


def kept(model, y, **options):
    return evaluate(model, X, y, FOLDS, keep_models=True, **options).models[0]


def test_a_kept_model_is_the_users_own_wherever_nothing_was_recoded():
    train = FOLDS[0][0]
    np.testing.assert_allclose(
        kept(GaussianNB(), RISK, positive="bad").theta_, X.iloc[train].groupby(RISK[train]).mean()
    )
    assert type(kept(EarlyStopped(trees()), RISK, positive="bad")) is EarlyStopped
    assert type(kept(make_pipeline(MaxAbsScaler(), trees()), EVENT)[-1]) is XGBClassifier
    assert type(kept(GridSearchCV(trees(), WEIGHTS, cv=2), EVENT).best_estimator_) is XGBClassifier


def test_a_recoded_model_shows_its_codes_and_imitates_no_attribute():
    model = kept(trees(), RISK, positive="bad")
    assert (model.order_.tolist(), type(model.estimator)) == (["good", "bad"], XGBClassifier)
    assert not hasattr(model, "intercept_")


def test_naming_the_event_afterwards_keeps_its_tiny_probabilities():
    copies = pd.DataFrame(X[["a"]].to_numpy() + np.random.default_rng(0).normal(0, 0.01, (120, 100)))
    before = evaluate(GaussianNB(), copies, RISK, FOLDS, positive="bad")
    after = evaluate(GaussianNB(), copies, RISK, FOLDS).with_positive("bad")
    assert 0 < after.predictions["score"].median() < 1e-16
    pd.testing.assert_frame_equal(after.predictions, before.predictions, check_exact=True)


def test_a_users_scorer_gets_the_labels_whatever_it_is_called():
    def recall_score(truth, guess):
        return np.mean(guess[truth == "bad"] == "bad")

    scorer = make_scorer(recall_score)
    search = GridSearchCV(KNeighborsClassifier(), {"n_neighbors": [29, 1]}, scoring=scorer, cv=2)
    assert responses(search, RISK, positive="bad") == cross_val_predict(search, X, RISK, cv=FOLDS).tolist()
