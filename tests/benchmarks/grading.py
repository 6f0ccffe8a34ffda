"""Time grading against nbgrader, and marking and export in a large course. Needs Linux."""

import argparse
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from urllib.request import urlopen

import joblib
import nbformat
import psutil

from helpers.instructor.building import CHECK_CALL, tags
from helpers.instructor.marking.marks import Mark, MarksFile
from helpers.instructor.marking.outline import Kind
from tests.browser.lab import FOLDWISE
from tests.instructor.handing_in import LESSON, book_of, folder_of, model_code, table, worked
from tests.lessons.course import LESSONS, model_answers, tried_answers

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
    command = [*FOLDWISE, "grade", "class", "--out", "marks"]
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


def marked_course(size, folder):
    """A class that has handed in every lesson through Canvas, with every written answer marked."""
    text = "The **count** of positive rows matters: with $k = 5$ folds, one is often empty. " * 5
    for number, lesson in enumerate(LESSONS):
        notebook, files = json.dumps(worked(lesson, model_code(lesson), written=["ANSWER"] * 2)), {}
        for account in range(100, 100 + size):
            own = notebook.replace("ANSWER", f"{text} ({account})").encode()
            files[f"student_{account}_{number + 1}{account}_work.ipynb"] = own
        timed([([*FOLDWISE, "grade", folder_of(folder / lesson, files), "--out", "marks"], folder)])
    scores = [score for row in book_of(folder / "marks").rows for score in row.of_kind(Kind.QUESTION)]
    marks = [
        Mark("student", each.item.id, 1, "Say why.", each.answer, each.file.digest, each.file.id)
        for each in scores
    ]
    (folder / "marks" / "marks.json").write_bytes(MarksFile(marks).as_bytes())
    return marks


def marking(size, folder):
    marks, started = marked_course(size, folder), time.perf_counter()
    command = [*FOLDWISE, "mark", "marks", "--no-browser", "--port", "0"]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as server:
        server.stdout.readline()
        address = server.stdout.readline().strip()

        def request(path, content=None):
            before = time.perf_counter()
            urlopen(address.replace("/?", f"/{path}?"), content and json.dumps(content).encode()).read()
            return time.perf_counter() - before

        request("")
        opened, question, saves = time.perf_counter() - started, request(f"item/{LESSON}/1A"), []
        # Long enough for the tables and pages to be written meanwhile, as they are in use.
        for mark in marks[: 40 if size > 5 else 2]:
            change = {"file": mark.submission, "question": mark.question, "changes": {"points": 2}}
            saves.append(request("mark", change | {"seen": {"points": 1}}))
            time.sleep(0.3)
        server.terminate()
    lines = "".join(f"Student,{account},1,\n" for account in range(100, 100 + size))
    (folder / "sheet.csv").write_text(f"Student,ID,Section,Lesson 1 (5)\nPoints Possible,,,10\n{lines}")
    export = [*FOLDWISE, "export", "marks", "--lesson", "1", "--sheet", "sheet.csv", "--out", "upload"]
    exported, _ = timed([(export, folder)])
    assert all(row["Lesson 1 (5)"] for row in table(folder / "upload", "grades.csv"))
    print(f"| {size} students, {len(LESSONS)} lessons, {len(marks)} marks | Seconds |\n| --- | --- |")
    print(
        f"| From `foldwise mark` to its first page | {opened:.2f} |\n| A question's page | {question:.2f} |"
    )
    print(f"| Saving a mark: median, slowest | {statistics.median(saves):.3f}, {max(saves):.3f} |")
    print(f"| `foldwise export` | {exported:.2f} |\n")


PARTS = {
    "nbgrader": side_by_side,
    "lesson4": lambda size, folder: alone([(HEAVY_LESSON, size)], folder),
    "scale": lambda size, folder: alone([(LESSON, size), (LESSON, 10 * size)], folder),
    "marking": lambda size, folder: [marking(each, folder / str(each)) for each in (size, 10 * size)],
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
