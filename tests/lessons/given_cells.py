"""Run a solution's own cells, so that a test repeats the very experiment that students see."""

from helpers.instructor.building import CHECK_CALL, tags
from tests.lessons.course import solution


def notebook_names(lesson):
    """The variables of a solution after all its cells that define something."""
    namespace = {"__name__": "__main__"}
    for cell in solution(lesson).cells:
        only_shows = {"display", "explorer", "guess"} & set(tags(cell)) or CHECK_CALL.fullmatch(cell.source)
        if cell.cell_type == "code" and not only_shows:
            exec(cell.source, namespace)
    return namespace
