"""Tasks 6 and 7: the interval, and the whole analysis."""

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.metrics import average_precision_score

from helpers.checks import ROUNDING, Json, NotYet, as_function, as_numbers, equals_if_rounded, require, task
from helpers.lessons.capstone.design import judge_repeats
from helpers.lessons.capstone.following import followed_folds, judge_boosting, new_rows
from helpers.lessons.capstone.prepared import made_up_visits
from helpers.lessons.watching import watched_fits

N_SCREENED = 10
# Half the width of a valid interval on 5 x 5 folds, in SDs of the folds. The draft's is 0.39.
VALID_MARGINS = (0.75, 3)

FoldValues = list[tuple[np.ndarray, int]]


def _fold_values(rng: np.random.Generator) -> FoldValues:
    return [
        (rng.uniform(0.4, 0.6) + rng.uniform(-0.1, 0.1, k * repeats), k) for k, repeats in ((5, 5), (10, 40))
    ]


def _intervals(answer: object, cases: FoldValues) -> Json:
    return [as_numbers(as_function(answer)(*case), "the pair `(low, high)`") for case in cases]


@task("The interval", cases=_fold_values, probe=_intervals, by_hand=("corrected_t",))
def refereed_interval(cases: FoldValues, seen: Json) -> str:
    for (values, k), ends in zip(cases, seen, strict=True):
        require(len(ends) == 2, f"You return {len(ends)} numbers. Return the two ends, `(low, high)`.")
        require(
            ends[0] < values.mean() < ends[1], "The mean of the values is not between your `low` and `high`."
        )
        # Valid corrections differ in their quantile, scale and treatment of repeats. All of them pass.
        margin_in_sds = (ends[1] - ends[0]) / 2 / values.std(ddof=1)
        found = (
            f"For {len(values)} values with `n_splits={k}`, it reaches {margin_in_sds:.2f} SD to each side."
        )
        require(
            margin_in_sds > 1.8 * np.sqrt(1 / len(values) + 1 / (k - 1)),
            f"Your interval is too narrow for folds that share their rows. {found}",
        )
        require(
            margin_in_sds < 1.15 * stats.t.ppf(0.975, k - 1) * np.sqrt(1 / k + 1 / (k - 1)),
            f"Your interval is too wide for a mean over folds. {found}",
        )
    return "The interval no longer treats each repeat as if it had new patients."


def _clinic(rng: np.random.Generator) -> pd.DataFrame:
    """A smaller clinic than the lesson's, with enough markers that each fold keeps different ones."""
    return made_up_visits(int(rng.integers(10**6)), n_patients=80, n_markers=60)


def _numbers(visits: pd.DataFrame) -> pd.DataFrame:
    return visits.assign(outcome=visits["outcome"] == "relapse").astype(float)


def _report(answer: object, visits: pd.DataFrame) -> Json:
    with watched_fits() as fits:
        report = as_numbers(as_function(answer)(visits.copy()), "the three numbers `(estimate, low, high)`")
    return {"report": report, "folds": followed_folds(fits, _numbers(visits).to_numpy())}


def _judge_design(visits: pd.DataFrame, folds: Json) -> None:
    relapse = (visits["outcome"] == "relapse").to_numpy()
    for fold in folds:
        names = visits.columns[fold["columns"]]
        for name in names.intersection(["outcome", "patient", "steroid_courses"]):
            raise NotYet(f"Your trees get the column `{name}`, which the clinic's model may not use.")
        require(len(names) == N_SCREENED, f"Your trees get {len(names)} features. The author screens ten.")
        require(
            fold["labels"] == relapse[fold["fitted"]].tolist(),
            "The target that your trees learn is not 1 for `relapse` and 0 for `stable`.",
        )
        require(new_rows(fold), "Your model scores only rows that it was fitted on or stopped on.")
    everything = set(range(len(visits)))
    judge_repeats(
        visits, [[list(everything - new_rows(fold).keys()), list(new_rows(fold))] for fold in folds]
    )
    require(
        len({frozenset(fold["columns"]) for fold in folds}) > 1,
        "Every fold uses the same ten features. Each has to screen on its own training rows.",
    )
    for fold in folds:
        judge_boosting(fold, visits["patient"].to_numpy())


def _judge_numbers(values: np.ndarray, estimate: float, low: float, high: float) -> None:
    require(low < estimate < high, "Give the estimate first, then the lower end, then the upper end.")
    require(
        abs(estimate - values.mean()) < ROUNDING,
        f"You report {estimate:.2f}, but the mean of your folds' average precisions is {values.mean():.2f}.",
    )
    spreads = [np.quantile(values, [0.025, 0.975])] + [
        values.mean() + np.array([-sds, sds]) * values.std(ddof=ddof) for sds in (1.96, 2) for ddof in (0, 1)
    ]
    require(
        not any(equals_if_rounded(np.clip([low, high], 0, 1), np.clip(ends, 0, 1)) for ends in spreads),
        "Your interval is the spread of single folds, which is not the uncertainty of their mean.",
    )
    margin = (high - low) / 2 / values.std(ddof=1)
    found = f"It reaches {margin:.2f} SD of the folds to each side."
    require(margin > VALID_MARGINS[0], f"The estimate is right, but its interval is too narrow. {found}")
    require(margin < VALID_MARGINS[1], f"The estimate is right, but its interval is too wide. {found}")


@task("The result for the clinic", cases=_clinic, probe=_report)
def refereed_report(visits: pd.DataFrame, seen: Json) -> str:
    report, folds = seen["report"], seen["folds"]
    require(
        len(report) == 3,
        f"You give {len(report)} numbers. The clinic needs the estimate and both ends of its interval.",
    )
    require(folds, "No XGBoost model is fitted and then scores rows. Analyse the table that is passed in.")
    _judge_design(visits, folds)
    relapse = (visits["outcome"] == "relapse").to_numpy()
    scored = [new_rows(fold) for fold in folds]
    values = [average_precision_score(relapse[list(scores)], list(scores.values())) for scores in scored]
    _judge_numbers(np.array(values), *report)
    return "The check followed every row through your 25 folds, and no scored patient helped with a fit."
