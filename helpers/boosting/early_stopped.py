"""Early stopping that never sees the rows on which the model is scored."""

import copy
from numbers import Real
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn import config_context
from sklearn.base import BaseEstimator, MetaEstimatorMixin, clone, is_classifier
from sklearn.metrics import accuracy_score, r2_score
from sklearn.pipeline import Pipeline
from sklearn.utils import Tags, check_array, column_or_1d, get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from ..folds.inner import fit_with_groups, hold_back, hold_back_latest, takes_groups
from ..inputs import Integers, as_table, hash_rows, is_polars, read_rows, resolve_positive, take, whole_number
from .models import is_xgboost, prepare_fit


class EarlyStopped(MetaEstimatorMixin, BaseEstimator):
    """An XGBoost model that stops boosting on a held-back part of its own training rows.

    Parameters
    ----------
    estimator
        An XGBClassifier or XGBRegressor, or a Pipeline that ends in one. Its ``n_estimators`` is the
        maximum number of rounds. Its ``eval_metric`` (the last, if there are several) decides when to stop.
    patience, min_delta
        Stop after `patience` rounds without a value that is better by more than `min_delta`.
    fraction
        The fraction of the training rows to hold back. The split is stratified and keeps groups together.
    random_state
        The seed of that split.
    positive
        The label that is class 1 to XGBoost, or ``min`` or ``max`` to pick it from the two labels.
        By default it is the second in sorted order. `evaluate` sets it from its own `positive`.
    latest
        Stop on the last rows, or on those with the highest `groups`, instead of on a random part.
        `evaluate` sets it for `time_folds`, and gives the times as groups.

    Attributes
    ----------
    best_iteration_
        The best round, from 0. Predictions and importances use the trees up to and including it.
    stopping_rows_
        The positions of the held-back rows among those given to `fit`.
    estimator_
        The fitted XGBoost model, cut at the best round. Its class ``i`` is the label ``order_[i]``.

    Examples
    --------
    >>> from xgboost import XGBClassifier
    >>> X, y = np.arange(40.0)[:, None], ["low"] * 20 + ["high"] * 20
    >>> EarlyStopped(XGBClassifier(n_estimators=1000)).fit(X, y).predict([[3], [36]]).tolist()
    ['low', 'high']
    """

    __metadata_request__fit: ClassVar = {"groups": True}

    def __init__(
        self,
        estimator: Any,
        *,
        patience: int = 10,
        min_delta: float = 0.0,
        fraction: float = 0.2,
        random_state: Any = 0,
        positive: Any = None,
        latest: bool = False,
    ) -> None:
        self.estimator, self.patience, self.min_delta = estimator, patience, min_delta
        self.fraction, self.random_state = fraction, random_state
        self.positive, self.latest = positive, latest

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Hold back the stopping rows, fit any preprocessing on the others, and boost."""
        steps, model = self._checked_parts()
        from .training import boost, check_can_stop  # Imports XGBoost.

        check_can_stop(model, self.patience)
        table = self._checked_table(X, y=y, reset=True)
        y = y if getattr(y, "ndim", None) == 1 else column_or_1d(y, warn=True)
        _, target, codes, *_ = read_rows(table, y, groups)
        self.order_: Any = self._learn_classes(target) if hasattr(model, "predict_proba") else None
        codes = find_copies(table, target) if groups is None else codes
        if self.latest:
            times = np.arange(len(target)) if groups is None else np.asarray(groups)
            held_back = hold_back_latest(times, self.fraction)
        else:
            strata = np.zeros(len(target), dtype=np.intp) if self.order_ is None else pd.factorize(target)[0]
            held_back = hold_back(strata, codes, self.fraction, np.random.default_rng(self.random_state))
        rows, self.stopping_rows_ = np.flatnonzero(~held_back), np.flatnonzero(held_back)

        train_groups = None if codes is None else codes[rows]
        train, train_y = self._fit_steps(steps, take(table, rows), target[rows], train_groups)
        self._model = copy.copy(model)
        self.coder_ = prepare_fit(self._model, train, len(vars(self).get("classes_", ())), has_eval_set=True)
        train_side = self.coder_.transform(train), self._coded(train_y)
        stop_side = self._matrix(take(table, self.stopping_rows_)), self._coded(target[held_back])
        self.booster_ = boost(self._model, train_side, stop_side, self.order_, self.patience, self.min_delta)
        self.best_iteration_ = self.booster_.best_iteration
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        """Labels or values, from the best round."""
        output = self._output(X)
        if self.order_ is None:
            return output
        return self.order_[output.argmax(axis=1) if output.ndim == 2 else (output > 0.5).astype(int)]

    @available_if(lambda self: hasattr(self.estimator, "predict_proba"))
    def predict_proba(self, X: Any) -> NDArray[Any]:
        """Probabilities in the order of ``classes_``, from the best round."""
        output = self._output(X)
        probabilities = output if output.ndim == 2 else np.column_stack([1 - output, output])
        return probabilities[:, self.order_.argsort()]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Accuracy for a classifier, and R² for a regressor."""
        measure = accuracy_score if is_classifier(self) else r2_score
        return measure(y, self.predict(X), sample_weight=sample_weight)

    @property
    def estimator_(self) -> Any:
        model = copy.copy(self._model)
        vars(model).pop("_Booster", None)  # The user's model may have been fitted, and must keep its trees.
        model.load_model(self.booster_.save_raw())
        return model

    @property
    def feature_importances_(self) -> NDArray[Any]:
        """The model's importances, one for each feature after the preprocessing."""
        scores = self.booster_.get_score(importance_type=self._model.importance_type or "gain")
        names = self.booster_.feature_names or [f"f{i}" for i in range(self.booster_.num_features())]
        values = np.array([scores.get(name, 0.0) for name in names], dtype=np.float32)
        return values / (values.sum() or 1)

    def _learn_classes(self, target: NDArray[Any]) -> NDArray[Any]:
        """The labels in the order of XGBoost's codes."""
        if target.dtype.kind == "f":
            check_classification_targets(target)
        self.classes_ = labels = np.sort(pd.unique(target))
        if len(labels) < 2:
            raise ValueError("y has only one class, so there is nothing to learn.")
        if self.positive is None:
            return labels
        event = self.positive(labels) if callable(self.positive) else resolve_positive(labels, self.positive)
        return labels[::-1] if len(labels) == 2 and event == labels[0] else labels

    def _coded(self, y: Any) -> NDArray[Any]:
        return y if self.order_ is None else (np.asarray(y) == self.order_[:, None]).argmax(axis=0)

    def _fit_steps(self, steps: list[Any], X: Any, y: Any, groups: Integers | None) -> tuple[Any, Any]:
        """The training rows after the steps. A step that resamples acts on these rows only."""
        fitted = []
        for name, step in clone(steps, safe=False):
            if hasattr(step, "fit_resample"):
                X, y = step.fit_resample(X, y)
            else:
                fitted.append((name, step))
                with config_context(enable_metadata_routing=False):  # TargetEncoder fails on empty routing.
                    X = fit_with_groups(step.fit_transform, X, y, groups if takes_groups(step) else None)
        self.preprocessing_ = Pipeline(fitted) if fitted else None
        return X, y

    def _matrix(self, table: Any) -> Any:
        for _, step in getattr(self.preprocessing_, "steps", []):
            table = step.transform(table)
        return self.coder_.transform(table)

    def _output(self, X: Any) -> NDArray[Any]:
        if not hasattr(self, "booster_"):
            check_is_fitted(self, "booster_")
        matrix = self._matrix(self._checked_table(X, reset=False))
        return self.booster_.inplace_predict(matrix, missing=self._model.missing)

    def _checked_table(self, X: Any, **how: Any) -> Any:
        table = X if is_polars(X) else as_table(X, "X")
        is_odd = len(table.shape) != 2 or 0 in table.shape or getattr(table, "dtype", None) == np.complex128
        if is_odd and not isinstance(self.estimator, Pipeline):
            check_array(table)  # Raises scikit-learn's usual error.
        # The check is as slow as a prediction, and an array with the right columns does not need it.
        n_features = vars(self).get("n_features_in_")
        is_as_fitted = isinstance(table, np.ndarray) and table.shape[1:] == (n_features,)
        if len(table.shape) == 2 and (how["reset"] or not is_as_fitted or hasattr(self, "feature_names_in_")):
            validate_data(self, table, skip_check_array=True, **how)
        return table

    def _checked_parts(self) -> tuple[list[Any], Any]:
        """The preprocessing steps and the XGBoost model."""
        steps, model = [], self.estimator
        while isinstance(model, Pipeline):
            steps += [(name, step) for name, step in model.steps[:-1] if step not in (None, "passthrough")]
            model = model[-1]
        if not is_xgboost(model):
            raise TypeError(
                f"EarlyStopped needs XGBoost, alone or at the end of a Pipeline, not {type(model).__name__}."
            )
        whole_number(self.patience, "patience", 1)
        if not isinstance(self.fraction, Real):
            raise TypeError(f"fraction must be a number, not {self.fraction!r}.")
        if not 0 < self.fraction < 1:
            raise ValueError(f"fraction must lie between 0 and 1, not {self.fraction}.")
        return steps, model

    def __sklearn_tags__(self) -> Tags:
        tags, inner = super().__sklearn_tags__(), get_tags(self.estimator)
        tags.estimator_type, tags.input_tags = inner.estimator_type, inner.input_tags
        tags.classifier_tags, tags.regressor_tags = inner.classifier_tags, inner.regressor_tags
        tags.target_tags.required = True
        if tags.classifier_tags:
            tags.classifier_tags.multi_label = False
        return tags


def find_copies(table: Any, target: NDArray[Any]) -> Integers | None:
    """Treat identical rows as groups, so that the inner split keeps a bootstrap's copies together.

    About 63% of a bootstrap's rows are distinct. Under 50% suggests that the features just have few values.
    """
    rows = pd.factorize(hash_rows(as_table(table, "X")))[0]
    codes, distinct = pd.factorize(rows * len(rows) + pd.factorize(target)[0])
    return codes if len(codes) / 2 <= len(distinct) < len(codes) else None
