"""What each page of the view shows."""

from collections import Counter
from dataclasses import replace
from itertools import pairwise
from math import ceil
from typing import Any
from urllib.parse import urlencode

from helpers.instructor.intake.identity import Student
from helpers.instructor.intake.notebooks import STUDENT, Cell, defines, fenced, read_notebook
from helpers.instructor.intake.submissions import Submission
from helpers.instructor.intake.written_answers import sort_texts
from helpers.instructor.marking.edits import find_score, stray_id
from helpers.instructor.marking.folder import MarksFolder
from helpers.instructor.marking.gradebook import Gradebook, Score
from helpers.instructor.marking.outline import Item, Kind, Outline
from helpers.instructor.marking.records import kept_notebook
from helpers.instructor.reports.pages import render

CARDS_A_PAGE = 25
COMMENTS_OFFERED = 30


def card_state(book: Gradebook, file: str, question: str) -> dict[str, Any] | None:
    """What is on disk for a card, or None if its file no longer counts."""
    try:
        _, score = find_score(book, file, question)
    except ValueError:
        return None
    return {"points": score.given, "comment": score.comment, "doubt": score.doubt, "open": score.is_open}


def progress(book: Gradebook, lesson: str, question: str) -> dict[str, Any]:
    """How far an item is marked, and the comments that it has had, the most frequent first."""
    outline, item = _find_item(book, lesson, question)
    scores = [score for _, score in book.to_mark(outline, item)]
    comments = Counter(score.comment.strip() for score in scores if score.comment.strip())
    if item.kind is Kind.QUESTION:
        count = f"{sum(not score.is_open for score in scores)} of {len(scores)} marked"
    else:
        count = f"{sum(score.points == item.points for score in scores)} of {len(scores)} right"
    return {"count": count, "comments": [text for text, _ in comments.most_common(COMMENTS_OFFERED)]}


def lesson_total(book: Gradebook, file: str) -> dict[str, str]:
    rows = [row for row in book.rows_with(file) if row.total is not None]
    return {"count": f"Total: {rows[0].total:g} of {rows[0].lesson.most()}" if rows else "No total yet"}


class Screens:
    """With ``hidden``, no page shows a student's name or a file's, and cards are not in order of name."""

    def __init__(self, folder: MarksFolder, token: str, hidden: bool) -> None:
        self.out, self.book, self.token, self.hidden = folder.out, folder.read(), token, hidden

    def show(self, screen: str, *parts: str, page: str = "") -> str:
        values: dict[str, Any] = {}
        if screen == "item":
            values = self._item(*parts, page=page)
        elif screen == "student":
            values = {"rows": self.book.rows_with(self._file(*parts).id)}
        elif screen == "notebook":
            values = self._notebook(*parts)
        return render(f"{screen or 'overview'}.html", self.out, view=self, book=self.book, **values)

    def link(self, *parts: str, **query: object) -> str:
        names = {"names": "hidden"} if self.hidden else {}
        return f"/{'/'.join(parts)}?{urlencode({**query, **names, 'token': self.token})}"

    def who(self, students: list[Student], file: Submission) -> str:
        return f"Student {file.id[:4].upper()}" if self.hidden else ", ".join(each.name for each in students)

    def progress(self, lesson: Outline, item: Item) -> dict[str, Any]:
        return progress(self.book, lesson.name, item.id)

    def state(self, score: Score) -> dict[str, Any] | None:
        return card_state(self.book, score.file.id, score.item.id)

    def code_of(self, score: Score) -> str:
        """The cells that define a task's answer, as Markdown."""
        notebook = kept_notebook(self.out, score.file.digest)
        cells = [cell for cell in notebook.cells if cell.kind == "code"] if notebook else []
        found = [self._nameless(cell).source for cell in cells if defines(cell.source, score.item.id)]
        return "\n".join(map(fenced, found))

    def stray_texts(self, file: Submission) -> list[str]:
        notebook = kept_notebook(self.out, file.digest)
        return sort_texts(notebook, file.lesson).stray if notebook else []

    stray_id = staticmethod(stray_id)

    def _item(self, lesson: str, question: str, *, page: str) -> dict[str, Any]:
        outline, item = _find_item(self.book, lesson, question)
        cards = self.book.to_mark(outline, item)
        if self.hidden:
            cards.sort(key=lambda card: card[1].file.id)
        if item.kind is Kind.TASK:
            cards.sort(key=lambda card: bool(card[1].verdict and card[1].verdict.points))
        pages = max(1, ceil(len(cards) / CARDS_A_PAGE))
        # Go on where there is still something to do.
        first_open = next((at for at, (_, score) in enumerate(cards) if score.is_open), 0)
        number = min(max(1, int(page)), pages) if page.isdecimal() else 1 + first_open // CARDS_A_PAGE
        same_kind = [(each, other) for each in self.book.lessons for other in each.of_kind(item.kind)]
        return {
            "lesson": outline,
            "item": item,
            "cards": cards[(number - 1) * CARDS_A_PAGE : number * CARDS_A_PAGE],
            "page": number,
            "pages": pages,
            "following": next((b for a, b in pairwise(same_kind) if a == (outline, item)), None),
            "guide": self._guide(outline, item),
        }

    def _guide(self, lesson: Outline, item: Item) -> str:
        """A question with its model answer and rubric, or a task with its model answer, as Markdown."""
        folder = self.book.classlist.records.solutions_folder
        path = folder / f"{lesson.name}.ipynb"
        cells = read_notebook(path.read_bytes()).cells if path.exists() else ()
        start = f"### {item.title.partition(':')[0]}:"
        at = next((at for at, cell in enumerate(cells) if cell.source.startswith(start)), len(cells))
        answer = next((cell for cell in cells[at:] if {"written", "answer"} & {*cell.tags}), None)
        if answer is None:
            return (
                f"The model answer is not in `{folder}`. To see it here, start again with "
                "`foldwise mark DIR --solutions FOLDER`, and name the course's `solutions` folder."
            )
        rubric = next((cell.source for cell in cells[at + 2 : at + 3] if "rubric" in cell.tags), "")
        prompt = cells[at].source.partition("\n")[2]
        return f"{prompt}\n\n**Model answer**\n\n{answer._replace(output='').as_markdown}\n\n{rubric}"

    def _notebook(self, file_id: str) -> dict[str, Any]:
        file = self._file(file_id)
        notebook = kept_notebook(self.out, file.digest)
        owners = self.book.classlist.identities.owners.get(file.id)
        return {
            "file": file,
            "who": self.who(owners.students if owners else [], file),
            "notebook": notebook and replace(notebook, cells=tuple(map(self._nameless, notebook.cells))),
        }

    def _nameless(self, cell: Cell) -> Cell:
        return cell._replace(source=STUDENT.sub('student = "..."', cell.source)) if self.hidden else cell

    def _file(self, file_id: str) -> Submission:
        if file_id not in self.book.classlist.files:
            raise ValueError("This file is no longer in the marks folder.")
        return self.book.classlist.files[file_id]


def _find_item(book: Gradebook, lesson: str, question: str) -> tuple[Outline, Item]:
    for outline in book.lessons:
        if outline.name == lesson and (item := outline.item(question)):
            return outline, item
    raise ValueError(f"Nothing has been handed in for {question} of {lesson}.")
