"""Turn each file of a download into an entry: whose it is, which lesson, and what is wrong with it."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

from helpers.handout.exercises import lesson_names
from helpers.instructor.intake.downloads import File, files_in, notebook_in_zip
from helpers.instructor.intake.names import Clues, lesson_pattern, name_key, owners, tidy
from helpers.instructor.intake.notebooks import (
    Notebook,
    NotGradable,
    exercise,
    read_notebook,
    recognise,
    written_answers,
)
from helpers.instructor.marking.records import Entry


class Arrival(NamedTuple):
    """``notebook`` is None if there is nothing to run."""

    entry: Entry
    notebook: Notebook | None


def take_in(download: Path, passed_over: Collection[Path], earlier: Sequence[Entry]) -> list[Arrival]:
    """Read a download. The ``earlier`` entries keep namesakes apart from one run to the next."""
    source = download.resolve()
    arrivals = [_arrival(file, str(source)) for file in files_in(download, passed_over)]
    if not arrivals:
        raise ValueError(f"{download} holds no files.")
    label = (
        source.stem
        if source.suffix.lower() == ".zip"
        else (source if source.is_dir() else source.parent).name
    )
    _guess_lessons(arrivals)
    _name(arrivals, label)
    _tell_namesakes_apart([entry for entry, _ in arrivals], earlier)
    return arrivals


def _arrival(file: File, source: str) -> Arrival:
    entry = Entry(source, file.name)
    try:
        content = file.read()
        entry.digest = hashlib.sha256(content).hexdigest()[:32]
        notebook = read_notebook(notebook_in_zip(content) if file.name.lower().endswith(".zip") else content)
        entry.lesson = recognise(notebook)
    except NotGradable as problem:
        entry.problem = f"the file {problem}"
        return Arrival(entry, None)
    entry.answers = written_answers(notebook, entry.lesson)
    code = "\n".join(notebook.code)
    if notebook.release not in (None, version("foldwise")) and not all(
        task_id in code for task_id in exercise(entry.lesson).checked
    ):
        entry.problem = f"the notebook is from Foldwise {notebook.release}, and lacks a task of this release"
    return Arrival(entry, notebook.code_only())


def _guess_lessons(arrivals: Sequence[Arrival]) -> None:
    """Give a file that cannot be read the lesson that it is named after, or that all the others are for."""
    handed_in = {entry.lesson for entry, notebook in arrivals if notebook}
    only_lesson = handed_in.pop() if len(handed_in) == 1 else ""
    for entry in (entry for entry, notebook in arrivals if not notebook):
        named = (name for name in lesson_names() if re.search(lesson_pattern(name), entry.file, re.I))
        entry.lesson = next(named, only_lesson)


def _name(arrivals: Sequence[Arrival], download: str) -> None:
    clues = [
        Clues(entry.file, entry.lesson, notebook.student if notebook else None)
        for entry, notebook in arrivals
    ]
    found = owners(clues, download)
    one_person = not any(
        owner.name for owner, clue in zip(found, clues, strict=True) if clue.typed is not None
    )
    for (entry, _), owner in zip(arrivals, found, strict=True):
        entry.student, entry.account = owner
        if not owner.name and one_person:
            entry.student = tidy(download) or "unnamed"
        elif not owner.name:
            entry.student = f"unnamed ({entry.file})"
            entry.problem = (
                entry.problem or "nothing says whose file this is; put a name into the file's name"
            )


def _tell_namesakes_apart(entries: Sequence[Entry], earlier: Sequence[Entry]) -> None:
    """Add the platform's number to a name that two accounts share."""
    known = {(old.account, name_key(old.student.removesuffix(f" ({old.account})"))): old for old in earlier}
    accounts = defaultdict(set)
    # Moodle numbers its participants anew for each assignment, so only one lesson's accounts compare.
    for entry in [*earlier, *entries]:
        if entry.account:
            name = entry.student.removesuffix(f" ({entry.account})")
            accounts[name_key(name), entry.lesson].add(entry.account)
    for entry in (entry for entry in entries if entry.account):
        key = name_key(entry.student)
        if same_account := known.get((entry.account, key)):
            entry.student = same_account.student
        elif len(accounts[key, entry.lesson]) > 1:
            entry.student += f" ({entry.account})"
