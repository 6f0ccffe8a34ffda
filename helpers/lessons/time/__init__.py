"""Lesson 10: whether a result still holds on later days."""

from helpers.checks import Lesson, Question
from helpers.lessons.time.explorer import explore_periods
from helpers.lessons.time.figures import plot_rentals
from helpers.lessons.time.fold_tasks import folds_for_lead, forward_splits
from helpers.lessons.time.forecast_tasks import (
    known_in_advance,
    last_value_error,
    recent_mean,
    stop_and_refit,
)
from helpers.lessons.time.prepared import (
    FEATURES,
    baseline_errors,
    errors_by_columns,
    errors_by_lead,
    mean_error,
    past_and_future,
    period_table,
    refitted_error,
    rental_model,
)

__all__ = [
    "FEATURES",
    "LESSON",
    "baseline_errors",
    "errors_by_columns",
    "errors_by_lead",
    "explore_periods",
    "mean_error",
    "past_and_future",
    "period_table",
    "plot_rentals",
    "refitted_error",
    "rental_model",
]

LESSON = Lesson(
    "10_time",
    "Time",
    (forward_splits, last_value_error, recent_mean, folds_for_lead, known_in_advance, stop_and_refit),
    (Question("10A", "Is old data worth keeping?", 2), Question("10B", "What do you promise?", 3)),
    demos={
        "forward_splits": "list(forward_splits(10, 3, 2))",
        "last_value_error": "last_value_error(y.to_numpy(), months)",
        "recent_mean": "past[['day', 'rentals']].assign(recent=recent_mean(y, 3, 1))",
        "folds_for_lead": "period_table(past, folds_for_lead(past, 7))",
        "stop_and_refit": "stop_and_refit(rental_model(1000), X, y).get_booster().num_boosted_rounds()",
    },
)
