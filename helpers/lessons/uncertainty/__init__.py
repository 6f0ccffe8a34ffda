"""Lesson 8: how far a cross-validated result may lie from the true value."""

from helpers.checks import Lesson, Question
from helpers.lessons.uncertainty.explorer import explore_coverage
from helpers.lessons.uncertainty.intervals import corrected_t
from helpers.lessons.uncertainty.prepared import draw_study, simulate, true_accuracy
from helpers.lessons.uncertainty.tables import coverage_table, error_table
from helpers.lessons.uncertainty.tasks import (
    bias_and_error,
    clear_winner,
    corrected_interval,
    measured_coverage,
    out_of_bag_split,
)

__all__ = [
    "LESSON",
    "corrected_t",
    "coverage_table",
    "draw_study",
    "error_table",
    "explore_coverage",
    "simulate",
    "true_accuracy",
]

LESSON = Lesson(
    "08_uncertainty",
    "Uncertainty",
    (out_of_bag_split, bias_and_error, measured_coverage, corrected_interval, clear_winner),
    (Question("8A", "More repeats or more rows?", 2), Question("8B", "Report the comparison", 3)),
    demos={
        "out_of_bag_split": "out_of_bag_split(10, np.random.default_rng(0))",
        "bias_and_error": "bias_and_error(holdouts.fold_values[:, 0], holdouts.true_values)",
        "measured_coverage": "measured_coverage(textbook_interval, *simulate(splits[:50]))",
        "corrected_interval": "corrected_interval(accuracies.to_numpy(), 5)",
        "clear_winner": (
            "clear_winner(*(each.scores('auc')['auc'].to_numpy() for each in results.values()), 5)"
        ),
    },
)
