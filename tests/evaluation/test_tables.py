"""Real tables and compound estimators reach the models with their meaning intact."""

import io
from datetime import date, timedelta
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
from lightgbm import LGBMClassifier
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import HistGradientBoostingClassifier, VotingClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, make_scorer
from sklearn.model_selection import (
    FixedThresholdClassifier,
    GridSearchCV,
    TunedThresholdClassifierCV,
    cross_val_predict,
)
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler

from helpers import EarlyStopped, evaluate, load_german_credit, make_folds
from tests.examples import table, trees

X, Y = table()
RISK = Y.map({0: "good", 1: "bad"})
FOLDS = make_folds(X, n_splits=3, stratify=Y, random_state=0)
GRADE = pd.Series(np.arange(90) % 3 + 3 * Y.to_numpy())  # 0 to 2 for one class, 3 to 5 for the other.
GAPS = GRADE.index == 5
F1_OF_BAD = make_scorer(f1_score, pos_label="bad")
LOGISTIC = LogisticRegression()

COLUMNS = {
    "text": GRADE.map(dict(enumerate("uvwxyz"))).mask(GAPS),
    "nullable text": GRADE.map(dict(enumerate("uvwxyz"))).astype("string").mask(GAPS),
    "mixed objects": GRADE.map(dict(enumerate([1, "one", 2.5, "two", 3, "three"]))),
    "numbers as text": (GRADE + X["c"] / 100).astype(str).mask(GAPS),
    "decimals": GRADE.map(Decimal),
    "float levels": (GRADE / 2).astype("category"),
    "interval levels": pd.cut(GRADE.mask(GAPS), 6),
    "boolean levels": ((GRADE > 2) ^ GAPS).astype("category"),
    "unused levels": GRADE.astype(pd.CategoricalDtype(range(9, -1, -1))),
    "nullable integers": GRADE.astype("Int64").mask(GAPS),
    "nullable booleans": (GRADE > 2).astype("boolean").mask(GAPS),
    "booleans with None": (GRADE > 2).astype(object).mask(GAPS, None),
    "timestamps as numbers": GRADE + 1.7e9,
    "dates": pd.to_datetime(GRADE + 1.7e9, unit="s", utc=True).mask(GAPS),
    "date objects": GRADE.map(lambda days: date(2020, 1, 1) + timedelta(days)),
    "durations": pd.to_timedelta(GRADE, unit="h"),
    "periods": pd.to_datetime(GRADE, unit="D").dt.to_period("D"),
}


@pytest.mark.parametrize("kind", COLUMNS)
@pytest.mark.parametrize("model", [trees(), EarlyStopped(trees()), make_pipeline("passthrough", trees())])
def test_xgboost_learns_from_any_ordinary_column(kind, model):
    features = pd.DataFrame({"w[kg]": X["d"], "age<30": COLUMNS[kind]})
    test = features.iloc[10:40].assign(**{"w[kg]": X["c"]}), RISK.iloc[10:40]
    result = evaluate(model, features, RISK, FOLDS[:1], positive="bad", test=test)
    for subset in "validation", "test":
        assert result.scores("accuracy", subset=subset).min().item() > 0.85
    assert result.importances.mean().idxmax() == "age<30"


@pytest.mark.parametrize("kind", ["timestamps as numbers", "dates", None])
def test_a_long_table_gives_the_results_of_a_short_one(kind, monkeypatch):
    features = X if kind is None else X.assign(when=COLUMNS[kind])
    short = evaluate(trees(), features, RISK, FOLDS, positive="bad")
    monkeypatch.setattr("helpers.evaluation.loop.SMALL_CELLS", 0)
    long = evaluate(trees(), features, RISK, FOLDS, positive="bad")
    pd.testing.assert_frame_equal(long.predictions, short.predictions, check_exact=True)
    pd.testing.assert_frame_equal(long.importances, short.importances, check_exact=True)


def test_categories_give_the_model_that_xgboost_itself_fits():
    credit = load_german_credit()[:300]
    features, y = credit.drop(columns="credit_risk"), credit["credit_risk"] == "bad"
    folds = make_folds(features, n_splits=2, random_state=0)
    expected = cross_val_predict(
        trees(enable_categorical=True), features, y, cv=folds, method="predict_proba"
    )
    for keep_models in False, True:
        found = evaluate(trees(), features, y, folds, keep_models=keep_models).predictions
        np.testing.assert_array_equal(found.sort_values("row")["score"], expected[:, 1])


@pytest.mark.parametrize("model", [trees(), HistGradientBoostingClassifier(max_iter=9, min_samples_leaf=3)])
def test_test_rows_are_read_with_the_training_levels(model):
    features = GRADE.map(dict(enumerate(["0", "1", "2", "3", "4", "5 or more"]))).to_frame("rooms")
    for test in (
        pd.DataFrame({"rooms": ["4", "0"]}),
        pd.DataFrame({"rooms": pd.Categorical(["4", "0", "new"])}),
    ):
        result = evaluate(model, features, Y, [(range(3, 90), range(3))], test=(test, [1, 0, 0][: len(test)]))
        assert result.predictions.query("subset == 'test'")["response"].tolist()[:2] == [1, 0]


@pytest.mark.parametrize(
    ("column", "cause"),
    [
        (GRADE.astype(str).mask(GAPS, "?"), r"'odd' holds numbers mixed with the text '\?'"),
        (1 / GRADE, "'odd'"),
    ],
)
def test_question_marks_and_infinities_are_named(column, cause):
    with pytest.raises(ValueError, match=cause):
        evaluate(trees(), X.assign(odd=column), Y, FOLDS)


def test_names_that_an_encoder_makes_work_and_are_shown():
    features = X.assign(savings=np.where(GRADE > 1, "< 0 DM", "more"))
    encode = make_column_transformer(
        (OneHotEncoder(sparse_output=False), ["savings"]), remainder="passthrough"
    )
    encode.set_params(verbose_feature_names_out=False).set_output(transform="pandas")
    for model in make_pipeline(encode, trees()), EarlyStopped(make_pipeline(encode, trees())):
        assert list(evaluate(model, features, Y, FOLDS).importances) == [
            "savings_< 0 DM",
            "savings_more",
            *"abcd",
        ]


class ByName(ClassifierMixin, BaseEstimator):
    """Code of a user's own, which knows their column and their labels."""

    def fit(self, X, y):
        self.classes_ = np.unique(y)
        return self

    def predict(self, X):
        return np.where(X["a"] > 0, "bad", "good")


@pytest.mark.parametrize(
    ("model", "features"),
    [
        (make_pipeline(make_column_transformer((StandardScaler(), ["a", "c"])), LOGISTIC), X),
        (
            make_pipeline(
                make_column_transformer((OneHotEncoder(), make_column_selector(dtype_include="int"))),
                LOGISTIC,
            ),
            X.assign(grade=GRADE),
        ),
        (make_pipeline(SimpleImputer(), LOGISTIC), X.assign(n=COLUMNS["nullable integers"], b=X["b"] > 0)),
        (HistGradientBoostingClassifier(max_iter=3, monotonic_cst={"c": 0}), X),
        (make_pipeline(CountVectorizer(), LOGISTIC), [f"grade g{grade}" for grade in GRADE]),
        (LOGISTIC, sparse.coo_matrix(X)),
        (LogisticRegression(class_weight={"bad": 9}), X),
        (GridSearchCV(LOGISTIC, {"class_weight": [{"bad": 9}, {"bad": 20}]}, cv=2), X),
        (DummyClassifier(strategy="constant", constant="good"), X),
        (FixedThresholdClassifier(LOGISTIC, threshold=0.1, pos_label="bad"), X),
        (TunedThresholdClassifierCV(LOGISTIC, scoring=F1_OF_BAD, cv=2, thresholds=5), X),
        (ByName(), X),
    ],
)
def test_settings_about_columns_and_labels_mean_what_they_do_in_scikit_learn(model, features):
    found = evaluate(model, features, RISK, FOLDS, positive="bad").predictions.sort_values("row")
    assert found["response"].tolist() == cross_val_predict(model, features, RISK, cv=FOLDS).tolist()


@pytest.mark.parametrize(
    "model",
    [
        GridSearchCV(trees(), {"max_depth": [1, 2]}, scoring=F1_OF_BAD, cv=2),
        GridSearchCV(Pipeline([("model", LOGISTIC)]), {"model": [trees(), LOGISTIC]}, scoring="f1", cv=2),
        TunedThresholdClassifierCV(trees(), scoring=F1_OF_BAD, cv=2, thresholds=5),
        CalibratedClassifierCV(trees(), cv=2),
        VotingClassifier([("trees", trees()), ("line", LOGISTIC)], voting="soft"),
    ],
)
def test_xgboost_takes_text_inside_other_estimators(model):
    assert evaluate(model, X, RISK, FOLDS[:1], positive="bad").scores("auc").min().item() > 0.8


def test_a_model_that_was_fitted_on_three_classes_takes_two():
    used = trees().fit(*table(90, 3))
    pd.testing.assert_frame_equal(*(evaluate(model, X, Y, FOLDS).predictions for model in (used, trees())))


@pytest.mark.parametrize(
    "wrap", [lambda model: model, EarlyStopped, lambda model: make_pipeline("passthrough", model)]
)
def test_declared_feature_types_are_kept_beside_a_column_of_categories(wrap):
    rng = np.random.default_rng(0)
    features = pd.DataFrame(
        {"code": rng.integers(20, size=400), "ward": pd.Categorical(rng.choice(["a", "b"], 400))}
    )
    y, folds = (features["code"] % 2 == 0) ^ (rng.random(400) < 0.05), make_folds(features, random_state=0)

    def auc(types):
        model = wrap(trees(max_depth=1, n_estimators=3, feature_types=types))
        return evaluate(model, features, y, folds).scores("auc")["auc"].mean()

    assert auc(["c", "c"]) > 0.9 > 0.7 > auc(None)


MEASURED = (10 * X["a"].abs()).round(1).astype(str)


@pytest.mark.parametrize(
    "column",
    [
        *(MEASURED.mask(GAPS, slip) for slip in ["n.d.", "<5", "pending", "5 mg", "1,5"]),
        MEASURED.mask(X["b"] > 0, "not measured"),
        MEASURED.str.replace(".", ","),
        (GRADE / 2).astype(str).str.replace(".", ","),
        GRADE.astype(str).mask(GAPS, "n.d."),
        MEASURED + " kg",
        "$" + MEASURED,
        MEASURED + " m2",
        MEASURED + " x10^9/L",
        "CHF " + MEASURED,
        *(
            pd.Series(pd.date_range("2020-01-01", periods=90, freq="25h").strftime(form))
            for form in ["%d/%m/%Y", "%d-%b-%Y", "%d %B %Y", "%b %d, %Y", "%Y-%m-%dT%H:%M:%SZ"]
        ),
    ],
)
@pytest.mark.parametrize("model", [trees(), EarlyStopped(make_pipeline("passthrough", trees()))])
def test_measurements_held_as_text_are_refused_and_the_cure_for_codes_works(model, column):
    with pytest.raises(ValueError, match=r"'odd' holds numbers mixed with.*astype\('category'\)"):
        evaluate(model, X.assign(odd=column), Y, FOLDS)
    assert len(evaluate(model, X.assign(odd=column.astype("category")), Y, FOLDS[:1]).predictions) == 30


@pytest.mark.parametrize(
    "levels",
    [
        ["1", "2", "3a", "3b", "4", "5"],
        ["<20", "20-39", "40-59", "60-79", "80-99", ">99"],
        ["A11", "A12", "A13", "A14", "A15", "A16"],
        ["<50", "<50", "<50", "50-69", ">=70", ">=70"],
    ],
)
def test_real_codes_are_categories(levels):
    features = X[["d"]].assign(code=GRADE.map(dict(enumerate(levels))))
    assert evaluate(trees(), features, Y, FOLDS).scores("accuracy").min().item() > 0.9


@pytest.mark.parametrize("kind", [kind for kind in COLUMNS if kind != "periods"])
@pytest.mark.parametrize("model", [trees(), make_pipeline("passthrough", EarlyStopped(trees()))])
def test_test_rows_from_a_file_are_read_as_the_training_rows_were(kind, model):
    features = pd.DataFrame({"noise": X["d"], "signal": COLUMNS[kind]})
    direct = features[:30].assign(noise=X["c"])
    from_file = pd.read_csv(io.StringIO(direct.to_csv(index=False)))
    first, second = (
        evaluate(model, features, Y, FOLDS[:1], test=(rows, Y[:30])) for rows in (direct, from_file)
    )
    pd.testing.assert_frame_equal(first.predictions, second.predictions)


ENCODED = make_pipeline(OneHotEncoder(handle_unknown="ignore"), LOGISTIC)


@pytest.mark.parametrize(
    "model",
    [trees(), ENCODED, LGBMClassifier(min_child_samples=2, min_data_per_group=1, cat_smooth=1, verbose=-1)],
)
@pytest.mark.parametrize(
    "stored", [[4, 0], [4.0, 0.0], ["4", "0"], pd.Categorical([4, 0]), pd.Categorical(["4", "0"], ["4", "0"])]
)
def test_a_level_is_the_same_level_however_the_test_table_stores_it(model, stored):
    features = GRADE.map(dict(enumerate("01234x"))).astype("category").to_frame("rooms")
    result = evaluate(model, features, Y, FOLDS[:1], test=(pd.DataFrame({"rooms": stored}), [1, 0]))
    assert result.predictions.query("subset == 'test'")["response"].tolist() == [1, 0]


def test_text_in_the_test_rows_of_a_numeric_column_is_refused():
    with pytest.raises(ValueError, match="'a' has the type float64 in the training rows"):
        evaluate(trees(), X, Y, FOLDS, test=(X[:2].assign(a=["1.5", "n.d."]), Y[:2]))


def test_polars_reaches_code_that_was_written_for_it_and_its_text_reaches_xgboost():
    features = pl.DataFrame({"noise": X["d"].to_numpy(), "grade": [f"g{grade}" for grade in GRADE]})
    y, folds = pl.Series("risk", RISK.tolist()), make_folds(features, stratify="grade", random_state=0)
    digit = FunctionTransformer(lambda rows: rows.select(pl.col("grade").str.slice(1).cast(pl.Int64)))
    for model, rows in [
        (make_pipeline(digit, LOGISTIC), features),
        (trees(), features),
        (EarlyStopped(trees()), features.cast({"grade": pl.Categorical})),
    ]:
        assert evaluate(model, rows, y, folds, positive="bad").scores("auc")["auc"].mean() > 0.95


@pytest.mark.filterwarnings("ignore:.*constant")
@pytest.mark.parametrize("keep_models", [False, True])
@pytest.mark.parametrize("dtype", [object, "category"])
@pytest.mark.parametrize("model", [trees(), EarlyStopped(trees())])
def test_ids_in_the_order_of_the_target_tell_nothing_about_unseen_rows(model, dtype, keep_models):
    ids, y = pd.DataFrame({"id": [f"P{n:03}" for n in range(100)]}, dtype=dtype), np.arange(100) >= 70
    result = evaluate(model, ids, y, make_folds(y, stratify=y, random_state=0), keep_models=keep_models)
    assert result.scores("auc")["auc"].tolist() == [0.5] * 5


@pytest.mark.parametrize("words", [["false", "true"], ["FALSE", "TRUE"]])
def test_booleans_in_the_test_rows_match_the_words_of_the_training_rows(words):
    features = Y.map(dict(enumerate(words))).mask(GAPS, "unknown").to_frame("smoker")
    result = evaluate(trees(), features, Y, FOLDS[:1], test=(pd.DataFrame({"smoker": [True, False]}), [1, 0]))
    assert result.predictions.query("subset == 'test'")["response"].tolist() == [1, 0]


def test_test_times_are_put_into_the_time_zone_of_the_training_rows():
    times = pd.DataFrame({"at": pd.date_range("2024-01-01", periods=120, freq="h", tz="America/New_York")})
    hour = FunctionTransformer(lambda rows: rows["at"].dt.hour.to_frame())
    y, later = times["at"].dt.hour.to_numpy() >= 12, times[90:].apply(lambda at: at.dt.tz_convert("UTC"))
    result = evaluate(make_pipeline(hour, trees()), times[:90], y[:90], FOLDS, test=(later, y[90:]))
    assert result.scores("accuracy", subset="test").min().item() == 1


@pytest.mark.parametrize("zones", [(None, "Asia/Tokyo"), ("Asia/Tokyo", None)])
def test_a_time_zone_in_only_one_of_the_tables_is_refused(zones):
    training, new = (pd.DataFrame({"at": pd.date_range("2024-01-01", periods=90, tz=zone)}) for zone in zones)
    with pytest.raises(ValueError, match=r"'at' has the type datetime64.*same type in both tables"):
        evaluate(trees(), training, Y, FOLDS, test=(new, Y))


@pytest.mark.parametrize("form", ["DRG {}", "{}-NYC-{}", "20{}Q1"])
def test_many_codes_that_resemble_prices_or_dates_are_categories(form):
    codes = [form.format(number, number) for number in 10 + np.arange(90) % 6 + 6 * Y]
    assert evaluate(trees(), pd.DataFrame({"code": codes}), Y, FOLDS).scores("auc").min().item() > 0.9


def test_columns_with_two_levels_of_names():
    nested = X.set_axis(pd.MultiIndex.from_product([["pulse", "pressure"], ["mean", "max"]]), axis=1)
    found, expected = (evaluate(LOGISTIC, rows, Y.rename("outcome"), FOLDS) for rows in (nested, X))
    pd.testing.assert_frame_equal(found.predictions, expected.predictions)
