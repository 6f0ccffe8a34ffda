from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import (
    KFold,
    LeaveOneGroupOut,
    LeaveOneOut,
    RepeatedStratifiedKFold,
    ShuffleSplit,
    StratifiedKFold,
    TimeSeriesSplit,
    cross_val_predict,
)
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from helpers import (
    Measure,
    bootstrap_folds,
    compare,
    confidence_interval,
    evaluate_fitted,
    load_mtcars,
    make_folds,
)
from helpers.measures import get_measure
from tests.benchmarks import coverage
from tests.examples import table
from tests.stored import CLEVELAND_MODELS, cleveland, echo, echo_on_test, reference, run

PROC = reference("proc_cleveland.json")
Y = np.arange(100) % 2
X = np.random.default_rng(0).normal(size=(100, 3)) + np.outer(Y, [1.5, 0, 0])
SCORE = stats.norm.cdf(X[:, 0] - 0.75)
FOLDS = make_folds(X, n_repeats=4, stratify=Y, random_state=0)


def width(interval):
    return interval.high - interval.low


def cleveland_on_test(model):
    return echo_on_test(*cleveland(model)[["score", "truth"]].to_numpy().T)


@pytest.mark.parametrize(
    "case", reference("mlr3inferr_corrected_t.json")["cases"], ids=lambda case: case["measure"]
)
@pytest.mark.parametrize("level", [90, 95])
def test_the_plain_corrected_t_agrees_with_mlr3inferr(case, level):
    y = np.arange(case["n_train"] + case["n_test"]) % 2
    splits = ShuffleSplit(case["repeats"], test_size=case["n_test"], random_state=0)
    scores = iter(case["scores"])
    stored = Measure("stored", lambda *_: next(scores), minimize=True, bounds=(0, np.inf))
    ours = confidence_interval(
        echo(np.linspace(0, 1, len(y)), y, splits), stored, level=level / 100, method="corrected_t"
    )
    assert ours == pytest.approx(tuple(case[f"ci{level}"].values()), rel=1e-9)


@pytest.mark.parametrize("model", CLEVELAND_MODELS)
def test_delong_on_test_rows_agrees_with_proc(model):
    result, theirs = cleveland_on_test(model), PROC["models"][model]
    for level in 90, 95:
        plain = confidence_interval(result, "auc", subset="test", level=level / 100, method="delong")
        assert plain == pytest.approx((theirs["auc"], *theirs[f"delong_ci{level}"]), abs=1e-10)
    assert confidence_interval(result, "auc", subset="test")[1:] == pytest.approx(
        theirs["delong_ci95"], abs=0.004
    )


def test_delong_counts_ties_as_proc_does():
    case = PROC["small_ties"]
    interval = confidence_interval(
        echo_on_test(case["score"], case["truth"]), "auc", subset="test", method="delong"
    )
    assert interval == pytest.approx((case["auc"], *case["delong_ci95"]), abs=1e-10)


def test_paired_delong_agrees_with_proc():
    table = compare(
        {name: cleveland_on_test(name) for name in CLEVELAND_MODELS}, "auc", subset="test", method="delong"
    )
    assert list(table) == ["first", "second", "difference", "low", "high"]
    assert len(table) == 3
    for first, second, *ours in table.to_numpy():
        theirs = PROC["paired_delong"][f"{first}_minus_{second}"]
        assert ours == pytest.approx([theirs["auc_difference"], *theirs["difference_ci95"]], abs=1e-10)


def test_the_default_for_auc_is_cvaucs_standard_error_with_the_overlap_added():
    stored, theirs = cleveland("xgboost"), reference("cvauc.json")["cleveland"]["xgboost"]["ci_cvAUC"]
    folds = replace(make_folds(stored), tests=list(stored.groupby("fold").indices.values()))
    interval = confidence_interval(echo(stored["score"], stored["truth"], folds), "auc")
    assert width(interval) == pytest.approx(2 * 1.96 * theirs["se"] * np.sqrt(2), rel=0.04)


@pytest.mark.parametrize("model", [LinearRegression(), DecisionTreeRegressor(random_state=0)])
def test_the_interval_of_a_mean_loss_is_the_formula_in_the_manual(model):
    result = run(model, X[:, 1:], X[:, 0], make_folds(X, n_repeats=4, random_state=0))
    losses = result.predictions.eval("loss = (truth - response) ** 2").pivot(index="repeat", columns="row")[
        "loss"
    ]
    parts = losses.sub(losses.mean(axis=1), axis=0) / np.sqrt(100 * 99)
    squares, one, unstable = parts.mean() ** 2, (losses.var(axis=1) / 100).mean(), 4 * parts.var().sum()
    assert (2 * unstable < one) == isinstance(model, LinearRegression)
    variance, mean = squares.sum() + min(one, 2 * unstable), losses.mean(axis=None)
    margin = stats.t.ppf(0.975, min(2 * variance**2 / (100 * squares.var(ddof=0)), 99)) * np.sqrt(variance)

    function, angle = get_measure("mse").function, np.arcsin(np.sqrt(mean / 10))
    signs = np.array([0, -1, 1])
    for bounds, expected in [
        ((-np.inf, np.inf), mean + signs * margin),
        ((0, np.inf), mean * np.exp(signs * margin / mean)),
        ((-np.inf, 10), 10 - (10 - mean) * np.exp(-signs * margin / (10 - mean))),
        ((0, 10), 10 * np.sin(angle + signs * margin / (2 * np.sqrt(mean * (10 - mean)))) ** 2),
    ]:
        measure = Measure("loss", function, minimize=True, bounds=bounds)
        assert confidence_interval(result, measure) == pytest.approx(tuple(expected))


RARE = (np.arange(200) < 20).astype(int)


@pytest.mark.filterwarnings("ignore:.*predictions are constant")
@pytest.mark.parametrize("group_size", [1, 4])
def test_stratifying_does_not_hide_the_chance_in_the_class_shares(group_size):
    # The loss depends on the class alone, so all folds score alike, and only a binomial count is in doubt.
    folds = make_folds(RARE, n_repeats=5, stratify=RARE, groups=np.arange(200) // group_size, random_state=0)
    error = (0.9**2 - 0.1**2) * np.sqrt(0.1 * 0.9 / (200 / group_size))
    assert 3.9 < width(confidence_interval(echo(np.full(200, 0.1), RARE, folds), "brier")) / error < 4.6


@pytest.mark.filterwarnings("ignore:.*predictions are constant")
@pytest.mark.parametrize("folds", [StratifiedKFold(5), RepeatedStratifiedKFold(n_repeats=2, random_state=0)])
def test_nor_do_stratified_splits_from_elsewhere(folds):
    error = (0.9**2 - 0.1**2) * np.sqrt(0.1 * 0.9 / 200)
    assert 3.9 < width(confidence_interval(echo(np.full(200, 0.1), RARE, folds), "brier")) / error < 8.5


@pytest.mark.parametrize(
    ("name", "function", "needs"),
    [
        ("auc", metrics.roc_auc_score, "probability"),
        ("brier", metrics.brier_score_loss, "probability"),
        ("sensitivity", metrics.recall_score, "response"),
        ("f1", metrics.f1_score, "decision"),
    ],
)
def test_a_users_measure_gets_nearly_the_interval_of_the_built_in_one(name, function, needs):
    result = run(LogisticRegression(), X, Y, FOLDS[:10])
    own = Measure("own", function, minimize=name == "brier", needs=needs, bounds=(0, 1))
    ours, theirs = confidence_interval(result, name), confidence_interval(result, own)
    assert theirs.estimate == pytest.approx(ours.estimate)
    assert theirs == pytest.approx(ours, abs=width(ours) / 10)


@pytest.mark.parametrize(
    "measure",
    [
        "sensitivity",
        Measure("own", lambda truth, guess: guess[truth == 1].mean(), minimize=False, bounds=(0, 1)),
        Measure("unbounded", lambda truth, guess: guess[truth == 1].mean(), minimize=False),
    ],
)
@pytest.mark.parametrize("found", [15, 0])
def test_all_or_none_of_15_positives_get_clopper_and_pearsons_interval(measure, found):
    y = (np.arange(500) < 15).astype(int)
    score = np.where(y, 0.9 if found else 0.1, np.linspace(0, 0.6, 500))
    exact = stats.binomtest(found, 15).proportion_ci()
    for result in (
        echo(score, y, make_folds(y, n_repeats=3, stratify=y, random_state=0)),
        echo_on_test(score, y),
    ):
        subset = result.predictions["subset"].iloc[-1]
        assert confidence_interval(result, measure, subset=subset) == pytest.approx((found / 15, *exact))


@pytest.mark.parametrize("folds", [LeaveOneOut(), KFold(10, shuffle=True, random_state=0)])
def test_small_folds_do_not_distort_rmse_or_r2(folds):
    cars = load_mtcars()
    result = run(LinearRegression(), cars[["wt"]], cars["mpg"], folds)
    predicted = cross_val_predict(LinearRegression(), cars[["wt"]], cars["mpg"], cv=folds)
    for name, function in ("rmse", metrics.root_mean_squared_error), ("r2", metrics.r2_score):
        assert confidence_interval(result, name).estimate == pytest.approx(function(cars["mpg"], predicted))


def test_a_class_of_three_rows_counts_fully_in_balanced_accuracy():
    y = np.repeat([0, 1, 2], [100, 97, 3])
    features = np.minimum(y, 1)[:, None] + np.random.default_rng(0).normal(0, 0.01, (200, 1))
    result = run(LogisticRegression(), features, y, make_folds(y, n_splits=10, random_state=0))
    estimate, low, high = confidence_interval(result, "balanced_accuracy")
    assert low < estimate == pytest.approx(2 / 3) and high > 0.85


def test_a_small_site_counts_by_its_rows():
    site = np.repeat(range(4), [164, 413, 22, 3])
    y, score = np.arange(602) % 2, np.where(site < 2, 0.5, 0.1 + 0.8 * (np.arange(602) % 2))
    result = echo(score + np.arange(602) / 1e6, y, LeaveOneGroupOut(), groups=site)
    assert confidence_interval(result, "brier").estimate == pytest.approx(
        (577 * 0.25 + 25 * 0.01) / 602, abs=1e-4
    )


def test_a_plain_stratified_k_fold_is_not_much_less_sure_than_make_folds():
    features, y = table(1000)
    ours, theirs = (
        run(LogisticRegression(), features, y, folds)
        for folds in (make_folds(y, stratify=y, random_state=0), StratifiedKFold())
    )
    assert (
        1 < width(confidence_interval(theirs, "accuracy")) / width(confidence_interval(ours, "accuracy")) < 2
    )


def test_a_users_measure_that_ranks_never_mixes_the_scores_of_different_models():
    own = Measure("own", metrics.roc_auc_score, minimize=False, needs="probability")
    result = run(DummyClassifier(), X, Y, KFold(3, shuffle=True, random_state=1))
    assert metrics.roc_auc_score(result.predictions["truth"], result.predictions["score"]) < 0.49
    assert confidence_interval(result, own).estimate == 0.5


def test_repeats_that_are_the_same_partition_do_not_pass_for_a_stable_model():
    once, again = (run(LogisticRegression(), X, Y, list(FOLDS[:5]) * n) for n in (1, 6))
    for measure in "auc", "brier":
        assert confidence_interval(again, measure) == pytest.approx(confidence_interval(once, measure))


@pytest.mark.parametrize("measure", ["auc", "accuracy", "log_loss"])
def test_a_hundred_repeats_do_not_shrink_the_interval(measure):
    few, many = (echo(SCORE, Y, make_folds(X, n_repeats=n, stratify=Y, random_state=0)) for n in (5, 100))
    assert width(confidence_interval(many, measure)) > 0.8 * width(confidence_interval(few, measure))


@pytest.mark.parametrize("measure", ["auc", "accuracy", "balanced_accuracy"])
@pytest.mark.parametrize("subset", ["validation", "test"])
def test_a_perfect_score_still_has_clopper_and_pearsons_lower_limit(measure, subset):
    perfect = 0.1 + 0.8 * Y
    result = echo(perfect, Y, FOLDS) if subset == "validation" else echo_on_test(perfect, Y)
    exact = stats.binomtest(100, 100).proportion_ci()
    assert confidence_interval(result, measure, subset=subset) == pytest.approx((1, exact.low, 1), abs=0.001)


def test_a_perfect_auc_is_less_sure_with_few_positives_or_few_groups():
    # The rows that could have gone wrong unseen are taken to score like the other class, which counts half.
    rare = (np.arange(100) < 5).astype(int)
    with_rare = echo(0.1 + 0.8 * rare, rare, make_folds(X, stratify=rare, random_state=0))
    with_groups = echo(0.1 + 0.8 * Y, Y, make_folds(X, groups=np.arange(100) // 10, random_state=0))
    assert confidence_interval(with_rare, "auc").low == pytest.approx((1 + 0.025 ** (1 / 5)) / 2)
    assert confidence_interval(with_groups, "auc").low == pytest.approx(1 - 0.5 / 10)


@pytest.mark.parametrize("measure", ["auc", "brier"])
def test_copies_of_a_row_within_its_group_add_no_certainty(measure):
    groups = np.arange(100).repeat(6)
    single, copied = echo_on_test(SCORE, Y), echo_on_test(SCORE[groups], Y[groups], groups)
    assert confidence_interval(copied, measure, subset="test") == pytest.approx(
        confidence_interval(single, measure, subset="test")
    )
    expected = width(confidence_interval(echo(SCORE, Y, FOLDS), measure))
    folds = make_folds(groups, n_repeats=4, stratify=Y[groups], groups=groups, random_state=0)
    for splits in folds, list(folds):  # a plain list hides its groups
        assert width(confidence_interval(echo(SCORE[groups], Y[groups], splits), measure)) == pytest.approx(
            expected, rel=0.3
        )


def test_with_one_group_a_fold_the_auc_variance_is_that_of_the_folds():
    groups = np.arange(100) // 20
    result = echo(np.where(groups < 2, 1 - SCORE, SCORE), Y, make_folds(X, groups=groups, random_state=0))
    aucs = result.scores("auc")["auc"]
    margin = stats.t.ppf(0.975, 4) * np.sqrt(2) * aucs.sem() / (2 * np.sqrt(aucs.mean() * (1 - aucs.mean())))
    expected = np.sin(np.arcsin(np.sqrt(aucs.mean())) + np.array([0, -margin, margin])) ** 2
    assert confidence_interval(result, "auc") == pytest.approx(tuple(expected))


def test_the_test_interval_is_for_the_mean_model_not_for_their_ensemble():
    folds = make_folds(X[:60], n_repeats=4, stratify=Y[:60], random_state=0)
    result = run(DecisionTreeClassifier(random_state=0), X[:60], Y[:60], folds, test=(X[60:], Y[60:]))
    test = result.predictions.query("subset == 'test'")
    ensemble = get_measure("auc")(Y[60:], test.groupby("row")["score"].mean())
    estimate = confidence_interval(result, "auc", subset="test").estimate
    assert ensemble - 0.02 > estimate == pytest.approx(result.scores("auc", subset="test")["auc"].mean())

    # For a mean over rows, the jackknife must find the standard error of the rows' mean losses.
    losses = ((test["truth"] - test["score"]) ** 2).groupby(test["row"]).mean()
    expected = 2 * stats.t.ppf(0.975, 39) * losses.sem()
    assert width(confidence_interval(result, "brier", subset="test")) == pytest.approx(expected, rel=0.1)


def test_on_pure_noise_the_interval_covers_and_the_usual_error_bar_does_not():
    covered = np.zeros(2)
    for seed in range(40):
        noise = np.random.default_rng(seed).normal(size=(100, 5))
        result = run(coverage.Logistic(), noise, Y, FOLDS)
        aucs, (_, low, high) = result.scores("auc")["auc"], confidence_interval(result, "auc")
        covered += [low <= 0.5 <= high, abs(aucs.mean() - 0.5) <= 1.96 * aucs.sem()]
    assert covered[0] >= 35 > 28 >= covered[1]


def test_the_interval_allows_for_the_bias_of_average_precision_in_small_folds():
    folds = make_folds(X, n_splits=10, n_repeats=10, stratify=Y, random_state=0)
    noise = np.random.default_rng(0).random((20, 100))
    estimate, low, high = np.transpose(
        [confidence_interval(echo(scores, Y, folds), "average_precision") for scores in noise]
    )
    assert estimate.mean() > 0.59  # though the precision of noise is 0.5 at every threshold
    assert ((low < 0.5) & (high > 0.5)).sum() >= 19


def test_the_coverage_study_fits_scikit_learns_logistic_regression():
    ours, theirs = coverage.Logistic().fit(X, Y), LogisticRegression(tol=1e-10).fit(X, Y)
    np.testing.assert_allclose(ours.predict_proba(X), theirs.predict_proba(X), atol=1e-6)


def test_one_class_folds_are_left_out_of_the_interval():
    rare = (np.arange(100) % 10 == 0).astype(int) * (np.arange(100) < 80)
    with pytest.warns(UserWarning, match="4 of 5 folds"):
        estimate, low, high = confidence_interval(echo(SCORE, rare, KFold(5)), "auc")
    aucs = [get_measure("auc")(rare[at : at + 20], SCORE[at : at + 20]) for at in range(0, 80, 20)]
    assert low < estimate == pytest.approx(np.mean(aucs))
    assert estimate < high


def test_leave_one_out_has_an_interval_for_accuracy_but_no_auc():
    result = echo(SCORE, Y, LeaveOneOut())
    share = np.mean((SCORE >= 0.5) == Y)
    expected = 2 * 1.98 * np.sqrt(2 * share * (1 - share) / 100)
    assert width(confidence_interval(result, "accuracy")) == pytest.approx(expected, rel=0.03)
    with pytest.raises(ValueError, match="leave-one-out"):
        confidence_interval(result, "auc")


@pytest.mark.parametrize(
    ("folds", "options", "error", "message"),
    [
        (FOLDS, {"subset": "train"}, ValueError, "Training scores"),
        (FOLDS, {"subset": "test"}, ValueError, "no 'test' predictions"),
        (FOLDS, {"level": 95}, ValueError, "between 0 and 1"),
        (FOLDS, {"level": "95%"}, TypeError, "a number"),
        (FOLDS, {"method": "delong"}, ValueError, "does not apply"),
        (FOLDS, {"method": "wald"}, ValueError, "does not apply"),
        (bootstrap_folds(X, n_repeats=5, random_state=0), {}, ValueError, "Bootstrap"),
        (TimeSeriesSplit(), {}, ValueError, "time-ordered"),
        (FOLDS[:1], {}, ValueError, "needs several splits"),
        ([FOLDS[0]] * 10, {}, ValueError, "needs several splits"),
    ],
)
def test_requests_without_an_honest_interval_are_refused(folds, options, error, message):
    result = echo(SCORE, Y, folds, score_train=True)
    with pytest.raises(error, match=message):
        confidence_interval(result, "auc", **options)
    with pytest.raises(error, match=message):
        compare({"a": result, "b": result}, "auc", **options)


@pytest.mark.parametrize(("value", "message"), [(0.3, "0.3 throughout"), (np.inf, "infinite")])
def test_a_loss_without_a_spread_gets_an_error_not_an_empty_interval(value, message):
    with pytest.raises(ValueError, match=message):
        confidence_interval(echo(SCORE, Y, FOLDS), Measure("flat", lambda *_: value, minimize=True))


def test_compare_pairs_the_folds_and_subtracts_the_second_from_the_first():
    folds = make_folds(X, n_repeats=4, random_state=0)
    results = {"signal": echo(SCORE, Y, folds), "noise": echo(stats.norm.cdf(X[:, 1]), Y, folds)}
    differences = (results["signal"].scores("brier") - results["noise"].scores("brier"))["brier"]
    by_row = (SCORE - Y) ** 2 - (stats.norm.cdf(X[:, 1]) - Y) ** 2  # These models are perfectly stable.
    for method, margin, tolerance in [
        ("auto", stats.t.ppf(0.95, 99) * stats.sem(by_row), 0.001),
        ("corrected_t", stats.t.ppf(0.95, 19) * differences.std() * np.sqrt(1 / 20 + 1 / 4), 1e-9),
    ]:
        first, second, *found = compare(results, "brier", level=0.9, method=method).loc[0]
        assert (first, second) == ("signal", "noise")
        assert found == pytest.approx(differences.mean() + np.array([0, -margin, margin]), abs=tolerance)
    assert compare(results, "auc")["low"].item() > 0


def test_only_identical_predictions_are_known_to_be_equally_good():
    first, second = echo(0.1 + 0.8 * Y, Y, FOLDS), echo(0.2 + 0.6 * Y, Y, FOLDS)
    table = compare({"a": first, "same": first, "b": second}, "auc")[["difference", "low", "high"]]
    np.testing.assert_allclose(table[:2], [[0, 0, 0], [0, -0.01, 0.01]], atol=2e-4)


def test_results_that_do_not_belong_together_are_refused():
    result, other_folds = echo(SCORE, Y, FOLDS), make_folds(X, n_repeats=4, stratify=Y, random_state=1)
    for other, message in [
        (echo(SCORE, Y, other_folds), "different folds"),
        (echo(SCORE, Y, FOLDS[:10]), "different folds"),
        (echo(SCORE, 1 - Y, FOLDS), "different targets"),
        (echo(SCORE, Y, FOLDS, positive=0), "positive classes"),
        (
            echo(SCORE, Y, replace(FOLDS, groups=np.arange(100)[::-1], group_ids=pd.RangeIndex(100))),
            "different groups",
        ),
    ]:
        with pytest.raises(ValueError, match=message):
            compare({"a": result, "b": other}, "auc")
    with pytest.raises(ValueError, match="at least two"):
        compare({"a": result}, "auc")
    for wrong in [result, result], {"a": result, "b": result.predictions}:
        with pytest.raises(TypeError, match="result"):
            compare(wrong, "auc")


def of_counts(tp, fp, fn, tn):
    return echo_on_test(
        np.repeat([0.9, 0.9, 0.1, 0.1], [tp, fp, fn, tn]), np.repeat([1, 0, 1, 0], [tp, fp, fn, tn])
    )


OWN_PRECISION = Measure("own", lambda truth, guess: truth[guess == 1].mean(), minimize=False, bounds=(0, 1))


@pytest.mark.parametrize(
    ("measure", "counts", "right", "total"),
    [
        ("precision", (0, 5, 1, 200), 0, 5),
        ("precision", (0, 3, 0, 200), 0, 3),
        ("precision", (3, 0, 100, 0), 3, 3),
        ("precision", (3, 0, 20, 200), 3, 3),
        (OWN_PRECISION, (3, 0, 20, 200), 3, 3),
        ("npv", (2, 3, 0, 30), 30, 30),
        ("npv", (1, 5, 0, 10), 10, 10),
    ],
)
def test_all_or_none_of_a_few_predictions_get_clopper_and_pearsons_interval(measure, counts, right, total):
    exact = stats.binomtest(right, total).proportion_ci()
    found = confidence_interval(of_counts(*counts), measure, subset="test")
    assert found == pytest.approx((right / total, *exact))


def test_average_precision_allows_for_positives_at_the_top_that_a_small_sample_missed():
    rng, covered = np.random.default_rng(0), []
    signal = rng.normal(size=300_000)
    score = 1 / (1 + np.exp(4.2 - 1.5 * signal))
    y = (rng.random(len(score)) < score).astype(int)
    truth = metrics.average_precision_score(y, score)
    for rows in np.arange(60 * 150).reshape(60, -1):
        if y[rows].sum() > 1:
            frame = pd.DataFrame(
                {"fold": 1, "subset": "test", "row": rows, "truth": y[rows], "score": score[rows]}
            )
            covered.append(confidence_interval(frame, "average_precision").high >= truth)
    assert np.mean(covered) >= 0.95


def test_a_users_measure_that_cuts_the_probabilities_is_not_taken_for_a_ranking():
    def cut(truth, chance):
        return metrics.matthews_corrcoef(truth, chance >= 0.5)

    own, result = (
        Measure("own", cut, minimize=False, needs="probability"),
        echo(SCORE[:30], Y[:30], LeaveOneOut()),
    )
    assert confidence_interval(result, own).estimate == pytest.approx(cut(Y[:30], SCORE[:30]))


def test_a_users_correlation_takes_all_the_rows_of_a_repeat():
    own = Measure("own", lambda truth, guess: stats.pearsonr(truth, guess)[0], minimize=False)
    cars = load_mtcars()
    result = run(LinearRegression(), cars[["wt"]], cars["mpg"], LeaveOneOut())
    expected = result.predictions["truth"].corr(result.predictions["response"])
    assert confidence_interval(result, own).estimate == pytest.approx(expected)


def test_all_the_scans_of_15_patients_are_no_surer_than_15_patients():
    patient = np.arange(100).repeat(8)
    y = (patient < 15).astype(int)
    found = confidence_interval(echo_on_test(0.1 + 0.8 * y, y, patient), "sensitivity", subset="test")
    assert found.low == pytest.approx(stats.binomtest(15, 15).proportion_ci().low)


def test_the_auc_of_unequal_groups_has_the_variance_of_leaving_out_each_group():
    rng = np.random.default_rng(0)
    patient = np.arange(30).repeat(rng.geometric(1 / 6, 30))
    y, score = patient % 2, stats.norm.cdf(rng.normal(patient % 2) + rng.normal(size=30)[patient])
    without = np.array([metrics.roc_auc_score(y[patient != one], score[patient != one]) for one in range(30)])
    variance = 14 / 15 * np.sum((without - metrics.roc_auc_score(y, score)) ** 2)
    found = confidence_interval(echo_on_test(score, y, patient), "auc", subset="test", method="delong")
    assert found.estimate - found.low == pytest.approx(stats.norm.ppf(0.975) * np.sqrt(variance))


def test_a_loss_on_rows_without_an_event_allows_for_events():
    score = np.linspace(0.01, 0.05, 60)
    frame = pd.DataFrame({"fold": 1, "subset": "test", "row": range(60), "truth": 0, "score": score})
    assert confidence_interval(frame, "brier").high > np.mean(score * (1 - score))  # Its value if calibrated.


def test_two_models_that_find_the_same_few_positives_may_still_differ():
    y = (np.arange(150) < 15).astype(int)
    found = np.arange(150) < 10
    results = {"a": echo_on_test(0.1 + 0.8 * found, y), "b": echo_on_test(0.2 + 0.6 * found, y)}
    exact = stats.binomtest(0, 15).proportion_ci().high
    limits = compare(results, "sensitivity", subset="test").loc[0, ["low", "high"]]
    assert limits.tolist() == pytest.approx([-exact, exact])


def test_the_auc_interval_covers_with_a_few_patients_of_unequal_size():
    rng, true_auc, covered = np.random.default_rng(0), stats.norm.cdf(1.4 / np.sqrt(2 * 1.09)), 0
    for _ in range(200):
        unit = np.arange(25).repeat(rng.lognormal(1.3, 1.1, 25).astype(int) + 1)
        truth = (unit < 8).astype(int)
        score = 1.4 * truth + rng.normal(size=25)[unit] + rng.normal(0, 0.3, len(unit))
        frame = pd.DataFrame({"fold": 1, "subset": "test", "unit": unit, "truth": truth, "score": score})
        _, low, high = confidence_interval(frame.assign(row=frame.index), "auc")
        covered += low <= true_auc <= high
    assert covered >= 186


def test_two_models_that_are_right_on_rows_of_one_class_may_still_differ():
    results = {
        depth: evaluate_fitted(
            DecisionTreeClassifier(max_depth=depth).fit(X, Y), np.full((20, 3), -9), [0] * 20
        )
        for depth in (1, 2)
    }
    exact = stats.binomtest(0, 20).proportion_ci().high
    assert compare(results, "accuracy").loc[0, ["low", "high"]].tolist() == pytest.approx([-exact, exact])
