"""Make each exercise from its solution, the one source of a lesson."""

import re
from importlib.metadata import version
from pathlib import Path

import nbformat
from nbformat import NotebookNode

ANSWER_MARKER = re.compile(r"^( *)# Your code here$", re.MULTILINE)
CHECK_CALL = re.compile(r'check\("(\w+)"\)')
OPEN_LESSON = re.compile(r'open_lesson\(("\w+")\)')
WRITTEN_STUB = "*Double-click this cell, and replace this line with your answer.*"
KERNELSPEC = {"display_name": "Python 3", "language": "python", "name": "python3"}

# This stands in the notebook because it must work when the package cannot be imported.
PREAMBLE = """\
student = ""  # Handing this in? Put your name between the quotes.

try:
    from helpers.lessons import open_lesson
except ModuleNotFoundError as missing:
    cure = "This kernel lacks Foldwise or a part of it. Start JupyterLab with `make lab` or `foldwise lab`."
    if missing.name == "helpers.lessons":
        cure = "Another `helpers` hides the course's. Rename your own helpers.py, then restart the kernel."
    raise ImportError(cure) from None
"""


def build_exercises(root: Path, *, write: bool) -> list[str]:
    """Bring ``root/notebooks`` in step with ``root/solutions``; return the names that were not."""
    solutions = sorted((root / "solutions").glob("*.ipynb"))
    if not solutions:
        raise ValueError(f"{root / 'solutions'} holds no notebooks. Run this in a checkout of the course.")
    exercises = {path.name: exercise_text(path) for path in solutions}
    folder = root / "notebooks"
    if strays := sorted({path.name for path in folder.glob("*.ipynb")} - exercises.keys()):
        raise ValueError(f"{', '.join(strays)} in {folder} has no solution. Move it away, or add one.")
    stale = [
        name
        for name, text in exercises.items()
        if not (folder / name).exists() or (folder / name).read_text(encoding="utf-8") != text
    ]
    for name in stale if write else []:
        folder.mkdir(exist_ok=True)
        (folder / name).write_text(exercises[name], encoding="utf-8", newline="\n")
    return stale


def exercise_text(solution_path: Path) -> str:
    """The file content of the exercise that belongs to a solution."""
    try:
        cells = nbformat.read(solution_path, as_version=4).cells
        kept = [cell for cell in cells if "solution" not in tags(cell)]
        exercise = nbformat.v4.new_notebook(
            cells=[_exercise_cell(cell, kept[position + 1 :]) for position, cell in enumerate(kept)],
            metadata={"kernelspec": KERNELSPEC, "language_info": {"name": "python"}},
        )
    except ValueError as problem:
        raise ValueError(f"{solution_path.name}: {problem}") from None
    return nbformat.writes(exercise) + "\n"


def tags(cell: NotebookNode) -> list[str]:
    """The tags of a cell."""
    return cell.metadata.get("tags", [])


def _exercise_cell(cell: NotebookNode, later: list[NotebookNode]) -> NotebookNode:
    source = cell.source
    if "answer" in tags(cell):
        source = _stub(source, later)
    elif "written" in tags(cell):
        source = WRITTEN_STUB
    elif "setup" in tags(cell):
        source = _guarded_setup(source)
    elif cell.cell_type == "code" and ANSWER_MARKER.search(source):
        raise ValueError(f"a cell holds an answer but lacks the tag 'answer':\n{source}")
    kept_tags = [tag for tag in tags(cell) if not tag.startswith("nbval")]
    new_cell = nbformat.v4.new_code_cell if cell.cell_type == "code" else nbformat.v4.new_markdown_cell
    return new_cell(source, id=cell.id, metadata={"tags": kept_tags} if kept_tags else {})


def _stub(source: str, later: list[NotebookNode]) -> str:
    """Keep what stands above the marker, and put dots in place of the rest."""
    marker = ANSWER_MARKER.search(source)
    if marker is None:
        raise ValueError(f"an answer cell lacks the line '# Your code here':\n{source}")
    next_code = next((cell.source for cell in later if cell.cell_type == "code"), "")
    check = CHECK_CALL.fullmatch(next_code)
    if check is None:
        raise ValueError(f'the next code cell after this answer is not its check("..."):\n{source}')
    dots = f"{marker[1]}return ..." if marker[1] else f"{check[1]} = ..."
    return f"{source[: marker.end()]}\n{dots}"


def _guarded_setup(source: str) -> str:
    body = source.replace("from helpers.lessons import open_lesson\n", "").replace("\n\n\n", "\n\n")
    stamped = OPEN_LESSON.sub(rf'open_lesson(\1, release="{version("foldwise")}")', body)
    return f"{PREAMBLE}\n{stamped.lstrip()}"
