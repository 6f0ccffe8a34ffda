"""The checks of lesson 11 on one final model and its risks."""

import numpy as np
import pandas as pd
from scipy.special import expit, logit
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import Pipeline

from helpers.checks import (
    ROUNDING,
    Json,
    as_function,
    as_table,
    number_for_each_case,
    refuse_known_mistakes,
    require,
    require_close,
    task,
)
from helpers.lessons.other_hospitals.prepared import matching_shift, risk_model
from helpers.lessons.other_hospitals.table_tasks import PLACES

Studies = list[tuple[Pipeline, pd.DataFrame, pd.Series, pd.Series]]
Risks = list[tuple[np.ndarray, np.ndarray]]
Decisions = list[tuple[np.ndarray, np.ndarray, float]]


def _studies(rng: np.random.Generator) -> Studies:
    """A fitted model, and new patients who are ill more often than those that it learned from."""
    studies = []
    for n_places in (2, 3):
        y = pd.Series(np.r_[np.arange(60) % 3 == 0, np.arange(40 * n_places) % 4 > 0].astype(int))
        X = pd.DataFrame(rng.normal(size=(len(y), 2)), columns=["age", "chol"]).add(0.8 * y, axis=0)
        new_X, new_y = X[60:].reset_index(drop=True), y[60:].reset_index(drop=True)
        hospital = pd.Series(np.repeat(PLACES[:n_places], 40), name="hospital")
        studies.append((risk_model().fit(X[:60], y[:60]), new_X, new_y, hospital))
    return studies


def _tables(answer: object, studies: Studies) -> Json:
    columns = ["by", "measure", "estimate", "low", "high"]
    return [as_table(as_function(answer)(*study), columns) for study in studies]


def _estimates(model: Pipeline, X: pd.DataFrame, y: pd.Series, hospital: pd.Series) -> pd.Series:
    estimates = {}
    for name, truth in y.groupby(hospital):
        risk = model.predict_proba(X.loc[truth.index])[:, 1]
        estimates[name, "auc"] = roc_auc_score(truth, risk)
        estimates[name, "observed_to_expected"] = truth.sum() / risk.sum()
    return pd.Series(estimates)


@task("Score the final model at each hospital", cases=_studies, probe=_tables, by_hand=("paper_table",))
def external_table(studies: Studies, seen: Json) -> str:
    for (model, X, y, hospital), table in zip(studies, seen, strict=True):
        names = sorted(set(hospital))
        require(
            set(table["by"]) == set(names),
            f"Your column `by` holds {list(dict.fromkeys(table['by']))[:4]}, but the hospitals are {names}.",
        )
        for measure in ("auc", "observed_to_expected"):
            require(measure in table["measure"], f"Your table has no rows for the measure `{measure}`.")
        right = _estimates(model, X, y, hospital)
        by_key = dict(zip(zip(table["by"], table["measure"], strict=True), table["estimate"], strict=True))
        got = pd.Series({key: by_key.get(key, np.nan) for key in right.index})
        refitted = _estimates(risk_model().fit(X, y), X, y, hospital)
        mistake = "You fit the model again, on the patients that you then score. Use it as it was given."
        refuse_known_mistakes(got, {mistake: refitted}, ROUNDING)
        for (name, measure), value in right.items():
            require_close(
                got[name, measure], value, f"For the check's hospital {name}, your `{measure}`", ROUNDING
            )
    return "Nothing was fitted on these patients, so they show what another hospital would get."


def _risks(rng: np.random.Generator) -> Risks:
    """Risks that are too low, and then risks that are too high."""
    return [
        (rng.permutation(np.arange(40) < n_ill).astype(int), expit(rng.normal(centre, 1.5, 40)))
        for n_ill, centre in ((31, -1), (9, 1))
    ]


@task("Correct the intercept", cases=_risks, probe=number_for_each_case, by_hand=("matching_shift",))
def intercept_shift(cases: Risks, seen: Json) -> str:
    for (truth, risk), got in zip(cases, seen, strict=True):
        right, ill, expected = matching_shift(truth, risk), truth.mean(), risk.mean()
        if np.isclose(got, right, atol=ROUNDING):
            continue
        mistakes = {
            "Your shift has the wrong sign. Risks that are too low need a positive shift.": -right,
            "This is the difference between two probabilities. The shift works on log odds.": ill - expected,
            "This is the ratio O/E. The shift is a number that is added to the log odds.": ill / expected,
            "You shift the log odds of the mean risk. Shift each patient's, and take the mean last.": (
                logit(ill) - logit(expected)
            ),
            "You match the mean of the log odds. Turn them back into risks before you take the mean.": (
                logit(ill) - logit(risk).mean()
            ),
            "You add the shift to the risks. Turn them into log odds first, with `logit`.": (
                matching_shift(truth, expit(risk))
            ),
        }
        refuse_known_mistakes(got, mistakes, 1e-4)
        reached = f"With your shift of {got:.3g}, the mean risk"
        require_close(expit(logit(risk) + got).mean(), ill, reached)
    return "You estimate one number instead of a whole model, so a few dozen patients are enough to start."


def _decisions(rng: np.random.Generator) -> Decisions:
    """Every threshold is also the risk of an ill patient, so it matters on which side that patient falls."""
    cases = []
    for threshold, hits, false_alarms in ((0.2, 17, 6), (0.7, 13, 2), (0.4, 9, 4)):
        treated = np.r_[threshold, rng.uniform(threshold, 1, hits + false_alarms - 1)]
        truth = np.repeat([1, 0, 1, 0], [hits, false_alarms, 5, int(rng.integers(8, 13))])
        risk = np.r_[treated, rng.uniform(0, threshold, len(truth) - len(treated))]
        order = rng.permutation(len(truth))
        cases.append((truth[order], risk[order], threshold))
    return cases


@task("Net benefit", cases=_decisions, probe=number_for_each_case, by_hand=("pooled_net_benefit",))
def net_benefit(cases: Decisions, seen: Json) -> str:
    for (truth, risk, threshold), got in zip(cases, seen, strict=True):
        n, treated, weight = len(truth), risk >= threshold, threshold / (1 - threshold)
        hits, false_alarms = truth[treated].sum(), (1 - truth[treated]).sum()
        right = (hits - weight * false_alarms) / n
        if np.isclose(got, right, atol=ROUNDING):
            continue
        mistakes = {
            "A patient whose risk equals the threshold is treated too. Use `>=`.": right - 1 / n,
            "You count a false alarm as much as a hit. Multiply it by t / (1 - t).": (
                (hits - false_alarms) / n
            ),
            "Your weight is upside down. It is t / (1 - t).": (hits - false_alarms / weight) / n,
            "You add the false alarms. Subtract them.": (hits + weight * false_alarms) / n,
            "You do not divide by the number of patients.": right * n,
            "You divide by the number of treated patients. Divide by all patients.": (
                right * n / treated.sum()
            ),
            "You use the rates TPR and FPR. Divide both counts by the number of all patients.": (
                hits / truth.sum() - weight * false_alarms / (n - truth.sum())
            ),
        }
        refuse_known_mistakes(got, mistakes)
        counts = f"{hits} hits and {false_alarms} false alarms among {n} patients"
        require_close(got, right, f"With t = {threshold}, there are {counts}. Your net benefit")
    return "A net benefit of 0.3 is as good as 30 hits in 100 patients, with no false alarm."
