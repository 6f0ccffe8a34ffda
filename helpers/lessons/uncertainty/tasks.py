"""The checks of lesson 8."""

import numpy as np
from scipy import stats

from helpers.checks import (
    Json,
    NotYet,
    Unreadable,
    as_function,
    as_number,
    as_numbers,
    as_splits,
    require,
    require_close,
    task,
)

Draws = list[tuple[int, int]]
Pairs = list[tuple[np.ndarray, np.ndarray]]
Contests = list[tuple[np.ndarray, np.ndarray, int]]
FoldValues = list[tuple[np.ndarray, int]]

FEW_ROWS = 20


def _draws(rng: np.random.Generator) -> Draws:
    """Sizes and seeds. The first is repeated, and the third differs from it only in its seed.

    The small ones are so many that every row is drawn in some of them, unless it cannot be.
    """
    seed = int(rng.integers(10**6))
    large = [(1000, seed), (1000, seed), (1000, seed + 1), (int(rng.integers(600, 900)), seed)]
    return large + [(FEW_ROWS, seed + offset) for offset in range(25)]


def _drawn_splits(answer: object, draws: Draws) -> Json:
    return as_splits([as_function(answer)(n_rows, np.random.default_rng(seed)) for n_rows, seed in draws])


@task("One bootstrap split", cases=_draws, probe=_drawn_splits, by_hand=("bootstrap_folds",))
def out_of_bag_split(draws: Draws, seen: Json) -> str:
    for (n_rows, _), (train, validation) in zip(draws, seen, strict=True):
        rows = set(range(n_rows))
        require(
            len(validation) != n_rows or not set(validation) <= {0, 1},
            "Your validation side is a mask of `True` and `False`. Return the positions of its rows.",
        )
        require(
            len(validation) != n_rows or len(train) == n_rows,
            "Your pair is the wrong way round: the drawn rows come first.",
        )
        require(train and set(train) <= rows, f"With {n_rows} rows, positions run from 0 to {n_rows - 1}.")
        require(
            validation or set(train) != rows,
            "Every row is drawn exactly once, so none is left. Draw with replacement.",
        )
        require(
            len(train) == n_rows,
            f"Your training side has {len(train)} entries for {n_rows} rows. "
            "It has one for each draw, copies included.",
        )
        require(not set(train) & set(validation), "Some validation rows were also drawn for training.")
        require(
            sorted(validation) == sorted(rows - set(train)),
            "Each row that was not drawn is scored, exactly once.",
        )
        require(
            n_rows == FEW_ROWS or 0.28 < len(validation) / n_rows < 0.46,
            "Not all rows have the same chance in each of your draws.",
        )
    require(
        seen[0] == seen[1], "Two generators with the same seed give you different splits. Draw from `rng`."
    )
    require(
        seen[0] != seen[2],
        "Every generator gives you the same split. Draw from `rng`, not from a fixed seed.",
    )
    drawn = {row for train, _ in seen if len(train) == FEW_ROWS for row in train}
    if never := set(range(FEW_ROWS)) - drawn:
        raise NotYet(
            f"With {FEW_ROWS} rows you never draw position {min(never)}. "
            "`rng.integers` includes its lower end, and leaves out its upper end."
        )
    return "All n draws miss a row with a probability of about 1/e, so about 37% of the rows are out of bag."


def _estimates(rng: np.random.Generator) -> Pairs:
    true_values = [rng.uniform(0.6, 0.9, size) for size in (6, 40)]
    return [(true + rng.normal(-0.08, 0.03, len(true)), true) for true in true_values]


def _two_numbers(answer: object, cases: Pairs | FoldValues) -> Json:
    results = [as_numbers(as_function(answer)(*case), "a pair of numbers") for case in cases]
    if len(results[0]) != 2:
        raise Unreadable(f"The check needs a pair of numbers, but got {len(results[0])} of them.")
    return results


@task("Bias and typical error", cases=_estimates, probe=_two_numbers)
def bias_and_error(pairs: Pairs, seen: Json) -> str:
    for (estimates, true_values), (bias, typical) in zip(pairs, seen, strict=True):
        errors = estimates - true_values
        rmse = np.sqrt(np.mean(errors**2))
        require(not np.isclose(bias, rmse), "You return the typical error first. Return the bias first.")
        require(
            not np.isclose(bias, [-errors.mean(), np.abs(errors).mean()]).any(),
            "Estimates that are too low must give a negative bias. "
            "Keep the sign of estimate minus true value.",
        )
        require(not np.isclose(bias, 100 * errors.mean()), "Return fractions, not percentage points.")
        require_close(bias, errors.mean(), "Your bias, the mean of the errors,")
        require(
            not np.isclose(typical, rmse**2),
            "This is the mean squared error. Its root is in units of accuracy.",
        )
        require(
            not np.isclose(
                typical, [errors.std(), errors.std(ddof=1), estimates.std(), estimates.std(ddof=1)]
            ).any(),
            "An SD measures scatter around the mean, so it misses an error that is the same in every study.",
        )
        require(
            not np.isclose(typical, np.abs(errors).mean()),
            "This is the mean absolute error. Square the errors, average them, and take the root last.",
        )
        require_close(typical, rmse, "Your typical error, the root of the mean of the squared errors,")
    return "A scheme can be right on average and still far off in your one study, so you need both numbers."


def _lowest_to_highest(values: np.ndarray) -> tuple[float, float]:
    return min(values), max(values)


def _planted_misses(rng: np.random.Generator) -> Pairs:
    """Studies of which a few lie wholly below their true value, and more wholly above it."""
    cases = []
    for size in (20, 31):
        too_high = int(rng.integers(3, 7))
        shift = np.repeat([-0.1, 0.1, 0], [2, too_high, size - 2 - too_high])
        true_values = rng.permutation(np.linspace(0.2, 0.8, size))
        cases.append(((true_values + shift)[:, None] + np.linspace(-0.02, 0.03, 5), true_values))
    return cases


def _coverages(answer: object, cases: Pairs) -> Json:
    return [as_number(as_function(answer)(_lowest_to_highest, *studies)) for studies in cases]


@task("Measure the coverage", cases=_planted_misses, probe=_coverages)
def measured_coverage(cases: Pairs, seen: Json) -> str:
    for (values, true_values), got in zip(cases, seen, strict=True):
        from_low, to_high = values.min(axis=1) <= true_values, true_values <= values.max(axis=1)
        fraction = np.mean(from_low & to_high)
        if np.isclose(got, fraction):
            continue
        require(0 <= got <= 1, f"You return {got:g}. Coverage is a fraction, between 0 and 1.")
        require(
            got < 1,
            "You find no miss, but there are some. "
            "Compare each interval with its own study's true value, at both ends.",
        )
        require(not np.isclose(got, 1 - fraction), "This is the fraction of intervals that miss.")
        require(
            not np.isclose(got, [from_low.mean(), to_high.mean()]).any(),
            "You test only one end. An interval can lie too high or too low.",
        )
        covered = f"{np.sum(from_low & to_high)} of {len(values)} intervals contain their study's true value"
        require_close(got, fraction, f"{covered}. Your coverage")
    return "With this function you can test any kind of interval, instead of trusting its 95%."


def _fold_values(rng: np.random.Generator) -> FoldValues:
    return [(rng.uniform(0.6, 0.9, k * repeats), k) for k, repeats in ((5, 2), (3, 4), (10, 10))]


@task("Allow for the overlap", cases=_fold_values, probe=_two_numbers, by_hand=("corrected_t",))
def corrected_interval(cases: FoldValues, seen: Json) -> str:
    for (values, k), (low, high) in zip(cases, seen, strict=True):
        require(
            not np.isnan([low, high]).any(),
            "Your interval is NaN. Check the number under the root, and the arguments of the quantile.",
        )
        require(
            low < high,
            f"You return {low:.3g} and {high:.3g}. The lower end comes first, and lies below the other.",
        )
        require(
            np.isclose((low + high) / 2, values.mean()),
            "Your interval is not centred on the mean of the values.",
        )
        m, sd = len(values), values.std(ddof=1)
        q, root = stats.t.ppf(0.975, m - 1), np.sqrt(1 / m + 1 / (k - 1))
        mistakes = {
            "You leave out the term for the overlap, so repeats still shrink the interval to nothing.": (
                q * sd / np.sqrt(m)
            ),
            "You use NumPy's default SD. The sample SD needs `ddof=1`.": q * values.std() * root,
            "You use the normal quantile, 1.96. With few folds the t quantile is larger.": 1.96 * sd * root,
            "The 0.95 quantile leaves 5% outside at each end, which makes a 90% interval.": (
                stats.t.ppf(0.95, m - 1) * sd * root
            ),
            "The t distribution has m - 1 degrees of freedom here, not k - 1.": (
                stats.t.ppf(0.975, k - 1) * sd * root
            ),
            "The t distribution has m - 1 degrees of freedom here, not m.": stats.t.ppf(0.975, m) * sd * root,
            "The overlap term is validation rows over training rows, not over all rows.": (
                q * sd * np.sqrt(1 / m + 1 / k)
            ),
        }
        margin = (high - low) / 2
        if not np.isclose(margin, q * sd * root, rtol=1e-3):
            named = (text for text, wrong in mistakes.items() if np.isclose(margin, wrong, rtol=1e-3))
            widths = f"{2 * margin:.4g}, which differs from the formula's {2 * q * sd * root:.4g}"
            raise NotYet(next(named, f"With {m} values and k = {k}, your width is {widths}."))
    return "The second term under the root allows for the training rows that the folds have in common."


def _contests(rng: np.random.Generator) -> Contests:
    """A small but steady lead, then an unsteady one, each from both sides.

    The last is the unsteady lead again, which is clear if its 60 values come from 20 folds a repeat.
    """
    # Hard and easy folds move both models alike, far more than the lead does.
    base, wobble = 0.8 + 0.06 * stats.zscore(rng.normal(size=60)), stats.zscore(rng.normal(size=60))
    steady, unsteady = base + 0.02 + 0.005 * wobble, base + 0.02 + 0.03 * wobble
    return [
        (steady, base, 5),
        (base, steady, 5),
        (unsteady, base, 5),
        (base, unsteady, 5),
        (unsteady, base, 20),
    ]


def _winners(answer: object, contests: Contests) -> Json:
    return [as_function(answer)(*contest) for contest in contests]


@task("Find the clear winner", cases=_contests, probe=_winners)
def clear_winner(contests: Contests, seen: Json) -> str:
    steady, unsteady, with_more_folds = seen[:2], seen[2:4], seen[4]
    require(
        all(word in ("first", "second", "undecided") for word in seen),
        f'Return one of the words `"first"`, `"second"` and `"undecided"` in every case. You return {seen}.',
    )
    require(steady != ["second", "first"], "You name the model with the lower AUC.")
    require(
        steady != ["undecided"] * 2,
        "You miss a lead that holds in every fold. It shows only in the differences, fold by fold.",
    )
    require(
        steady == ["first", "second"],
        f"For a clear lead of the first model you say {steady[0]}, and for one of the second {steady[1]}.",
    )
    require(
        unsteady == ["undecided"] * 2,
        "You name a winner although the corrected interval of the differences contains 0.",
    )
    require(
        with_more_folds == "first", "With `n_splits=20` you miss a clear lead. Do you pass `n_splits` on?"
    )
    return "Pairing removes what the folds do to both models alike, so smaller differences become visible."
