"""Find the exercises and their pages, and give a student their own copies."""

from dataclasses import dataclass, field
from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1]


def exercise_folder() -> Path:
    """Inside the package in a wheel, and beside it in a checkout."""
    packaged = PACKAGE / "exercises"
    return packaged if packaged.is_dir() else PACKAGE.parent / "notebooks"


def exercise_paths() -> list[Path]:
    """The exercises in course order."""
    return sorted(exercise_folder().glob("*.ipynb"))


def page_paths() -> list[Path]:
    """The pages of the manual that the lessons link to."""
    return sorted(exercise_folder().glob("*.md"))


def lesson_names() -> list[str]:
    """The names of all lessons, such as ``01_stratified_resampling``, in course order."""
    return [path.stem for path in exercise_paths()]


def solution_path(lesson: str) -> Path | None:
    """A lesson's worked solution. Only a full checkout has it: no wheel or source archive does."""
    path = PACKAGE.parent / "solutions" / f"{lesson}.ipynb"
    return path if path.is_file() else None


@dataclass
class Handout:
    """What `copy_exercises` did, as file names."""

    copied: list[str] = field(default_factory=list)
    unchanged: list[str] = field(default_factory=list)
    different: list[str] = field(default_factory=list)


def copy_exercises(folder: Path) -> Handout:
    """Copy the exercises and pages that ``folder`` lacks. A file that is there is never written to."""
    folder.mkdir(parents=True, exist_ok=True)
    handout = Handout()
    for original in exercise_paths() + page_paths():
        content, target = original.read_bytes(), folder / original.name
        try:
            with target.open("xb") as copy:
                copy.write(content)
            handout.copied.append(original.name)
        except FileExistsError:
            (handout.unchanged if target.read_bytes() == content else handout.different).append(original.name)
    return handout
