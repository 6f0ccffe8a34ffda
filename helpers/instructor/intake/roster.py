"""Read the list of a course's students: the instructor's own, or a platform's export."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from helpers.instructor.intake.names import id_key, letters, may_be_one, name_key, tidy
from helpers.instructor.intake.platforms import MOODLE
from helpers.instructor.intake.spreadsheets import Spreadsheet, cell, read_spreadsheet
from helpers.instructor.intake.submissions import Submission

WHOLE_NAME = ("student", "name", "full name", "student name")
FIRST_NAME = ("first name", "firstname", "given name", "name")
LAST_NAME = ("last name", "lastname", "surname", "family name")
GROUP = ("group", "group name", "groups", "team")
# The first of these that a student has is their id in the gradebook.
ID_COLUMNS = (
    *("id", "canvas id", "canvas user id", "username", "user name", "id number", "student id"),
    *("student number", "orgdefinedid", "sis user id", "sis login id", "email address", "email"),
)
# Canvas puts these among the students when it exports a gradebook.
NOT_A_STUDENT = ("Points Possible", "Student, Test", "Test Student")
# The first column of Moodle's grading worksheet, in any language: "Participant 501".
PARTICIPANT = re.compile(r"\D+?(\d+)")
WORKSHEET_COLUMNS = 6


@dataclass
class Listed:
    """One student of the roster.

    ``ids`` are by column. ``participant`` is the number on a Moodle worksheet, which holds for one
    assignment only. ``participants`` has those numbers by their scope, once their lessons are known.
    """

    name: str
    ids: dict[str, str] = field(default_factory=dict)
    group: str = ""
    participant: str = ""
    participants: dict[str, str] = field(default_factory=dict)

    @property
    def id(self) -> str:
        return next(iter(self.ids.values()), "")

    @property
    def key(self) -> str:
        return f"id {id_key(self.id)}" if self.id else f"name {name_key(self.name)}"


def read_roster(path: Path) -> list[Listed]:
    """The students in a CSV or .xlsx file that has a column of names, or one each of first and last names."""
    sheet = read_spreadsheet(path, lambda row, below: bool(_name_columns(_titles(row, below))))
    if sheet.header_at is None:
        raise ValueError(
            f"{path} has no column of names. Head it `student` or `name`, "
            "or give two columns, `first name` and `last name`."
        )
    students = list(_students(sheet, path))
    if not students:
        raise ValueError(f"{path} lists no students under its header.")
    key, count = Counter(student.key for student in students).most_common(1)[0]
    if count > 1:
        raise ValueError(f"{path} has the {key} {count} times. Remove a row, or give each its own `id`.")
    return students


def is_worksheet(header: Sequence[str], below: Sequence[str]) -> bool:
    """Whether these two rows start Moodle's grading worksheet, whose headers may be in any language."""
    wide = len(header) >= WORKSHEET_COLUMNS and all(map(str.strip, header[:WORKSHEET_COLUMNS]))
    is_header = (wide and not PARTICIPANT.fullmatch(cell(header, 0))) or cell(header, 0) == "Identifier"
    return is_header and bool(PARTICIPANT.fullmatch(cell(below, 0)))


def tie_participants(
    roster: Sequence[Listed], earlier: Sequence[Listed], files: Sequence[Submission]
) -> None:
    """Tie a worksheet's numbers to the lessons of the download that they fit, and keep the earlier ties."""
    ties = {student.key: student.participants for student in earlier}
    by_number = {student.participant: student for student in roster}
    votes: Counter[str] = Counter()
    for file in files:
        if file.sender and file.sender.platform == MOODLE.name and file.sender.account in by_number:
            # A name of one word is Moodle's "Participant", which fits anybody.
            name, listed = file.sender.name, by_number[file.sender.account]
            votes[file.lesson] += 1 if " " not in name or may_be_one(name, listed.name) else -1
    for student in roster:
        new = {MOODLE.scope(lesson): student.participant for lesson in +votes if student.participant}
        student.participants = ties.get(student.key, {}) | new


def _titles(header: Sequence[str], below: Sequence[str]) -> list[str]:
    titles = [name_key(title) for title in header]
    emails = [at for at, text in enumerate(below[: len(titles)]) if "@" in text]
    if not _name_columns(titles) and is_worksheet(header, below) and emails:
        # Moodle translates the headers, but keeps their order.
        titles[:2], titles[emails[0]] = ["identifier", "full name"], "email"
    return titles


def _column(titles: Sequence[str], wanted: Sequence[str]) -> int | None:
    return next((titles.index(title) for title in wanted if title in titles), None)


def _name_columns(titles: Sequence[str]) -> list[int]:
    first, last, whole = (_column(titles, wanted) for wanted in (FIRST_NAME, LAST_NAME, WHOLE_NAME))
    if first is not None and last is not None:
        return [first, last]
    if first is not None and whole is not None and first != whole and titles[whole] == "name":
        return [first, whole]
    return [] if whole is None else [whole]


def _students(sheet: Spreadsheet, path: Path) -> Iterable[Listed]:
    body = sheet.body()
    titles = _titles(sheet.header, body[0][1] if body else [])
    id_columns = {title: titles.index(title) for title in ID_COLUMNS if title in titles}
    for number, row in body:
        if any(map(str.strip, row[len(titles) :])):
            raise ValueError(f"{path}, row {number}: more cells than the header. Quote a name with a comma.")
        name = " ".join(cell(row, column) for column in _name_columns(titles))
        if any("\n" in text for text in [name, *(cell(row, at) for at in id_columns.values())]):
            raise ValueError(f'{path}, row {number}: a name or id has several lines. Look for a stray ".')
        if not letters(name) or tidy(name) in NOT_A_STUDENT:
            continue
        # Brightspace puts # before an id, and a spreadsheet may put .0 after one.
        ids = {title: tidy(cell(row, at)).lstrip("#'").removesuffix(".0") for title, at in id_columns.items()}
        participant = PARTICIPANT.fullmatch(cell(row, _column(titles, ["identifier"])))
        ids = {title: value for title, value in ids.items() if letters(value)}
        group = tidy(cell(row, _column(titles, GROUP)))
        yield Listed(tidy(name), ids, group, participant[1] if participant else "")
