"""An answer is found wherever it was typed, and counts as blank only if it was left so."""

import pytest

from helpers.handout.cells import WRITTEN_STUB
from helpers.instructor.intake.notebooks import read_notebook
from helpers.instructor.intake.written_answers import written_answers
from tests.instructor.handing_in import LESSON, as_bytes, code, markdown, position, worked
from tests.lessons.course import LESSONS, LESSONS_OF_0_1_0, old_exercise, solution, tagged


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
        (lambda cells, at: cells.insert(at + 2, code("# Mine.")), "```python\n# Mine.\n```"),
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


def without_ids(cells):
    for cell in cells:
        del cell["id"], cell["metadata"]


@pytest.mark.parametrize("forget", [lambda cells: None, without_ids], ids=["with ids", "without"])
@pytest.mark.parametrize(
    "text", ["### Question 1a\nMine.", "Mine.\n\n#### Question for the tutor", "## Question 7Z\nMine."]
)
def test_heading_in_an_answer_does_not_hide_it(text, forget):
    assert first_answer(lambda cells, at: (cells[at + 1].update(source=text), forget(cells))) == text


@pytest.mark.parametrize("between", ["", "progress()", "import numpy as np", "x = 1"])
def test_code_cell_between_a_question_and_its_answer_does_not_hide_it(between):
    def edit(cells, at):
        cells[at + 1 : at + 2] = code(between), markdown("Mine.")

    assert first_answer(edit).endswith("Mine.")


@pytest.mark.parametrize(
    "edit",
    [
        lambda cells, at: cells.insert(at, markdown("Mine, above the question.")),
        lambda cells, at: cells.append(markdown("My answers: it depends.")),
        lambda cells, at: cells.append(code("# My answer: it depends.")),
        lambda cells, at: cells[at + 2].update(source=f"{cells[at + 2].source}\n\nMine."),
    ],
)
def test_answer_is_not_called_blank_if_the_student_wrote_somewhere_else(edit):
    assert first_answer(edit) is None


def test_answer_is_not_called_blank_if_another_answer_names_its_question():
    notebook = worked(LESSON, written=["1A: this. 1B: that."])
    assert written_answers(read_notebook(as_bytes(notebook)), LESSON)["1B"] is None


def test_answer_changes_with_its_image_and_may_hold_a_large_one():
    def pasted(data):
        attachments = {"image.png": {"image/png": data}}
        return lambda cells, at: cells[at + 1].update(
            source="![](attachment:image.png)", attachments=attachments
        )

    assert first_answer(pasted("AAAA")) == first_answer(pasted("AAAA")) != first_answer(pasted("BBBB"))
    inline = f"![](data:image/png;base64,{'A' * 6_000_000})"
    assert len(first_answer(lambda cells, at: cells[at + 1].update(source=inline))) < 100


@pytest.mark.parametrize("forget", [lambda cells: None, without_ids], ids=["with ids", "without"])
@pytest.mark.parametrize("lesson", LESSONS_OF_0_1_0[1:])
def test_notebook_of_release_0_1_0_has_its_answers_and_its_blanks(lesson, forget):
    notebook = old_exercise(lesson)
    tagged(notebook, "written")[1].source = "Mine."
    forget(notebook.cells)
    assert list(written_answers(read_notebook(as_bytes(notebook)), lesson).values()) == ["", "Mine."]
