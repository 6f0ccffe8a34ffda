"""Every file of a download finds its student and lesson, or gets a reason."""

import io
import json
import unicodedata
import zipfile

import pytest

from helpers.instructor.build import WRITTEN_STUB
from helpers.instructor.intake import downloads
from helpers.instructor.intake.arrivals import take_in
from helpers.instructor.intake.notebooks import read_notebook, recognise, written_answers
from tests.instructor.handing_in import (
    LESSON,
    START,
    as_bytes,
    code,
    folder_of,
    markdown,
    position,
    started,
    worked,
    zip_of,
)
from tests.lessons.course import LESSONS, exercise, solution, tagged

FILE = f"{START}.ipynb"


def entries(path):
    return [entry for entry, _ in take_in(path, [], [])]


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
        {f"same_12_345_{FILE}": "same (12)", f"same_13_346_{FILE}": "same (13)"},
        {"学生甲.ipynb": "学生甲", f"طالب/{FILE}": "طالب", "छात्र.ipynb": "छात्र"},
        {unicodedata.normalize("NFD", "Élève.ipynb"): "Élève"},
        {FILE: "download"},
    ],
    ids=lambda names: ascii(next(iter(names))),
)
def test_names_come_from_the_layout(taken, names):
    assert {entry.file: entry.student for entry in taken(dict.fromkeys(names, started()))} == names


def test_platform_comes_before_folder_before_typed_name_before_stem(taken):
    typed = started(student="Typed O'Name")
    files = {"folder/canvas_1_2_x.ipynb": typed, "folder2/stem.ipynb": typed, "stem.ipynb": typed}
    assert {entry.student for entry in taken(files)} == {"canvas", "folder2", "Typed O'Name"}


def test_file_without_any_name_in_a_class_is_for_review(taken):
    unnamed, _ = taken({FILE: started(), "a.ipynb": started()})
    assert "nothing says whose" in unnamed.problem


def test_clutter_is_passed_over(taken):
    clutter = ["a/.ipynb_checkpoints/x-checkpoint.ipynb", "__MACOSX/a/._x.ipynb", ".DS_Store", "a/Thumbs.db"]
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
    assert (bad.student, bad.lesson, good.problem) == ("a", START, "")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_notebook_saved_by_a_windows_editor_reads_the_same(encoding):
    text = json.dumps(started(), indent=1).replace("\\n", "\\r\\n").replace("\n", "\r\n")
    assert read_notebook(text.encode(encoding)) == read_notebook(as_bytes(started()))


@pytest.mark.parametrize("lesson", LESSONS)
def test_lesson_is_known_by_its_answer_cells_alone(lesson):
    assert recognise(read_notebook(as_bytes({"cells": tagged(solution(lesson), "answer")}))) == lesson


def test_notebook_of_another_release_with_other_tasks_is_for_review(taken):
    old = as_bytes(started()).replace(b"share_correct", b"old_task").replace(b'release=\\"', b'release=\\"0.')
    assert "lacks a task of this release" in taken({"a.ipynb": old})[0].problem


def test_zip_entries_are_never_written_anywhere(tmp_path):
    (tmp_path / "deep").mkdir()
    names = ["../up.ipynb", f"{tmp_path}/absolute.ipynb", "..\\..\\windows.ipynb"]
    path = zip_of(tmp_path / "deep" / "class.zip", dict.fromkeys(names, started()))
    assert [entry.lesson for entry in entries(path)] == [START] * 3
    assert sorted(tmp_path.rglob("*")) == [path.parent, path]


def zip_with_undeclared_name(folder, name):
    path = zip_of(folder / "class.zip", {f"{'x' * len(name)}.ipynb": started()})
    path.write_bytes(path.read_bytes().replace(b"x" * len(name) + b".ipynb", name + b".ipynb"))
    return path


def test_names_survive_in_a_zip_that_does_not_declare_utf_8(tmp_path):
    assert entries(zip_with_undeclared_name(tmp_path, "Élève".encode()))[0].student == "Élève"


def test_names_in_another_encoding_are_refused_and_not_garbled(tmp_path):
    with pytest.raises(ValueError, match=r"class\.zip holds file names that are not in UTF-8"):
        entries(zip_with_undeclared_name(tmp_path, "Студент".encode("cp866")))


def zipped(files):
    return zip_of(io.BytesIO(), files).getvalue()


@pytest.mark.parametrize("name", ["a_12_345_work.zip", "a_12_assignsubmission_file/work.ZIP", "a.zip"])
def test_notebook_in_a_students_own_zip_is_read(taken, name):
    beside = {"work/.ipynb_checkpoints/x.ipynb": b"", "__MACOSX/work/._x.ipynb": b"", "work/data.csv": b"1"}
    (entry,) = taken({name: zipped({"work/x.ipynb": started()} | beside)})
    assert (entry.student, entry.lesson, entry.problem) == ("a", START, "")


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


def first_answer(edit):
    notebook = worked(LESSON, written=[WRITTEN_STUB, "Second."])
    edit(notebook.cells, position(notebook, "### Question 1A"))
    answers = written_answers(read_notebook(as_bytes(notebook)), LESSON)
    assert answers["1B"] == "Second."
    return answers["1A"]


@pytest.mark.parametrize(
    ("edit", "expected"),
    [
        (lambda cells, at: None, ""),
        (lambda cells, at: cells[at + 1].update(source="Mine."), "Mine."),
        (lambda cells, at: cells[at + 1].update(source=f"{WRITTEN_STUB}\nMine."), "Mine."),
        (lambda cells, at: cells[at + 1].update(source="# Mine\n\n$x$"), "# Mine\n\n$x$"),
        (lambda cells, at: cells[at].update(source=f"{cells[at].source}\nMine."), "Mine."),
        (lambda cells, at: cells.insert(at + 2, code("# Mine.")), "# Mine."),
        (lambda cells, at: cells.__setitem__(slice(at + 1, at + 2), map(markdown, "ab")), "a\n\nb"),
        (lambda cells, at: (cells[at + 1].update(source="Mine."), cells.pop(at)), "Mine."),
        (lambda cells, at: cells.__delitem__(slice(at, at + 2)), None),
    ],
)
def test_written_answer_is_found_wherever_it_was_typed(edit, expected):
    assert first_answer(edit) == expected


@pytest.mark.parametrize("lesson", LESSONS)
def test_written_answers_are_found_without_metadata(lesson):
    notebook = solution(lesson)
    bare = {
        "cells": [
            {"cell_type": cell.cell_type, "source": cell.source}
            for cell in worked(lesson, written=[cell.source for cell in tagged(notebook, "written")]).cells
        ]
    }
    expected = [cell.source.strip() for cell in tagged(notebook, "written")]
    for form in notebook, bare:
        assert list(written_answers(read_notebook(as_bytes(form)), lesson).values()) == expected
