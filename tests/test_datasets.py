import csv

import pandas as pd
import pytest

import helpers
from helpers.datasets import DATA


@pytest.mark.parametrize(
    ("loader", "file", "shape", "missing", "text_columns"),
    [
        ("load_german_credit", "german_credit.csv", (1000, 21), 0, 18),
        ("load_breast_cancer_ids", "breast_cancer.csv", (699, 11), 16, 1),
        ("load_mtcars", "mtcars.csv", (32, 12), 0, 1),
        ("load_heart_disease", "heart_disease.csv", (303, 14), 6, 0),
        ("load_vowel", "vowel.csv", (990, 11), 0, 1),
        ("load_heart_hospitals", "heart_hospitals.csv", (920, 15), 1759, 1),
    ],
)
def test_a_table_is_its_file_with_text_as_categories(loader, file, shape, missing, text_columns):
    table = getattr(helpers, loader)()
    header, *rows = csv.reader((DATA / file).read_text(encoding="utf-8").splitlines())
    assert (table.shape, list(table), table.isna().sum().sum()) == (shape, header, missing)
    categories = table.select_dtypes("category")
    assert categories.shape[1] == text_columns == shape[1] - table.select_dtypes("number").shape[1]
    for name in categories:
        assert table[name].tolist() == [row[header.index(name)] for row in rows]


def test_credit_levels_keep_their_order_and_are_all_in_use():
    loans = helpers.load_german_credit()
    assert loans["number_credits"].cat.ordered
    assert loans["present_residence"].min() == "< 1 yr"
    assert loans["purpose"].value_counts().min() > 0


def test_rentals_have_one_row_for_each_day_and_are_the_sum_of_their_parts():
    days = helpers.load_bike_rentals()
    assert days["date"].tolist() == pd.date_range("2011-01-01", "2012-12-31").tolist()
    assert days.select_dtypes("number").dropna().shape == (731, 15)
    assert (days["casual"] + days["registered"] == days["rentals"]).all()


def test_cleveland_is_the_same_in_both_heart_tables():
    cleveland = helpers.load_heart_hospitals().query("hospital == 'Cleveland'").drop(columns="hospital")
    pd.testing.assert_frame_equal(cleveland, helpers.load_heart_disease(), check_dtype=False)


def test_changing_a_table_does_not_change_the_next_one():
    cars = helpers.load_mtcars()
    cars.loc[0, "mpg"] = -1
    assert helpers.load_mtcars().loc[0, "mpg"] == 21
