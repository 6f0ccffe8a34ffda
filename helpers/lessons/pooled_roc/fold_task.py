"""Task 4: fit one fold by hand, stopping on rows that are neither fitted nor scored."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import xgboost as xgb
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from helpers.checks import (
    ROUNDING,
    Json,
    Unreadable,
    as_dict,
    as_function,
    as_number,
    as_numbers,
    require,
    task,
)
from helpers.lessons.watching import watched_fits

KEYS = ("model", "fpr", "tpr", "thresholds", "auc")
PATIENCE, MOST_ROUNDS = 10, 1000
# A plain shuffle balances the classes of one fold in four by luck, and of all these about once in 60,000.
N_FOLDS = 8


class Fold(NamedTuple):
    X_train: pd.DataFrame
    y_train: pd.Series
    X_valid: pd.DataFrame
    y_valid: pd.Series


def _noisy_fold(rng: np.random.Generator) -> Fold:
    X = pd.DataFrame(rng.normal(size=(330, 4)), columns=list("abcd"), index=rng.permutation(330))
    y = (expit(1.5 * X["a"] - X["b"]) > rng.random(330)).astype(int)
    return Fold(X.iloc[:250], y.iloc[:250], X.iloc[250:], y.iloc[250:])


def _fits(answer: object, folds: list[Fold]) -> Json:
    """Every fold, then the first one again, and once more with its scored labels flipped."""
    first = folds[0]
    flipped = first._replace(y_valid=1 - first.y_valid)
    return [_report(answer, fold) for fold in (*folds, first, flipped)]


def _report(answer: object, fold: Fold) -> Json:
    """The curve that the student returns, beside what their own model really predicts."""
    with watched_fits() as fits:
        returned = as_dict(as_function(answer)(*(part.copy() for part in fold)), KEYS)
    model = returned["model"]
    booster = model.get_booster() if isinstance(model, xgb.XGBModel) else model
    if not isinstance(booster, xgb.Booster):
        raise Unreadable.instead_of("an `XGBClassifier` or a `Booster` that you stopped by hand", model)
    if not fits:
        raise Unreadable("Your function fits no model. Fit a new one on the rows that it is given.")
    fit = fits[-1]
    stopping = fit.rows[:0] if fit.stopping_rows is None else fit.stopping_rows
    best = int(booster.attr("best_iteration") or 0)
    rows = xgb.DMatrix(fold.X_valid)
    return {
        **{
            key: as_numbers(returned[key], f"an array of numbers under `{key}`")
            for key in ("fpr", "tpr", "thresholds")
        },
        "auc": as_number(returned["auc"]),
        "objective": fit.settings["objective"]["name"],
        "watched": fit.measure,
        "stopping_loss": booster.attr("best_score"),
        "waited": fit.rounds - best - 1,
        "rounds": fit.rounds,
        "learnt": fit.labels,
        "stops on learnt rows": bool({*map(bytes, stopping)} & {*map(bytes, fit.rows)}),
        "best_scores": booster.predict(rows, iteration_range=(0, best + 1), validate_features=False),
        "last_scores": booster.predict(rows, validate_features=False),
    }


def _same_model(first: Json, second: Json) -> bool:
    one, other = ([float(fit["stopping_loss"]), *fit["best_scores"]] for fit in (first, second))
    return np.allclose(one, other)


def _judge_fitting(fit: Json, again: Json, flipped: Json) -> None:
    require(
        fit["objective"] in ("binary:logistic", "reg:logistic"),
        f"Your objective is `{fit['objective']}`, so the scores are not probabilities. Use the logistic one.",
    )
    require(fit["stopping_loss"], "Your model never stops early. Give it a patience and some stopping rows.")
    require(
        fit["watched"] == "logloss",
        f"Your model stops on `{fit['watched']}`, another measure than the log loss.",
    )
    require(
        _same_model(fit, again),
        "Two calls give two different models. Every random choice needs a fixed seed.",
    )
    require(
        _same_model(fit, flipped),
        "Changing `y_valid` changes your model, so it stops on, or learns from, the rows that it scores. "
        "Take the stopping rows out of the training rows.",
    )
    require(
        not fit["stops on learnt rows"],
        "Your model stops on rows that it also learns from. "
        "Fit on the other training rows only. If you list several sets to watch, XGBoost stops on the last.",
    )
    require(
        fit["waited"] == PATIENCE or fit["rounds"] == MOST_ROUNDS,
        f"Your model ended {fit['waited']} rounds after its best one. "
        "Give it a patience of 10, and up to 1,000 rounds.",
    )


def _judge_inner_split(truth: pd.Series, learnt: list[float]) -> None:
    require(
        abs(len(learnt) - 0.8 * len(truth)) <= 2,
        f"Your trees grow on {len(learnt) / len(truth):.0%} of the training rows. "
        "Fit on the 80%, and stop on the 20%.",
    )
    stopping, ill = len(truth) - len(learnt), truth.sum() - sum(learnt)
    require(
        abs(ill - truth.mean() * stopping) < 1,
        f"Your inner split is not stratified: {ill:.0f} of the {stopping} stopping rows are ill, but at "
        f"the fraction of ill rows in `y_train` it would be {truth.mean() * stopping:.1f}.",
    )


def _judge_curve(truth: np.ndarray, fit: Json) -> None:
    scores = np.array(fit["best_scores"])
    # The first threshold lies above every score, and a hand-made last one may lie below them all.
    thresholds = np.array(fit["thresholds"])
    inner = thresholds[(thresholds > 0) & (thresholds < 1)]

    def taken_from(candidates: np.ndarray) -> bool:
        return bool(np.isclose(inner[:, None], candidates, atol=1e-6, rtol=0).any(axis=1).all())

    require(inner.size, "Your curve comes from predictions of 0 and 1. It needs the scores behind them.")
    if not taken_from(scores):
        require(
            not taken_from(np.array(fit["last_scores"])),
            "Your scores use all trees, also the 10 that were grown after the best round.",
        )
        require(not taken_from(1 - scores), "Your scores are the probability of no disease: take column 1.")
    require(
        taken_from(scores),
        "Your thresholds are not the best round's scores for `X_valid`. Check which rows you score, and "
        "which trees: rounds count from 0, and a range leaves out its end.",
    )
    require(
        len(fit["fpr"]) == len(fit["tpr"]),
        f"Your `fpr` has {len(fit['fpr'])} values and your `tpr` {len(fit['tpr'])}.",
    )
    auc, area = roc_auc_score(truth, scores), abs(np.trapezoid(fit["tpr"], fit["fpr"]))
    require(np.isclose(area, auc) or not np.isclose(area, 1 - auc), "You have swapped `fpr` and `tpr`.")
    require(np.isclose(area, auc), "Your `fpr` and `tpr` are not the ROC curve of these scores.")
    require(
        np.isclose(fit["auc"], auc, atol=ROUNDING),
        f"Your curve is right, but `auc` is not the area under it: {fit['auc']:.3f} against {auc:.3f}.",
    )


@task("Fit one fold by hand", cases=lambda rng: [_noisy_fold(rng) for _ in range(N_FOLDS)], probe=_fits)
def fit_one_fold(folds: list[Fold], seen: Json) -> str:
    *fits, again, flipped = seen
    _judge_fitting(fits[0], again, flipped)
    for fold, fit in zip(folds, fits, strict=True):
        _judge_inner_split(fold.y_train, fit["learnt"])
        _judge_curve(fold.y_valid.to_numpy(), fit)
    return "The check flipped every label in `y_valid`, and your model did not change: it never saw them."
