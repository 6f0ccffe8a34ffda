"""Fit one fold, and predict its rows."""

import copy
import re
import threading
import warnings
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn import config_context

from ..folds.inner import fit_with_groups
from ..inputs import Floats, Integers, as_codes, listing, take
from .importances import Importances, read_importances
from .recoded import unwrap

UNUSABLE_INNER_CV = r"^'groups'$|'groups'( parameter should|}, which)|works for partitions|must cover each"


class Outcome(NamedTuple):
    """One fold's predictions: for its validation rows, then any training rows, then any test rows."""

    response: NDArray[Any]  # For classes, positions in the sorted labels.
    scores: Floats | None  # One column per class.
    score_kind: str | None
    is_constant: bool
    importances: Importances | None = None
    model: Any = None
    warnings: Sequence[tuple[str, type[Warning]]] = ()


@dataclass(frozen=True)
class Job:
    """The data and settings that are the same for all folds."""

    estimator: Any
    tables: list[Any]  # X, and then any test table.
    y: NDArray[Any]
    groups: Integers | None  # For the estimator's inner splits.
    labels: list[Any] | None
    columns: list[Any] | None
    config: dict[str, Any]  # scikit-learn's settings, which a worker would not know.
    is_plain: bool  # True for arrays with library code, which predicts each row independently.
    score_train: bool
    keep_models: bool

    def fit_fold(self, name: str, train: Integers, validation: Integers) -> Outcome:
        """One fold's outcome, with its warnings, because a worker cannot show them. Errors name the fold."""
        is_alone = threading.current_thread() is threading.main_thread()  # Recording is not thread-safe.
        recording: Any = warnings.catch_warnings(record=True, action="always")
        try:
            with config_context(**self.config), recording if is_alone else nullcontext([]) as caught:
                outcome = self.fit_and_predict(train, validation)
        except Exception as error:
            kind = TypeError if type(error) is TypeError else ValueError
            cause = f"{type(error).__name__}: {error}{cure_for(error, self.tables[0])}"
            raise kind(f"The model failed in {name}. {cause}") from error
        return outcome._replace(warnings=[(str(warning.message), warning.category) for warning in caught])

    def fit_and_predict(self, train: Integers, validation: Integers) -> Outcome:
        """Fit a copy of the estimator on the training rows, and predict with it."""
        model, (X, *test) = copy.deepcopy(self.estimator), self.tables
        groups = None if self.groups is None else self.groups[train]
        fit_with_groups(model.fit, take(X, train), self.y[train], groups)

        subsets = [validation, train] if self.score_train else [validation]
        tables = [take(X, rows) for rows in subsets] + test
        if self.is_plain:
            tables = [np.concatenate(tables)]  # On a small table, one call is faster than several.
        outcome = predict(model, tables, self.labels, len(validation))
        importances = read_importances(model, self.columns)
        return outcome._replace(importances=importances, model=unwrap(model) if self.keep_models else None)


def predict(model: Any, tables: list[Any], labels: list[Any] | None, n_watched: int) -> Outcome:
    """A fitted model's predictions for the tables, and whether the first `n_watched` are all the same."""

    def ask(method: Any) -> NDArray[Any]:
        # Copies, because a step with copy=False changes the table that it is given.
        return np.concatenate([method(copy.deepcopy(table)) for table in tables])

    response = ask(model.predict)
    if response.size != sum(table.shape[0] for table in tables):
        raise ValueError(f"The model predicted an array of shape {response.shape}, not one value per row.")
    response, scores, kind = as_codes(response.ravel(), labels, "The prediction"), None, None
    if labels and hasattr(model, "predict_proba"):
        scores, kind = np.zeros((len(response), len(labels))), "probability"
        known = as_codes(np.asarray(getattr(model, "classes_", labels)), labels, "classes_")
        scores[:, known] = ask(model.predict_proba)
    elif labels and len(labels) == 2 and hasattr(model, "decision_function"):
        scores, kind = np.outer(ask(model.decision_function), [-1.0, 1.0]), "margin"
    values = response if scores is None else scores
    if np.isnan(values).any():
        raise ValueError("The model predicted NaN.")
    return Outcome(response, scores, kind, n_watched > 1 and bool((values[:n_watched] == values[0]).all()))


def cure_for(error: Exception, X: Any) -> str:
    """What to do about two common errors, whose own messages do not say it."""
    if isinstance(X, pd.DataFrame) and re.search(r"(str|string|object) (dtype )?to float", str(error)):
        columns = listing(X.select_dtypes(exclude=["number", "bool"]).columns)
        return (
            f"\nX has text in {columns}. For this model, encode it in a Pipeline, such as with OneHotEncoder."
        )
    if re.search(UNUSABLE_INNER_CV, str(error)):
        return (
            "\nscikit-learn cannot use that inner cv here. Give that part cv=5, and give evaluate "
            "list(folds). The inner splits then ignore groups and time, but never see the scored rows."
        )
    return ""
