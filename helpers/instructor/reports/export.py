"""``foldwise export``: one lesson's points and feedback, in the form that the platform takes back."""

import io
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from helpers.instructor.intake.names import id_key, may_be_one, tidy
from helpers.instructor.intake.spreadsheets import cell
from helpers.instructor.marking.folder import MarksFolder
from helpers.instructor.marking.gradebook import Gradebook, Row
from helpers.instructor.marking.outline import Outline
from helpers.instructor.reports.pages import feedback_page
from helpers.instructor.reports.sheets import NUMBER, GradeSheet, Line, as_number, read_sheet
from helpers.instructor.storage import write_whole

GRADES, FEEDBACK = "grades.csv", "feedback.zip"
EXCUSED = "EX"


@dataclass
class Exported:
    """``left`` has the reason for each student whose cell was not filled in."""

    out: Path
    heading: str
    filled: int = 0
    pages: int = 0
    left: list[tuple[str, str]] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        lines = [f"{self.heading} Grades filled in: {self.filled}. Feedback pages: {self.pages}."]
        lines += [f"  {remark}" for remark in self.remarks]
        lines += [f"Left as the sheet had them: {len(self.left)}."] * bool(self.left)
        lines += [f"  {name}: {tidy(reason, 300)}" for name, reason in self.left]
        upload = f"Upload {self.out / GRADES} and {self.out / FEEDBACK}."
        return "\n".join([*lines, upload if self.filled else "No points are final, so upload nothing yet."])


def export(marks: Path, lesson: str, sheet: Path, out: Path, column: str | None = None) -> Exported:
    """Write ``out/grades.csv`` and ``out/feedback.zip``. Only points that are final are filled in."""
    if (out / GRADES).resolve() == sheet.resolve():
        raise ValueError(f"{sheet} would be overwritten. Give another folder as --out.")
    book = MarksFolder(marks).read()
    outline = _lesson(book, lesson)
    grades = read_sheet(sheet, outline, column)
    rows = [row for row in book.of_lesson(outline) if row.work.files]
    pairs = _pair(grades, rows)
    if not pairs:
        raise ValueError(_why_nobody_fits(sheet, grades, rows))
    title = tidy(grades.table.header[grades.column])
    done = Exported(
        out, f"{outline.heading} goes into {title!r}, scaled from {outline.most()} to {grades.maximum}."
    )
    done.remarks += [
        f"A mark in marks.json counts for nobody: {mark.student}, {mark.question}" for mark, _ in book.strays
    ]
    titles = Counter(line.title for line in grades.lines)
    final = []
    for at, line in enumerate(grades.lines):
        if reason := _why_not_final(pairs.get(at), cell(line.cells, grades.column)):
            done.left.append((line.title + f" ({line.account})" * (titles[line.title] > 1), reason))
        else:
            done.remarks += _fill(grades, line, pairs[at])
            final.append((line, pairs[at]))
    paired = {row.student for row in pairs.values()}
    done.left += [(row.student.name, _why_no_line(row)) for row in rows if row.student not in paired]
    done.remarks += [
        f"{line.title} has no file in the platform. Send the feedback yourself."
        for line, row in final
        if not grades.feedback_name(line, row.work.files)
    ]
    pages = _feedback_pages(marks, grades, final)
    done.filled, done.pages = len(final), len(pages)
    write_whole(out / FEEDBACK, _zipped(pages))
    write_whole(out / GRADES, grades.table.as_csv())
    return done


def _feedback_pages(marks: Path, sheet: GradeSheet, final: Sequence[tuple[Line, Row]]) -> dict[str, str]:
    """The pages by their names in the zip."""
    pages = {}
    for line, row in final:
        name, file = sheet.feedback_name(line, row.work.files), row.work.counted
        if not (name and file):
            continue
        if not (file.members and file.sender and sheet.groups_share_feedback):
            pages[name] = feedback_page(marks, line.title, [row], None)
        elif file.sender.account == line.account:
            pages[name] = feedback_page(marks, file.sender.name, [row], None)
    return pages


def _lesson(book: Gradebook, wanted: str) -> Outline:
    for lesson in book.lessons:
        if wanted.removesuffix(".ipynb") == lesson.name or (
            wanted.isdecimal() and int(wanted) == lesson.number
        ):
            return lesson
    graded = ", ".join(f"{lesson.number:02}" for lesson in book.lessons) or "none"
    raise ValueError(f"lesson {wanted} has not been graded into this folder. These have: {graded}.")


def _pair(sheet: GradeSheet, rows: Sequence[Row]) -> dict[int, Row]:
    """The row for each line, by the line's position. A pair is made only if it is the only one possible."""
    by_account = {id_key(line.account): at for at, line in enumerate(sheet.lines)}
    if len(by_account) < len(sheet.lines):
        raise ValueError("the sheet has a student twice. Give it as the platform exported it.")
    # The roster's ids are the sheet's only if the names beside them mostly agree.
    agreeing = [
        _has_name(row, sheet.lines[by_account[value]])
        for row in rows
        for value in row.student.ids_on(sheet.platform) & by_account.keys()
    ]
    possible = []
    for row in rows:
        own = _accounts(sheet, row)
        if not own and 2 * sum(agreeing) > len(agreeing):
            own = row.student.ids_on(sheet.platform)
        found = [by_account[account] for account in own if account in by_account]
        if sheet.platform.per_assignment and not row.student.is_anonymous:
            # Another assignment's worksheet may have the same numbers, for other people.
            found = [at for at in found if not sheet.lines[at].name or _has_name(row, sheet.lines[at])]
        if not own and not row.student.is_anonymous:
            found = [at for at, line in enumerate(sheet.lines) if _has_name(row, line)]
            found = [at for at in found if row.student.id in filter(None, sheet.lines[at].cells)] or found
        if len(found) == 1:
            possible.append((found[0], row))
    counts = Counter(at for at, _ in possible)
    return {at: row for at, row in possible if counts[at] == 1}


def _accounts(sheet: GradeSheet, row: Row) -> set[str]:
    """The student's number on the sheet's platform, from their files or from a worksheet as roster."""
    scope, listed = sheet.platform.scope(row.lesson.name), row.student.listed
    tied = listed.participants.get(scope, "") if listed else ""
    return {id_key(row.student.accounts.get(scope, tied))} - {""}


def _has_name(row: Row, line: Line) -> bool:
    senders = [file.sender.name for file in row.work.files if file.sender and not file.members]
    return any(may_be_one(line.name, name) for name in [row.student.plain_name, *senders])


def _why_nobody_fits(path: Path, sheet: GradeSheet, rows: Sequence[Row]) -> str:
    start = f"no student in {path} has handed in this lesson."
    if any(row.student.is_anonymous for row in rows) and not sheet.platform.per_assignment:
        return (
            f"{start} The files are anonymous: post the grades to reveal the names, and grade a new download."
        )
    return (
        f"{start} Is it this assignment's sheet? For group work, grade again with a --roster that has groups."
    )


def _why_no_line(row: Row) -> str:
    return f"no single row of the sheet is theirs ({', '.join(file.file for file in row.work.shown)})"


def _why_not_final(row: Row | None, present: str) -> str:
    if present.upper() == EXCUSED:
        return "excused"
    if row is None:
        return "no file is known to be theirs"
    if row.reasons:
        return row.status
    return f"written answers to mark: {row.unmarked}" if row.total is None else ""


def _fill(sheet: GradeSheet, line: Line, row: Row) -> list[str]:
    """Write the points into the line, and return what the instructor should know about that."""
    assert row.total is not None
    remarks, maximum, present = [], as_number(sheet.maximum), cell(line.cells, sheet.column)
    points = round(row.total * maximum / row.lesson.most(), 2)
    if points > maximum and not sheet.takes_extra_points:
        remarks.append(
            f"{line.title} has {points:g}, and gets the maximum, since {sheet.platform.name} takes no more."
        )
        points = maximum
    uses_comma = "," in sheet.maximum or ("." not in sheet.maximum and sheet.table.delimiter == ";")
    text = f"{points:.2f}".replace(".", "," if uses_comma else ".")
    if present and not (NUMBER.fullmatch(present) and as_number(present) == points):
        remarks.append(f"{line.title} had {tidy(present)}, and now has {text}.")
    line.cells.extend([""] * (sheet.column + 1 - len(line.cells)))
    line.cells[sheet.column] = text
    return remarks


def _zipped(pages: dict[str, str]) -> bytes:
    content = io.BytesIO()
    with ZipFile(content, "w", ZIP_DEFLATED) as archive:
        for name, page in pages.items():
            archive.writestr(name, page.encode(errors="replace"))
    return content.getvalue()
