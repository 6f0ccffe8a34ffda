"""The names that folders and files suggest. This is the weakest evidence of whose file it is."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from pathlib import PurePosixPath
from typing import NamedTuple

from helpers.instructor.intake.names import tidy

COPY_MARKS = re.compile(r"^copy of |-copy\d+$| copy(?: \d+)?$| ?\(\d+\)$", re.IGNORECASE)
USUAL_WORDS = (
    "all|assignment|class|desktop|download|draft|exercise|final|foldwise|homework|hw|late|lesson|mail|new|"
    "notebook|resubmission|revised|revision|solution|submission|untitled|week|work"
)
NOBODYS_NAME = re.compile(
    r"(?<![^\W_])(?:(?:19|20)\d\d[ _.-]\d\d?[ _.-]\d\d?|\d\d?[ _.-]\d\d?[ _.-](?:19|20)\d\d"
    rf"|(?:{USUAL_WORDS})s?(?:[ _-]?\d\d?)?|section[ _-]?[^\W_]{{1,3}}|v\d\d?)(?![^\W_])|^\d\d?$",
    re.IGNORECASE,
)


class Handed(NamedTuple):
    """A file's path within the download, and its lesson."""

    file: str
    lesson: str


def lesson_pattern(lesson: str) -> str:
    """How a file's name may spell out a lesson's: with any separators, and with or without its number."""
    number, *words = lesson.split("_")
    return rf"(?:(?:lesson[ _-]?0?{int(number)}|(?<!\d){number})[ _.-]*)?" + "[ _-]*".join(words)


class PathNames:
    """Reads a path beside those of the download's ``notebooks``, which show what a whole class shares."""

    def __init__(self, notebooks: Sequence[Handed]) -> None:
        self._notebooks = set(notebooks)
        inside, around = defaultdict(set), defaultdict(set)
        everybodys = {tuple(self._folders(notebook)) for notebook in notebooks}
        for notebook in notebooks:
            names = self._folders(notebook)
            # Files tell students apart only if all are in one folder. Otherwise they are one's drafts.
            names += filter(None, [self._stem(notebook)] if len(everybodys) == 1 else [])
            for outer, inner in pairwise(names):
                inside[outer, notebook.lesson].add(inner)
                around[inner, notebook.lesson].add(outer)
        self._around_several = {name for (name, _), found in inside.items() if len(found) > 1}
        self._inside_several = {name for (name, _), found in around.items() if len(found) > 1}

    def of(self, handed: Handed) -> tuple[list[str], str]:
        """All the names in a path, and the one that is the student's. That one is empty if it is unclear."""
        folders, stem = self._folders(handed), self._stem(handed)
        own = [name for name in folders if name not in self._around_several]
        own = [name for name in own if name not in self._inside_several] or own
        label = stem if not own else own[0] if len(set(own)) == 1 else ""
        return [name for name in [*folders, stem] if name], label

    def _folders(self, handed: Handed) -> list[str]:
        names = (name_in(part, handed.lesson) for part in PurePosixPath(handed.file).parts[:-1])
        return list(filter(None, names))

    def _stem(self, handed: Handed) -> str:
        path = PurePosixPath(handed.file)
        stem = path.name.partition(".ipynb")[0] if ".ipynb" in path.name else path.stem
        return name_in(stem, handed.lesson, bare_number=not self._is_numbered(handed))

    def _is_numbered(self, handed: Handed) -> bool:
        """Whether its number only happens to be the lesson's, as in student_01 beside student_02."""
        number = handed.lesson.partition("_")[0]
        steps = (-1, 1) if number and number in handed.file else ()
        neighbours = (handed.file.replace(number, f"{int(number) + step:02}") for step in steps)
        return any((name, handed.lesson) in self._notebooks for name in neighbours)


def name_in(text: str, lesson: str, *, bare_number: bool = False) -> str:
    """What is left of a folder's or a file's name without the lesson, dates and words such as "late"."""
    text = COPY_MARKS.sub("", tidy(text))
    patterns = [lesson_pattern(lesson)] if lesson else []
    if lesson and bare_number and not NOBODYS_NAME.search(text):
        patterns.append(rf"(?<![^\W_]){lesson.partition('_')[0]}(?![^\W_])")
    # Only the first form that fits, so that student_01_01_stratified_resampling keeps its own number.
    if found := next((pattern for pattern in patterns if re.search(pattern, text, re.IGNORECASE)), None):
        text = re.sub(found, "", text, count=1, flags=re.IGNORECASE)
    return tidy(NOBODYS_NAME.sub("", text).strip(" _-."))
