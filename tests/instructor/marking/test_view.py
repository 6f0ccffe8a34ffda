"""Written answers: the marking view, and marks that last."""

import json

import pytest

from helpers.instructor.marking import view as marking
from helpers.instructor.marking.folder import prepare_marking
from helpers.instructor.marking.marks import read_marks
from helpers.instructor.marking.view import MarkingView
from tests.checkout import ROOT
from tests.instructor.handing_in import LESSON, column, folder_of, worked
from tests.lessons.course import solution, tagged

pytestmark = pytest.mark.usefixtures("essays")


def mark_first_student(out, *points):
    view = MarkingView(out)
    for index, value in enumerate(points):
        view.question.index = index
        view.cards.children[0].points.value = value
    return view


def guide(view):
    return view.guide.outputs[0]["data"]["text/markdown"]


def test_view_shows_one_question_across_students_beside_model_answer_and_rubric(out):
    view = MarkingView(out)
    view.question.index = 1
    assert ["Second of a." in card.answer.value for card in view.cards.children] == [True, False]
    for tag in "written", "rubric":
        first, second = tagged(solution(LESSON), tag)
        assert second.source in guide(view) and first.source not in guide(view)


def test_unmarked_is_empty_and_zero_is_zero(out):
    mark_first_student(out, 1.5)
    assert column(out, "manual_points") == {"a": "", "b": ""}
    mark_first_student(out, 1.5, 0)
    assert column(out, "manual_points") == column(out, "total_points", "totals.csv") == {"a": "1.5", "b": ""}
    mark_first_student(out, marking.UNMARKED)
    assert column(out, "manual_points")["a"] == ""


def test_comment_reaches_the_feedback_page_as_text(out):
    MarkingView(out).cards.children[1].comment.value = "Why <b>?"
    assert "Why &lt;b&gt;?" in (out / "feedback" / "b.html").read_text(encoding="utf-8")
    assert MarkingView(out).cards.children[1].comment.value == "Why <b>?"


def test_two_open_views_keep_each_others_marks(out):
    first, second = MarkingView(out), MarkingView(out)
    first.cards.children[0].points.value = 1
    second.cards.children[1].points.value = 2
    assert {mark.student: mark.points for mark in read_marks(out)} == {"a": 1, "b": 2}


def test_mark_is_kept_and_flagged_when_its_answer_changes(out, grade_files):
    mark_first_student(out, 2, 1)
    summary = grade_files({"a.ipynb": worked(LESSON, written=["<i>New</i>", "Second  of a."], brief=True)})
    assert summary.ran == 0
    assert column(out, "manual_points")["a"] == "3"
    assert column(out, "status")["a"] == "review: the answer to 1A has changed since it was marked"

    card = MarkingView(out).cards.children[0]
    assert "&lt;i&gt;New" in card.answer.value and "First of a." in card.answer.value
    card.comment.value = "A comment alone settles nothing."
    assert column(out, "status")["a"].startswith("review")
    card.keep.click()
    assert column(out, "status")["a"] == "graded"


def test_marks_survive_a_renamed_file_a_roster_and_a_fresh_start(out, grade_files, tmp_path):
    mark_first_student(out, 2, 1)
    (tmp_path / "class" / "a.ipynb").rename(tmp_path / "class" / "student-a.ipynb")
    roster = folder_of(tmp_path, {"roster.csv": b"name\nStudent A\nb"}) / "roster.csv"
    grade_files({}, roster=roster)
    assert column(out, "manual_points") == {"Student A": "3", "b": ""}
    grade_files({}, fresh=True)
    assert column(out, "manual_points") == {"student-a": "3", "b": ""}


def test_marks_are_found_under_any_spelling_that_fits_the_roster(out, grade_files, tmp_path):
    roster = folder_of(tmp_path, {"roster.csv": b"name,id\nStudent A,a\nStudent B,b"}) / "roster.csv"
    by_hand = [{"student": "Student B", "question": question, "points": 1} for question in ("1A", "1B")]
    folder_of(out, {"marks.json": {"format": 1, "marks": by_hand}})
    mark_first_student(out, 2, 1)
    again = worked(LESSON, written=["First of a.", "Second of a."], student="Student A", brief=True)
    grade_files({"x.ipynb": again}, folder="mail", roster=roster)
    assert column(out, "manual_points") == {"Student A": "3", "Student B": "2"}


def test_view_opens_on_the_first_page_with_work_to_do(out, monkeypatch):
    monkeypatch.setattr(marking, "STUDENTS_A_PAGE", 1)
    mark_first_student(out, 2)
    view = MarkingView(out)
    assert [card.student for card in view.cards.children] == ["b"]
    view.page.index = 0
    assert [card.points.value for card in view.cards.children] == [2]


def test_view_works_without_solutions_and_says_how_to_get_them(out, monkeypatch, tmp_path):
    monkeypatch.setattr("helpers.instructor.marking.folder.PACKAGE", tmp_path / "site-packages" / "helpers")
    assert "--solutions" in guide(MarkingView(out))
    prepare_marking(out, ROOT / "solutions")
    assert "Model answer" in guide(MarkingView(out))


def test_marks_written_by_hand_count(out):
    marks = [
        {"student": "B", "question": "1A", "points": 0.25},
        {"student": "b", "question": "1B", "points": 9},
    ]
    folder_of(out, {"marks.json": {"format": 1, "marks": marks}})
    prepare_marking(out, None)
    assert column(out, "manual_points")["b"] == "9.25"
    assert column(out, "status")["b"] == "review: the mark for 1B is above its 2 points"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"format": 2, "marks": []}', "has format 2"),
        ('{"format": 1, "marks": [', "not valid JSON"),
        (
            json.dumps({"format": 1, "marks": [{"student": "a", "question": "1A", "points": "two"}]}),
            "points must",
        ),
    ],
)
def test_marks_that_cannot_be_read_are_never_overwritten(out, grade_files, content, message):
    view = MarkingView(out)
    (out / "marks.json").write_text(content)
    view.cards.children[0].points.value = 1
    assert message in view.status.value
    with pytest.raises(ValueError, match=message):
        grade_files({})
    assert (out / "marks.json").read_text() == content
