"""How each course platform names the files of a download. A new platform is one more record here."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime

from helpers.instructor.intake.names import tidy


@dataclass(frozen=True)
class Platform:
    """
    Attributes
    ----------
    pattern
        Fits the name of a file or its folder. Its group ``account`` is needed; ``name``, ``login``,
        ``attempt`` and ``late`` are optional.
    attempt_number
        Turns the text of ``attempt`` into a number that is larger for a newer attempt.
    id_columns
        The columns of a roster that may hold ``account`` or ``login``.
    per_assignment
        Whether a person's account is another one in each assignment.
    keeps_attempts
        Whether a download may hold earlier attempts too.
    receipt
        Finds ``name`` and ``account`` in a text file that the platform adds.
    own_files
        Files that the platform adds to a download, and that are no student's.
    """

    name: str
    pattern: re.Pattern[str]
    attempt_number: Callable[[str], int] = int
    id_columns: tuple[str, ...] = ()
    per_assignment: bool = False
    keeps_attempts: bool = False
    receipt: re.Pattern[str] | None = None
    own_files: tuple[str, ...] = ()

    def scope(self, lesson: str) -> str:
        """Within one scope, two accounts are two people."""
        return f"{self.name} {lesson}" if self.per_assignment else self.name


@dataclass(frozen=True)
class Sender:
    """What a platform says about a file. ``name`` is empty if the platform hides it."""

    platform: str
    account: str
    name: str = ""
    login: str = ""
    attempt: int | None = None
    late: bool = False


def _brightspace_time(text: str) -> int:
    *date, clock, half = text.split()
    time = datetime.strptime(f"{' '.join(date)} {clock:0>4} {half}", "%b %d, %Y %I%M %p")
    return int(f"{time:%Y%m%d%H%M}")


# Students put dates into file names, and three numbers of a date are no user id and attachment id.
NOT_A_DATE = r"(?!(?:19|20)\d\d_\d\d?_\d\d?(?!\d)|\d\d?_\d\d?_(?:19|20)\d\d(?!\d)|20\d{6}_\d{4}(?:\d\d)?_)"

MOODLE = Platform(
    "Moodle",
    re.compile(r"(?P<name>.+?)_(?P<account>\d{1,20})_assignsubmission_.*"),
    per_assignment=True,
)
BLACKBOARD = Platform(
    "Blackboard",
    re.compile(r"[^_]+_(?P<account>.+?)_attempt_(?P<attempt>\d{4}(?:-\d\d){5})(?:_.+|\.txt)"),
    attempt_number=lambda time: int(time.replace("-", "")),
    id_columns=("username", "user name", "id", "student id"),
    keeps_attempts=True,
    # The assignment's title may hold underscores too, so the receipt knows the user name better.
    receipt=re.compile(r"\A\W*Name: *(?P<name>.+?)(?: \((?P<account>\S+)\))?\s*$", re.MULTILINE),
)
BRIGHTSPACE = Platform(
    "Brightspace",
    re.compile(
        r"(?P<account>\d{1,20})-\d+ - (?:(?P<login>[a-z0-9._@]+)(?: -)? (?=[^a-z]))?(?P<name>.+?) ?- "
        r"(?P<attempt>[A-Z][a-z]{2} \d\d?, \d{4} \d{3,4} [AP]M)(?: - .+)?"
    ),
    attempt_number=_brightspace_time,
    id_columns=("id", "username"),
    keeps_attempts=True,
    own_files=("index.html",),
)
ANONYMOUS_CANVAS = Platform(
    "Canvas (anonymous)",
    re.compile(r"(?P<late>LATE_)?anon_(?P<account>[A-Za-z0-9]{5})_(?:(?P<attempt>\d{1,20})_.+|\w+\.html)"),
    per_assignment=True,
)
CANVAS = Platform(
    "Canvas",
    re.compile(
        r"(?!(?i:lesson|hw|homework|assignment|lab|week)\d*_)"
        rf"(?P<name>[^_]+(?:_[^\W\d_]+)*?)_(?P<late>LATE_|late_)?{NOT_A_DATE}(?P<account>[1-9]\d{{0,19}})_"
        r"(?:(?P<attempt>[1-9]\d{0,19})_.+|(?:text|link)\.html)"
    ),
    id_columns=("id", "canvas id", "canvas user id"),
)
# The strictest patterns come first, since the student's own file name follows in all of them.
PLATFORMS = {each.name: each for each in (MOODLE, BLACKBOARD, BRIGHTSPACE, ANONYMOUS_CANVAS, CANVAS)}


def sender_of(path: Sequence[str]) -> Sender | None:
    """The sender that the outermost of these folder and file names gives, if a platform made one of them."""
    for part in path:
        for platform in PLATFORMS.values():
            if found := platform.pattern.fullmatch(part):
                said = {key: text for key, text in found.groupdict().items() if text}
                try:
                    attempt = platform.attempt_number(said["attempt"]) if "attempt" in said else None
                except ValueError:
                    attempt = None
                name, login = tidy(said.get("name", "")), said.get("login", "")
                return Sender(platform.name, tidy(said["account"]), name, login, attempt, "late" in said)
    return None
