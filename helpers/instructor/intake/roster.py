"""Read the list of a course's students, and find the name on a file in it."""

import csv
import io
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from helpers.instructor.intake.names import name_key, tidy

LARGEST_ROSTER = 5 * 2**20
WHOLE_NAME = ("student", "name", "full name", "student name")
FIRST_NAME = ("first name", "firstname", "given name")
LAST_NAME = ("last name", "lastname", "surname", "family name")
# Canvas puts this among the students when it exports a gradebook.
NOT_A_STUDENT = "Points Possible"


@dataclass(frozen=True)
class Student:
    name: str
    id: str = ""


def read_roster(path: Path) -> list[Student]:
    """The students in a CSV file that has a column of names, or one each of first and last names."""
    if path.stat().st_size > LARGEST_ROSTER:
        raise ValueError(f"{path} is larger than {LARGEST_ROSTER // 2**20} MB, which no roster is.")
    try:
        text = path.read_text(encoding="utf-8-sig")
        tables = [list(csv.reader(io.StringIO(text), delimiter=delimiter)) for delimiter in ",;\t"]
    except (UnicodeError, csv.Error):
        raise ValueError(
            f'{path} is not CSV in UTF-8. In your spreadsheet, save it as "CSV UTF-8".'
        ) from None
    headers = [(line, table) for table in tables for line, row in enumerate(table) if _name_columns(row)]
    if not headers:
        raise ValueError(
            f"{path} has no column of names. Head it `student` or `name`, "
            "or give two columns, `first name` and `last name`."
        )
    line, table = min(headers, key=lambda header: (header[0], -len(header[1][header[0]])))
    students = _students(table, line, path)
    if not students:
        raise ValueError(f"{path} lists no students under its header.")
    return _told_apart(students, path)


class Roster:
    """Finds students by their id, or by their name as a platform writes it."""

    def __init__(self, students: Sequence[Student]) -> None:
        self.by_key = {name_key(student.name): student for student in students}
        self.by_spelling = defaultdict(set)
        for student in students:
            words = name_key(student.name.removesuffix(f" ({student.id})")).split()
            orders = ["".join(words[start:] + words[:start]) for start in range(len(words))]
            for spelling in filter(None, [*orders, student.id]):
                self.by_spelling[_spelling(spelling)].add(student)

    def find(self, name: str, account: str) -> Student | None:
        """The one student who fits. ``doejane`` and ``Doe, Jane`` both fit ``Jane Doe``."""
        if exact := self.by_key.get(name_key(name)):
            return exact
        fitting = self.by_spelling.get(_spelling(name.removesuffix(f" ({account})")), set())
        if len(fitting) > 1:
            fitting = {student for student in fitting if account and student.id == account}
        return next(iter(fitting)) if len(fitting) == 1 else None


def _column(header: Sequence[str], titles: Sequence[str]) -> int | None:
    keys = [name_key(title) for title in header]
    return next((keys.index(title) for title in titles if title in keys), None)


def _name_columns(header: Sequence[str]) -> list[int]:
    first, last, whole = (_column(header, titles) for titles in (FIRST_NAME, LAST_NAME, WHOLE_NAME))
    if first is not None and last is not None:
        return [first, last]
    return [] if whole is None else [whole]


def _students(table: list[list[str]], header_line: int, path: Path) -> list[Student]:
    header, students = table[header_line], []
    columns, id_column = _name_columns(header), _column(header, ["id"])
    for line, row in enumerate(table[header_line + 1 :], start=header_line + 2):
        if any(map(str.strip, row[len(header) :])):
            raise ValueError(
                f"{path}, row {line}: more cells than the header. Quote a name that has a comma."
            )
        cells = dict(enumerate(row))
        name = tidy(" ".join(cells.get(column, "") for column in columns))
        if _letters(name) and name != NOT_A_STUDENT and row != header:
            number = "" if id_column is None else tidy(cells.get(id_column, ""))
            students.append(Student(name, number.removesuffix(".0")))
    return students


def _told_apart(students: list[Student], path: Path) -> list[Student]:
    counts = Counter(name_key(student.name) for student in students)
    named = [
        Student(f"{student.name} ({student.id})", student.id)
        if counts[name_key(student.name)] > 1 and student.id
        else student
        for student in students
    ]
    key, count = Counter(name_key(student.name) for student in named).most_common(1)[0]
    if count > 1:
        raise ValueError(
            f"{path} lists {key!r} {count} times. Remove a row, or give each an `id` of its own."
        )
    return named


def _spelling(name_or_id: str) -> str:
    # A spreadsheet drops the zeros in front of an id.
    return _letters(name_or_id).lstrip("0")


def _letters(name: str) -> str:
    """Without case, punctuation and Latin accents, which platforms drop from file names."""
    decomposed = unicodedata.normalize("NFKD", name.casefold())
    return "".join(
        c for c in decomposed if unicodedata.category(c)[0] in "LNM" and not "\u0300" <= c <= "\u036f"
    )
