"""Run one notebook, probe its answers and judge them. A cell that goes wrong costs no other task."""

import json
import re
import time
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from textwrap import shorten
from threading import Lock
from typing import NamedTuple

from helpers.checks import Outcome, Verdict, decide
from helpers.handout.cells import without_guess
from helpers.instructor.execution.results import Result
from helpers.instructor.execution.sandbox.launch import Kernel, Launcher
from helpers.instructor.execution.sandbox.limits import (
    MEGABYTE,
    MEMORY,
    PROCESSES,
    SECONDS_TO_START,
    Ending,
    Reply,
)
from helpers.instructor.intake.notebooks import CHECK, STUDENT, Notebook, defines, exercise
from helpers.lessons import load_lesson

TIMEOUTS_A_NOTEBOOK = 20
MOST_NOTES = 20
# A check takes about a second. This is enough to tell a loop from a large experiment that was cut short.
SECONDS_AFTER_A_TIMEOUT = 10
TIMED_OUT = {Ending.INTERRUPTED, Ending.STUCK}
RANKS = {Outcome.NOT_ATTEMPTED: 0, Outcome.NOT_YET: 1, Outcome.CORRECT: 2}
MISSING_PACKAGE = re.compile(r"ModuleNotFoundError: No module named '([\w.]{1,80})'")
MISSING_FILE = re.compile(r"FileNotFoundError: .{0,40}No such file or directory: ('[^']{1,80}')")
FUNCTION = re.compile(r"^(?:def|class) +(\w+)", re.MULTILINE)
# Names only builtins, so that it still works after the student's `%reset`.
PROBE = f'__import__("importlib").import_module("{__package__}.sandbox.kernel").probe({{!r}}, {{!r}}, {{}})'

# A judge silences the output of the whole process, so two must not overlap.
_judging = Lock()


class Run(NamedTuple):
    """The step that runs a cell. Cells of every kind count, from 1."""

    number: int
    source: str


class Probe(NamedTuple):
    """The step that tries an answer."""

    task_id: str


def plan(notebook: Notebook, lesson: str) -> Iterator[Run | Probe]:
    """The steps that follow the lesson's own set-up cell, which always runs first."""
    given, ids = exercise(lesson), [task.id for task in load_lesson(lesson).tasks]
    idle = {"", *given.sources("display", "explorer", "guess"), *(f'check("{task_id}")' for task_id in ids)}
    stubs = dict(zip(given.sources("answer"), ids, strict=True))
    (setup,) = given.sources("setup")
    so_far = ""
    for number, cell in enumerate(notebook.cells, start=1):
        if cell.kind != "code":
            continue
        if cell.source in stubs and stubs[cell.source] in so_far:
            # The student answered in a copy above this stub, which is about to overwrite that.
            yield Probe(stubs[cell.source])
        repeats_setup = not so_far and STUDENT.sub("", cell.source) == STUDENT.sub("", setup)
        if without_guess(cell.source) not in idle and not repeats_setup:
            so_far += cell.source
            yield Run(number, cell.source)
        yield from (Probe(name) for name in dict.fromkeys(CHECK.findall(cell.source)) if name in ids)
    yield from map(Probe, ids)


def run_notebook(notebook: Notebook, lesson: str, launcher: Launcher, *, seed: int, timeout: float) -> Result:
    """Grade a notebook's tasks. If its kernel is lost, a new one runs the cells that did no harm."""
    attempt = _Attempt(lesson, seed, timeout, deque(plan(notebook, lesson)))
    while attempt.steps:
        with launcher.kernel() as kernel:
            attempt.set_up(kernel)
            attempt.go_on(kernel)
    return attempt.result()


@dataclass
class _Attempt:
    lesson: str
    seed: int
    timeout: float
    steps: deque[Run | Probe]
    verdicts: dict[str, Verdict] = field(default_factory=dict)
    notes: dict[int, str] = field(default_factory=dict)
    seconds: float = 0
    timed_out: bool = False
    problem: str = ""
    # The different cells that have run, and for each task how many of them came before its last try.
    ran: list[str] = field(default_factory=list)
    tried_after: dict[str, int] = field(default_factory=dict)
    # The tasks whose try timed out, and those that a cell was using when it timed out.
    looping: set[str] = field(default_factory=set)
    suspects: set[str] = field(default_factory=set)

    def set_up(self, kernel: Kernel) -> None:
        # Seeded, so that an answer which sets no seed fares the same each time.
        seeding = f"__import__('numpy').random.seed({self.seed}); __import__('random').seed({self.seed})\n"
        reply = kernel.execute(seeding + exercise(self.lesson).sources("setup")[0], "", SECONDS_TO_START)
        if reply.ending is not Ending.FINISHED:
            raise OSError(f"the set-up cell of {self.lesson} fails here ({reply.ending}). {reply.text}")

    def go_on(self, kernel: Kernel) -> None:
        """Take steps until none is left or the kernel is lost."""
        harmless: list[Run] = []
        while self.steps:
            if self.seconds > TIMEOUTS_A_NOTEBOOK * self.timeout:
                self.problem = f"was stopped after {TIMEOUTS_A_NOTEBOOK * self.timeout:g} seconds in all"
                self.timed_out = True
                self.steps.clear()
                return
            step, started = self.steps.popleft(), time.monotonic()
            ending = self._run(kernel, step) if isinstance(step, Run) else self._probe(kernel, step.task_id)
            self.seconds += time.monotonic() - started
            self.timed_out |= ending in TIMED_OUT
            if ending in {Ending.STUCK, Ending.DIED, Ending.GREEDY}:
                if any(isinstance(later, Probe) and self._is_open(later.task_id) for later in self.steps):
                    self.steps.extendleft(reversed(harmless))
                else:
                    self.steps.clear()
                return
            if isinstance(step, Run) and ending is not Ending.INTERRUPTED:
                harmless.append(step)

    def result(self) -> Result:
        unseen = Verdict(Outcome.NOT_ATTEMPTED, "The notebook was stopped before it got to this task.")
        verdicts = {task.id: self.verdicts.get(task.id, unseen) for task in load_lesson(self.lesson).tasks}
        notes = [note for _, note in sorted(self.notes.items())][:MOST_NOTES]
        errors = " ".join([*notes, *(verdict.message for verdict in verdicts.values())])
        if not self.problem and any(map(self._is_open, verdicts)):
            if name := MISSING_PACKAGE.search(errors):
                self.problem = f"imports {name[1]}, which is not installed here; that may have cost points"
            elif name := MISSING_FILE.search(errors):
                self.problem = f"reads {name[1]}, which only the student has; that may have cost points"
        return Result(verdicts, notes, self.problem, self.timeout if self.timed_out else None)

    def _is_open(self, task_id: str) -> bool:
        return task_id not in self.verdicts or self.verdicts[task_id].outcome is not Outcome.CORRECT

    def _may_differ(self, task_id: str) -> bool:
        """Whether another try could go better. One that looped must have been defined anew."""
        if task_id not in self.tried_after:
            return True
        before, since = self.ran[: self.tried_after[task_id]], self.ran[self.tried_after[task_id] :]
        if task_id not in self.looping:
            return bool(since)
        names = {task_id, *FUNCTION.findall("\n".join(before))}
        return any(defines(source, name) for source in since for name in names)

    def _seconds_for(self, task_ids: set[str]) -> float:
        """An answer that loops costs the whole time-out only once."""
        return min(self.timeout, SECONDS_AFTER_A_TIMEOUT) if task_ids & self.suspects else self.timeout

    def _run(self, kernel: Kernel, step: Run) -> Ending:
        words = set(re.findall(r"\w+", step.source))
        used = {task.id for task in load_lesson(self.lesson).tasks} & words
        seconds = self._seconds_for(used)
        reply = kernel.execute(step.source, "", seconds)
        if step.source not in self.ran:
            self.ran.append(step.source)
        if reply.ending in TIMED_OUT:
            self.suspects |= used
        if reply.ending is not Ending.FINISHED:
            start = step.source.strip().partition("\n")[0][:60].replace("`", "'")
            self.notes[step.number] = (
                f"Cell {step.number}, which begins `{start}`, {_trouble(reply, seconds)}"
            )
        return reply.ending

    def _probe(self, kernel: Kernel, task_id: str) -> Ending:
        if not (self._is_open(task_id) and self._may_differ(task_id)):
            return Ending.FINISHED
        seconds, self.tried_after[task_id] = self._seconds_for({task_id}), len(self.ran)
        reply = kernel.execute("", PROBE.format(self.lesson, task_id, self.seed), seconds)
        self.looping.discard(task_id)
        if reply.ending in TIMED_OUT:
            self.looping.add(task_id)
            self.suspects.add(task_id)
        if reply.ending is Ending.FINISHED:
            with _judging:
                # Most right answers give the same few results. Long ones would fill the memory.
                judge = _remembered_verdict if len(reply.text) < MEGABYTE / 8 else _verdict
                verdict = judge(self.lesson, task_id, self.seed, reply.text)
        else:
            message = f"Trying `{task_id}` on the check's own inputs {_trouble(reply, seconds)}"
            verdict = Verdict(Outcome.NOT_YET, message)
        if verdict.outcome is Outcome.NOT_ATTEMPTED:
            # The check's own message is about running cells, which is of no help after handing in.
            verdict = Verdict(verdict.outcome, f"Running the notebook left no answer in `{task_id}`.")
        earlier = self.verdicts.get(task_id, verdict)
        self.verdicts[task_id] = max(earlier, verdict, key=lambda each: RANKS[each.outcome])
        return reply.ending


def _trouble(reply: Reply, seconds: float) -> str:
    match reply.ending:
        case Ending.RAISED:
            return f"raised {shorten(reply.text, 300)}"
        case Ending.DIED:
            return "killed the kernel."
        case Ending.GREEDY:
            return f"used more than {MEMORY // MEGABYTE:,} MB of memory or {PROCESSES} processes."
        case _:
            return f"was stopped after {seconds:g} seconds."


def _verdict(lesson: str, task_id: str, seed: int, observation: str) -> Verdict:
    task = load_lesson(lesson).task(task_id)
    assert task is not None
    try:
        verdict = decide(task, json.loads(observation), seed)
    except (ValueError, RecursionError):
        verdict = decide(task, None, seed)
    # A judge may quote the student's result, which can be of any length.
    return Verdict(verdict.outcome, verdict.message[:2000], verdict.points)


_remembered_verdict = lru_cache(maxsize=128)(_verdict)
