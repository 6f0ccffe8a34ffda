"""Checks of lesson 1, tasks 5 and 6: what shuffling does to a rare class."""

import warnings

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.dummy import DummyClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier

from helpers.checks import (
    Json,
    Unreadable,
    as_dict,
    as_function,
    as_number,
    as_numbers,
    refuse_known_mistakes,
    require,
    require_close,
    task,
)
from helpers.lessons.stratified_resampling.prepared import SCHEMES, chance_of_empty_fold

N_SHUFFLES = 250
# A right simulation differs this much from the exact chance less than once in a million checks.
TOLERANCE = 0.15
# With one positive row for each of this many folds, a shuffle almost never fills them all.
MANY_FOLDS = 14

Targets = list[tuple[np.ndarray, int]]
Studies = list[tuple[BaseEstimator, pd.DataFrame, np.ndarray, int]]


def _rare_targets(rng: np.random.Generator) -> Targets:
    """One target on which most shuffles fail, often in two folds, and one on which one in four does."""
    settings = ((100, 6, 5), (120, 6, 3))
    return [((rng.permutation(n) < positives).astype(int), k) for n, positives, k in settings]


def _failure_shares(answer: object, cases: Targets) -> Json:
    simulate = as_function(answer)
    return {
        "shares": [as_number(simulate(y, n_splits, N_SHUFFLES)) for y, n_splits in cases],
        # With one positive row every shuffle fails, and with only one negative row none does.
        "certain": [as_number(simulate((np.arange(40) < count).astype(int), 4, 10)) for count in (1, 39)],
    }


@task(
    "Count the shuffles that fail",
    cases=_rare_targets,
    probe=_failure_shares,
    by_hand=("chance_of_empty_fold",),
)
def share_of_failed_shuffles(cases: Targets, results: Json) -> str:
    seen = results["shares"]
    chances = np.array([chance_of_empty_fold(len(y), int(y.sum()), k) for y, k in cases])
    empty_folds = [(1 - 1 / k) ** y.sum() for y, k in cases]
    require(max(seen) <= 1, f"You return {max(seen):g}, which is above 1. A fraction lies between 0 and 1.")
    mistakes = {
        "This is the fraction of shuffles that go well, with a positive row in every fold.": 1 - chances,
        "This is the fraction of single folds with no positive row. Count shuffles, not folds.": empty_folds,
    }
    refuse_known_mistakes(seen, mistakes, TOLERANCE / 2)
    for (y, n_splits), got, chance in zip(cases, seen, chances, strict=True):
        require(
            abs(got - chance) <= TOLERANCE,
            f"For {y.sum()} positive rows among {len(y)} and {n_splits} folds, you find that "
            f"{got * N_SHUFFLES:.0f} of {N_SHUFFLES} shuffles fail. About {chance * N_SHUFFLES:.0f} do. "
            "To see what your loop sees, call it on `small_y` and print each fold's number of positive rows.",
        )
    for got, share, target in zip(
        results["certain"], (1, 0), ("1 positive row", "39 positive rows"), strict=True
    ):
        require_close(got, share, f"For {target} among 40, with 4 folds and 10 shuffles, your fraction")
    return "The same few lines tell you whether a plain shuffle is safe for a table of your own."


def _studies(rng: np.random.Generator) -> Studies:
    """A rare class ranked perfectly but never predicted, noise to memorise, and a blind model."""
    rare = (np.arange(20 * MANY_FOLDS) < MANY_FOLDS).astype(int)
    telling = pd.DataFrame({"x": rare + rng.uniform(0, 0.9, len(rare))})
    noise = pd.DataFrame({"x": rng.normal(size=300)})
    return [
        (GaussianNB(priors=[0.95, 0.05], var_smoothing=100), telling, rare, MANY_FOLDS),
        (KNeighborsClassifier(1), noise, rng.permutation(300) % 2, 3),
        (DummyClassifier(), telling, rare, 3),
    ]


def _aucs(answer: object, cases: Studies) -> Json:
    # Unshuffled folds train on one class only. The judge can tell that from the NaN.
    warnings.filterwarnings("ignore", "(?s)Scoring failed.*two classes")
    results = [as_function(answer)(*case) for case in cases]
    results = [
        as_dict(dict(each) if isinstance(each, pd.DataFrame) else each, list(SCHEMES)) for each in results
    ]
    return [{scheme: _fold_values(result[scheme]) for scheme in SCHEMES} for result in results]


def _fold_values(values: object) -> list[float]:
    if isinstance(values, float):
        raise Unreadable("You return one number for all folds. Keep the AUC of each fold, not their mean.")
    column = values.squeeze("columns") if isinstance(values, pd.DataFrame) else values
    return as_numbers(column, "one AUC per fold")


@task("Evaluate a model both ways", cases=_studies, probe=_aucs, by_hand=("score_each_fold",))
def aucs_both_ways(cases: Studies, seen: Json) -> str:
    rare, noise, blind = seen
    require(
        [len(result["stratified"]) for result in seen] == [n_splits for *_, n_splits in cases],
        "The number of your AUCs is not `n_splits`. Return one for each fold.",
    )
    # Some tools give NaN for a fold with no AUC, and others leave the fold out.
    shuffled, stratified = (pd.Series(rare[scheme], dtype=float).dropna() for scheme in SCHEMES)
    require(
        len(stratified) == MANY_FOLDS,
        'Under `"stratified"` a fold has no AUC, though every fold could have had a positive row.',
    )
    require(len(shuffled) > 1, 'Your `"shuffled"` folds follow the order of the rows. Turn shuffling on.')
    require(
        set(shuffled) not in ({0, 1}, {0.5, 1}), "A fold with no positive row has no AUC. Leave it as NaN."
    )
    for scheme, aucs in zip(SCHEMES, (shuffled, stratified), strict=True):
        under = f'Under `"{scheme}"`'
        mistakes = {
            f"{under} you rank by the probability of class 0, but the positive class is 1.": 0,
            f"{under} your AUCs come from predicted labels. AUC needs the scores.": 0.5,
        }
        refuse_known_mistakes(aucs, mistakes)
        require(
            np.allclose(aucs, 1),
            f"{under} these are not the AUCs of the given model, which are all 1 here. Is the measure "
            "right? Unless told otherwise, scikit-learn reports accuracy.",
        )
    require(
        len(shuffled) < MANY_FOLDS,
        'Your `"shuffled"` folds are stratified too. For a classifier, a plain number as `cv` stratifies.',
    )
    require(
        all(np.mean(noise[scheme]) < 0.75 for scheme in SCHEMES),
        "Your AUC is high on pure noise, so the model has seen the rows that it is scored on.",
    )
    require(np.allclose(blind["stratified"], 0.5), "You score another model. Use the argument `model`.")
    return "With stratified folds, every fold has an AUC to put into the mean."
