"""The checks of lesson 10 in which students make folds."""

import numpy as np
import pandas as pd

from helpers.checks import Json, as_function, require, task
from helpers.lessons.splits import as_fresh_splits

Sizes = list[tuple[int, int, int]]
Tables = list[tuple[pd.DataFrame, int]]

N_PERIODS, PERIOD_DAYS = 4, 30


def _splits_of_each(answer: object, cases: Sizes | Tables) -> Json:
    return [as_fresh_splits(as_function(answer)(*case)) for case in cases]


def _require_forward(splits: Json, times: np.ndarray, n_splits: int, inputs: str) -> None:
    """Check what all forward folds need: the right number, valid positions, and training before scoring."""
    require(len(splits) == n_splits, f"{inputs} you return {len(splits)} splits. There should be {n_splits}.")
    for number, (train, test) in enumerate(splits, start=1):
        split = f"{inputs} your split {number}"
        require(train, f"{split} has no training rows.")
        require(test, f"{split} has no validation rows.")
        outside = [row for row in train + test if not 0 <= row < len(times)]
        require(
            not outside, f"{split} has the position {max(outside, default=0)}, which is not in the table."
        )
        require(not set(train) & set(test), f"{split} trains on rows that it also scores.")
        require(
            times[train].min() < times[test].max(),
            f"{split} trains only on later rows than it scores. In a pair, the training rows come first.",
        )
        require(
            times[train].max() < times[test].min(),
            f"{split} trains on rows that are not earlier than all the rows that it scores.",
        )
    starts = [times[test].min() for _, test in splits]
    require(
        len(set(starts)) == 1 or starts != sorted(starts, reverse=True),
        "Your splits run backwards in time. Put the earliest first.",
    )


def _sizes(rng: np.random.Generator) -> Sizes:
    """No number of rows is a multiple of its horizon, so counting from the start gives other blocks."""
    return [(11, 3, 2), (7 * int(rng.integers(8, 14)) + 3, 5, 7), (30, 1, 4)]


def _describe(rows: list[int]) -> str:
    is_a_run = len(rows) > 2 and sorted(rows) == list(range(min(rows), max(rows) + 1))
    return f"{min(rows)} to {max(rows)}" if is_a_run else f"`{sorted(rows)!s:.60}`"


@task("Forward folds by hand", cases=_sizes, probe=_splits_of_each, by_hand=("time_folds", "split"))
def forward_splits(sizes: Sizes, seen: Json) -> str:
    for (n_rows, n_splits, horizon), splits in zip(sizes, seen, strict=True):
        inputs = f"For `forward_splits({n_rows}, {n_splits}, {horizon})`,"
        _require_forward(splits, np.arange(n_rows), n_splits, inputs)
        for number, (_, test) in enumerate(splits, start=1):
            require(
                len(test) == horizon,
                f"{inputs} your split {number} scores {len(test)} rows, but the horizon is {horizon}.",
            )
        last = max(splits[-1][1])
        require(
            last == n_rows - 1,
            f"{inputs} your last block ends at position {last}. It should end at the last row, {n_rows - 1}.",
        )
        for number, (train, test) in enumerate(splits, start=1):
            start, split = n_rows - (n_splits - number + 1) * horizon, f"{inputs} your split {number}"
            block = list(range(start, start + horizon))
            require(
                sorted(test) == block,
                f"{split} scores the rows {_describe(test)}. It should score {_describe(block)}.",
            )
            require(
                sorted(train) == list(range(start)),
                f"{split} trains on the rows {_describe(train)}. It should train on all rows before {start}.",
            )
    return (
        "Each split replays a day on which you could have fitted the model, and then waited for the result."
    )


def _shuffled_tables(rng: np.random.Generator) -> Tables:
    """Two rows a day in random order, so that counting rows is not the same as counting days."""
    days = pd.date_range("2024-01-01", periods=int(rng.integers(170, 200))).repeat(2)
    table = pd.DataFrame({"date": rng.permutation(days), "rentals": rng.integers(100, 900, len(days))})
    return [(table.copy(), lead) for lead in (int(rng.integers(4, 10)), 14)]


@task("A gap to match the lead", cases=_shuffled_tables, probe=_splits_of_each)
def folds_for_lead(cases: Tables, seen: Json) -> str:
    for (table, lead), splits in zip(cases, seen, strict=True):
        day = (table["date"] - table["date"].min()).dt.days.to_numpy()
        inputs = f"On a table with two rows a day in random order, and a lead of {lead},"
        _require_forward(splits, day, N_PERIODS, inputs)
        for number, (train, test) in enumerate(splits, start=1):
            split, first = f"{inputs} your split {number}", day[test].min()
            n_days, distance = len(set(day[test])), first - day[train].max()
            require(n_days == PERIOD_DAYS, f"{split} scores {n_days} days. It should score {PERIOD_DAYS}.")
            require(distance > 1, f"{split} has no gap: it trains up to the day before its first scored day.")
            require(
                distance == lead,
                f"{split} stops training {distance} days before its first scored day, and should stop {lead} "
                f"days before. The gap counts only the days in between, so your gap is {distance - 1} days.",
            )
            require(
                sorted(train) == np.flatnonzero(day <= first - lead).tolist(),
                f"{split} does not train on each of the rows before the gap exactly once.",
            )
            period = (day.max() - day) // PERIOD_DAYS == N_PERIODS - number
            require(
                sorted(test) == np.flatnonzero(period).tolist(),
                f"{split} does not score all the rows of its block. The last block ends on the last date.",
            )
    return "Now the model, like the feature, knows only what was known on the day of the forecast."
