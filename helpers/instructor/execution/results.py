"""What came of running a notebook. It is stored at once, so that an interrupt does not lose it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from helpers.checks import Outcome, Verdict
from helpers.instructor.storage import RECORDS, parse_versioned, write_versioned


@dataclass(frozen=True)
class Result:
    """``notes`` are for the student, a ``problem`` for the instructor. ``timeout`` is set if it was hit."""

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
            task_id: Verdict(Outcome(verdict["outcome"]), verdict["message"], verdict["points"])
            for task_id, verdict in content["verdicts"].items()
        }
        return cls(verdicts, content["notes"], content["problem"], content["timeout"])


def stored_result(out: Path, key: str, timeout: float) -> Result | None:
    """The result of an earlier run of the same code, unless another time-out could change it."""
    path = _path(out, key)
    result = Result.from_json(parse_versioned(path.read_bytes(), path)) if path.exists() else None
    return result if result and result.timeout in (None, timeout) else None


def store_result(out: Path, key: str, result: Result) -> None:
    write_versioned(_path(out, key), vars(result))


def _path(out: Path, key: str) -> Path:
    return out / RECORDS / "runs" / f"{key}.json"
