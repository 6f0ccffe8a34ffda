"""Keep the tables and pages of a marks folder in step with its records and marks."""

from pathlib import Path

from helpers.instructor.marking.folder import MarksFolder
from helpers.instructor.marking.gradebook import Gradebook
from helpers.instructor.reports.class_report import class_report
from helpers.instructor.reports.pages import feedback_page, page_name, render
from helpers.instructor.reports.tables import TABLES, sums, write_tables
from helpers.instructor.storage import RECORDS, locked, write_whole

REPORT, ATTENTION, FEEDBACK = "report.html", "attention.html", "feedback"
PUBLISHED = (*TABLES, REPORT, ATTENTION, FEEDBACK)


class Publisher:
    """After its first time, it writes again only the pages of students whose marks have changed."""

    def __init__(self, out: Path, folder: MarksFolder | None = None) -> None:
        self.out, self._folder = out, folder or MarksFolder(out)
        self._published: Gradebook | None = None

    def publish(self) -> Gradebook:
        with locked(self.out, "publishing"):
            book = self._folder.read()
            if book is not self._published:
                write_tables(self.out, book)
                write_whole(self.out / REPORT, class_report(self.out, book))
                write_whole(self.out / ATTENTION, render("attention.html", self.out, book=book))
                self._write_feedback(book)
                self._published = book
            return book

    def _write_feedback(self, book: Gradebook) -> None:
        students, most = book.by_student(), sum(lesson.most() for lesson in book.lessons)
        self._remove_other_pages({page_name(student.name) for student in students})
        changed = set(students)
        if (earlier := self._published) and earlier.classlist is book.classlist:
            changed = {
                row.student
                for row, old in zip(book.rows, earlier.rows, strict=True)
                if [s.mark and s.mark.line for s in row.scores]
                != [s.mark and s.mark.line for s in old.scores]
                or row.reasons != old.reasons
            }
        for student in changed:
            rows = students[student]
            page = feedback_page(self.out, student.name, rows, (sums(book, rows)[-1], most))
            write_whole(self.out / FEEDBACK / page_name(student.name), page)

    def _remove_other_pages(self, names: set[str]) -> None:
        """Only pages that were written here: the instructor may keep other files beside them."""
        listing = self.out / RECORDS / "pages.txt"
        earlier = listing.read_text(encoding="utf-8").split("\n") if listing.exists() else []
        for page in (self.out / FEEDBACK).glob("*.html"):
            if page.name not in names and page.name in earlier:
                page.unlink()
        write_whole(listing, "\n".join(sorted(names)))
