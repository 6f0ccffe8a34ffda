"""Lesson 11: whether a result still holds in another place."""

from helpers.checks import Lesson, Question
from helpers.lessons.other_hospitals.explorer import explore_correction
from helpers.lessons.other_hospitals.prepared import (
    hospital_patients,
    local_and_others,
    risk_model,
    with_local_intercept,
)
from helpers.lessons.other_hospitals.risk_tasks import external_table, intercept_shift, net_benefit
from helpers.lessons.other_hospitals.table_tasks import auc_within, hospital_splits, mark_unmeasured
from helpers.lessons.other_hospitals.tables import auc_table, left_out_table, paper_table

__all__ = [
    "LESSON",
    "auc_table",
    "explore_correction",
    "hospital_patients",
    "left_out_table",
    "local_and_others",
    "paper_table",
    "risk_model",
    "with_local_intercept",
]

LESSON = Lesson(
    "11_other_hospitals",
    "Other hospitals",
    (mark_unmeasured, auc_within, hospital_splits, external_table, intercept_shift, net_benefit),
    (Question("11A", "How many local patients?", 2), Question("11B", "Write the paragraph", 3)),
    demos={
        "mark_unmeasured": "mark_unmeasured(patients)[list(X)].isna().groupby(hospital).sum()",
        "auc_within": "auc_within(scored)",
        "hospital_splits": "[(len(train), len(test)) for train, test in hospital_splits(hospital)]",
        "external_table": "external_table(final, X[away], y[away], hospital[away])",
        "intercept_shift": (
            "np.round(intercept_shift(y[local].to_numpy(), final.predict_proba(X.loc[local])[:, 1]), 2)"
        ),
        "net_benefit": "net_benefit(y[others].to_numpy(), corrected.predict_proba(X.loc[others])[:, 1], 0.4)",
    },
)
