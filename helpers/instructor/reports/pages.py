"""The feedback pages and the class report: plain HTML with no script, which works offline."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from helpers.checks import Lesson, Outcome, Task, Verdict
from helpers.checks.feedback import SIGNS, message_html
from helpers.instructor.marking.gradebook import Row, by_student, lessons_of
from helpers.instructor.storage import digest, write_whole

MISTAKES_SHOWN = 3
# Messages about one mistake differ in the numbers and lists that they quote.
PARTICULARS = re.compile(r"\[[^][]*\]|-?\d[\d.,]*")
WINDOWS_DEVICE = re.compile(r"con|prn|aux|nul|com\d|lpt\d", re.IGNORECASE)


class TaskSummary(NamedTuple):
    """``mistakes`` holds an example of each kind of message, and how many got one of that kind."""

    task: Task
    outcomes: dict[Outcome, int]
    mistakes: list[tuple[str, int]]


def page_name(student: str) -> str:
    """A file name that every system takes, and that no other student has."""
    safe = re.sub(r"""[<>:"/\\|?*.]""", "_", student).encode()[:150].decode(errors="ignore")
    is_plain = safe == student and not WINDOWS_DEVICE.fullmatch(student)
    return f"{safe}.html" if is_plain else f"{safe}-{digest(student)[:8]}.html"


def render(template: str, **values: object) -> str:
    """Fill a template. Every value is escaped."""
    return _TEMPLATES.get_template(template).render(**values)


def write_feedback(out: Path, student: str, rows: Sequence[Row]) -> None:
    write_whole(out / "feedback" / page_name(student), render("feedback.html", student=student, rows=rows))


def write_report(out: Path, rows: Sequence[Row]) -> None:
    sections = [_section(lesson, rows) for lesson in lessons_of(rows)]
    write_whole(
        out / "report.html", render("report.html", rows=rows, students=by_student(rows), sections=sections)
    )


def _section(lesson: Lesson, rows: Sequence[Row]) -> dict[str, object]:
    graded = [row for row in rows if row.lesson.name == lesson.name and row.tasks is not None]
    tasks = [
        _summary(task, [verdict for row in graded for each, verdict in row.tasks or [] if each.id == task.id])
        for task in lesson.tasks
    ]
    answers = [written for row in graded for written in row.written if written.points is not None]
    points = {
        question: [written.points for written in answers if written.question == question]
        for question in lesson.questions
    }
    return {"lesson": lesson, "graded": len(graded), "tasks": tasks, "points": points}


def _summary(task: Task, verdicts: Sequence[Verdict]) -> TaskSummary:
    counts = Counter(verdict.outcome for verdict in verdicts)
    kinds = defaultdict(list)
    for verdict in verdicts:
        if verdict.outcome is Outcome.NOT_YET:
            kinds[PARTICULARS.sub("", verdict.message)].append(verdict.message)
    commonest = sorted(kinds.values(), key=len, reverse=True)[:MISTAKES_SHOWN]
    outcomes = {outcome: counts[outcome] for outcome in reversed(Outcome)}
    return TaskSummary(task, outcomes, [(messages[0], len(messages)) for messages in commonest])


def _heading(lesson: Lesson) -> str:
    return f"Lesson {int(lesson.name.partition('_')[0])}: {lesson.title}" if lesson.name else lesson.title


_TEMPLATES = Environment(
    loader=PackageLoader("helpers.instructor.reports"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters |= {
    "heading": _heading,
    "message": lambda text: Markup(message_html(text)),
    "number": lambda points: "–" if points is None else f"{points:g}",
    "page": page_name,
    "sign": SIGNS.__getitem__,
    "style": lambda outcome: outcome.replace(" ", "-"),
}
