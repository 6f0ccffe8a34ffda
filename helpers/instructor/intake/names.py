"""Compare and sort people's names, which each platform and each student writes in another way."""

import re
import unicodedata
from functools import cache

from anyascii import anyascii

LONGEST_NAME = 100


def tidy(name: str, longest: int = LONGEST_NAME) -> str:
    """One line of text, with accents composed whichever system stored them."""
    words = re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", name.encode(errors="replace").decode()).split()
    return unicodedata.normalize("NFC", " ".join(words))[:longest]


@cache
def name_key(name: str) -> str:
    """The same for ``Given Family``, ``given-family`` and ``Family, Given``."""
    family, _, given = tidy(name).casefold().partition(",")
    return " ".join(re.split(r"[\s_,.-]+", f"{given} {family}")).strip() or name


@cache
def spellings(name: str) -> frozenset[str]:
    """The name's letters, starting at each of its words. Two names may be one if they share a spelling."""
    words = [letters(word) for word in name_key(name).split()]
    return frozenset("".join(words[start:] + words[:start]) for start in range(len(words))) - {""}


def may_be_one(name: str, other: str) -> bool:
    return not spellings(name).isdisjoint(spellings(other))


@cache
def letters(text: str) -> str:
    """Letters and digits without case and Latin accents, which platforms drop from file names."""
    decomposed = unicodedata.normalize("NFKD", text.casefold())
    return "".join(
        c for c in decomposed if unicodedata.category(c)[0] in "LNM" and not "\u0300" <= c <= "\u036f"
    )


def id_key(value: str) -> str:
    """The same for an id before and after a spreadsheet has dropped its leading zeros."""
    return value.casefold().lstrip("0")


def sort_key(name: str) -> tuple[str, str]:
    """Puts an accented letter beside the plain one, and not after Z."""
    return anyascii(name).casefold(), name
