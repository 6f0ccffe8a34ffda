"""A week with Canvas and with Moodle: from the download, through marking, to what their importers take."""

import csv
import io
import re
from zipfile import ZipFile

import pytest

from helpers.cli import main
from helpers.instructor.marking import edits
from helpers.instructor.reports.export import export
from tests.instructor.handing_in import (
    LESSON,
    book_of,
    edit,
    essay,
    file_id,
    mark,
    model_code,
    page,
    worked,
    zip_of,
)

CANVAS = """\
Student,ID,SIS User ID,Section,Lesson 10 (54),Lesson 1 (55),Current Score
,,,,Manual Posting,,
    Points Possible,,,,5.00,20.00,(read only)
"A, Student",101,007,One,4.50,,90
"A, Student",102,008,One,,3.00,
"Élève, B",103,009,One,,7.00,
"C, Student",104,010,One,,EX,
"D, Student",105,011,Two,1.00,,
"Student, Test",199,,One,,,
"""
MOODLE = """\ufeff\
Identifier,Full name,Email address,Status,Group,Grade,Maximum Grade,Last modified (grade),Feedback comments
Participant 501,Student A,a@example.org,Submitted,Team 1,,100.00,-,"Two\nlines"
Participant 502,Student A,b@example.org,Submitted,Team 1,,100.00,-,
Participant 503,Student_2 B,c@example.org,Submitted,Team 2,50.00,100.00,-,
Participant 504,Student D,d@example.org,No submission,Team 2,,100.00,-,
"""
GERMAN = """\
ID,Vollständiger Name,E-Mail-Adresse,Status,Bewertung,Bestwertung,Zuletzt geändert (Bewertung)
Teilnehmer/in501,Student A,a@example.org,Abgegeben,,"15,00",-
"""
BLIND = "Identifier,Status,Grade,Maximum Grade,Last modified (grade)\nParticipant 501,Submitted,,10.00,-\n"


def cells(text):
    delimiter = ";" if text.count(";") > text.count(",") else ","
    return list(csv.reader(io.StringIO(text, newline=""), delimiter=delimiter))


def filled(tmp_path, sheet, title):
    """The exported column, after making sure that nothing else has changed."""
    before, after = cells(sheet), cells((tmp_path / "upload" / "grades.csv").read_bytes().decode())
    at = before[0].index(title)
    assert [row[:at] + row[at + 1 :] for row in after] == [row[:at] + row[at + 1 :] for row in before]
    return [row[at] for row in after[1:]]


def feedback(tmp_path):
    with ZipFile(tmp_path / "upload" / "feedback.zip") as archive:
        return {name: archive.read(name).decode() for name in archive.namelist()}


def mark_all(out, points):
    """``points`` has, by the start of a file's name, the points for both questions."""
    for file in book_of(out).classlist.files.values():
        for start, given in points.items():
            for question in ("1A", "1B") if file.file.startswith(start) else ():
                edit(out, edits.give_mark, file.id, question, {"points": given, "comment": f"For {start}."})


def two_tasks(text):
    return worked(LESSON, dict(list(model_code(LESSON).items())[:2]), written=[text, text], brief=True)


@pytest.fixture
def exported(out, tmp_path, roster):
    return lambda sheet, column=None, lesson="01": export(
        out, lesson, roster(sheet, "sheet.csv"), tmp_path / "upload", column
    )


def test_week_with_canvas(grade_files, out, tmp_path, roster, capsys):
    sheet = roster(CANVAS)
    files = {"astudent_101_9001_w.ipynb": essay("Old."), "astudent_102_9002_w.ipynb": essay("Two.")}
    files |= {"eleveb_103_9003_w.ipynb": essay("Unmarked."), "cstudent_104_9004_w.ipynb": essay()}
    grade_files(zip_of(tmp_path / "submissions.zip", files), roster=sheet)
    grade_files(zip_of(tmp_path / "submissions.zip", {"astudent_LATE_101_9010_w-1.ipynb": two_tasks("New.")}))
    mark_all(out, {"astudent_LATE": 2, "astudent_102": 0.5, "cstudent": 1})
    mark(out, "A, Student (101)", LESSON, points=-0.5, comment="Late.")
    assert (
        main(["export", str(out), "--lesson", "01", "--sheet", str(sheet), "--out", str(tmp_path / "upload")])
        == 0
    )

    # (2 + 4 - 0.5) of 10, and 1 of 10, on a scale of 20.
    assert filled(tmp_path, CANVAS, "Lesson 1 (55)") == ["", "20.00", "11.00", "2.00", "7.00", "EX", "", ""]
    printed = capsys.readouterr().out
    for line in (
        "Élève, B: written answers to mark: 2",
        "C, Student: excused",
        "D, Student: no file",
        "had 3.00",
    ):
        assert line in printed
    assert "Test" not in printed
    # Canvas takes the first two all-digit parts as the user, and an attachment of their submission.
    pages = {
        tuple([part for part in name.split("_") if part.isdigit()][:2]): text
        for name, text in feedback(tmp_path).items()
    }
    assert {ids: set(re.findall(r"For \w+", text)) for ids, text in pages.items()} == {
        ("101", "9010"): {"For astudent_LATE"},
        ("102", "9002"): {"For astudent_102"},
    }


def moodle_pages(tmp_path):
    """By participant, as Moodle's importer splits the folder's name."""
    pages = {}
    for name, text in feedback(tmp_path).items():
        _, participant, *plugin = name.partition("/")[0].split("_")
        assert plugin == ["assignsubmission", "file"]
        pages[participant] = set(re.findall(r"For [\w ]+", text))
    return pages


@pytest.mark.parametrize("with_roster", [True, False])
def test_week_with_moodle(grade_files, out, tmp_path, roster, exported, with_roster):
    names = {
        "Student A_501": two_tasks("One."),
        "Student A_502": essay("Two."),
        "Student 2 B_503": essay("Three."),
    }
    files = {f"{name}_assignsubmission_file/w.ipynb": notebook for name, notebook in names.items()}
    files["Student A_501_assignsubmission_onlinetext/onlinetext.html"] = b"<p>Hello</p>"
    grade_files(zip_of(tmp_path / "download.zip", files), roster=roster(MOODLE) if with_roster else None)
    mark_all(out, {"Student A_501": 1.5, "Student A_502": 0, "Student 2": 2})
    mark(
        out,
        book_of(out).rows_with(file_id(out, next(name for name in files if "503" in name)))[0].student.name,
        LESSON,
        points=7,
        comment="Extra.",
    )
    assert "gets the maximum" in str(exported(MOODLE))
    assert filled(tmp_path, MOODLE, "Grade") == ["50.00", "0.00", "100.00", ""]
    assert moodle_pages(tmp_path) == {
        "501": {"For Student A_501"},
        "502": {"For Student A_502"},
        "503": {"For Student 2"},
    }


def test_moodle_groups_points_and_feedback_reach_each_member(grade_files, out, tmp_path, roster, exported):
    grade_files({"Team 1_503_assignsubmission_file/w.ipynb": essay("Ours.")}, roster=roster(MOODLE))
    mark_all(out, {"Team 1": 2})
    exported(MOODLE)
    assert filled(tmp_path, MOODLE, "Grade") == ["40.00", "40.00", "50.00", ""]
    assert moodle_pages(tmp_path).keys() == {"501", "502"}


def test_canvas_groups_points_reach_each_member(grade_files, out, tmp_path, roster, exported):
    grade_files(
        {"team1_105_9_w.ipynb": essay("Ours.")},
        roster=roster("name,id,group\nStudent A,101,Team 1\nStudent D,105,Team 1"),
    )
    mark_all(out, {"team1": 2})
    exported(CANVAS)
    assert filled(tmp_path, CANVAS, "Lesson 1 (55)")[2:7] == ["8.00", "3.00", "7.00", "EX", "8.00"]
    assert list(feedback(tmp_path)) == ["dstudent_105_9_feedback.html"]


@pytest.mark.parametrize(
    ("file", "sheet", "title", "expected"),
    [
        ("Student A_501_assignsubmission_file/w.ipynb", GERMAN, "Bewertung", "4,50"),
        ("Participant_501_assignsubmission_file/w.ipynb", BLIND, "Grade", "3.00"),
        (
            "x_101_1_w.ipynb",
            "LastName;FirstName;ID;Section;Essay (5)\r\nPoints Possible;;;;7,5\r\nA;Student;101;1;\r\n",
            "Essay (5)",
            "2,25",
        ),
        (
            "Student A.ipynb",
            'Student,ID,Section,Essay (5)\nPoints Possible,,,1\n"A, Student",101,1,\n',
            "Essay (5)",
            "0.30",
        ),
    ],
    ids=["translated", "anonymous", "semicolons", "mailed"],
)
def test_sheet_is_filled_in_its_own_form(grade_files, out, tmp_path, exported, file, sheet, title, expected):
    grade_files({file: essay("Mine.")})
    mark_all(out, {"": 1.5})
    exported(sheet)
    assert filled(tmp_path, sheet, title)[-1] == expected


def test_points_in_review_or_of_an_unclear_name_are_left(grade_files, out, tmp_path, exported):
    grade_files({"Student A.ipynb": essay("One."), "dstudent_105_1_w.ipynb": essay("Two.")})
    mark_all(out, {"": 2})
    grade_files({"dstudent_105_2_w.ipynb": essay("Changed.")}, folder="late")
    done = exported(CANVAS)
    left = dict(done.left)
    assert str(done).endswith("upload nothing yet.")
    assert "has changed" in left["D, Student"] and "no single row" in left["Student A"]
    assert cells(page(tmp_path, "upload/grades.csv")) == cells(CANVAS) and not feedback(tmp_path)


@pytest.mark.parametrize(
    ("sheet", "options", "message"),
    [
        (
            CANVAS.replace("Lesson 1 ", "Essay "),
            {},
            r"--column. The assignments are: 'Lesson 10 \(54\)', 'Essay",
        ),
        ("Student,ID,Section,Lesson 2 (5)\nPoints Possible,,,9\nA,101,1,", {}, "is plainly lesson 1"),
        (CANVAS, {"column": "Current Score"}, "no single column is called"),
        (CANVAS.replace("20.00", "0.00"), {}, "points above 0"),
        (CANVAS, {"lesson": "2"}, "These have: 01"),
        (MOODLE.replace("Student A", "Student Z"), {}, "Is it this assignment's sheet"),
        ("name,points\nA,1", {}, "neither a Canvas gradebook"),
        ("Participant 1,A,a@b.c,New,1,9\nParticipant 2,B,b@b.c,New,2,9", {}, "neither a Canvas gradebook"),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_sheet_that_does_not_fit_is_refused(grade_files, tmp_path, exported, sheet, options, message):
    grade_files({"Student A_501_assignsubmission_file/w.ipynb": essay("Mine.")})
    with pytest.raises(ValueError, match=message):
        exported(sheet, **options)
    assert not (tmp_path / "upload").exists()


def test_column_can_be_named(grade_files, out, tmp_path, exported):
    grade_files({"dstudent_105_1_w.ipynb": essay()})
    mark_all(out, {"": 2})
    exported(CANVAS, "lesson 10")
    assert filled(tmp_path, CANVAS, "Lesson 10 (54)")[-2] == "2.00"
