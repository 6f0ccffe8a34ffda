"""How feedback looks in a notebook, as HTML and as plain text."""

import re
from collections.abc import Iterable
from html import escape

from IPython.display import display

from helpers.checks.engine import Outcome, Verdict

# Only the border is coloured. Text takes the theme's own colour, so it reads in light and dark.
BORDERS = {Outcome.NOT_ATTEMPTED: "#8a8a8a", Outcome.NOT_YET: "#e69f00", Outcome.CORRECT: "#009e73"}
SIGNS = {Outcome.NOT_ATTEMPTED: "○", Outcome.NOT_YET: "△", Outcome.CORRECT: "✓"}


def message_html(message: str) -> str:
    """Escape a message, keep its lines, and set what stands in backticks as code."""
    return re.sub(r"`([^`\n]+)`", r"<code>\1</code>", escape(message)).replace("\n", "<br>")


def quoted(names: Iterable[str]) -> str:
    """Names of variables, for a message."""
    *first, last = (f"`{name}`" for name in names)
    return f"{', '.join(first)} and {last}" if first else last


def show_verdict(verdict: Verdict) -> None:
    """Show what a check found."""
    label = f"{verdict.outcome.capitalize()}."
    body = f"<b>{SIGNS[verdict.outcome]} {label}</b> {message_html(verdict.message)}"
    _show(f"{label} {verdict.message}", body, verdict.outcome)


def show_list(headline: str, lines: list[str], outcome: Outcome) -> None:
    """Show lines under a bold headline, in the colour of ``outcome``."""
    text = "\n".join(lines)
    _show(f"{headline}\n{text}", f"<b>{escape(headline)}</b><br>{message_html(text)}", outcome)


def notify(message: str) -> None:
    """Show a calm message that is no verdict on an answer."""
    _show(message, message_html(message), Outcome.NOT_ATTEMPTED)


def _show(text: str, body: str, outcome: Outcome) -> None:
    style = (
        f"border-left: 4px solid {BORDERS[outcome]}; background-color: rgba(128, 128, 128, 0.1); "
        "padding: 8px 12px; line-height: 1.6"
    )
    # The second class keeps two dollar signs in a message from being typeset as a formula.
    html = f'<div class="foldwise-feedback tex2jax_ignore mathjax_ignore" style="{style}">{body}</div>'
    display({"text/plain": text, "text/html": html}, raw=True)
