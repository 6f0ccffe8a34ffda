import sys

import pytest

from helpers.instructor.execution.sandbox.launch import ContainedLauncher, UncontainedLauncher
from helpers.instructor.grading import grade
from tests.instructor.handing_in import LESSON, folder_of, worked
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

    monkeypatch.setattr("helpers.instructor.grading.ContainedLauncher", lambda *_: Borrowed())

    def run(files, folder="class", **options):
        download = folder_of(tmp_path / folder, files) if isinstance(files, dict) else files
        return grade(download, out, **options)

    return run


@pytest.fixture
def essays(grade_files):
    """Two students have written answers to both questions of lesson 1."""
    texts = {"a": ["First of a.", "Second of a."], "b": ["First of b.", "Second of b."]}
    return grade_files(
        {f"{name}.ipynb": worked(LESSON, written=own, brief=True) for name, own in texts.items()}
    )
