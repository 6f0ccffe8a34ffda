"""Turn each file of a download into a submission: its lesson, the clues to its owner, and its problem."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from importlib.metadata import version
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from helpers.handout.exercises import lesson_names
from helpers.instructor.execution.results import Result
from helpers.instructor.intake.downloads import File, files_in, notebook_in_zip
from helpers.instructor.intake.names import id_key, tidy
from helpers.instructor.intake.notebooks import Notebook, NotGradable, exercise, read_notebook, recognise
from helpers.instructor.intake.path_names import Handed, PathNames, lesson_pattern, name_in
from helpers.instructor.intake.platforms import PLATFORMS, Sender, sender_of
from helpers.instructor.intake.written_answers import written_answers
from helpers.instructor.storage import content_digest, digest
from helpers.lessons.guesses import read_guesses

NO_NOTEBOOK = "the file is not a notebook"
# With this fraction of its notebooks for one lesson, a platform's download is that lesson's assignment.
MOST = 0.75
Receipts = dict[str, dict[str, Any]]


@dataclass
class Submission:
    """One file that was handed in. It holds facts only: `identity` concludes whose it is.

    Attributes
    ----------
    id
        Never changes. Marks refer to it, so that a mark stays with the work for which it was given.
    source, file, digest, modified
        The download, the path within it, the digest of the content, and the file's date in seconds.
    first_run, last_run
        The runs of the grader, counted from 1, in which the file arrived and was last seen.
    sender, typed, path_names, label
        What the platform says, the name in the notebook, the names in the path, and the likeliest of those.
    members
        The keys of a group's students when it handed this in. Groups may change later.
    dropped
        Set by ``--fresh``. The file counts for nothing, and is remembered only for its marks.
    """

    source: str
    file: str
    id: str = ""
    digest: str = ""
    modified: float = 0
    first_run: int = 0
    last_run: int = 0
    sender: Sender | None = None
    typed: str = ""
    path_names: list[str] = field(default_factory=list)
    label: str = ""
    members: list[str] = field(default_factory=list)
    lesson: str = ""
    problem: str = ""
    code_digest: str = ""
    answers: dict[str, str | None] = field(default_factory=dict)
    guesses: dict[str, str] = field(default_factory=dict)
    result: Result | None = None
    dropped: bool = False

    @property
    def is_extra(self) -> bool:
        """Whether it was never meant to be a notebook, as an image or a platform's online text."""
        return self.problem == NO_NOTEBOOK and ".ipynb" not in self.file.lower()

    @property
    def scope(self) -> str:
        return PLATFORMS[self.sender.platform].scope(self.lesson) if self.sender else ""

    @property
    def account(self) -> str:
        if self.sender is None:
            return ""
        # Anonymous ids differ by case, which other ids do not.
        exact = PLATFORMS[self.sender.platform].per_assignment
        return f"{self.scope} {self.sender.account if exact else id_key(self.sender.account)}"


class Arrival(NamedTuple):
    """``notebook`` is None if there is nothing to run."""

    submission: Submission
    notebook: Notebook | None


class Download(NamedTuple):
    """``extras`` are other files from students who also handed in a notebook."""

    arrivals: list[Arrival]
    extras: list[str]


def take_in(
    download: Path, skipped: Collection[Path] = (), keep: Callable[[str, bytes], None] = lambda *_: None
) -> Download:
    """Read a download. ``keep`` gets each notebook's digest and content."""
    source = download.resolve()
    receipts: Receipts = {}
    arrivals = [_arrival(file, source, keep, receipts) for file in files_in(download, skipped)]
    for each, _ in arrivals:
        if each.sender and each.account in receipts:
            each.sender = replace(each.sender, **receipts[each.account])
    platforms = {PLATFORMS[each.sender.platform] for each, _ in arrivals if each.sender}
    added = {name for platform in platforms for name in platform.own_files}
    arrivals = [
        Arrival(each, notebook)
        for each, notebook in arrivals
        if each.sender or PurePosixPath(each.file).name not in added
    ]
    if not arrivals:
        raise ValueError(f"{download} holds no files.")
    _guess_lessons(arrivals)
    _name_paths(arrivals, source)
    _doubt_other_lessons(arrivals)

    def sent_by(file: Submission) -> str:
        return file.sender.account if file.sender else file.label

    with_notebook = {sent_by(each) for each, _ in arrivals if not each.is_extra}
    extras = {each.file for each, _ in arrivals if each.is_extra and sent_by(each) in with_notebook}
    return Download([each for each in arrivals if each.submission.file not in extras], sorted(extras))


def _arrival(file: File, source: Path, keep: Callable[[str, bytes], None], receipts: Receipts) -> Arrival:
    # The download may be one student's folder or file, taken out of the platform's zip.
    parts = PurePosixPath(file.name).parts
    outside = source.parent.name if source.name == file.name else source.name
    sender = sender_of([outside, *parts] if "_assignsubmission_" in outside else parts)
    submission = Submission(str(source), file.name, modified=file.modified, sender=sender)
    content = b""
    try:
        content = file.read()
        submission.digest = content_digest(content)
        content = notebook_in_zip(content) if file.name.lower().endswith(".zip") else content
        notebook = read_notebook(content)
        keep(submission.digest, content)
        submission.typed = tidy(notebook.student)
        submission.lesson = recognise(notebook)
    except NotGradable as problem:
        submission.problem = f"the file {problem}"
        receipt = sender and PLATFORMS[sender.platform].receipt
        if (
            receipt
            and file.name.endswith(".txt")
            and (found := receipt.search(content[:1000].decode(errors="replace")))
        ):
            receipts[submission.account] = {
                key: tidy(text) for key, text in found.groupdict().items() if text
            }
        return Arrival(submission, None)
    submission.answers = written_answers(notebook, submission.lesson)
    submission.guesses = read_guesses(submission.lesson, notebook.code)
    submission.code_digest = digest(notebook.code)
    code = "\n".join(notebook.code)
    if notebook.release not in (None, version("foldwise")) and not all(
        task_id in code for task_id in exercise(submission.lesson).checked
    ):
        submission.problem = f"the notebook is from Foldwise {notebook.release}, and lacks a current task"
    return Arrival(submission, notebook.code_only())


def _guess_lessons(arrivals: Sequence[Arrival]) -> None:
    """Give a file that cannot be read the lesson that it is named after, or that all the others are for."""
    handed_in = {each.lesson for each, notebook in arrivals if notebook}
    only_lesson = handed_in.pop() if len(handed_in) == 1 else ""
    for unread in (each for each, notebook in arrivals if not notebook):
        named = (name for name in lesson_names() if re.search(lesson_pattern(name), unread.file, re.I))
        unread.lesson = next(named, only_lesson)


def _doubt_other_lessons(arrivals: Sequence[Arrival]) -> None:
    """A student who uploads last week's notebook by mistake must not change last week's points unnoticed."""
    sent = [(each, each.sender.account) for each, notebook in arrivals if notebook and each.sender]
    for usual, count in Counter(each.lesson for each, _ in sent).most_common(1):
        have_it = {account for each, account in sent if each.lesson == usual}
        for each, account in sent:
            if count >= MOST * len(sent) and account not in have_it:
                each.problem = f"the notebook was handed in where the class handed in {usual}"


def _name_paths(arrivals: Sequence[Arrival], source: Path) -> None:
    unsent = [each for each, _ in arrivals if not each.sender]
    # A stray file beside the class's folder must not turn that folder into a student.
    notebooks = [each for each in unsent if not each.is_extra]
    names = PathNames([Handed(each.file, each.lesson) for each in notebooks])
    for each in unsent:
        each.path_names, each.label = names.of(Handed(each.file, each.lesson))
    if not any(each.path_names or each.sender for each, _ in arrivals if not each.is_extra):
        # No path has a name, so this is one student's zip or folder.
        folder = source.parent if source.is_file() else source
        own = source.stem if source.suffix.lower() == ".zip" else folder.name
        for each in notebooks:
            each.label = name_in(own, each.lesson)
            each.path_names = [each.label] if each.label else []
