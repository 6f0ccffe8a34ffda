"""Lesson 1: shuffling does not balance the folds, and stratifying does."""

from helpers.checks import Lesson, Question
from helpers.lessons.stratified_resampling import credit_tasks, rare_class_tasks
from helpers.lessons.stratified_resampling.explorer import explore_strata
from helpers.lessons.stratified_resampling.prepared import (
    aucs_of_other_samples,
    plot_shuffles,
    ready_folds,
    score_each_fold,
    small_sample,
)

__all__ = [
    "LESSON",
    "aucs_of_other_samples",
    "explore_strata",
    "plot_shuffles",
    "ready_folds",
    "score_each_fold",
    "small_sample",
]

LESSON = Lesson(
    "01_stratified_resampling",
    "Stratified resampling",
    (
        credit_tasks.credit_roles,
        credit_tasks.stratified_folds,
        credit_tasks.bad_share_per_fold,
        credit_tasks.folds_on_two_strata,
        rare_class_tasks.share_of_failed_shuffles,
        rare_class_tasks.aucs_both_ways,
    ),
    (Question("1A", "When is shuffling enough?", 2), Question("1B", "What stratifying cannot do", 2)),
    demos={
        "bad_share_per_fold": "bad_share_per_fold(credit, fold_table)",
        "folds_on_two_strata": (
            "[is_rare.iloc[test].sum() for _, test in folds_on_two_strata(credit, 'foreign_worker')]"
        ),
        "share_of_failed_shuffles": "share_of_failed_shuffles(small_y, 5, 500)",
        "aucs_both_ways": "aucs_both_ways(logistic, small_X, small_y, 5)",
    },
)
