"""The output folder: keep its tables and pages in step with the records and the marks."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import nbformat
from filelock import FileLock, Timeout

from helpers.handout.exercises import PACKAGE
from helpers.instructor.build import KERNELSPEC
from helpers.instructor.marking.gradebook import Row, by_student, gradebook
from helpers.instructor.marking.marks import Mark, read_marks, write_marks
from helpers.instructor.marking.records import RECORDS, Records
from helpers.instructor.reports.pages import page_name, write_feedback, write_report
from helpers.instructor.reports.tables import TABLES, write_tables
from helpers.instructor.storage import write_whole

MARKING_NOTEBOOK = "marking.ipynb"
MARKING_TEXT = """\
# Mark the written answers

Choose **Run > Run All Cells**. Points and comments are saved as you give them, and the gradebook follows."""
MARKING_CODE = "from helpers.instructor.marking.view import MarkingView\n\nMarkingView()"


@contextmanager
def claim(out: Path) -> Iterator[Records]:
    """Have the folder for one run of the grader, with what it holds so far."""
    if not Records.path(out).exists():
        for name in [*TABLES, "report.html", "feedback"]:
            if (out / name).exists():
                raise ValueError(f"{out / name} is not from this grader. Give another folder as --out.")
    with _lock(out, "grading", seconds=0):
        if not Records.path(out).exists():
            Records().save(out)
        # Better to hear of a damaged file before the notebooks have run.
        read_marks(out)
        yield Records.load(out)


def current_rows(out: Path) -> list[Row]:
    return gradebook(Records.load(out), read_marks(out))


def publish(out: Path, records: Records) -> list[Row]:
    """Save the records, and write all that follows from them."""
    with _lock(out, "writing"):
        earlier = by_student(current_rows(out))
        records.save(out)
        rows = gradebook(records, read_marks(out))
        students = by_student(rows)
        for gone in earlier.keys() - students.keys():
            (out / "feedback" / page_name(gone)).unlink(missing_ok=True)
        for student, own in students.items():
            write_feedback(out, student, own)
        write_report(out, rows)
        _write_marking_notebook(out)
        write_tables(out, rows)
    return rows


def save_mark(out: Path, mark: Mark, student: str) -> None:
    """Store a mark beside those that anybody else has given, and update what shows it."""
    with _lock(out, "writing"):
        write_marks(out, [*read_marks(out), mark])
        rows = current_rows(out)
        if own := by_student(rows).get(student):
            write_feedback(out, student, own)
        write_report(out, rows)
        write_tables(out, rows)


def prepare_marking(out: Path, solutions: Path | None) -> None:
    """Note where the solutions are, and take in any marks that were edited by hand."""
    Records.load(out)
    with claim(out) as records:
        remember_solutions(records, solutions)
        publish(out, records)


def remember_solutions(records: Records, solutions: Path | None) -> None:
    if solutions is not None:
        if not any(solutions.glob("*.ipynb")):
            raise ValueError(f"{solutions} holds no notebooks. Give the course's solutions/ folder.")
        records.solutions = str(solutions.resolve())


def solutions_folder(records: Records) -> Path:
    """The folder that was named, or else the checkout's. An installed wheel has none."""
    return Path(records.solutions) if records.solutions else PACKAGE.parent / "solutions"


def _write_marking_notebook(out: Path) -> None:
    if not (out / MARKING_NOTEBOOK).exists():
        cells = [nbformat.v4.new_markdown_cell(MARKING_TEXT), nbformat.v4.new_code_cell(MARKING_CODE)]
        notebook = nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": KERNELSPEC})
        write_whole(out / MARKING_NOTEBOOK, nbformat.writes(notebook))


@contextmanager
def _lock(out: Path, purpose: str, seconds: float = 120) -> Iterator[None]:
    (out / RECORDS).mkdir(parents=True, exist_ok=True)
    try:
        held = FileLock(out / RECORDS / f"{purpose}.lock").acquire(timeout=seconds)
    except Timeout:
        raise ValueError(f"another foldwise is {purpose} into {out}. Wait until it has finished.") from None
    with held:
        yield
