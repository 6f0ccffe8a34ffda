"""Lesson 2: rows that belong together have to stay in one fold."""

from helpers.checks import Lesson, Question
from helpers.lessons.block_resampling import fold_tasks, table_tasks
from helpers.lessons.block_resampling.explorer import explore_groups
from helpers.lessons.block_resampling.prepared import (
    folds_per_id,
    plot_speakers,
    ready_folds,
    score_both_ways,
)

__all__ = ["LESSON", "explore_groups", "folds_per_id", "plot_speakers", "ready_folds", "score_both_ways"]

LESSON = Lesson(
    "02_block_resampling",
    "Block resampling",
    (
        table_tasks.count_repeated_ids,
        table_tasks.features_target_groups,
        fold_tasks.blocked_folds,
        table_tasks.ids_in_several_folds,
        fold_tasks.accuracy_both_ways,
        fold_tasks.stratified_blocks,
        fold_tasks.passes_audit,
    ),
    (Question("2A", "Why do the two tables differ?", 3), Question("2B", "Which figure is the right one?", 2)),
    demos={
        "count_repeated_ids": "count_repeated_ids(cancer)",
        "features_target_groups": "features_target_groups(cancer)[0]",
        "ids_in_several_folds": "pd.Series(list(ids_in_several_folds(shuffled_ids)), name='Id')",
        "accuracy_both_ways": (
            "accuracy_both_ways(nearest_row, vowels.drop(columns=['speaker', 'Class']), "
            "vowels['Class'], vowels['speaker'])"
        ),
        "stratified_blocks": (
            "[is_malignant.iloc[test].mean() for _, test in stratified_blocks(cancer, is_malignant, "
            "cancer['Id'])]"
        ),
        "passes_audit": "passes_audit(list(both), is_malignant.to_numpy(), cancer['Id'].to_numpy())",
    },
)
