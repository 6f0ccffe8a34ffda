"""Make notebooks as students hand them in, and read what the grader makes of them."""

import copy
import csv
import json
from functools import cache
from zipfile import ZIP_DEFLATED, ZipFile

import nbformat

from helpers.instructor.building import tags
from helpers.instructor.marking.edits import give_mark
from helpers.instructor.marking.folder import MarksFolder
from helpers.instructor.reports.publishing import Publisher
from tests.lessons.course import checked_ids, exercise, model_answers, tagged

START = "00_start_here"
LESSON = "01_stratified_resampling"
RIGHT = "def share_correct(truth, prediction):\n    return (truth == prediction).mean()"
WRONG = "def share_correct(truth, prediction):\n    return (truth == prediction).sum()"

_exercise = cache(exercise)


def code(source):
    return nbformat.v4.new_code_cell(source)


def markdown(source):
    return nbformat.v4.new_markdown_cell(source)


def model_code(lesson):
    return {answer.task_id: answer.code for answer in model_answers(lesson)}


def worked(lesson=START, answers=(), *, written=(), student="", brief=False):
    """The exercise with ``answers`` (code by task id) filled in. A brief one has only what is marked."""
    notebook = copy.deepcopy(_exercise(lesson))
    for task_id, cell in zip(checked_ids(notebook), tagged(notebook, "answer"), strict=True):
        cell.source = dict(answers).get(task_id, cell.source)
    for cell, text in zip(tagged(notebook, "written"), written, strict=False):
        cell.source = text
    (setup,) = tagged(notebook, "setup")
    setup.source = setup.source.replace(
        'student = ""', f"student = {json.dumps(student, ensure_ascii=False)}"
    )
    if brief:
        notebook.cells = [
            cell
            for cell in notebook.cells
            if {"setup", "answer", "written"} & set(tags(cell))
            or cell.source.startswith(("check(", "### Question"))
        ]
    return notebook


def started(answer=RIGHT, student=""):
    """Lesson 0, with this answer to its one task."""
    return worked(START, {"share_correct": answer}, student=student)


def position(notebook, start):
    """Where the first cell that begins so is."""
    return next(index for index, cell in enumerate(notebook.cells) if cell.source.startswith(start))


def as_bytes(content):
    return content if isinstance(content, bytes) else json.dumps(content).encode()


def folder_of(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(as_bytes(content))
    return folder


def zip_of(path, files):
    with ZipFile(path, "w", ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, as_bytes(content))
    return path


def table(out, name="gradebook.csv"):
    with (out / name).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def column(out, name, source="gradebook.csv"):
    """One column by student, for a table that has one row each."""
    rows = table(out, source)
    assert len({row["student"] for row in rows}) == len(rows)
    return {row["student"]: row[name] for row in rows}


def essay(*answers, student="", lesson=LESSON):
    """A lesson with no task done, and these written answers."""
    return worked(lesson, written=answers, student=student, brief=True)


def book_of(out):
    return MarksFolder(out).read()


def row_of(out, student, lesson=LESSON):
    (row,) = (row for row in book_of(out).rows if (row.student.name, row.lesson.name) == (student, lesson))
    return row


def edit(out, change, *arguments, **options):
    """Do what a button of the view does, and bring the tables up to date."""
    MarksFolder(out).change(lambda book: change(book, *arguments, **options))
    return Publisher(out).publish()


def mark(out, student, question, lesson=LESSON, **changes):
    return edit(out, give_mark, row_of(out, student, lesson).work.counted.id, question, changes)


def file_id(out, name):
    (found,) = (file.id for file in book_of(out).classlist.files.values() if file.file == name)
    return found


def page(out, name):
    return (out / name).read_text(encoding="utf-8")
