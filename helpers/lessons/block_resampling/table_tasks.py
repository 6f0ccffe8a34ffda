"""Checks of lesson 2, tasks 1, 2 and 4: reading the Ids of a table."""

import numpy as np
import pandas as pd

from helpers.checks import (
    Json,
    as_function,
    as_labels,
    as_numbers,
    as_parts,
    as_table,
    refuse_known_mistakes,
    require,
    require_close,
    task,
)
from helpers.lessons.block_resampling.prepared import samples

Tables = list[pd.DataFrame]


def _tables_with_repeats(rng: np.random.Generator) -> Tables:
    """Parts of the real table, in which Ids occur once, twice and three times."""
    cancer, tables = samples(), []
    for twice in (rng.integers(3, 8), rng.integers(10, 15)):
        sizes = np.repeat([1, 2, 3], [30, int(twice), 2])
        ids = np.repeat(rng.choice(cancer["Id"].unique(), len(sizes), replace=False), sizes)
        table = cancer.drop_duplicates().sample(len(ids), random_state=rng, ignore_index=True)
        table.loc[0, "Bare.nuclei"] = np.nan
        tables.append(table.assign(Id=rng.permutation(ids)))
    return tables


def _counts(answer: object, tables: Tables) -> Json:
    return [as_numbers(as_function(answer)(table), "a pair of counts") for table in tables]


@task("Count the repeated Ids", cases=_tables_with_repeats, probe=_counts)
def count_repeated_ids(tables: Tables, seen: Json) -> str:
    for got in seen:
        require(len(got) == 2, f"You return {len(got)} numbers. The task asks for two: Ids, then rows.")
    sizes = [table["Id"].value_counts() for table in tables]
    n_ids, n_rows = np.transpose([((size > 1).sum(), size[size > 1].sum()) for size in sizes])
    ids, rows = np.transpose(seen)
    refuse_known_mistakes(
        [ids, rows], {"Your two numbers are swapped: the Ids come first, then their rows.": [n_rows, n_ids]}
    )
    mistakes = {
        "You count all different Ids, also those that occur only once.": [len(size) for size in sizes],
        "You count an Id with three rows twice. Count each Id once.": n_rows - n_ids,
        "You miss the Ids that occur more than twice.": [(size == 2).sum() for size in sizes],
    }
    refuse_known_mistakes(ids, mistakes)
    refuse_known_mistakes(
        rows, {"You leave out the first row of each repeated Id. It counts too.": n_rows - n_ids}
    )
    for table, got, *right in zip(tables, seen, n_ids, n_rows, strict=True):
        require_close(got[0], right[0], f"For a table of {len(table)} rows, your number of repeated Ids")
        require_close(got[1], right[1], "Your first number is right, but your number of rows")
    return "Do this count on any new table, for every column that might name a person, a place or a device."


def _three_parts(answer: object, tables: Tables) -> Json:
    results = []
    for table in tables:
        X, y, groups = as_parts(as_function(answer)(table), 3, "three things, `X, y, groups`")
        results.append(
            [as_table(X), as_labels(y, "one target per row"), as_labels(groups, "one group per row")]
        )
    return results


@task("Make the Id a group, not a feature", cases=_tables_with_repeats, probe=_three_parts)
def features_target_groups(tables: Tables, seen: Json) -> str:
    for table, (X, y, groups) in zip(tables, seen, strict=True):
        require("Id" not in X, "`Id` is still a feature. A model could use it to recognise a patient.")
        require("Class" not in X, "The target `Class` is still among the features.")
        grades = table.drop(columns=["Id", "Class"])
        require(set(X) == set(grades), "`X` should have the nine grades as its columns, and no others.")
        require(
            {len(y), len(groups), *map(len, X.values())} == {len(table)},
            "Your results do not have one entry for each row. Keep repeated Ids and incomplete rows.",
        )
        require(y != table["Id"].tolist(), "The order is `X, y, groups`, and your `y` holds the Ids.")
        require(set(y) <= {0, 1}, f"`y` should hold 1 and 0, but yours begins {y[:3]}.")
        malignant = table["Class"] == "malignant"
        require(y != (~malignant).tolist(), "Your `y` is 1 for `benign`. The positive class is `malignant`.")
        require(y == malignant.tolist(), "Your `y` does not mark the malignant rows of the given table.")
        require(
            np.array_equal(pd.Series(groups).factorize()[0], table["Id"].factorize()[0]),
            "Two rows should be in the same group exactly when they have the same `Id`.",
        )
        require(
            (np.isclose(pd.DataFrame(X)[grades.columns].astype(float), grades) | grades.isna()).all(
                axis=None
            ),
            "The rows of `X` are not those of the given table, in its order.",
        )
    return "The groups are now separate from the features: the splitter sees them, and the model does not."


def _assignments(rng: np.random.Generator) -> Tables:
    """Ids of one row, of several rows in one fold, and in two or three folds; then a table with no fault."""
    patterns = [[0], [0], [0, 0], [0, 0, 0], [0, 1], [0, 0, 1], [0, 1, 2]]
    tables = []
    for chosen in (patterns, patterns[:4]):
        ids = rng.choice(np.arange(10, 100), len(chosen), replace=False)
        lines = [
            (each, fold)
            for each, pattern in zip(ids, chosen, strict=True)
            for fold in rng.permutation(5)[pattern] + 1
        ]
        tables.append(pd.DataFrame(rng.permutation(lines), columns=["Id", "fold"]))
    return tables


def _listed_ids(answer: object, tables: Tables) -> Json:
    return [as_labels(as_function(answer)(table), "a list of Ids") for table in tables]


@task("Is any Id in two folds?", cases=_assignments, probe=_listed_ids)
def ids_in_several_folds(tables: Tables, seen: Json) -> str:
    for table, got in zip(tables, seen, strict=True):
        folds = table.groupby("Id")["fold"].agg(sorted)
        for listed in got:
            require(
                listed in folds.index,
                f"You list `{listed}`, which is not an Id. If these are counts, take their index.",
            )
            own = folds[listed]
            require(len(own) > 1, f"You list Id {listed}, which has only one row, and so only one fold.")
            require(
                len(set(own)) > 1,
                f"You list Id {listed}, whose {len(own)} rows are all in fold {own[0]}. "
                "Count an Id's different folds, not its rows.",
            )
        for each, own in folds.items():
            require(len(set(own)) == 1 or each in got, f"You miss Id {each}, whose rows are in folds {own}.")
        require(len(set(got)) == len(got), "You list an Id more than once.")
    return "An empty list from this function is the proof that folds are blocked."
