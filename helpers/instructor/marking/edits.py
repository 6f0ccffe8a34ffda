"""What the instructor can do in the view. Each edit turns the present gradebook into a new marks file."""

from dataclasses import replace
from typing import Any

from helpers.instructor.intake.identity import SEPARATE, file_claim
from helpers.instructor.intake.submissions import Submission
from helpers.instructor.marking.gradebook import Gradebook, Row, Score, answer_in
from helpers.instructor.marking.marks import Mark, MarksFile
from helpers.instructor.marking.outline import Kind
from helpers.instructor.storage import digest

LONGEST_COMMENT = 20_000


class Conflict(ValueError):
    """Somebody else has changed the same part of the same mark."""


def find_score(book: Gradebook, file_id: str, question: str) -> tuple[Row, Score]:
    for row in sorted(book.rows_with(file_id), key=lambda row: row.work.counted is not _file(book, file_id)):
        if (item := row.lesson.item(question)) and (score := row.score(item)):
            return row, score
    raise ValueError("This file no longer counts. Reload the page, and look at the rows to review.")


def give_mark(
    book: Gradebook, file_id: str, question: str, changes: dict[str, Any], seen: dict[str, Any] | None = None
) -> MarksFile:
    """Change a mark's ``points``, its ``comment`` or both. ``seen`` is what the marker saw before."""
    row, score = find_score(book, file_id, question)
    file, item = _file(book, file_id), score.item
    present = {"points": score.given, "comment": score.comment}
    if not changes.keys() <= present.keys():
        raise ValueError("A mark has only points and a comment.")
    if seen and any(present[part] not in (seen.get(part), new) for part, new in changes.items()):
        raise Conflict("Somebody else has changed this mark.")
    # A comment alone leaves the points with the answer for which they were given.
    earlier = score.mark if score.mark and "points" not in changes and score.given is not None else None
    marked = (earlier.answer, earlier.notebook) if earlier else (answer_in(file, item) or "", file.digest)
    try:
        points, comment = changes.get("points", score.given), changes.get("comment", score.comment)
        mark = Mark(row.student.name, question, points, comment, *marked, file_id)
    except TypeError as problem:
        raise ValueError(f"This is not a mark: {problem}.") from None
    if len(mark.comment) > LONGEST_COMMENT:
        raise ValueError(f"A comment may have {LONGEST_COMMENT:,} characters at most.")
    if (
        "points" in changes
        and item.kind is not Kind.ADJUSTMENT
        and not 0 <= (mark.points or 0) <= item.points
    ):
        raise ValueError(f"Give from 0 to {item.points} points.")
    if item.kind is not Kind.QUESTION and mark.points is not None and not mark.comment.strip():
        raise ValueError("Give a reason. The student will see it.")
    kept = [old for old in book.marks.marks if old.question != question or book.file_of(old) is not file]
    return replace(book.marks, marks=[*kept, mark])


def settle_owner(book: Gradebook, file_id: str, student: str, *, all_such_files: bool) -> MarksFile:
    """Give a file to the student with this key, or make its sender `SEPARATE` from all the others."""
    identities, file = book.classlist.identities, _file(book, file_id)
    if file_id not in identities.owners or (student != SEPARATE and len(identities.find(student)) != 1):
        raise ValueError("The class has changed. Reload the page.")
    claim = identities.owners[file_id].claim if all_such_files else file_claim(file)
    owners = {key: to for key, to in book.marks.decisions.owners.items() if key != file_claim(file)}
    return _decide(book, owners=owners | {claim: SEPARATE if student == claim else student})


def choose_file(book: Gradebook, file_id: str) -> MarksFile:
    """Let this file count, and not the student's others so far."""
    others = {file.id for row in book.rows_with(file_id) for file in row.work.files} - {file_id}
    chosen = {
        key: [beaten for beaten in ids if beaten != file_id]
        for key, ids in book.marks.decisions.chosen.items()
    }
    return _decide(book, chosen=chosen | {_file(book, file_id).id: sorted(others)})


def ignore_file(book: Gradebook, file_id: str, *, ignored: bool = True) -> MarksFile:
    others = set(book.marks.decisions.ignored) - {_file(book, file_id).id}
    return _decide(book, ignored=sorted(others | {file_id} if ignored else others))


def accept_points(book: Gradebook, file_id: str) -> MarksFile:
    return _decide(book, accepted=sorted({*book.marks.decisions.accepted, _file(book, file_id).id}))


def stray_id(mark: Mark) -> str:
    return digest(mark.line)


def settle_stray(book: Gradebook, mark_id: str, student: str | None) -> MarksFile:
    """Give a mark that belongs to no row to the student with this key, or remove it."""
    stray = next((mark for mark, _ in book.strays if stray_id(mark) == mark_id), None)
    if stray is None:
        raise ValueError("This mark has been settled already. Reload the page.")
    marks = [mark for mark in book.marks.marks if mark is not stray]
    if student is not None:
        file = book.file_of(replace(stray, student=student, submission=""))
        if file is None:
            raise ValueError(f"That student has no graded file with {stray.question}.")
        marks.append(replace(stray, student=book.rows_with(file.id)[0].student.name, submission=file.id))
    return replace(book.marks, marks=marks)


def _file(book: Gradebook, file_id: str) -> Submission:
    if file_id not in book.classlist.files:
        raise ValueError("This file is no longer in the marks folder. Reload the page.")
    return book.classlist.files[file_id]


def _decide(book: Gradebook, **decisions: Any) -> MarksFile:
    return replace(book.marks, decisions=replace(book.marks.decisions, **decisions))
