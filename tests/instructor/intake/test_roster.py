"""Rosters as spreadsheets and platforms save them."""

import pytest

from helpers.instructor.intake.roster import Roster, Student, read_roster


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
        "group;Full name\r1;Student A\r2;Élève B",
        "Class list\t\n\nFirst name\tSurname\nStudent\tA\n Élève \tB\n",
        'sep=;\n"last_name";"first_name"\n"A";"Student"\n\n"B";"Élève"\n',
        "Student,Section\n    Points Possible,\nStudent\xa0A,1\nÉlève B,1\n",
    ],
)
def test_rosters_in_many_forms_read_the_same(read, text):
    assert read(text) == [Student("Student A"), Student("Élève B")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("student\nÉlève\n".encode("cp1252"), "CSV UTF-8"),
        ("student\nA\n".encode("utf-16"), "CSV UTF-8"),
        ("Student A\nStudent B\n", "no column of names"),
        ("student\n", "no students"),
        ("student\nA, Student\n", "row 2"),
        ("student\nA\na\n", "2 times"),
    ],
)
def test_unclear_roster_is_refused_with_the_cause(read, content, message):
    with pytest.raises(ValueError, match=message):
        read(content)


@pytest.mark.parametrize("name", ["Élève B", "élève_b", "B, Élève", "beleve", "77"])
def test_student_is_found_as_platforms_spell_them(name):
    student = Student("Élève B", "77")
    assert Roster([Student("Student A"), student]).find(name, "") == student


def test_namesakes_are_told_apart_by_id_and_never_guessed(read):
    roster = Roster(read('Student,ID\n"A, Student",12\n"A, Student",13.0\n'))
    assert roster.find("astudent (13)", "13").name == "A, Student (13)"
    assert roster.find("astudent", "12").name == "A, Student (12)"
    assert roster.find("Student A", "") is None


def test_id_is_found_after_a_spreadsheet_has_dropped_its_zeros(read):
    assert Roster(read("name,id\nA,123\nB,1230\n")).find("00123", "").name == "A"
