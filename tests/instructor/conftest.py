import sys

import pytest

from helpers.checks import Outcome, Verdict
from helpers.instructor.execution.results import Result
from helpers.instructor.execution.sandbox.launch import ContainedLauncher, UncontainedLauncher
from helpers.instructor.grading import grade
from helpers.lessons import load_lesson
from tests.instructor.handing_in import essay, folder_of
from tests.lessons.course import LESSONS

ON_LINUX = sys.platform == "linux"


@pytest.fixture(scope="session")
def launcher():
    """One for all tests, since it takes seconds to start."""
    launcher = ContainedLauncher(LESSONS) if ON_LINUX else UncontainedLauncher()
    yield launcher
    launcher.stop()


@pytest.fixture
def out(tmp_path):
    return tmp_path / "marks"


@pytest.fixture
def grade_files(tmp_path, out, launcher, monkeypatch):
    """Grades a dict of files, or a path, into ``out`` with the shared launcher."""

    class Borrowed:
        kernel = launcher.kernel

        def stop(self):
            pass

    monkeypatch.setattr("helpers.instructor.grading.ContainedLauncher", lambda *_, **__: Borrowed())

    def run(files, folder="class", **options):
        download = folder_of(tmp_path / folder, files) if isinstance(files, dict) else files
        return grade(download, out, **options)

    return run


@pytest.fixture
def unrun(monkeypatch):
    """Runs no notebook, for tests that are only about whose file counts. Every task is left blank."""

    def blank(_, lesson, *__, **___):
        verdicts = {task.id: Verdict(Outcome.NOT_ATTEMPTED, "") for task in load_lesson(lesson).tasks}
        return Result(verdicts, [], "", None)

    monkeypatch.setattr("helpers.instructor.grading.run_notebook", blank)


@pytest.fixture
def roster(tmp_path):
    """Writes a roster with this text."""
    return lambda text, name="roster.csv": folder_of(tmp_path, {name: text.encode()}) / name


@pytest.fixture
def essays(grade_files):
    """Two students have written answers to both questions of lesson 1."""
    texts = {"a": ["First of a.", "Second of a."], "b": ["First of b.", "Second of b."]}
    return grade_files({f"{name}.ipynb": essay(*own) for name, own in texts.items()})
