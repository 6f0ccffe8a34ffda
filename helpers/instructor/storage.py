"""Write files whole or not at all."""

import csv
import hashlib
import io
import json
import os
import re
import secrets
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

FORMAT = 1
# Spreadsheets in many countries start a new cell at a semicolon, whatever the quotes say.
FORMULA_START = re.compile(r"""(^|[;\t\r\n])(?=[ "]{0,99}[=+\-@＝＋－＠])""")
# As a number, such an id would lose its first or its last digits.
FRAGILE_NUMBER = re.compile(r"0\d+|\d{16,}")


def digest(*parts: object) -> str:
    """A short name for some JSON data."""
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:32]


def write_whole(path: Path, text: str) -> None:
    """Replace a file in one step, unless it already holds this text."""
    content = text.encode(errors="replace")
    if path.is_file() and path.read_bytes() == content:
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{secrets.token_hex(8)}.part")
    try:
        with draft.open("xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_table(path: Path, columns: Sequence[str], rows: Iterable[Sequence[str | float | None]]) -> None:
    """Write CSV for a spreadsheet: marked as UTF-8, with None empty, and text that stays text."""
    text = io.StringIO()
    csv.writer(text).writerows([columns, *(map(_table_cell, row) for row in rows)])
    write_whole(path, f"\N{BOM}{text.getvalue()}")


def write_versioned(path: Path, content: dict[str, Any]) -> None:
    """Write JSON that says which format it is in."""
    write_whole(path, json.dumps({"format": FORMAT, **content}, indent=1, ensure_ascii=False) + "\n")


def read_versioned(path: Path) -> dict[str, Any]:
    """The content that `write_versioned` was given."""
    try:
        content = json.loads(path.read_bytes())
    except ValueError as problem:
        raise ValueError(f"{path} is not valid JSON ({problem}). Mend it, or restore a copy.") from None
    found = content.pop("format", None) if isinstance(content, dict) else None
    if found != FORMAT:
        raise ValueError(f"{path} has format {found}, and this release of Foldwise reads format {FORMAT}.")
    return content


def _table_cell(value: str | float | None) -> str:
    if isinstance(value, str):
        if FRAGILE_NUMBER.fullmatch(value):
            return f"'{value}"
        return FORMULA_START.sub(r"\1'", value.replace("\0", ""))
    return "" if value is None else f"{value:g}"
