"""Lesson 9: referee an analysis. The checks give its faults away, so hunt for them before you read on."""

from helpers.checks import Lesson, Question
from helpers.lessons.capstone.design import refereed_features, refereed_folds, refereed_target
from helpers.lessons.capstone.fitting import refereed_scores, refereed_screen
from helpers.lessons.capstone.prepared import first_fold, kept_markers, made_up_visits
from helpers.lessons.capstone.reporting import refereed_interval, refereed_report

__all__ = ["LESSON", "first_fold", "kept_markers", "made_up_visits"]

LESSON = Lesson(
    "09_capstone",
    "Capstone",
    (
        refereed_target,
        refereed_features,
        refereed_folds,
        refereed_screen,
        refereed_scores,
        refereed_interval,
        refereed_report,
    ),
    (Question("9A", "Your referee's report", 3), Question("9B", "The second referee", 2)),
    demos={
        "refereed_target": (
            "pd.crosstab(visits['outcome'], np.asarray(refereed_target(visits)), colnames=['target'])"
        ),
        "refereed_features": "refereed_features(visits).iloc[:, :6]",
        "refereed_folds": (
            "helpers.audit_folds(list(refereed_folds(visits)), visits['outcome'], visits['patient']).table"
        ),
        "refereed_screen": "kept_markers(refereed_screen, visits)",
        "refereed_scores": "pd.Series(refereed_scores(*first_fold(visits)), name='score')",
        "refereed_interval": "refereed_interval(np.linspace(0.8, 0.9, 25), 5)",
        "refereed_report": "refereed_report(visits)",
    },
)
