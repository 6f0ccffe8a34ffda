"""What the tests of lessons, of the grader and the benchmarks need to know about the course."""

import tomllib
import zipfile
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import nbformat

from helpers.handout.exercises import lesson_names
from helpers.instructor.building import CHECK_CALL, tags
from tests.checkout import ROOT

LESSONS = lesson_names()
LESSONS_OF_0_1_0 = LESSONS[:10]


@dataclass(frozen=True)
class Answer:
    """Code that a student might write. A wrong one has the words that its feedback must hold."""

    task_id: str
    code: str
    mistake: str | None = None


def solution(lesson):
    return nbformat.read(ROOT / "solutions" / f"{lesson}.ipynb", as_version=4)


def exercise(lesson):
    return nbformat.read(ROOT / "notebooks" / f"{lesson}.ipynb", as_version=4)


def old_exercise(lesson):
    """The exercise as release 0.1.0 handed it out."""
    with zipfile.ZipFile(Path(__file__).with_name("release_0_1_0.zip")) as release:
        return nbformat.reads(release.read(f"{lesson}.ipynb").decode(), as_version=4)


def tagged(notebook, tag):
    return [cell for cell in notebook.cells if tag in tags(cell)]


def checked_ids(notebook):
    calls = [CHECK_CALL.fullmatch(cell.source) for cell in notebook.cells if cell.cell_type == "code"]
    return [call[1] for call in calls if call]


def model_answers(lesson):
    notebook = solution(lesson)
    cells = tagged(notebook, "answer")
    return [Answer(task_id, cell.source) for task_id, cell in zip(checked_ids(notebook), cells, strict=True)]


def tried_answers(lesson):
    text = (Path(__file__).parent / "answers" / f"{lesson}.toml").read_text(encoding="utf-8")
    return [Answer(task_id, **entry) for task_id, entries in tomllib.loads(text).items() for entry in entries]


@cache
def _setup_code(lesson):
    (cell,) = tagged(solution(lesson), "setup")
    return cell.source


def namespace_after(lesson, code=""):
    """The variables of a notebook in which only the set-up cell and ``code`` have run."""
    namespace = {"__name__": "__main__"}
    exec(_setup_code(lesson), namespace)
    exec(code, namespace)
    return namespace


def explorers(lesson):
    """Each explorer of a lesson. Its cell needs nothing but the set-up cell."""
    return [eval(cell.source, namespace_after(lesson)) for cell in tagged(solution(lesson), "explorer")]


def settings(control):
    """Values to move a control through: all its options, or its ends and its middle."""
    if hasattr(control, "options"):
        return [option[1] if isinstance(option, tuple) else option for option in control.options]
    if isinstance(control.value, bool):
        return [not control.value, control.value]
    return [control.min, control.max, type(control.value)((control.min + control.max) / 2)]
