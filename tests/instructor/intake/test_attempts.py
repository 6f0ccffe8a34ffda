"""The newest attempt counts. Where nothing shows which that is, the instructor is asked."""

import os

import pytest

from helpers.instructor.marking import edits
from tests.instructor.handing_in import (
    RIGHT,
    WRONG,
    column,
    edit,
    essay,
    file_id,
    folder_of,
    mark,
    row_of,
    started,
    table,
    zip_of,
)


def test_first_download_graded_again_does_not_undo_a_resubmission(grade_files, out):
    first = {"a.ipynb": started(WRONG), "b.ipynb": started(WRONG)}
    grade_files(first)
    late = grade_files({"a_00.ipynb": started()}, folder="late")
    assert "Replaced by a file of this download: a.ipynb" in str(late)
    grade_files({}, folder="late")
    for folder in "class", "unpacked":
        summary = str(grade_files(first, folder=folder))
        assert "earlier downloads: 1.\n  Skipped, as another attempt counts: a.ipynb" in summary
        assert column(out, "auto_points") == {"a": "1", "b": "0"}


def test_file_that_is_put_back_in_its_own_folder_counts_again(grade_files, out):
    first = started()
    for notebook in first, started(WRONG), first:
        grade_files({"a.ipynb": notebook})
    assert column(out, "auto_points") == {"a": "1"}


def test_late_file_that_is_no_notebook_leaves_the_earlier_points(grade_files, out):
    grade_files({"a.ipynb": started()})
    grade_files({"a.pdf": b"%PDF", "b.ipynb": started()}, folder="late")
    assert column(out, "total_points", "totals.csv") == {"a": "1", "b": "1"}
    grade_files({})
    assert column(out, "review", "totals.csv") == {"a": "1", "b": "0"}
    grade_files({"a.ipynb": started(f"{RIGHT}  # again")}, folder="mail")
    assert column(out, "review", "totals.csv") == {"a": "0", "b": "0"}


def test_late_copy_from_another_account_is_no_renamed_file(grade_files, out, tmp_path):
    for name in "a_12_1_x.ipynb", "b_13_2_x.ipynb":
        grade_files(zip_of(tmp_path / "submissions.zip", {name: started()}))
    assert column(out, "auto_points") == {"a": "1", "b": "1"}


def test_review_ends_when_its_cause_is_removed(grade_files, out, tmp_path):
    grade_files({"a/1.ipynb": started(), "a/2.ipynb": started(WRONG), "b/1.ipynb": b"{", "notes.txt": b"x"})
    (tmp_path / "class" / "a" / "2.ipynb").unlink()
    (tmp_path / "class" / "notes.txt").unlink()
    grade_files({"b/1.ipynb": started()})
    assert column(out, "status") == {"a": "graded", "b": "graded"}


@pytest.mark.parametrize("in_order", [True, False])
@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("a_101_999_x.ipynb", "a_LATE_101_1000_x.ipynb"),
        ("anon_aB3xZ_1_x.ipynb", "LATE_anon_aB3xZ_2_x.ipynb"),
        ("L_a_attempt_2026-09-14-10-22-31_x.ipynb", "L_a_attempt_2026-10-01-09-00-00_x.ipynb"),
        ("1-7 - A - Sep 14, 2026 1222 PM/x.ipynb", "1-7 - A - Sep 14, 2026 105 PM/x.ipynb"),
    ],
)
def test_platforms_newest_attempt_counts_in_any_order_of_downloads(grade_files, out, first, second, in_order):
    downloads = [{first: started()}, {second: started(WRONG, student="Typed Name")}]
    for number, files in enumerate(downloads if in_order else reversed(downloads)):
        grade_files(files, folder=f"download {number}")
    (row,) = table(out)
    assert (row["file"], row["auto_points"], row["status"]) == (second, "0", "graded")
    assert "anon" not in first or "Typed" not in row["student"]


def test_better_file_of_one_canvas_attempt_is_not_replaced_by_its_draft(grade_files, out):
    grade_files({"a_101_1_x.ipynb": started(), "a_101_2_draft.ipynb": started(WRONG)})
    assert "2 files for one lesson" in column(out, "status")["a"]
    edit(out, edits.choose_file, file_id(out, "a_101_1_x.ipynb"))
    assert column(out, "auto_points") == {"a": "1"}
    grade_files({"a_101_3_x.ipynb": started(f"{WRONG}  # again")}, folder="late")
    assert column(out, "auto_points") == {"a": "0"}


def test_older_moodle_download_that_is_graded_later_is_asked_about(grade_files, out, tmp_path):
    name = "A B_501_assignsubmission_file/x.ipynb"
    grade_files({name: started()}, folder="new")
    os.utime(folder_of(tmp_path / "old", {name: started(WRONG)}) / name, (1e9, 1e9))
    grade_files({}, folder="old")
    assert "2 files for one lesson" in column(out, "status")["A B"]


def test_mark_for_a_mailed_revision_stays_when_the_platform_has_that_revision(grade_files, out, roster):
    grade_files({"astudent_101_1_x.ipynb": essay("Old.")}, roster=roster("name,id\nStudent A,101"))
    mark(out, "Student A", "1A", points=0.5, comment="For the old.")
    revision = essay("New.", student="Student A")
    grade_files({"x.ipynb": revision}, folder="mail")
    assert "1A has changed" in column(out, "status")["Student A"]
    mark(out, "Student A", "1A", points=2, comment="For the new.")
    for files, folder in [({"astudent_101_2_x.ipynb": revision}, "again"), ({}, "class")]:
        grade_files(files, folder=folder)
        row = row_of(out, "Student A")
        assert (row.status, row.score(row.lesson.item("1A")).comment) == ("graded", "For the new.")


def test_late_zip_of_the_same_name_keeps_the_first_ones_damaged_file_in_review(grade_files, out, tmp_path):
    for files in {"a.ipynb": started(), "b.ipynb": b"{"}, {"c.ipynb": started()}:
        grade_files(zip_of(tmp_path / "submissions.zip", files))
    assert column(out, "status")["b"].startswith("review")
