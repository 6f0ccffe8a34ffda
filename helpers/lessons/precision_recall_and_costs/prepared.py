"""The lesson's loans, its model and the costs of its decisions."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import make_scorer, roc_auc_score
from sklearn.model_selection import TunedThresholdClassifierCV
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

from helpers import Folds, evaluate, load_german_credit, make_folds

MISS_COST = 5


def _penalised(penalty: float) -> Pipeline:
    # scikit-learn 1.10 renamed the setting for the penalty. Lighter rows do the same in every version.
    weights = dict.fromkeys((0, 1), 1 / penalty)
    return make_pipeline(StandardScaler(), LogisticRegression(class_weight=weights))


def timid_model() -> Pipeline:
    """The lesson's logistic regression with a penalty so strong that all scores lie near the prevalence."""
    return _penalised(10_000)


def loan_study(seed: int = 5) -> tuple[Pipeline, pd.DataFrame, pd.Series, Folds]:
    """A logistic regression, the features as numbers, the target (1 for a bad loan) and 2 x 5 folds."""
    loans = load_german_credit()
    X = pd.get_dummies(loans.drop(columns="credit_risk"), dtype=float)
    y = (loans["credit_risk"] == "bad").astype(int).rename("bad")
    return _penalised(50), X, y, make_folds(X, n_splits=5, n_repeats=2, stratify=y, random_state=seed)


def with_more_good_loans(predictions: pd.DataFrame, times: int) -> pd.DataFrame:
    """The predictions with each good loan counted ``times`` times. No score changes."""
    copies = np.where(predictions["truth"] == 0, times, 1)
    copied = predictions.iloc[np.repeat(np.arange(len(predictions)), copies)]
    # A row's number no longer names one loan.
    return copied.drop(columns="row").reset_index(drop=True)


def decision_cost(truth: ArrayLike, refused: ArrayLike) -> float:
    """The cost per loan, when a good loan refused costs 1."""
    bad, refused = np.asarray(truth, dtype=bool), np.asarray(refused, dtype=bool)
    return float(np.mean(MISS_COST * (bad & ~refused) + (~bad & refused)))


def cost_at(predictions: pd.DataFrame, threshold: float) -> float:
    """The cost per loan of refusing every score that reaches ``threshold``."""
    return decision_cost(predictions["truth"], predictions["score"] >= threshold)


def costs_by_rule(model: Pipeline, X: pd.DataFrame, y: pd.Series, folds: Folds) -> pd.Series:
    """The model's AUC and, for each way to choose a threshold, its cost on the validation rows."""
    scoring = make_scorer(decision_cost, greater_is_better=False)
    tuner = TunedThresholdClassifierCV(model, scoring=scoring, thresholds=50)
    # Tuning moves the responses and leaves the scores alone, so one run serves every rule.
    predictions = evaluate(tuner, X.to_numpy(), y.to_numpy(), list(folds), progress=False).predictions
    by_fold = [
        {
            "AUC": roc_auc_score(fold["truth"], fold["score"]),
            "Cost at t = 1/6": cost_at(fold, 1 / (1 + MISS_COST)),
            "Cost, t tuned on the training rows": decision_cost(fold["truth"], fold["response"]),
            "Cost, t picked on the scored rows": min(cost_at(fold, score) for score in fold["score"]),
        }
        for _, fold in predictions.groupby(["repeat", "fold"])
    ]
    return pd.DataFrame(by_fold).mean()
