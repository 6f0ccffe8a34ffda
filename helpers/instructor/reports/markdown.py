"""Show a student's Markdown as Jupyter does, as HTML that can run nothing and loads nothing."""

import re
from collections.abc import Mapping
from contextlib import suppress
from html import escape
from typing import Any
from urllib.parse import quote

import nh3
from latex2mathml.converter import convert
from markdown_it import MarkdownIt
from markupsafe import Markup
from mdit_py_plugins.amsmath import amsmath_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin

LONGEST_TEXT = 200_000
# One image may be referred to many times.
MOST_IMAGE_CHARACTERS = 70_000_000
NO_IMAGE = "data:image/svg+xml," + quote(
    '<svg xmlns="http://www.w3.org/2000/svg" width="340" height="24">'
    '<text x="4" y="17" font-family="sans-serif" font-size="14">'
    "An image that is not inside the notebook</text></svg>"
)
MATH_TAGS = {
    *("math", "mi", "mn", "mo", "ms", "mtext", "mspace", "mrow", "mfrac", "msqrt", "mroot", "mstyle"),
    *("mpadded", "mphantom", "msub", "msup", "msubsup", "munder", "mover", "munderover", "mmultiscripts"),
    *("mprescripts", "mtable", "mtr", "mtd"),
}
MATH_ATTRIBUTES = {
    *("display", "displaystyle", "scriptlevel", "mathvariant", "stretchy", "symmetric", "largeop", "form"),
    *("movablelimits", "lspace", "rspace", "minsize", "maxsize", "accent", "accentunder", "linethickness"),
    *("width", "height", "depth", "columnalign"),
}
ATTRIBUTES = {
    **nh3.ALLOWED_ATTRIBUTES,
    **dict.fromkeys(MATH_TAGS, MATH_ATTRIBUTES),
    **{tag: nh3.ALLOWED_ATTRIBUTES.get(tag, set()) | {"style"} for tag in ("span", "td", "th")},
}
LONGEST_FORMULA = 3000
# A macro can make a short formula take any time.
MACRO = re.compile(r"\\(?:(?:re)?new(?:command|environment)|def|let|DeclareMathOperator)")


def markdown_html(text: str, images: Mapping[str, str] | None = None) -> Markup:
    """``images`` has a data address for each ``attachment:`` address in the text."""
    room = MOST_IMAGE_CHARACTERS

    def address(tag: str, attribute: str, value: str) -> str | None:
        nonlocal room
        if attribute == "src":
            image = (images or {}).get(value, "")
            room -= len(image)
            return image if image and room >= 0 else NO_IMAGE
        is_link = attribute in {"href", "cite"}
        return None if is_link and not value.startswith(("http://", "https://", "mailto:")) else value

    html = _MARKDOWN.render(text[:LONGEST_TEXT])
    clean = nh3.clean(
        html,
        tags=nh3.ALLOWED_TAGS | MATH_TAGS,
        attributes=ATTRIBUTES,
        attribute_filter=address,
        url_schemes={"http", "https", "mailto", "attachment"},
        set_tag_attribute_values={"a": {"target": "_blank"}},
        filter_style_properties={"color", "text-align", "justify-items", "font-weight"},
    )
    rest = f"<p><i>The text is cut here, after {LONGEST_TEXT:,} characters.</i></p>"
    return Markup(clean + rest * (len(text) > LONGEST_TEXT))


def _formula(latex: str, options: dict[str, Any] | None = None) -> str:
    """MathML, which browsers draw without a script. A formula that cannot be read shows as it was typed."""
    if len(latex) <= LONGEST_FORMULA and not MACRO.search(latex):
        display = "inline" if options and not options["display_mode"] else "block"
        with suppress(Exception):  # The converter's errors have no common class.
            return convert(latex.replace("{aligned}", "{align*}"), display=display)
    return f"<code>{escape(latex)}</code>"


_MARKDOWN = (
    MarkdownIt("commonmark")
    .enable(["table", "strikethrough"])
    .use(dollarmath_plugin, allow_digits=False, allow_labels=False, double_inline=True, renderer=_formula)
    .use(amsmath_plugin, renderer=_formula)
)
