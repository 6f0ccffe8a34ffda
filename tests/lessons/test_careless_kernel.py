"""In a real kernel, among a student's scratch variables and slips."""

from copy import deepcopy

import nbformat
import pytest
from nbclient import NotebookClient

from helpers.checks.given_cells import made_names
from helpers.instructor.building import tags
from tests.lessons.course import exercise, tagged

LESSON = "03_custom_measures"


def executed(cells, folder, **options):
    notebook = nbformat.v4.new_notebook(cells=cells)
    resources = {"metadata": {"path": folder}}
    NotebookClient(notebook, store_widget_state=False, resources=resources, **options).execute()
    return notebook.cells


def texts(cell):
    return [output.get("text") or output.data["text/plain"] for output in cell.outputs]


def test_given_cells_give_the_same_results_whatever_the_student_has_assigned(tmp_path):
    cells, names = [], set()
    for cell in exercise(LESSON).cells:
        if cell.cell_type == "code" and not {"answer", "explorer"} & set(tags(cell)):
            cells.append(cell)
            names |= made_names(cell.source)
            cells.append(nbformat.v4.new_code_cell(f"{' = '.join(sorted(names))} = 'scratch'"))
    cells.append(nbformat.v4.new_code_cell("assert check == cars == 'scratch'"))
    undisturbed = {cell.id: cell for cell in executed(deepcopy(cells[:-1:2]), tmp_path)}
    compared = [cell for cell in executed(cells[:-2] + cells[-1:], tmp_path) if cell.id in undisturbed]
    for cell in compared[1:]:
        if not cell.source.startswith(("check(", "guess(", "progress(")):
            results = [text for text in texts(cell) if not text.startswith("You have changed")]
            assert "".join(results) == "".join(texts(undisturbed[cell.id]))
    assert any("You have changed `X`" in text for cell in compared for text in texts(cell))


def test_given_cell_that_runs_too_early_says_what_it_needs(tmp_path):
    (early,) = (cell for cell in exercise(LESSON).cells if cell.source.startswith("threshold_measure ="))
    *_, early = executed([*tagged(exercise(LESSON), "setup"), early], tmp_path, allow_errors=True)
    notice, error = early.outputs
    assert "needs `threshold_accuracy` from a cell above" in notice.data["text/plain"]
    assert error.ename == "NameError"


@pytest.fixture(scope="module")
def slips(tmp_path_factory):
    """A few cells after they have run, by name."""
    sources = {
        "typo": 'def loss_names(measures, needs):\n    rows = measures\n    return rows["names"]',
        "check": 'check("loss_names")',
        "in place": 'cars["mpg"] = 0',
        "given": "cars.head(3)",
        "edited": 'cars["mpg"].sum()',
        "first figure": "import sys, plotly\ndisplay(plotly.graph_objs.Figure())\n'nbformat' in sys.modules",
    }
    cells = [*tagged(exercise(LESSON), "setup"), *map(nbformat.v4.new_code_cell, sources.values())]
    return dict(zip(sources, executed(cells, tmp_path_factory.mktemp("work"))[1:], strict=True))


def test_error_shows_the_students_own_line_and_the_input(slips):
    (message,) = texts(slips["check"])
    assert 'line 3 of your cell: `return rows["names"]`' in message
    assert "`measures`: a DataFrame of 8 rows, with the columns `['name', 'needs'" in message


def test_change_in_place_reaches_the_students_cells_only(slips):
    notice, table = texts(slips["given"])
    assert "You have changed `cars`" in notice
    assert "21.0" in table
    assert texts(slips["edited"]) == ["np.int64(0)"]


def test_figure_is_sent_without_importing_nbformat(slips):
    figure, imported = slips["first figure"].outputs
    assert "application/vnd.plotly.v1+json" in figure.data
    assert imported.data["text/plain"] == "False"
