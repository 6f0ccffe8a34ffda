"""Lesson 3: the measure decides which model wins, so write the one that you mean."""

from helpers.checks import Lesson, Question
from helpers.lessons.custom_measures import measure_tasks, model_tasks
from helpers.lessons.custom_measures.explorer import explore_losses
from helpers.lessons.custom_measures.prepared import compare_lenders, ready_loss, ready_measure

__all__ = ["LESSON", "compare_lenders", "explore_losses", "ready_loss", "ready_measure"]

LESSON = Lesson(
    "03_custom_measures",
    "Custom measures",
    (
        measure_tasks.loss_names,
        measure_tasks.larger_error,
        measure_tasks.larger_error_measure,
        model_tasks.loss_on_new_cars,
        model_tasks.tune_by_larger_error,
        measure_tasks.cost_per_loan,
    ),
    (Question("3A", "Does the unit matter?", 2), Question("3B", "Which lender is best?", 3)),
    demos={
        "loss_names": "loss_names(list_measures().dropna(), 'response')",
        "larger_error": "larger_error(np.zeros(32), errors['erratic'].to_numpy())",
        "loss_on_new_cars": "loss_on_new_cars(forest, X, y)",
        "tune_by_larger_error": "tune_by_larger_error(forest, {'min_samples_leaf': [1, 16]}, X, y, folds)",
        "cost_per_loan": "cost_per_loan(np.array(['good', 'bad']), np.array(['bad', 'good']))",
    },
)
