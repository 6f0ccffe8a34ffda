"""A Jupyter Server extension that saves a line of advice in place of a lesson's widgets.

A widget lives only as long as its kernel. Saved as it is, it would greet the student with an error tomorrow.
The wheel switches the extension on, through ``jupyter_config/foldwise.json``.
"""

from typing import Any

from helpers.handout.work import OPENING

WIDGET = "application/vnd.jupyter.widget-view+json"
HOW_TO_GO_ON = (
    "This part needs a running notebook. To get it back, click the next cell\n"
    "and choose Run > Run All Above Selected Cell."
)


def replace_widgets(notebook: dict[str, Any]) -> None:
    """Put `HOW_TO_GO_ON` in place of each widget among the outputs of a notebook."""
    for cell in notebook["cells"]:
        for output in cell.get("outputs", []):
            if WIDGET in output.get("data", {}):
                output["data"] = {"text/plain": HOW_TO_GO_ON}


def before_saving(model: dict[str, Any], **_: Any) -> None:
    """Change only the course's lessons, and only if the student does not save the widgets' state too."""
    notebook = model.get("content")
    if model.get("type") == "notebook" and notebook and not notebook["metadata"].get("widgets"):
        code = ("".join(cell["source"]) for cell in notebook["cells"] if cell["cell_type"] == "code")
        if any(map(OPENING.search, code)):
            replace_widgets(notebook)


def _jupyter_server_extension_points() -> list[dict[str, str]]:
    return [{"module": __name__}]


def _load_jupyter_server_extension(server: Any) -> None:
    server.contents_manager.register_pre_save_hook(before_saving)
