"""Lesson 4: one ROC curve is one draw of many. Fit 500 models, and pool their curves."""

from helpers.checks import Lesson, Question
from helpers.lessons.pooled_roc.curve_tasks import auc_by_subset, draw_pooled, pool_curves
from helpers.lessons.pooled_roc.data_tasks import clean_patients, lock_away, repeated_folds
from helpers.lessons.pooled_roc.explorer import explore_pooling
from helpers.lessons.pooled_roc.figures import plot_extreme_folds, plot_one_fold, plot_test_variation
from helpers.lessons.pooled_roc.fold_task import fit_one_fold
from helpers.lessons.pooled_roc.prepared import Study, raw_patients, redrawn_aucs

__all__ = [
    "LESSON",
    "Study",
    "explore_pooling",
    "plot_extreme_folds",
    "plot_one_fold",
    "plot_test_variation",
    "raw_patients",
    "redrawn_aucs",
]

LESSON = Lesson(
    "04_pooled_roc",
    "Pooled ROC curves",
    (clean_patients, lock_away, repeated_folds, fit_one_fold, pool_curves, draw_pooled, auc_by_subset),
    (Question("4A", "Three bands", 3), Question("4B", "What more repeats buy", 2)),
    demos={
        "clean_patients": "clean_patients(raw)",
        "lock_away": "[len(part) for part in lock_away(study.patients)]",
        "fit_one_fold": "fit_one_fold(*study.first_split())['auc']",
        "pool_curves": "pool_curves(study.curves(), np.linspace(0, 1, 6))",
        "draw_pooled": (
            "draw_pooled(pooled_roc(study.result).table, pooled_roc(study.result).area)"
            ".update_layout(height=500)"
        ),
        "auc_by_subset": "auc_by_subset(study.result.predictions.query('repeat <= 5'))",
    },
)
