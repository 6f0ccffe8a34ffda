"""Fill the templates. The pages are plain HTML with no script, which works offline."""

import re
from collections.abc import Sequence
from pathlib import Path

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from helpers.checks.feedback import SIGNS, message_html
from helpers.instructor.marking.gradebook import Row
from helpers.instructor.marking.outline import Kind
from helpers.instructor.marking.records import kept_images
from helpers.instructor.reports.markdown import markdown_html
from helpers.instructor.storage import digest

WINDOWS_DEVICE = re.compile(r"con|prn|aux|nul|com\d|lpt\d", re.IGNORECASE)


def page_name(student: str) -> str:
    """A file name that every system takes, and that no other student has."""
    safe = re.sub(r"""[<>:"/\\|?*.]""", "_", student).encode()[:150].decode(errors="ignore")
    is_plain = safe == student and not WINDOWS_DEVICE.fullmatch(student)
    return f"{safe}.html" if is_plain else f"{safe}-{digest(student)[:8]}.html"


def render(template: str, out: Path, **values: object) -> str:
    """Fill a template for the marks folder ``out``. Every value is escaped."""

    def answer_html(text: str, notebook: str) -> Markup:
        return markdown_html(text, kept_images(out, notebook, text))

    return _TEMPLATES.get_template(template).render(answer_html=answer_html, **values)


def feedback_page(out: Path, name: str, rows: Sequence[Row], course: tuple[float | None, int] | None) -> str:
    """``course`` is the points, and the most that there are, over all lessons."""
    return render("feedback.html", out, name=name, rows=rows, course=course)


_TEMPLATES = Environment(
    loader=ChoiceLoader(
        [PackageLoader("helpers.instructor.reports"), PackageLoader("helpers.instructor.marking.view")]
    ),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_TEMPLATES.globals["Kind"] = Kind
_TEMPLATES.filters |= {
    "markdown": markdown_html,
    "message": lambda text: Markup(message_html(text)),
    "number": lambda points: "–" if points is None else f"{points:g}",
    "page": page_name,
    "sign": SIGNS.__getitem__,
    "style": lambda outcome: outcome.replace(" ", "-"),
}
