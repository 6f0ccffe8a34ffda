"""Lesson 0: one tiny task that shows how hints and checks work."""

import numpy as np

from helpers.checks import ROUNDING, Json, Lesson, number_for_each_case, require, task

Pairs = list[tuple[np.ndarray, np.ndarray]]


def _label_pairs(rng: np.random.Generator) -> Pairs:
    """Truths and predictions of three lengths, with a quarter or less of the rows wrong."""
    pairs = []
    for size in (8, 4 * rng.integers(3, 6) + 1, 4 * rng.integers(6, 10) + 3):
        truth = rng.integers(2, size=size)
        wrong = rng.permutation(size) < size // 4
        pairs.append((truth, np.where(wrong, 1 - truth, truth)))
    return pairs


@task("The fraction of right predictions", cases=_label_pairs, probe=number_for_each_case)
def share_correct(pairs: Pairs, seen: Json) -> str:
    right = np.array([np.sum(truth == prediction) for truth, prediction in pairs])
    shares = right / [len(truth) for truth, _ in pairs]
    require(
        not np.allclose(seen, right), "You count the right predictions. The task asks for their fraction."
    )
    require(
        not np.allclose(seen, 1 - shares), "This is the fraction of wrong predictions, not of right ones."
    )
    require(not np.allclose(seen, 100 * shares), "This is a percentage. A fraction lies between 0 and 1.")
    require(
        len(set(seen)) > 1,
        "You return the same number for every input. Work from the function's own two arguments.",
    )
    for (truth, prediction), got, share in zip(pairs, seen, shares, strict=True):
        require(
            np.isclose(got, share, atol=ROUNDING),
            f"For the truth {truth.tolist()} and the prediction {prediction.tolist()} you return {got:.3f}. "
            "Compare the two row by row.",
        )
    return "You have written accuracy, the first measure of the course."


LESSON = Lesson(
    "00_start_here",
    "Start here",
    (share_correct,),
    demos={
        "share_correct": "share_correct(truth, prediction)",
    },
)
