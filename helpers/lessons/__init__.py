"""The lessons: for each notebook, a subpackage with its checks, prepared values and explorer."""

import sys
from collections.abc import Callable
from importlib import import_module
from importlib.metadata import version

from IPython.core.getipython import get_ipython

from helpers.checks import Lesson
from helpers.checks.feedback import notify
from helpers.checks.given_cells import GivenCells
from helpers.checks.notebook import Checker
from helpers.handout.cells import exercise_cells
from helpers.lessons.guesses import guess
from helpers.lessons.kernel import show_figures_directly, use_one_thread, watch_cells

__all__ = ["guess", "load_lesson", "open_lesson"]


def load_lesson(name: str) -> Lesson:
    """The lesson of a notebook: ``01_stratified_resampling`` lives in ``stratified_resampling``."""
    module = f"{__name__}.{name.partition('_')[2]}"
    try:
        return import_module(module).LESSON
    except ModuleNotFoundError as missing:
        if missing.name != module:
            raise
        raise ValueError(
            f"This release of Foldwise has no lesson {name!r}. "
            "Run `foldwise init NEW_FOLDER` to get the notebooks that belong to it."
        ) from None


def open_lesson(name: str, release: str | None = None) -> tuple[Callable[..., None], Callable[[], None]]:
    """Give the calling notebook its ``check`` and ``progress`` functions.

    ``release`` is the version of Foldwise that built the notebook.
    """
    installed = version("foldwise")
    if release not in (None, installed):
        notify(
            f"This notebook is from Foldwise {release}, and {installed} is installed. Your work is safe. "
            "To bring it over, close it and run `foldwise upgrade FOLDER` on the folder that holds it."
        )
    lesson, namespace = load_lesson(name), sys._getframe(1).f_globals
    given = GivenCells(exercise_cells(name), namespace)
    if (shell := get_ipython()) is not None:
        watch_cells(shell, given)
        show_figures_directly(shell)
        use_one_thread()
    checker = Checker(lesson, namespace, given.values)
    return checker.check, checker.progress
