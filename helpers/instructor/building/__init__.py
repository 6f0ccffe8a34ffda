"""Make what students get from the solutions and the manual."""

from pathlib import Path

from helpers.handout.cells import CHECK_CALL, WRITTEN_STUB, tags
from helpers.handout.known_cells import KNOWN_CELLS, known_cells_text
from helpers.instructor.building.exercises import KERNELSPEC, exercise_text
from helpers.instructor.building.pages import PAGES, page_text

__all__ = ["CHECK_CALL", "KERNELSPEC", "WRITTEN_STUB", "build_exercises", "exercise_text", "tags"]


def build_exercises(root: Path, *, write: bool) -> list[str]:
    """Bring the built files of the checkout ``root`` up to date; return the names of those that were not."""
    solutions = sorted((root / "solutions").glob("*.ipynb"))
    if not solutions:
        raise ValueError(f"{root / 'solutions'} holds no notebooks. Run this in a checkout of the course.")
    folder, record = root / "notebooks", root / "helpers" / "handout" / KNOWN_CELLS.name
    exercises = {folder / path.name: exercise_text(path) for path in solutions}
    if strays := sorted(path.name for path in folder.glob("*.ipynb") if path not in exercises):
        raise ValueError(f"{', '.join(strays)} in {folder} has no solution. Move it away, or add one.")
    files = {
        **exercises,
        **{folder / name: page_text(root / "docs" / name) for name in PAGES},
        record: known_cells_text(record, exercises.values()),
    }
    stale = [path for path, text in files.items() if not path.exists() or path.read_text("utf-8") != text]
    for path in stale if write else []:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(files[path], encoding="utf-8", newline="\n")
    return [path.name for path in stale]
