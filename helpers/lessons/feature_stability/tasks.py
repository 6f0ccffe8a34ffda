"""Tasks 1 to 4: importances and ranks in every fold, and a column of noise."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.model_selection import KFold
from sklearn.tree import DecisionTreeClassifier

from helpers.checks import ROUNDING, Json, Unreadable, as_function, as_table, require, require_close, task
from helpers.lessons.feature_stability.prepared import ranks_of

NORMAL_QUANTILES = {0.5: 0, 0.16: -1, 0.84: 1, 0.01: -2.33, 0.99: 2.33}
FEATURES = ["age", "chol", "cp", "sex", "thal"]


class Problem(NamedTuple):
    model: DecisionTreeClassifier
    X: pd.DataFrame
    y: pd.Series
    folds: list[tuple[np.ndarray, np.ndarray]]


def _problems(rng: np.random.Generator) -> list[Problem]:
    """Two tables whose index labels are not their positions."""
    problems = []
    for n_splits in (3, 4):
        X = pd.DataFrame(rng.normal(size=(90, 5)), columns=FEATURES, index=rng.permutation(90))
        y = (X.sum(axis=1) > 0).astype(int)
        model = DecisionTreeClassifier(max_depth=n_splits, random_state=0)
        problems.append(Problem(model, X, y, list(KFold(n_splits).split(X))))
    return problems


def _importance_tables(answer: object, problems: list[Problem]) -> Json:
    return [as_table(as_function(answer)(*problem), FEATURES) for problem in problems]


@task("Importances from every fold", cases=_problems, probe=_importance_tables, by_hand=("evaluate",))
def fold_importances(problems: list[Problem], seen: Json) -> str:
    for (model, X, y, folds), columns in zip(problems, seen, strict=True):
        got = pd.DataFrame(columns)[FEATURES].to_numpy()
        require(
            len(got) == len(folds), f"For {len(folds)} folds you return {len(got)} rows. Keep one for each."
        )
        require(
            np.ptp(got, axis=0).any(),
            "All your rows are the same. Fit on each fold's own rows, and keep each fit's importances.",
        )
        training, validation = (
            [model.fit(X.iloc[rows], y.iloc[rows]).feature_importances_ for rows in side]
            for side in zip(*folds, strict=True)
        )
        require(not np.allclose(got, validation), "You fit on the validation rows. Use the training rows.")
        require(
            np.allclose(got, training, atol=ROUNDING),
            "These are not the importances of `model` on each fold's training rows. One thing to check: the "
            "folds hold positions, not index labels, for both `X` and `y`.",
        )
    return "One fit gave one ranking. Now you have a sample of them."


def _gain_tables(rng: np.random.Generator) -> list[pd.DataFrame]:
    """Importances in which three features of the first fold tie at zero."""
    tables = [rng.dirichlet(np.ones(5), size=folds) for folds in (8, 11)]
    for table in tables:
        table[0, rng.choice(5, 3, replace=False)] = 0
    return [pd.DataFrame(table, columns=FEATURES) for table in tables]


def _rank_tables(answer: object, tables: list[pd.DataFrame]) -> Json:
    return [as_table(as_function(answer)(table), FEATURES) for table in tables]


@task("Rank within each fold", cases=_gain_tables, probe=_rank_tables, by_hand=("ranks_of",))
def fold_ranks(tables: list[pd.DataFrame], seen: Json) -> str:
    for importances, columns in zip(tables, seen, strict=True):
        got, ranks = pd.DataFrame(columns)[FEATURES].to_numpy(), ranks_of(importances).to_numpy()
        require(got.shape == ranks.shape, "Return one row for each fold, as in `importances`.")
        require(got.min() >= 1, f"Your ranks start at {got.min():g}. The most important feature has rank 1.")
        require(
            got.max() <= len(FEATURES),
            f"Your ranks go up to {got.max():g}, but there are 5 features. Rank within each row.",
        )
        require(
            not np.array_equal(got[1:], len(FEATURES) + 1 - ranks[1:]),
            "Your rank 1 is the least important feature. Rank from the largest value down.",
        )
        require(
            np.array_equal(got[1:], ranks[1:]),
            f"These are not the ranks within each fold. For {importances.iloc[1].round(3).tolist()} you give "
            f"{got[1].tolist()}, and the ranks are {ranks[1].tolist()}.",
        )
        require(
            np.array_equal(got, ranks),
            "Three features tie for the ranks 3 to 5, and you do not give them all the worst of these.",
        )
    return "Ranks drop the sizes and keep what a report usually claims: which feature comes first."


RankTables = list[tuple[pd.DataFrame, int]]


def _ranks_and_tops(rng: np.random.Generator) -> RankTables:
    """Ranks in which the last feature is always last, so that its fraction is 0."""
    tables = [rng.permuted(np.tile([1, 2, 3, 4], (folds, 1)), axis=1) for folds in (20, 30)]
    frames = [pd.DataFrame(table, columns=FEATURES[:4]).assign(thal=5) for table in tables]
    return list(zip(frames, (3, 2), strict=True))


def _fractions(answer: object, rank_tables: RankTables) -> Json:
    def by_name(fractions: object) -> Json:
        if not isinstance(fractions, pd.Series | dict):
            raise Unreadable.instead_of("a Series with one fraction for each feature", fractions)
        return dict(fractions)

    return [by_name(as_function(answer)(ranks, top)) for ranks, top in rank_tables]


@task("How often in the top three?", cases=_ranks_and_tops, probe=_fractions, by_hand=("rank_summary",))
def top_share(rank_tables: RankTables, seen: Json) -> str:
    for (ranks, top), fractions in zip(rank_tables, seen, strict=True):
        require(
            set(fractions) <= set(FEATURES),
            "Your Series is not indexed by feature. Average down the columns.",
        )
        require(
            set(fractions) == set(FEATURES), "A feature is missing. If it is never at the top, give it 0."
        )
        got = [fractions[name] for name in FEATURES]
        require(max(got) <= 1, f"You return {max(got):g}, which is above 1. A fraction is at most 1.")
        require(not np.allclose(got, (ranks < top).mean()), f"Rank {top} belongs to the top {top} too.")
        require(
            not np.allclose(got, (ranks == top).mean()), f"You count only rank {top}, not the better ones."
        )
        require_close(
            got,
            (ranks <= top).mean(),
            f"With `top={top}`, your fraction of folds with rank {top} or better",
            ROUNDING,
        )
    return "A fraction near 1 means that the claim holds in almost every fold. Near 0.5, it depends on luck."


def _features(rng: np.random.Generator) -> pd.DataFrame:
    """Rows whose index skips numbers, as after ``dropna``."""
    index = np.sort(rng.choice(400, 200, replace=False))
    return pd.DataFrame(rng.uniform(20, 80, size=(200, 2)), columns=FEATURES[:2], index=index)


def _planted(answer: object, X: pd.DataFrame) -> Json:
    given = [X.copy() for _ in range(3)]
    tables = [as_function(answer)(each, seed) for each, seed in zip(given, (1, 1, 2), strict=True)]
    # The shape of a distribution shows only in many rows.
    many = as_table(
        as_function(answer)(X.sample(10_000, replace=True, random_state=0, ignore_index=True), 3), ["noise"]
    )
    return {
        "tables": [as_table(table, ["noise"]) for table in tables],
        "given": as_table(given[0]),
        "quantiles": pd.to_numeric(pd.Series(many["noise"]), errors="coerce").quantile(
            list(NORMAL_QUANTILES)
        ),
    }


@task("Plant a column of noise", cases=_features, probe=_planted)
def plant_noise(X: pd.DataFrame, seen: Json) -> str:
    first, again, other = (pd.DataFrame(table) for table in seen["tables"])
    require(list(seen["given"]) == list(X), "You change the caller's `X`. Return a new frame.")
    require(
        len(first) == len(X) and first.notna().all(axis=None),
        "Your table has missing values, or another number of rows. One possible cause: pandas aligns a new "
        "Series by its index, and the index of `X` may skip numbers.",
    )
    require(
        set(first) == {*X, "noise"} and np.allclose(first[list(X)], X),
        "Keep the columns of `X` as they are, and add only `noise`.",
    )
    noise = first["noise"]
    require(noise.nunique() > 1, "Every row has the same noise. Draw one value for each row.")
    for (fraction, normal), got in zip(NORMAL_QUANTILES.items(), seen["quantiles"], strict=True):
        require(
            abs(got - normal) < 0.2,
            f"Your noise is not standard normal: {fraction:.0%} lies below {got:.2f}, not below {normal:g}.",
        )
    require(noise.equals(again["noise"]), "The same `seed` gives other noise on a second call.")
    require(not noise.equals(other["noise"]), "Another `seed` gives the same noise. Use the argument.")
    return "You know the true importance of this feature, which is more than you know about any other."
