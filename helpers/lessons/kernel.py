"""What opening a lesson changes in the notebook's kernel."""

import json
import sys
from typing import Any

from IPython.display import display
from threadpoolctl import threadpool_limits

from helpers.checks.given_cells import GivenCells

EVENTS = {"pre_run_cell": "before", "post_run_cell": "after"}
_listeners: list[GivenCells] = []


def watch_cells(shell: Any, given: GivenCells) -> None:
    """Tell ``given`` about every cell that runs, in place of any earlier listener."""
    for event, method in EVENTS.items():
        for earlier in _listeners:
            shell.events.unregister(event, getattr(earlier, method))
        shell.events.register(event, getattr(given, method))
    _listeners[:] = [given]


def use_one_thread() -> None:
    """The lessons' tables are small. On a busy computer, threads make their fits up to ten times as slow."""
    threadpool_limits(1)


def show_figures_directly(shell: Any) -> None:
    """Send JupyterLab the same data as Plotly does, which first takes over a second to import nbformat."""
    # Colab draws figures only through a renderer of its own.
    if "google.colab" not in sys.modules:
        formatter = shell.display_formatter.ipython_display_formatter
        formatter.for_type_by_name("plotly.graph_objs._figure", "Figure", _show)


def _show(figure: Any) -> None:
    display({"application/vnd.plotly.v1+json": json.loads(figure.to_json())}, raw=True)
