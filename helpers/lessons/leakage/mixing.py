"""Tasks 5 and 6: why the scores of different folds must not be ranked together."""

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from helpers.checks import Json, NotYet, as_function, as_number, as_numbers, require, require_close, task


def _targets(rng: np.random.Generator) -> list[np.ndarray]:
    sizes = (6, int(rng.integers(9, 14)), int(rng.integers(20, 30)))
    return [(rng.permutation(size) < size // 3).astype(int) for size in sizes]


def _row_scores(answer: object, targets: list[np.ndarray]) -> Json:
    return [as_numbers(as_function(answer)(y), "one score for each row") for y in targets]


@task(
    "The scores of a model that knows nothing",
    cases=_targets,
    probe=_row_scores,
    by_hand=("cross_val_predict",),
)
def leave_one_out_scores(targets: list[np.ndarray], seen: Json) -> str:
    for y, got in zip(targets, seen, strict=True):
        require(len(got) == len(y), f"You return {len(got)} scores for {len(y)} rows.")
        others = y.sum() - y
        fractions = others / (len(y) - 1)
        require(not np.allclose(got, y.mean()), "Each row gets the fraction among all rows, itself included.")
        require(not np.allclose(got, others / len(y)), "You divide by all rows, but one of them is left out.")
        require(
            not np.allclose(got, others), "These are counts of positive rows. The score is their fraction."
        )
        require(
            not np.allclose(got, 1 - fractions),
            "This is the fraction of negative rows, not of positive ones.",
        )
        require_close(got, fractions, f"For `y = {y.tolist()}`, your fraction among the other rows")
    return (
        "Leaving out a positive row lowers the fraction, so all positive rows score below all negative ones."
    )


def _prediction_tables(rng: np.random.Generator) -> list[pd.DataFrame]:
    """Folds of unequal size, each with its scores shifted by an amount of its own."""

    def fold_rows(repeat: int, fold: int) -> pd.DataFrame:
        truth = np.arange(10 * fold + rng.integers(4)) % 2
        score = rng.uniform(0, 0.4) + rng.uniform(0, 0.4, len(truth)) + 0.06 * fold * truth
        return pd.DataFrame({"repeat": repeat, "fold": fold, "truth": truth, "score": score})

    return [
        pd.concat([fold_rows(repeat, fold) for repeat in repeats for fold in (1, 2, 3)], ignore_index=True)
        for repeats in ((1, 2), (1, 2, 3))
    ]


def _mean_aucs(answer: object, tables: list[pd.DataFrame]) -> Json:
    return [as_number(as_function(answer)(table)) for table in tables]


def _mean_auc(table: pd.DataFrame, keys: list[str]) -> float:
    return float(np.mean([roc_auc_score(rows["truth"], rows["score"]) for _, rows in table.groupby(keys)]))


@task("One AUC for each fold", cases=_prediction_tables, probe=_mean_aucs, by_hand=("pooled_roc",))
def auc_fold_by_fold(tables: list[pd.DataFrame], seen: Json) -> str:
    means = [_mean_auc(table, ["repeat", "fold"]) for table in tables]
    if np.allclose(seen, means):
        return "Each AUC now ranks the scores of a single model, so a shift between folds cannot move it."
    require(
        not np.allclose(seen, [roc_auc_score(table["truth"], table["score"]) for table in tables]),
        "This is one AUC of all rows, which ranks the scores of different models against each other.",
    )
    require(
        not np.allclose(seen, [_mean_auc(table, ["fold"]) for table in tables]),
        "You put fold 1 of every repeat together, but each of them has a model of its own.",
    )
    require(
        not np.allclose(seen, [_mean_auc(table, ["repeat"]) for table in tables]),
        "You take one AUC for each repeat, which still mixes the scores of its folds.",
    )
    raise NotYet(
        f"This is not the plain mean of the folds' own AUCs: you return {np.round(seen, 4).tolist()} for two "
        f"tables whose means are {np.round(means, 4).tolist()}."
    )
