"""Lesson 6: a ranking of features is an estimate, and varies like any other."""

from helpers.checks import Lesson, Question
from helpers.lessons.feature_stability.explorer import explore_ranks
from helpers.lessons.feature_stability.permutation_task import permutation_drop
from helpers.lessons.feature_stability.prepared import Rankings, heart_study, rank_summary, ranks_of
from helpers.lessons.feature_stability.tasks import fold_importances, fold_ranks, plant_noise, top_share

__all__ = ["LESSON", "Rankings", "explore_ranks", "heart_study", "rank_summary", "ranks_of"]

LESSON = Lesson(
    "06_feature_stability",
    "Feature stability",
    (fold_importances, fold_ranks, top_share, plant_noise, permutation_drop),
    (Question("6A", "The gain of noise", 2), Question("6B", "Rewrite the finding", 3)),
    demos={
        "fold_importances": "fold_importances(model, X, y, folds[:5])",
        "fold_ranks": "fold_ranks(result.importances)",
        "top_share": "pd.Series(top_share(ranks_of(result.importances), 3), name='fraction').nlargest(6)",
        "plant_noise": "plant_noise(X, 0)",
        "permutation_drop": "permutation_drop(clone(model).fit(X[:240], y[:240]), X[240:], y[240:], 'ca')",
    },
)
