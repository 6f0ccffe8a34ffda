import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import KFold, LeaveOneOut, RepeatedKFold, ShuffleSplit, TimeSeriesSplit

from helpers import audit_folds, bootstrap_folds, load_breast_cancer_ids, load_german_credit, make_folds

REFERENCE = Path(__file__).parents[1] / "reference"


def splits_of(fold):
    return [(np.flatnonzero(fold != number), np.flatnonzero(fold == number)) for number in np.unique(fold)]


def test_the_table_of_mlr3s_grouped_folds_has_mlr3s_counts():
    expected = json.loads((REFERENCE / "mlr3_grouped.json").read_text())["group_cv_5fold"]
    stored, cancer = pd.read_csv(REFERENCE / "mlr3_folds_breast_cancer.csv"), load_breast_cancer_ids()
    audit = audit_folds(splits_of(stored["grouped"]), cancer["Class"], cancer["Id"])
    assert audit.problems == []
    assert audit.table["rows"].tolist() == expected["rows_per_fold"]
    assert audit.table["groups"].tolist() == expected["groups_per_fold"]
    malignant = audit.table["share_malignant"] * audit.table["rows"]
    assert malignant.tolist() == pytest.approx(expected["class_counts_per_fold"]["malignant"])
    leaky = audit_folds(splits_of(stored["ungrouped"]), groups=cancer["Id"])
    assert ["groups on both sides" in problem for problem in leaky.problems] == [True] * 5


def test_the_shares_of_mlr3s_unstratified_folds_are_mlr3s():
    expected = json.loads((REFERENCE / "mlr3_stratified.json").read_text())["unstratified_3fold"]
    fold = pd.read_csv(REFERENCE / "mlr3_folds_german_credit.csv")["unstratified"]
    table = audit_folds(splits_of(fold), load_german_credit()["credit_risk"]).table
    assert list(table["share_bad"] / table["share_good"]) == pytest.approx(
        expected["bad_to_good_ratio_per_fold"]
    )


@pytest.mark.parametrize(
    ("split", "problem"),
    [
        (([0, 1, 2], [2, 3]), "Fold 1 of repeat 1 has 1 row on both sides: 2."),
        (([0, 1, 2, 3], []), "Fold 1 of repeat 1 has an empty test set."),
        (([], [0, 1, 2, 3]), "Fold 1 of repeat 1 has an empty training set."),
        (([0, 1, 2], [3]), "Fold 1 of repeat 1 has only one class, 'b', in its test rows."),
        (([0], [1, 2, 3]), "Fold 1 of repeat 1 has only one class, 'a', in its training rows."),
    ],
)
def test_each_fault_is_one_plain_sentence(split, problem):
    assert audit_folds([split], list("abab")).problems == [problem]


def test_a_missing_class_among_several_is_named():
    problems = audit_folds([([0, 1, 2], [3, 4])], list("abcab")).problems
    assert problems == ["Fold 1 of repeat 1 lacks the class 'c' in its test rows."]


def test_identical_repeats_are_found_in_any_order():
    halves, others = splits_of(np.array([0, 0, 1, 1])), splits_of(np.array([0, 1, 0, 1]))
    assert audit_folds(halves + others + halves[::-1]).problems == ["Repeats 1 and 3 are the same partition."]


@pytest.mark.parametrize(
    ("splitter", "index"),
    [
        (RepeatedKFold(n_splits=2, n_repeats=2, random_state=0), [(1, 1), (1, 2), (2, 1), (2, 2)]),
        (ShuffleSplit(3, test_size=0.5, random_state=0), [(1, 1), (2, 1), (3, 1)]),
        (TimeSeriesSplit(3), [(1, 1), (1, 2), (1, 3)]),
    ],
)
def test_repeats_are_read_off_any_splits(splitter, index):
    y = np.linspace(0, 1, 20)
    for folds in splitter, splitter.split(y):
        audit = audit_folds(folds, y)
        assert audit.table.index.tolist() == index
        assert list(audit.table) == ["train_rows", "rows"] and audit.problems == []


def test_our_own_folds_pass_and_print_briefly():
    cancer = load_breast_cancer_ids()
    for maker in make_folds, bootstrap_folds:
        folds = maker(cancer, n_repeats=20, stratify="Class", groups="Id", random_state=0)
        audit = audit_folds(folds, cancer["Class"])
        assert audit.problems == [] and "groups" in audit.table
        assert "no problems" in repr(audit) and len(repr(audit).splitlines()) < 16


@pytest.mark.parametrize(
    ("folds", "y", "error", "cause"),
    [
        (KFold(2), None, ValueError, "Give y or groups"),
        ([([0, 1], [9])], [0, 1, 0], ValueError, "the table has 3 rows"),
        ([([0, 1], [-1])], None, ValueError, "positions from 0"),
        ([], None, ValueError, "no split"),
        ([1, 2, 1, 2], None, TypeError, "pair"),
        (5, None, TypeError, "make_folds"),
    ],
)
def test_what_is_not_splits_is_refused(folds, y, error, cause):
    with pytest.raises(error, match=cause):
        audit_folds(folds, y)


def test_leave_one_out_is_audited_without_listing_any_training_rows(monkeypatch):
    y = np.arange(12) % 3
    expected = audit_folds(list(LeaveOneOut().split(y)), y, y // 2)
    monkeypatch.setattr("helpers.folds.splits.other_rows", None)
    found = audit_folds(LeaveOneOut(), y, y // 2)
    assert found.problems == expected.problems and found.table.equals(expected.table)
    assert "Fold 1 of repeat 1 has 1 group on both sides: 0." in found.problems
