"""Fingerprints of every cell that was ever handed out, so that an upgrade can tell a student's own cells.

Cell ids and tags are not enough: some editors drop them, and students type into given cells.
"""

import ast
import json
from collections.abc import Iterable
from hashlib import sha256
from pathlib import Path

from helpers.handout.cells import tags

KNOWN_CELLS = Path(__file__).with_name("known_cells.txt")


def fingerprint(source: str) -> str:
    """A short digest of a text, whatever its spacing and line ends."""
    return sha256(" ".join(source.split()).encode(errors="replace")).hexdigest()[:12]


def statements(source: str) -> list[str]:
    """The top-level statements of a code cell. One that is not plain Python counts as one statement."""
    try:
        return [ast.get_source_segment(source, node) or "" for node in ast.parse(source).body]
    except (SyntaxError, ValueError):
        return [source]


def known_cells() -> dict[str, list[str]]:
    """For each fingerprint, the ids of the cells that have had it."""
    known: dict[str, list[str]] = {}
    for cell_id, digest in map(str.split, KNOWN_CELLS.read_text(encoding="utf-8").splitlines()):
        known.setdefault(digest, []).append(cell_id)
    return known


def known_cells_text(record: Path, exercises: Iterable[str]) -> str:
    """The content of ``record``, with the cells of these exercises added. Nothing is ever removed."""
    lines = set(record.read_text(encoding="utf-8").splitlines()) if record.exists() else set()
    for exercise in exercises:
        for cell in json.loads(exercise)["cells"]:
            source = "".join(cell["source"])
            # Every student edits the set-up cell, so it is known statement by statement.
            parts = statements(source) if "setup" in tags(cell) else [source]
            lines.update(f"{cell['id']} {fingerprint(part)}" for part in parts)
    return "".join(f"{line}\n" for line in sorted(lines))
