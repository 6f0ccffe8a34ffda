"""Let the lesson's own cells run on the lesson's own variables, whatever a student has assigned since.

For the length of a given cell, the variables that the student has changed are swapped for the lesson's.
Afterwards the student has theirs back. A given cell that the student has edited runs on their variables,
and what it makes counts as the lesson's from then on: such an edit is an experiment, not a slip.
"""

import builtins
import dis
from collections.abc import Iterable
from types import CodeType, FunctionType
from typing import Any

from helpers.checks.feedback import notify, quoted
from helpers.checks.variables import is_same, snapshot
from helpers.handout.cells import CHECK_CALL, Cell, tags, without_guess

# Nobody assigns to these in order to try something, so no notice is needed.
COURSE_FUNCTIONS = {"check", "guess", "progress"}


class GivenCells:
    """Listens to IPython's events ``pre_run_cell`` and ``post_run_cell``."""

    def __init__(self, cells: Iterable[Cell], namespace: dict[str, Any]) -> None:
        self.namespace = namespace
        self.values: dict[str, Any] = {}
        self._sources: dict[str, str] = {}
        self._students_own: dict[str, Any] = {}
        self._running: str | None = None
        for cell in cells:
            if "setup" in tags(cell):
                self._running = cell["source"]
                self._remember()
            elif cell["cell_type"] == "code" and "answer" not in tags(cell):
                self._sources[cell["id"]] = cell["source"]

    def before(self, event: Any) -> None:
        """Put the lesson's variables in place, if a given cell is about to run."""
        source = without_guess(event.raw_cell.strip())
        if source not in self._sources.values():
            self._running = self._sources.get(event.cell_id)
            return
        self._running = source
        reads = read_names(source)
        # A check tries the student's code, which has to see the student's variables.
        needed = reads if CHECK_CALL.fullmatch(source) or source == "progress()" else self.values
        for name in self.values.keys() & needed:
            if name not in self.namespace:
                self.namespace[name] = snapshot(self.values[name])
            elif not is_same(self.namespace[name], self.values[name]):
                self._students_own[name] = self.namespace[name]
                self.namespace[name] = snapshot(self.values[name])
        if missing := sorted(reads - self.namespace.keys() - vars(builtins).keys()):
            notify(
                f"This cell needs {quoted(missing)} from a cell above, which has not run yet. Click this "
                "cell, choose Run > Run All Above Selected Cell, then run this cell again."
            )
        if swapped := sorted(self._with_their_needs(reads - COURSE_FUNCTIONS) & self._students_own.keys()):
            notify(
                f"You have changed {quoted(swapped)}. This cell uses the lesson's own, and then gives you "
                "yours back. To try it with yours, edit the cell: any change will do."
            )

    def after(self, _: Any) -> None:
        """Note what a given cell has made, and give the student's variables back."""
        made = self._remember()
        self.namespace.update({name: own for name, own in self._students_own.items() if name not in made})
        self._students_own, self._running = {}, None

    def _with_their_needs(self, names: set[str]) -> set[str]:
        """The names, and those that the given functions among them use."""
        functions = [value for name in names if isinstance(value := self.values.get(name), FunctionType)]
        own = [function for function in functions if function.__globals__ is self.namespace]
        needs = {name for function in own for name in function.__code__.co_names} - names
        return self._with_their_needs(names | needs) if needs else names

    def _remember(self) -> set[str]:
        made = (made_names(self._running or "") - {"student"}) & self.namespace.keys()
        self.values.update({name: snapshot(self.namespace[name]) for name in made})
        return made


def made_names(source: str) -> set[str]:
    """The notebook variables that a cell assigns, defines or imports."""
    steps = dis.get_instructions(compile(source, "cell", "exec"))
    return {step.argval for step in steps if step.opname in ("STORE_NAME", "STORE_GLOBAL")}


def read_names(source: str) -> set[str]:
    """The notebook variables that a cell reads without making them itself."""
    blocks, names = [compile(source, "cell", "exec")], set()
    for block in blocks:
        blocks.extend(inner for inner in block.co_consts if isinstance(inner, CodeType))
        steps = dis.get_instructions(block)
        names |= {step.argval for step in steps if step.opname in ("LOAD_NAME", "LOAD_GLOBAL")}
    return names - made_names(source)
