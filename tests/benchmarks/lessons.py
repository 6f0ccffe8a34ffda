"""What a student waits for: the first task, each check, each cell and each explorer. Needs Linux.

Name lessons to run only those. Without names it also installs the course, which needs the package index.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from datetime import datetime
from pathlib import Path

import psutil
from nbclient import NotebookClient

from helpers.instructor.building import CHECK_CALL, tags
from tests.browser.lab import serve
from tests.checkout import copy_checkout
from tests.lessons.course import LESSONS, ROOT, exercise, explorers, settings, solution

RUN_NOTEBOOK = (
    "import sys, nbclient, nbformat;"
    "nbclient.NotebookClient(nbformat.read(sys.argv[1], 4), store_widget_state=False).execute()"
)


def run_solution(lesson, cores):
    """Seconds from the start of the runner to its end, and the peak MB of the kernel with its workers."""
    allowed = sorted(os.sched_getaffinity(0))[:cores]
    start, peak = time.perf_counter(), 0
    runner = psutil.Popen(
        [sys.executable, "-c", RUN_NOTEBOOK, ROOT / "solutions" / f"{lesson}.ipynb"],
        preexec_fn=lambda: os.sched_setaffinity(0, allowed),
        stderr=subprocess.DEVNULL,
    )
    while runner.poll() is None:
        try:
            peak = max(peak, sum(child.memory_info().rss for child in runner.children(recursive=True)))
        except psutil.NoSuchProcess:
            continue
        time.sleep(0.1)
    assert runner.returncode == 0, f"{lesson} failed"
    return time.perf_counter() - start, peak / 1e6


def move_milliseconds(lesson):
    """The kernel's time for each move of each control, to settings not visited before."""
    times = []
    for explorer in explorers(lesson):
        for control in explorer.controls.values():
            for value in settings(control):
                if value != control.value:
                    start = time.perf_counter()
                    control.value = value
                    times.append(1000 * (time.perf_counter() - start))
    return times


def first_task_seconds():
    """In a fresh clone: until `make lab` serves, and until a new kernel has answered lesson 0's check."""
    cells = [cell.source for cell in exercise(LESSONS[0]).cells if cell.cell_type == "code"]
    with tempfile.TemporaryDirectory() as folder:
        clone, start = copy_checkout(Path(folder)), time.perf_counter()
        with serve(["make", "lab", "LAB_OPTIONS=--no-browser"], cwd=clone):
            served = time.perf_counter() - start
            code = "\n".join(["import ipykernel.kernelapp", *cells])
            subprocess.run(
                [clone / ".venv/bin/python", "-c", code], cwd=clone / "work", check=True, capture_output=True
            )
            return served, time.perf_counter() - start


def cell_seconds(lesson):
    """The kernel's time for each cell of a solution, by kind: set-up, check, first figure or other."""
    notebook, kinds = solution(lesson), {"setup": [], "check": [], "figure": [], "other": []}
    NotebookClient(notebook, store_widget_state=False, extra_arguments=["--log-level=ERROR"]).execute()
    for cell in notebook.cells:
        if cell.cell_type == "code":
            start, end = (
                datetime.fromisoformat(cell.metadata.execution[f"iopub.status.{state}"])
                for state in ("busy", "idle")
            )
            kind = (
                "setup"
                if "setup" in tags(cell)
                else "check"
                if CHECK_CALL.fullmatch(cell.source)
                else "other"
            )
            kinds[kind].append((end - start).total_seconds())
            if "plotly" in str([list(output.get("data", {})) for output in cell.outputs]):
                kinds["figure"].append(kinds[kind][-1])
    return kinds


def print_waits(lessons):
    print("| Lesson | Set-up cell, s | First figure, s | Slowest check, s | Slowest other cell, s |")
    print("| --- | --- | --- | --- | --- |")
    for lesson in lessons:
        seconds = cell_seconds(lesson)
        figure = f"{seconds['figure'][0]:.2f}" if seconds["figure"] else "none"
        slowest = f"{max(seconds['check']):.2f} | {max(seconds['other']):.2f}"
        print(f"| {lesson} | {seconds['setup'][0]:.2f} | {figure} | {slowest} |", flush=True)


def print_whole_runs(lessons):
    print("| Solution | 2 cores, s | 1 core, s | 1 core, peak MB | Explorer move, median and worst ms |")
    print("| --- | --- | --- | --- | --- |")
    for lesson in lessons:
        two_cores, _ = run_solution(lesson, cores=2)
        one_core, megabytes = run_solution(lesson, cores=1)
        moves = move_milliseconds(lesson)
        explorer = f"{statistics.median(moves):.0f}, {max(moves):.0f}" if moves else "none"
        print(f"| {lesson} | {two_cores:.1f} | {one_core:.1f} | {megabytes:.0f} | {explorer} |", flush=True)


if __name__ == "__main__":
    if not sys.argv[1:]:
        print(
            "From a fresh clone: {:.1f} s to JupyterLab, {:.1f} s to the first check.\n".format(
                *first_task_seconds()
            )
        )
    print_waits(sys.argv[1:] or LESSONS)
    print()
    print_whole_runs(sys.argv[1:] or LESSONS)
