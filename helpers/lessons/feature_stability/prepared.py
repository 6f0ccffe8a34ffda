"""The lesson's model, and its importances in every fold."""

from functools import cached_property

import numpy as np
import pandas as pd
from scipy.stats import rankdata
from xgboost import XGBClassifier

from helpers import Evaluation, Folds, evaluate, make_folds
from helpers.lessons.heart import heart_patients

SEED = 0
SHUFFLES = 10


def heart_study(seed: int = SEED) -> tuple[XGBClassifier, pd.DataFrame, pd.Series, Folds]:
    """A small XGBoost model, the features, the target and 10 x 5 folds."""
    X, y = heart_patients()
    model = XGBClassifier(
        n_estimators=50, max_depth=4, importance_type="total_gain", n_jobs=1, random_state=0
    )
    return model, X, y, make_folds(X, n_splits=5, n_repeats=10, stratify=y, random_state=seed)


def ranks_of(importances: pd.DataFrame) -> pd.DataFrame:
    """Each fold's ranks: 1 for the largest importance, and the worst of their ranks for ties."""
    return importances.rank(axis=1, ascending=False, method="max").astype(int)


def rank_summary(importances: pd.DataFrame) -> pd.DataFrame:
    """For each feature, its best and worst rank and how often it leads, by falling mean importance."""
    ranks = ranks_of(importances)
    summary = {
        "Best rank": ranks.min(),
        "Worst rank": ranks.max(),
        "Fraction first": (ranks == 1).mean(),
        "Fraction in top three": (ranks <= 3).mean(),
    }
    return pd.DataFrame(summary).loc[importances.mean().sort_values(ascending=False).index]


def auc_drops(model: XGBClassifier, X: pd.DataFrame, y: pd.Series, rng: np.random.Generator) -> pd.Series:
    """Permutation importance as scikit-learn defines it, with all shuffled tables scored in one call."""
    rows, columns = X.shape
    tables = np.tile(X.to_numpy(dtype=float), (columns + 1, SHUFFLES, 1, 1))  # the last stay unshuffled
    for column in range(columns):
        tables[column, :, :, column] = rng.permuted(tables[column, :, :, column], axis=1)
    scores = model.predict_proba(pd.DataFrame(tables.reshape(-1, columns), columns=X.columns))[:, 1]
    ill = y.to_numpy() == 1
    # Up to a constant, which the difference cancels, an AUC is the positives' mean rank over the negatives.
    rank_sums = rankdata(scores.reshape(columns + 1, SHUFFLES, rows), axis=2)[:, :, ill].sum(axis=(1, 2))
    return pd.Series(rank_sums[-1] - rank_sums[:-1], X.columns) / (SHUFFLES * ill.sum() * (~ill).sum())


class Rankings:
    """Importances of the 13 features and a column of noise, by fold. All come from the same 50 fits."""

    def __init__(self, noise_seed: int = SEED, seed: int = SEED) -> None:
        self._seed = seed
        self._model, X, self._y, self._folds = heart_study(seed)
        self._X = X.assign(noise=np.random.default_rng(noise_seed).normal(size=len(X)))

    @cached_property
    def _result(self) -> Evaluation:
        return evaluate(self._model, self._X, self._y, list(self._folds), keep_models=True, progress=False)

    @cached_property
    def gain(self) -> pd.DataFrame:
        """Each feature's fraction of the total gain."""
        return self._result.importances

    @cached_property
    def default_gain(self) -> pd.DataFrame:
        """The fractions by XGBoost's default, the mean gain of a feature's splits."""
        gains = [model.get_booster().get_score(importance_type="gain") for model in self._result.models]
        table = pd.DataFrame(gains, index=self.gain.index, columns=self.gain.columns).fillna(0)
        return table.div(table.sum(axis=1), axis=0)

    @cached_property
    def permutation(self) -> pd.DataFrame:
        """The fall in AUC when a feature is shuffled among the validation rows."""
        rng = np.random.default_rng(self._seed)
        drops = [
            auc_drops(model, self._X.iloc[rows], self._y.iloc[rows], rng)
            for model, (_, rows) in zip(self._result.models, self._folds, strict=True)
        ]
        return pd.DataFrame(drops, index=self.gain.index)
