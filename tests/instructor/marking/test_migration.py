"""A marks folder of release 0.1.0 opens whole.

That release's own `grade` and marking view wrote the zip. It has the downloads, the roster and `marks/`: a
class with namesakes, a resubmission, a mailed revision, a damaged file and a mark that fits nobody.
"""

import json
from pathlib import Path
from zipfile import ZipFile

import pytest

from helpers.instructor.marking.records import Records
from helpers.instructor.reports.publishing import Publisher
from tests.instructor.handing_in import (
    book_of,
    table,
)


@pytest.fixture
def old(tmp_path, out):
    """What the old tables say."""
    with ZipFile(Path(__file__).with_name("marks_of_0_1_0.zip")) as archive:
        archive.extractall(tmp_path)
    return facts(out)


def facts(out):
    kept = ("student", "lesson", "auto_points", "manual_points", "file")
    rows = {(*(row[name] for name in kept), row["status"].partition(":")[0]) for row in table(out)}
    return rows, {tuple(row.values()) for row in table(out, "tasks.csv") if row["task"] in ("1A", "1B")}


def test_every_mark_and_comment_is_where_it_was_and_the_old_files_are_kept(old, out):
    files = {
        name: (out / name).read_bytes() for name in ("marks.json", "records/class.json", "gradebook.csv")
    }
    book = Publisher(out).publish()
    assert facts(out) == old
    comments = [each["comment"] for each in json.loads(files["marks.json"])["marks"]]
    assert [each.comment for each in book.marks.marks] == comments and len(comments) == 13
    assert [each.comment for each, _ in book.strays] == ["For nobody."]
    assert files == {name: (out / "records" / "format-1" / Path(name).name).read_bytes() for name in files}


def test_old_downloads_graded_again_keep_their_points_and_undo_nothing(old, out, grade_files, tmp_path):
    for name in "mail", "late", "start", "first":
        grade_files(tmp_path / f"{name}.zip")
    assert facts(out) == old


def test_interrupted_migration_is_finished_later(old, out, monkeypatch):
    def disk_full(*_):
        raise OSError("No space left on device")

    marks = (out / "marks.json").read_bytes()
    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(Records, "save", disk_full)
        book_of(out)
    Publisher(out).publish()
    assert facts(out) == old and (out / "records" / "format-1" / "marks.json").read_bytes() == marks
