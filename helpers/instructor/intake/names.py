"""Whose file is this? Ask the platform's file name, the folder, the notebook and the stem, in that order."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from itertools import takewhile
from pathlib import PurePosixPath
from typing import NamedTuple

LONGEST_NAME = 100
MOODLE = re.compile(r"(?P<name>.+?)_(?P<account>\d+)_assignsubmission_.*")
CANVAS = re.compile(r"(?P<name>[^_]+(?:_[^\W\d_]+)*?)_(?:LATE_|late_)?(?P<account>[1-9]\d*)_[1-9]\d*_.+")
COPY_MARKS = re.compile(r"^copy of |-copy\d+$| copy(?: \d+)?$| ?\(\d+\)$", re.IGNORECASE)


class Clues(NamedTuple):
    """A file's path within the download, its lesson, and the name typed into it (None if unreadable)."""

    file: str
    lesson: str
    typed: str | None


class Owner(NamedTuple):
    name: str
    account: str = ""


def owners(files: Sequence[Clues], download: str) -> list[Owner]:
    """The owner of each file in the zip or folder named ``download``; the name is empty if nothing tells."""
    depth = _wrapper_depth(files, download)
    numbered = _numbered_files(files)
    return [_owner(clues, PurePosixPath(clues.file).parts[depth:-1], clues in numbered) for clues in files]


def tidy(name: str, longest: int = LONGEST_NAME) -> str:
    """One line of text, with accents composed whichever system stored them."""
    words = re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", name.encode(errors="replace").decode()).split()
    return unicodedata.normalize("NFC", " ".join(words))[:longest]


def name_key(name: str) -> str:
    """The same for names that differ only in case, or in what stands between their words."""
    return " ".join(re.split(r"[\s_,.-]+", tidy(name).casefold())).strip() or name


def lesson_pattern(lesson: str) -> str:
    """How a file's name may spell out a lesson's: with any separators, and with or without its number."""
    number, *words = lesson.split("_")
    return rf"(?:(?:lesson[ _-]?0?{int(number)}|(?<!\d){number})[ _.-]*)?" + "[ _-]*".join(words)


def _numbered_files(files: Sequence[Clues]) -> set[Clues]:
    """Those whose number only happens to be the lesson's, such as student_01 beside student_02."""
    present, numbered = {(clues.file, clues.lesson) for clues in files}, set()
    for clues in (clues for clues in files if clues.lesson):
        number = clues.lesson.partition("_")[0]
        neighbours = (clues.file.replace(number, f"{int(number) + step:02}") for step in (-1, 1))
        if any(name != clues.file and (name, clues.lesson) in present for name in neighbours):
            numbered.add(clues)
    return numbered


def _owner(clues: Clues, folders: Sequence[str], is_numbered: bool = False) -> Owner:
    path = PurePosixPath(clues.file)
    for platform in [*map(MOODLE.fullmatch, path.parts), CANVAS.fullmatch(path.name)]:
        if platform:
            return Owner(tidy(platform["name"]), platform["account"])
    folder = next((name for name in folders if _without_lesson(name, clues.lesson, bare_number=False)), "")
    stem = path.name.partition(".ipynb")[0] if ".ipynb" in path.name else path.stem
    rest = _without_lesson(stem, clues.lesson, bare_number=not is_numbered)
    return Owner(tidy(folder) or tidy(clues.typed or "") or tidy(rest))


def _wrapper_depth(files: Sequence[Clues], download: str) -> int:
    """How many folders lie around the whole class, and so name nobody."""
    # A stray file beside the class's folder must not turn that folder into a student.
    notebooks = [clues for clues in files if clues.typed is not None or ".ipynb" in clues.file] or files
    folders = [PurePosixPath(clues.file).parts[:-1] for clues in notebooks]
    shared = [
        names[0] for names in takewhile(lambda names: len(set(names)) == 1, zip(*folders, strict=False))
    ]
    if not shared or shared[-1] == download or any(len(path) > len(shared) for path in folders):
        return len(shared)
    # All notebooks are in one folder. It is a student's own, unless a lesson in it has several owners.
    names = defaultdict(set)
    for clues in notebooks:
        names[clues.lesson].add(name_key(_owner(clues, ()).name))
    several = any(len(found - {""}) > 1 for found in names.values())
    return len(shared) if several else len(shared) - 1


def _without_lesson(text: str, lesson: str, *, bare_number: bool = True) -> str:
    text = COPY_MARKS.sub("", text)
    number = lesson.partition("_")[0]
    patterns = [lesson_pattern(lesson), rf"lesson[ _-]?0?{int(number)}(?!\d)"] if lesson else []
    if lesson and bare_number:
        patterns.append(rf"(?<![^\W_]){number}(?![^\W_])")
    # Only the first form that fits, so that student_01_01_stratified_resampling keeps its own number.
    found = next((pattern for pattern in patterns if re.search(pattern, text, re.IGNORECASE)), None)
    return re.sub(found, "", text, count=1, flags=re.IGNORECASE).strip(" _-.") if found else text
