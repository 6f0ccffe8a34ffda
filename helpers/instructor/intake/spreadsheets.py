"""Read a table from CSV or .xlsx, and write it back as CSV in the form in which it came."""

import csv
import io
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from zipfile import ZipFile

LARGEST_FILE = 5 * 2**20
LARGEST_UNPACKED = 20 * LARGEST_FILE
MOST_ROWS = 20_000
MOST_COLUMNS = 1000
BOM = "\N{BOM}"


@dataclass
class Spreadsheet:
    """``header_at`` is the position of the header among the ``rows``, or None if there is none."""

    rows: list[list[str]]
    header_at: int | None
    delimiter: str = ","
    line_end: str = "\r\n"
    start: str = ""

    def body(self) -> list[tuple[int, list[str]]]:
        """The rows under the header that are not empty, each with the number that a spreadsheet shows."""
        numbered = list(enumerate(self.rows, start=1))[(self.header_at or 0) + 1 :]
        return [(number, row) for number, row in numbered if any(map(str.strip, row)) and row != self.header]

    @property
    def header(self) -> list[str]:
        return self.rows[self.header_at or 0]

    def as_csv(self) -> str:
        text = io.StringIO()
        csv.writer(text, delimiter=self.delimiter, lineterminator=self.line_end).writerows(self.rows)
        return self.start + text.getvalue()


HeaderTest = Callable[[Sequence[str], Sequence[str]], bool]


def read_spreadsheet(path: Path, is_header: HeaderTest) -> Spreadsheet:
    """``is_header`` gets a row and the one below. Titles may stand above the header."""
    if not path.is_file():
        raise ValueError(f"{path} does not exist, or is no file.")
    if path.stat().st_size > LARGEST_FILE:
        raise ValueError(f"{path} is larger than {LARGEST_FILE // 2**20} MB, which no list of a class is.")
    if path.suffix.lower() == ".xlsx":
        rows = _xlsx_rows(path)
        return Spreadsheet(rows, _header_at(rows, is_header))
    try:
        return _read_csv(path, is_header)
    except UnicodeError:
        raise ValueError(
            f'{path} is not CSV in UTF-8. In your spreadsheet, save it as "CSV UTF-8" or as .xlsx.'
        ) from None


def cell(row: Sequence[str], column: int | None) -> str:
    """A row's text in a column. A row may end early."""
    return row[column].strip() if column is not None and column < len(row) else ""


def _header_at(rows: Sequence[Sequence[str]], is_header: HeaderTest) -> int | None:
    filled = [at for at, row in enumerate(rows) if any(row)]
    below = [*(rows[at] for at in filled[1:]), []]
    return next((at for at, row in zip(filled, below, strict=False) if is_header(rows[at], row)), None)


def _read_csv(path: Path, is_header: HeaderTest) -> Spreadsheet:
    whole = path.read_bytes().decode()
    text, fitting = whole.removeprefix(BOM), []
    for delimiter in ",;\t":
        # The start is enough to find the header, and cannot hold a field that is too long for `csv`.
        rows = list(csv.reader(io.StringIO(text[: csv.field_size_limit()], newline=""), delimiter=delimiter))
        if (at := _header_at(rows, is_header)) is not None:
            fitting.append((at, -len(rows[at]), delimiter))
    if not fitting:
        return Spreadsheet([], None)
    at, _, delimiter = min(fitting, key=lambda found: found[:2])
    rows = []
    try:
        rows.extend(csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, strict=True))
    except csv.Error:
        raise ValueError(f'{path}, row {len(rows) + 1}: a quote (") has no partner. Remove it.') from None
    line_end = "\r\n" if "\r\n" in text else "\n"
    return Spreadsheet(rows, at, delimiter, line_end, BOM if whole != text else "")


def _xlsx_rows(path: Path) -> list[list[str]]:
    from openpyxl import load_workbook

    try:
        with ZipFile(path) as archive:
            size = sum(entry.file_size for entry in archive.infolist())
        if size > LARGEST_UNPACKED:
            raise ValueError(f"it unpacks to more than {LARGEST_UNPACKED // 2**20} MB")
        with warnings.catch_warnings(action="ignore"):
            book = load_workbook(io.BytesIO(path.read_bytes()), read_only=True, data_only=True)
            sheet = book.worksheets[0]
            # Platforms' exports often state a wrong size.
            sheet.reset_dimensions()
            rows = list(islice(sheet.iter_rows(values_only=True), MOST_ROWS + 1))
    except Exception as problem:  # openpyxl raises whatever its XML and zip readers do.
        raise ValueError(f"{path} cannot be read as .xlsx ({problem}). Save it again.") from None
    if len(rows) > MOST_ROWS and any(rows[-1]):
        raise ValueError(f"{path} has more than {MOST_ROWS:,} rows.")
    return [["" if value is None else str(value) for value in row[:MOST_COLUMNS]] for row in rows]
