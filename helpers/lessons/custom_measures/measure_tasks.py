"""Checks of lesson 3, tasks 1 to 3 and 6: reading, writing and registering measures."""

import numpy as np
import pandas as pd

from helpers.checks import (
    ROUNDING,
    Json,
    Unreadable,
    as_function,
    as_labels,
    number_for_each_case,
    refuse_known_mistakes,
    require,
    require_close,
    task,
)
from helpers.checks.errors import out_of_date
from helpers.lessons.custom_measures.prepared import mean_cost, ready_loss
from helpers.measures import Measure, get_measure

NAME = "larger_error"

Pairs = list[tuple[np.ndarray, np.ndarray]]
Listings = list[tuple[pd.DataFrame, str]]


def _listings(rng: np.random.Generator) -> Listings:
    """A table like that of `list_measures`, with two made-up measures of each kind and direction."""
    kind = rng.permutation(8)
    names = [f"measure_{number}" for number in rng.choice(90, 8, replace=False) + 10]
    kinds = np.where(kind < 4, "response", "probability")
    table = pd.DataFrame(
        {"name": names, "needs": kinds, "minimize": kind % 2 == 0, "lower": 0.0, "upper": 1.0}
    )
    return [(table.copy(), needs) for needs in ("response", "probability")]


def _names(answer: object, cases: Listings) -> Json:
    return [as_labels(as_function(answer)(table, needs), "a list of names") for table, needs in cases]


@task("Find the losses", cases=_listings, probe=_names)
def loss_names(cases: Listings, seen: Json) -> str:
    for (table, needs), got in zip(cases, seen, strict=True):
        table = table.set_index("name")
        for name in got:
            require(name in table.index, f"`{name}` is not in the column `name` of the given table.")
        listed = table.loc[got]
        require(listed["minimize"].all(), "You list a measure for which higher is better. That is no loss.")
        require(
            (listed["needs"] == needs).all(),
            f'Asked for `"{needs}"`, you list a loss that needs the other kind of prediction.',
        )
        wanted = table.index[table["minimize"] & (table["needs"] == needs)]
        require(set(got) == set(wanted), f'You miss a loss that needs `"{needs}"`.')
    return "A name does not tell you which way a measure points. Its entry in the table does."


def _numbers(rng: np.random.Generator) -> Pairs:
    """Errors of both signs and on both sides of 1."""
    pairs = []
    for size in (4, 4 * rng.integers(2, 5)):
        truth = rng.integers(10, 30, size).astype(float)
        errors = np.resize([0.5, -0.3, 2.0, -3.0], size) + rng.integers(-1, 2, size) / 10
        pairs.append((truth, (truth + rng.permutation(errors)).round(1)))
    return pairs


@task("Write the larger error", cases=_numbers, probe=number_for_each_case, by_hand=("ready_loss",))
def larger_error(pairs: Pairs, seen: Json) -> str:
    for (truth, prediction), got in zip(pairs, seen, strict=True):
        if np.isclose(got, ready_loss(truth, prediction), atol=ROUNDING):
            continue
        error = truth - prediction
        rows = np.maximum(error**2, np.abs(error))
        signed = "Small errors of one sign are charged too little. Take the absolute value of the error."
        mistakes = {
            "This is MSE, the larger of MSE and MAE. Choose in each row, then average.": np.mean(error**2),
            "This is the loss of the worst row. Average over all rows.": rows.max(),
            "This is the sum over the rows. The task asks for their mean.": rows.sum(),
            "You take the smaller of the two errors in each row.": np.minimum(error**2, np.abs(error)).mean(),
        }
        refuse_known_mistakes(got, mistakes)
        for sign in (1, -1):
            refuse_known_mistakes(got, {signed: np.maximum(error**2, sign * error).mean()})
        inputs = f"For the truth {truth.tolist()} and the prediction {prediction.tolist()}"
        require_close(got, rows.mean(), f"{inputs}, your loss")
    return "It is never below MSE or MAE, and above both when errors fall on both sides of 1."


def _description(answer: object, pairs: Pairs) -> Json:
    if answer is None:
        raise Unreadable("`register_measure` returns nothing. Keep the `Measure` first, then register it.")
    if not isinstance(answer, Measure):
        raise Unreadable.instead_of("a `Measure`", answer)
    try:
        registered = get_measure(answer.name) == answer
    except ValueError:
        registered = False
    name = getattr(answer.function, "__name__", "")
    current = getattr(answer.function, "__globals__", {}).get(name, answer.function)
    fields = {field: getattr(answer, field) for field in ("name", "minimize", "needs", "bounds")}
    return {
        **fields,
        "registered": registered,
        "old function": None if current is answer.function else name,
        "values": number_for_each_case(answer.function, pairs),
    }


@task("Describe it and register it", cases=_numbers, probe=_description)
def larger_error_measure(pairs: Pairs, seen: Json) -> str:
    require(seen["name"] == NAME, f'Your measure is named `"{seen["name"]}"`. The task asks for `"{NAME}"`.')
    require(seen["minimize"], "Your measure says that higher is better, so the worst model would win.")
    require(
        seen["needs"] == "response",
        f'Your measure needs a `"{seen["needs"]}"`, but a predicted mpg is not one. Look again at `needs`.',
    )
    lowest, highest = seen["bounds"]
    require(lowest == 0, "Your lower bound is not what a perfect prediction gets.")
    require(highest == np.inf, f"Your upper bound is {highest:g}, but a bad enough prediction exceeds that.")
    require(
        np.allclose(seen["values"], [ready_loss(*pair) for pair in pairs], atol=ROUNDING),
        "The function inside your measure does not compute the larger error."
        + (f" {out_of_date(seen['old function'])}" if seen["old function"] else ""),
    )
    require(seen["registered"], "The measure is right, but it is not registered.")
    return "It is now in `list_measures()`, and the helpers accept its name."


def _decisions(rng: np.random.Generator) -> Pairs:
    """Decisions with unequal numbers of the two errors, with no error, and with every loan refused."""
    counts = [rng.integers(8, 12), rng.integers(5, 8), rng.integers(2, 4), rng.integers(4, 7)]
    outcomes = np.array([["good", "good"], ["good", "bad"], ["bad", "good"], ["bad", "bad"]], dtype=object)
    truth, prediction = rng.permutation(np.repeat(outcomes, counts, axis=0)).T
    return [(truth, prediction), (truth, truth.copy()), (truth, np.full_like(truth, "bad"))]


@task("Put a price on each error", cases=_decisions, probe=number_for_each_case, by_hand=("mean_cost",))
def cost_per_loan(pairs: Pairs, seen: Json) -> str:
    cost = np.array([mean_cost(*pair) for pair in pairs])
    n_wrong, n_loans = (
        np.array([np.sum(truth != prediction) for truth, prediction in pairs]),
        len(pairs[0][0]),
    )
    mistakes = {
        "Your costs are swapped. The costly error is a loan that is `bad` and predicted `good`.": [
            mean_cost(prediction, truth) for truth, prediction in pairs
        ],
        "This is the total cost. Divide it by the number of loans.": cost * n_loans,
        "You charge the same for both kinds of error.": n_wrong / n_loans,
        "You average over the wrong decisions only. Right ones count too, at a cost of 0.": (
            cost * n_loans / np.maximum(n_wrong, 1)
        ),
        "You return 0 although there are errors. The labels are the texts `good` and `bad`.": 0,
    }
    refuse_known_mistakes(np.nan_to_num(seen) if np.isfinite(seen[0]) else seen, mistakes)
    for (truth, prediction), got, right in zip(pairs, seen, cost, strict=True):
        accepted, refused = (np.sum((truth == risk) & (prediction != risk)) for risk in ("bad", "good"))
        inputs = f"For {n_loans} loans, with {accepted} bad ones accepted and {refused} good ones refused"
        require_close(got, right, f"{inputs}, your cost", ROUNDING)
    return "Wrapped in a `Measure` that is minimised, this works wherever the larger error did."
