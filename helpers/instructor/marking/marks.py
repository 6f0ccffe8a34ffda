"""The instructor's marks for written answers, in a plain file that grading only ever reads."""

import math
from dataclasses import asdict, dataclass
from pathlib import Path

from helpers.instructor.intake.names import name_key
from helpers.instructor.storage import read_versioned, write_versioned

MARKS_FILE = "marks.json"


@dataclass(frozen=True)
class Mark:
    """``answer`` is the text as it was marked, and ``notebook`` the digest of the file that held it."""

    student: str
    question: str
    points: float | None
    comment: str = ""
    answer: str | None = None
    notebook: str = ""

    def __post_init__(self) -> None:
        if not all(
            isinstance(text, str) for text in (self.student, self.question, self.comment, self.answer or "")
        ):
            raise TypeError("student, question, comment and answer must be text")
        if self.points is not None and not (
            type(self.points) in (int, float) and 0 <= self.points < math.inf
        ):
            raise TypeError("points must be null, or a number from 0")

    @property
    def key(self) -> tuple[str, str]:
        return name_key(self.student), self.question


def read_marks(out: Path) -> list[Mark]:
    """All marks, also those of students whose files are no longer there."""
    path = out / MARKS_FILE
    if not path.exists():
        return []
    try:
        return [Mark(**mark) for mark in read_versioned(path)["marks"]]
    except (TypeError, KeyError) as problem:
        raise ValueError(f"{path} holds something that is not a mark ({problem}). Mend it there.") from None


def write_marks(out: Path, marks: list[Mark]) -> None:
    """Of several marks for one student and question, the last one counts."""
    latest = {mark.key: mark for mark in marks}
    write_versioned(out / MARKS_FILE, {"marks": [asdict(latest[key]) for key in sorted(latest)]})
