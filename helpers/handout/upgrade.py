"""Carry a student's work into the current lessons. Every file that is replaced is kept as it was."""

import json
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any
from uuid import uuid4

from helpers.handout.cells import Cell, read_notebook, tags
from helpers.handout.exercises import exercise_folder, lesson_names, page_paths
from helpers.handout.saving import replace_widgets
from helpers.handout.work import NAME_LINE, OPENING, Work, find_work

BACKUP = "before-upgrade"


@dataclass
class Upgrade:
    """What `upgrade_folder` did: where it kept the old files, which it replaced, and which it could not."""

    backup: Path
    replaced: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


def upgrade_folder(folder: Path) -> Upgrade:
    """Bring the lessons and pages in ``folder`` up to date. Other files are left alone."""
    if not folder.is_dir():
        raise ValueError(f"{folder} is not a folder. Name the folder that holds your notebooks.")
    if folder.resolve() in (exercise_folder(), exercise_folder().with_name("solutions")):
        raise ValueError(f"{folder} belongs to the course itself. Name the folder that holds your notebooks.")
    backups = (folder / (BACKUP if number == 1 else f"{BACKUP}-{number}") for number in count(1))
    upgrade = Upgrade(next(path for path in backups if not path.exists()))
    for path in sorted(folder.glob("*.ipynb")):
        try:
            if (content := _upgraded(path)) is not None:
                _replace(path, content, upgrade)
        except (ValueError, OSError) as problem:
            upgrade.problems.append(str(problem))
    for page in page_paths():
        if (copy := folder / page.name).exists() and copy.read_bytes() != page.read_bytes():
            _replace(copy, page.read_bytes(), upgrade)
    return upgrade


def _replace(path: Path, content: bytes, upgrade: Upgrade) -> None:
    """The old file is moved only when the new one is complete, so a full disk loses nothing."""
    upgrade.backup.mkdir(exist_ok=True)
    new = upgrade.backup / f"{path.name}.new"
    new.write_bytes(content)
    path.rename(upgrade.backup / path.name)
    new.rename(path)
    upgrade.replaced.append(path.name)


def _upgraded(path: Path) -> bytes | None:
    """The new content of a file; None if it is up to date, or is no lesson."""
    old = read_notebook(path)["cells"]
    opened = [name for cell in old if cell["cell_type"] == "code" for name in OPENING.findall(cell["source"])]
    lesson = next(iter(opened), path.stem)
    if lesson not in lesson_names():
        return None
    if len(set(opened)) > 1:
        raise ValueError(f"{path.name} holds several lessons. Put each into a notebook of its own")
    notebook = _with_work(read_notebook(exercise_folder() / f"{lesson}.ipynb"), find_work(old, lesson))
    if _sources(notebook["cells"]) == _sources(old):
        return None
    replace_widgets(notebook)
    return f"{json.dumps(notebook, indent=1)}\n".encode()


def _with_work(exercise: dict[str, Any], work: Work) -> dict[str, Any]:
    cells = []
    for cell in exercise["cells"]:
        if "setup" in tags(cell) and work.name_line:
            cell["source"] = cell["source"].replace(NAME_LINE.findall(cell["source"])[0], work.name_line)
        own = work.filled.get(cell["id"])
        cells.append(cell if own is None else {**own, "id": cell["id"], "metadata": cell["metadata"]})
        # An edited given cell loses its id and tags, which now belong to the current version above it.
        cells += [{**own, "id": uuid4().hex, "metadata": {}} for own in work.added.get(cell["id"], [])]
    return {**exercise, "cells": cells}


def _sources(cells: list[Cell]) -> list[str]:
    return [cell["source"] for cell in cells if cell["source"].strip()]
