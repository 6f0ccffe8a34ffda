"""Time `foldwise grade` against `nbgrader autograde`, and on a larger class. Needs Linux."""

import argparse
import os
import random
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import joblib
import nbformat
import psutil

from helpers.instructor.building import CHECK_CALL, tags
from tests.instructor.handing_in import LESSON, folder_of, table, worked
from tests.lessons.course import model_answers, tried_answers

HEAVY_LESSON = "04_pooled_roc"
CORES = joblib.cpu_count()
NBGRADER = [sys.executable, "-m", "nbgrader"]
# Each of nbgrader's processes has one core, so threads within its kernels would only get in the way.
ONE_CORE = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "LOKY_MAX_CPU_COUNT"], "1")
# nbgrader calls alembic by name, and make does not activate the environment.
OWN_PROGRAMS = {"PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])}
NBGRADER_TEST = """\
from helpers.checks import assess
from helpers.lessons import load_lesson

assert assess(load_lesson({lesson!r}).task({task_id!r}), globals(), 0).points"""


def made_up_class(lesson, size):
    """Notebooks that all differ. Of the answers, 70% are right, 20% wrong and 10% left out."""
    rng, answers = random.Random(0), model_answers(lesson) + tried_answers(lesson)
    notebooks = {}
    for name in (f"student-{number:03}" for number in range(100, 100 + size)):
        chosen = {}
        for task_id in dict.fromkeys(answer.task_id for answer in answers):
            kind = rng.choices(["right", "wrong", "blank"], [7, 2, 1])[0]
            fitting = [a for a in answers if a.task_id == task_id and bool(a.mistake) == (kind == "wrong")]
            if kind != "blank":
                chosen[task_id] = rng.choice(fitting).code
        notebooks[name] = worked(lesson, chosen, student=name)
    return notebooks


def timed(commands, *, watch_memory=False, env=None):
    """Seconds until all these (command, folder) pairs have ended, and their processes' peak in MB."""
    started, peak = time.perf_counter(), 0
    with tempfile.TemporaryFile("w+") as log:
        running = [psutil.Popen(words, cwd=cwd, env=env, stdout=log, stderr=log) for words, cwd in commands]
        while watch_memory and running[0].poll() is None:
            with suppress(psutil.Error):
                family = [running[0], *running[0].children(recursive=True)]
                # Proportional, so that pages which forked kernels share count once.
                peak = max(peak, sum(member.memory_full_info().pss for member in family))
            time.sleep(0.5)
        statuses = [process.wait() for process in running]
        log.seek(0)
        assert not any(statuses), log.read()
    return time.perf_counter() - started, peak / 2**20


def foldwise(notebooks, folder, *, watch_memory=False):
    folder_of(folder / "class", {f"{name}.ipynb": notebook for name, notebook in notebooks.items()})
    command = [sys.executable, "-m", "helpers", "grade", "class", "--out", "marks"]
    seconds, peak = timed([(command, folder)], watch_memory=watch_memory)
    return seconds, sum(int(row["auto_points"]) for row in table(folder / "marks")), peak


def for_nbgrader(notebook, lesson):
    """The same notebook, with each check as a test cell worth one point."""
    for cell in notebook.cells:
        check = CHECK_CALL.fullmatch(cell.source)
        if check:
            cell.source = NBGRADER_TEST.format(lesson=lesson, task_id=check[1])
        if check or "answer" in tags(cell):
            roles = (
                {"grade": True, "locked": True, "points": 1} if check else {"grade": False, "locked": False}
            )
            cell.metadata["nbgrader"] = {
                "grade_id": cell.id,
                "solution": not check,
                "schema_version": 3,
                **roles,
            }
    return nbformat.writes(notebook).encode()


def nbgrader(notebooks, lesson, folder):
    """It grades on one core, so the class is dealt into one course a core. Only `autograde` is timed."""
    from nbgrader.api import Gradebook

    courses = [folder / f"course-{core}" for core in range(CORES)]
    for core, course in enumerate(courses):
        folder_of(course, {f"source/work/{lesson}.ipynb": for_nbgrader(worked(lesson), lesson)})
        for name in list(notebooks)[core::CORES]:
            folder_of(
                course, {f"submitted/{name}/work/{lesson}.ipynb": for_nbgrader(notebooks[name], lesson)}
            )
    env = os.environ | ONE_CORE | OWN_PROGRAMS
    timed([([*NBGRADER, "generate_assignment", "work"], course) for course in courses], env=env)
    seconds, _ = timed([([*NBGRADER, "autograde", "work"], course) for course in courses], env=env)
    points = 0
    for course in courses:
        with Gradebook(f"sqlite:///{course / 'gradebook.db'}") as gradebook:
            points += sum(submission.score for submission in gradebook.assignment_submissions("work"))
    return seconds, points


def side_by_side(size, folder):
    notebooks = made_up_class(LESSON, size)
    ours, our_points, _ = foldwise(notebooks, folder)
    theirs, their_points = nbgrader(notebooks, LESSON, folder)
    print(f"| {size} notebooks of lesson 1, {CORES} cores | Seconds | Points given | Times as long |")
    print("| --- | --- | --- | --- |")
    print(f"| `foldwise grade` | {ours:.1f} | {our_points} | 1 |")
    print(f"| `nbgrader autograde` | {theirs:.1f} | {their_points:g} | {theirs / ours:.1f} |\n")


def alone(classes, folder):
    print("| Lesson | Notebooks | Seconds | Peak memory, MB |\n| --- | --- | --- | --- |")
    for lesson, size in classes:
        seconds, _, peak = foldwise(
            made_up_class(lesson, size), folder / f"{lesson}-{size}", watch_memory=True
        )
        print(f"| {lesson} | {size} | {seconds:.1f} | {peak:.0f} |", flush=True)
    print()


PARTS = {
    "nbgrader": side_by_side,
    "lesson4": lambda size, folder: alone([(HEAVY_LESSON, size)], folder),
    "scale": lambda size, folder: alone([(LESSON, size), (LESSON, 10 * size)], folder),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--part", choices=PARTS, action="append", help="default: all")
    parser.add_argument("--students", type=int, default=30)
    options = parser.parse_args()
    for part in options.part or PARTS:
        with tempfile.TemporaryDirectory() as folder:
            PARTS[part](options.students, Path(folder))


if __name__ == "__main__":
    main()
