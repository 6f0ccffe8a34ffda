"""All lessons have the same form, and no cell leans on an answer."""

import re

import pytest

from helpers.checks.given_cells import made_names, read_names
from helpers.instructor.building import CHECK_CALL, tags
from helpers.lessons import load_lesson
from helpers.lessons.guesses import lesson_guesses
from tests.lessons.course import LESSONS, ROOT, checked_ids, exercise, solution, tagged

pytestmark = pytest.mark.parametrize("lesson", LESSONS)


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
        assert not any(task_id in made_names(cell.source) for cell in others), task_id
        assert not any(made_names(answer.source) & read_names(cell.source) for cell in others), task_id


def test_set_up_values_stay_what_the_prompts_say(lesson):
    setup, *others = code_cells(solution(lesson))
    assert "setup" in tags(setup)
    for cell in others:
        # Importing a name again does not change it.
        code = re.sub(r"^(import|from) .*", "", cell.source, flags=re.MULTILINE)
        assert not made_names(code) & made_names(setup.source), cell.source


def test_cells_that_the_grader_skips_define_nothing_that_is_read(lesson):
    read_later = set().union(*(read_names(cell.source) for cell in code_cells(solution(lesson))))
    for cell in tagged(exercise(lesson), "display") + tagged(exercise(lesson), "explorer"):
        assert not made_names(cell.source) & read_later, cell.source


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


def test_main_guesses_offer_choices_and_start_blank(lesson):
    guesses = lesson_guesses(lesson)
    assert len(guesses) >= (1 if lesson == LESSONS[0] else 3)
    assert [guess.id for guess in guesses] == [f"{int(lesson[:2])}.{at + 1}" for at in range(len(guesses))]
    for guess, cell in zip(guesses, tagged(exercise(lesson), "guess"), strict=True):
        assert len(guess.choices) >= 3
        assert guess.outcome in guess.choices
        assert cell.source.startswith(f'guess("{guess.id}", "")')


def test_text_after_a_guess_and_its_experiment_is_closed_or_asks_something(lesson):
    cells = exercise(lesson).cells
    for position, cell in enumerate(cells):
        if "**Your guess:**" in cell.source:
            text = next(later for later in cells[position + 1 :] if later.cell_type == "markdown")
            is_closed = "explanation" in tags(text) and text.source.startswith("<details>\n")
            asks = text.source.startswith(("### Task", "### Question", "## ", "Was that", "Now take"))
            assert is_closed or asks, text.source


def test_solution_reads_straight_through(lesson):
    assert not any("<details" in cell.source for cell in tagged(solution(lesson), "explanation"))


def test_each_quiz_has_one_right_choice_and_a_reason_for_every_choice(lesson):
    situations = tagged(solution(lesson), "quiz")
    assert len(situations) in ((0,) if lesson == LESSONS[0] else (3, 4))
    for cell in situations:
        choices = re.findall(
            r"<details( open)?>\n<summary>.+</summary>\n\n> (✓|△) \*\*\w+\.\*\* .+", cell.source
        )
        assert sorted(choices) == [("", "△"), ("", "△"), (" open", "✓")]
    assert not any("<details open" in cell.source for cell in exercise(lesson).cells)


def test_pictures_need_no_kernel_and_no_other_file(lesson):
    pictures = tagged(exercise(lesson), "picture")
    assert len(pictures) >= (0 if lesson == LESSONS[0] else 2)
    for cell in pictures:
        name = re.fullmatch(r"!\[.{30,}\]\(attachment:(.+)\)", cell.source)[1]
        assert cell.attachments[name]["image/png"].startswith("iVBOR")


def test_every_function_is_shown_at_work_once_it_is_correct(lesson):
    notebook = solution(lesson)
    for task_id, answer in zip(checked_ids(notebook), tagged(notebook, "answer"), strict=True):
        if f"def {task_id}(" in answer.source:
            (check,) = (cell for cell in notebook.cells if cell.source == f'check("{task_id}")')
            assert re.match(r"On the lesson's data, `[^`]+` gives", check.outputs[1].data["text/plain"])
