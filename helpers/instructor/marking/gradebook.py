"""Join the files, the roster and the marks into one row a student and lesson."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from helpers.checks import Verdict
from helpers.instructor.intake.attempts import Attempts, weigh
from helpers.instructor.intake.identity import Identities, Student
from helpers.instructor.intake.names import sort_key
from helpers.instructor.intake.submissions import Submission
from helpers.instructor.marking.marks import Decisions, Mark, MarksFile
from helpers.instructor.marking.outline import NO_LESSON, Item, Kind, Outline
from helpers.instructor.marking.records import Records
from helpers.instructor.storage import digest


@dataclass
class Work:
    """A student's files for one lesson. ``marked`` also has those that ``--fresh`` dropped."""

    student: Student
    lesson: Outline
    files: list[Submission] = field(default_factory=list)
    marked: list[Submission] = field(default_factory=list)
    attempts: Attempts = field(default_factory=lambda: Attempts(None, [], []))
    doubts: dict[str, str] = field(default_factory=dict)
    problem: str = ""

    @cached_property
    def counted(self) -> Submission | None:
        """The file whose points count, if there is one that has a result for each task."""
        file = self.attempts.counted
        tasks = {task.id for task in self.lesson.of_kind(Kind.TASK)}
        return file if file and file.result and file.result.verdicts.keys() == tasks else None

    @property
    def shown(self) -> list[Submission]:
        """The files that count, or that are in question."""
        counted, rivals, unread = self.attempts
        return [*filter(None, [counted]), *rivals, *unread]

    @cached_property
    def reasons(self) -> list[str]:
        counted, rivals, unread = self.attempts
        reasons = list(self.doubts.values())
        if rivals:
            each = ", ".join(f"{file.file} scores {file.result and file.result.points}" for file in rivals)
            reasons.append(f"{len(rivals)} files for one lesson ({each}); choose the one that counts")
        reasons += [f"{file.file}: {file.problem}" if counted or rivals else file.problem for file in unread]
        if counted and not self.counted:
            reasons.append("the lesson's tasks have changed since this file was graded; grade it again")
        return list(dict.fromkeys(filter(None, [*reasons, self.problem])))


class Classlist:
    """Whose each file is, and which files count. This does not change when a mark is given."""

    def __init__(self, records: Records, decisions: Decisions) -> None:
        self.records, self.decisions = records, decisions
        self.files = {file.id: file for file in records.submissions}
        wanted = [file for file in records.submissions if file.id not in decisions.ignored]
        self.identities = Identities(wanted, records.roster, decisions.owners)
        self.lessons = [
            records.lessons[name]
            for name in sorted({file.lesson for file in wanted if not file.dropped} - {""})
        ]
        own: dict[tuple[Student, str], list[Submission]] = defaultdict(list)
        for file in wanted:
            for student in self.identities.owners[file.id].students:
                own[student, file.lesson].append(file)
        works = [self._work(student, lesson, files) for (student, lesson), files in own.items()]
        self.works = [work for work in works if work.files]
        self.works += self._missing()
        order = {student: sort_key(student.name) for student in self.identities.students}
        self.works.sort(key=lambda work: (order[work.student], work.lesson.name))
        self.positions: dict[str, list[int]] = defaultdict(list)
        for position, work in enumerate(self.works):
            for file in work.files:
                self.positions[file.id].append(position)

    @cached_property
    def version(self) -> str:
        """Changes when a page of the view would show other files or students."""
        return digest(
            [(work.student.key, [(file.id, file.last_run) for file in work.shown]) for work in self.works]
        )

    def _work(self, student: Student, lesson: str, marked: list[Submission]) -> Work:
        files = [file for file in marked if not file.dropped]
        one_person = bool(student.listed or student.accounts)
        attempts = weigh(files, one_person=one_person, chosen=self.decisions.chosen)
        work = Work(student, self.records.lessons.get(lesson, NO_LESSON), files, marked, attempts)
        work.doubts = {file.id: doubt for file in files if (doubt := self.identities.owners[file.id].doubt)}
        if (file := attempts.counted) and file.result and file.id not in self.decisions.accepted:
            work.problem = file.problem or (file.result.problem and f"the notebook {file.result.problem}")
        return work

    def _missing(self) -> list[Work]:
        handed_in = {(work.student, work.lesson.name) for work in self.works}
        # While files are anonymous, nobody can tell who is missing.
        anonymous = {work.lesson.name for work in self.works if work.student.is_anonymous}
        return [
            Work(student, lesson)
            for student in self.identities.students
            for lesson in self.lessons
            if student.listed and lesson.name not in anonymous and (student, lesson.name) not in handed_in
        ]


@dataclass(frozen=True)
class Score:
    """One item of one student's lesson. ``marks`` has several only if they contradict each other."""

    item: Item
    file: Submission
    marks: Sequence[Mark]

    @property
    def mark(self) -> Mark | None:
        return self.marks[-1] if self.marks else None

    @property
    def given(self) -> float | None:
        """The points that the instructor gave."""
        return self.mark.points if self.mark else None

    @property
    def comment(self) -> str:
        return self.mark.comment if self.mark else ""

    @property
    def verdict(self) -> Verdict | None:
        is_task = self.item.kind is Kind.TASK
        return self.file.result.verdicts[self.item.id] if is_task and self.file.result else None

    @property
    def points(self) -> float | None:
        if self.given is not None or self.item.kind is Kind.QUESTION:
            return self.given
        return self.verdict.points if self.verdict else 0

    @property
    def answer(self) -> str | None:
        return answer_in(self.file, self.item)

    @property
    def has_changed(self) -> bool:
        """Whether the points were given for another answer than this one."""
        return self.mark is not None and self.given is not None and not _fits(self.mark, self.file, self.item)

    @property
    def doubt(self) -> str:
        if len(self.marks) > 1:
            return f"marks.json has {len(self.marks)} different marks for {self.item.id}"
        if self.has_changed:
            what = "the code" if self.item.kind is Kind.TASK else f"the answer to {self.item.id}"
            done = f"{self.item.id} was overruled" if self.item.kind is Kind.TASK else "it was marked"
            return f"{what} has changed since {done}"
        if self.item.kind is not Kind.ADJUSTMENT and not 0 <= (self.given or 0) <= self.item.points:
            return f"the mark for {self.item.id} is not between 0 and its {self.item.points} points"
        return ""

    @property
    def is_open(self) -> bool:
        return self.points is None or bool(self.doubt)


def answer_in(file: Submission, item: Item) -> str | None:
    """What a mark for this item depends on. An adjustment depends on nothing."""
    if item.kind is Kind.QUESTION:
        return file.answers.get(item.id)
    return file.code_digest if item.kind is Kind.TASK else ""


def _fits(mark: Mark, file: Submission, item: Item) -> bool:
    answer = answer_in(file, item)
    if mark.answer is None:
        return True
    if answer is None or (item.kind is Kind.TASK and not mark.answer):
        return mark.notebook in ("", file.digest)
    return mark.answer == answer or mark.answer.split() == answer.split()


MarkIndex = dict[tuple[str, str], list[Mark]]


@dataclass
class Row:
    """Points are None wherever they are not known: they never default to zero."""

    work: Work
    index: MarkIndex

    @property
    def student(self) -> Student:
        return self.work.student

    @property
    def lesson(self) -> Outline:
        return self.work.lesson

    def score(self, item: Item) -> Score | None:
        file = self.work.counted
        if file is None:
            return None
        found = [marks for each in self.work.marked if (marks := self.index.get((each.id, item.id)))]
        if len(found) > 1:
            # A mark carries over to a new attempt. The last one that was given for this very answer wins.
            order = self.index["", item.id]
            found.sort(key=lambda marks: (_fits(marks[-1], file, item), order.index(marks[-1])))
        return Score(item, file, found[-1] if found else ())

    @cached_property
    def scores(self) -> list[Score]:
        return [score for item in self.lesson.items if (score := self.score(item))]

    def of_kind(self, kind: Kind) -> list[Score]:
        return [score for score in self.scores if score.item.kind is kind]

    def points(self, kind: Kind) -> float | None:
        return total(score.points for score in self.of_kind(kind)) if self.scores else None

    @property
    def total(self) -> float | None:
        """A deduction cannot take the lesson below 0."""
        points = total(score.points for score in self.scores) if self.scores else None
        return None if points is None else max(0, points)

    @cached_property
    def reasons(self) -> list[str]:
        return [*self.work.reasons, *filter(None, (score.doubt for score in self.scores))]

    @property
    def status(self) -> str:
        if not self.work.files:
            return "missing"
        return f"review: {'; '.join(self.reasons)}" if self.reasons else "graded"

    @property
    def unmarked(self) -> int:
        return sum(score.points is None for score in self.scores)

    @property
    def is_late(self) -> bool:
        file = self.work.counted
        return bool(file and file.sender and file.sender.late)

    @property
    def timed_out(self) -> bool:
        file = self.work.counted
        return bool(file and file.result and file.result.timeout)


class Gradebook:
    """``strays`` are the marks that belong to no row, each with the reason."""

    def __init__(self, classlist: Classlist, marks: MarksFile) -> None:
        self.classlist, self.marks, self.lessons = classlist, marks, classlist.lessons
        self.strays: list[tuple[Mark, str]] = []
        self._lessons_with = defaultdict(list)
        for lesson in classlist.records.lessons.values():
            for item in lesson.items:
                self._lessons_with[item.id].append(lesson.name)
        # The key ("", item) has all the item's marks, in the order in which they were given.
        index: MarkIndex = defaultdict(list)
        for mark in marks.marks:
            if file := self.file_of(mark):
                same = index[file.id, mark.question]
                if not same or (same[-1].points, same[-1].comment) != (mark.points, mark.comment):
                    same.append(mark)
                    index["", mark.question].append(mark)
            else:
                self.strays.append((mark, self._why_stray(mark)))
        self.rows = [Row(work, index) for work in classlist.works]

    def file_of(self, mark: Mark) -> Submission | None:
        """The file for which a mark was given. For one that was written by hand, the student's."""
        lessons = self._lessons_with.get(mark.question, ())
        if file := self.classlist.files.get(mark.submission):
            return file if file.lesson in lessons else None
        students = self.classlist.identities.find(mark.student)
        works = [self._works.get((student, lesson)) for student in students for lesson in lessons]
        return works[0].counted if len(works) == 1 and works[0] else None

    def of_lesson(self, lesson: Outline) -> list[Row]:
        return [row for row in self.rows if row.lesson is lesson]

    def rows_with(self, file_id: str) -> list[Row]:
        """A group's file is in a row of each member."""
        return [self.rows[position] for position in self.classlist.positions.get(file_id, ())]

    def by_student(self) -> dict[Student, list[Row]]:
        grouped = defaultdict(list)
        for row in self.rows:
            grouped[row.student].append(row)
        return dict(grouped)

    def to_mark(self, lesson: Outline, item: Item) -> list[tuple[list[Student], Score]]:
        """Each file's score for an item, once for a whole group."""
        found: dict[str, tuple[list[Student], Score]] = {}
        for row in self.of_lesson(lesson):
            if score := row.score(item):
                found.setdefault(score.file.id, ([], score))[0].append(row.student)
        return list(found.values())

    @cached_property
    def _works(self) -> dict[tuple[Student, str], Work]:
        return {(work.student, work.lesson.name): work for work in self.classlist.works}

    def _why_stray(self, mark: Mark) -> str:
        if mark.question not in self._lessons_with:
            return f"no lesson that was graded has a question or task {mark.question}"
        count = len(self.classlist.identities.find(mark.student))
        if count == 1:
            return "this student has no graded file for that lesson"
        return "the name fits several students" if count else "no student has this name"


def total(points: Iterable[float | None]) -> float | None:
    """The sum, or None if a part of it is not known."""
    parts = list(points)
    return None if None in parts else round(sum(filter(None, parts)), 6)
