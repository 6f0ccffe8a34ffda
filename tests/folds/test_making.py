import json
import pickle
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, StratifiedGroupKFold, cross_val_score

from helpers import bootstrap_folds, load_breast_cancer_ids, load_german_credit, make_folds

REFERENCE = Path(__file__).parents[1] / "reference"


def rows(n):
    return np.zeros((n, 1))


def partitions(folds, groups):
    """Each repeat as a set of sets of groups."""
    table = folds.table().assign(group=lambda table: np.asarray(groups)[table["row"]])
    blocks = table.groupby(["repeat", "fold"])["group"].apply(frozenset)
    return [frozenset(repeat) for _, repeat in blocks.groupby("repeat")]


def as_partition(*blocks):
    return frozenset(map(frozenset, blocks))


@settings(max_examples=120, derandomize=True, deadline=None, database=None)
@given(st.integers(0, 10**6), st.integers(2, 6), st.integers(0, 30), st.integers(1, 4), st.booleans())
def test_every_row_is_tested_once_in_whole_groups_and_no_fold_is_empty(seed, k, spare, n_classes, grouped):
    rng = np.random.default_rng(seed)
    groups = rng.permutation(np.arange(k + spare).repeat(rng.geometric(0.3, k + spare)))
    y = pd.Categorical(rng.integers(n_classes, size=len(groups)))
    with warnings.catch_warnings(action="ignore"):
        folds = make_folds(
            groups, n_splits=k, n_repeats=2, stratify=y, groups=groups if grouped else None, random_state=seed
        )
    for repeat in folds[:k], folds[k:]:
        assert sorted(np.concatenate([test for _, test in repeat])) == list(range(len(y)))
        for train, test in repeat:
            assert len(test) and sorted([*train, *test]) == list(range(len(y)))
            assert not grouped or not set(groups[train]) & set(groups[test])
        if not grouped:
            counts = np.array([np.bincount(y.codes[test], minlength=n_classes) for _, test in repeat])
            assert np.ptp(counts, axis=0).max() <= 1 and np.ptp(counts.sum(axis=1)) <= 1


def test_stratified_counts_agree_with_mlr3():
    expected = json.loads((REFERENCE / "mlr3_stratified.json").read_text())["credit_risk_3fold"]
    credit = load_german_credit()
    folds = make_folds(credit, n_splits=3, stratify="credit_risk", random_state=7832)
    assert [len(test) for _, test in folds] == expected["rows_per_fold"]
    for label, counts in expected["class_counts_per_fold"].items():
        assert [(credit["credit_risk"].iloc[test] == label).sum() for _, test in folds] == counts


def test_two_strata_are_split_as_by_mlr3_but_keep_the_sizes_even():
    expected = json.loads((REFERENCE / "mlr3_stratified.json").read_text())["credit_risk_and_housing_3fold"]
    credit = load_german_credit()
    table = make_folds(credit, n_splits=3, stratify=["credit_risk", "housing"], random_state=0).table()
    counts = pd.crosstab([credit["credit_risk"], credit["housing"]], table["fold"])
    found = {"|".join(stratum): sorted(row, reverse=True) for stratum, row in counts.iterrows()}
    assert found == expected["stratum_counts_per_fold"]
    assert np.ptp(counts.sum()) == 1 < np.ptp(expected["rows_per_fold"])


def test_groups_stay_whole_as_in_mlr3_but_rows_are_balanced():
    expected = json.loads((REFERENCE / "mlr3_grouped.json").read_text())
    cancer = load_breast_cancer_ids()
    folds = make_folds(cancer, groups="Id", random_state=7832)
    assert len(folds.group_ids) == expected["ids"]["distinct"]
    assert folds.table().groupby(cancer["Id"])["fold"].nunique().max() == 1
    assert np.ptp([len(test) for _, test in folds]) == 1 < np.ptp(expected["group_cv_5fold"]["rows_per_fold"])


def test_repeats_differ_when_groups_are_few():
    groups, y = list("aabbbccccddddd"), [0, 1, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 0, 1]
    found = partitions(make_folds(rows(14), n_splits=2, n_repeats=3, stratify=y, groups=groups), groups)
    assert len(set(found)) == 3
    assert found[0] == as_partition("ad", "bc")
    with pytest.warns(UserWarning, match="only 7 distinct partitions"):  # 2**3 - 1 ways to halve 4 groups
        make_folds(rows(14), n_splits=2, n_repeats=50, stratify=y, groups=groups)


@pytest.mark.parametrize("n_groups", [9, 12, 30])
def test_repeats_differ_when_every_group_has_its_own_size(n_groups):
    groups = np.arange(n_groups).repeat(np.arange(n_groups) + 2)
    y = np.arange(len(groups)) % 2
    folds = make_folds(groups, n_splits=4, n_repeats=25, stratify=y, groups=groups, random_state=0)
    assert len(set(partitions(folds, groups))) == 25


def test_identical_repeats_of_rows_are_reported():
    with pytest.warns(UserWarning, match="only 1 distinct partition of these rows"):
        make_folds(rows(5), n_splits=5, n_repeats=2)


@pytest.mark.parametrize("seed", range(3))
def test_the_only_split_with_both_classes_everywhere_is_found(seed):
    groups = list("aabbcc")
    folds = make_folds(rows(6), n_splits=2, stratify=[0, 1, 1, 1, 0, 0], groups=groups, random_state=seed)
    assert partitions(folds, groups) == [as_partition("a", "bc")]


@pytest.mark.parametrize("seed", range(20))
def test_a_planted_split_with_every_class_in_every_fold_is_matched(seed):
    rng = np.random.default_rng(seed)
    y = np.tile([0, 0, 0, 0, 0, 0, 1, 2, 3], 5)
    groups = np.arange(5).repeat(9) * 10 + rng.integers(4, size=45)
    folds = make_folds(y, stratify=y, groups=groups, random_state=seed)
    assert all(set(y[test]) == {0, 1, 2, 3} for _, test in folds)


def test_as_many_groups_as_folds_gives_one_group_a_fold():
    y = [0, 0, 1, 1, 1, 0, 0, 0, 0, 1, 1, 1]
    with pytest.warns(UserWarning, match="0 has 2 groups"):
        folds = make_folds(rows(12), n_splits=4, stratify=y, groups=list("aaaaabbbbcdd"))
    assert sorted(len(test) for _, test in folds) == [1, 2, 4, 5]


def test_rare_strata_are_named_with_their_count():
    with pytest.warns(UserWarning, match="2 folds: stratum 1 has 1 group"):
        make_folds(rows(10), n_splits=2, stratify=[1] * 4 + [0] * 6, groups=list("aaaabbccdd"))
    with pytest.warns(UserWarning, match="3 folds: stratum 'ill' has 2 rows"):
        make_folds(rows(10), n_splits=3, stratify=["well"] * 8 + ["ill"] * 2)


def test_classes_that_cannot_all_be_spread_are_reported():
    with pytest.warns(UserWarning, match="Some folds lack a stratum"):
        make_folds(rows(6), n_splits=2, stratify=list("xyyzzx"), groups=list("aabbcc"))


def test_rows_are_balanced_not_groups():
    folds = make_folds(rows(14), n_splits=2, groups=list("aaaaaabbbbbbcd"), random_state=0)
    assert [len(test) for _, test in folds] == [7, 7]


@pytest.mark.parametrize("one_class_a_group", [False, True])
def test_grouped_folds_are_as_even_as_scikit_learns(one_class_a_group):
    spreads = []
    for seed in range(25):
        rng = np.random.default_rng(seed)
        groups = np.arange(40).repeat(rng.integers(1, 15, 40))
        y = (rng.random(40) < 0.4)[groups] if one_class_a_group else rng.random(len(groups)) < 0.3
        ours = make_folds(y, stratify=y, groups=groups, random_state=seed)
        theirs = list(StratifiedGroupKFold(shuffle=True, random_state=seed).split(y, y, groups))
        spreads.append([np.std([(len(t), y[t].mean()) for _, t in f], axis=0) for f in (ours, theirs)])
    ours, theirs = np.mean(spreads, axis=0)
    assert (ours <= theirs).all()


@pytest.mark.parametrize(
    ("groups", "cause"),
    [
        ([1, 1, 2, 2, np.nan, np.nan, 3, 3], "2 missing values"),
        (["a", "a", "b", "b", np.nan, np.nan, "c", "c"], "2 missing values"),
        (["a", "a", "b", "b", None, None, "c", "c"], "2 missing values"),
        (pd.array([1, 1, 2, 2, None, None, 3, 3], dtype="Int64"), "2 missing values"),
        (pd.Categorical([*"aabb", None, None, *"cc"]), "2 missing values"),
        (pd.to_datetime(["2020"] * 3 + ["2021"] * 3 + [None] * 2), "2 missing values"),
        (pd.DataFrame({"site": [1] * 7 + [None], "id": [None, *range(7)]}), "2 missing values"),
        (["a", "a", "b", "b", "", " ", "c", "c"], "2 missing values"),
        ([1, 1, "1", "1", 2, 2, 3, 3], "mixed types"),
        (pd.Series([1, 1, "1", "1", 2, 2, 3, 3]), "mixed types"),
        ([1] * 8, "at least 2 groups"),
        ([1, 2, 3], "lengths differ"),
        (pd.Series(range(8), index=range(1, 9)), "indexes of data and groups differ"),
        ("patient", "no column 'patient'"),
        (["x", "patient"], "no column 'patient'"),
    ],
)
def test_unusable_ids_are_refused(groups, cause):
    with pytest.raises(ValueError, match=cause):
        make_folds(pd.DataFrame({"x": range(8)}), n_splits=2, groups=groups)


@pytest.mark.parametrize(
    "groups",
    [
        pd.Series([2**53] * 2 + [2**53 + 1] * 2 + [5, 5, 6, 6], dtype="Int64"),
        [2**70] * 2 + [2**70 + 1] * 2 + [5, 5, 6, 6],
        pd.DataFrame({"site": list("aaaabbbb"), "id": [1, 1, 2, 2] * 2}),
        list(zip("aaaabbbb", [1, 1, 2, 2] * 2, strict=True)),
        pd.MultiIndex.from_arrays([list("aaaabbbb"), [1, 1, 2, 2] * 2]),
        pd.Categorical(list("aabbccdd"), categories=list("zabcd")),
        pd.date_range("2020", periods=4).repeat(2),
    ],
)
def test_awkward_ids_are_kept_apart(groups):
    folds = make_folds(rows(8), n_splits=4, groups=groups)
    assert sorted(test.tolist() for _, test in folds) == [[0, 1], [2, 3], [4, 5], [6, 7]]


@pytest.mark.parametrize(
    "values",
    [[0.5, 1.5, 2.5, 3.5], [10.0, 10, 21, 35, 47, 52], [0.1, 0.2, 0.3] * 9, load_german_credit()["age"]],
)
def test_a_continuous_stratum_is_refused(values):
    with pytest.raises(ValueError, match=r"continuous.*qcut"):
        make_folds(rows(len(values)), n_splits=2, stratify=values)


@pytest.mark.parametrize("strata", [[[0, 1], [1, 0], [0, 1], [1, 0]], pd.qcut([1, 7, 2, 9], 2), list("xyxy")])
def test_combinations_bins_and_text_are_strata(strata):
    for _, test in make_folds(pd.DataFrame({"x": range(4)}), n_splits=2, stratify=strata):
        assert sorted(test % 2) == [0, 1]


@pytest.mark.parametrize("seed", [0, np.random.RandomState(0), np.random.default_rng(0), None])
def test_folds_stay_fixed(seed):
    folds = make_folds(rows(12), n_splits=2, random_state=seed)
    before = [test.tolist() for _, test in folds]
    folds[0][1][:] = 0
    for again in folds, folds.split(rows(12)), pickle.loads(pickle.dumps(folds)):
        assert [test.tolist() for _, test in again] == before


def test_neither_the_index_nor_spelling_changes_the_folds():
    rng = np.random.default_rng(0)
    plain = pd.DataFrame({"y": rng.integers(2, size=60), "id": rng.integers(25, size=60)})
    other = pd.DataFrame({"y": np.where(plain["y"], "a", "b"), "id": -plain["id"]}).set_axis([7] * 60)
    tables = [make_folds(data, stratify="y", groups="id", random_state=1).table() for data in (plain, other)]
    pd.testing.assert_frame_equal(*tables)
    assert list(tables[0]) == ["row", "repeat", "fold"]
    assert tables[0].min().tolist() == [0, 1, 1]


def test_folds_work_as_cv_on_their_own_table_only():
    X, y = np.arange(40.0)[:, None], [0] * 20 + [1] * 20
    folds = make_folds(X, n_repeats=2, stratify=y, random_state=0)
    assert repr(folds) == "Folds(5 folds x 2 repeats, 40 rows)"
    assert cross_val_score(LogisticRegression(), X, y, cv=folds, scoring="roc_auc").tolist() == [1] * 10
    assert GridSearchCV(LogisticRegression(), {"C": [1]}, cv=folds).fit(X, y).n_splits_ == 10
    with pytest.raises(ValueError, match="made for a table of 40 rows"):
        cross_val_score(LogisticRegression(), X[5:], y[5:], cv=folds)


@pytest.mark.parametrize(
    ("arguments", "error", "cause"),
    [
        ({"n_splits": 1}, ValueError, "at least 2"),
        ({"n_splits": 2.5}, TypeError, "whole number"),
        ({"n_splits": 300}, ValueError, "only 200"),
        ({"n_repeats": 0}, ValueError, "at least 1"),
        ({"n_repeats": 100_000}, ValueError, "over the limit"),
        ({"stratify": True}, ValueError, "no column True"),
        ({"groups": {1, 2}}, TypeError, "one value per row"),
    ],
)
def test_bad_arguments_are_refused(arguments, error, cause):
    with pytest.raises(error, match=cause):
        make_folds(rows(200), **arguments)


def test_the_bootstrap_keeps_strata_and_tests_the_rows_that_it_missed():
    y = np.array([0] * 180 + [1] * 20)
    folds = bootstrap_folds(y, n_repeats=200, stratify=y, random_state=0)
    for train, test in folds:
        assert np.bincount(y[train]).tolist() == [180, 20]
        assert set(test) == set(range(200)) - set(train)
    assert np.mean([len(test) for _, test in folds]) / 200 == pytest.approx(1 / np.e, abs=0.01)


def test_the_bootstrap_draws_whole_groups_as_mlr3_does():
    cancer = load_breast_cancer_ids()
    for train, test in bootstrap_folds(cancer, n_repeats=5, stratify="Class", groups="Id", random_state=0):
        copies = pd.Series(np.bincount(train, minlength=699)).groupby(cancer["Id"])
        assert (copies.nunique() == 1).all() and copies.first().sum() == 645
        assert not set(cancer["Id"].iloc[train]) & set(cancer["Id"].iloc[test])


def test_the_bootstrap_never_has_an_empty_test_set():
    assert all(len(test) == 1 for _, test in bootstrap_folds(rows(2), n_repeats=20))
    with pytest.raises(ValueError, match="No group could ever be left out"):
        bootstrap_folds(rows(4), groups=[1] * 4)
    with pytest.warns(UserWarning, match="never tested: stratum 'b'"):
        bootstrap_folds(rows(4), stratify=list("aaab"))


def test_too_many_groups_times_strata_are_refused():
    rows = np.arange(100_000)
    with pytest.raises(ValueError, match="20,000 groups and 2,000 strata are too many"):
        make_folds(rows, stratify=rows % 2000, groups=rows // 5)


def test_a_column_of_images_does_not_stop_grouped_folds():
    scans = pd.DataFrame({"id": np.arange(20) // 2, "image": [b"\xff\xfe"] * 20})
    assert len(make_folds(scans, groups="id")) == 5
