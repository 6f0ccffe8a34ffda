"""Marks last, stay with their work, and are never dropped without a word."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from helpers.instructor.marking import edits
from helpers.instructor.marking.folder import MarksFolder
from helpers.instructor.reports.publishing import Publisher
from tests.instructor.handing_in import (
    LESSON,
    book_of,
    column,
    edit,
    essay,
    file_id,
    folder_of,
    mark,
    row_of,
    table,
    worked,
)

pytestmark = pytest.mark.usefixtures("essays")


def by_hand(out, *marks):
    written = [dict(zip(("student", "question", "points"), each, strict=True)) for each in marks]
    folder_of(out, {"marks.json": {"format": 1, "marks": written}})
    return Publisher(out).publish()


def mark_both(out, student="a"):
    mark(out, student, "1A", points=2)
    mark(out, student, "1B", points=1)


def test_unmarked_is_empty_and_zero_is_zero(out):
    mark(out, "a", "1A", points=1.5)
    assert column(out, "manual_points") == {"a": "", "b": ""}
    mark(out, "a", "1B", points=0)
    assert column(out, "manual_points") == column(out, "total_points", "totals.csv") == {"a": "1.5", "b": ""}
    mark(out, "a", "1A", points=None)
    assert column(out, "manual_points")["a"] == ""


def test_markers_in_several_processes_lose_nothing(out):
    def give(student, question, changes):
        MarksFolder(out).change(
            lambda book: edits.give_mark(book, file_id(out, f"{student}.ipynb"), question, changes)
        )

    work = [(s, q, c) for s in "ab" for q in ("1A", "1B") for c in ({"points": 1}, {"comment": "Why?"})]
    with ThreadPoolExecutor(len(work)) as pool:
        list(pool.map(give, *zip(*work, strict=True)))
    assert [(each.points, each.comment) for each in book_of(out).marks.marks] == [(1, "Why?")] * 4


def test_change_to_what_another_marker_has_changed_is_refused(out):
    mark(out, "a", "1A", comment="Theirs.")
    with pytest.raises(edits.Conflict):
        edit(out, edits.give_mark, file_id(out, "a.ipynb"), "1A", {"comment": "Mine."}, {"comment": ""})


@pytest.mark.parametrize(
    ("question", "changes", "message"),
    [
        ("1A", {"points": 3}, "from 0 to 2"),
        ("1A", {"points": float("nan")}, "points must"),
        ("1A", {"answer": "b"}, "only points and a comment"),
        ("credit_roles", {"points": 1}, "Give a reason"),
        (LESSON, {"points": -1, "comment": " "}, "Give a reason"),
    ],
)
def test_senseless_mark_is_refused(out, question, changes, message):
    with pytest.raises(ValueError, match=message):
        mark(out, "a", question, **changes)
    assert not book_of(out).marks.marks


def test_mark_is_kept_and_flagged_when_its_answer_changes(out, grade_files):
    mark_both(out)
    assert grade_files({"a.ipynb": essay("New.", "Second  of a.")}).ran == 0
    assert column(out, "manual_points")["a"] == "3"
    assert column(out, "status")["a"] == "review: the answer to 1A has changed since it was marked"
    mark(out, "a", "1A", comment="A comment alone settles nothing.")
    assert column(out, "status")["a"].startswith("review")
    mark(out, "a", "1A", points=2)
    assert column(out, "status")["a"] == "graded"


def test_overruled_task_counts_until_the_code_changes_and_an_adjustment_stays(out, grade_files):
    mark_both(out)
    mark(out, "a", "credit_roles", points=0.5, comment="Nearly.")
    mark(out, "a", LESSON, points=-1, comment="Late.")
    assert [table(out)[0][name] for name in ("auto_points", "adjustment", "total_points")] == [
        "0.5",
        "-1",
        "2.5",
    ]
    grade_files(
        {
            "a.ipynb": worked(
                LESSON, {"credit_roles": "1"}, written=["First of a.", "Second of a."], brief=True
            )
        }
    )
    assert column(out, "status")["a"] == "review: the code has changed since credit_roles was overruled"
    mark(out, "a", "credit_roles", points=None)
    mark(out, "a", LESSON, points=-9)
    assert (column(out, "status")["a"], column(out, "total_points")["a"]) == ("graded", "0")


def test_marks_survive_a_renamed_file_a_roster_and_a_fresh_start(out, grade_files, tmp_path, roster):
    mark_both(out)
    (tmp_path / "class" / "a.ipynb").rename(tmp_path / "class" / "student-a.ipynb")
    grade_files({}, roster=roster("name\nStudent A\nb"))
    assert column(out, "manual_points") == {"Student A": "3", "b": ""}
    grade_files({"c.ipynb": essay()}, folder="other", fresh=True)
    assert column(out, "manual_points") == {"c": ""}
    grade_files({}, fresh=True)
    assert column(out, "manual_points") == {"student-a": "3", "b": ""}


def test_marks_written_by_hand_count_under_any_spelling_or_id(out, grade_files, roster):
    grade_files({}, roster=roster("name,id\nStudent A,a\nStudent B,b"))
    by_hand(out, ("B, Student", "1A", 0.25), ("b", "1B", 9), ("Student A", "credit_roles", 1))
    assert column(out, "manual_points")["Student B"] == "9.25"
    assert column(out, "status")["Student B"] == "review: the mark for 1B is not between 0 and its 2 points"
    assert column(out, "auto_points")["Student A"] == "1"


def test_entries_that_fit_nothing_are_listed_and_kept(out, grade_files):
    by_hand(out, ("nobody", "1A", 1), ("a", "9Z", 1), ("b", "1A", 1), ("b", "1A", 2))
    summary = str(grade_files({}))
    assert "(nobody, 1A): no student has this name" in summary and "(a, 9Z): no lesson" in summary
    assert column(out, "status")["b"] == "review: marks.json has 2 different marks for 1A"
    book = mark(out, "b", "1A", points=1)
    assert column(out, "status")["b"] == "graded" and len(book.strays) == 2
    edit(out, edits.settle_stray, edits.stray_id(book.strays[0][0]), row_of(out, "a").student.key)
    assert not edit(out, edits.settle_stray, edits.stray_id(book.strays[1][0]), None).strays
    assert [(each.student, each.points) for each in book_of(out).marks.marks] == [("b", 1), ("a", 1)]


def test_ignored_file_and_accepted_problem_end_a_review(out, grade_files):
    grade_files(
        {"c.ipynb": b"{", "d.ipynb": worked(LESSON, {"credit_roles": "import no_such_package"}, brief=True)}
    )
    edit(out, edits.ignore_file, file_id(out, "c.ipynb"))
    assert "no_such_package" in column(out, "status")["d"]
    edit(out, edits.accept_points, file_id(out, "d.ipynb"))
    grade_files({})
    assert column(out, "status") == dict.fromkeys("abd", "graded")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"format": 3, "marks": []}', "has format 3"),
        ('{"format": 1, "marks": [', "not valid JSON"),
        ("", "not valid JSON"),
        ('{"format": 2, "marks": [{"student": "a", "question": "1A", "points": "two"}]}', "points must"),
        ('{"format": 2, "marks": [], "decisions": {"ignored": 1}}', "decisions must"),
    ],
)
def test_marks_that_cannot_be_read_are_never_overwritten(out, grade_files, content, message):
    folder, file = MarksFolder(out), file_id(out, "a.ipynb")
    folder.read()
    (out / "marks.json").write_text(content)
    with pytest.raises(ValueError, match=message):
        folder.change(lambda book: edits.give_mark(book, file, "1A", {"points": 1}))
    with pytest.raises(ValueError, match=message):
        grade_files({})
    assert (out / "marks.json").read_text() == content
