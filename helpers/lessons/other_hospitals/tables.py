"""The tables that lesson 11 shows, with one row for each hospital."""

from typing import Any

import pandas as pd
from sklearn.model_selection import LeaveOneGroupOut

from helpers import Evaluation, evaluate, evaluate_fitted, summarize

HEADINGS = {"auc": "AUC", "observed_to_expected": "O/E", "calibration_slope": "calibration slope"}


def auc_table(result: Evaluation, y: pd.Series, hospital: pd.Series) -> pd.DataFrame:
    """Each hospital's patients, and the AUC among them."""
    return _count_patients(y, hospital).assign(AUC=_aucs(result, hospital).round(2))


def left_out_table(
    shuffled: Evaluation, model: Any, X: pd.DataFrame, y: pd.Series, hospital: pd.Series
) -> pd.DataFrame:
    """Each hospital's AUC and mean risk, from shuffled folds and from a model that never saw the hospital."""
    splits = list(LeaveOneGroupOut().split(X, y, hospital))
    results = {"shuffled": shuffled, "left out": evaluate(model, X, y, splits, n_jobs=1, progress=False)}
    aucs = {f"AUC, {name}": _aucs(result, hospital) for name, result in results.items()}
    risks = {f"mean risk, {name}": _mean_risks(result, hospital) for name, result in results.items()}
    return pd.DataFrame({**aucs, **risks, "fraction ill": y.groupby(hospital).mean()}).round(2)


def paper_table(model: Any, X: pd.DataFrame, y: pd.Series, hospital: pd.Series) -> pd.DataFrame:
    """A fitted model's results at each hospital, with 95% intervals in brackets."""
    result = evaluate_fitted(model, X, y)
    table = _count_patients(y, hospital)
    table["mean risk"] = _mean_risks(result, hospital).round(2)
    for measure, heading in HEADINGS.items():
        figures = summarize(result, measure, by=hospital).set_index("by")
        table[heading] = figures.apply("{0.estimate:.2f} ({0.low:.2f} to {0.high:.2f})".format, axis=1)
    return table


def _count_patients(y: pd.Series, hospital: pd.Series) -> pd.DataFrame:
    return (
        y.groupby(hospital)
        .agg(["size", "sum", "mean"])
        .set_axis(["patients", "ill", "fraction ill"], axis=1)
        .round(2)
    )


def _aucs(result: Evaluation, hospital: pd.Series) -> pd.Series:
    # As one fold, so that all of a hospital's patients are ranked together, as in the students' own task.
    predictions = result.predictions[["row", "truth", "score"]].assign(fold=1)
    return summarize(predictions, "auc", by=hospital).set_index("by")["estimate"]


def _mean_risks(result: Evaluation, hospital: pd.Series) -> pd.Series:
    return result.predictions["score"].groupby(hospital.to_numpy()[result.predictions["row"]]).mean()
