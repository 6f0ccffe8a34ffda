"""``foldwise upgrade`` loses nothing, and the notebooks of release 0.1.0 need it for nothing else."""

import json

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell

from helpers.checks import Outcome, assess
from helpers.checks.engine import silenced
from helpers.cli import main
from helpers.handout.saving import HOW_TO_GO_ON, WIDGET, before_saving
from helpers.instructor.building import CHECK_CALL
from helpers.lessons import load_lesson
from tests.lessons.course import (
    LESSONS,
    LESSONS_OF_0_1_0,
    ROOT,
    exercise,
    model_answers,
    old_exercise,
    tagged,
)

FIRST = LESSONS[1]
IMAGE = {"image.png": {"image/png": "iVBORw0KGgo="}}


def worked(notebook, lesson):
    for cell, answer in zip(tagged(notebook, "answer"), model_answers(lesson), strict=True):
        cell.source = f"{answer.code}\n# mine"
    for number, cell in enumerate(tagged(notebook, "written")):
        cell.update(source=f"Réponse {number}: ![](attachment:image.png)", attachments=IMAGE)
    (setup,) = tagged(notebook, "setup")
    setup.source = setup.source.replace('student = ""', 'student = "Zoë \\\\1"')
    return notebook


def upgraded(notebook, folder, name="mine.ipynb"):
    (folder / name).write_text(json.dumps(notebook))
    assert main(["upgrade", str(folder)]) == 0
    result = nbformat.read(folder / name, as_version=4)
    nbformat.validate(result)
    return result


def sources(notebook):
    return [cell.source for cell in notebook.cells]


@pytest.mark.parametrize("keeps_metadata", [True, False])
@pytest.mark.parametrize("lesson", LESSONS_OF_0_1_0)
def test_old_notebook_becomes_the_current_one_with_the_same_work(lesson, keeps_metadata, tmp_path):
    old = worked(old_exercise(lesson), lesson)
    for cell in [] if keeps_metadata else old.cells:
        del cell["id"]
        cell.metadata = {}
    assert upgraded(old, tmp_path).cells == worked(exercise(lesson), lesson).cells
    assert json.loads((tmp_path / "before-upgrade" / "mine.ipynb").read_text()) == old


@pytest.mark.slow
@pytest.mark.parametrize("lesson", LESSONS_OF_0_1_0)
def test_old_notebook_still_runs_and_its_answers_pass(lesson):
    namespace = {"__name__": "__main__"}
    for cell in worked(old_exercise(lesson), lesson).cells:
        if cell.cell_type == "code" and not CHECK_CALL.fullmatch(cell.source) and cell.source != "progress()":
            with silenced():
                exec(cell.source, namespace)
    assert {assess(task, namespace, 0).outcome for task in load_lesson(lesson).tasks} == {Outcome.CORRECT}


def test_own_cells_and_edits_stay_where_they_were(tmp_path):
    old = old_exercise(FIRST)
    old.cells[1].source += "\nimport math\nnote = (\n    1\n)"
    old.cells[3].source = "credit.head(9)"
    old.cells[13:13] = [new_code_cell("%time 1"), new_markdown_cell("My note")]
    old.cells[0:0] = [new_markdown_cell("At the very top")]
    new = sources(upgraded(old, tmp_path))
    assert new[1] == "At the very top"
    assert new[3] == "import math\nnote = (\n    1\n)"
    assert new[new.index("credit.head(2).T") + 1] == "credit.head(9)"
    assert new[new.index("%time 1") - 1].endswith("credit_roles = ...")
    assert new[new.index("%time 1") + 1] == "My note"
    assert len(new) == len(exercise(FIRST).cells) + 5


def test_set_up_cell_that_is_not_plain_python_is_kept_whole(tmp_path):
    old = old_exercise(FIRST)
    old.cells[1].source = f"%pip install seaborn\n{old.cells[1].source}"
    assert old.cells[1].source in sources(upgraded(old, tmp_path))


def test_current_notebook_and_a_second_run_change_nothing(tmp_path, capsys):
    current = worked(exercise(FIRST), FIRST)
    tagged(current, "guess")[0].source = 'guess("1.1", "a")'
    upgraded(current, tmp_path, "current.ipynb")
    assert not (tmp_path / "before-upgrade").exists()
    old = worked(old_exercise(FIRST), FIRST)
    old.cells[1].source += "\nimport math"
    old.cells[2].source += "\nMy remark."
    upgraded(old, tmp_path)
    before = {path: path.read_bytes() for path in tmp_path.rglob("*.*")}
    capsys.readouterr()
    assert main(["upgrade", str(tmp_path)]) == 0
    assert {path: path.read_bytes() for path in tmp_path.rglob("*.*")} == before
    assert "up to date" in capsys.readouterr().out


def test_earlier_backup_is_never_overwritten(tmp_path):
    for text in ("first", "second"):
        old = old_exercise(FIRST)
        old.cells.append(new_markdown_cell(text))
        upgraded(old, tmp_path)
    assert '"first"' in (tmp_path / "before-upgrade" / "mine.ipynb").read_text()
    assert '"second"' in (tmp_path / "before-upgrade-2" / "mine.ipynb").read_text()


def test_other_and_damaged_files_are_left_alone_and_pages_are_renewed(tmp_path, capsys):
    other = nbformat.writes(nbformat.v4.new_notebook(cells=[new_code_cell("1 + 1")]))
    files = {"other.ipynb": other, f"{FIRST}.ipynb": '{"cells": [', "glossary.md": "my notes"}
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    assert main(["upgrade", str(tmp_path)]) == 1
    assert f"{FIRST}.ipynb is damaged" in capsys.readouterr().err
    assert (tmp_path / "other.ipynb").read_text() == other
    assert (tmp_path / f"{FIRST}.ipynb").read_text() == '{"cells": ['
    assert (tmp_path / "before-upgrade" / "glossary.md").read_text() == "my notes"
    assert (tmp_path / "glossary.md").read_bytes() == (ROOT / "notebooks" / "glossary.md").read_bytes()


def test_missing_folder_is_refused_and_not_made(tmp_path, capsys):
    assert main(["upgrade", str(tmp_path / "wrok")]) == 1
    assert "is not a folder" in capsys.readouterr().err
    assert not (tmp_path / "wrok").exists()


@pytest.mark.parametrize(
    ("source", "is_replaced"), [('open_lesson("00_start_here")', True), ("slider", False)]
)
def test_saving_replaces_the_widgets_of_lessons_only(source, is_replaced):
    output = {"data": {WIDGET: {"model_id": "1"}}}
    cell = {"cell_type": "code", "source": source, "outputs": [output]}
    before_saving({"type": "notebook", "content": {"cells": [cell], "metadata": {}}})
    assert (output["data"] == {"text/plain": HOW_TO_GO_ON}) == is_replaced
