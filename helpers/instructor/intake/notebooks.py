"""Read a notebook by its content alone, since editors lose metadata and platforms rename files."""

import json
import re
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple
from urllib.parse import quote, unquote

from helpers.handout.exercises import exercise_paths, lesson_names
from helpers.instructor.storage import content_digest

MOST_CELLS = 2000
MOST_CHARACTERS = 5_000_000
CHECK = re.compile(r"""\bcheck\(\s{0,9}["'](\w+)["']\s{0,9}[,)]""")
STUDENT = re.compile(r"""^student *= *(["'“])(.{0,200}?)(?:\1|”) *(?:#.*)?$""", re.MULTILINE)
RELEASE = re.compile(r"""open_lesson\(["']\w+["'], release=["']([\w.+]{1,30})["']\)""")
IMAGE_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp", "image/bmp", "image/svg+xml")
INLINE_IMAGE = re.compile(r"data:image/[\w+]{1,20};base64,[A-Za-z0-9+/=]+")
ATTACHMENT = re.compile(r"""attachment:((?:[^\s()"'<>]|\(\d+\))+)""")
TERMINAL_COLOUR = re.compile(r"\x1b\[[\d;]*m")


class NotGradable(ValueError):
    """The message says what is wrong with a file, as the end of a sentence that starts with its name."""


class Cell(NamedTuple):
    """``output`` is what a code cell showed when it was saved, as Markdown. ``typed`` is the source as it
    was saved, before its images got their digests."""

    kind: str
    source: str
    tags: tuple[str, ...] = ()
    id: str = ""
    output: str = ""
    typed: str = ""

    @property
    def first_line(self) -> str:
        return self.source.partition("\n")[0]

    @property
    def as_markdown(self) -> str:
        if self.kind == "markdown" or not self.source:
            return self.source
        return f"{fenced(self.source, 'python' if self.kind == 'code' else '')}\n\n{self.output}".rstrip()


TEXT = Cell("markdown", "")


@dataclass(frozen=True)
class Notebook:
    """Cells refer to their ``images`` as ``attachment:DIGEST``, so a text changes when its image does."""

    cells: tuple[Cell, ...]
    images: dict[str, str] = field(default_factory=dict)

    @property
    def code(self) -> list[str]:
        return [cell.source for cell in self.cells if cell.kind == "code"]

    @property
    def checked(self) -> list[str]:
        """The ids of the tasks that are checked."""
        return CHECK.findall("\n".join(self.code))

    @property
    def student(self) -> str:
        """The name in the line ``student = "..."``, if there is one."""
        return next((line[2] for line in STUDENT.finditer("\n".join(self.code)) if line[2].strip()), "")

    @property
    def release(self) -> str | None:
        """The version of Foldwise that made the exercise."""
        stamp = RELEASE.search("\n".join(self.code))
        return stamp[1] if stamp else None

    def code_only(self) -> "Notebook":
        """The same, with the text cells emptied: a class of these takes little memory."""
        return Notebook(
            tuple(Cell("code", cell.source) if cell.kind == "code" else TEXT for cell in self.cells)
        )

    def sources(self, *tags: str) -> list[str]:
        """The sources of the cells that have any of these tags."""
        return [cell.source for cell in self.cells if set(tags) & set(cell.tags)]


def read_notebook(content: bytes) -> Notebook:
    """Not by nbformat, which refuses files that editors write and that run well."""
    if not content.strip():
        raise NotGradable("is empty")
    images: dict[str, str] = {}
    try:
        cells = tuple(_cell(raw, images) for raw in json.loads(content)["cells"][: MOST_CELLS + 1])
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        cut_off = b'"cells"' in content or b'"nbformat"' in content
        raise NotGradable("is cut off or damaged" if cut_off else "is not a notebook") from None
    if len(cells) > MOST_CELLS or sum(len(cell.source) for cell in cells) > MOST_CHARACTERS:
        raise NotGradable(f"has more than {MOST_CELLS:,} cells or {MOST_CHARACTERS:,} characters in them")
    return Notebook(cells, images)


@cache
def exercise(lesson: str) -> Notebook:
    """The exercise as it was handed out."""
    return read_notebook(next(path for path in exercise_paths() if path.stem == lesson).read_bytes())


def recognise(notebook: Notebook) -> str:
    """The name of the lesson that a notebook works through."""
    words, checked = set(re.findall(r"\w+", "\n".join(notebook.code))), set(notebook.checked)
    first_lines = {cell.first_line for cell in notebook.cells}
    evidence = {}
    for lesson in lesson_names():
        ids = set(exercise(lesson).checked)
        labels = (lesson in words) + (exercise(lesson).cells[0].first_line in first_lines)
        # One familiar variable name could be chance.
        if labels or ids & checked or 2 * len(ids & words) >= len(ids):
            evidence[lesson] = labels + len(ids & words)
    if not evidence:
        raise NotGradable("matches no lesson")
    best, *others = sorted(evidence, key=evidence.__getitem__, reverse=True)
    if others and 2 * evidence[others[0]] > evidence[best]:
        raise NotGradable(f"mixes the lessons {best} and {others[0]}")
    return best


def defines(source: str, name: str) -> bool:
    """Whether a cell gives this name a value."""
    return bool(
        re.search(rf"^(?:(?:def|class) +{name}\b|(?:\w+, *)*{name}\b(?:, *\w+)* *[=:])", source, re.M)
    )


def fenced(text: str, language: str = "") -> str:
    """Markdown that shows this text as it is."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall(r"`+", text))])
    return f"{fence}{language}\n{text}\n{fence}"


def _cell(raw: dict[str, Any], images: dict[str, str]) -> Cell:
    kind, source, metadata = str(raw["cell_type"]), _text(raw.get("source")), raw.get("metadata") or {}
    typed = source
    if kind == "markdown":
        pasted = {name: _image(bundle, images) for name, bundle in (raw.get("attachments") or {}).items()}
        source = ATTACHMENT.sub(lambda image: pasted.get(unquote(image[1])) or image[0], source)
        source = INLINE_IMAGE.sub(lambda image: _keep_image(image[0], images), source)
    try:
        output = "\n\n".join(filter(None, (_output(each, images) for each in raw.get("outputs") or ())))
    except (TypeError, AttributeError):
        # Stored outputs count for nothing, so damaged ones must not cost any points.
        output = ""
    # Colab keeps a cell's id in its metadata.
    cell_id = str(raw.get("id") or metadata.get("id", ""))
    return Cell(kind, source, tuple(map(str, metadata.get("tags") or ())), cell_id, output, typed)


def _output(raw: dict[str, Any], images: dict[str, str]) -> str:
    bundle = raw.get("data") or {}
    if address := _image(bundle, images):
        return f"![Figure]({address})"
    if "text/markdown" in bundle:
        return _text(bundle["text/markdown"])
    if "application/vnd.plotly.v1+json" in bundle or "application/vnd.jupyter.widget-view+json" in bundle:
        return "*(An interactive figure, which only JupyterLab can show.)*"
    if "text/html" in bundle:
        # A blank line would end the HTML, and Markdown would read the rest as text.
        return "<div>" + re.sub(r"\n\s*\n", "\n", _text(bundle["text/html"])) + "</div>"
    error = f"{raw['ename']}: {raw.get('evalue')}" if "ename" in raw else None
    text = _text(error or raw.get("text") or bundle.get("text/plain"))
    return fenced(TERMINAL_COLOUR.sub("", text)) if text else ""


def _image(bundle: dict[str, Any], images: dict[str, str]) -> str:
    kind = next((kind for kind in IMAGE_TYPES if kind in bundle), None)
    if kind is None:
        return ""
    content = _text(bundle[kind])
    # An SVG is stored as its text, and all other images in base64.
    encoded = f",{quote(content)}" if "<" in content else f";base64,{''.join(content.split())}"
    return _keep_image(f"data:{kind}{encoded}", images)


def _keep_image(data: str, images: dict[str, str]) -> str:
    address = f"attachment:{content_digest(data.encode())}"
    images[address] = data
    return address


def _text(lines: str | list[str] | None) -> str:
    text = (lines if isinstance(lines, str) else "".join(lines or "")).replace("\r\n", "\n")
    # JSON can hold half of a surrogate pair, which no file or kernel would take.
    return text.strip("\n").rstrip().encode(errors="replace").decode()
