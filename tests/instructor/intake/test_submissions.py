"""Every file of a download finds its student and lesson, or gets a reason."""

import io
import json
import unicodedata
import zipfile
from dataclasses import astuple

import pytest

from helpers.instructor.intake import downloads
from helpers.instructor.intake.notebooks import read_notebook, recognise
from helpers.instructor.intake.submissions import take_in
from tests.instructor.handing_in import (
    LESSON,
    START,
    as_bytes,
    code,
    folder_of,
    started,
    worked,
    zip_of,
)
from tests.lessons.course import LESSONS, exercise, solution, tagged

FILE = f"{START}.ipynb"


def entries(path):
    return [entry for entry, _ in take_in(path).arrivals]


def name(entry):
    return entry.sender.name if entry.sender else entry.label


@pytest.fixture(params=["folder", "zip"])
def taken(request, tmp_path):
    """The entries for some files, handed over in either way."""
    if request.param == "zip":
        return lambda files: entries(zip_of(tmp_path / "download.zip", files))
    return lambda files: entries(folder_of(tmp_path / "download", files))


@pytest.mark.parametrize(
    "names",
    [
        {"a.ipynb": "a", f"b_{FILE}": "b", f"{START}-c (1).ipynb": "c", "00_d.ipynb": "d"},
        {"Lesson 0 - student e.ipynb": "student e", f"student_00_{FILE}": "student_00", "f.ipynb.txt": "f"},
        {"student_00.ipynb": "student_00", "student_01.ipynb": "student_01", "a_00.ipynb": "a"},
        {f"a/{FILE}": "a", "b/work/final.ipynb": "b"},
        {f"all/a/{FILE}": "a", f"all/b/{FILE}": "b"},
        {"all/a.ipynb": "a", "all/b.ipynb": "b"},
        {f"a/{FILE}": "a"},
        {f"a/{FILE}": "a", f"a/{START}-Copy1.ipynb": "a"},
        {"download/a.ipynb": "a"},
        {f"{START}/a.ipynb": "a", "lesson0/b.ipynb": "b"},
        {f"studenta_12_345_{FILE}": "studenta", "studentb_LATE_13_346_00_x-1.ipynb": "studentb"},
        {f"Student A_12_assignsubmission_file_/{FILE}": "Student A"},
        {f"Student A_12_assignsubmission_file_{FILE}": "Student A", "B_1_assignsubmission_file/x": "B"},
        {"Student A/lesson_2026_10_05.ipynb": "Student A", "Student B/mine_2026_10_05_b.ipynb": "Student B"},
        {"Student A/hw_1_2_final.ipynb": "Student A", "B/mine_05_10_2026.ipynb": "B"},
        {"Section 1/Student A/work.ipynb": "Student A", "Section 2/Student B/work.ipynb": "Student B"},
        {"Kurs 1/A/x.ipynb": "A", "Kurs 1/B/x.ipynb": "B", "Kurs 2/C/x.ipynb": "", "late/d.ipynb": "d"},
        {"A/projekt/x.ipynb": "A", "B/projekt/x.ipynb": "B"},
        {"A final v2.ipynb": "A", "00123.ipynb": "00123", "Untitled3.ipynb": ""},
        {"学生甲.ipynb": "学生甲", f"طالب/{FILE}": "طالب", "छात्र.ipynb": "छात्र"},
        {unicodedata.normalize("NFD", "Élève.ipynb"): "Élève"},
        {FILE: ""},
    ],
    ids=lambda names: ascii(next(iter(names))),
)
def test_names_come_from_the_layout(taken, names):
    assert {entry.file: name(entry) for entry in taken(dict.fromkeys(names, started()))} == names


def test_clutter_is_passed_over(taken):
    clutter = ["a/before-upgrade/x.ipynb", "glossary.md"]
    clutter += ["a/.ipynb_checkpoints/x-checkpoint.ipynb", "__MACOSX/a/._x.ipynb", ".DS_Store", "a/Thumbs.db"]
    assert [entry.file for entry in taken(dict.fromkeys(["a/x.ipynb", *clutter], started()))] == ["a/x.ipynb"]


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b"", "is empty"),
        (b"%PDF-1.7 \xff\xfe", "is not a notebook"),
        (b"[1, 2]", "is not a notebook"),
        (b"[" * 100_000, "is not a notebook"),
        (as_bytes(started())[:2000], "is cut off"),
        ({"cells": [7]}, "damaged"),
        ({"cells": [code("print('hello')")]}, "matches no lesson"),
        ({"cells": exercise(LESSONS[1]).cells + exercise(LESSONS[2]).cells}, "mixes the lessons"),
        ({"cells": [code("1")] * 2001}, "more than 2,000 cells"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_file_that_cannot_be_graded_has_a_reason(taken, content, reason):
    bad, good = taken({"a.ipynb": content, "b.ipynb": started()})
    assert reason in bad.problem
    assert (name(bad), bad.lesson, good.problem) == ("a", START, "")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_notebook_saved_by_a_windows_editor_reads_the_same(encoding):
    text = json.dumps(started(), indent=1).replace("\\n", "\\r\\n").replace("\n", "\r\n")
    assert read_notebook(text.encode(encoding)) == read_notebook(as_bytes(started()))


@pytest.mark.parametrize("lesson", LESSONS)
def test_lesson_is_known_by_its_answer_cells_alone(lesson):
    assert recognise(read_notebook(as_bytes({"cells": tagged(solution(lesson), "answer")}))) == lesson


def test_notebook_of_another_release_with_other_tasks_is_for_review(taken):
    old = as_bytes(started()).replace(b"share_correct", b"old_task").replace(b'release=\\"', b'release=\\"0.')
    assert "lacks a current task" in taken({"a.ipynb": old})[0].problem


def test_zip_entries_are_never_written_anywhere(tmp_path):
    (tmp_path / "deep").mkdir()
    names = ["../up.ipynb", f"{tmp_path}/absolute.ipynb", "..\\..\\windows.ipynb"]
    path = zip_of(tmp_path / "deep" / "class.zip", dict.fromkeys(names, started()))
    assert [entry.lesson for entry in entries(path)] == [START] * 3
    assert sorted(tmp_path.rglob("*")) == [path.parent, path]


def zip_with_undeclared_name(folder, raw):
    path = zip_of(folder / "class.zip", {f"{'x' * len(raw)}.ipynb": started()})
    path.write_bytes(path.read_bytes().replace(b"x" * len(raw) + b".ipynb", raw + b".ipynb"))
    return path


@pytest.mark.parametrize("encoding", ["utf-8", "cp850"], ids=["macOS", "Windows Explorer"])
def test_names_survive_in_a_zip_that_does_not_declare_its_encoding(tmp_path, encoding):
    assert name(entries(zip_with_undeclared_name(tmp_path, "Élève".encode(encoding)))[0]) == "Élève"


def test_zip_with_no_name_inside_is_one_students(tmp_path):
    assert name(*entries(zip_of(tmp_path / "Student A.zip", {FILE: started()}))) == "Student A"


@pytest.mark.parametrize(
    ("file", "expected"),
    [
        ("familygiven_LATE_101_9001_w.ipynb", ("Canvas", "101", "familygiven", "", 9001, True)),
        ("familygiven_101_text.html", ("Canvas", "101", "familygiven", "", None, False)),
        ("LATE_anon_aB3xZ_9001_w.ipynb", ("Canvas (anonymous)", "aB3xZ", "", "", 9001, True)),
        ("anon_12345_9001_w.ipynb", ("Canvas (anonymous)", "12345", "", "", 9001, False)),
        ("Team 1_7_assignsubmission_file/a_1_2_w.ipynb", ("Moodle", "7", "Team 1", "", None, False)),
        (
            "Lesson 1_4711_attempt_2026-09-14-10-22-31_w.ipynb",
            ("Blackboard", "4711", "", "", 20260914102231, False),
        ),
        (
            "41001-7700 - Given Family - Sep 14, 2026 1022 AM - w.ipynb",
            ("Brightspace", "41001", "Given Family", "", 202609141022, False),
        ),
        (
            "41001-7700 - user7 Given Family - Sep 4, 2026 122 PM/w.ipynb",
            ("Brightspace", "41001", "Given Family", "user7", 202609041322, False),
        ),
    ],
)
def test_platform_says_who_sent_a_file_and_when(taken, file, expected):
    assert astuple(taken({file: started()})[0].sender) == expected


def test_what_a_platform_adds_is_no_submission(taken):
    attempt = "Lesson 0_user7_attempt_2026-09-14-10-22-31"
    files = {f"{attempt}_w.ipynb": started(), f"{attempt}.txt": b"Name: Student A (user7)\r\nFilename: w"}
    files |= {"2-7 - Student B - Sep 4, 2026 122 PM - w.ipynb": started(), "index.html": b"<html>"}
    assert sorted(map(name, taken(files))) == ["Student A", "Student B"]


def zipped(files):
    return zip_of(io.BytesIO(), files).getvalue()


@pytest.mark.parametrize("file", ["a_12_345_work.zip", "a_12_assignsubmission_file/work.ZIP", "a.zip"])
def test_notebook_in_a_students_own_zip_is_read(taken, file):
    beside = {"work/.ipynb_checkpoints/x.ipynb": b"", "__MACOSX/work/._x.ipynb": b"", "work/data.csv": b"1"}
    (entry,) = taken({file: zipped({"work/x.ipynb": started()} | beside)})
    assert (name(entry), entry.lesson, entry.problem) == ("a", START, "")


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (zipped({"x.pdf": b"%PDF"}), "holds no notebook"),
        (zipped({"x.ipynb": started(), "y.ipynb": started()}), "zip of 2 notebooks"),
        (zipped({"x.ipynb": started()})[:-30], "is cut off"),
    ],
    ids=["none", "several", "cut off"],
)
def test_students_zip_without_one_clear_notebook_is_for_review(taken, content, reason):
    bad, good = taken({"a.zip": content, "b.ipynb": started()})
    assert reason in bad.problem and not good.problem


def test_large_file_is_refused_and_the_rest_is_read(taken, monkeypatch):
    monkeypatch.setattr(downloads, "LARGEST_FILE", 2**20)
    large, small = taken({"a.ipynb": bytes(2**20 + 1), "b.ipynb": started()})
    assert "larger than 1 MB" in large.problem and not small.problem


@pytest.mark.parametrize(("limit", "message"), [("LARGEST_ZIP", "MB"), ("MOST_FILES", "files")])
def test_zip_past_a_limit_is_refused(tmp_path, monkeypatch, limit, message):
    path = zip_of(tmp_path / "class.zip", {"a": bytes(10**5), "b": b""})
    monkeypatch.setattr(downloads, limit, {"LARGEST_ZIP": 10**4, "MOST_FILES": 1}[limit])
    with pytest.raises(ValueError, match=f"holds more than .* {message}"):
        entries(path)


def test_cut_off_zip_is_refused(tmp_path):
    path = zip_of(tmp_path / "class.zip", {"a.ipynb": started()})
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(ValueError, match="is cut off"):
        entries(path)


def test_damaged_zip_entry_does_not_stop_the_others(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "class.zip", "w") as archive:
        archive.writestr("a.ipynb", as_bytes(started(student="AAAAA")))
        archive.writestr("b.ipynb", as_bytes(started()))
    path.write_bytes(path.read_bytes().replace(b"AAAAA", b"BBBBB"))
    assert ["damaged" in entry.problem for entry in entries(path)] == [True, False]


def test_links_are_not_followed(tmp_path):
    folder_of(tmp_path, {"solutions/x.ipynb": solution(START), "class/c.ipynb": started()})
    (tmp_path / "class" / "a.ipynb").symlink_to(tmp_path / "solutions" / "x.ipynb")
    (tmp_path / "class" / "b").symlink_to(tmp_path / "solutions")
    assert ["is a link" in entry.problem for entry in entries(tmp_path / "class")] == [True, True, False]


@pytest.mark.parametrize("title", ["Lesson 0", "lesson_0"])
def test_blackboard_user_name_and_title_may_hold_underscores(taken, title):
    files = {}
    for user in "a_same", "b_same":
        attempt = f"{title}_{user}_attempt_2026-09-14-10-22-31"
        files |= {f"{attempt}_w.ipynb": started(), f"{attempt}.txt": f"Name: Same ({user})\n".encode()}
    assert [entry.sender.account for entry in taken(files)] == ["a_same", "b_same"]


def test_notebook_of_another_lesson_than_the_assignments_is_for_review(taken):
    files = {f"s_{account}_1_x.ipynb": worked(LESSON, brief=True) for account in (1, 2, 3)}
    problems = [entry.problem for entry in taken(files | {"s_4_1_x.ipynb": started()})]
    assert problems == ["", "", "", f"the notebook was handed in where the class handed in {LESSON}"]
