"""Lesson 5: a good ranking is not yet a good decision."""

from helpers.checks import Lesson, Question
from helpers.lessons.precision_recall_and_costs.cost_tasks import break_even, reliability_table, tune_for_cost
from helpers.lessons.precision_recall_and_costs.curve_tasks import (
    precision_and_recall,
    precision_at,
    step_area,
)
from helpers.lessons.precision_recall_and_costs.explorer import explore_threshold
from helpers.lessons.precision_recall_and_costs.figures import plot_reliability, plot_two_areas
from helpers.lessons.precision_recall_and_costs.prepared import (
    cost_at,
    costs_by_rule,
    loan_study,
    timid_model,
    with_more_good_loans,
)

__all__ = [
    "LESSON",
    "cost_at",
    "costs_by_rule",
    "explore_threshold",
    "loan_study",
    "plot_reliability",
    "plot_two_areas",
    "timid_model",
    "with_more_good_loans",
]

LESSON = Lesson(
    "05_precision_recall_and_costs",
    "Precision, recall and costs",
    (precision_and_recall, precision_at, step_area, break_even, reliability_table, tune_for_cost),
    (Question("5A", "The same model at another bank", 2), Question("5B", "Same AUC, other costs", 3)),
    demos={
        "precision_and_recall": (
            "precision_and_recall(*predictions.query('repeat == 1')[['truth', 'score']].to_numpy().T, 0.5)"
        ),
        "precision_at": "precision_at(0.8, 0.3, 0.1)",
        "step_area": "step_area(flat_precision, flat_recall)",
        "break_even": "break_even(5, 1)",
        "reliability_table": (
            "reliability_table(predictions['truth'].to_numpy(), predictions['score'].to_numpy(), "
            "np.linspace(0, 1, 6))"
        ),
        "tune_for_cost": "tune_for_cost(model, 5, 1).set_params(thresholds=20).fit(X, y).best_threshold_",
    },
)
