"""What the grader remembers in an output folder, so that it can go on where it left off."""

import secrets
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from helpers.checks import Outcome, Verdict
from helpers.instructor.intake.roster import Student
from helpers.instructor.storage import read_versioned, write_versioned

RECORDS = "records"


@dataclass(frozen=True)
class Result:
    """What came of running a notebook.

    ``notes`` are for the student and a ``problem`` for the instructor. ``timeout`` is set if it was reached.
    """

    verdicts: dict[str, Verdict]
    notes: list[str]
    problem: str
    timeout: float | None

    @property
    def points(self) -> int:
        return sum(verdict.points for verdict in self.verdicts.values())

    @classmethod
    def from_json(cls, content: dict[str, Any]) -> "Result":
        verdicts = {
            task_id: Verdict(**{**verdict, "outcome": Outcome(verdict["outcome"])})
            for task_id, verdict in content["verdicts"].items()
        }
        return cls(**{**content, "verdicts": verdicts})


@dataclass
class Entry:
    """One file that was handed in.

    ``account`` is the student's number on the course platform. ``replaces`` has the digests of the files
    that they handed in before this one.
    """

    source: str
    file: str
    digest: str = ""
    student: str = ""
    account: str = ""
    lesson: str = ""
    problem: str = ""
    answers: dict[str, str | None] = field(default_factory=dict)
    result: Result | None = None
    replaces: list[str] = field(default_factory=list)


@dataclass
class Records:
    """All that has been graded into one folder. The seed is drawn once, so that regrading is fair."""

    seed: int = field(default_factory=lambda: 1 + secrets.randbelow(2**31))
    solutions: str | None = None
    roster: list[Student] = field(default_factory=list)
    entries: list[Entry] = field(default_factory=list)

    @staticmethod
    def path(out: Path) -> Path:
        return out / RECORDS / "class.json"

    @classmethod
    def load(cls, out: Path) -> "Records":
        if not cls.path(out).exists():
            raise ValueError(f"nothing has been graded into {out}. Run `foldwise grade` first.")
        content = read_versioned(cls.path(out))
        roster = [Student(**student) for student in content["roster"]]
        entries = [
            Entry(**{**entry, "result": entry["result"] and Result.from_json(entry["result"])})
            for entry in content["entries"]
        ]
        return cls(content["seed"], content["solutions"], roster, entries)

    def save(self, out: Path) -> None:
        write_versioned(self.path(out), asdict(self))


def stored_result(out: Path, key: str, timeout: float) -> Result | None:
    """The result of an earlier run of the same code, unless another time-out could change it."""
    path = _result_path(out, key)
    result = Result.from_json(read_versioned(path)) if path.exists() else None
    return result if result and result.timeout in (None, timeout) else None


def store_result(out: Path, key: str, result: Result) -> None:
    """Keep a result as soon as it is known, so that an interrupt does not lose it."""
    write_versioned(_result_path(out, key), asdict(result))


def _result_path(out: Path, key: str) -> Path:
    return out / RECORDS / "runs" / f"{key}.json"
