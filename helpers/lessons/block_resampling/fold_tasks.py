"""Checks of lesson 2, tasks 3 and 5 to 7: making, using and auditing blocked folds."""

from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.dummy import DummyClassifier
from sklearn.neighbors import KNeighborsClassifier

from helpers.checks import (
    Json,
    NotYet,
    Unreadable,
    as_function,
    as_number,
    as_numbers,
    as_splits,
    require,
    task,
)
from helpers.lessons.block_resampling.prepared import samples
from helpers.lessons.splits import as_fresh_splits, count_per_fold, fold_of_each_row

N_SPLITS = 5
# Folds may have slightly different sizes, and a shuffle may now and then keep a group's like rows together.
ACCURACY_TOLERANCE = 0.04
SHARE_TOLERANCE = 0.03

Grouped = tuple[pd.DataFrame, pd.Series, pd.Series]
Splits = list[tuple[np.ndarray, np.ndarray]]
Audits = dict[str, tuple[Splits, np.ndarray, np.ndarray]]


def _blocked_fold_of_each_row(splits: Json, groups: ArrayLike, noun: str) -> np.ndarray:
    groups = np.asarray(groups)
    fold = fold_of_each_row(splits, len(groups), N_SPLITS)
    if len(split := pd.Series(fold).groupby(groups).nunique().loc[lambda count: count > 1]):
        first, second, *_ = np.unique(fold[groups == split.index[0]])
        raise NotYet(f"{noun} {split.index[0]} is in folds {first} and {second}. Keep its rows together.")
    return fold


@task(
    "Keep each Id in one fold", probe=lambda answer, _: as_splits(answer), given=lambda: {"cancer": samples()}
)
def blocked_folds(_: None, seen: Json) -> str:
    fold = _blocked_fold_of_each_row(seen, samples()["Id"], "Id")
    sizes = [len(test) for _, test in seen]
    require(min(sizes) > len(fold) / N_SPLITS / 2, f"Your folds have {sizes} rows. Make them about equal.")
    return "Every validation row now comes from an Id that the model has never seen."


def _personal_patterns(rng: np.random.Generator) -> list[tuple[Grouped, list[float]]]:
    """Ten groups and three classes, with rows of three kinds, and the fraction of each kind.

    A nearest-neighbour model gets *common* rows right, *personal* ones only if it has seen their
    group, and *lone* ones only if it has seen the row itself. So both accuracies follow from counting.
    The first table is sorted by group, which exposes folds that are not shuffled. The second is mixed,
    which exposes folds that keep the groups whole only because the rows were sorted.
    """
    cases = []
    for common, mixed in ((rng.integers(2, 4), False), (rng.integers(9, 12), True)):
        kinds = [int(common), 6, 2]
        kind = np.tile(np.repeat([0, 1, 2], kinds), 3 * 10)
        group, y = np.divmod(np.arange(len(kind)) // sum(kinds), 3)
        place = np.where(kind == 0, y, (y + 1) % 3) * 10
        # A direction of its own puts a pattern nearer to another class's common rows than to anything else.
        pattern = np.where(kind == 1, group, 10 + 2 * group + np.arange(len(kind)) % 2)
        X = pd.DataFrame(np.column_stack([place, np.eye(30)[pattern] * (kind > 0)[:, None]])).add_prefix("x")
        order = rng.permutation(len(X)) if mixed else np.arange(len(X))
        data = X.iloc[order].reset_index(drop=True), pd.Series(y[order]), pd.Series(group[order])
        cases.append((data, [count / sum(kinds) for count in kinds]))
    return cases


def _accuracies(answer: object, cases: list[tuple[Grouped, list[float]]]) -> Json:
    """Each table with a nearest-neighbour model, then the last with a model that only guesses."""
    sizes: list[int] = []

    # Defined here, so that clones of the model keep the same notes.
    class WatchedGuesser(DummyClassifier):
        def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: None = None) -> Self:
            sizes.append(np.shape(y)[0])
            return super().fit(X, y)

    # The default search starts threads, which on a busy machine take far longer than the work.
    trials = [(KNeighborsClassifier(1, algorithm="kd_tree"), *data) for data, _ in cases]
    trials.append((WatchedGuesser(), *cases[-1][0]))
    return {"means": [_means(as_function(answer)(*trial)) for trial in trials], "training rows": sizes}


def _means(result: object) -> list[float]:
    # The mean of a table of scores is a Series that holds one number.
    if isinstance(result, tuple | list) and all(np.size(mean) == 1 for mean in result):
        return [as_number(mean) for mean in result]
    return as_numbers(result, "a pair of mean accuracies")


@task(
    "Measure what blocking changes", cases=_personal_patterns, probe=_accuracies, by_hand=("score_both_ways",)
)
def accuracy_both_ways(cases: list[tuple[Grouped, list[float]]], seen: Json) -> str:
    *nearest, guessed = seen["means"]
    for (_, (common, personal, _)), got in zip(cases, nearest, strict=True):
        require(len(got) == 2, f"You return {len(got)} numbers. The task asks for two means.")
        require(not np.isnan(got).any(), "One of your means is NaN. Is the measure accuracy?")
        shuffled, blocked, memorised = (
            np.isclose(got, value, atol=ACCURACY_TOLERANCE) for value in (common + personal, common, 1)
        )
        require(
            not memorised.any(),
            "One of your numbers is 1. Here a model reaches that accuracy only on its own training rows.",
        )
        require(not (blocked[0] and shuffled[1]), "Your two numbers are swapped: shuffled comes first.")
        require(
            not shuffled[1],
            "Your second accuracy is that of folds that split the groups. `KFold`, `StratifiedKFold` and "
            "a plain number as `cv` all ignore `groups`.",
        )
        require(
            not blocked[0],
            "Your first accuracy is that of folds that keep the groups whole. The rows are sorted by group, "
            "so that happens unless you shuffle them.",
        )
        require(
            shuffled[0] and blocked[1],
            f"You return {got[0]:.2f} and {got[1]:.2f}, but the mean accuracies of the given model and data "
            f"are about {common + personal:.2f} and {common:.2f}.",
        )
    require(max(guessed) < 1 / 3 + ACCURACY_TOLERANCE, "You score another model. Use the argument `model`.")
    for share in np.divide(seen["training rows"], len(cases[-1][0][1])):
        require(
            abs(share - 0.8) < 0.02,
            f"A model trains on {share:.0%} of the rows. With five folds that is 80%.",
        )
    return "The gap between the two is what the model gains from having met the group before."


def _one_class_a_group(rng: np.random.Generator) -> list[Grouped]:
    """Many small groups, so that stratifying can succeed and luck cannot."""
    cases = []
    for n_groups in (150, 160, 170):
        group = rng.permutation(np.repeat(np.arange(n_groups), 2))
        y = (rng.permutation(n_groups) < 50)[group].astype(int)
        cases.append((pd.DataFrame({"x": rng.normal(size=len(y))}), pd.Series(y), pd.Series(group + 100)))
    return cases


def _folds(answer: object, cases: list[Grouped]) -> Json:
    return [as_fresh_splits(as_function(answer)(*case)) for case in cases]


@task("Stratify and block at once", cases=_one_class_a_group, probe=_folds)
def stratified_blocks(cases: list[Grouped], seen: Json) -> str:
    for (_, y, groups), splits in zip(cases, seen, strict=True):
        fold = _blocked_fold_of_each_row(splits, groups, "Group")
        shares = count_per_fold(fold, y) / [len(test) for _, test in splits]
        require(
            np.allclose(shares, y.mean(), atol=SHARE_TOLERANCE),
            f"The groups are whole, but the fraction of positive rows runs from {shares.min():.2f} to "
            f"{shares.max():.2f}. Stratify on `y` as well.",
        )
    return "Whole groups come first, and the classes are as even as the groups allow."


def _folds_to_audit(rng: np.random.Generator) -> Audits:
    """Valid folds, and folds with exactly one fault each."""
    n_splits, row = int(rng.integers(4, 6)), rng.permutation(120)
    group = row // 2
    y = (group < 2 * n_splits).astype(int)
    valid = group % n_splits
    one_lacks_a_class = np.where(y == 1, group % (n_splits - 1), valid)
    # The faults lie in the two highest folds, which are listed neither first nor last.
    order = np.roll(np.arange(n_splits), -1)
    schemes = {
        "valid": (valid, y),
        "split group": (valid - (row == 2 * (3 * n_splits - 1)), y),
        "no positive": (one_lacks_a_class, y),
        "no negative": (one_lacks_a_class, 1 - y),
    }
    return {
        name: (
            [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in order],
            truth,
            group,
        )
        for name, (fold, truth) in schemes.items()
    }


def _passes(answer: object, cases: Audits) -> Json:
    results = {name: as_function(answer)(*case) for name, case in cases.items()}
    for result in results.values():
        if not isinstance(result, bool | np.bool_):
            raise Unreadable.instead_of("`True` or `False`", result)
    return results


@task("Audit any folds", cases=_folds_to_audit, probe=_passes)
def passes_audit(_: Audits, seen: Json) -> str:
    valid, split_group, one_class = seen["valid"], seen["split group"], seen["no positive"]
    require(valid or not (split_group and one_class), "Your answer is reversed: `True` means no problems.")
    require(valid, "You reject folds that keep each group whole and have both classes in every fold.")
    require(not (split_group and one_class), "You miss both faults. Test `y` and `groups` in every fold.")
    require(
        not split_group,
        "You pass folds that have a group on both sides. The audit needs `groups`, in every fold.",
    )
    require(
        not one_class,
        "You pass a fold with no positive row. The audit needs `y`, in the validation rows of every fold.",
    )
    require(not seen["no negative"], "You pass a fold with only positive rows. It needs both classes.")
    return "Put this in an `assert` before you fit anything, whoever made the folds."
