"""Tasks 1 to 3: precision, recall, and the area under their curve."""

import numpy as np
from sklearn.metrics import average_precision_score, precision_recall_curve

from helpers.checks import (
    ROUNDING,
    Json,
    as_function,
    as_number,
    as_numbers,
    equals_if_rounded,
    require,
    require_close,
    task,
)

Decisions = list[tuple[np.ndarray, np.ndarray, float]]
Rankings = list[tuple[np.ndarray, np.ndarray]]


def _decisions(rng: np.random.Generator) -> Decisions:
    """Rows whose four kinds of outcome differ in number, with one hit exactly at the threshold."""
    cases = []
    for threshold in (rng.uniform(0.2, 0.35), rng.uniform(0.65, 0.8)):
        counts = [rng.integers(low, low + 3) for low in (8, 12, 2, 20)]
        truth, refused = np.repeat([1, 0, 1, 0], counts), np.repeat([1, 1, 0, 0], counts)
        score = np.where(
            refused, rng.uniform(threshold, 1, len(truth)), rng.uniform(0, threshold, len(truth))
        )
        score[0] = threshold
        order = rng.permutation(len(truth))
        cases.append((truth[order], score[order], threshold))
    return cases


def _pairs(answer: object, cases: Decisions) -> Json:
    return [as_numbers(as_function(answer)(*case), "two numbers, `(precision, recall)`") for case in cases]


def _rates(truth: np.ndarray, refused: np.ndarray) -> list[float]:
    return [truth[refused].mean(), refused[truth == 1].mean()]


@task(
    "Precision and recall",
    cases=_decisions,
    probe=_pairs,
    by_hand=("precision_score", "recall_score", "precision_recall_fscore_support"),
)
def precision_and_recall(cases: Decisions, seen: Json) -> str:
    for (truth, score, threshold), got in zip(cases, seen, strict=True):
        require(len(got) == 2, "Return exactly two numbers, `(precision, recall)`.")
        precision, recall = _rates(truth, score >= threshold)
        if np.allclose(got, [precision, recall], atol=ROUNDING):
            continue
        require(not np.allclose(got, [recall, precision]), "You have swapped them. Precision comes first.")
        require(
            not np.allclose(got, _rates(truth, score > threshold)),
            "A loan whose score equals the threshold is refused too.",
        )
        require(
            not np.allclose(got, _rates(1 - truth, score < threshold)),
            "These are the values for the good loans. The positive class is 1, a bad loan.",
        )
        refused, n_bad = score >= threshold, truth.sum()
        counts = f"{refused.sum()} loans are refused, among them {truth[refused].sum()} of {n_bad} bad ones."
        require_close(got[0], precision, f"{counts} Your precision", ROUNDING)
        require_close(got[1], recall, f"{counts} Your recall", ROUNDING)
    return "Both count the same hits. They differ in what they divide by."


def _numbers(answer: object, cases: np.ndarray) -> Json:
    return [as_number(as_function(answer)(*case)) for case in cases.tolist()]


@task(
    "Precision from a point of the ROC curve",
    cases=lambda rng: rng.uniform([0.6, 0.1, 0.02], [0.9, 0.3, 0.3], size=(4, 3)).round(2),
    probe=_numbers,
)
def precision_at(cases: np.ndarray, seen: Json) -> str:
    tpr, fpr, prevalence = cases.T
    hits, alarms = tpr * prevalence, fpr * (1 - prevalence)
    for slip, mistake in (
        (tpr / (tpr + fpr), "You ignore the prevalence. That holds only when half of the loans are bad."),
        (hits / (hits + fpr), "The FPR is a fraction of the good loans only, not of all loans."),
        (hits / alarms, "These are odds: hits per false alarm. Precision is a fraction of all refusals."),
        (alarms / (hits + alarms), "This is the fraction of refusals that are wrong."),
        (hits, "You divide the hits by all loans. Precision divides them by the refused loans."),
    ):
        require(not np.allclose(seen, slip), mistake)
    for (tpr, fpr, prevalence), got, right in zip(cases, seen, hits / (hits + alarms), strict=True):
        inputs = f"For a TPR of {tpr:.2f}, an FPR of {fpr:.2f} and a prevalence of {prevalence:.2f}"
        require_close(got, right, f"{inputs}, your precision", ROUNDING)
    return "One point of a ROC curve can mean almost any precision. The prevalence decides which."


def _rankings(rng: np.random.Generator) -> Rankings:
    """Scores with many ties, whose curves have long gaps between their points, and a constant score."""
    truths = [rng.permutation(np.arange(size) < size // 4).astype(int) for size in (60, 83, 50)]
    scores = [np.round(truth + rng.normal(size=len(truth))) for truth in truths[:2]]
    # A good loan at the very bottom makes sure that two points have the same recall.
    scores[0][truths[0].argmin()] = scores[0].min() - 1
    return list(zip(truths, [*scores, np.zeros(50)], strict=True))


def _areas(answer: object, rankings: Rankings) -> Json:
    return [as_number(as_function(answer)(*precision_recall_curve(*each)[:2])) for each in rankings]


@task("The area under the steps", cases=_rankings, probe=_areas)
def step_area(rankings: Rankings, seen: Json) -> str:
    curves = [precision_recall_curve(*each)[:2] for each in rankings]
    require(min(seen) >= 0, "Your area is negative. Recall runs from 1 down to 0 in these arrays.")
    require(
        not np.allclose(seen, [-np.trapezoid(precision, recall) for precision, recall in curves]),
        "You join the points with straight lines, which gives the constant model its undeserved area.",
    )
    require(
        not np.allclose(seen, [-np.diff(recall) @ precision[1:] for precision, recall in curves]),
        "You take each step's precision from its wrong end. Use the end with the higher recall.",
    )
    require(
        not np.allclose(seen, [precision.mean() for precision, _ in curves]),
        "This is the plain mean of the precisions. Weight each by the recall that its step gains.",
    )
    areas = [average_precision_score(*each) for each in rankings]
    require(
        # Sorting the points can move the area by less than `ROUNDING`.
        equals_if_rounded(seen, areas),
        f"That is not the area under the steps: you return {np.round(seen, 3).tolist()} for curves with the "
        f"areas {np.round(areas, 3).tolist()}. Points can have the same recall. "
        "Try precision `[0.25, 0.5, 1]` and recall `[1, 1, 0]`, whose area is 0.5.",
    )
    return "That is what `average_precision_score` computes. A constant model now gets the prevalence."
