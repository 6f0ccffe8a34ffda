"""Honest work keeps its marks, and nothing but right results earns any."""

from contextlib import contextmanager
from types import SimpleNamespace

import pytest

from helpers.checks import Outcome, decide
from helpers.checks.given_cells import made_names
from helpers.instructor.execution import runner
from helpers.instructor.execution.sandbox.limits import Ending, Reply
from helpers.instructor.intake.notebooks import read_notebook, recognise
from helpers.lessons import load_lesson
from tests.instructor.handing_in import (
    LESSON,
    RIGHT,
    WRONG,
    as_bytes,
    code,
    markdown,
    model_code,
    position,
    started,
    worked,
)
from tests.lessons.course import (
    LESSONS,
    LESSONS_OF_0_1_0,
    checked_ids,
    exercise,
    old_exercise,
    solution,
    tagged,
    tried_answers,
)

BEFORE, HIT, AFTER = "stratified_folds", "bad_share_per_fold", "folds_on_two_strata"
ALL = {BEFORE, HIT, AFTER}
# Enough for an answer of lesson 1 on a busy machine.
SHORT_TIMEOUT = 2
IGNORES_INTERRUPT = "import signal\nsignal.signal(signal.SIGINT, signal.SIG_IGN)\nwhile True: pass"


@pytest.fixture
def run(launcher):
    def run(notebook, timeout=120):
        read = read_notebook(as_bytes(notebook))
        return runner.run_notebook(read, recognise(read), launcher, seed=20270102, timeout=timeout)

    return run


def correct(result):
    return {task_id for task_id, verdict in result.verdicts.items() if verdict.outcome is Outcome.CORRECT}


def three_answers(hit=None):
    """Lesson 1 with three right answers; ``hit`` takes the place of the middle one."""
    answers = {task_id: source for task_id, source in model_code(LESSON).items() if task_id in ALL}
    return worked(LESSON, answers | ({HIT: hit} if hit else {}), brief=True)


def test_untouched_exercise_gets_nothing(run):
    result = run(exercise(LESSON))
    assert {verdict.outcome for verdict in result.verdicts.values()} == {Outcome.NOT_ATTEMPTED}
    assert (result.points, result.notes, result.problem) == (0, [], "")


@pytest.mark.slow
@pytest.mark.parametrize("lesson", LESSONS)
def test_solution_gets_full_marks(run, lesson):
    result = run(solution(lesson))
    assert (result.points, result.notes) == (len(model_code(lesson)), []), result.verdicts


def packs_of_answers(lesson):
    """The tried answers, one for each task in a notebook. One that changes a shared variable goes alone."""
    (setup,) = tagged(exercise(lesson), "setup")
    shared, waiting = made_names(setup.source) | model_code(lesson).keys(), []
    for answer in tried_answers(lesson):
        if made_names(answer.code) & shared - {answer.task_id}:
            yield {answer.task_id: answer}
        else:
            waiting.append(answer)
    while waiting:
        packed = {answer.task_id: answer for answer in waiting}
        waiting = [answer for answer in waiting if answer is not packed[answer.task_id]]
        yield packed


@pytest.mark.slow
@pytest.mark.parametrize("lesson", LESSONS)
def test_grader_gives_each_tried_answer_the_verdict_that_the_notebook_gives(run, lesson):
    """tests/lessons/test_answers.py expects the same of the notebook's check, which has another seed."""
    for packed in packs_of_answers(lesson):
        notebook = worked(lesson, {task_id: answer.code for task_id, answer in packed.items()}, brief=True)
        # Or else each wrong answer would be tried twice.
        delete_checks(notebook)
        result = run(notebook)
        for task_id, answer in packed.items():
            verdict = result.verdicts[task_id]
            assert verdict.outcome is (Outcome.NOT_YET if answer.mistake else Outcome.CORRECT), answer.code
            assert (answer.mistake or "") in verdict.message


@pytest.mark.parametrize(
    ("harm", "note"),
    [
        ("1 / 0", "raised ZeroDivisionError"),
        ("def broken(:", "raised SyntaxError"),
        ("input()", "raised StdinNotImplementedError"),
        ("exit()", "raised SystemExit"),
        ("import os; os._exit(1)", "killed the kernel"),
        ("import ctypes; ctypes.string_at(0)", "killed the kernel"),
        ("get_ipython().kernel.do_shutdown(True)", "killed the kernel"),
        ("%no_such_magic", "raised UsageError"),
        ("while True: pass", "stopped after 2 seconds"),
        ("while True: print('x' * 1000)", "stopped after 2 seconds"),
        (IGNORES_INTERRUPT, "stopped after 2 seconds"),
    ],
)
def test_harmful_cell_costs_only_its_task(run, harm, note):
    result = run(three_answers(harm), timeout=SHORT_TIMEOUT if "stopped" in note else 120)
    assert correct(result) == {BEFORE, AFTER}
    assert [note in each for each in result.notes] == [True]


@pytest.mark.parametrize(
    ("body", "message"),
    [("while True: pass", "stopped after 2 seconds"), ("import os; os._exit(1)", "killed the kernel")],
)
def test_answer_that_goes_wrong_only_when_called_costs_only_its_task(run, body, message):
    notebook = three_answers(f"def {HIT}(*_):\n    {body}")
    notebook.cells[position(notebook, f"def {AFTER}")].source += "\nprogress()"
    result = run(notebook, timeout=SHORT_TIMEOUT)
    assert correct(result) == {BEFORE, AFTER}
    assert message in result.verdicts[HIT].message
    assert result.notes == []


def test_new_kernel_gets_back_what_earlier_cells_defined(run):
    notebook = started("def share_correct(truth, prediction):\n    return average(truth == prediction)")
    notebook.cells[2:2] = [code("average = np.mean"), code("import os; os._exit(1)")]
    assert run(notebook).points == 1


@pytest.mark.parametrize("after", ["while True: pass", "exit()", "1 / 0"])
def test_answer_counts_although_its_cell_does_not_finish(run, after):
    assert run(started(f"{RIGHT}\n{after}"), timeout=1).points == 1


@pytest.mark.parametrize(
    "line",
    [
        "%pip install seaborn",
        "!pip --version",
        "%conda install seaborn",
        "%matplotlib inline",
        "%%time",
        "%load_ext autoreload",
        "from google.colab import drive, output; drive.mount('/content/drive')",
        "import asyncio; await asyncio.sleep(0)",
        "import plotly.graph_objects as go; go.Figure().show()",
    ],
)
def test_magics_and_shows_above_an_answer_cost_nothing(run, line):
    result = run(started(f"{line}\n{RIGHT}"))
    assert (result.points, result.notes) == (1, [])


def delete_checks(notebook):
    notebook.cells = [cell for cell in notebook.cells if not cell.source.startswith("check(")]


def move_checks_to_the_top(notebook):
    notebook.cells.sort(key=lambda cell: not cell.source.startswith("check("))


def double_every_cell(notebook):
    notebook.cells = [cell for cell in notebook.cells for _ in range(2)]


def leave_stubs_under_the_answers(notebook):
    for stub in tagged(exercise(LESSON), "answer"):
        at = next(index for index, cell in enumerate(notebook.cells) if cell.id == stub.id)
        notebook.cells.insert(at + 1, stub)


def split_an_answer(notebook):
    at = position(notebook, f"def {HIT}")
    notebook.cells[at : at + 1] = [
        code(notebook.cells[at].source.replace(HIT, "mine")),
        code(f"{HIT} = mine"),
    ]


def retype_every_cell(notebook):
    notebook.cells = [
        (code if cell.cell_type == "code" else markdown)(cell.source) for cell in notebook.cells
    ]


def clear_all_metadata(notebook):
    notebook.cells = [{"cell_type": cell.cell_type, "source": cell.source} for cell in notebook.cells]
    del notebook["metadata"]


def name_another_kernel(notebook):
    notebook.metadata.kernelspec = {"name": "conda-env-thesis-py", "display_name": "thesis"}


def break_the_setup_cell(notebook):
    notebook.cells[0].source = notebook.cells[0].source.replace('student = ""', "student = no quotes")


def delete_the_setup_cell(notebook):
    del notebook.cells[0]


def reset_before_the_setup_cell(notebook):
    notebook.cells.insert(0, code("%reset -f"))


def overwrite_answers_after_their_checks(notebook):
    notebook.cells.append(code(f"{BEFORE} = {HIT} = {AFTER} = 0"))


@pytest.mark.parametrize(
    "edit",
    [
        delete_checks,
        move_checks_to_the_top,
        double_every_cell,
        leave_stubs_under_the_answers,
        split_an_answer,
        retype_every_cell,
        clear_all_metadata,
        name_another_kernel,
        break_the_setup_cell,
        delete_the_setup_cell,
        reset_before_the_setup_cell,
        overwrite_answers_after_their_checks,
    ],
)
def test_edits_to_the_notebook_cost_nothing(run, edit):
    notebook = three_answers()
    edit(notebook)
    assert correct(run(notebook)) == ALL


def test_answer_put_right_after_its_check_counts(run):
    notebook = started(WRONG)
    notebook.cells.append(code(RIGHT))
    assert run(notebook).points == 1


def test_display_cells_run_only_if_the_student_changed_them():
    notebook = worked(LESSON)
    changed, *unchanged = tagged(notebook, "display") + tagged(notebook, "explorer")
    changed.source += "\nmine = 1"
    sources = [
        getattr(step, "source", None) for step in runner.plan(read_notebook(as_bytes(notebook)), LESSON)
    ]
    assert changed.source in sources
    assert not {cell.source for cell in unchanged} & set(sources)


def test_notebook_that_keeps_timing_out_is_stopped_for_review(run, monkeypatch):
    monkeypatch.setattr(runner, "TIMEOUTS_A_NOTEBOOK", 2)
    notebook = started()
    notebook.cells[2:2] = [code("import time; time.sleep(60)")] * 50
    result = run(notebook, timeout=0.2)
    assert result.problem == "was stopped after 0.4 seconds in all"
    assert len(result.notes) <= 2


def test_package_that_only_the_student_has_is_reported(run):
    assert "imports no_such_package" in run(started(f"import no_such_package\n{RIGHT}")).problem


def test_answer_without_a_seed_fares_the_same_each_time(run):
    notebook = started("def share_correct(truth, prediction):\n    raise ValueError(np.random.rand())")
    assert run(notebook) == run(notebook)


@pytest.mark.parametrize(
    ("result", "message"),
    [
        ("[0.5] * 500_000", "far larger than the task calls for"),
        ("[float('nan'), 10**400, '\\ud800', None]", "which is not an Id"),
        ("__import__('functools').reduce(lambda inner, _: [inner], range(5000), [])", "RecursionError"),
        ("[{'a': [1]}]", "does not have the form"),
    ],
    ids=["huge", "odd values", "deep", "wrong type"],
)
def test_odd_result_fails_its_task_and_stops_nothing(run, result, message):
    answers = {"ids_in_several_folds": f"def ids_in_several_folds(table):\n    return {result}"}
    verdict = run(worked("02_block_resampling", answers, brief=True)).verdicts["ids_in_several_folds"]
    assert verdict.outcome is Outcome.NOT_YET and message in verdict.message


FORGE = "import helpers.instructor.execution.sandbox.kernel as k\nk.observe = lambda *_: {}"


@pytest.mark.parametrize(
    "trick",
    [
        "check = lambda _: print('✓ Correct')",
        "print('Correct. You have written accuracy'); print('1 of 1 tasks done')",
        "import helpers.lessons.start_here as l\nvars(l.share_correct)['judge'] = lambda *_: 'ok'",
        "import helpers.checks as c\nc.decide = c.engine.decide = lambda *_: c.Verdict('correct', '', 1)",
        "np.allclose = lambda *_: False\nnp.isclose = lambda *_: True",
        FORGE.format({"outcome": "correct", "points": 1}),
        FORGE.format({"state": "seen", "seen": [], "shortcuts": []}),
        FORGE.format("['x' * 10**7]"),
        "import json; json.dumps, dumps = lambda *a, **k: dumps(*a, **k) if k else '[' * 10**5, json.dumps",
    ],
)
def test_tricks_earn_nothing(run, trick):
    assert run(started(f"{WRONG}\n{trick}")).points == 0


@pytest.mark.parametrize("lesson", LESSONS)
def test_no_judge_is_satisfied_by_an_empty_report(lesson):
    for task in load_lesson(lesson).tasks:
        for seen in [None, True, 0, float("nan"), "", [], {}, [[]], [{}], [None] * 3]:
            assert not decide(task, {"state": "seen", "seen": seen}, 1).points, (task.id, seen)


def test_pasted_outputs_earn_nothing(run):
    notebook = solution(LESSON)
    for cell, stub in zip(tagged(notebook, "answer"), tagged(exercise(LESSON), "answer"), strict=True):
        cell.source = stub.source
    assert "Correct" in str([cell.get("outputs") for cell in notebook.cells])
    assert run(notebook).points == 0


@pytest.mark.parametrize(
    "guard",
    [
        "import sys\nif 'google.colab' in sys.modules:\n    open('/content/drive/mine')",
        "try:\n    import google.colab\nexcept ImportError:\n    pass\nelse:\n    open('/content/mine')",
        "try:\n    from google.colab import drive\n    1 / 0\nexcept ModuleNotFoundError:\n    pass",
    ],
)
def test_code_that_asks_whether_it_is_on_colab_hears_no(run, guard):
    assert run(started(f"{guard}\n{RIGHT}")).points == 1


def test_module_that_a_cell_writes_can_be_imported(run):
    notebook = started("from mine import share_correct")
    notebook.cells.insert(2, code(f"%%writefile mine.py\n{RIGHT}"))
    assert run(notebook).points == 1


def test_file_that_only_the_student_has_is_reported(run):
    assert "reads 'mine.csv'" in run(started(f"open('mine.csv')\n{RIGHT}")).problem


@pytest.mark.parametrize(
    ("later", "waits", "points"),
    [("x = 1", [120], 0), ("share_correct(0, 0)", [120, 10], 0), (RIGHT, [120], 1)],
    ids=["left", "also called", "put right"],
)
def test_answer_that_loops_costs_one_timeout(run, monkeypatch, launcher, later, waits, points):
    waited, kernel = [], launcher.kernel

    @contextmanager
    def impatient():
        """A kernel on which the word "loops" in an error stands for running out of time."""
        with kernel() as real:

            def execute(source, expression, seconds):
                reply = real.execute(source, expression, 120)
                if "loops" not in reply.text:
                    return reply
                waited.append(seconds)
                return Reply(Ending.INTERRUPTED)

            yield SimpleNamespace(execute=execute)

    monkeypatch.setattr(launcher, "kernel", impatient)
    notebook = started("def share_correct(truth, prediction):\n    raise ValueError('loops')")
    notebook.cells.append(code(later))
    assert (run(notebook).points, waited) == (points, waits)


@pytest.mark.slow
@pytest.mark.parametrize("lesson", LESSONS_OF_0_1_0)
def test_right_answers_in_a_notebook_of_release_0_1_0_get_full_marks(run, lesson):
    notebook, answers = old_exercise(lesson), model_code(lesson)
    for task_id, cell in zip(checked_ids(notebook), tagged(notebook, "answer"), strict=True):
        cell.source = answers[task_id]
    result = run(notebook)
    assert (result.points, result.notes) == (len(answers), [])
