"""The checks of lesson 11 on the joined table of all hospitals."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from helpers import load_heart_hospitals
from helpers.checks import (
    ROUNDING,
    Json,
    NotYet,
    Unreadable,
    as_function,
    as_number,
    as_table,
    plain,
    refuse_known_mistakes,
    require,
    require_close,
    task,
)
from helpers.lessons.other_hospitals.prepared import NEVER_ZERO, without_false_zeros
from helpers.lessons.splits import as_fresh_splits, fold_of_each_row

PLACES = ["Oslo", "Lima", "Accra", "Delhi", "Perth"]


def _patients(rng: np.random.Generator) -> list[pd.DataFrame]:
    """Real patients, with false zeros in new places."""
    patients, tables = load_heart_hospitals(), []
    for n_rows in (150, 200):
        table = patients.sample(n_rows, random_state=rng).reset_index(drop=True)
        for column in NEVER_ZERO:
            table.loc[rng.choice(n_rows, 5, replace=False), column] = 0
        tables.append(table)
    return tables


def _marked(answer: object, tables: list[pd.DataFrame]) -> Json:
    seen = []
    for table in tables:
        given = table.copy()
        result = as_table(as_function(answer)(given), list(table))
        seen.append({"result": result, "input_is_kept": plain(given.equals(table))})
    return seen


@task("Mark what was not measured", cases=_patients, probe=_marked, by_hand=("without_false_zeros",))
def mark_unmeasured(tables: list[pd.DataFrame], seen: Json) -> str:
    for table, each in zip(tables, seen, strict=True):
        got, right = pd.DataFrame(each["result"]), without_false_zeros(table)
        require(
            len(got) == len(table),
            f"You return {len(got)} of {len(table)} patients. Keep them all: their other values are useful.",
        )
        require(each["input_is_kept"], "You change the table that you were given. Work on `table.copy()`.")
        require(
            got["hospital"].tolist() == table["hospital"].tolist(), "Keep the column `hospital` as it is."
        )
        for column in table.columns.drop("hospital"):
            yours, was_zero = pd.to_numeric(got[column], errors="coerce"), table[column] == 0
            require(yours.notna().equals(got[column].notna()), f"`{column}` now holds text. Use `np.nan`.")
            if column in NEVER_ZERO:
                require(
                    not (yours == 0).any(),
                    f"`{column}` still has zeros. Can a living patient have that value?",
                )
                require(
                    yours[was_zero].isna().all(), f"You fill the zeros of `{column}` with numbers. Use NaN."
                )
            else:
                require(
                    yours[was_zero].notna().all(), f"In `{column}`, 0 is a real value, but you remove it."
                )
            require(
                np.allclose(yours, right[column], equal_nan=True),
                f"You change values of `{column}` that should stay as they are.",
            )
    return "No error would have warned you: a model simply reads 0 as a very low cholesterol."


def _scored(rng: np.random.Generator) -> list[pd.DataFrame]:
    tables = []
    for n_places in (3, 4):
        place = np.repeat(np.arange(n_places), 40)
        truth = (np.tile(np.arange(40), n_places) < 8 + 8 * place).astype(int)
        score = 0.2 + 0.1 * place + 0.15 * truth + rng.uniform(-0.15, 0.15, len(truth))
        table = pd.DataFrame({"hospital": np.take(PLACES, place), "truth": truth, "score": score})
        tables.append(table.sample(frac=1, random_state=rng).reset_index(drop=True))
    return tables


def _by_name(answer: object, tables: list[pd.DataFrame]) -> Json:
    seen = []
    for table in tables:
        aucs = as_function(answer)(table)
        if not isinstance(aucs, Mapping | pd.Series):
            raise Unreadable.instead_of("a dict or a Series with one AUC for each hospital", aucs)
        seen.append({str(name): as_number(auc) for name, auc in aucs.items()})
    return seen


@task("The AUC within each hospital", cases=_scored, probe=_by_name, by_hand=("summarize",))
def auc_within(tables: list[pd.DataFrame], seen: Json) -> str:
    for table, aucs in zip(tables, seen, strict=True):
        names = sorted(set(table["hospital"]))
        require(
            sorted(aucs) == names,
            f"The check's table has the hospitals {names}, but your result has the keys {list(aucs)[:6]}.",
        )
        parts = [table[table["hospital"] == name] for name in names]
        right = np.array([roc_auc_score(part["truth"], part["score"]) for part in parts])
        got = [aucs[name] for name in names]
        if np.allclose(got, right, atol=ROUNDING):
            continue
        mistakes = {
            "Every hospital gets the AUC of the whole table. Use only that hospital's rows.": (
                roc_auc_score(table["truth"], table["score"])
            ),
            "You turn the scores into decisions at 0.5. The AUC needs the scores themselves.": [
                roc_auc_score(part["truth"], part["score"] >= 0.5) for part in parts
            ],
            "You score the rows of the other hospitals. Use each hospital's own rows.": [
                roc_auc_score(rest["truth"], rest["score"]) for rest in (table.drop(p.index) for p in parts)
            ],
        }
        refuse_known_mistakes(got, mistakes)
        for name, auc in zip(names, right, strict=True):
            require_close(aucs[name], auc, f"For the check's hospital {name}, your AUC", ROUNDING)
    return "A doctor compares patients of one hospital, so this is the AUC that matters to the doctor."


def _hospitals(rng: np.random.Generator) -> list[pd.Series]:
    """The second has an index that differs from its positions, as after a filter."""
    first, second = (rng.permutation(np.repeat(PLACES[:n], np.arange(n) + 4)) for n in (3, 5))
    return [
        pd.Series(first, name="hospital"),
        pd.Series(second, 100 + np.arange(len(second)), name="hospital"),
    ]


def _splits(answer: object, cases: list[pd.Series]) -> Json:
    return [as_fresh_splits(as_function(answer)(hospital)) for hospital in cases]


@task("Leave one hospital out", cases=_hospitals, probe=_splits)
def hospital_splits(cases: list[pd.Series], seen: Json) -> str:
    for hospital, splits in zip(cases, seen, strict=True):
        require(
            len(splits) == hospital.nunique(),
            f"You return {len(splits)} splits for {hospital.nunique()} hospitals. Make one for each.",
        )
        sides = [side for split in splits for side in split]
        require(
            not all(len(side) == len(hospital) and set(side) <= {0, 1} for side in sides),
            "You return masks of `True` and `False`. Return the positions of the rows.",
        )
        rows = {row for side in sides for row in side}
        require(
            rows != set(hospital.index) or rows == set(range(len(hospital))),
            "You return index labels. After a filter they differ from the positions, which count from 0.",
        )
        fold = fold_of_each_row(splits, len(hospital), len(splits))
        for name, n_folds in pd.Series(fold).groupby(hospital.to_numpy()).nunique().items():
            if n_folds > 1:
                raise NotYet(f"The patients of {name} are scored in {n_folds} splits. Keep them together.")
    return "These are lesson 2's blocked folds, with a whole hospital as the group."
