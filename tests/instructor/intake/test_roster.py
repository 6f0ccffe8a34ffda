"""Rosters as spreadsheets and platforms save them."""

import pytest
from openpyxl import Workbook

from helpers.instructor.intake.roster import read_roster


@pytest.fixture
def read(tmp_path):
    def read(content):
        (tmp_path / "roster.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_roster(tmp_path / "roster.csv")

    return read


@pytest.mark.parametrize(
    "text",
    [
        "student\nStudent A\nÉlève B\n---\n",
        "\ufeffName,Email\r\nStudent A,a\r\nÉlève B,b\r\n,\r\n",
        "Name,Surname\nStudent,A\nÉlève,B\n",
        "LastName,FirstName,ID\nPoints Possible,,\nA,Student,1\nB,Élève,2\nStudent,Test,3\n",
        "group;Full name\r1;Student A\r2;Élève B",
        "Class list\t\n\nFirst name\tSurname\nStudent\tA\n Élève \tB\n",
        'sep=;\n"last_name";"first_name"\n"A";"Student"\n\n"B";"Élève"\n',
        "Student,Section\n    Points Possible,\nStudent\xa0A,1\nÉlève B,1\n",
    ],
)
def test_rosters_in_many_forms_read_the_same(read, text):
    assert [student.name for student in read(text)] == ["Student A", "Élève B"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("student\nÉlève\n".encode("cp1252"), "CSV UTF-8"),
        ("student\nA\n".encode("utf-16"), "CSV UTF-8"),
        ("Student A\nStudent B\n", "no column of names"),
        ('student,notes\nA,"late\nB,\nC,\n', "row 2: a quote"),
        ('student\nA\n"B\nC"\nD\n', "row 3: a name or id has several lines"),
        ("student,id\nA,1\nB,01\n", "id 1 2 times"),
        ("student\n", "no students"),
        ("student\nA, Student\n", "row 2"),
        ("student\nA\na\n", "2 times"),
    ],
)
def test_unclear_roster_is_refused_with_the_cause(read, content, message):
    with pytest.raises(ValueError, match=message):
        read(content)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('Student,ID,SIS User ID,Section\n"A, Student",12.0,s7,1\n"Student, Test",99,,1\n', ("12", "")),
        (
            "Identifier,Full name,ID number,Email address\nParticipant 501,Student A,s7,a@example.org",
            ("s7", "501"),
        ),
        (
            "ID,Vollständiger Name,E-Mail-Adresse,Status,Bewertung,Bestwertung\n"
            "Teilnehmer/in501,Student A,a@example.org,,,10",
            ("a@example.org", "501"),
        ),
        ("Last Name,First Name,Username,Student ID\nA,Student,user7,s7", ("user7", "")),
        ("OrgDefinedId,Last Name,First Name,End-of-Line Indicator\n#s7,A,Student,#", ("s7", "")),
    ],
    ids=["Canvas", "Moodle", "Moodle in German", "Blackboard", "Brightspace"],
)
def test_platforms_export_is_a_roster(read, text, expected):
    assert [(student.id, student.participant) for student in read(text)] == [expected]


def test_workbook_reads_as_its_csv_does(read, tmp_path):
    book = Workbook()
    for row in [["Class list"], [], ["Name", "ID", "Group"], ["Élève B", 12, "Team 1"], ["Student A", 13.0]]:
        book.active.append(row)
    book.save(tmp_path / "roster.xlsx")
    assert read_roster(tmp_path / "roster.xlsx") == read("Name,ID,Group\nÉlève B,12,Team 1\nStudent A,13")


def test_damaged_workbook_is_refused_with_the_cause(tmp_path):
    (tmp_path / "roster.xlsx").write_text("name\nA")
    with pytest.raises(ValueError, match=r"cannot be read as \.xlsx"):
        read_roster(tmp_path / "roster.xlsx")
