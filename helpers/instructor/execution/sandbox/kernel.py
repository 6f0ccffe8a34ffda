"""The process in which a student's cells run: an ordinary IPython kernel with nobody watching."""

import ast
import json
import os
import sys

from ipykernel.kernelapp import IPKernelApp
from IPython.core.getipython import get_ipython
from traitlets.config import Config

import helpers.lessons
from helpers.checks import observe

# They would change the grader's own installation, or need a screen.
IDLE_MAGICS = ("pip", "conda", "mamba", "micromamba", "uv", "matplotlib")


class Verbatim(str):
    """Text that a kernel reports without quotes or escapes."""

    def __repr__(self) -> str:
        return str(self)


class ColabStandIn(ast.NodeTransformer):
    """Gives an import from Colab a stand-in, since the error would cost the rest of the cell.

    Code that asks whether it runs on Colab still hears no: the module itself does not exist.
    """

    def visit_Try(self, node: ast.Try) -> ast.AST:
        return node if node.handlers else self.generic_visit(node)

    def visit_ImportFrom(self, node: ast.ImportFrom) -> ast.AST:
        from_colab = (node.module or "").startswith("google.colab")
        return self._stand_in(node, [each.asname or each.name for each in node.names]) if from_colab else node

    def visit_Import(self, node: ast.Import) -> ast.AST:
        only_colab = all(each.name.startswith("google.colab") for each in node.names)
        return self._stand_in(node, [each.asname or "google" for each in node.names]) if only_colab else node

    def _stand_in(self, node: ast.stmt, names: list[str]) -> ast.AST:
        targets = " = ".join(name.replace("*", "_") for name in names)
        return ast.copy_location(
            ast.parse(f"{targets} = __import__('unittest.mock').mock.MagicMock()").body[0], node
        )


def probe(lesson: str, task_id: str, seed: int) -> Verbatim:
    """What the answer to a task does, as JSON. The grader calls this through the kernel."""
    task = helpers.lessons.load_lesson(lesson).task(task_id)
    shell = get_ipython()
    assert task is not None and shell is not None
    return Verbatim(json.dumps(observe(task, shell.user_ns, seed)))


def serve(connection_file: str) -> None:
    """Be a kernel until killed."""
    config = Config()
    config.HistoryManager.enabled = False
    config.InteractiveShell.xmode = "Minimal"
    config.DisplayFormatter.active_types = ["text/plain"]
    app = IPKernelApp.instance(config=config, connection_file=connection_file, capture_fd_output=False)
    app.initialize([])
    assert app.shell is not None
    for name in IDLE_MAGICS:
        app.shell.register_magic_function(_do_nothing, magic_name=name)
    app.shell.ast_transformers.append(ColabStandIn())
    # As in Jupyter, a module that a cell has written can be imported.
    sys.path.insert(0, "")
    # `exit()` ends its cell, not the kernel. A kernel that is told to stop in another way would do so
    # a moment later, and an innocent cell would get the blame.
    app.shell.user_ns.update(exit=sys.exit, quit=sys.exit)
    app.shell.observe(lambda _: os._exit(0), names="exit_now")
    # The grader does its own probing, so the notebook's `check` and `progress` have nothing to do.
    helpers.lessons.open_lesson = lambda *_, **__: (_do_nothing, _do_nothing)
    app.start()


def _do_nothing(*_: object, **__: object) -> None:
    pass


if __name__ == "__main__":
    serve(sys.argv[1])
