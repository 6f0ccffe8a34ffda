"""Task 5: permutation importance. The check's model notes every table that it is asked to score."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from helpers.checks import (
    Json,
    Unreadable,
    as_function,
    as_number,
    equals_if_rounded,
    require,
    require_close,
    task,
)
from helpers.lessons.feature_stability.prepared import SHUFFLES

Rows = tuple[pd.DataFrame, pd.Series]


class _Witness(LogisticRegression):
    """A fitted model that keeps a record of how it is used."""

    def watch(self) -> dict[str, Any]:
        self.record: dict[str, Any] = {"tables": [], "scores": [], "refitted": False, "classes": False}
        return self.record

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> "_Witness":
        if hasattr(self, "record"):
            self.record["refitted"] = True
        return super().fit(X, y, sample_weight)

    def predict(self, X: Any) -> np.ndarray:
        self.record["classes"] = True
        return super().predict(X)

    def decision_function(self, X: Any) -> np.ndarray:
        if pd.DataFrame(X).isna().any(axis=None):
            raise Unreadable(
                "Your shuffled table has missing values. One possible cause: pandas aligns a Series by its "
                "index, and the index of validation rows skips numbers. Assign an array instead."
            )
        scores = super().decision_function(X)
        self.record["tables"].append(np.array(X, dtype=float))
        self.record["scores"].append(scores)
        return scores


def _rows(rng: np.random.Generator) -> Rows:
    index = np.sort(rng.choice(300, 60, replace=False))  # like real validation rows
    X = pd.DataFrame(rng.normal(size=(60, 3)), columns=["age", "cp", "chol"], index=index)
    return X, (2 * X["cp"] + 2 * X["age"] + rng.normal(size=60) > 0).astype(int)


def _drops(answer: object, rows: Rows) -> Json:
    """For a model that `cp` helps, and for one that has learnt `age` the wrong way round."""
    X, y = rows
    runs = {}
    for column, learnt in (("cp", X), ("age", X.assign(age=-X["age"]))):
        model, given = _Witness().fit(learnt, y), X.copy()
        record = model.watch()
        drop = as_number(as_function(answer)(model, given, y.copy(), column))
        runs[column] = {**record, "drop": drop, "given": given.to_numpy()}
    return runs


def _judge_shuffles(X: pd.DataFrame, column: str, shuffled: list[np.ndarray]) -> None:
    require(
        shuffled,
        "The model never gets a shuffled table. One possible cause: if you assign a shuffled Series, pandas "
        "puts it back in the order of its index: assign its values.",
    )
    others = X.columns != column
    for table in shuffled:
        require(
            table.shape == X.shape and np.array_equal(table[:, others], X.loc[:, others]),
            f"Other columns than `{column}` move too. Shuffle only the one that is asked for.",
        )
        require(
            np.array_equal(np.sort(table[:, ~others].ravel()), np.sort(X[column])),
            "You give the column new values. Keep its own values, in another order.",
        )
    orders = len({table.tobytes() for table in shuffled})
    require(orders == SHUFFLES, f"The task asks for 10 different shuffles, and the model saw {orders}.")


def _judge_drop(X: pd.DataFrame, y: pd.Series, column: str, seen: Json) -> None:
    require(not seen["refitted"], "You fit the model again. The question is what this fit relies on.")
    require(not seen["classes"], "You use predicted classes. An AUC needs the scores.")
    require(np.array_equal(seen["given"], X), "You leave the caller's `X_valid` shuffled. Work on a copy.")
    tables = [np.array(table) for table in seen["tables"]]
    intact = np.array([np.array_equal(table, X) for table in tables])
    require(
        intact.any(), "The model never scores `X_valid` as it is, so there is no intact AUC to compare with."
    )
    _judge_shuffles(X, column, [table for table, same in zip(tables, intact, strict=True) if not same])
    aucs = np.array([roc_auc_score(y, scores) for scores in seen["scores"]])
    before, after = aucs[intact].mean(), aucs[~intact].mean()
    if equals_if_rounded(seen["drop"], before - after):
        return
    require(
        before >= after or not np.isclose(seen["drop"], [0, after - before]).any(),
        "Shuffling can also raise the AUC. The importance is then below zero: keep its sign.",
    )
    require(not np.isclose(seen["drop"], after), "This is the AUC after shuffling. Return its fall.")
    require(
        not np.isclose(seen["drop"], after - before),
        "The sign is reversed. Score with column 1, and subtract the shuffled AUC from the intact one.",
    )
    require_close(
        seen["drop"], before - after, "Your shuffles are right, but your intact AUC minus their mean AUC"
    )


@task("Permutation importance", cases=_rows, probe=_drops, by_hand=("permutation_importance", "auc_drops"))
def permutation_drop(rows: Rows, seen: Json) -> str:
    for column in ("cp", "age"):
        _judge_drop(*rows, column, seen[column])
    return "This works for any model and any measure, since it needs nothing but predictions."
