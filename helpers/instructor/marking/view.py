"""The marking view: one question at a time, across students, beside its model answer and rubric."""

from collections.abc import Callable
from dataclasses import replace
from html import escape
from pathlib import Path

import ipywidgets as widgets

from helpers.checks import Lesson, Question
from helpers.instructor.intake.notebooks import read_notebook
from helpers.instructor.marking.folder import current_rows, save_mark, solutions_folder
from helpers.instructor.marking.gradebook import Written, lessons_of
from helpers.instructor.marking.marks import Mark
from helpers.instructor.marking.records import Records
from helpers.instructor.reports.pages import render

STUDENTS_A_PAGE = 10
UNMARKED = "unmarked"
# JupyterLab shows the chosen button in a grey that is hard to tell from the others'.
STYLE = "<style>.foldwise-marking .mod-active:not(:first-child) {background: #0072b2; color: white}</style>"

GUIDE_LAYOUT = {"flex": "2 1 0", "min_width": "0", "margin": "0 16px 0 0"}


class Card(widgets.VBox):
    """One student's answer, with its points and comment."""

    def __init__(self, student: str, written: Written, save: Callable[[Mark, str], None]) -> None:
        self.student, self.written, self.save = student, written, save
        halves = [half / 2 for half in range(2 * written.question.points + 1)]
        steps = sorted({*halves, written.points or 0})
        self.answer = widgets.HTML()
        self.points = widgets.ToggleButtons(
            options=[(UNMARKED, UNMARKED), *((f"{step:g}", step) for step in steps)],
            value=UNMARKED if written.points is None else written.points,
            style={"button_width": "auto"},
        )
        self.comment = widgets.Textarea(
            written.comment, placeholder="Comment for the student", rows=2, layout={"width": "98%"}
        )
        self.keep = widgets.Button(description="Keep these points")
        self.points.observe(lambda _: self._store(reconsidered=True), names="value")
        self.keep.on_click(lambda _: self._store(reconsidered=True))
        self.comment.observe(lambda _: self._store(reconsidered=False), names="value")
        layout = {"border_top": "1px solid #8886", "padding": "8px 0", "flex": "0 0 auto"}
        super().__init__([self.answer, self.points, self.keep, self.comment], layout=layout)
        self._show()

    def _store(self, *, reconsidered: bool) -> None:
        points = None if self.points.value == UNMARKED else self.points.value
        mark = self.written.marked(points, self.comment.value, reconsidered=reconsidered)
        self.written = replace(self.written, mark=mark)
        self.save(mark, self.student)
        self._show()

    def _show(self) -> None:
        self.answer.value = render("answer.html", student=self.student, written=self.written)
        self.keep.layout.display = None if self.written.has_changed else "none"


class MarkingView(widgets.VBox):
    """Marks the written answers in the folder ``out``, which `foldwise grade` has filled."""

    def __init__(self, out: str | Path = ".") -> None:
        self.out = Path(out).resolve()
        self.lessons = {
            question: lesson for lesson in lessons_of(current_rows(self.out)) for question in lesson.questions
        }
        if not self.lessons:
            super().__init__([widgets.HTML("The lessons that were handed in have no written questions.")])
            return
        titles = [(f"{question.id}: {question.title}", question) for question in self.lessons]
        self.question = widgets.Dropdown(options=titles, description="Question", layout={"width": "32em"})
        self.page = widgets.Dropdown(description="Students", layout={"width": "14em"})
        self.status = widgets.HTML()
        self.guide = widgets.Output(layout=GUIDE_LAYOUT)
        self.cards = widgets.VBox(layout={"flex": "3 1 0", "min_width": "0", "max_height": "70vh"})
        self.question.observe(lambda _: self._show_question(), names="value")
        self.page.observe(lambda _: self._show_page(), names="value")
        controls = widgets.HBox([self.question, self.page], layout={"flex_flow": "row wrap"})
        super().__init__([widgets.HTML(STYLE), controls, self.status, widgets.HBox([self.guide, self.cards])])
        self.add_class("foldwise-marking")
        self._show_question()

    def _answers(self) -> list[tuple[str, Written]]:
        return [
            (row.student, written)
            for row in current_rows(self.out)
            for written in row.written
            if written.question == self.question.value
        ]

    def _show_question(self) -> None:
        question, answers = self.question.value, self._answers()
        text = _guide(solutions_folder(Records.load(self.out)), self.lessons[question], question)
        self.guide.outputs = (
            {"output_type": "display_data", "data": {"text/markdown": text}, "metadata": {}},
        )
        starts = range(0, len(answers), STUDENTS_A_PAGE)
        self.page.options = [(f"{at + 1} to {min(at + STUDENTS_A_PAGE, len(answers))}", at) for at in starts]
        # Go on where there is still something to do.
        first_open = next((at for at, (_, written) in enumerate(answers) if _is_open(written)), 0)
        self.page.index = first_open // STUDENTS_A_PAGE if answers else None
        self._show_page()

    def _show_page(self) -> None:
        answers, start, earlier = self._answers(), self.page.value or 0, self.cards.children
        self.cards.children = [
            Card(*answer, self._save) for answer in answers[start : start + STUDENTS_A_PAGE]
        ]
        for card in earlier:
            for widget in (*card.children, card):
                widget.close()
        self.status.value = _progress(answers)

    def _save(self, mark: Mark, student: str) -> None:
        try:
            save_mark(self.out, mark, student)
        except (OSError, ValueError) as problem:
            # An error in a widget's callback would only reach a log that nobody reads.
            self.status.value = f"<b>△ Saving did not finish:</b> {escape(str(problem))} Then mark it again."
        else:
            self.status.value = f"{_progress(self._answers())} Saved."


def _is_open(written: Written) -> bool:
    return written.points is None or written.has_changed


def _progress(answers: list[tuple[str, Written]]) -> str:
    return f"<b>{sum(not _is_open(written) for _, written in answers)} of {len(answers)} marked.</b>"


def _guide(solutions: Path, lesson: Lesson, question: Question) -> str:
    """The question, its model answer and its rubric, as Markdown."""
    path = solutions / f"{lesson.name}.ipynb"
    cells = read_notebook(path.read_bytes()).cells if path.exists() else ()
    for prompt, answer, rubric in zip(cells, cells[1:], cells[2:], strict=False):
        if prompt.source.startswith(question.heading) and "rubric" in rubric.tags:
            return f"{prompt.source}\n\n**Model answer.** {answer.source}\n\n{rubric.source}"
    return (
        f"{question.heading}\n\nThe model answer and the rubric are not in `{solutions}`. To see them here, "
        "start again with `foldwise mark DIR --solutions FOLDER`, naming the course's `solutions` folder."
    )
