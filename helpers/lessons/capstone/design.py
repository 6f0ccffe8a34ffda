"""Tasks 1 to 3: the target, the features and the folds, each tried on small clinics of its own."""

import numpy as np
import pandas as pd

from helpers.checks import Json, as_function, as_labels, as_table, require, task
from helpers.lessons.capstone.prepared import made_up_visits
from helpers.lessons.splits import as_fresh_splits, count_per_fold, fold_of_each_row

N_SPLITS = 5
N_REPEATS = 5
OUTCOMES = ("stable", "relapse")
LOGARITHMS = (np.log, np.log2, np.log10, np.log1p)

Clinics = list[pd.DataFrame]


def _small_clinics(rng: np.random.Generator) -> Clinics:
    return [
        made_up_visits(int(rng.integers(10**6)), n_patients, n_markers)
        for n_patients, n_markers in ((80, 3), (100, 5))
    ]


def _clinics_with_both_starts(rng: np.random.Generator) -> Clinics:
    """One starts with each outcome, which exposes codes that follow the order of the rows."""
    clinics = _small_clinics(rng)
    firsts = [
        (visits["outcome"] == outcome).argmax() for visits, outcome in zip(clinics, OUTCOMES, strict=True)
    ]
    return [visits.iloc[first:].reset_index(drop=True) for visits, first in zip(clinics, firsts, strict=True)]


def _targets(answer: object, clinics: Clinics) -> Json:
    return [as_labels(as_function(answer)(visits), "one value for each visit") for visits in clinics]


@task("The target", cases=_clinics_with_both_starts, probe=_targets)
def refereed_target(clinics: Clinics, seen: Json) -> str:
    for visits, target in zip(clinics, seen, strict=True):
        relapse = (visits["outcome"] == "relapse").to_numpy()
        require(len(target) == len(visits), f"You return {len(target)} values for {len(visits)} visits.")
        require(set(target) <= {0, 1}, "The later steps need 0 and 1, but you return other values.")
        require(len(set(target)) == 2, f"You return {target[0]} for every visit, whatever its outcome.")
        require(
            not np.array_equal(target, ~relapse),
            f"In a table whose first outcome is `{visits['outcome'][0]}`, your 1 stands for `stable`. "
            "The measure would then say how well the model finds stable patients.",
        )
        require(np.array_equal(target, relapse), "Your values do not follow the column `outcome` row by row.")
    return "Codes follow the alphabet or the order of the rows. Name the positive class yourself."


def _feature_tables(answer: object, clinics: Clinics) -> Json:
    return [as_table(as_function(answer)(visits)) for visits in clinics]


@task("The features", cases=_small_clinics, probe=_feature_tables)
def refereed_features(clinics: Clinics, seen: Json) -> str:
    barred = {
        "outcome": "The target is among your features.",
        "patient": "The patient's number is among your features. It says nothing about a new patient.",
        "steroid_courses": "A column is not yet known at the visit. Read when each is recorded.",
    }
    for visits, table in zip(clinics, seen, strict=True):
        for name, mistake in barred.items():
            require(name not in table, mistake)
        usable = [name for name in visits if name not in barred]
        for name in usable:
            require(name in table, f"You leave out `{name}`, which is known at the visit and may be used.")
            require(len(table[name]) == len(visits), "Your table does not have one row for each visit.")
            forms = [visits[name], *(log(visits[name]) for log in LOGARITHMS if name == "crp")]
            require(
                any(np.allclose(table[name], form) for form in forms),
                f"You change the values of `{name}` in a way that the draft does not. Leave that to the "
                "model: a step that learns from the rows belongs inside the folds.",
            )
        require(len(table) == len(usable), "You add columns. Keep to those that the clinic recorded.")
    return "Steroids treat a relapse, so their count at the end of follow-up gave the outcome away."


def _splits(answer: object, clinics: Clinics) -> Json:
    return [as_fresh_splits(as_function(answer)(visits)) for visits in clinics]


def _is_stratified(visits: pd.DataFrame, fold: np.ndarray) -> bool:
    """Whether the folds have similar fractions of relapsing visits, or similar numbers of such patients."""
    relapse = visits["outcome"] == "relapse"
    fractions = count_per_fold(fold, relapse) / np.bincount(fold)[1:]
    patients = count_per_fold(fold, relapse & ~visits["patient"].duplicated())
    return bool(np.ptp(fractions) < 0.1 or np.ptp(patients) <= 1)


def judge_repeats(visits: pd.DataFrame, splits: Json) -> None:
    """Require 5 different repeats of 5 stratified folds that keep each patient whole."""
    require(
        len(splits) == N_SPLITS * N_REPEATS,
        f"You have {len(splits)} splits. Keep the {N_REPEATS} repeats of {N_SPLITS} folds.",
    )
    for start in range(0, len(splits), N_SPLITS):
        fold = fold_of_each_row(splits[start : start + N_SPLITS], len(visits), N_SPLITS)
        n_folds = pd.Series(fold).groupby(visits["patient"]).nunique()
        require(
            n_folds.max() == 1,
            f"Patient {n_folds.idxmax()} is in {n_folds.max()} folds, so a model scores someone it knows.",
        )
        require(
            _is_stratified(visits, fold), "Your folds differ in their fraction of relapses. Keep the strata."
        )
    require(
        len({frozenset(validation) for _, validation in splits}) > N_SPLITS,
        "All your repeats are the same partition, so they add nothing.",
    )


@task("The folds", cases=_small_clinics, probe=_splits)
def refereed_folds(clinics: Clinics, seen: Json) -> str:
    for visits, splits in zip(clinics, seen, strict=True):
        judge_repeats(visits, splits)
    return "A patient's visits resemble each other. Now every validation patient is a new one."
