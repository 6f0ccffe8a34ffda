from importlib.metadata import version

import nbformat
import pytest

from helpers.checks import demos, feedback, notebook
from helpers.checks.given_cells import read_names
from helpers.lessons import load_lesson
from helpers.lessons.guesses import read_guesses
from tests.lessons.course import exercise, model_answers, old_exercise, tagged

RIGHT = "share_correct = lambda t, p: (t == p).mean()"
FIRST = "01_stratified_resampling"


@pytest.fixture
def run(monkeypatch):
    """Run code after opening a lesson, and return what it displays."""

    def run(code, release=None, lesson="00_start_here", **variables):
        shown = []
        for module in (demos, feedback, notebook):
            monkeypatch.setattr(module, "display", lambda thing, raw=False: shown.append(thing))
        opening = f"check, progress = open_lesson({lesson!r}, release={release!r})"
        exec(f"from helpers.lessons import guess, open_lesson\n{opening}\n{code}", variables)
        return shown

    return run


def test_progress_follows_the_current_answer(run):
    before, after = run("progress()\nshare_correct = lambda t, p: (t == p).mean()\nprogress()")
    assert before["text/plain"].startswith("0 of 1")
    assert after["text/plain"].startswith("1 of 1")


def test_error_text_cannot_become_markup(run):
    (shown,) = run("def share_correct(t, p):\n raise ValueError('<img src=x>')\ncheck('share_correct')")
    assert "&lt;img src=x&gt;" in shown["text/html"]


@pytest.mark.parametrize("argument", ["'renamed_task'", "[1, 2]"])
def test_unknown_task_gets_the_known_names(run, argument):
    (shown,) = run(f"check({argument})")
    assert '"share_correct"' in shown["text/plain"]


def test_notebook_of_another_release_is_told_so_and_still_checks(run):
    notice, verdict = run("check('share_correct')", release="0.0.1")
    assert "from Foldwise 0.0.1" in notice["text/plain"]
    assert "foldwise upgrade" in notice["text/plain"]
    assert verdict["text/plain"].startswith("Not attempted")
    assert run("", release=version("foldwise")) == []


def test_lesson_of_another_release_gets_the_cure():
    with pytest.raises(ValueError, match=r"no lesson '42_unknown'.*foldwise init"):
        load_lesson("42_unknown")


def test_misspelt_name_is_pointed_out(run):
    (shown,) = run("share_corect = len\ncheck('share_correct')")
    assert "You have made `share_corect`" in shown["text/plain"]


def test_correct_function_is_shown_at_work_on_a_copy_of_the_data(run):
    spoiling = "def share_correct(t, p):\n share = (t == p).mean()\n t[:] = 9\n return share"
    data = "import numpy as np\ntruth, prediction = np.array([1, 0, 0, 1]), np.array([1, 0, 0, 0])"
    _, demo = run(f"{data}\n{spoiling}\ncheck('share_correct')\nassert truth[0] == 1")
    assert demo["text/plain"].endswith("gives `0.75`.")


def test_demo_without_its_data_names_what_is_missing(run):
    verdict, demo = run(f"{RIGHT}\ncheck('share_correct')")
    assert verdict["text/plain"].startswith("Correct")
    assert "`prediction` and `truth`" in demo["text/plain"]


def test_solution_is_offered_and_shown_only_where_the_solutions_are(run, monkeypatch):
    asking = "share_correct = max\ncheck('share_correct')\ncheck('share_correct', solution=True)"
    verdict, solution = run(asking)
    assert "solution=True" in verdict["text/plain"]
    assert "return np.mean(truth == prediction)" in solution.data
    monkeypatch.setattr(notebook, "solution_path", lambda lesson: None)
    verdict, refusal = run(asking)
    assert "solution" not in verdict["text/plain"]
    assert "has no solutions" in refusal["text/plain"]


def test_progress_says_why_a_finished_lesson_counts_nothing_after_a_restart(run):
    (shown,) = run("progress()")
    assert "(not run)" in shown["text/plain"]
    assert "Run All Above Selected Cell" in shown["text/plain"]


@pytest.mark.parametrize("handed_out", [exercise, old_exercise])
@pytest.mark.parametrize(
    ("student", "answers", "missing"),
    [
        ("Ada", 2, None),
        (" ", 2, "Name: missing"),
        ("Ada", 1, "Question 1B: blank"),
        ("Ada", None, "cannot be read"),
    ],
)
def test_progress_is_green_only_when_nothing_is_missing(run, tmp_path, handed_out, student, answers, missing):
    saved, path = handed_out(FIRST), tmp_path / "mine.ipynb"
    if answers is not None:
        for cell in tagged(saved, "written")[:answers]:
            cell.source = f"My own words. {cell.source}"
        nbformat.write(saved, path)
    setup = tagged(exercise(FIRST), "setup")[0].source
    code = "\n".join([setup, *(answer.code for answer in model_answers(FIRST)), f"student = {student!r}"])
    shown = run(f"{code}\nprogress()", lesson=FIRST, __session__=str(path))[-1]
    assert shown["text/plain"].startswith("6 of 6")
    assert (feedback.BORDERS["correct"] in shown["text/html"]) == (missing is None)
    assert (missing or "Ready to hand in") in shown["text/plain"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [('"0.1", " B"', "Your guess is b: half"), ('"0.1", "z"', "Type a, b or c"), ('"b"', "Keep the number")],
)
def test_guess_is_repeated_but_not_marked(run, arguments, words):
    (shown,) = run(f"guess({arguments})")
    assert words in shown["text/plain"]


def test_guesses_are_read_from_code_without_running_it():
    code = [
        'guess("1.1", "B")  # sure',
        "guess('1.2', '')",
        'guess("1.3", "x")',
        '# guess("1.2", "a")',
        'guess("2.1", "a")',
    ]
    assert read_guesses(FIRST, code) == {"1.1": "b"}


def test_variable_of_a_comprehension_is_not_taken_for_one_of_the_notebook():
    # From Python 3.12 on, a comprehension has no scope of its own in the symbol table.
    source = "sizes = [len(part) for part in parts]\nsorted(sizes, key=lambda size: size % base)"
    assert read_names(source) == {"len", "parts", "sorted", "base"}
