"""The cells of an exercise, and the forms by which they are recognised.

Notebooks are read as plain JSON here, because importing nbformat takes over a second.
"""

import json
import re
from functools import cache
from pathlib import Path
from typing import Any, TypeAlias

from helpers.handout.exercises import exercise_folder

Cell: TypeAlias = dict[str, Any]

CHECK_CALL = re.compile(r'check\("(\w+)"\)')
GUESS_CALL = re.compile(r"""^guess\(\s*["']([\d.]+)["']\s*,\s*["']([^"'\n]*)["']\s*\)""", re.MULTILINE)
WRITTEN_STUB = "*Click this line and press Enter. Replace it with your answer, then press Shift + Enter.*"
# Notebooks that students began under release 0.1.0 hold the second one.
WRITTEN_STUBS = (WRITTEN_STUB, "*Double-click this cell, and replace this line with your answer.*")


def read_notebook(path: Path) -> dict[str, Any]:
    """A notebook's JSON, with the source of each cell as one string."""
    try:
        notebook = json.loads(path.read_bytes())
        for cell in notebook["cells"]:
            cell["source"] = "".join(cell["source"])
    except (ValueError, LookupError, TypeError):
        raise ValueError(f"{path.name} is damaged, or is not a notebook") from None
    return notebook


@cache
def exercise_cells(lesson: str) -> tuple[Cell, ...]:
    """The cells of a lesson as it is handed out. Do not change them: they are shared."""
    return tuple(read_notebook(exercise_folder() / f"{lesson}.ipynb")["cells"])


def tags(cell: Cell) -> list[str]:
    """The tags of a cell."""
    return cell.get("metadata", {}).get("tags", [])


def without_guess(source: str) -> str:
    """The source of a cell, with the letter of its guess removed if it has one."""
    return GUESS_CALL.sub(r'guess("\1", "")', source)


def without_stub(source: str) -> str:
    """What a student typed into the cell for a written answer."""
    for stub in WRITTEN_STUBS:
        source = source.replace(stub, "").replace(stub.strip("*"), "")
    return source.strip() if source.strip("* \n") else ""
