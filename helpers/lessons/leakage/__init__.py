"""Lesson 7: the ways in which the scored rows reach a model without passing through its ``fit``."""

from helpers.checks import Lesson, Question
from helpers.lessons.leakage.choosing import sealed_pipeline, strongest_columns
from helpers.lessons.leakage.explorer import explore_selection
from helpers.lessons.leakage.mixing import auc_fold_by_fold, leave_one_out_scores
from helpers.lessons.leakage.nesting import nested_aucs
from helpers.lessons.leakage.peeking import peeks_at_truth
from helpers.lessons.leakage.prepared import (
    auc_with_sealed_choice,
    auc_with_sealed_search,
    loans_with_reminders,
    noise_table,
)

__all__ = [
    "LESSON",
    "auc_with_sealed_choice",
    "auc_with_sealed_search",
    "explore_selection",
    "loans_with_reminders",
    "noise_table",
]

LESSON = Lesson(
    "07_leakage",
    "Leakage",
    (strongest_columns, sealed_pipeline, peeks_at_truth, nested_aucs, leave_one_out_scores, auc_fold_by_fold),
    (Question("7A", "Which study worries you more?", 2), Question("7B", "What no split can catch", 3)),
    demos={
        "strongest_columns": "sorted(strongest_columns(X, y, folds[0][0], 5))",
        "sealed_pipeline": (
            "cross_val_score(sealed_pipeline(2), loans.iloc[:, :3], is_bad, scoring='roc_auc').mean()"
        ),
        "peeks_at_truth": "peeks_at_truth(choose_on_all_rows, X, y, *folds[0])",
        "nested_aucs": "nested_aucs(search.estimator, {'max_depth': [2, 4, 8]}, X[:, :20], y, list(folds))",
        "leave_one_out_scores": "pd.DataFrame({'truth': y[:4], 'score': leave_one_out_scores(y[:4])})",
        "auc_fold_by_fold": "auc_fold_by_fold(dummy_predictions)",
    },
)
