"""A marks folder: read its present state, and change the marks without losing anybody else's."""

from collections.abc import Callable
from pathlib import Path
from threading import RLock

from helpers.instructor.marking.gradebook import Classlist, Gradebook
from helpers.instructor.marking.marks import MARKS_FILE, MarksFile
from helpers.instructor.marking.migration import migrate
from helpers.instructor.marking.records import Records
from helpers.instructor.storage import locked, write_whole


class MarksFolder:
    """Looks at the disk on every call, and works out again only what has changed there."""

    def __init__(self, out: Path) -> None:
        self.out = out
        self._book: Gradebook | None = None
        self._stamp: tuple[int, ...] = ()
        self._text: bytes | None = None
        self._threads = RLock()
        migrate(out)

    def read(self) -> Gradebook:
        with self._threads:
            return self._read()

    def _read(self) -> Gradebook:
        path, book = self.out / MARKS_FILE, self._book
        if not path.exists() and book and self._text is not None:
            raise ValueError(f"{path} is gone. Put it back.")
        text, stamp = path.read_bytes() if path.exists() else None, self._records_stamp()
        if book and (text, stamp) == (self._text, self._stamp):
            return book
        marks = MarksFile() if text is None else MarksFile.parse(text, path)
        records = book.classlist.records if book and stamp == self._stamp else Records.load(self.out)
        book = self._join(records, marks)
        self._book, self._text, self._stamp = book, text, stamp
        return book

    def change(self, edit: Callable[[Gradebook], MarksFile]) -> Gradebook:
        """Apply an edit to what is on disk now. When this returns, the result is on disk."""
        with locked(self.out, "writing", seconds=10), self._threads:
            before = self.read()
            marks = edit(before)
            book, text = self._join(before.classlist.records, marks), marks.as_bytes()
            write_whole(self.out / MARKS_FILE, text)
            self._book, self._text = book, text
            return book

    def _join(self, records: Records, marks: MarksFile) -> Gradebook:
        classlist = self._book.classlist if self._book else None
        if not (classlist and classlist.records is records and classlist.decisions == marks.decisions):
            classlist = Classlist(records, marks.decisions)
        return Gradebook(classlist, marks)

    def _records_stamp(self) -> tuple[int, ...]:
        path = Records.path(self.out)
        status = path.stat() if path.exists() else None
        return (status.st_mtime_ns, status.st_size, status.st_ino) if status else ()
