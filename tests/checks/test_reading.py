import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import KFold

from helpers.checks import Unreadable, as_dict, as_labels, as_number, as_numbers, as_splits, as_table


@pytest.mark.parametrize(
    "container", [list, tuple, set, np.array, pd.Series, pd.Index, pd.array, pd.Categorical]
)
def test_any_flat_container_reads_the_same(container):
    assert sorted(as_numbers(container([1, 2, 3]))) == [1.0, 2.0, 3.0]


@pytest.mark.parametrize(
    "value", [2, 2.0, np.float32(2), np.array(2), np.array([2]), pd.Series([2], index=["a"])]
)
def test_one_number_reads_from_any_wrapping(value):
    assert as_number(value) == 2


@pytest.mark.parametrize("value", ["abc", np.eye(2), pd.DataFrame({"a": [1]}), 3, {"a": 1}])
def test_what_is_not_a_flat_list_is_named(value):
    with pytest.raises(Unreadable, match=type(value).__name__):
        as_labels(value)


def test_needed_column_may_be_the_index():
    table = pd.DataFrame({"fold": [1, 2], "share": [0.5, 0.25]}).set_index("fold")
    assert as_table(table, ["fold", "share"]) == {"fold": [1, 2], "share": [0.5, 0.25]}
    with pytest.raises(Unreadable, match="no column `rows`"):
        as_table(table, ["rows"])


def test_generator_of_splits_is_not_used_up():
    splits = KFold(2).split(range(4))
    with pytest.raises(Unreadable, match="generator"):
        as_splits(splits)
    assert as_splits(list(splits)) == [[[2, 3], [0, 1]], [[0, 1], [2, 3]]]


def test_splitter_is_told_from_its_folds():
    with pytest.raises(Unreadable, match="splitter"):
        as_splits(KFold(2))


@pytest.mark.parametrize(
    ("read", "words"),
    [
        (
            lambda: as_dict({"auc": 1, "tresholds": 2, "model": 3}, ["thresholds"]),
            "Instead, it has `tresholds`.",
        ),
        (lambda: as_numbers([1, "2"]), "item 1 is `'2'`"),
        (
            lambda: as_splits([([0], [1]), ([0], [1], [2])]),
            "split 2, but got a value of type `tuple` with 3 items",
        ),
        (lambda: as_splits([([0.5], [1])]), "not whole"),
    ],
)
def test_right_container_with_wrong_content_is_told_what_is_wrong_in_it(read, words):
    with pytest.raises(Unreadable) as refusal:
        read()
    assert words in str(refusal.value)
