"""Tasks 1 and 2: choose the features on the training rows alone."""

from typing import NamedTuple

import numpy as np
from sklearn.base import clone
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline

from helpers.checks import Json, NotYet, Unreadable, as_function, as_numbers, require, task


class Fold(NamedTuple):
    X: np.ndarray
    y: np.ndarray
    train: np.ndarray
    validation: np.ndarray


def class_gaps(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    return X[y == 1].mean(axis=0) - X[y == 0].mean(axis=0)


def _largest(values: np.ndarray, count: int) -> set[int]:
    return set(np.argsort(-values)[:count].tolist())


def noise_fold(rng: np.random.Generator, n_features: int) -> Fold:
    """The classes differ in size, so that their sums do not rank the columns as their means do."""
    order = rng.permutation(60)
    y = np.empty(60, dtype=int)
    y[order] = np.arange(60) % 3 == 0
    return Fold(rng.normal(size=(60, n_features)), y, np.sort(order[:40]), np.sort(order[40:]))


def _selections(rng: np.random.Generator) -> list[tuple[Fold, int]]:
    return [(noise_fold(rng, 200), count) for count in (20, 25, int(rng.integers(3, 8)))]


def _chosen_columns(answer: object, cases: list[tuple[Fold, int]]) -> Json:
    choose = as_function(answer)
    return [as_numbers(choose(X, y, train, count), "column positions") for (X, y, train, _), count in cases]


@task("Choose on the training rows", cases=_selections, probe=_chosen_columns, by_hand=("get_support",))
def strongest_columns(cases: list[tuple[Fold, int]], seen: Json) -> str:
    for ((X, y, train, _), count), columns in zip(cases, seen, strict=True):
        require(
            len(columns) == count,
            f"With `count={count}` you return {len(columns)} values, not {count} positions.",
        )
        require(
            all(column.is_integer() for column in columns),
            "These are not whole numbers. Return the columns' positions.",
        )
        chosen, gaps = set(columns), class_gaps(X[train], y[train])
        if chosen == _largest(np.abs(gaps), count):
            continue
        require(
            chosen != _largest(np.abs(class_gaps(X, y)), count),
            "These columns are the strongest on all rows, so the validation rows influence the choice.",
        )
        require(
            chosen not in (_largest(gaps, count), _largest(-gaps, count)),
            "You rank the gaps with their signs. A column is as useful when the other class lies higher.",
        )
        require(
            chosen != _largest(-np.abs(gaps), count),
            "These are the weakest columns. A sort starts with the smallest.",
        )
        require(
            chosen != _largest(np.abs((2 * y[train] - 1) @ X[train]), count),
            "You compare the sums of the classes, but one class has more rows. Compare their means.",
        )
        raise NotYet(
            "These are not the columns with the widest gap between the class means on the training rows: "
            f"{len(chosen & _largest(np.abs(gaps), count))} of your {count} are among them."
        )
    return "Each fold now makes its own choice, and its validation rows take no part in that choice."


class TableWithNaN(NamedTuple):
    X: np.ndarray
    y: np.ndarray
    counts: tuple[int, int]


def _table_with_nan(rng: np.random.Generator) -> TableWithNaN:
    """Columns of which the first three tell the classes apart, with some cells missing."""
    X, y = rng.normal(size=(80, 30)), np.arange(80) % 2
    X[:, :3] += 4 * y[:, None]
    X[rng.random(X.shape) < 0.05] = np.nan
    return TableWithNaN(X, y, (3, int(rng.integers(4, 10))))


def _describe_pipeline(answer: object, cases: TableWithNaN) -> Json:
    described = []
    for count in cases.counts:
        model = as_function(answer)(count)
        if not isinstance(model, Pipeline):
            raise Unreadable.instead_of("a `Pipeline`", model)
        steps = [step for _, step in model.steps]
        seen: Json = {
            "fitted": any(hasattr(step, "n_features_in_") for step in steps),
            "fillers": [
                (at, step.strategy) for at, step in enumerate(steps) if isinstance(step, SimpleImputer)
            ],
            "selectors": [at for at, step in enumerate(steps) if hasattr(step, "get_support")],
            "logistic": isinstance(steps[-1], LogisticRegression),
        }
        if seen["fillers"] and seen["selectors"] and seen["fillers"][0][0] < seen["selectors"][0]:
            fitted = clone(model).fit(cases.X, cases.y)
            seen["kept"] = fitted[seen["selectors"][0]].get_support(indices=True)
        described.append(seen)
    return described


@task("Seal the steps in a Pipeline", cases=_table_with_nan, probe=_describe_pipeline)
def sealed_pipeline(cases: TableWithNaN, seen: Json) -> str:
    for count, model in zip(cases.counts, seen, strict=True):
        require(not model["fitted"], "A step is already fitted. Leave all fitting to the cross-validation.")
        require(model["selectors"], "No step chooses columns, so the choice would have to be made outside.")
        require(
            model["fillers"], "No `SimpleImputer` fills the missing values, which the later steps cannot use."
        )
        require(
            "kept" in model,
            "The columns are chosen before missing values are filled. Steps run in their order.",
        )
        require(model["fillers"][0][1] == "median", "Missing values are filled, but not with the median.")
        require(model["logistic"], "The last step is not a logistic regression.")
        require(len(model["kept"]) == count, f"With `count={count}` you keep {len(model['kept'])} columns.")
        require({0, 1, 2} <= set(model["kept"]), "Your selector drops columns that tell the classes apart.")
    return "Cross-validation fits a fresh copy of all these steps on each fold's training rows."
