"""Make the splits once, look at them, and give the same ones to every model."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ..inputs import (
    Integers,
    as_columns,
    as_table,
    check_same_rows,
    counted,
    encode,
    index_of,
    listing,
    look_up,
    looks_continuous,
    plain,
    whole_number,
)
from .balancing import Placer, count_classes, deal_rows, fingerprint, stable_order
from .splits import Folds, check_size


def make_folds(
    data: Any,
    *,
    n_splits: int = 5,
    n_repeats: int = 1,
    stratify: Any = None,
    groups: Any = None,
    random_state: Any = None,
) -> Folds:
    """Shuffled, repeated k-fold splits that can balance strata and keep groups whole.

    Parameters
    ----------
    data
        The whole table, or the features alone.
    n_splits, n_repeats
        The folds in one repeat, and the number of repeats.
    stratify, groups
        Each a column name, a list of names, or one value per row. Each stratum is divided evenly among
        the folds, and all rows of a group go into the same fold.
    random_state
        A seed, or a NumPy generator.

    Examples
    --------
    >>> visits = pd.DataFrame({"patient": list("aabbccdd"), "ill": [0, 1] * 4})
    >>> make_folds(visits, n_splits=2, n_repeats=3, stratify="ill", groups="patient", random_state=0)
    Folds(2 folds x 3 repeats, 8 rows in 4 groups)
    """
    n_splits, n_repeats = whole_number(n_splits, "n_splits", 2), whole_number(n_repeats, "n_repeats", 1)
    blank, strata, labels = read_roles(data, stratify, groups)
    check_size(n_splits * n_repeats, blank.n_rows * n_repeats)
    unit, units = ("row", np.arange(blank.n_rows)) if blank.groups is None else ("group", blank.groups)
    if units.max() + 1 < n_splits:
        raise ValueError(
            f"{n_splits} folds need at least {n_splits} {unit}s, but there are only {units.max() + 1}. "
            "Lower n_splits."
        )
    rng = np.random.default_rng(random_state)
    if blank.groups is None:
        spread = np.bincount(strata)
        placements = [deal_rows(strata, n_splits, rng) for _ in range(n_repeats)]
    else:
        placer = Placer(units, strata, np.full(n_splits, 1 / n_splits), rng)
        spread = np.count_nonzero(placer.counts[:, :-1], axis=0)
        placements = placer.repeats(n_repeats)
        if spread.min() >= n_splits and any(placer.judge(folds)[0] for folds in placements):
            advice = "audit_folds shows which; fewer folds may help."
            warnings.warn(f"Some folds lack a stratum, as no better split was found. {advice}", stacklevel=2)
    if len(rare := np.flatnonzero(spread < n_splits)):
        found = ", ".join(f"{plain(labels[code])!r} has {counted(spread[code], unit)}" for code in rare[:6])
        found += f", and {len(rare) - 6:,} more" if len(rare) > 6 else ""
        warnings.warn(
            f"Too rare to be in each of {n_splits} folds: stratum {found}. Lower n_splits, or merge strata.",
            stacklevel=2,
        )
    if n_repeats > 1 and (n_distinct := len({fingerprint(folds) for folds in placements})) < n_repeats:
        warnings.warn(
            f"The {n_repeats:,} repeats hold only {counted(n_distinct, 'distinct partition')} of these "
            f"{unit}s. Identical repeats add no information: lower n_repeats.",
            stacklevel=2,
        )
    tests: list[Integers] = []
    for placement in placements:
        fold_of_row = placement[units]
        tests += np.split(stable_order(fold_of_row), np.bincount(fold_of_row).cumsum()[:-1])
    repeats, numbers = np.divmod(np.arange(len(tests)), n_splits)
    trains = [None] * len(tests)
    return replace(blank, tests=tests, trains=trains, repeats=repeats + 1, numbers=numbers + 1, strata=strata)


def bootstrap_folds(
    data: Any, *, n_repeats: int = 100, stratify: Any = None, groups: Any = None, random_state: Any = None
) -> Folds:
    """Out-of-bag splits: train on a draw with replacement, and test on the rows not drawn.

    The arguments are those of `make_folds`. Whole groups are drawn, separately within each stratum.
    A group with rows from several strata belongs to the rarest of them.

    Examples
    --------
    >>> train, test = bootstrap_folds(np.zeros((50, 2)), n_repeats=20, random_state=0)[0]
    >>> len(train), len(set(train)) + len(test)
    (50, 50)
    """
    n_repeats = whole_number(n_repeats, "n_repeats", 1)
    blank, strata, labels = read_roles(data, stratify, groups)
    check_size(n_repeats, blank.n_rows * n_repeats)
    unit, units = ("row", np.arange(blank.n_rows)) if blank.groups is None else ("group", blank.groups)
    if blank.groups is not None:
        present = count_classes(units, strata, units.max() + 1) > 0
        strata = np.where(present, present.sum(axis=0), np.inf).argmin(axis=1)
    sizes = np.bincount(strata)
    if sizes.max() < 2:
        raise ValueError(f"No {unit} could ever be left out: the bootstrap needs two {unit}s in a stratum.")
    if (sizes == 1).any():
        lonely = listing(labels[np.flatnonzero(sizes == 1)])
        warnings.warn(f"Always drawn and so never tested: stratum {lonely}, with 1 {unit}.", stacklevel=2)
    by_stratum, starts = stable_order(strata), sizes.cumsum() - sizes
    rng = np.random.default_rng(random_state)
    trains: list[Integers] = []
    tests: list[Integers] = []
    while len(tests) < n_repeats:
        drawn = by_stratum[starts[strata] + rng.integers(sizes[strata])]
        copies = np.bincount(drawn, minlength=len(strata))[units]
        if not copies.all():
            trains.append(np.arange(blank.n_rows).repeat(copies))
            tests.append(np.flatnonzero(copies == 0))
    repeats = np.arange(1, n_repeats + 1)
    return replace(blank, tests=tests, trains=trains, repeats=repeats, numbers=np.ones_like(repeats))


def read_roles(data: Any, stratify: Any, groups: Any) -> tuple[Folds, Integers, pd.Index]:
    """Read the arguments. Returns `Folds` without any splits yet, the strata, and their labels."""
    table = as_table(data, "data")
    stratify, groups = look_up(table, stratify, "stratify"), look_up(table, groups, "groups")
    empty = np.array([], dtype=np.intp)
    blank = Folds([], [], empty, empty, table.shape[0], index_of(table))
    if groups is not None:
        blank = blank.with_groups(groups).tied_to(table)
    columns = [] if stratify is None else as_columns(stratify, "stratify")
    check_same_rows(data=table, stratify=stratify, groups=groups)
    if any(looks_continuous(column) for column in columns):
        raise ValueError(
            "stratify looks continuous. Bin it first, for example with pd.qcut(values, 4), "
            "or mark its values as classes with .astype('category')."
        )
    strata, labels = encode(columns) if columns else (np.zeros(blank.n_rows, dtype=np.intp), pd.Index([0]))
    return blank, strata, labels
