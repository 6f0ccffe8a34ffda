"""``foldwise grade``: from a download to a gradebook."""

import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from functools import cache, partial
from importlib.metadata import distributions
from itertools import chain
from pathlib import Path

import joblib
import psutil
from tqdm import tqdm

from helpers.handout.exercises import PACKAGE, exercise_paths
from helpers.instructor.execution.results import store_result, stored_result
from helpers.instructor.execution.runner import run_notebook
from helpers.instructor.execution.sandbox.launch import ContainedLauncher, Launcher, UncontainedLauncher
from helpers.instructor.execution.sandbox.limits import MEGABYTE
from helpers.instructor.intake.attempts import add_download
from helpers.instructor.intake.identity import file_claim, group_members
from helpers.instructor.intake.names import tidy
from helpers.instructor.intake.roster import read_roster, tie_participants
from helpers.instructor.intake.submissions import Arrival, Download, take_in
from helpers.instructor.marking.folder import MarksFolder
from helpers.instructor.marking.gradebook import Gradebook
from helpers.instructor.marking.outline import Outline
from helpers.instructor.marking.records import Records, keep_notebook
from helpers.instructor.reports.publishing import ATTENTION, FEEDBACK, PUBLISHED, REPORT, Publisher
from helpers.instructor.storage import content_digest, digest, locked
from helpers.lessons import load_lesson

USUAL_MEMORY_A_KERNEL = 1024 * MEGABYTE
EXTRAS_NAMED = 5


@dataclass(frozen=True)
class Summary:
    """``ran`` counts the notebooks that had to be run. ``before`` and ``book`` are the two gradebooks."""

    out: Path
    download: Download
    ran: int
    before: Gradebook
    book: Gradebook

    def __str__(self) -> str:
        return "\n".join([*self._files(), *self._rows()])

    def _files(self) -> Iterator[str]:
        arrivals, extras = self.download
        new = {file.id for file, _ in arrivals}
        earlier = {row.work.counted.id for row in self.before.rows if row.work.counted}
        kept = {file.id for row in self.book.rows for file in row.work.shown} - new
        read = len(arrivals) + len(extras)
        yield f"Files read: {read}. Notebooks run: {self.ran}. Kept from earlier downloads: {len(kept)}."
        if extras:
            names = ", ".join(map(tidy, extras[:EXTRAS_NAMED])) + ", ..." * (len(extras) > EXTRAS_NAMED)
            yield f"  Other files beside a notebook, which are not graded: {len(extras)} ({names})"
        for row in self.book.rows:
            counted = row.work.counted
            for file in (file for file in row.work.files if counted and file.digest != counted.digest):
                if file.id in earlier:
                    yield f"  Replaced by a file of this download: {tidy(file.file)} ({row.student.name})"
                elif file.id in new and file.result:
                    yield f"  Skipped, as another attempt counts: {tidy(file.file)} ({row.student.name})"
        for file, _ in arrivals:
            old = self.before.classlist.files.get(file.id)
            if old and old.members and old.members != file.members:
                yield f"  The roster has changed the members of this group: {tidy(file.file)}"

    def _rows(self) -> Iterator[str]:
        rows = self.book.rows
        reviews, missing = [row for row in rows if row.reasons], sum(not row.work.files for row in rows)
        graded = len(rows) - len(reviews) - missing
        yield f"Rows graded: {graded}. To review: {len(reviews)}. Missing: {missing}."
        for row in reviews:
            yield f"  {row.student.name}, {tidy(row.work.shown[0].file)}: {tidy('; '.join(row.reasons), 300)}"
        if slow := [f"{row.student.name} (lesson {row.lesson.number})" for row in rows if row.timed_out]:
            yield f"Timed out: {'; '.join(slow)}. For more time, grade again with a larger --timeout."
        for mark, reason in self.book.strays:
            yield f"A mark counts for nobody ({tidy(mark.student)}, {tidy(mark.question)}): {tidy(reason)}."
        yield f"In {self.out}, see {ATTENTION}, gradebook.csv, {REPORT} and {FEEDBACK}/."
        unmarked = len(
            {(score.file.id, score.item) for row in rows for score in row.scores if score.points is None}
        )
        if unmarked or reviews or self.book.strays:
            yield f"Written answers to mark: {unmarked}. To mark or review, run `foldwise mark {self.out}`."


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
    listed = read_roster(roster) if roster else None
    _require_ours(out)
    with locked(out, "grading", seconds=0):
        if not Records.path(out).exists():
            Records().save(out)
        # Better to hear of a damaged file before the notebooks have run.
        before = MarksFolder(out).read()
        records = Records.load(out)
        if solutions:
            records.remember_solutions(solutions)
        if fresh:
            _drop_all(records, before)
        own_files = [out, *filter(None, [roster])]
        download = take_in(submissions, own_files, partial(keep_notebook, out))
        private = [submissions, *own_files, *([records.solutions_folder] if records.solutions else [])]
        start = (
            (lambda _: UncontainedLauncher()) if uncontained else partial(ContainedLauncher, private=private)
        )
        ran = _find_results(download.arrivals, out, start, seed=records.seed, timeout=timeout, jobs=jobs)

        files = [file for file, _ in download.arrivals]
        if listed:
            tie_participants(listed, records.roster, files)
            records.roster = listed
        records.submissions = add_download(records.submissions, files)
        records.lessons |= {name: Outline.of(name) for name in {file.lesson for file in files} - {""}}
        for file in records.submissions:
            # Groups change during a course, so a new roster changes only those of this download.
            if not file.members or (listed and file.last_run == files[0].last_run):
                file.members = group_members(file, records.roster) or file.members
        records.save(out)
        book = Publisher(out).publish()
    return Summary(out, download, ran, before, book)


def _require_ours(out: Path) -> None:
    for name in () if Records.path(out).exists() else PUBLISHED:
        if (out / name).exists():
            raise ValueError(f"{out / name} is not from this grader. Give another folder as --out.")


def _drop_all(records: Records, book: Gradebook) -> None:
    """Forget the roster and the files. Of a file with marks or decisions, keep enough to find those again."""
    decisions = book.marks.decisions
    marked = {mark.submission for mark in book.marks.marks} | {*decisions.ignored, *decisions.accepted}
    marked |= {*decisions.chosen, *chain.from_iterable(decisions.chosen.values())}
    marked |= {file.id for file in records.submissions if file_claim(file) in decisions.owners}
    records.roster, records.submissions = [], [file for file in records.submissions if file.id in marked]
    for file in records.submissions:
        file.dropped = True


def _find_results(
    arrivals: Sequence[Arrival],
    out: Path,
    start: Callable[[list[str]], Launcher],
    *,
    seed: int,
    timeout: float,
    jobs: int | None,
) -> int:
    """Give each notebook its result, and return how many had to be run for that."""
    keyed = [
        (digest(_fingerprint(), seed, file.lesson, file.code_digest), file, notebook)
        for file, notebook in arrivals
        if notebook
    ]
    work = {
        key: (notebook, file.lesson) for key, file, notebook in keyed if not stored_result(out, key, timeout)
    }
    if work:
        lessons = sorted({lesson for _, lesson in work.values()})
        launcher = start(lessons)

        def run(key: str) -> None:
            store_result(out, key, run_notebook(*work[key], launcher, seed=seed, timeout=timeout))

        _run_all(run, list(work), launcher, lessons, jobs)
    for key, file, _ in keyed:
        file.result = stored_result(out, key, timeout)
    return len(work)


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
    contents = [content_digest(path.read_bytes()) for path in files]
    return digest(contents, sorted({f"{package.name} {package.version}" for package in distributions()}))
