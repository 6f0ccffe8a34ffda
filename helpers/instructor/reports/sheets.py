"""The sheets in which Canvas and Moodle take grades back, and the names under which they take feedback."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from helpers.instructor.intake.names import letters, tidy
from helpers.instructor.intake.path_names import lesson_pattern
from helpers.instructor.intake.platforms import CANVAS, MOODLE, Platform
from helpers.instructor.intake.roster import NOT_A_STUDENT, PARTICIPANT, is_worksheet
from helpers.instructor.intake.spreadsheets import Spreadsheet, cell, read_spreadsheet
from helpers.instructor.intake.submissions import Submission
from helpers.instructor.marking.outline import Outline

NUMBER = re.compile(r"\d+(?:[.,]\d+)?")
ASSIGNMENT = re.compile(r"(.*) \(\d+\)", re.DOTALL)
OTHER_LESSON = re.compile(r"lesson[ _-]?(\d+)", re.IGNORECASE)


class Line(NamedTuple):
    """One student's row. ``name`` is empty if the sheet hides it."""

    cells: list[str]
    account: str
    name: str

    @property
    def title(self) -> str:
        return self.name or tidy(self.cells[0])


@dataclass
class GradeSheet:
    """``feedback_name`` gets a line and the student's files, and is None if the platform would skip it."""

    platform: Platform
    table: Spreadsheet
    lines: list[Line]
    column: int
    maximum: str
    feedback_name: Callable[[Line, Sequence[Submission]], str | None]
    takes_extra_points: bool = False
    groups_share_feedback: bool = False


def read_sheet(path: Path, lesson: Outline, column: str | None) -> GradeSheet:
    table = read_spreadsheet(path, lambda row, below: _is_canvas(row) or is_worksheet(row, below))
    if table.header_at is None:
        raise ValueError(
            f"{path} is neither a Canvas gradebook (Grades > Export) nor a Moodle grading worksheet "
            "(the assignment's Download grading worksheet). For other platforms, use totals.csv."
        )
    sheet = (_canvas if _is_canvas(table.header) else _moodle)(table, lesson, column)
    if not NUMBER.fullmatch(sheet.maximum) or not as_number(sheet.maximum):
        raise ValueError(
            f"{path} gives {table.header[sheet.column]!r} the maximum {sheet.maximum!r}. "
            f"In {sheet.platform.name}, set the assignment to points above 0, and download the sheet again."
        )
    return sheet


def as_number(text: str) -> float:
    return float(text.replace(",", "."))


def _is_canvas(header: Sequence[str]) -> bool:
    titles = [title.strip() for title in header]
    return titles[:2] == ["Student", "ID"] or titles[:3] == ["LastName", "FirstName", "ID"]


def _canvas(table: Spreadsheet, lesson: Outline, wanted: str | None) -> GradeSheet:
    rows, id_at = [row for _, row in table.body()], [title.strip() for title in table.header].index("ID")
    maxima = next((row for row in rows if "Points Possible" in row[0]), None)
    if maxima is None:
        raise ValueError("the gradebook has no row `Points Possible`. Give it as Canvas exported it.")
    column = _assignment_column(table.header, lesson, wanted)
    lines = [Line(row, cell(row, id_at), tidy(", ".join(row[:id_at]))) for row in rows if cell(row, id_at)]
    lines = [line for line in lines if line.title not in NOT_A_STUDENT]
    return GradeSheet(
        CANVAS,
        table,
        lines,
        column,
        cell(maxima, column),
        _canvas_feedback,
        takes_extra_points=True,
        groups_share_feedback=True,
    )


def _assignment_column(header: Sequence[str], lesson: Outline, wanted: str | None) -> int:
    titles = {at: found[1] for at, text in enumerate(header) if (found := ASSIGNMENT.fullmatch(text.strip()))}
    if wanted:
        fitting = [at for at in titles if letters(wanted) in (letters(titles[at]), letters(header[at]))]
    else:
        named = re.compile(rf"{lesson_pattern(lesson.name)}|{re.escape(lesson.title)}", re.IGNORECASE)
        numbers = {at: {int(number) for number in OTHER_LESSON.findall(titles[at])} for at in titles}
        possible = [at for at in titles if numbers[at] <= {lesson.number}]
        fitting = [at for at in possible if numbers[at] or named.search(titles[at]) or len(titles) == 1]
    if len(fitting) != 1:
        asked = f"is called {wanted!r}" if wanted else f"is plainly lesson {lesson.number}"
        choices = ", ".join(repr(header[at]) for at in titles) or "none; make the assignment in Canvas first"
        raise ValueError(f"no single column {asked}. Name it with --column. The assignments are: {choices}.")
    return fitting[0]


def _canvas_feedback(line: Line, files: Sequence[Submission]) -> str | None:
    """Canvas reads the first two numbers as the user, and a file of their present attempt."""
    senders = [file.sender for file in files if file.sender and file.sender.platform == CANVAS.name]
    attachment = max((sender.attempt or 0 for sender in senders), default=0)
    name = re.sub(r"\d", "", letters(line.title)) or "student"
    return f"{name}_{line.account}_{attachment}_feedback.html" if attachment else None


def _moodle(table: Spreadsheet, _: Outline, wanted: str | None) -> GradeSheet:
    rows, header = [row for _, row in table.body()], [title.strip() for title in table.header]
    if (wanted or "Grade") in header:
        column = header.index(wanted or "Grade")
    else:
        # The headers are translated. The maximum follows the grade, and is one number in all rows.
        same = [at for at in range(2, len(header)) if len({cell(row, at) for row in rows}) == 1]
        maxima = [at for at in same if NUMBER.fullmatch(cell(rows[0], at))]
        maxima = [at for at in maxima if all(NUMBER.fullmatch(cell(row, at - 1) or "0") for row in rows)]
        if wanted or not maxima:
            raise ValueError(
                f"name the column of grades with --column. The columns are: {', '.join(header)}."
            )
        column = maxima[-1] - 1
    # With hidden names, only the identifier, the status and perhaps the group stand before the grade.
    has_names = "Full name" in header if "Grade" in header else column > 3
    lines = [
        Line(row, participant[1], tidy(cell(row, 1)) if has_names else "")
        for row in rows
        if (participant := PARTICIPANT.fullmatch(cell(row, 0)))
    ]
    return GradeSheet(MOODLE, table, lines, column, cell(rows[0], column + 1), _moodle_feedback)


def _moodle_feedback(line: Line, _: Sequence[Submission]) -> str:
    """Moodle splits the name at underscores, and skips a name that starts with a dot or a tilde."""
    name = tidy(re.sub(r"[\W_]", " ", line.title)) or "Participant"
    return f"{name}_{line.account}_assignsubmission_file/feedback.html"
