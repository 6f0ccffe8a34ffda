"""The patients and the model of lesson 11, and the correction of its intercept."""

from copy import deepcopy

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.special import expit, logit
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

from helpers import load_heart_hospitals

NEVER_ZERO = ["trestbps", "chol"]


def without_false_zeros(table: pd.DataFrame) -> pd.DataFrame:
    """A copy with NaN for the zeros that cannot be measurements."""
    return table.replace({column: {0: np.nan} for column in NEVER_ZERO})


def hospital_patients() -> tuple[pd.DataFrame, pd.Series, pd.Series]:
    """The 13 features of all patients, their target (1 for any grade of disease) and their hospital."""
    patients = without_false_zeros(load_heart_hospitals())
    disease = (patients["num"] > 0).astype(int).rename("disease")
    return patients.drop(columns=["hospital", "num"]), disease, patients["hospital"].astype(str)


def risk_model() -> Pipeline:
    """A logistic regression that fills each missing value with the median of its training rows."""
    return make_pipeline(SimpleImputer(strategy="median"), StandardScaler(), LogisticRegression())


def local_and_others(hospital: pd.Series, name: str, n_local: int, seed: int) -> tuple[pd.Index, pd.Index]:
    """The index labels of some random patients of one hospital, and those of its other patients."""
    rows = hospital[hospital == name].sample(frac=1, random_state=seed).index
    return rows[:n_local], rows[n_local:]


def matching_shift(truth: np.ndarray, risk: np.ndarray) -> float:
    """The number to add to all log odds, so that the mean risk equals the fraction of positive rows."""
    if len(set(truth)) < 2:
        raise ValueError("The intercept can only be corrected on both ill and healthy patients. Take more.")
    return brentq(lambda shift: expit(logit(risk) + shift).mean() - truth.mean(), -20, 20)


def with_local_intercept(model: Pipeline, X: pd.DataFrame, y: pd.Series) -> Pipeline:
    """A copy of a fitted `risk_model`, whose mean risk for these patients is the fraction who are ill."""
    corrected = deepcopy(model)
    corrected[-1].intercept_ += matching_shift(y.to_numpy(), model.predict_proba(X)[:, 1])
    return corrected
