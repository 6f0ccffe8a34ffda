"""Make each exercise from its solution, the one source of a lesson."""

import re
from importlib.metadata import version
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from helpers.handout.cells import CHECK_CALL, GUESS_CALL, WRITTEN_STUB, tags, without_guess

ANSWER_MARKER = re.compile(r"^( *)# Your code here$", re.MULTILINE)
OPEN_LESSON = re.compile(r'open_lesson\(("\w+")\)')
EXPLANATION = """\
<details>
<summary><b>What it shows</b> (open this after you have tried it)</summary>

{}

</details>"""
KERNELSPEC = {"display_name": "Python 3", "language": "python", "name": "python3"}

# This stands in the notebook because it must work when the package cannot be imported.
PREAMBLE = """\
student = ""  # Handing this in? Put your name between the quotes.

try:
    from helpers.lessons import guess, open_lesson
except ModuleNotFoundError as missing:
    cure = "This kernel lacks Foldwise or a part of it. Start JupyterLab with `make lab` or `foldwise lab`."
    if missing.name == "helpers.lessons":
        cure = "Another `helpers` hides the course's. Rename your own helpers.py, then restart the kernel."
    raise ImportError(cure) from None
"""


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


def _exercise_cell(cell: NotebookNode, later: list[NotebookNode]) -> NotebookNode:
    kept_tags = [tag for tag in tags(cell) if not tag.startswith("nbval")]
    metadata: dict[str, object] = {"tags": kept_tags} if kept_tags else {}
    if "guess" in kept_tags:
        metadata["outcome"] = _outcome(cell.source)
    source = _exercise_source(cell, later)
    if cell.cell_type == "code":
        return nbformat.v4.new_code_cell(source, id=cell.id, metadata=metadata)
    pictures = {"attachments": cell.attachments} if "attachments" in cell else {}
    return nbformat.v4.new_markdown_cell(source, id=cell.id, metadata=metadata, **pictures)


def _exercise_source(cell: NotebookNode, later: list[NotebookNode]) -> str:
    if "answer" in tags(cell):
        return _stub(cell.source, later)
    if "written" in tags(cell):
        return WRITTEN_STUB
    if "setup" in tags(cell):
        return _guarded_setup(cell.source)
    if "guess" in tags(cell):
        return f"{without_guess(cell.source)}  # Type your letter between the empty quotes."
    if cell.cell_type == "code":
        if ANSWER_MARKER.search(cell.source):
            raise ValueError(f"a cell holds an answer but lacks the tag 'answer':\n{cell.source}")
        return cell.source
    # The pages of the manual stand beside the exercises, and a quiz shows its answers in the solution only.
    text = cell.source.replace("](../docs/", "](").replace("<details open>", "<details>")
    return EXPLANATION.format(text) if "explanation" in tags(cell) else text


def _outcome(source: str) -> str:
    call = GUESS_CALL.fullmatch(source)
    if call is None or not call[2]:
        raise ValueError(f'a cell with the tag guess must be one call such as guess("1.2", "b"):\n{source}')
    return call[2]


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
    body = source.replace("from helpers.lessons import guess, open_lesson\n", "").replace("\n\n\n", "\n\n")
    stamped = OPEN_LESSON.sub(rf'open_lesson(\1, release="{version("foldwise")}")', body)
    return f"{PREAMBLE}\n{stamped.lstrip()}"
