"""Tasks 4 to 6: a threshold from the costs, calibration, and a tuned threshold."""

import inspect

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import check_scoring
from sklearn.model_selection import TunedThresholdClassifierCV
from sklearn.tree import DecisionTreeClassifier

from helpers.checks import (
    ROUNDING,
    Json,
    Unreadable,
    as_function,
    as_number,
    as_table,
    require,
    require_close,
    task,
)

Binned = list[tuple[np.ndarray, np.ndarray, np.ndarray]]


def _costs(rng: np.random.Generator) -> np.ndarray:
    """Rows of (cost of a miss, cost of a false alarm). In the last, a false alarm costs more."""
    return rng.integers([[7, 2], [20, 4], [1, 3]], [[12, 4], [30, 6], [3, 9]])


def _thresholds(answer: object, costs: np.ndarray) -> Json:
    return [as_number(as_function(answer)(*pair)) for pair in costs.tolist()]


@task("The break-even threshold", cases=_costs, probe=_thresholds)
def break_even(costs: np.ndarray, seen: Json) -> str:
    miss, alarm = costs.T
    for slip, mistake in (
        (
            miss / (miss + alarm),
            "Your threshold rises when a miss costs more. The bank should refuse sooner.",
        ),
        (alarm / miss, "This is the ratio of the costs, the odds at which to refuse. Give a probability."),
        (1 / (1 + miss), "You assume that a false alarm always costs 1. Use `alarm_cost`."),
    ):
        require(not np.allclose(seen, slip), mistake)
    for p, (miss_cost, alarm_cost) in zip(seen, costs, strict=True):
        require(
            abs(p - alarm_cost / (miss_cost + alarm_cost)) <= ROUNDING,
            f"For costs of {miss_cost} and {alarm_cost} you return {p:.3g}. There, accepting and refusing "
            f"do not have the same expected cost: {p * miss_cost:.3g} and {(1 - p) * alarm_cost:.3g}.",
        )
    return "The threshold comes from the costs alone. It is one half only if both errors cost the same."


def _binned(rng: np.random.Generator) -> Binned:
    cases = []
    for edges in (np.linspace(0, 1, 6), np.array([0, 0.1, 0.3, 1])):
        # The middle of each bin is added, so that none is empty.
        score = rng.permutation(np.r_[rng.beta(1, 2, 200), (edges[:-1] + edges[1:]) / 2])
        # The risk rises and then falls, so that sorting by it gives another order.
        cases.append(
            ((rng.random(len(score)) < np.where(score < 0.3, 0.3 + 2 * score, 0.1)).astype(int), score, edges)
        )
    return cases


def _tables(answer: object, cases: Binned) -> Json:
    def columns(table: object) -> Json:
        wanted = ["mean_score", "share_bad"]
        # Any other column may hold the bins themselves, which are not plain data.
        if isinstance(table, pd.DataFrame) and set(wanted) <= set(table.columns):
            table = table[wanted]
        return as_table(table, wanted)

    return [columns(as_function(answer)(*case)) for case in cases]


@task("A reliability table", cases=_binned, probe=_tables)
def reliability_table(cases: Binned, seen: Json) -> str:
    for (truth, score, edges), table in zip(cases, seen, strict=True):
        bins = pd.DataFrame({"truth": truth, "score": score}).groupby(np.digitize(score, edges))
        mean_score, share_bad = table["mean_score"], table["share_bad"]
        require(
            len(mean_score) == len(edges) - 1,
            f"{len(edges)} edges make {len(edges) - 1} bins, but your table has {len(mean_score)} rows.",
        )
        require(
            not np.allclose(mean_score, (edges[:-1] + edges[1:]) / 2),
            "`mean_score` holds the middle of each bin. The scores in a bin can crowd to one side.",
        )
        require(
            not np.allclose([mean_score, share_bad], bins[["truth", "score"]].mean().T),
            "You have swapped the two columns.",
        )
        if np.allclose(sorted(mean_score), bins["score"].mean(), atol=ROUNDING):
            require(
                mean_score == sorted(mean_score),
                "Your bins are in another order. List them from low to high.",
            )
        require_close(
            mean_score,
            bins["score"].mean(),
            f"With the edges {edges.round(2).tolist()}, your `mean_score`",
            ROUNDING,
        )
        require(
            max(share_bad) <= 1, "`share_bad` exceeds 1. Give the fraction of bad loans, not their number."
        )
        require_close(
            share_bad,
            bins["truth"].mean(),
            "Your `share_bad`, the fraction of a bin's loans whose truth is 1,",
            ROUNDING,
        )
    return "For calibrated scores, the two columns agree, apart from chance."


def _tuners(answer: object, costs: np.ndarray) -> Json:
    """What each tuner's scorer says about no error, one miss and one false alarm."""
    echo = DecisionTreeClassifier().fit([[0], [1]], [0, 1])  # predicts its one feature
    truth = np.array([1, 1, 0, 0, 0])
    decisions = np.array([truth, [0, 1, 0, 0, 0], [1, 1, 1, 0, 0]])
    reports = []
    for miss, alarm in costs.tolist():
        tuner = as_function(answer)(LogisticRegression(max_iter=100 + miss), miss, alarm)
        if not isinstance(tuner, TunedThresholdClassifierCV):
            raise Unreadable.instead_of("a `TunedThresholdClassifierCV`", tuner)
        if inspect.isfunction(tuner.scoring):
            raise Unreadable("`scoring` is a bare function, which the tuner cannot use. Make a scorer of it.")
        scorer = check_scoring(echo, tuner.scoring)
        reports.append(
            {
                "values": [scorer(echo, refused[:, None], truth) for refused in decisions],
                "cv": str(tuner.cv),
                "iterations": tuner.estimator.get_params().get("max_iter"),
            }
        )
    # The tuner takes fewer kinds of scorer than `check_scoring`, and says so only in `fit`.
    trial = TunedThresholdClassifierCV(echo, scoring=tuner.scoring, cv="prefit", refit=False, thresholds=2)
    trial.fit(truth[:, None], truth)
    return reports


@task("Tune the threshold for cost", cases=_costs, probe=_tuners)
def tune_for_cost(costs: np.ndarray, seen: Json) -> str:
    for (miss, alarm), tuner in zip(costs, seen, strict=True):
        require(tuner["iterations"] == 100 + miss, "Your tuner does not wrap the `model` that was passed in.")
        require(
            tuner["cv"] != "prefit",
            'With `cv="prefit"` the threshold is tuned on the rows that the model has already learnt.',
        )
        require(
            np.isfinite(tuner["values"]).all(), "Your scorer returns NaN or infinity for ordinary decisions."
        )
        per_miss, per_alarm = tuner["values"][0] - np.array(tuner["values"][1:])
        require(
            per_miss or per_alarm,
            "Your scorer gives the same value with and without an error. Here truth and prediction are the "
            "numbers 1 and 0, and a miss is a truth of 1 with a prediction of 0.",
        )
        require(
            per_miss >= 0 or per_alarm >= 0,
            "Your scorer rewards errors. The tuner maximises, so it would choose the most costly threshold.",
        )
        require(
            not np.isclose(per_miss * miss, per_alarm * alarm),
            "Your scorer has the costs the wrong way round. A miss is a truth of 1 with a prediction of 0.",
        )
        require(
            per_miss > 0 and np.isclose(per_miss * alarm, per_alarm * miss),
            f"With costs of {miss} and {alarm}, your scorer does not weigh a miss and a false alarm in that "
            f"ratio. Among five loans, one miss lowers its value by {per_miss:.3g}, and one false alarm by "
            f"{per_alarm:.3g}.",
        )
    return "The threshold is now part of the model, so cross-validation tests the two together."
