"""``foldwise grade``: from a download to a gradebook."""

import hashlib
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from functools import cache
from importlib.metadata import distributions
from pathlib import Path

import joblib
import psutil
from tqdm import tqdm

from helpers.handout.exercises import PACKAGE, exercise_paths
from helpers.instructor.execution.runner import run_notebook
from helpers.instructor.execution.sandbox.launch import ContainedLauncher, Launcher, UncontainedLauncher
from helpers.instructor.execution.sandbox.limits import MEGABYTE
from helpers.instructor.intake.arrivals import take_in
from helpers.instructor.intake.attempts import Merged, merge
from helpers.instructor.intake.names import tidy
from helpers.instructor.intake.roster import Roster, read_roster
from helpers.instructor.marking.folder import claim, publish, remember_solutions, solutions_folder
from helpers.instructor.marking.gradebook import Row
from helpers.instructor.marking.records import store_result, stored_result
from helpers.instructor.storage import digest
from helpers.lessons import load_lesson

USUAL_MEMORY_A_KERNEL = 1024 * MEGABYTE


@dataclass(frozen=True)
class Summary:
    """``files`` counts those of the download, and ``ran`` the notebooks that had to be run."""

    out: Path
    rows: list[Row]
    files: int
    ran: int
    merged: Merged

    def __str__(self) -> str:
        reviews = [row for row in self.rows if row.reasons]
        missing = sum(not row.files for row in self.rows)
        entries, outdated, replaced = self.merged
        kept = len(entries) + len(outdated) - self.files
        lines = [
            f"Files read: {self.files}. Notebooks run: {self.ran}. Kept from earlier downloads: {kept}.",
            *(f"  Replaced by a file of this download: {tidy(entry.file)}" for entry in replaced),
            *(f"  Passed over, as a later download replaced it: {tidy(entry.file)}" for entry in outdated),
            f"Rows graded: {len(self.rows) - len(reviews) - missing}. "
            f"To review: {len(reviews)}. Missing: {missing}.",
            *(
                f"  {row.student}, {tidy(row.files[0])}: {tidy('; '.join(row.reasons), 300)}"
                for row in reviews
            ),
            f"See {self.out / 'gradebook.csv'}, {self.out / 'report.html'} and {self.out / 'feedback'}.",
        ]
        if unmarked := sum(row.unmarked for row in self.rows):
            lines.append(f"Written answers to mark: {unmarked}. Run `foldwise mark {self.out}`.")
        return "\n".join(lines)


def grade(
    submissions: Path,
    out: Path,
    *,
    timeout: float = 120,
    roster: Path | None = None,
    solutions: Path | None = None,
    jobs: int | None = None,
    fresh: bool = False,
    uncontained: bool = False,
) -> Summary:
    """Grade a notebook, a folder or a zip into ``out``, beside what was graded there before."""
    if not submissions.exists():
        raise ValueError(f"{submissions} does not exist.")
    if out.resolve() == submissions.resolve():
        raise ValueError("--out is the submissions themselves. Give it a folder of its own.")
    students = read_roster(roster) if roster else None
    with claim(out) as records:
        remember_solutions(records, solutions)
        if fresh:
            records.entries, records.roster = [], []
        records.roster = students or records.roster
        arrivals = take_in(submissions, [out, *filter(None, [roster])], records.entries)

        checks = _fingerprint()
        keys = [
            digest(checks, records.seed, entry.lesson, notebook and notebook.code)
            for entry, notebook in arrivals
        ]
        work = {
            key: (notebook, entry.lesson)
            for key, (entry, notebook) in zip(keys, arrivals, strict=True)
            if notebook and not stored_result(out, key, timeout)
        }
        if work:
            lessons = sorted({lesson for _, lesson in work.values()})
            private = [submissions, out, *filter(None, [roster])]
            private += [solutions_folder(records)] if records.solutions else []
            launcher = UncontainedLauncher() if uncontained else ContainedLauncher(lessons, private)

            def run(key: str) -> None:
                store_result(out, key, run_notebook(*work[key], launcher, seed=records.seed, timeout=timeout))

            _run_all(run, list(work), launcher, lessons, jobs)
        for key, (entry, notebook) in zip(keys, arrivals, strict=True):
            entry.result = stored_result(out, key, timeout) if notebook else None
        merged = merge(records.entries, [entry for entry, _ in arrivals], Roster(records.roster))
        records.entries = merged.entries
        rows = publish(out, records)
    return Summary(out, rows, len(arrivals), len(work), merged)


def _run_all(
    run: Callable[[str], None],
    keys: Sequence[str],
    launcher: Launcher,
    lessons: Sequence[str],
    jobs: int | None,
) -> None:
    room = max(1, psutil.virtual_memory().available // USUAL_MEMORY_A_KERNEL)
    with ThreadPoolExecutor(jobs or min(joblib.cpu_count(), room)) as pool:
        try:
            # Imported here while the kernels' side imports them too, and before threads could race to.
            for lesson in lessons:
                load_lesson(lesson)
            with tqdm(
                total=len(keys), desc="Grading", unit=" notebooks", file=sys.stderr, leave=False
            ) as bar:
                for finished in as_completed([pool.submit(run, key) for key in keys]):
                    finished.result()
                    bar.update()
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
            launcher.stop()


@cache
def _fingerprint() -> str:
    """Changes whenever the same notebook might fare differently: with the course, or an installed package."""
    files = [*sorted(PACKAGE.rglob("*.py")), *exercise_paths()]
    contents = [hashlib.sha256(path.read_bytes()).hexdigest() for path in files]
    return digest(contents, sorted({f"{package.name} {package.version}" for package in distributions()}))
