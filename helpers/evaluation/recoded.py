"""Fit a model on codes for the labels, and let it answer in the labels."""

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.utils import Tags, get_tags
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.metaestimators import available_if

from ..boosting.models import is_xgboost, prepare_fit
from .estimators import map_estimators


class Recoded(BaseEstimator):
    """Takes the user's labels and columns, and fits `estimator` in place on codes for them.

    Read the fitted attributes from ``.estimator``. Its class ``i`` is the label ``order_[i]``: the labels
    in sorted order, or the other way round with `reverse`.
    """

    def __init__(self, estimator: Any, reverse: bool = False) -> None:
        self.estimator, self.reverse = estimator, reverse

    def fit(self, X: Any, y: Any, sample_weight: Any = None, **params: Any) -> Self:
        """Fit the wrapped estimator through its own ``fit``."""
        self.coder_, self.order_ = None, np.array([])
        if is_classifier(self.estimator):
            self.classes_ = np.sort(pd.unique(np.ravel(y)))
            self.order_ = self.classes_[::-1] if self.reverse else self.classes_
        if is_xgboost(self.estimator):
            coder = prepare_fit(self.estimator, X, len(self.order_), "eval_set" in params)
            self.coder_ = coder if coder.is_needed else None
        weights = {} if sample_weight is None else {"sample_weight": sample_weight}
        self.estimator.fit(self._table(X), self._codes(y), **weights, **params)
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        """Predictions in the user's labels."""
        response = self.estimator.predict(self._table(X))
        if not len(self.order_):
            return response
        # XGBoost gives a column for each class if num_class is 2.
        return self.order_[response.argmax(axis=1) if response.shape[1:] == (2,) else response.astype(int)]

    @available_if(lambda self: hasattr(self.estimator, "predict_proba"))
    def predict_proba(self, X: Any) -> NDArray[Any]:
        """Probabilities in the order of ``classes_``."""
        return self.estimator.predict_proba(self._table(X))[:, self.order_.argsort()]

    @available_if(lambda self: hasattr(self.estimator, "decision_function"))
    def decision_function(self, X: Any) -> NDArray[Any]:
        """Margins for the second of ``classes_``."""
        return self.estimator.decision_function(self._table(X)) * (-1 if self.reverse else 1)

    def score(self, X: Any, y: Any, **params: Any) -> float:
        """The wrapped estimator's own score."""
        return self.estimator.score(self._table(X), self._codes(y), **params)

    @property
    def feature_importances_(self) -> NDArray[Any]:
        """For selectors such as RFE. Importances do not depend on the codes."""
        return self.estimator.feature_importances_

    def _table(self, X: Any) -> Any:
        return X if self.coder_ is None else self.coder_.transform(X)

    def _codes(self, y: Any) -> Any:
        return (np.ravel(y) == self.order_[:, None]).argmax(axis=0) if len(self.order_) else y

    # A search around this wrapper uses the wrapped estimator's names for settings, and its need for groups.
    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return self.estimator.get_params(deep)

    def set_params(self, **params: Any) -> Self:
        self.estimator.set_params(**params)
        return self

    def get_metadata_routing(self) -> Any:
        return get_routing_for_object(self.estimator)

    def __repr__(self) -> str:
        return f"Recoded({self.estimator!r})"

    def __sklearn_clone__(self) -> "Recoded":
        return Recoded(clone(self.estimator), self.reverse)

    def __sklearn_tags__(self) -> Tags:
        return get_tags(self.estimator)


def unwrap(model: Any) -> Any:
    """The fitted model without the wrappers that had nothing to recode."""
    vars(model).update(map_estimators(vars(model), unwrap))
    if isinstance(model, Recoded) and not model.reverse and getattr(model, "coder_", None) is None:
        codes = getattr(model, "order_", None)
        return model.estimator if codes is not None and list(codes) == list(range(len(codes))) else model
    return model
