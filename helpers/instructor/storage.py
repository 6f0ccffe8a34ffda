"""Write files whole or not at all, and one process at a time."""

import hashlib
import json
import os
import secrets
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

FORMAT = 2
RECORDS = "records"


def digest(*parts: object) -> str:
    """A short name for some JSON data."""
    return content_digest(json.dumps(parts).encode())


def content_digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]


def write_whole(path: Path, content: str | bytes) -> None:
    """Replace a file in one step, unless it already has this content."""
    if isinstance(content, str):
        content = content.encode(errors="replace")
    if path.is_file() and path.stat().st_size == len(content) and path.read_bytes() == content:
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


def write_versioned(path: Path, content: dict[str, Any]) -> None:
    """Write JSON that says which format it is in. Dataclasses become objects."""
    write_whole(path, json.dumps({"format": FORMAT, **content}, default=vars, ensure_ascii=False) + "\n")


def parse_versioned(text: bytes, path: Path, formats: Collection[int] = (FORMAT,)) -> dict[str, Any]:
    """The JSON object in the file ``path``, which must be in one of these formats."""
    try:
        content = json.loads(text)
    except ValueError as problem:
        raise ValueError(f"{path} is not valid JSON ({problem}). Fix it, or restore a copy.") from None
    found = content.get("format") if isinstance(content, dict) else None
    if found not in formats:
        raise ValueError(f"{path} has format {found}, and this release of Foldwise reads format {FORMAT}.")
    return content


@contextmanager
def locked(out: Path, purpose: str, seconds: float = 120) -> Iterator[None]:
    """Be the only one who works on the folder ``out`` for this purpose."""
    (out / RECORDS).mkdir(parents=True, exist_ok=True)
    try:
        held = FileLock(out / RECORDS / f"{purpose}.lock").acquire(timeout=seconds, poll_interval=0.01)
    except Timeout:
        raise ValueError(f"another foldwise is {purpose} into {out}. Wait until it has finished.") from None
    with held:
        yield
