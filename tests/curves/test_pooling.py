import io
import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.calibration import calibration_curve
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score, precision_recall_curve, roc_auc_score, roc_curve
from sklearn.model_selection import ShuffleSplit, TimeSeriesSplit
from sklearn.svm import LinearSVC

from helpers import (
    bootstrap_folds,
    confidence_interval,
    make_folds,
    pooled_calibration,
    pooled_net_benefit,
    pooled_pr,
    pooled_roc,
)
from tests.stored import CLEVELAND_MODELS, cleveland, echo, echo_on_test, frame_of, reference, run

STAIRS = frame_of(([1, 0, 1, 0], [0.9, 0.8, 0.7, 0.6]))
both_kinds = pytest.mark.parametrize("pool", [pooled_roc, pooled_pr])


@pytest.fixture(scope="module")
def result():
    rng = np.random.default_rng(0)
    y = np.arange(160) % 2
    X = rng.normal(size=(160, 3)) + 0.6 * y[:, None]
    folds = make_folds(X[:100], n_repeats=6, stratify=y[:100], random_state=0)
    return run(LogisticRegression(), X[:100], y[:100], folds, test=(X[100:], y[100:]), score_train=True)


@pytest.mark.parametrize("model", CLEVELAND_MODELS)
def test_areas_agree_with_cvauc_and_precrec(model):
    curve, cvauc = pooled_roc(cleveland(model)), reference("cvauc.json")["cleveland"][model]
    precrec = reference("precrec_auc.json")["models"][model]["roc_auc"]
    assert curve.fold_areas.tolist() == pytest.approx(cvauc["fold_auc"], abs=1e-12)
    assert curve.area == pytest.approx(cvauc["cvAUC"], abs=1e-12) == precrec["mean"]


def test_repeats_are_kept_apart_as_in_cvauc():
    curve = pooled_roc(reference("cleveland_oof_repeated.csv").rename(columns={"xgboost": "score"}))
    assert curve.fold_areas.tolist() == pytest.approx(
        reference("cvauc.json")["cleveland_repeated"]["fold_auc"]
    )


@pytest.mark.parametrize("model", CLEVELAND_MODELS)
def test_the_mean_curve_and_its_sd_agree_with_precrec(model):
    theirs = (
        reference("precrec_average_curves.csv")
        .query("model == @model and curve == 'ROC'")
        .groupby("x")
        .last()
    )
    ours = pooled_roc(cleveland(model)).table
    np.testing.assert_allclose(ours[["fpr", "mean"]], theirs["y"].reset_index(), atol=1e-9)
    sd = (theirs["y"] - theirs["ymin"]) * np.sqrt(5) / 1.959963984540054
    np.testing.assert_allclose(ours["lower"], np.maximum(theirs["y"] - 2 * sd, 0), atol=1e-9)
    np.testing.assert_allclose(ours["upper"], np.minimum(theirs["y"] + 2 * sd, 1), atol=1e-9)


@pytest.mark.parametrize("model", CLEVELAND_MODELS)
def test_a_folds_own_points_agree_with_proc(model):
    theirs = reference("proc_cleveland_curves.csv").query("model == @model")[::-1]
    ours = pooled_roc(cleveland(model).assign(fold=1)).curves
    np.testing.assert_allclose(ours["tpr"], theirs["sensitivity"], atol=1e-12)
    np.testing.assert_allclose(1 - ours["fpr"], theirs["specificity"], atol=1e-12)


rows = st.lists(st.tuples(st.booleans(), st.integers(-4, 4) | st.floats(-4, 4, width=16)), max_size=12)
folds = st.tuples(rows, st.integers(-4, 4), st.integers(-4, 4)).map(
    lambda drawn: tuple(zip(*drawn[0], (True, drawn[1]), (False, drawn[2]), strict=True))
)


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(st.lists(folds, min_size=1, max_size=4), st.integers(2, 30))
def test_pooling_equals_a_loop_over_scikit_learns_curves(folds, points):
    shuffled, grid = frame_of(*folds).sample(frac=1, random_state=0), np.arange(points) / (points - 1)
    roc, pr = pooled_roc(shuffled, points=points), pooled_pr(shuffled, points=points)
    assert roc.fold_areas.tolist() == pytest.approx([roc_auc_score(*fold) for fold in folds])
    assert pr.fold_areas.tolist() == pytest.approx([average_precision_score(*fold) for fold in folds])
    heights = [np.interp(grid, *roc_curve(*fold)[:2]) for fold in folds]
    np.testing.assert_allclose(roc.table["mean"], np.mean(heights, axis=0), atol=1e-12)
    steps = [
        [precision[(recall >= level) & (recall > 0)][-1] for level in grid]
        for precision, recall, _ in (precision_recall_curve(*fold) for fold in folds)
    ]
    np.testing.assert_allclose(pr.table["mean"], np.mean(steps, axis=0), atol=1e-12)
    assert roc.table["mean"].is_monotonic_increasing
    for table in roc.table, pr.table:
        assert table.eval("0 <= lower <= mean <= upper <= 1").all()


def test_roc_takes_the_top_of_each_step_and_reports_the_exact_area():
    curve = pooled_roc(STAIRS, points=5)
    assert (curve.table["mean"].tolist(), curve.area) == ([0.5, 0.5, 1, 1, 1], 0.75)
    perfect = pooled_roc(frame_of(([0, 0, 1, 1], [0.1, 0.2, 0.8, 0.9])))
    assert (perfect.table["mean"][0], perfect.area) == (1, 1)


def test_a_grid_point_on_a_step_is_not_lost_to_rounding():
    curve = pooled_roc(frame_of(([1, 0, 0, 0, 0, 0, 1, 0], np.arange(8, 0, -1))), points=7)
    assert curve.table["mean"][5] == 1


def test_constant_scores_give_the_diagonal_and_the_prevalence():
    constant = frame_of(([1] + [0] * 9, [0.5] * 10))
    roc, pr = pooled_roc(constant), pooled_pr(constant)
    np.testing.assert_allclose(roc.table["mean"], roc.table["fpr"], atol=1e-12)
    assert (roc.area, pr.area, pr.prevalence, set(pr.table["mean"])) == (0.5, 0.1, 0.1, {0.1})


def test_pr_is_read_as_steps():
    curve = pooled_pr(STAIRS, points=5)
    assert curve.table["mean"].tolist() == pytest.approx([1, 1, 1, 2 / 3, 2 / 3])
    assert curve.area == pytest.approx(5 / 6)


def test_scores_of_different_folds_are_never_mixed():
    assert pooled_roc(frame_of(([0, 1], [0.1, 0.2]), ([0, 1], [0.7, 0.8]))).area == 1


def test_every_one_of_500_folds_counts():
    number = np.arange(500).repeat(2)
    frame = pd.DataFrame({"repeat": number // 5, "fold": number % 5, "truth": [0, 1] * 500})
    curve = pooled_roc(frame.assign(score=np.where(number < 100, frame["truth"], -frame["truth"])))
    assert (curve.n_folds, curve.area, curve.table["mean"][50]) == (500, 0.2, 0.2)


@both_kinds
@pytest.mark.parametrize("dtype", [None, "category", "object"])
@pytest.mark.parametrize(
    ("event", "other", "positive"),
    [
        ("bad", "good", "bad"),
        (1, 2, 1),
        (2, 1, 2),
        (0, 1, 0),
        (1, -1, 1),
        (True, False, None),
        (1.0, 0.0, None),
    ],
)
def test_the_spelling_of_the_labels_changes_nothing(pool, dtype, event, other, positive):
    truth = pd.Series([event, event, other, other], dtype=dtype)
    assert pool(frame_of((truth, [0.9, 0.8, 0.3, 0.1])), positive=positive).area == 1


def test_nullable_columns_and_named_folds_work():
    frame = cleveland("knn")
    renamed = frame.assign(
        fold="Fold" + frame["fold"].astype(str), truth=frame["truth"] == 1
    ).convert_dtypes()
    pd.testing.assert_frame_equal(pooled_roc(renamed).table, pooled_roc(frame).table)


def test_an_evaluation_can_be_pooled_for_either_class():
    y, chance_of_good = np.array(["bad", "good"] * 10), np.tile([0.2, 0.7, 0.3, 0.6], 5)
    folds = make_folds(y, n_splits=2, stratify=y, random_state=0)
    unnamed, named = echo(chance_of_good, y, folds), echo(chance_of_good, y, folds, positive="good")
    with pytest.raises(ValueError, match="'bad' and 'good'"):
        pooled_roc(unnamed)
    assert pooled_roc(named).area == 1
    for source in unnamed, named:
        curve = pooled_pr(source, positive="bad")
        assert (curve.area, curve.curves["threshold"][0]) == (1, pytest.approx(0.8))


@both_kinds
@pytest.mark.parametrize("position", [0, 1, 2])
@pytest.mark.parametrize("label", [0, 1])
def test_one_class_folds_are_left_out_and_counted(pool, position, label):
    folds = [([0, 1], [0.1, 0.9])] * 2
    folds.insert(position, ([label] * 3, [0.2, 0.5, 0.7]))
    with pytest.warns(UserWarning, match="2 of 3 folds"):
        curve = pool(frame_of(*folds))
    assert (curve.area, curve.n_folds, curve.n_left_out, set(curve.table["mean"])) == (1, 2, 1, {1})
    assert "2 of 3 folds" in repr(curve)
    assert position + 1 not in set(curve.curves["fold"])


@both_kinds
def test_thresholds_are_finite_and_give_their_points(pool):
    points = pool(frame_of(([1, 0], [0.2, 0.6]))).curves
    json.dumps(points.to_dict("list"), allow_nan=False)
    assert points["tpr" if pool is pooled_roc else "recall"].tolist() == (points["threshold"] <= 0.2).tolist()


@both_kinds
@pytest.mark.parametrize(
    ("source", "options", "error", "message"),
    [
        (frame_of(([0], [0.1]), ([1], [0.9])), {}, ValueError, "one class, as under leave-one-out"),
        (frame_of(([0, 0], [0.1, 0.9])), {}, ValueError, "one class"),
        (STAIRS.assign(truth=list("abab")), {}, ValueError, "'a' and 'b'"),
        (STAIRS.assign(truth=list("abab")), {"positive": "A"}, ValueError, "'A' is not in"),
        (STAIRS.assign(truth=[1, 2, 1, 2]), {}, ValueError, "1 and 2"),
        (STAIRS.assign(truth=[0, 1, 2, 1]), {"positive": 1}, ValueError, "two labels"),
        (STAIRS.assign(truth=[0, 1, None, 1]), {}, ValueError, "'truth' has 1 missing"),
        (STAIRS.assign(fold=[1, 1, None, 1]), {}, ValueError, "'fold' has 1 missing"),
        (STAIRS.assign(score=[0, 1, None, 1]), {}, ValueError, "'score' has 1 missing"),
        (STAIRS.assign(score=[0, 1, np.inf, 1]), {}, ValueError, "1 infinite"),
        (STAIRS.assign(score="0,5"), {}, ValueError, "must hold numbers"),
        (STAIRS.drop(columns="score"), {}, ValueError, "column 'score'"),
        (STAIRS.assign(row=[0, 1, 0, 1]), {}, ValueError, "twice in one fold"),
        (STAIRS[:0], {}, ValueError, "no rows"),
        (STAIRS.assign(subset="validation"), {"subset": "test"}, ValueError, "no 'test' predictions"),
        (STAIRS, {"subset": "valid"}, ValueError, "subset must be"),
        (STAIRS, {"band": "sd"}, ValueError, "band must be"),
        (STAIRS, {"band": "confidence"}, ValueError, "no confidence band"),
        (STAIRS, {"points": 1}, ValueError, "at least 2"),
        (STAIRS, {"points": 10**9}, ValueError, "at most"),
        (STAIRS, {"points": 10.5}, TypeError, "whole number"),
        ([0.1, 0.9], {}, TypeError, "DataFrame"),
    ],
)
def test_bad_input_is_refused_with_its_cause(pool, source, options, error, message):
    with pytest.raises(error, match=message):
        pool(source, **options)


@pytest.mark.parametrize(("pool", "measure"), [(pooled_roc, "auc"), (pooled_pr, "average_precision")])
@pytest.mark.parametrize("subset", ["validation", "test"])
def test_the_interval_is_that_of_confidence_interval(result, pool, measure, subset):
    curve = pool(result, subset=subset)
    assert (curve.area, *curve.interval) == pytest.approx(confidence_interval(result, measure, subset=subset))
    assert pool(result.predictions, subset=subset).interval == curve.interval


def test_there_is_no_interval_where_none_would_be_honest(result):
    y = np.arange(40) % 2
    bootstrapped = echo(np.linspace(0, 1, 40), y, bootstrap_folds(y, n_repeats=5, stratify=y, random_state=0))
    validation = result.predictions.query("subset == 'validation'")
    unmarked_repeats = validation[["truth", "score"]].assign(
        fold=validation["repeat"] * 5 + validation["fold"]
    )
    for source in bootstrapped, bootstrapped.predictions, unmarked_repeats, STAIRS:
        assert pooled_roc(source).interval is None
    assert pooled_roc(result, subset="train").interval is None
    with pytest.raises(ValueError, match="Training scores"):
        pooled_roc(result, subset="train", band="confidence")


def test_copying_the_repeats_does_not_narrow_the_interval_or_the_band():
    once = cleveland("xgboost")
    copied = pd.concat([once.assign(repeat=repeat) for repeat in range(20)])
    first, second = (pooled_roc(frame, band="confidence") for frame in (once, copied))
    assert second.interval == pytest.approx(first.interval)
    pd.testing.assert_frame_equal(second.table, first.table)


@both_kinds
@pytest.mark.parametrize("subset", ["validation", "test"])
def test_the_confidence_band_surrounds_the_mean_and_stays_near_it(result, pool, subset):
    table = pool(result, subset=subset, band="confidence").table
    assert table.eval("0 <= lower <= mean <= upper <= 1").all()
    assert table[5:-1].eval("0.02 < upper - lower < 0.8").all()


def test_on_test_rows_the_band_shows_their_uncertainty_though_all_models_agree():
    y = np.arange(400) % 2
    # The negatives lie far below half of the positives and far above the rest: TPR is a plain share.
    result = echo_on_test(np.where(y, np.where(np.arange(400) < 200, 0.9, 0.1), 0.5), y)
    spread, confidence = (
        pooled_roc(result, subset="test", band=band).table.loc[50] for band in ["spread", "confidence"]
    )
    assert spread["lower"] == spread["upper"] == 0.5
    assert confidence["upper"] - 0.5 == pytest.approx(1.96 * np.sqrt(0.25 / 200), rel=0.1)


EVENTS = np.arange(160) // 4 % 2
FEATURES = np.random.default_rng(1).normal(size=(160, 3)) + 0.6 * EVENTS[:, None]
GROUPS = np.arange(160) // 4
KEPT = FEATURES[:100], EVENTS[:100]


@pytest.mark.parametrize("pool", [pooled_roc, pooled_pr, pooled_calibration, pooled_net_benefit])
@pytest.mark.parametrize(
    ("y", "folds", "options"),
    [
        (KEPT[1], make_folds(KEPT[1], n_repeats=2, random_state=0), {"positive": 0}),
        (np.where(KEPT[1], "bad", "good"), make_folds(KEPT[1], random_state=0), {"positive": "bad"}),
        (KEPT[1] == 1, ShuffleSplit(4, test_size=0.3, random_state=0), {"positive": False}),
        (KEPT[1], TimeSeriesSplit(3), {}),
        (
            KEPT[1],
            make_folds(KEPT[1], groups=GROUPS[:100], stratify=KEPT[1], random_state=0),
            {"test": (FEATURES[100:], EVENTS[100:], GROUPS[100:])},
        ),
    ],
)
def test_saved_predictions_give_the_curve_and_the_interval_of_their_result(pool, y, folds, options):
    result = run(LogisticRegression(), KEPT[0], y, folds, **options)
    stored, subset = (
        pd.read_csv(io.StringIO(result.predictions.to_csv())),
        "test" if "test" in options else None,
    )
    ours, theirs = pool(result, subset=subset), pool(stored, subset=subset)
    pd.testing.assert_frame_equal(ours.table, theirs.table)
    assert (theirs.area, theirs.interval) == (
        pytest.approx(ours.area),
        ours.interval and pytest.approx(ours.interval),
    )
    if isinstance(folds, TimeSeriesSplit):
        assert theirs.interval is None and theirs.band != "confidence"


def test_saved_scores_cannot_be_passed_off_as_those_of_the_other_class(result):
    with pytest.raises(ValueError, match="scores in this frame are for 1"):
        pooled_roc(result.predictions, positive=0)


def test_calibration_agrees_with_scikit_learn():
    stored = cleveland("logistic")[:290]
    observed, predicted = calibration_curve(stored["truth"], stored["score"], n_bins=10, strategy="quantile")
    table = pooled_calibration(stored).table
    assert list(table) == ["predicted", "mean", "lower", "upper"]
    np.testing.assert_allclose(table[["predicted", "mean"]].T, [predicted, observed])
    assert table.eval("0 <= lower <= mean <= upper <= 1 and upper - lower > 0.1").all()


def test_net_benefit_agrees_with_counting(result):
    table, rows = pooled_net_benefit(result).table, result.predictions.query("subset == 'validation'")
    assert list(table) == ["threshold", "mean", "lower", "upper"]
    for threshold, mean, lower, upper in table.to_numpy():
        treated = rows[rows["score"] >= threshold]["truth"]
        expected = (treated.sum() - (1 - treated).sum() * threshold / (1 - threshold)) / len(rows)
        assert lower < mean == pytest.approx(expected) and mean < upper


@pytest.mark.parametrize("pool", [pooled_calibration, pooled_net_benefit])
def test_margins_are_not_taken_for_probabilities(pool):
    result = run(LinearSVC(C=1e-4), *KEPT, make_folds(KEPT[1], random_state=0))
    for source in result, result.predictions:
        with pytest.raises(ValueError, match=r"needs probabilities.*CalibratedClassifierCV"):
            pool(source)


def test_a_curve_without_a_band_has_empty_limits(result):
    table = pooled_roc(result, band=None).table
    assert table["mean"].equals(pooled_roc(result).table["mean"]) and table["lower"].isna().all()


def test_the_confidence_band_of_a_roc_curve_starts_at_zero():
    truth = np.arange(200) % 2
    score = np.random.default_rng(0).normal(2 * truth)
    frame = pd.DataFrame({"fold": 1, "subset": "test", "row": range(200), "truth": truth, "score": score})
    first = pooled_roc(frame, band="confidence").table.iloc[0]
    assert first["lower"] == 0 < first["mean"]  # Between normal scores, the true curve is 0 there.
