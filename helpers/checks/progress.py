"""What a student has done in a lesson, and what is still missing before handing in."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from helpers.checks.engine import Outcome, assess
from helpers.checks.feedback import SIGNS, show_list
from helpers.checks.task import Lesson
from helpers.handout.cells import Cell, read_notebook
from helpers.handout.work import written_answers

Line = tuple[Outcome, str]


def show_progress(lesson: Lesson, namespace: Mapping[str, Any], seed: int) -> None:
    """The box is green only when the notebook is ready to hand in."""
    tasks: list[Line] = []
    for number, task in enumerate(lesson.tasks, start=1):
        outcome = assess(task, namespace, seed).outcome
        tasks.append(
            (outcome, f"Task {number}: {task.title} ({outcome if task.id in namespace else 'not run'})")
        )
    items = [*tasks, *_questions(lesson, namespace), _name(namespace)]
    lines = [f"{SIGNS[outcome]} {text}" for outcome, text in items]
    if any(task.id not in namespace for task in lesson.tasks):
        lines.append(
            '"Not run" means that the answer cell has not run since the kernel started. Your code is still '
            "there. Click this cell, choose Run > Run All Above Selected Cell, then run this cell again."
        )
    ready = all(outcome is Outcome.CORRECT for outcome, _ in items)
    done = sum(outcome is Outcome.CORRECT for outcome, _ in tasks)
    headline = f"{done} of {len(tasks)} tasks done" + (". Ready to hand in." if ready else "")
    show_list(headline, lines, Outcome.CORRECT if ready else Outcome.NOT_ATTEMPTED)


def _name(namespace: Mapping[str, Any]) -> Line:
    name = namespace.get("student")
    if isinstance(name, str) and name.strip():
        return Outcome.CORRECT, f"Name: {name.strip()}"
    return (
        Outcome.NOT_ATTEMPTED,
        'Name: missing. Type it into `student = ""` in the set-up cell, and run that cell.',
    )


def _questions(lesson: Lesson, namespace: Mapping[str, Any]) -> list[Line]:
    cells = _saved_cells(namespace)
    if cells is None:
        note = "The saved notebook cannot be read from here, so see for yourself that you have answered it."
        return [(Outcome.NOT_ATTEMPTED, f"Question {question.id}: {note}") for question in lesson.questions]
    answers = written_answers(cells, lesson.name)
    return [
        (Outcome.CORRECT, f"Question {question.id}: answered. Your instructor marks it.")
        if answer
        else (
            Outcome.NOT_ATTEMPTED,
            f"Question {question.id}: blank. If you have answered it, save and run this again.",
        )
        for question, answer in zip(lesson.questions, answers, strict=True)
    ]


def _saved_cells(namespace: Mapping[str, Any]) -> list[Cell] | None:
    """Text cells never reach the kernel, so they are read from the file, whose path Jupyter passes on."""
    try:
        return read_notebook(Path(namespace["__session__"]))["cells"]
    except (KeyError, TypeError, OSError, ValueError):
        return None
