"""Bring a marks folder of release 0.1.0 (format 1) into the present format, and keep a copy of its files."""

import re
import shutil
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any

from helpers.instructor.execution.results import Result
from helpers.instructor.intake.names import name_key
from helpers.instructor.intake.platforms import sender_of
from helpers.instructor.intake.roster import Listed
from helpers.instructor.intake.submissions import Submission
from helpers.instructor.marking.marks import MARKS_FILE, Mark, MarksFile
from helpers.instructor.marking.outline import Outline
from helpers.instructor.marking.records import Records
from helpers.instructor.storage import FORMAT, RECORDS, digest, locked, parse_versioned, write_whole

OLD_FILES = Path(RECORDS, "format-1")
# These are written anew, under names that may differ, or are of no more use.
MOVED = ("feedback", "marking.ipynb")


def migrate(out: Path) -> None:
    """Do nothing to a folder that is in the present format. An interrupted migration can be run again."""
    path = Records.path(out)
    if not _is_old(path):
        return
    with locked(out, "writing"):
        if not _is_old(path):
            return
        marks_path, copies = out / MARKS_FILE, out / OLD_FILES
        marks = MarksFile.parse(marks_path.read_bytes(), marks_path) if marks_path.exists() else MarksFile()
        try:
            records = _records(parse_versioned(path.read_bytes(), path, formats=[1]))
        except (LookupError, TypeError, AttributeError) as problem:
            raise ValueError(f"{path} is damaged ({problem!r}). Restore a copy.") from None
        for old in [path, *out.glob("*.*")]:
            if (
                old.is_file()
                and old.suffix in {".json", ".csv", ".html"}
                and not (copies / old.name).exists()
            ):
                write_whole(copies / old.name, old.read_bytes())
        for name in MOVED:
            if (out / name).exists() and not (copies / name).exists():
                shutil.move(out / name, copies / name)
        tied = [_tied(mark, records) for mark in marks.marks]
        write_whole(marks_path, MarksFile(tied).as_bytes())
        records.save(out)


def _is_old(path: Path) -> bool:
    if not path.exists():
        return False
    with path.open("rb") as file:
        if file.read(20).startswith(b'{"format": %d,' % FORMAT):
            return False
    return parse_versioned(path.read_bytes(), path, formats=(1, FORMAT))["format"] == 1


def _records(content: dict[str, Any]) -> Records:
    roster = [
        Listed(each["name"].removesuffix(f" ({each['id']})"), {"id": each["id"]} if each["id"] else {})
        for each in content["roster"]
    ]
    submissions = [file for entry in content["entries"] for file in _submissions(entry)]
    lessons = {name: Outline.of(name) for name in sorted({file.lesson for file in submissions} - {""})}
    return Records(content["seed"], content["solutions"], roster, lessons, submissions)


def _submissions(entry: dict[str, Any]) -> list[Submission]:
    """The entry's file, after one for each earlier file that it replaced."""
    unnamed = re.fullmatch(r"unnamed \(.*\)", entry["student"])
    name = "" if unnamed else entry["student"]
    file = Submission(
        entry["source"],
        entry["file"],
        id=digest(entry["source"], entry["file"], entry["digest"])[:16],
        digest=entry["digest"],
        first_run=1,
        last_run=1,
        sender=sender_of(PurePosixPath(entry["file"]).parts),
        path_names=[name] if name else [],
        label=name,
        lesson=entry["lesson"],
        problem="" if unnamed and entry["result"] else entry["problem"],
        # Format 1 also called an answer blank when it had not found it.
        answers={question: answer or None for question, answer in entry["answers"].items()},
        result=entry["result"] and Result.from_json(entry["result"]),
    )
    # Only their digests are known. They keep an old download from undoing a resubmission.
    earlier = replace(file, source="", first_run=0, last_run=0, result=None, answers={})
    return [
        *(
            replace(earlier, id=digest(file.id, old)[:16], digest=old, problem="the file was replaced")
            for old in entry["replaces"]
        ),
        file,
    ]


def _tied(mark: Mark, records: Records) -> Mark:
    """The mark with the id of its file. If that is unclear, the mark is found by its name or is listed."""
    lessons = {name for name, lesson in records.lessons.items() if lesson.item(mark.question)}
    files = [file for file in records.submissions if file.lesson in lessons]
    named = [file for file in files if file.source and name_key(file.label) == name_key(mark.student)]
    marked = [file for file in files if file.digest == mark.notebook]
    for fitting in [file for file in named if file in marked], named, marked:
        if len(fitting) == 1:
            return replace(mark, submission=mark.submission or fitting[0].id)
    return mark
