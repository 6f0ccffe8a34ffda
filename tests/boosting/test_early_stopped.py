import copy
import pickle

import numpy as np
import pandas as pd
import pytest
from imblearn.over_sampling import RandomOverSampler
from imblearn.pipeline import make_pipeline as make_sampling_pipeline
from scipy import sparse
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, mean_squared_error, r2_score, roc_auc_score, zero_one_loss
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, TargetEncoder
from sklearn.utils.estimator_checks import parametrize_with_checks
from xgboost import XGBClassifier, XGBRegressor, XGBRFClassifier
from xgboost.callback import EarlyStopping, LearningRateScheduler

from helpers import EarlyStopped, Measure, bootstrap_folds, evaluate
from tests.examples import X40, Y40, table, trees

EXCEPTIONS = {"check_dtype_object": "a column of mixed objects is a category here, not an error"}


@parametrize_with_checks(
    [EarlyStopped(trees(min_child_weight=0)), EarlyStopped(XGBRegressor(n_estimators=8, n_jobs=1))],
    expected_failed_checks=lambda _: EXCEPTIONS,
)
def test_scikit_learns_estimator_checks(estimator, check):
    check(estimator)


def by_hand(model, X, y, stopping_rows, patience=10):
    """XGBoost's own early stopping on the same inner split."""
    stop = np.isin(np.arange(len(y)), stopping_rows)
    model.set_params(early_stopping_rounds=patience)
    return model.fit(X[~stop], y[~stop], eval_set=[(X[stop], y[stop])], verbose=False)


def squared_loss(truth, raw):
    return raw - truth, np.ones(len(truth))


def logistic_loss(truth, raw):
    return expit(raw) - truth, expit(raw) * (1 - expit(raw))


# A value that is not the default, for every parameter of XGBoost's constructor.
SETTINGS = {
    "base_score": [0.3],
    "booster": ["gbtree"],
    "callbacks": [[LearningRateScheduler(lambda at: 0.5 / (1 + at / 9))]],
    "colsample_bylevel": [0.5],
    "colsample_bynode": [0.5],
    "colsample_bytree": [0.5],
    "device": ["cpu"],
    "early_stopping_rounds": [4],
    "enable_categorical": [True],
    "eval_metric": ["auc", "aucpr", "error@0.3", ["auc", "error"], ["auc", log_loss]],
    "feature_types": [["q", "q", "q", "q", "c"]],
    "feature_weights": [[1, 1, 9, 9, 1]],
    "gamma": [1],
    "grow_policy": ["lossguide"],
    "importance_type": ["weight", "total_cover"],
    "interaction_constraints": [[["a", "c"], ["b"]], "[[0, 2], [1]]"],
    "learning_rate": [0.1],
    "max_bin": [8],
    "max_cat_threshold": [1],
    "max_cat_to_onehot": [9],
    "max_delta_step": [0.3],
    "max_depth": [2],
    "max_leaves": [3],
    "min_child_weight": [4],
    "missing": [0],
    "monotone_constraints": [{"a": -1}, (1, 0, -1, 0, 0)],
    "multi_strategy": ["one_output_per_tree"],
    "n_estimators": [3, None],
    "n_jobs": [2],
    "num_parallel_tree": [3],
    "objective": ["binary:logitraw", "binary:hinge", "reg:logistic", logistic_loss],
    "random_state": [3, np.random.RandomState(3)],
    "reg_alpha": [2],
    "reg_lambda": [9],
    "sampling_method": ["uniform"],
    "scale_pos_weight": [3],
    "subsample": [0.5],
    "tree_method": ["exact", "approx"],
    "validate_parameters": [False],
    "verbosity": [0],
}


def test_the_settings_cover_xgboosts_constructor():
    assert set(SETTINGS) >= set(XGBClassifier().get_params())


@pytest.mark.parametrize(
    ("kind", "n_classes", "settings"),
    [
        *((XGBClassifier, 2, {name: value}) for name, values in SETTINGS.items() for value in values),
        (XGBClassifier, 2, {"min_split_loss": 2}),  # A name that only the booster knows.
        (XGBClassifier, 3, {}),
        (XGBClassifier, 3, {"objective": "multi:softmax", "eval_metric": "merror"}),
        (XGBRegressor, 20, {"objective": "count:poisson"}),
        (XGBRegressor, 20, {"objective": "reg:quantileerror", "quantile_alpha": 0.8}),
        (XGBRegressor, 20, {"objective": squared_loss, "eval_metric": mean_squared_error}),
    ],
    ids=lambda value: ",".join(value) if isinstance(value, dict) else None,
)
def test_it_is_the_model_that_xgboost_stops_at(kind, n_classes, settings):
    X, y = table(200, n_classes)
    X["e"] = (y + np.arange(200) % 3) % 5
    settings = {"n_estimators": 60, "n_jobs": 1, "subsample": 0.8, "colsample_bylevel": 0.8} | settings
    ours = EarlyStopped(kind(**copy.deepcopy(settings)), patience=4).fit(X, y)
    theirs = by_hand(kind(**copy.deepcopy(settings)), X, y, ours.stopping_rows_, patience=4)
    assert ours.best_iteration_ == theirs.best_iteration
    for method in {"predict", "predict_proba"} & set(dir(theirs)):
        np.testing.assert_allclose(getattr(ours, method)(X), getattr(theirs, method)(X), atol=1e-7)
    best_trees = theirs.get_booster()[: theirs.best_iteration + 1]
    scores = pd.Series(best_trees.get_score(importance_type=settings.get("importance_type", "gain")))
    assert ours.feature_importances_ == pytest.approx(scores.reindex(X.columns, fill_value=0) / scores.sum())
    assert ours.estimator_.get_booster().num_boosted_rounds() == ours.best_iteration_ + 1


def test_min_delta_stops_where_xgboosts_callback_does():
    X, y = table(400)
    model = trees(n_estimators=200, learning_rate=0.1)
    ours = EarlyStopped(model, min_delta=0.02, patience=1).fit(X, y)
    assert ours.best_iteration_ < EarlyStopped(model, patience=1).fit(X, y).best_iteration_
    model.set_params(callbacks=[EarlyStopping(rounds=1, min_delta=0.02)])
    assert ours.best_iteration_ == by_hand(model, X, y, ours.stopping_rows_, patience=None).best_iteration


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"objective": "binary:logitraw"},
        {"objective": logistic_loss},
        {"objective": "multi:softmax", "num_class": 2},
    ],
)
@pytest.mark.parametrize("event", ["bad", "good"])
def test_a_measure_gets_the_labels_or_the_events_probability_under_any_objective(settings, event):
    X, y = table(300)
    y, seen = y.map({0: "good", 1: "bad"}), {}

    def spy(needs):
        def function(truth, prediction):
            seen[needs] = truth, prediction
            return 1.0

        model = EarlyStopped(
            trees(
                n_estimators=1,
                learning_rate=1,
                max_depth=1,
                eval_metric=Measure("spy", function, minimize=True, needs=needs),
                **settings,
            )
        )
        result = evaluate(model, X, y, [(range(290), range(290, 300))], positive=event, keep_models=True)
        return y[result.models[0].stopping_rows_].to_numpy()

    truth = spy("response")
    spy("probability")
    assert seen["response"][0].tolist() == truth.tolist() and (seen["response"][1] == truth).mean() > 0.7
    hit, chance = seen["probability"]
    assert hit.tolist() == (truth == event).tolist()
    assert chance.min() > 0 and chance.max() < 1 and ((chance > 0.5) == (seen["response"][1] == event)).all()


def test_a_sampler_sees_the_labels_and_never_the_stopping_rows():
    X, y = table(200)
    y = np.where(y & (X["a"] > 0.7), "bad", "good")
    sampler = RandomOverSampler(sampling_strategy={"bad": 300}, random_state=0)
    ours = EarlyStopped(make_sampling_pipeline(StandardScaler(), sampler, trees(n_estimators=50))).fit(X, y)
    stop = np.isin(np.arange(200), ours.stopping_rows_)
    scaled = StandardScaler().fit(X[~stop]).transform(X)
    rows, labels = sampler.fit_resample(scaled[~stop], y[~stop])
    theirs = trees(n_estimators=50, early_stopping_rounds=10)
    theirs.fit(rows, labels == "good", eval_set=[(scaled[stop], y[stop] == "good")], verbose=False)
    np.testing.assert_array_equal(ours.predict_proba(X), theirs.predict_proba(scaled))


def test_a_best_round_of_zero_predicts_with_one_tree():
    stop = EarlyStopped(trees()).fit(X40, Y40).stopping_rows_
    X = X40.copy()
    X[stop] = 39 - X[stop] + 0.25  # On the stopping rows every tree now does harm.
    model = EarlyStopped(trees(n_estimators=50), patience=3).fit(X, Y40)
    assert model.best_iteration_ == 0
    # One leaf of 16 rows: gradient 8, hessian 4 plus 1 of regularisation, at a rate of 0.3.
    assert model.predict_proba([[39]])[0, 1] == pytest.approx(expit(0.3 * 8 / 5))


def named(metric, name):
    def renamed(truth, prediction):
        return metric(truth, prediction)

    renamed.__name__ = name
    return renamed


@pytest.mark.parametrize(
    "metric", [r2_score, named(r2_score, "mape"), named(mean_squared_error, "precision")]
)
def test_the_name_of_a_metric_does_not_set_its_direction(metric):
    y = X40[:, 0] // 10
    model = EarlyStopped(XGBRegressor(n_estimators=8, n_jobs=1, eval_metric=metric), patience=3)
    assert model.fit(X40, y).best_iteration_ >= 3


@pytest.mark.parametrize(
    ("metric", "own"),
    [
        (roc_auc_score, "auc"),
        (named(log_loss, "auc_loss"), "logloss"),
        (Measure("loss", roc_auc_score, minimize=False, needs="probability"), "auc"),
        (Measure("auc", zero_one_loss, minimize=True), "error"),
    ],
)
def test_a_function_stops_where_xgboosts_own_metric_does(metric, own):
    X, y = table(200)
    rounds = [
        EarlyStopped(trees(n_estimators=50, eval_metric=m)).fit(X, y).best_iteration_ for m in (metric, own)
    ]
    assert rounds[0] == rounds[1] > 0


@pytest.mark.filterwarnings("ignore:.*only positive or negative")
def test_a_metric_without_a_value_is_refused():
    with pytest.raises(ValueError, match="undefined on the stopping rows"):
        EarlyStopped(trees(eval_metric="auc")).fit(X40, [1] + [0] * 39)


def test_preprocessing_is_fitted_without_the_stopping_rows_and_applied_to_them():
    X, y = table(200)
    piped = EarlyStopped(make_pipeline(StandardScaler(), trees(n_estimators=50))).fit(X + 100, y)
    scaler = StandardScaler().fit((X + 100).drop(piped.stopping_rows_))
    assert piped.preprocessing_[0].mean_ == pytest.approx(scaler.mean_)
    theirs = by_hand(trees(n_estimators=50), scaler.transform(X + 100), y, piped.stopping_rows_)
    assert piped.best_iteration_ == theirs.best_iteration > 0


def test_an_earlier_fit_leaves_nothing_behind():
    used = trees(n_estimators=50).fit(*table(90, 3))
    expected = EarlyStopped(trees(n_estimators=50)).fit(X40, Y40).predict_proba(X40)
    model = EarlyStopped(used)
    for _ in range(2):
        np.testing.assert_array_equal(model.fit(X40, Y40).predict_proba(X40), expected)
    assert (model.estimator_.n_classes_, used.predict_proba(table()[0]).shape[1]) == (2, 3)


@pytest.mark.parametrize("fraction", [0.1, 0.2, 0.6])
def test_the_inner_split_keeps_groups_whole_and_class_shares(fraction):
    rng = np.random.default_rng(0)
    groups = rng.integers(80, size=400)
    y = groups % 4 == 0
    model = EarlyStopped(trees(), fraction=fraction).fit(rng.normal(size=(400, 2)), y, groups=groups)
    stop = np.isin(np.arange(400), model.stopping_rows_)
    assert not set(groups[stop]) & set(groups[~stop])
    assert (stop.mean(), y[stop].mean()) == pytest.approx((fraction, y.mean()), abs=0.03)


@pytest.mark.parametrize("groups", [None, np.arange(40) // 2])
def test_a_class_of_one_row_stays_in_training(groups):
    y = np.append(Y40[:-1], 2)
    assert 39 not in EarlyStopped(trees(), fraction=0.7).fit(X40, y, groups=groups).stopping_rows_


@pytest.mark.parametrize("form", [np.asarray, pd.DataFrame])
def test_copies_of_a_bootstrap_row_stay_on_one_side(form):
    X, y = table(200)
    drawn, _ = bootstrap_folds(X, random_state=0)[0]
    stop = EarlyStopped(trees()).fit(form(X.iloc[drawn]), y.iloc[drawn]).stopping_rows_
    assert not set(drawn[stop]) & set(np.delete(drawn, stop))


@pytest.mark.filterwarnings("ignore:The training rows hold copies")
def test_a_step_that_could_take_groups_but_does_not_works_under_the_bootstrap():
    levels = pd.DataFrame({"level": ["u"] * 20 + ["v", "w"] * 10})
    model = EarlyStopped(make_pipeline(TargetEncoder(), trees()))
    result = evaluate(model, levels, Y40, bootstrap_folds(levels, n_repeats=2, random_state=0))
    assert result.scores("auc")["auc"].tolist() == [1, 1]


def test_text_labels_text_columns_and_new_levels_survive_pickling():
    X = pd.DataFrame({"age<30": ["u", "v"] * 20, "w[kg]": X40[:, 0]})
    model = pickle.loads(pickle.dumps(EarlyStopped(trees()).fit(X, ["ill", "well"] * 20)))
    new = pd.DataFrame({"age<30": pd.Categorical(["v", "u", "w"]), "w[kg]": 1.0})
    assert model.predict(new)[:2].tolist() == ["well", "ill"]
    with pytest.raises(ValueError, match="feature names"):
        model.predict(new.iloc[:, ::-1])


def test_sparse_rows_work():
    assert (
        EarlyStopped(trees()).fit(sparse.coo_array(X40 + 1), Y40).score(sparse.csr_array(X40 + 1), Y40) > 0.9
    )


@pytest.mark.parametrize(
    ("model", "groups", "error", "cause"),
    [
        (EarlyStopped(LogisticRegression()), None, TypeError, "needs XGBoost"),
        (EarlyStopped(trees(), patience=0), None, ValueError, "patience"),
        (EarlyStopped(trees(), fraction=20), None, ValueError, "between 0 and 1"),
        (EarlyStopped(trees(booster="gblinear")), None, ValueError, "later rounds change"),
        (
            EarlyStopped(trees(booster="dart", rate_drop=0.3)),
            None,
            ValueError,
            "cannot return to the best round",
        ),
        (EarlyStopped(trees(callbacks=[EarlyStopping(rounds=3)])), None, ValueError, "min_delta="),
        (EarlyStopped(trees(early_stopping_rounds=50)), None, ValueError, "patience="),
        (EarlyStopped(XGBRFClassifier()), None, TypeError, "methods of XGBRFClassifier"),
        (EarlyStopped(trees()), Y40, ValueError, "two groups of one class"),
    ],
)
def test_what_cannot_be_stopped_is_refused(model, groups, error, cause):
    with pytest.raises(error, match=cause):
        model.fit(X40, Y40, groups=groups)
