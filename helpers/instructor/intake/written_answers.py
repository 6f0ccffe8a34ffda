"""Find what a student wrote for each question, and never take a lost answer for a blank one."""

import re
from collections import defaultdict
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from helpers.handout.cells import without_guess, without_stub
from helpers.handout.known_cells import fingerprint, known_cells
from helpers.instructor.intake.notebooks import Cell, Notebook, exercise

QUESTION = re.compile(r"^#{1,6} *Question (\d+[A-Z])\b.*", re.MULTILINE | re.IGNORECASE)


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
        self.known = known_cells()

    def is_unchanged(self, cell: Cell) -> bool:
        """Whether some release handed this cell out, with nothing added but a guess."""
        return fingerprint(without_guess(cell.typed)) in self.known

    def question_in(self, cell: Cell) -> re.Match[str] | None:
        headings = QUESTION.finditer(cell.source) if cell.kind == "markdown" else ()
        return next((heading for heading in headings if heading[1].upper() in self.prompts), None)

    def is_lesson_text(self, cell: Cell) -> bool:
        is_given = cell.first_line in self.first_lines or "rubric" in cell.tags or self.is_unchanged(cell)
        return cell.kind == "markdown" and is_given and bool(without_stub(cell.source))

    def may_be_an_answer(self, cell: Cell) -> bool:
        """Whether a cell that stands under no question holds words of the student's."""
        own = [line.strip() for line in cell.source.splitlines() if line not in self.lines]
        own = list(filter(None, own))
        return bool(own) and (cell.kind != "code" or all(line.startswith("#") for line in own))


_exercise = cache(_Exercise)


class Texts(NamedTuple):
    """What a student typed under each question that was found, and under none, as Markdown."""

    by_question: dict[str, list[str]]
    stray: list[str]


def written_answers(notebook: Notebook, lesson: str) -> dict[str, str | None]:
    """Each question's answer as Markdown. It is empty if it was left blank, and None if we cannot tell."""
    typed, stray = sort_texts(notebook, lesson)
    found = {key: "\n\n".join(dict.fromkeys(filter(None, texts))) for key, texts in typed.items()}

    def is_blank(question: str) -> bool:
        named_elsewhere = re.search(rf"\b{question}\b", " ".join(found.values()), re.IGNORECASE)
        return question in found and not stray and not named_elsewhere

    return {key: found.get(key) or ("" if is_blank(key) else None) for key in _exercise(lesson).prompts}


def sort_texts(notebook: Notebook, lesson: str) -> Texts:
    """An answer reaches from its question to the lesson's next text."""
    given, texts, question = _exercise(lesson), Texts(defaultdict(list), []), None
    for cell in notebook.cells:
        own = cell._replace(source=without_stub(cell.source).strip())
        if given.is_unchanged(cell):
            own = own._replace(source="")
        if cell.id in given.question_of_stub:
            question = given.question_of_stub[cell.id]
            texts.by_question[question].append(own.as_markdown)
        elif heading := given.question_in(cell):
            question = heading[1].upper()
            # Students also type into the question's own cell.
            prompt = set(filter(None, given.prompts[question].splitlines()))
            added = (line for line in own.source.splitlines() if line not in prompt)
            texts.by_question[question].append("\n".join(added).strip())
        elif question and not given.is_lesson_text(cell):
            texts.by_question[question].append(own.as_markdown)
        else:
            question = None
            if given.may_be_an_answer(own):
                texts.stray.append(own.as_markdown)
    return texts
