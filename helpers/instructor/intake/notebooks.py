"""Read a notebook by its content alone, since editors lose metadata and platforms rename files."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from helpers.handout.exercises import exercise_paths, lesson_names
from helpers.instructor.build import WRITTEN_STUB

MOST_CELLS = 2000
MOST_CHARACTERS = 1_000_000
CHECK = re.compile(r"""\bcheck\(\s{0,9}["'](\w+)["']\s{0,9}\)""")
STUDENT = re.compile(r"""^student *= *(["'“])(.{0,200}?)(?:\1|”) *(?:#.*)?$""", re.MULTILINE)
QUESTION = re.compile(r"^#{1,6} *Question (\w+)\b.*", re.MULTILINE)
RELEASE = re.compile(r"""open_lesson\(["']\w+["'], release=["']([\w.+]{1,30})["']\)""")


class NotGradable(ValueError):
    """The message says what is wrong with a file, as the end of a sentence that starts with its name."""


class Cell(NamedTuple):
    kind: str
    source: str
    tags: tuple[str, ...] = ()
    id: str = ""


TEXT = Cell("markdown", "")


@dataclass(frozen=True)
class Notebook:
    """The cells of a notebook, without their outputs."""

    cells: tuple[Cell, ...]

    @property
    def code(self) -> list[str]:
        return [cell.source for cell in self.cells if cell.kind == "code"]

    @property
    def checked(self) -> list[str]:
        """The ids of the tasks that are checked."""
        return CHECK.findall("\n".join(self.code))

    @property
    def student(self) -> str:
        """The name in the line ``student = "..."``, if there is one."""
        return next((line[2] for line in STUDENT.finditer("\n".join(self.code)) if line[2].strip()), "")

    @property
    def release(self) -> str | None:
        """The version of Foldwise that made the exercise."""
        stamp = RELEASE.search("\n".join(self.code))
        return stamp[1] if stamp else None

    def code_only(self) -> "Notebook":
        """The same, with the text cells emptied: a class of these takes little memory."""
        return Notebook(
            tuple(Cell("code", cell.source) if cell.kind == "code" else TEXT for cell in self.cells)
        )

    def sources(self, *tags: str) -> list[str]:
        """The sources of the cells that have any of these tags."""
        return [cell.source for cell in self.cells if set(tags) & set(cell.tags)]


def read_notebook(content: bytes) -> Notebook:
    """Not by nbformat, which refuses files that editors write and that run well."""
    if not content.strip():
        raise NotGradable("is empty")
    try:
        cells = tuple(map(_cell, json.loads(content)["cells"]))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        cut_off = b'"cells"' in content or b'"nbformat"' in content
        raise NotGradable("is cut off or damaged" if cut_off else "is not a notebook") from None
    if len(cells) > MOST_CELLS or sum(len(cell.source) for cell in cells) > MOST_CHARACTERS:
        raise NotGradable(f"has more than {MOST_CELLS:,} cells or {MOST_CHARACTERS:,} characters in them")
    return Notebook(cells)


@cache
def exercise(lesson: str) -> Notebook:
    """The exercise as it was handed out."""
    return read_notebook(next(path for path in exercise_paths() if path.stem == lesson).read_bytes())


def recognise(notebook: Notebook) -> str:
    """The name of the lesson that a notebook works through."""
    words, checked = set(re.findall(r"\w+", "\n".join(notebook.code))), set(notebook.checked)
    first_lines = {_first_line(cell) for cell in notebook.cells}
    evidence = {}
    for lesson in lesson_names():
        ids = set(exercise(lesson).checked)
        labels = (lesson in words) + (_first_line(exercise(lesson).cells[0]) in first_lines)
        # One familiar variable name could be chance.
        if labels or ids & checked or 2 * len(ids & words) >= len(ids):
            evidence[lesson] = labels + len(ids & words)
    if not evidence:
        raise NotGradable("matches no lesson")
    best, *others = sorted(evidence, key=evidence.__getitem__, reverse=True)
    if others and 2 * evidence[others[0]] > evidence[best]:
        raise NotGradable(f"mixes the lessons {best} and {others[0]}")
    return best


def written_answers(notebook: Notebook, lesson: str) -> dict[str, str | None]:
    """For each question, all that was typed between it and the lesson's next cell; None if it is gone."""
    given = exercise(lesson).cells
    landmarks = {_first_line(cell) for cell in given if "written" not in cell.tags}
    answers = {}
    for prompt, stub in pairwise(given):
        if "written" in stub.tags:
            (question_id,) = QUESTION.findall(prompt.source)
            typed = list(_typed_under(question_id, notebook.cells, prompt, landmarks))
            typed = typed or [cell.source for cell in notebook.cells if cell.id == stub.id]
            parts = dict.fromkeys(part.replace(WRITTEN_STUB, "").strip() for part in typed)
            answers[question_id] = "\n\n".join(filter(None, parts)) if typed else None
    return answers


def _typed_under(question_id: str, cells: Sequence[Cell], prompt: Cell, landmarks: set[str]) -> Iterator[str]:
    under_it = False
    for cell in cells:
        heading = QUESTION.search(cell.source) if cell.kind != "code" else None
        if heading or _first_line(cell) in landmarks or "rubric" in cell.tags:
            under_it = heading is not None and heading[1] == question_id
            if heading and under_it:
                # Students also type into the question's own cell.
                lines = cell.source[heading.end() :].splitlines()
                yield "\n".join(line for line in lines if line not in prompt.source.splitlines())
        elif under_it:
            yield cell.source


def _cell(raw: dict) -> Cell:
    source = "".join(raw.get("source") or "").replace("\r\n", "\n").strip("\n").rstrip()
    tags = (raw.get("metadata") or {}).get("tags") or ()
    # JSON can hold half of a surrogate pair, which no file or kernel would take.
    text = source.encode(errors="replace").decode()
    return Cell(str(raw["cell_type"]), text, tuple(map(str, tags)), str(raw.get("id", "")))


def _first_line(cell: Cell) -> str:
    return cell.source.partition("\n")[0]
