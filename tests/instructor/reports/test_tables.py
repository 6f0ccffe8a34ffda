"""Text stays text in a spreadsheet, and totals are known or empty."""

import pytest

from helpers.instructor.reports.tables import write_table
from tests.instructor.handing_in import (
    LESSON,
    START,
    column,
    essay,
    mark,
    started,
    table,
)


@pytest.mark.parametrize("text", ["=1", "+1", "-1", "@a", "\t=1", " =1", "a;=1", "a\n=1"])
def test_text_cannot_start_a_formula(tmp_path, text):
    write_table(tmp_path / "t.csv", [["text", "number"], [text, -1.5]])
    (row,) = table(tmp_path, "t.csv")
    assert row["text"].replace("'", "") == text and "'" in row["text"]
    assert row["number"] == "-1.5"


def test_id_keeps_the_digits_that_a_number_would_lose(tmp_path):
    write_table(tmp_path / "t.csv", [["id"], ["00123"], ["20271234567890123"], ["123"], [START]])
    assert [row["id"] for row in table(tmp_path, "t.csv")] == ["'00123", "'20271234567890123", "123", START]


@pytest.mark.usefixtures("unrun")
def test_accented_names_sort_with_the_plain_letters(grade_files, out):
    grade_files({f"{name}.ipynb": started() for name in ("Z", "Øb", "Éa", "F", "Ła")})
    assert list(column(out, "status")) == ["Éa", "F", "Ła", "Øb", "Z"]


def test_totals_have_each_students_id_and_each_lessons_total(grade_files, out):
    grade_files({"a_101_1_x.ipynb": started(), "a_101_2_y.ipynb": essay("One.", "Two.")})
    mark(out, "a", "1A", points=1.5)
    mark(out, "a", "1B", points=2)
    (row,) = table(out, "totals.csv")
    assert [row[name] for name in ("id", START, LESSON, "total_points")] == ["101", "1", "3.5", "4.5"]


@pytest.mark.parametrize(
    "stray", ["A B_1_assignsubmission_file/plot.png", "A B_7_assignsubmission_onlinetext/onlinetext.html"]
)
def test_file_that_is_no_notebook_leaves_the_total_of_a_student_who_lacks_a_lesson(grade_files, out, stray):
    grade_files({"A B_1_assignsubmission_file/x.ipynb": started()})
    grade_files({"C D_8_assignsubmission_file/x.ipynb": essay(), stray: b"x"}, folder="next")
    assert column(out, "total_points", "totals.csv")["A B"] == "1"


def test_other_file_beside_a_notebook_is_named_and_needs_no_review(grade_files, out):
    summary = grade_files({"a/x.ipynb": started(), "a/notes.txt": b"notes", "b/x.ipynb": started()})
    assert "not graded: 1 (a/notes.txt)" in str(summary)
    assert column(out, "status") == {"a": "graded", "b": "graded"}
