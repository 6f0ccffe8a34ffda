"""The instructor's own work, in one plain file that grading only ever reads."""

import json
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from helpers.instructor.storage import FORMAT, parse_versioned

MARKS_FILE = "marks.json"
MOST_POINTS = 1_000_000


@dataclass(frozen=True, eq=False)
class Mark:
    """Points and a comment for a written question, for a task (to overrule it) or a lesson (to adjust it).

    ``submission`` is the id of the file that was marked. A mark that was written by hand has none, and
    ``student`` then says whose it is. ``answer`` is what was marked, and ``notebook`` its file's digest.
    """

    student: str
    question: str
    points: float | None = None
    comment: str = ""
    answer: str | None = None
    notebook: str = ""
    submission: str = ""

    def __post_init__(self) -> None:
        texts = (self.student, self.question, self.comment, self.answer or "", self.notebook, self.submission)
        if not all(isinstance(text, str) for text in texts):
            raise TypeError("student, question, comment and answer must be text")
        if self.points is not None and not (
            type(self.points) in (int, float) and abs(self.points) <= MOST_POINTS
        ):
            raise TypeError("points must be null or a number")

    @cached_property
    def line(self) -> str:
        return json.dumps({name: getattr(self, name) for name in self.__match_args__}, ensure_ascii=False)


@dataclass(frozen=True)
class Decisions:
    """How the instructor has settled rows for review.

    ``owners`` and ``chosen`` are explained in `identity` and `attempts`. ``ignored`` and ``accepted`` hold
    the ids of files that do not count, and of files whose points count despite a problem.
    """

    owners: dict[str, str] = field(default_factory=dict)
    chosen: dict[str, list[str]] = field(default_factory=dict)
    ignored: list[str] = field(default_factory=list)
    accepted: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        lists = [[*self.owners.values()], *self.chosen.values(), self.ignored, self.accepted]
        if not all(isinstance(texts, list) and all(isinstance(t, str) for t in texts) for texts in lists):
            raise TypeError("decisions must hold text")


@dataclass(frozen=True)
class MarksFile:
    """The ``marks`` are in the order in which they were given."""

    marks: list[Mark] = field(default_factory=list)
    decisions: Decisions = field(default_factory=Decisions)

    @classmethod
    def parse(cls, text: bytes, path: Path) -> "MarksFile":
        # Format 1 is format 2 without decisions, and with every mark as if written by hand.
        content = parse_versioned(text, path, formats=(1, FORMAT))
        try:
            return cls([Mark(**mark) for mark in content["marks"]], Decisions(**content.get("decisions", {})))
        except (TypeError, KeyError, AttributeError) as problem:
            raise ValueError(f"{path} holds something that is not a mark ({problem}). Fix it.") from None

    def as_bytes(self) -> bytes:
        """One mark a line, which is easy to edit, and quick because only a new mark needs encoding."""
        marks = ",\n".join(mark.line for mark in self.marks)
        decisions = json.dumps(vars(self.decisions), ensure_ascii=False)
        text = f'{{"format": {FORMAT},\n"decisions": {decisions},\n"marks": [\n{marks}\n]}}\n'
        return text.encode(errors="replace")
