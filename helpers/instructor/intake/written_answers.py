"""Find what a student wrote for each question, and never take a lost answer for a blank one."""

import re
from collections import defaultdict
from functools import cache
from itertools import pairwise

from helpers.instructor.build import WRITTEN_STUB
from helpers.instructor.intake.notebooks import Cell, Notebook, exercise

QUESTION = re.compile(r"^#{1,6} *Question (\d+[A-Z])\b.*", re.MULTILINE | re.IGNORECASE)


def without_stub(text: str) -> str:
    return text.replace(WRITTEN_STUB, "")


class _Exercise:
    """What the lesson itself has put into a notebook."""

    def __init__(self, lesson: str) -> None:
        cells = exercise(lesson).cells
        pairs = [(prompt, stub) for prompt, stub in pairwise(cells) if "written" in stub.tags]
        self.prompts = {QUESTION.findall(prompt.source)[0]: prompt.source for prompt, _ in pairs}
        self.question_of_stub = {stub.id: id for id, (_, stub) in zip(self.prompts, pairs, strict=True)}
        given = [cell for cell in cells if "written" not in cell.tags]
        self.first_lines = {cell.first_line for cell in given if cell.kind == "markdown"}
        self.lines = {line for cell in given for line in cell.source.splitlines()}
        self.code = {cell.source for cell in given if cell.kind == "code"}
        self.ids = {cell.id for cell in given}

    def question_in(self, cell: Cell) -> re.Match[str] | None:
        headings = QUESTION.finditer(cell.source) if cell.kind == "markdown" else ()
        return next((heading for heading in headings if heading[1].upper() in self.prompts), None)

    def is_lesson_text(self, cell: Cell) -> bool:
        return cell.kind == "markdown" and (cell.first_line in self.first_lines or "rubric" in cell.tags)

    def may_be_an_answer(self, cell: Cell) -> bool:
        """Whether a cell that stands under no question holds words of the student's."""
        own = [line.strip() for line in without_stub(cell.source).splitlines() if line not in self.lines]
        own = list(filter(None, own))
        return bool(own) and (cell.kind != "code" or all(line.startswith("#") for line in own))


_exercise = cache(_Exercise)


def written_answers(notebook: Notebook, lesson: str) -> dict[str, str | None]:
    """Each question's answer as Markdown. It is empty if it was left blank, and None if we cannot tell."""
    given = _exercise(lesson)
    typed: dict[str, list[str]] = defaultdict(list)
    question, has_stray_text = None, False
    for cell in notebook.cells:
        heading = given.question_in(cell)
        if cell.id in given.question_of_stub:
            question = given.question_of_stub[cell.id]
            typed[question].append(_without_stub(cell).as_markdown)
        elif heading:
            question = heading[1].upper()
            # Students also type into the question's own cell.
            prompt = given.prompts[question].splitlines()
            own = [line for line in cell.source.splitlines() if line not in prompt]
            typed[question].append(without_stub("\n".join(own)))
        elif question and not given.is_lesson_text(cell):
            if cell.source not in given.code:
                typed[question].append(_without_stub(cell).as_markdown)
        else:
            question = None
            has_stray_text |= given.may_be_an_answer(cell)
    found = {id: "\n\n".join(dict.fromkeys(filter(None, map(str.strip, typed[id])))) for id in given.prompts}
    everything = " ".join(found.values())

    def is_blank(id: str) -> bool:
        return bool(typed[id]) and not has_stray_text and not re.search(rf"\b{id}\b", everything, re.I)

    return {id: answer or ("" if is_blank(id) else None) for id, answer in found.items()}


def _without_stub(cell: Cell) -> Cell:
    return cell._replace(source=without_stub(cell.source).strip())
