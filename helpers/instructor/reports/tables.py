"""The three CSV files."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from helpers.instructor.marking.gradebook import NO_LESSON, Row, by_student, lessons_of, total
from helpers.instructor.storage import write_table

POINTS = ("auto_points", "auto_max", "manual_points", "manual_max")
TABLES = {
    "gradebook.csv": ("student", "lesson", *POINTS, "status", "file"),
    "totals.csv": ("student", *POINTS, "total_points", "total_max", "missing", "review", "unmarked"),
    "tasks.csv": ("student", "lesson", "task", "points", "max", "outcome", "message"),
}
Lines = Iterator[tuple[str | float | None, ...]]


def write_tables(out: Path, rows: Sequence[Row]) -> None:
    for (name, columns), lines in zip(TABLES.items(), (_lessons, _totals, _tasks), strict=True):
        write_table(out / name, columns, lines(rows))


def _lessons(rows: Sequence[Row]) -> Lines:
    for row in rows:
        points = [None if row.lesson is NO_LESSON else getattr(row, column) for column in POINTS]
        yield row.student, row.lesson.name, *points, row.status, "; ".join(row.files)


def _totals(rows: Sequence[Row]) -> Lines:
    """A lesson that was not handed in adds nothing. One that could not be graded leaves the sum empty."""
    blanks = [Row("", lesson) for lesson in lessons_of(rows)]
    auto_max, manual_max = sum(row.auto_max for row in blanks), sum(row.manual_max for row in blanks)
    for student, own in by_student(rows).items():
        handed_in = [row for row in own if row.files and row.lesson is not NO_LESSON]
        missing = len(blanks) - len(handed_in)
        unknown = not handed_in or (missing and any(row.lesson is NO_LESSON for row in own))
        auto = None if unknown else total(row.auto_points for row in handed_in)
        manual = None if unknown else total(row.manual_points for row in handed_in)
        points = auto, auto_max, manual, manual_max, total([auto, manual]), auto_max + manual_max
        yield (
            student,
            *points,
            missing,
            sum(bool(row.reasons) for row in own),
            sum(row.unmarked for row in own),
        )


def _tasks(rows: Sequence[Row]) -> Lines:
    for row in rows:
        whose = row.student, row.lesson.name
        for task, verdict in row.tasks or []:
            yield *whose, task.id, verdict.points, task.points, verdict.outcome, verdict.message
        for written in row.written:
            outcome = "unmarked" if written.points is None else "changed" if written.has_changed else "marked"
            yield (
                *whose,
                written.question.id,
                written.points,
                written.question.points,
                outcome,
                written.comment,
            )
