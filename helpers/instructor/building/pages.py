"""Copy pages of the manual for the work folder, where the rest of the manual cannot be reached."""

import re
from pathlib import Path

PAGES = ("glossary.md", "cheat-sheet.md", "own-data.md")
LOCAL_LINK = re.compile(r"\[([^\]]+)\]\((?!https?:|#)([^)#\s]+)(#[^)\s]*)?\)")


def page_text(path: Path) -> str:
    """A page of ``docs/``, with links that work beside the exercises."""
    return LOCAL_LINK.sub(_relinked, path.read_text(encoding="utf-8"))


def _relinked(link: re.Match[str]) -> str:
    words, target, anchor = link.groups(default="")
    if target in PAGES or target.endswith(".ipynb"):
        return f"[{words}]({Path(target).name}{anchor})"
    return f"{words} (`{target}` in the manual)"
