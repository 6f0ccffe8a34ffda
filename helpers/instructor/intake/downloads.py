"""List the files in what an instructor downloaded. A zip is read in memory and never unpacked."""

import io
import os
import time
import zlib
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from helpers.instructor.execution.sandbox.limits import MEGABYTE
from helpers.instructor.intake.notebooks import NotGradable

LARGEST_FILE = 50 * MEGABYTE
LARGEST_ZIP = 4096 * MEGABYTE
MOST_FILES = 20_000
CLUTTER = {"__MACOSX", "__pycache__", "Thumbs.db", "desktop.ini"}
# The course itself puts these into a student's folder.
FROM_THE_COURSE = ("glossary.md", "cheat-sheet.md", "own-data.md", "before-upgrade")
UTF_8_FLAG = 0x800


class File(NamedTuple):
    """``read`` works until the next file is asked for. It may raise `NotGradable`."""

    name: str
    read: Callable[[], bytes]
    modified: float


def files_in(download: Path, skipped: Collection[Path] = ()) -> Iterator[File]:
    """The files of a folder or a zip, or the one file, by their paths within it."""
    if download.is_dir():
        return _folder_files(download.resolve(), {path.resolve() for path in skipped})
    if download.suffix.lower() == ".zip":
        return _zip_files(download)
    return iter([File(download.name, partial(_read_file, download.resolve()), download.stat().st_mtime)])


def notebook_in_zip(content: bytes) -> bytes:
    """The one notebook in a student's own zip. Of several, nothing says which were meant to be graded."""
    with _open_zip(io.BytesIO(content)) as archive:
        notebooks = [file for file in _entries(archive) if file.name.lower().endswith(".ipynb")]
        if not notebooks:
            raise NotGradable("is a zip that holds no notebook")
        if len(notebooks) > 1:
            raise NotGradable(f"is a zip of {len(notebooks)} notebooks; unpack those that you want graded")
        return notebooks[0].read()


def _is_clutter(name: str) -> bool:
    if name in {".", ".."}:
        return False
    hidden = name.startswith("._") or (name.startswith(".") and not name.endswith(".ipynb"))
    return hidden or name in CLUTTER or name.startswith(FROM_THE_COURSE)


def _folder_files(folder: Path, skipped: set[Path]) -> Iterator[File]:
    paths: list[Path] = []
    # A folder that cannot be listed or is a link takes a file's place, and so gets a row with the reason.
    for parent, folders, files in os.walk(folder, onerror=lambda error: paths.append(Path(error.filename))):
        wanted = {name for name in folders + files if not _is_clutter(name)}
        wanted -= {name for name in wanted if Path(parent, name) in skipped}
        links = {name for name in folders if Path(parent, name).is_symlink()}
        paths.extend(Path(parent, name) for name in wanted & {*files, *links})
        folders[:] = wanted & {*folders}
        _require_few(len(paths), folder)
    for path in sorted(paths):
        name = path.relative_to(folder).as_posix().encode(errors="replace").decode()
        yield File(name, partial(_read_file, path), _modified(path))


def _modified(path: Path) -> float:
    try:
        return path.lstat().st_mtime
    except OSError:
        return 0


def _read_file(path: Path) -> bytes:
    try:
        # A link from a student's archive could point at the solutions.
        if path.is_symlink() or not path.is_file():
            raise NotGradable("is a link, or else no file that can be read")
        _require_small(path.stat().st_size)
        return path.read_bytes()
    except OSError as error:
        raise NotGradable(f"cannot be read ({error.strerror})") from None


def _zip_files(path: Path) -> Iterator[File]:
    too_large = ValueError(f"{path} holds more than {LARGEST_ZIP // MEGABYTE:,} MB. Grade it in parts.")
    if path.stat().st_size > LARGEST_ZIP:
        raise too_large
    try:
        archive = _open_zip(path)
    except NotGradable as problem:
        raise ValueError(f"{path} {problem}.") from None
    with archive:
        _require_few(len(archive.infolist()), path)
        # An entry that is too large by itself is never read, and must not stop the class.
        if sum(info.file_size for info in archive.infolist() if info.file_size <= LARGEST_FILE) > LARGEST_ZIP:
            raise too_large
        yield from _entries(archive)


def _entries(archive: ZipFile) -> Iterator[File]:
    for info in sorted(archive.infolist(), key=lambda info: info.filename):
        parts = _entry_name(info).replace("\\", "/").split("/")
        if parts[-1] and not any(map(_is_clutter, parts)):
            name = "/".join(part for part in parts if part not in {"", ".", ".."})
            yield File(name, partial(_read_entry, archive, info), time.mktime((*info.date_time, 0, 0, -1)))


def _entry_name(info: ZipInfo) -> str:
    """Without the flag, a name is in code page 437, as Windows writes it. But macOS writes UTF-8."""
    if not info.flag_bits & UTF_8_FLAG:
        with suppress(UnicodeError):
            return info.filename.encode("cp437").decode()
    return info.filename


def _open_zip(file: Path | io.BytesIO) -> ZipFile:
    try:
        return ZipFile(file)
    except (BadZipFile, NotImplementedError, ValueError):
        raise NotGradable("is cut off, or is not a zip; get it again") from None


def _read_entry(archive: ZipFile, info: ZipInfo) -> bytes:
    _require_small(info.file_size)
    # The other methods unpack without bound, whatever size the entry claims.
    if info.compress_type not in {ZIP_STORED, ZIP_DEFLATED}:
        raise NotGradable("is compressed by an unusual method; unpack the zip and grade the folder")
    try:
        with archive.open(info) as entry:
            return entry.read(info.file_size + 1)
    except (BadZipFile, RuntimeError, EOFError, ValueError, OSError, zlib.error):
        raise NotGradable("is damaged or locked by a password in the zip") from None


def _require_small(size: int) -> None:
    if size > LARGEST_FILE:
        raise NotGradable(f"is larger than {LARGEST_FILE // MEGABYTE} MB; clear its outputs")


def _require_few(count: int, download: Path) -> None:
    if count > MOST_FILES:
        raise ValueError(f"{download} holds more than {MOST_FILES:,} files. Grade it in parts.")
