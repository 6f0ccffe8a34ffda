"""Find what is wrong with any splits."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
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
    listing,
    looks_continuous,
)
from .reading import as_folds
from .splits import Folds

SHOWN = 10  # Lines of the table, and problems, in the printed summary.


@dataclass(frozen=True, eq=False, repr=False)
class Audit:
    """What `audit_folds` found.

    Attributes
    ----------
    table
        One line per split, indexed by ``repeat, fold``: ``train_rows``, then the tested ``rows``,
        their ``groups`` or times, and ``share_<label>``, the fraction of each class.
    problems
        One sentence for each problem. The list is empty if there are none.
    """

    table: pd.DataFrame
    problems: list[str]

    def __repr__(self) -> str:
        verdict = counted(len(self.problems), "problem") if self.problems else "no problems"
        lines = [f"Audit of {counted(len(self.table), 'fold')}: {verdict}"]
        lines += [f"- {problem}" for problem in self.problems[:SHOWN]]
        if len(self.problems) > SHOWN:
            lines.append(f"- and {len(self.problems) - SHOWN:,} more in .problems")
        return "\n".join(
            [
                *lines,
                self.table.round(dict.fromkeys(self.table.filter(like="share_"), 3)).to_string(
                    max_rows=SHOWN, max_cols=8
                ),
            ]
        )


def audit_folds(folds: Any, y: Any = None, groups: Any = None) -> Audit:
    """Describe each fold, and list leaks, empty or one-class folds, and identical repeats.

    Parameters
    ----------
    folds
        `Folds`, a list of ``(train, test)`` positions, or a splitter.
    y, groups
        One value per row. `Folds` already store their groups. A continuous `y` gets no class fractions.

    Examples
    --------
    >>> audit_folds([([0, 1, 2], [3])], groups=list("aabb")).problems
    ["Fold 1 of repeat 1 has 1 group on both sides: 'b'."]
    """
    target = None if y is None else as_columns(y, "y")
    ids = None if groups is None else as_columns(groups, "groups")
    check_same_rows(y=y, groups=groups)
    classes, labels = None, pd.Index([])
    if target and not any(looks_continuous(column) for column in target):
        classes, labels = encode(target)
    given = y if y is not None else groups
    table = None if given is None else as_table(given, "y")
    folds = as_folds(folds, table, classes, encode(ids)[0] if ids else None)
    if groups is not None:
        folds = folds.with_groups(groups)

    lines, problems, partitions = [], [], defaultdict(list)
    counts = None if classes is None else class_counts(folds, classes)
    for position, (test, faults) in enumerate(zip(folds.tests, leaks(folds), strict=True)):
        line: dict[str, Any] = {"train_rows": folds.train_size(position), "rows": len(test)}
        if folds.groups is not None:
            line["groups"] = len(pd.unique(folds.groups[test]))
        if (times := folds.times) is not None:
            line |= {
                "train_until": times[folds[position][0]].max(),
                "from": times[test].min(),
                "until": times[test].max(),
            }
        if counts is not None:
            trained, tested = next(counts)
            line |= {
                f"share_{labels[code]}": tested[code] / (len(test) or np.nan) for code in labels.argsort()
            }
            faults += missing_classes(trained, labels, "training") + missing_classes(tested, labels, "test")
        lines.append(line)
        problems += [f"{folds.name(position).capitalize()} {fault}." for fault in faults]
        partitions[folds.repeats[position]].append(folds.fingerprint(position))

    alike = defaultdict(list)
    for repeat, splits in partitions.items():
        alike[frozenset(splits)].append(repeat)
    problems += [f"Repeats {listing(same)} are the same partition." for same in alike.values() if same[1:]]
    index = pd.MultiIndex.from_arrays([folds.repeats, folds.numbers], names=["repeat", "fold"])
    return Audit(pd.DataFrame(lines, index=index), problems)


def leaks(folds: Folds) -> Iterator[list[str]]:
    """For each split, the faults that make it unusable, each as the end of a sentence."""
    units: list[Any] = [("row", np.arange(folds.n_rows), pd.RangeIndex(folds.n_rows), np.ones(folds.n_rows))]
    if folds.groups is not None:
        units.append(("group", folds.groups, folds.group_ids, np.bincount(folds.groups)))
    for position, (train, test) in enumerate(zip(folds.trains, folds.tests, strict=True)):
        sizes = {"training": folds.train_size(position), "test": len(test)}
        faults = [f"has an empty {side} set" for side, size in sizes.items() if not size]
        for noun, codes, names, totals in units:
            tested, counts = np.unique(codes[test], return_counts=True)
            # This avoids listing the training rows, which takes quadratic time for leave-one-out.
            both = tested[counts < totals[tested] if train is None else np.isin(tested, codes[train])]
            if len(both):
                faults.append(f"has {counted(len(both), noun)} on both sides: {listing(names[both], 3)}")
        yield faults


def class_counts(folds: Folds, classes: Integers) -> Iterator[tuple[Integers, Integers]]:
    """For each split, the training rows and the test rows of each class."""
    totals = np.bincount(classes)
    for train, test in zip(folds.trains, folds.tests, strict=True):
        tested = np.bincount(classes[test], minlength=len(totals))
        yield totals - tested if train is None else np.bincount(classes[train], minlength=len(totals)), tested


def missing_classes(counts: Integers, labels: pd.Index, side: str) -> list[str]:
    """Describe a training or test set that has only one class, or lacks some classes."""
    present = counts > 0
    if present.sum() == 1:
        return [f"has only one class, {listing(labels[present])}, in its {side} rows"]
    if present.any() and not present.all():
        return [f"lacks the class {listing(labels[~present])} in its {side} rows"]
    return []
