"""All lessons have the same form, and no cell leans on an answer."""

import dis
import re
import symtable

import pytest

from helpers.instructor.building import CHECK_CALL, tags
from helpers.lessons import load_lesson
from tests.lessons.course import LESSONS, ROOT, checked_ids, exercise, solution, tagged

pytestmark = pytest.mark.parametrize("lesson", LESSONS)


def bound_names(source):
    steps = dis.get_instructions(compile(source, "cell", "exec"))
    return {step.argval for step in steps if step.opname in ("STORE_NAME", "STORE_GLOBAL")}


def free_names(source):
    """The notebook variables that a cell reads without making them itself."""
    tables, names = [symtable.symtable(source, "cell", "exec")], set()
    for table in tables:
        tables.extend(table.get_children())
        names |= {symbol.get_name() for symbol in table.get_symbols() if symbol.is_global()}
    return names - bound_names(source)


def code_cells(notebook):
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def role(cell):
    if cell.cell_type == "code" and CHECK_CALL.fullmatch(cell.source):
        return "C"
    if cell.source.startswith("### Task "):
        return "T"
    return "A" if "answer" in tags(cell) else "h" if "hint" in tags(cell) else "."


def test_each_task_is_a_prompt_a_stub_hints_and_a_check(lesson):
    notebook, tasks = exercise(lesson), load_lesson(lesson).tasks
    assert re.fullmatch(r"(\.*TAh{2,}C)+\.+", "".join(map(role, notebook.cells)))
    assert checked_ids(notebook) == [task.id for task in tasks]
    headings = [cell.source.splitlines()[0] for cell in notebook.cells if role(cell) == "T"]
    assert headings == [f"### Task {number}: {task.title}" for number, task in enumerate(tasks, start=1)]


def test_hints_are_closed(lesson):
    for cell in tagged(exercise(lesson), "hint"):
        assert re.fullmatch(
            r"<details>\n<summary>Hint \d: .+?</summary>\n\n.+\n\n</details>", cell.source, re.S
        )


def test_each_question_has_a_heading_a_model_answer_and_a_rubric(lesson):
    cells = solution(lesson).cells
    written = [position for position, cell in enumerate(cells) if "written" in tags(cell)]
    questions = load_lesson(lesson).questions
    assert [cells[position - 1].source.splitlines()[0] for position in written] == [
        q.heading for q in questions
    ]
    assert all({"solution", "rubric"} <= set(tags(cells[position + 1])) for position in written)


def test_no_model_answer_or_output_reaches_the_exercise(lesson):
    notebook = exercise(lesson)
    text = "\n".join(cell.source for cell in notebook.cells)
    for cell in tagged(solution(lesson), "answer"):
        assert cell.source.split("# Your code here")[1].strip() not in text
    for cell in tagged(solution(lesson), "written") + tagged(solution(lesson), "solution"):
        assert cell.source not in text
    assert not any(cell.outputs for cell in code_cells(notebook))


def test_no_cell_reads_or_changes_an_answer(lesson):
    notebook = solution(lesson)
    cells = code_cells(notebook)
    for task_id, answer in zip(checked_ids(notebook), tagged(notebook, "answer"), strict=True):
        others = [cell for cell in cells if cell is not answer]
        assert not any(task_id in bound_names(cell.source) for cell in others), task_id
        assert not any(bound_names(answer.source) & free_names(cell.source) for cell in others), task_id


def test_set_up_values_stay_what_the_prompts_say(lesson):
    setup, *others = code_cells(solution(lesson))
    assert "setup" in tags(setup)
    for cell in others:
        assert not bound_names(cell.source) & bound_names(setup.source), cell.source


def test_cells_that_the_grader_skips_define_nothing(lesson):
    for cell in tagged(exercise(lesson), "display") + tagged(exercise(lesson), "explorer"):
        assert not bound_names(cell.source), cell.source


def test_lesson_ends_with_the_progress_and_a_reminder_to_download(lesson):
    notebook = exercise(lesson)
    assert code_cells(notebook)[-1].source == "progress()"
    assert "Binder keeps nothing" in notebook.cells[-1].source


def test_solution_stores_its_outputs_and_stays_small(lesson):
    notebook = solution(lesson)
    assert all(cell.execution_count for cell in code_cells(notebook))
    assert (ROOT / "solutions" / f"{lesson}.ipynb").stat().st_size < 500_000
    for cell in code_cells(notebook):
        if CHECK_CALL.fullmatch(cell.source):
            assert cell.outputs[0].data["text/plain"].startswith("Correct."), cell.source
            assert not any(tag.startswith("nbval") for tag in tags(cell))
