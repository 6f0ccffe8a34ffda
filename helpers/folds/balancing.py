"""Assign rows, or whole groups, to folds as evenly as possible.

Groups are described by `counts`: one row per group, one column per class, and a last column with the
group's size. A placement gives each group its fold. Placements are compared first by their gaps (a gap is
a class that a fold lacks), then by how much the folds' sizes and class fractions vary. The search minimises
the squared distance between each fold's fraction of each class and the fraction that it should have.
"""

from typing import Any

import numpy as np
import pandas as pd

from ..inputs import Floats, Integers

FEW_PARTITIONS = 3_000  # Up to this number, trying every partition is faster than searching.
LEAN = 0.03  # A slight preference for even sizes, which mostly just breaks ties.
SHARE_WEIGHT = 1.95  # With this weight, sizes and class fractions are as even as StratifiedGroupKFold's.
MAX_COUNTS = 25_000_000  # Groups times strata.
SWAP_CANDIDATES = 120  # The number of groups that one step of the search considers.


def deal_rows(strata: Integers, n_folds: int, rng: np.random.Generator) -> Integers:
    """Each row's fold. Rows go to the folds in turn, so sizes and stratum counts differ by at most 1."""
    shuffled = rng.permutation(len(strata))
    folds = np.empty(len(strata), dtype=np.intp)
    folds[shuffled[stable_order(strata[shuffled])]] = np.arange(len(strata)) % n_folds
    return folds


def stable_order(codes: Integers) -> Integers:
    """Positions sorted by code. NumPy sorts narrow integers in linear time."""
    return np.argsort(codes.astype(np.min_scalar_type(codes.max())), kind="stable")


def count_classes(codes: Integers, classes: Integers, n_codes: int) -> Integers:
    """A table of row counts, with one row for each code and one column for each class."""
    n_classes = classes.max() + 1
    if n_codes * n_classes > MAX_COUNTS:
        raise ValueError(
            f"{n_codes:,} groups and {n_classes:,} strata are too many to balance: their product can be at "
            f"most {MAX_COUNTS:,}. Merge strata, or stratify on fewer columns."
        )
    return np.bincount(codes * n_classes + classes, minlength=n_codes * n_classes).reshape(n_codes, -1)


def fingerprint(folds: Integers) -> int:
    """The same number for the same partition, however its folds are numbered."""
    return hash(pd.factorize(folds)[0].tobytes())


def all_partitions(n_groups: int, n_folds: int) -> Integers | None:
    """Every partition into `n_folds` folds, one per row of the array, or None if there are too many."""
    partitions = np.zeros((1, 1), dtype=np.intp)
    for placed in range(1, n_groups):
        # The next group joins a used fold or starts a new one, if the remaining groups can fill the rest.
        last, fold = partitions.max(axis=1)[:, None], np.arange(n_folds)
        rows, folds = np.nonzero((fold <= last + 1) & (np.maximum(last, fold) + n_groups - placed >= n_folds))
        if len(rows) > FEW_PARTITIONS:
            return None
        partitions = np.column_stack([partitions[rows], folds])
    return partitions


class Placer:
    """Assigns groups to folds. `shares` is the fraction of the rows that each fold should get."""

    def __init__(self, groups: Integers, strata: Integers, shares: Floats, rng: np.random.Generator) -> None:
        by_class = count_classes(groups, strata, groups.max() + 1)
        self.counts = np.column_stack([by_class, np.bincount(groups)])
        self.shares, self.n_folds, self.rng = shares, len(shares), rng
        self.totals, n_classes = self.counts.sum(axis=0), by_class.shape[1]
        # An empty fold is worse than any number of missing classes.
        self.gap_cost = np.append(np.ones(n_classes), self.n_folds * n_classes)
        self.unavoidable_gaps = np.maximum(self.n_folds - np.count_nonzero(by_class, axis=0), 0).sum()
        # Groups with equal counts are of one kind, and can be placed in bulk.
        self.kinds = np.zeros(len(by_class), dtype=np.intp)
        for column in by_class.T:
            self.kinds = pd.factorize(self.kinds * (column.max() + 1) + column)[0]
        self.kind_counts = np.zeros((self.kinds.max() + 1, n_classes + 1))
        self.kind_counts[self.kinds] = self.counts

    def repeats(self, n_repeats: int) -> list[Integers]:
        """One placement for each repeat. They differ from each other, unless that would add a gap."""
        partitions = all_partitions(len(self.counts), self.n_folds)
        if partitions is not None:
            partitions = self.rng.permutation(partitions)
            gaps, unevenness = self.judge(partitions)
            best = np.lexsort([unevenness, gaps])[: np.sum(gaps == gaps.min())]
            return list(partitions[np.resize(best, n_repeats)])
        placements, seen, patience = [], set[int](), 200
        for _ in range(n_repeats):
            folds = self.place()
            for _ in range(patience):
                if fingerprint(folds) not in seen:
                    break
                folds = self.nudge(folds)
            else:
                patience = 10  # There seem to be no new partitions left.
            seen.add(fingerprint(folds))
            placements.append(folds)
        return placements

    def place(self, thorough: bool = True) -> Integers:
        """One good placement. If a gap could be avoided, the search starts again with more randomness."""
        attempts = []
        within_a_row = (1 + SHARE_WEIGHT) * self.n_folds / self.totals[-1]
        for attempt in range(12):
            lean = (LEAN, -LEAN)[attempt % 2]
            folds = self.improve(self.fill(lean, disorder=0.3 + attempt // 2), lean)
            attempts.append((*self.judge(folds), attempt, folds))
            gaps, unevenness, _, best = min(attempts)
            if gaps <= self.unavoidable_gaps and (attempt or not thorough or unevenness <= within_a_row):
                break
        return best

    def weigh(self, counts: Any, lean: float) -> Floats:
        """Counts as fractions of each class's total. A `lean` above 0 gives fold sizes more weight."""
        fractions = counts / self.totals
        return fractions[:, :-1] + lean * fractions[:, -1:]

    def loads(self, folds: Integers) -> Any:
        """The counts of each fold, for one placement or for a stack of them."""
        stack = np.atleast_2d(folds)
        cells = (stack + self.n_folds * np.arange(len(stack))[:, None]).ravel()
        sums = [np.bincount(cells, np.tile(c, len(stack)), self.n_folds * len(stack)) for c in self.counts.T]
        return np.transpose(sums).reshape(*folds.shape[:-1], self.n_folds, -1)

    def judge(self, folds: Integers) -> tuple[Any, Any]:
        """Gaps and unevenness, for one placement or for a stack of them. Less is better."""
        loads = self.loads(folds)
        sizes, n_rows = loads[..., -1:], self.totals[-1]
        size_spread = (sizes[..., 0] / self.shares / n_rows).std(axis=-1)
        share_spreads = (loads / np.maximum(sizes, 1)).std(axis=-2) / np.sqrt(self.totals / n_rows)
        # A gain of under one row in class balance does not justify less even sizes.
        share_spread = np.maximum(share_spreads[..., :-1].mean(axis=-1), self.n_folds / n_rows)
        unevenness = size_spread + SHARE_WEIGHT * share_spread
        return ((loads == 0) @ self.gap_cost).sum(axis=-1), unevenness.round(12)

    def fill(self, lean: float, disorder: float) -> Integers:
        """Put each group into the fold where it adds the least unevenness, roughly the largest first."""
        weights = self.weigh(self.kind_counts, lean)
        heft = (weights**2).sum(axis=1)
        shuffled = self.rng.permutation(len(self.kinds))
        by_kind = shuffled[stable_order(self.kinds[shuffled])]
        sizes = np.bincount(self.kinds)
        ends = sizes.cumsum()
        loads = np.zeros((self.n_folds, weights.shape[1]))
        folds = np.empty_like(self.kinds)
        for kind in np.argsort(-np.log(heft) + self.rng.normal(0, disorder, len(heft))):
            size = sizes[kind]
            # The unevenness that each further group of this kind adds to a fold. The lowest is chosen.
            costs = (loads @ weights[kind])[:, None] + heft[kind] * np.arange(0.5, size)
            costs = (costs / self.shares[:, None]).ravel().round(14)
            chosen = costs.argsort(kind="stable")[:size] // size
            folds[by_kind[ends[kind] - size : ends[kind]]] = chosen
            loads += np.bincount(chosen, minlength=self.n_folds)[:, None] * weights[kind]
        return folds

    def improve(self, folds: Integers, lean: float) -> Integers:
        """Make the best swap of two groups, or move of one, until none helps."""
        loads = self.loads(folds)
        # Each fold has one empty dummy group. Swapping a group with a dummy moves that group.
        nothing, every_fold = np.zeros_like(loads), np.arange(self.n_folds)
        for _ in range(20 * self.n_folds):
            groups = self.candidates(folds)
            counts, home = np.vstack([self.counts[groups], nothing]), np.append(folds[groups], every_fold)
            # Entry [i, j] is the change in the fold of i when j takes the place of i.
            rest = loads[home] - counts
            gaps = ((rest == 0) * self.gap_cost) @ (counts == 0).T
            kept, weights = self.weigh(rest, lean), self.weigh(counts, lean)
            unevenness = (2 * kept @ weights.T + (weights**2).sum(axis=1)) / self.shares[home, None]
            change = unevenness - unevenness.diagonal()[:, None]
            change += (gaps - gaps.diagonal()[:, None]) * self.gap_cost.sum() / self.shares.min()
            change = np.where(home[:, None] == home, 0, change + change.T).round(12)
            first, second = np.unravel_index(change.argmin(), change.shape)
            if change[first, second] >= 0:
                break
            for leaving, coming in (first, second), (second, first):
                loads[home[leaving]] += counts[coming] - counts[leaving]
                if leaving < len(groups):
                    folds[groups[leaving]] = home[coming]
        return folds

    def candidates(self, folds: Integers) -> Integers:
        """One group for each kind in each fold, or a sample of those."""
        chosen = np.full(len(self.kind_counts) * self.n_folds, -1)
        chosen[self.kinds * self.n_folds + folds] = np.arange(len(folds))
        return self.rng.permutation(chosen[chosen >= 0])[:SWAP_CANDIDATES]

    def nudge(self, folds: Integers) -> Integers:
        """Try a few random swaps and moves, and make the least harmful one unless it adds a gap."""
        options = np.tile(folds, (8, 1))
        for number, option in enumerate(options):
            first, second = self.rng.integers(len(folds), size=2)
            option[first], option[second] = folds[second], folds[first if number % 4 else second]
        changed = [option for option in options if fingerprint(option) != fingerprint(folds)]
        best = min(changed, key=self.judge, default=folds)
        return best if self.judge(best)[0] <= self.judge(folds)[0] else folds
