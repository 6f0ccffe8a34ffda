"""Checks of lesson 1, tasks 1 to 4: roles and stratified folds on the whole credit table."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedKFold

from helpers import make_folds
from helpers.checks import (
    ROUNDING,
    Json,
    NotYet,
    as_dict,
    as_function,
    as_labels,
    as_numbers,
    as_splits,
    require,
    task,
)
from helpers.lessons.splits import as_fresh_splits, count_per_fold, fold_of_each_row, require_seed
from helpers.lessons.stratified_resampling.prepared import loans

TARGET = "credit_risk"
SEED = 7832
ROLES = ("features", "target", "stratum")

Joins = list[tuple[pd.DataFrame, pd.DataFrame]]
Strata = list[tuple[pd.DataFrame, str]]


def _roles(answer: object, _: None) -> Json:
    return {
        role: [names] if isinstance(names, str) else as_labels(names, f"column names under `{role}`")
        for role, names in as_dict(answer, ROLES).items()
    }


def _given() -> dict[str, object]:
    return {"credit": loans(), "is_bad": loans()[TARGET] == "bad"}


@task("Give the columns their roles", probe=_roles, given=_given)
def credit_roles(_: None, seen: Json) -> str:
    columns = list(loans().columns)
    for role in ROLES:
        for name in seen[role]:
            require(name in columns, f'`{name}`, under `"{role}"`, is not the name of a column.')
    require(seen["target"] == [TARGET], "The target is the one column that says how the loan ended.")
    require(TARGET not in seen["features"], "The target is among your features: a model could just read it.")
    for name in columns:
        require(name in [TARGET, *seen["features"]], f"`{name}` has no role, though it describes the loan.")
    require(len(seen["features"]) == len(columns) - 1, "You list a feature twice.")
    require(
        seen["stratum"] == [TARGET],
        "Your stratum is not the column that tells good loans from bad ones. A column may have two roles.",
    )
    return "The target has two roles: the model predicts it, and the folds are balanced on it."


@task("Make three stratified folds", probe=lambda answer, _: as_splits(answer), given=_given)
def stratified_folds(_: None, seen: Json) -> str:
    is_bad = (loans()[TARGET] == "bad").to_numpy()
    fold = fold_of_each_row(seen, len(is_bad), 3)
    for label, chosen in (("bad", is_bad), ("good", ~is_bad)):
        counts = count_per_fold(fold, chosen)
        require(
            np.ptp(counts) <= 1,
            f"Your folds hold {counts.tolist()} {label} loans, so they are not stratified on the target.",
        )
    require(
        np.count_nonzero(np.diff(fold[is_bad])) > 2,
        "Your folds take the bad loans in the order of the table. Shuffle the rows, with a seed.",
    )
    seeded = [
        make_folds(is_bad, n_splits=3, stratify=labels, random_state=SEED)
        for labels in (is_bad, ~is_bad, loans()[TARGET])
    ]
    splitter = StratifiedKFold(3, shuffle=True, random_state=SEED)
    require_seed(seen, [*seeded, splitter.split(is_bad, is_bad)], SEED, "StratifiedKFold")
    return "These folds are fixed: every model that you give them to is scored on the same rows."


def _tables_to_join(rng: np.random.Generator) -> Joins:
    """Samples whose folds differ widely in their fraction of bad loans, listed in a mixed-up order."""
    credit, cases = loans(), []
    for n_splits in (3, 4):
        size, n_bad = rng.integers(40, 50), 2 + 6 * rng.permutation(n_splits)
        fold = np.repeat(np.arange(1, n_splits + 1), size)
        risk = np.where(np.tile(np.arange(size), n_splits) < n_bad[fold - 1], "bad", "good")
        row = rng.permutation(len(fold))
        table = credit.sample(len(fold), random_state=rng, ignore_index=True)
        table[TARGET] = pd.Categorical(risk[np.argsort(row)], dtype=credit[TARGET].dtype)
        assignment = pd.DataFrame({"row": row, "repeat": 1, "fold": fold})
        cases.append((table, assignment.sample(frac=1, random_state=rng, ignore_index=True)))
    return cases


def _shares(answer: object, cases: Joins) -> Json:
    return [_in_fold_order(as_function(answer)(table, assignment)) for table, assignment in cases]


def _in_fold_order(shares: object) -> list[float]:
    if isinstance(shares, Mapping):
        shares = pd.Series(shares)
    if isinstance(shares, pd.DataFrame):
        shares = (shares.set_index("fold") if "fold" in shares else shares).squeeze("columns")
    return as_numbers(
        shares.sort_index() if isinstance(shares, pd.Series) else shares, "one fraction per fold"
    )


@task("Join the folds to the data", cases=_tables_to_join, probe=_shares)
def bad_share_per_fold(cases: Joins, seen: Json) -> str:
    for (table, assignment), got in zip(cases, seen, strict=True):
        is_bad, fold = (table[TARGET] == "bad").to_numpy(), assignment["fold"].to_numpy()
        n_bad, sizes = count_per_fold(fold, is_bad[assignment["row"]]), np.bincount(fold)[1:]
        require(len(got) == len(sizes), f"You return {len(got)} numbers for {len(sizes)} folds.")
        mistakes = {
            "You count the bad loans. The task asks for their fraction in each fold.": n_bad,
            "These are the fractions of good loans.": 1 - n_bad / sizes,
            "You divide by the good loans. Divide by all loans of the fold.": n_bad / (sizes - n_bad),
            "You divide by all the bad loans. Divide by all loans of the fold.": n_bad / n_bad.sum(),
            "These are percentages. A fraction lies between 0 and 1.": 100 * n_bad / sizes,
        }
        if np.allclose(got, n_bad / sizes, atol=ROUNDING):
            continue
        for mistake, values in mistakes.items():
            require(not np.allclose(got, values, atol=ROUNDING), mistake)
        require(
            not np.allclose(got, count_per_fold(fold, is_bad) / sizes, atol=ROUNDING),
            "You pair the two tables by position. The column `row` says which loan each row is about.",
        )
        require(
            not np.allclose(np.sort(got), np.sort(n_bad / sizes), atol=ROUNDING),
            "These are the right fractions in another order. Start with fold 1.",
        )
        raise NotYet(
            f"You return {np.round(got, 2).tolist()}, but the fractions of the given folds are "
            f"{np.round(n_bad / sizes, 2).tolist()}. The check's `loans` differ from `credit`."
        )
    return "Folds are data. You can join, count and plot them like any other table."


def _second_strata(rng: np.random.Generator) -> Strata:
    """Shuffled tables with the rare level of the lesson, and with columns of more levels."""
    columns = ("foreign_worker", "job", "savings")
    return [(loans().sample(frac=1, random_state=rng, ignore_index=True), column) for column in columns]


def _folds_by_column(answer: object, cases: Strata) -> Json:
    return [as_fresh_splits(as_function(answer)(table, column)) for table, column in cases]


@task("Stratify on two columns", cases=_second_strata, probe=_folds_by_column)
def folds_on_two_strata(cases: Strata, seen: Json) -> str:
    trials = [
        (*case, fold_of_each_row(splits, len(case[0]), 3)) for case, splits in zip(cases, seen, strict=True)
    ]
    uneven = [column for table, column, fold in trials if not _is_even(table, [TARGET, column], fold)]
    if uneven:
        require(
            not all(_is_even(table, [column], fold) for table, column, fold in trials),
            "Your folds are even in `column`, but you have dropped the target from the strata.",
        )
        require(
            not all(_is_even(table, [TARGET, "foreign_worker"], fold) for table, _, fold in trials),
            "Your folds suit `foreign_worker` whichever column is asked for. Use the argument `column`.",
        )
        require(
            not all(_is_even(table, [TARGET], fold) for table, _, fold in trials),
            "Your folds are even in the target alone. A stratum is now a combination of two values.",
        )
        raise NotYet(
            f"With the column `{uneven[0]}`, some combinations of its values and the target's are spread "
            "unevenly. Each combination needs a label of its own."
        )
    return "Each further column multiplies the strata, and a stratum needs a row for every fold."


def _is_even(table: pd.DataFrame, names: list[str], fold: np.ndarray) -> bool:
    stratum = table.groupby(names, observed=True).ngroup().to_numpy()
    return all(np.ptp(count_per_fold(fold, stratum == code)) <= 1 for code in np.unique(stratum))
