"""Whole notebooks in a real kernel. nbval runs the solutions; here it is shown that it can fail."""

import re
import subprocess
import sys

import nbformat
import pytest
from nbclient import NotebookClient

from helpers.instructor.building import tags
from helpers.lessons import load_lesson
from tests.lessons.course import LESSONS, exercise, solution, tagged

FIGURE = re.compile(r"(?<=\d\.\d)\d")


@pytest.mark.slow
@pytest.mark.parametrize("lesson", LESSONS)
def test_run_all_on_an_untouched_exercise_is_calm(lesson, tmp_path):
    notebook = exercise(lesson)
    NotebookClient(notebook, store_widget_state=False, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    feedback = [output.data["text/plain"] for output in outputs if "foldwise-feedback" in str(output)]
    feedback = [text for text in feedback if not text.startswith("No guess yet")]
    tasks = load_lesson(lesson).tasks
    assert [text.split(".")[0] for text in feedback[:-1]] == ["Not attempted"] * len(tasks)
    assert feedback[-1].startswith(f"0 of {len(tasks)} tasks")
    assert not [output.text for output in outputs if output.get("name") == "stderr"]


def change_first_figure(notebook):
    """Change one stored decimal that nbval compares, and drop the cells after it."""
    for position, cell in enumerate(notebook.cells):
        if "nbval-ignore-output" in tags(cell) or cell.source.startswith(("check(", "guess(")):
            continue
        for output in cell.get("outputs", []):
            texts = output.get("data", output)
            for key in {"text", "text/plain", "text/html"} & texts.keys():
                texts[key], changed = FIGURE.subn(lambda digit: str((int(digit[0]) + 1) % 10), texts[key], 1)
                if changed:
                    del notebook.cells[position + 1 :]
                    return
    raise AssertionError("nbval compares no figure of this lesson")


@pytest.mark.slow
@pytest.mark.parametrize("lesson", LESSONS[1:5])
def test_nbval_goes_red_when_one_stored_figure_changes(lesson, tmp_path):
    notebook = solution(lesson)
    change_first_figure(notebook)
    nbformat.write(notebook, tmp_path / "changed.ipynb")
    command = [sys.executable, "-m", "pytest", "--nbval", "changed.ipynb"]
    report = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    assert "Cell outputs differ" in report
    assert re.search(r"\b1 failed, \d+ passed", report)


@pytest.mark.parametrize("lesson", LESSONS)
def test_figures_are_seen_where_plotly_does_not_run(lesson):
    for cell in solution(lesson).cells:
        for output in cell.get("outputs", []):
            if any("plotly" in kind for kind in output.get("data", {})):
                assert output.data["image/png"].startswith("iVBOR")


def test_course_has_66_tasks_with_ids_of_their_own():
    ids = [task.id for lesson in LESSONS for task in load_lesson(lesson).tasks]
    assert len(set(ids)) == len(ids) >= 66
    assert all(tagged(exercise(lesson), "written") for lesson in LESSONS[1:])
