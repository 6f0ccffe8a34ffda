"""An estimator gets the user's labels unchanged, so that it behaves as it does in scikit-learn.

Labels become codes in two cases, and only for the part that needs codes. XGBoost takes only the labels
0, 1, 2 and so on. And a setting about "the positive class" must act on the class that the user named.
"""

import re
from functools import partial
from typing import Any

from sklearn.base import is_classifier
from sklearn.feature_selection import SelectorMixin
from sklearn.pipeline import Pipeline

from ..boosting.early_stopped import EarlyStopped
from ..boosting.models import is_xgboost
from ..inputs import listing
from .estimators import contents, is_users_code, map_estimators, parts
from .recoded import Recoded

# Settings that act on the second of the sorted labels, in scikit-learn, LightGBM and similar libraries.
ABOUT_SECOND_CLASS = re.compile(
    r"(\w*_)?(pos|neg)_(?!label)\w+|monoton\w+|mc|((decision|prob\w*)_)?threshold|cutoff"
)
# Scorers that act on the label 1, by their names or as `make_scorer` and `Measure.scorer` print them.
ABOUT_LABEL_ONE = re.compile(
    r"(f1|precision|recall|jaccard|average_precision|\w+_brier_score|\w+_likelihood_ratio)$"
    r"|make_scorer\(.*(f1|fbeta|precision|recall|jaccard|brier|sensitivity|specificity)_score(?!.*label)"
    r"|make_scorer\(_score, .*needs='(probability|decision)'.*pos_label=None"
)
NAMES_A_LABEL = ("pos_label", "constant", "outlier_label", "priors", "class_prior", "class_weights")

Setting = tuple[str, Any]


def adapt_to_labels(estimator: Any, labels: list[Any] | None, positive: Any) -> Any:
    """The estimator, with each part that has to be fitted on codes wrapped in `Recoded`."""
    if labels is None or len(labels) != 2:
        positive = None
    for part in parts(estimator):
        if isinstance(part, EarlyStopped) and part.positive == positive:
            part.positive = None  # `adapt` sets it again, in a form that stays valid for codes.
    return adapt(estimator, labels or [], positive, searched=[])


def adapt(part: Any, labels: list[Any], positive: Any, searched: list[Setting]) -> Any:
    """One part and those in it. `searched` has the settings that a search around it will try."""
    is_first = positive is not None and positive == labels[0]
    if is_xgboost(part):
        return Recoded(part, is_first)
    is_model, is_opaque = len(parts(part)) == 1, is_users_code(part) and not hasattr(part, "steps")
    if positive is not None and is_classifier(part):
        everything = settings(part) + searched
        own = everything if is_model or is_opaque else own_settings(part) + shared_settings(part)
        if causes := miss_the_event(own, labels, positive):
            if (named := name_labels(everything)) or (is_opaque and not is_model):
                refuse(part, causes, named, positive)
            return Recoded(adapt_to_labels(part, [0, 1], 1), is_first)

    adapt_inner = partial(adapt, labels=labels, positive=positive, searched=searched + grid_settings(part))
    if isinstance(part, EarlyStopped):  # It makes the codes for its own XGBoost model.
        if is_first and part.positive is None:
            part.positive = min  # An ensemble recodes the labels for its members, but keeps their order.
        if isinstance(part.estimator, Pipeline):
            part.estimator.steps[:-1] = map_estimators(part.estimator.steps[:-1], adapt_inner)
    elif not (is_opaque and labels == list(range(len(labels)))):
        vars(part).update(map_estimators(vars(part), adapt_inner))
    return part


def shared_settings(estimator: Any) -> list[Setting]:
    """The settings of inner parts that act on the event only if the whole estimator gets codes.

    A selector's scorer sees the labels that the other steps see. And a monotone constraint points the
    wrong way if `TargetEncoder` or stacking makes its feature for the other class.
    """
    selectors = [part for part in parts(estimator) if isinstance(part, SelectorMixin)]
    found = [("scoring", vars(selector).get("scoring")) for selector in selectors]
    everything = settings(estimator)
    if dict(everything).keys() & {"target_type", "stack_method"}:
        found += [setting for setting in everything if setting[0].startswith("monoton")]
    return found


def own_settings(part: Any) -> list[Setting]:
    """The settings of one part, without those of the estimators inside it."""
    return list(part.get_params(deep=False).items())


def grid_settings(part: Any) -> list[Setting]:
    """What a search will try, under the names that the inner estimators have for it."""
    grids = [value for name, value in vars(part).items() if name.startswith(("param_", "search_"))]
    found = [grid for grid in contents(grids) if isinstance(grid, dict)]
    return [(str(key).rpartition("__")[2], values) for grid in found for key, values in grid.items()]


def settings(estimator: Any) -> list[Setting]:
    """The settings of the estimator and of all its parts."""
    return [setting for part in parts(estimator) for setting in own_settings(part) + grid_settings(part)]


def scores_label_one(scorer: Any) -> bool:
    """Whether this is a library's scorer for the label 1. A user's function could mean any label."""
    functions = [getattr(value, "func", value) for value in getattr(scorer, "__dict__", {}).values()]
    return bool(ABOUT_LABEL_ONE.match(str(scorer))) and not any(map(is_users_code, functions))


def miss_the_event(found: list[Setting], labels: list[Any], positive: Any) -> list[str]:
    """The settings about the positive class that would apply to the wrong class without recoding."""

    def misses(name: str, value: Any) -> bool:
        if name == "scoring":
            is_about_one = any(map(scores_label_one, contents(value)))
            return is_about_one and not labels[1] == positive == 1
        if name == "threshold" and dict(found).get("pos_label") is not None:
            return False
        is_about_second = ABOUT_SECOND_CLASS.fullmatch(name) or (name == "objective" and callable(value))
        return bool(is_about_second) and positive == labels[0]

    return [name for name, value in found if value is not None and misses(name, value)]


def name_labels(found: list[Setting]) -> list[str]:
    """The settings that would change their meaning if the labels were replaced by codes."""

    def names_one(name: str, value: Any) -> bool:
        if name in ("class_weight", "sampling_strategy", "scoring", "refit"):
            is_own_code = callable(value) and not scores_label_one(value)
            return is_own_code or (isinstance(value, dict) and name != "scoring")
        if name == "eval_metric":  # Only a Measure of the response sees the labels.
            return getattr(value, "needs", None) == "response"
        return name in NAMES_A_LABEL and value is not None and str(value) not in ("uniform", "empirical")

    return [name for name, setting in found for value in contents(setting) if names_one(name, value)]


def refuse(part: Any, causes: list[str], named: list[str], positive: Any) -> None:
    """Raise the error for an estimator in which one setting needs codes and another needs the labels."""
    rival = f"its {listing(dict.fromkeys(named))}" if named else "its own code"
    raise ValueError(
        f"In {type(part).__name__}, {listing(dict.fromkeys(causes))} can act on {positive!r} only if that "
        f"class becomes 1, but {rival} may refer to the labels as they are. Evaluate on y == {positive!r} "
        "with no positive=, and write True and False wherever a setting names a label."
    )
