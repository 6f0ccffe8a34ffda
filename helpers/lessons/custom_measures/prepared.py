"""The measures and the experiment that lesson 3 hands to readers who skipped a task."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from helpers import evaluate, make_folds
from helpers.datasets import load_german_credit
from helpers.measures import Measure

COST_OF_ERROR = {"bad": 5, "good": 1}  # by the loan's true class


def ready_loss(truth: ArrayLike, prediction: ArrayLike) -> float:
    """The mean, over the rows, of the larger of the squared and the absolute error."""
    error = np.abs(np.asarray(truth) - np.asarray(prediction))
    return float(np.maximum(error**2, error).mean())


ready_measure = Measure("larger error", ready_loss, minimize=True, bounds=(0, np.inf))


def mean_cost(truth: np.ndarray, prediction: np.ndarray) -> float:
    """What the wrong decisions cost, for each loan."""
    return sum(COST_OF_ERROR[risk] for risk in truth[truth != prediction]) / len(truth)


def compare_lenders(seed: int = 2) -> pd.DataFrame:
    """The accuracy and the cost of four ways to decide on a loan, over five stratified folds."""
    credit = load_german_credit()
    X, y = pd.get_dummies(credit.drop(columns="credit_risk"), dtype=float), credit["credit_risk"]
    lenders = {
        "accept all": DummyClassifier(strategy="constant", constant="good"),
        "refuse all": DummyClassifier(strategy="constant", constant="bad"),
        "plain model": make_pipeline(StandardScaler(), LogisticRegression()),
        "cautious model": make_pipeline(StandardScaler(), LogisticRegression(class_weight=COST_OF_ERROR)),
    }
    folds = make_folds(X, stratify=y, random_state=seed)
    cost = Measure("cost per loan", mean_cost, minimize=True, bounds=(0, COST_OF_ERROR["bad"]))
    means = {
        name: evaluate(lender, X, y, folds, positive="bad", progress=False).scores("accuracy", cost).mean()
        for name, lender in lenders.items()
    }
    return pd.DataFrame(means).T
