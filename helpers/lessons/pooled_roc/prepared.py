"""What the lesson's given cells use in place of the student's answers."""

from functools import cache, cached_property

import numpy as np
import pandas as pd
from sklearn.metrics import roc_curve
from sklearn.model_selection import train_test_split
from xgboost import XGBClassifier

from helpers import EarlyStopped, Evaluation, Folds, evaluate, make_folds
from helpers.datasets import DATA
from helpers.lessons.heart import heart_patients

SEED = 101
N_SPLITS = 5
N_REPEATS = 100


def raw_patients() -> pd.DataFrame:
    """The file as pandas reads it when nobody tells it what ``?`` means."""
    return pd.read_csv(DATA / "heart_disease.csv")


class Study:
    """The lesson's rows, its folds and its 500 fits. Nothing is fitted before it is needed."""

    def __init__(self, seed: int = SEED) -> None:
        self.seed = seed
        X, y = heart_patients()
        self.patients = X.assign(disease=y)
        self.X_rest, self.X_test, self.y_rest, self.y_test = train_test_split(
            X, y, test_size=0.3, stratify=y, random_state=seed
        )

    @cached_property
    def folds(self) -> Folds:
        """100 repeats of 5 stratified folds of the rows outside the test set."""
        return make_folds(
            self.X_rest, n_splits=N_SPLITS, n_repeats=N_REPEATS, stratify=self.y_rest, random_state=self.seed
        )

    @cached_property
    def result(self) -> Evaluation:
        """The 500 fits. The notebook assigns its own run; if that cell was skipped, they are made here."""
        return _all_fits(self.seed)

    def first_split(self) -> list[pd.DataFrame | pd.Series]:
        """``X`` and ``y`` of the first fold's training rows, then of its validation rows."""
        return [part.iloc[rows] for rows in self.folds[0] for part in (self.X_rest, self.y_rest)]

    def curves(self, n_repeats: int = 10) -> list[tuple[np.ndarray, np.ndarray]]:
        """The ``(fpr, tpr)`` of each fold's validation rows, in the first repeats."""
        rows = self.result.predictions.query(f"subset == 'validation' and repeat <= {n_repeats}")
        return [roc_curve(fold["truth"], fold["score"])[:2] for _, fold in rows.groupby(["repeat", "fold"])]

    def first_fold(self) -> list[tuple[pd.DataFrame, pd.Series]]:
        """``(X, y)`` of the first fold's fitting rows, stopping rows and validation rows."""
        training, validation = self.folds[0]
        fitting, stopping = train_test_split(
            training, test_size=0.2, stratify=self.y_rest.iloc[training], random_state=self.seed
        )
        return [(self.X_rest.iloc[rows], self.y_rest.iloc[rows]) for rows in (fitting, stopping, validation)]


def stopped_model() -> EarlyStopped:
    """The model of the lesson's 500 fits."""
    trees = XGBClassifier(objective="binary:logistic", eval_metric="logloss", n_estimators=1000)
    return EarlyStopped(trees, patience=10, random_state=1)


@cache
def _all_fits(seed: int) -> Evaluation:
    study = Study(seed)
    test = (study.X_test, study.y_test)
    return evaluate(
        stopped_model(), study.X_rest, study.y_rest, study.folds, test=test, score_train=True, progress=False
    )


def redrawn_aucs(result: Evaluation, draws: int = 500, seed: int = SEED) -> pd.Series:
    """The models' mean test AUC, for each of many redraws of the test rows with replacement."""
    test = result.predictions.query("subset == 'test'")
    scores = test.pivot(index=["repeat", "fold"], columns="row", values="score")
    ill = test.groupby("row")["truth"].first().astype(bool)
    gaps = scores.loc[:, ill].to_numpy()[:, :, None] - scores.loc[:, ~ill].to_numpy()[:, None, :]
    # An AUC is a mean over (ill, healthy) pairs, so the models can be averaged once, pair by pair.
    wins = (np.sign(gaps).mean(axis=0) + 1) / 2
    rng = np.random.default_rng(seed)
    redraws = (np.ix_(*(rng.integers(size, size=size) for size in wins.shape)) for _ in range(draws))
    return pd.Series([wins[pairs].mean() for pairs in redraws], name="auc")
