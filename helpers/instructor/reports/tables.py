"""The three CSV files."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from helpers.instructor.marking.gradebook import Gradebook, Row, Score, total
from helpers.instructor.marking.outline import NO_LESSON, Kind
from helpers.instructor.storage import write_whole

TABLES = ("gradebook.csv", "totals.csv", "tasks.csv")
POINTS = ("auto_points", "auto_max", "manual_points", "manual_max")
# Spreadsheets in many countries start a new cell at a semicolon, whatever the quotes say.
FORMULA_START = re.compile(r"""(^|[;\t\r\n])(?=[ "]{0,99}[=+\-@＝＋－＠])""")
# As a number, such an id would lose its first or its last digits.
FRAGILE_NUMBER = re.compile(r"0\d+|\d{16,}")
Line = Sequence[str | float | None]


def write_tables(out: Path, book: Gradebook) -> None:
    for name, lines in zip(TABLES, (_lessons, _totals, _tasks), strict=True):
        write_table(out / name, lines(book))


def write_table(path: Path, lines: Iterable[Line]) -> None:
    """Write CSV for a spreadsheet: marked as UTF-8, with None empty, and text that stays text."""
    text = io.StringIO()
    csv.writer(text).writerows(map(_cell, line) for line in lines)
    write_whole(path, f"\N{BOM}{text.getvalue()}")


def sums(book: Gradebook, rows: Sequence[Row]) -> list[float | None]:
    """A student's points for tasks, for questions and in all.

    A lesson without a notebook adds nothing. A notebook that could not be graded leaves the sums unknown.
    """
    handed_in = [row for row in rows if not all(file.is_extra for file in row.work.files)]
    known = [row for row in handed_in if row.lesson is not NO_LESSON]
    # A damaged file of no known lesson may be the one that is missing.
    if not known or (len(known) < len(handed_in) and len(known) < len(book.lessons)):
        return [None] * 3
    parts = [total(row.points(kind) for row in known) for kind in (Kind.TASK, Kind.QUESTION)]
    return [*parts, total(row.total for row in known)]


def _lessons(book: Gradebook) -> Iterator[Line]:
    yield (
        "student",
        "lesson",
        *POINTS,
        "status",
        "file",
        "id",
        "adjustment",
        "total_points",
        "total_max",
        "late",
    )
    for row in book.rows:
        most = (lambda *_: None) if row.lesson is NO_LESSON else row.lesson.most
        yield (
            *(row.student.name, row.lesson.name),
            *(row.points(Kind.TASK), most(Kind.TASK), row.points(Kind.QUESTION), most(Kind.QUESTION)),
            *(row.status, "; ".join(file.file for file in row.work.shown), row.student.id),
            *(row.points(Kind.ADJUSTMENT), row.total, most(), "late" if row.is_late else ""),
        )


def _totals(book: Gradebook) -> Iterator[Line]:
    names = [lesson.name for lesson in book.lessons]
    yield "student", *POINTS, "total_points", "total_max", "missing", "review", "unmarked", "id", *names
    auto_max, manual_max = (
        sum(each.most(kind) for each in book.lessons) for kind in (Kind.TASK, Kind.QUESTION)
    )
    for student, rows in book.by_student().items():
        auto, manual, points = sums(book, rows)
        by_lesson = {row.lesson.name: row.total for row in rows if row.work.files}
        yield (
            *(student.name, auto, auto_max, manual, manual_max, points, auto_max + manual_max),
            sum(name not in by_lesson for name in names),
            sum(bool(row.reasons) for row in rows),
            sum(row.unmarked for row in rows),
            *(student.id, *map(by_lesson.get, names)),
        )


def _tasks(book: Gradebook) -> Iterator[Line]:
    yield "student", "lesson", "task", "points", "max", "outcome", "message"
    for row in book.rows:
        for score in row.scores:
            if score.item.kind is not Kind.ADJUSTMENT or score.given is not None:
                message = score.verdict.message if score.verdict and score.given is None else score.comment
                points = score.points, score.item.points
                yield row.student.name, row.lesson.name, score.item.id, *points, _outcome(score), message


def _outcome(score: Score) -> str:
    if score.given is None:
        return score.verdict.outcome if score.verdict else "unmarked"
    done = {Kind.TASK: "overruled", Kind.QUESTION: "marked", Kind.ADJUSTMENT: "adjusted"}
    return "changed" if score.has_changed else done[score.item.kind]


def _cell(value: str | float | None) -> str:
    if isinstance(value, str):
        if FRAGILE_NUMBER.fullmatch(value):
            return f"'{value}"
        return FORMULA_START.sub(r"\1'", value.replace("\0", ""))
    return "" if value is None else f"{value:g}"
