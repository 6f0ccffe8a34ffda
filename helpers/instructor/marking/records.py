"""What the grader remembers in a marks folder. Only `foldwise grade` adds to it."""

import secrets
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from helpers.handout.exercises import PACKAGE
from helpers.instructor.execution.results import Result
from helpers.instructor.intake.notebooks import Notebook, NotGradable, read_notebook
from helpers.instructor.intake.platforms import Sender
from helpers.instructor.intake.roster import Listed
from helpers.instructor.intake.submissions import Submission
from helpers.instructor.marking.outline import Outline
from helpers.instructor.storage import RECORDS, parse_versioned, write_versioned, write_whole


@dataclass
class Records:
    """All that has been graded into one folder. The seed is drawn once, so that regrading is fair."""

    seed: int = field(default_factory=lambda: 1 + secrets.randbelow(2**31))
    solutions: str | None = None
    roster: list[Listed] = field(default_factory=list)
    lessons: dict[str, Outline] = field(default_factory=dict)
    submissions: list[Submission] = field(default_factory=list)

    @staticmethod
    def path(out: Path) -> Path:
        return out / RECORDS / "class.json"

    @classmethod
    def load(cls, out: Path) -> "Records":
        path = cls.path(out)
        if not path.exists():
            raise ValueError(f"nothing has been graded into {out}. Run `foldwise grade` first.")
        content = parse_versioned(path.read_bytes(), path)
        try:
            roster = [Listed(**listed) for listed in content["roster"]]
            lessons = {name: Outline.from_json(outline) for name, outline in content["lessons"].items()}
            submissions = list(map(_submission, content["submissions"]))
            return cls(content["seed"], content["solutions"], roster, lessons, submissions)
        except (LookupError, TypeError, AttributeError) as problem:
            raise ValueError(f"{path} is damaged ({problem!r}). Restore a copy.") from None

    def save(self, out: Path) -> None:
        write_versioned(self.path(out), vars(self))

    def remember_solutions(self, solutions: Path) -> None:
        if not any(solutions.glob("*.ipynb")):
            raise ValueError(f"{solutions} holds no notebooks. Give the course's solutions/ folder.")
        self.solutions = str(solutions.resolve())

    @property
    def solutions_folder(self) -> Path:
        """The folder that was named, or else the checkout's. An installed wheel has none."""
        return Path(self.solutions) if self.solutions else PACKAGE.parent / "solutions"


def keep_notebook(out: Path, digest: str, content: bytes) -> None:
    """Keep a copy for the marking view, since the download may be deleted."""
    write_whole(_copy_path(out, digest), content)


def kept_notebook(out: Path, digest: str) -> Notebook | None:
    try:
        return read_notebook(_copy_path(out, digest).read_bytes())
    except (FileNotFoundError, NotGradable):
        return None


def kept_images(out: Path, digest: str, text: str | None) -> dict[str, str]:
    """The images of the notebook that a text is from. Most texts have none, and need no file to be read."""
    notebook = kept_notebook(out, digest) if "attachment:" in (text or "") else None
    return notebook.images if notebook else {}


def _copy_path(out: Path, digest: str) -> Path:
    # Not .ipynb, so that grading a folder around this one never takes a copy for a submission.
    return out / RECORDS / "notebooks" / f"{digest}.json"


def _submission(content: dict[str, Any]) -> Submission:
    sender, result = content["sender"], content["result"]
    return Submission(
        **{**content, "sender": sender and Sender(**sender), "result": result and Result.from_json(result)}
    )
