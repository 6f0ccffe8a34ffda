"""What `evaluate` returns."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..folds.splits import Folds
from ..inputs import Floats, Integers, Rows, as_codes, counted, listing, resolve_positive
from ..measures.predictions import select_subset
from ..measures.registry import score_folds
from .importances import Importances, importance_table
from .one_fold import Outcome


class Subset(NamedTuple):
    """The rows that each fold predicts, and the truth, unit and index of the table that they are from."""

    rows: Sequence[Integers]
    truth: NDArray[Any]
    unit: Integers  # -1 where there is no valid interval.
    row_index: pd.Index | None

    @classmethod
    def of_test(cls, test: Rows, labels: list[Any] | None, n_folds: int, name: str) -> "Subset":
        """Every fold predicts all the test rows."""
        rows = np.arange(len(test.target))
        unit = rows if test.groups is None else test.groups
        return cls([rows] * n_folds, as_codes(test.target, labels, name), unit, test.row_index)


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """The predictions of one estimator on every fold.

    Attributes
    ----------
    predictions
        ``repeat, fold, subset, row, unit, truth, response``, and ``score`` and ``positive`` if the positive
        class is known. ``row`` is a position in `X`, or in the test table for the subset ``test``.
        Rows with the same ``unit`` may depend on each other. It is empty where there is no valid interval.
    folds
        The splits, with their groups.
    labels, positive
        The sorted labels (None in regression), and the event (None if there is none, or it was not named).
    score_kind
        ``"probability"``, ``"margin"`` for a model with only a ``decision_function``, or None.
    tables
        For each subset, the number of rows and the pandas index of its table.
    """

    name: str
    predictions: pd.DataFrame
    folds: Folds
    labels: list[Any] | None
    positive: Any
    score_kind: str | None
    tables: dict[str, tuple[int, pd.Index | None]]
    _scores: Floats | None  # One row per prediction, and one column per class.
    _columns: list[Any] | None
    _importances: list[Importances | None]
    _models: list[Any]

    def scores(self, *measures: Any, subset: str | None = None) -> pd.DataFrame:
        """One row per fold and one column per measure, each given by name or as a `Measure`."""
        return score_folds(select_subset(self, subset)[0], measures, self.positive)

    def with_positive(self, positive: Any) -> "Evaluation":
        """The same predictions with `positive` as the event, and ``score`` for that class."""
        if self.labels is None:
            raise ValueError("A regression has no positive class.")
        positive = resolve_positive(self.labels, self.positive if positive is None else positive)
        predictions = self.predictions
        if self._scores is not None:
            predictions = predictions.assign(score=self._scores[:, self.labels.index(positive)])
        return replace(self, positive=positive, predictions=predictions.assign(positive=positive))

    def at_threshold(self, threshold: float) -> "Evaluation":
        """The same result, with the response positive where ``score >= threshold``."""
        if self.score_kind != "probability" or self.labels is None or len(self.labels) != 2:
            raise ValueError(
                f"A threshold needs the probabilities of two classes, and {self.name} did not give them. "
                "Check that y has exactly two labels. Without predict_proba, use CalibratedClassifierCV."
            )
        if not (isinstance(threshold, Real) and 0 <= float(threshold) <= 1):
            raise ValueError(f"threshold must be a probability from 0 to 1, such as 0.2, not {threshold!r}.")
        result = self.with_positive(None)
        is_second = (result.predictions["score"] >= threshold) == (result.positive == self.labels[1])
        response = pd.Index(self.labels).take(is_second.to_numpy(dtype=int))
        return replace(result, predictions=result.predictions.assign(response=response))

    @property
    def importances(self) -> pd.DataFrame:
        """The models' own importances: one row per fold, summing to 1, and one column per feature."""
        found = [one for one in self._importances if one is not None]
        if len(found) < len(self.folds):
            raise ValueError(
                f"{self.name} has no feature importances of its own. Evaluate with keep_models=True, "
                "and use sklearn.inspection.permutation_importance on each fold's test rows."
            )
        index = pd.MultiIndex.from_arrays([self.folds.repeats, self.folds.numbers], names=["repeat", "fold"])
        return importance_table(found, self._columns).set_axis(index)

    @property
    def models(self) -> list[Any]:
        """The fitted models, in the order of the folds."""
        if self._models[0] is None:
            raise ValueError("The models were not kept. Evaluate with keep_models=True.")
        return self._models

    def __repr__(self) -> str:
        task = "regression" if self.labels is None else f"classes {listing(self.labels, 4)}"
        event = "" if self.positive is None else f", positive {self.positive!r}"
        sizes = self.predictions["subset"].value_counts(sort=False)
        return (
            f"Evaluation of {self.name} on {self.folds.layout()} of {counted(self.folds.n_rows, 'row')}\n"
            f"  target: {task}{event}\n"
            f"  predictions: {', '.join(f'{size:,} {subset}' for subset, size in sizes.items())}"
        )


def assemble(
    name: str, subsets: dict[str, Subset], folds: Folds, outcomes: list[Outcome], labels: Any, columns: Any
) -> Evaluation:
    """The result of the folds' outcomes. It has no positive class yet."""
    frame = tidy(subsets, folds, outcomes, labels)
    _, scores, kinds, _, importances, models, _ = map(list, zip(*outcomes, strict=True))
    kind = kinds[0] if len(set(kinds)) == 1 else None
    stacked = np.vstack(scores) if kind else None
    if stacked is not None and len(labels) > 2:
        frame = frame.join(pd.DataFrame(stacked, columns=[f"score_{label}" for label in labels]))
    tables = {key: (len(subset.truth), subset.row_index) for key, subset in subsets.items()}
    return Evaluation(name, frame, folds, labels, None, kind, tables, stacked, columns, importances, models)


def tidy(subsets: dict[str, Subset], folds: Folds, outcomes: list[Outcome], labels: Any) -> pd.DataFrame:
    """All predictions in one frame, fold by fold and subset by subset."""
    blocks = [(subset, subset.rows[at]) for at in range(len(folds)) for subset in subsets.values()]
    block = np.arange(len(blocks)).repeat([len(rows) for _, rows in blocks])
    fold, subset_code = np.divmod(block, len(subsets))
    unit = np.concatenate([subset.unit[rows] for subset, rows in blocks])
    truth = np.concatenate([subset.truth[rows] for subset, rows in blocks])
    response = np.concatenate([outcome.response for outcome in outcomes])
    columns = {
        "repeat": folds.repeats[fold],
        "fold": folds.numbers[fold],
        "subset": pd.Categorical.from_codes(subset_code, list(subsets)),
        "row": np.concatenate([rows for _, rows in blocks]),
        "unit": pd.arrays.IntegerArray(unit, mask=unit < 0),
        "truth": truth if labels is None else pd.Index(labels).take(truth),
        "response": response if labels is None else pd.Index(labels).take(response),
    }
    return pd.DataFrame(columns, copy=False)
