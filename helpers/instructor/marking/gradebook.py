"""Join results, marks and the roster into one row a student and lesson."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from helpers.checks import Lesson, Question, Task, Verdict
from helpers.instructor.intake.names import name_key
from helpers.instructor.intake.roster import Roster
from helpers.instructor.marking.marks import Mark
from helpers.instructor.marking.records import Entry, Records
from helpers.lessons import load_lesson

NO_LESSON = Lesson("", "Other files", ())


@dataclass(frozen=True)
class Written:
    """One student's answer to one question, and its mark if it has one."""

    entry: Entry
    question: Question
    mark: Mark | None

    @property
    def answer(self) -> str | None:
        return self.entry.answers.get(self.question.id)

    @property
    def points(self) -> float | None:
        return self.mark.points if self.mark else None

    @property
    def comment(self) -> str:
        return self.mark.comment if self.mark else ""

    @property
    def has_changed(self) -> bool:
        """Whether the points were given for other words than these."""
        if self.mark is None or self.mark.points is None or self.mark.answer is None:
            return False
        return self.mark.answer.split() != (self.answer or "").split()

    def marked(self, points: float | None, comment: str, *, reconsidered: bool = True) -> Mark:
        """A new mark. Unless the points were ``reconsidered``, it stays one for the earlier answer."""
        answer = self.mark.answer if self.mark and not reconsidered else self.answer or ""
        return Mark(self.entry.student, self.question.id, points, comment, answer, self.entry.digest)


@dataclass
class Row:
    """Points are None wherever they are not known: they never default to zero."""

    student: str
    lesson: Lesson
    files: list[str] = field(default_factory=list)
    reasons: list[str] = field(default_factory=list)
    tasks: list[tuple[Task, Verdict]] | None = None
    written: list[Written] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def status(self) -> str:
        if not self.files:
            return "missing"
        return f"review: {'; '.join(self.reasons)}" if self.reasons else "graded"

    @property
    def auto_points(self) -> float | None:
        return None if self.tasks is None else sum(verdict.points for _, verdict in self.tasks)

    @property
    def auto_max(self) -> int:
        return sum(task.points for task in self.lesson.tasks)

    @property
    def manual_points(self) -> float | None:
        return None if self.tasks is None else total(written.points for written in self.written)

    @property
    def manual_max(self) -> int:
        return sum(question.points for question in self.lesson.questions)

    @property
    def unmarked(self) -> int:
        return sum(written.points is None for written in self.written)


def total(points: Iterable[float | None]) -> float | None:
    """The sum, or None if a part of it is not known."""
    parts = list(points)
    return None if None in parts else sum(filter(None, parts))


def by_student(rows: Iterable[Row]) -> dict[str, list[Row]]:
    grouped = defaultdict(list)
    for row in rows:
        grouped[row.student].append(row)
    return dict(grouped)


def lessons_of(rows: Iterable[Row]) -> list[Lesson]:
    """The lessons that anybody handed in, in course order."""
    return [load_lesson(name) for name in sorted({row.lesson.name for row in rows} - {""})]


def gradebook(records: Records, marks: Sequence[Mark]) -> list[Row]:
    """The rows, by student and then by lesson."""
    roster = Roster(records.roster)
    finder = _MarkFinder(marks, records.entries, roster)
    spellings: dict[str, str] = {}
    groups = defaultdict(list)
    for entry in records.entries:
        listed = roster.find(entry.student, entry.account)
        name = listed.name if listed else spellings.setdefault(name_key(entry.student), entry.student)
        groups[name, entry.lesson, listed is not None].append(entry)
    rows = []
    for (name, lesson, is_listed), entries in groups.items():
        rows.append(_row(name, load_lesson(lesson) if lesson else NO_LESSON, entries, finder))
        if records.roster and not is_listed:
            rows[-1].reasons.append("the name fits nobody on the roster, or several")
    rows += _missing(records, rows)
    return sorted(rows, key=lambda row: (name_key(row.student), row.lesson.name))


class _MarkFinder:
    def __init__(self, marks: Sequence[Mark], entries: Sequence[Entry], roster: Roster) -> None:
        present = {(name_key(entry.student), question) for entry in entries for question in entry.answers}
        loose = [mark for mark in marks if mark.key not in present]
        self.roster = roster
        self.by_student = {mark.key: mark for mark in marks}
        # The gradebook, the platform and a file sent by mail may each spell a name in their own way.
        self.by_listing = {
            (listed, mark.question): mark for mark in loose if (listed := roster.find(mark.student, ""))
        }
        # A mark follows its notebook when the file is renamed to mend the student's name.
        self.by_notebook = {(mark.notebook, mark.question): mark for mark in loose}

    def written(self, entry: Entry, question: Question) -> Written:
        listed = self.roster.find(entry.student, entry.account)
        mark = (
            self.by_student.get((name_key(entry.student), question.id))
            or (self.by_listing.get((listed, question.id)) if listed else None)
            or self.by_notebook.get((entry.digest, question.id))
        )
        return Written(entry, question, mark)


def _row(student: str, lesson: Lesson, entries: list[Entry], finder: _MarkFinder) -> Row:
    row = Row(student, lesson, [entry.file for entry in entries])
    row.reasons = list(dict.fromkeys(entry.problem for entry in entries if entry.problem))
    if len(entries) > 1 and lesson is not NO_LESSON:
        each = [f"{entry.file} scores {entry.result.points}" for entry in entries if entry.result]
        scores = f" ({', '.join(each)})" if each else ""
        row.reasons.append(f"{len(entries)} files for one lesson{scores}; keep one, and grade again")
    elif result := entries[0].result:
        if result.verdicts.keys() != {task.id for task in lesson.tasks}:
            row.reasons.append("the lesson's tasks have changed since this file was graded; grade it again")
            return row
        row.tasks = [(task, result.verdicts[task.id]) for task in lesson.tasks]
        row.written = [finder.written(entries[0], question) for question in lesson.questions]
        row.notes = result.notes
        row.reasons += [f"the notebook {result.problem}"] if result.problem else []
        row.reasons += _doubts(row.written)
    return row


def _doubts(answers: Iterable[Written]) -> Iterator[str]:
    for written in answers:
        if written.has_changed:
            yield f"the answer to {written.question.id} has changed since it was marked"
        if (written.points or 0) > written.question.points:
            yield f"the mark for {written.question.id} is above its {written.question.points} points"


def _missing(records: Records, rows: Sequence[Row]) -> list[Row]:
    handed_in, lessons = {(row.student, row.lesson.name) for row in rows}, lessons_of(rows)
    return [
        Row(student.name, lesson)
        for student in records.roster
        for lesson in lessons
        # A file of no known lesson may be the one, and has its own row.
        if handed_in.isdisjoint({(student.name, lesson.name), (student.name, "")})
    ]
