"""Join a download to the earlier ones, so that each student's newest notebook for a lesson counts."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from helpers.instructor.intake.names import name_key
from helpers.instructor.intake.roster import Roster
from helpers.instructor.marking.records import Entry


class Merged(NamedTuple):
    """``outdated`` files of the download do not count. ``replaced`` ones are from earlier downloads."""

    entries: list[Entry]
    outdated: list[Entry]
    replaced: list[Entry]


def merge(earlier: Sequence[Entry], download: Sequence[Entry], roster: Roster) -> Merged:
    """Earlier entries stay, unless a file of the download stands for them."""
    before = _Files(earlier, roster)
    outdated: list[Entry] = []
    arrivals: list[Entry] = []
    for new in download:
        # Grading the first download again must not undo what was handed in after it.
        is_old = any(old.source != new.source and new.digest in old.replaces for old in before.of(new))
        (outdated if is_old else arrivals).append(new)

    now = _Files(arrivals, roster)
    for new in (new for new in arrivals if not new.result):
        # A stray or damaged file gets a row of its own, and leaves a good notebook its points.
        if any(other.result and other.lesson == new.lesson for other in before.of(new) + now.of(new)):
            new.lesson = ""

    looked_at = {(new.source, lesson) for new in download for lesson in (new.lesson, "")}
    known = {(old.source, old.digest) for old in earlier}
    contents = defaultdict(list)
    for new in arrivals:
        contents[new.digest].append(new)
    kept, replaced = [], []
    for old in earlier:
        own = now.of(old)
        successors = [new for new in own if new.lesson == old.lesson]
        _hand_down(old, successors)
        if successors and old.result and all(new.digest != old.digest for new in successors):
            replaced.append(old)
        settled = not old.lesson and any((new.source, new.digest) not in known for new in own)
        mended = bool(old.problem) and (old.source, old.lesson) in looked_at
        if not (successors or settled or mended or _is_renamed(old, contents[old.digest], roster)):
            kept.append(old)
    return Merged([*kept, *arrivals], outdated, replaced)


class _Files:
    """Finds a student's files, however each of them spells the name."""

    def __init__(self, entries: Sequence[Entry], roster: Roster) -> None:
        self.roster = roster
        self.by_student = defaultdict(list)
        for entry in entries:
            self.by_student[self._key(entry)].append(entry)

    def of(self, entry: Entry) -> list[Entry]:
        return [
            other
            for other in self.by_student.get(self._key(entry), [])
            if name_key(other.student) == name_key(entry.student) or not _two_accounts(other, entry)
        ]

    def _key(self, entry: Entry) -> str:
        listed = self.roster.find(entry.student, entry.account)
        return name_key(listed.name if listed else entry.student)


def _hand_down(old: Entry, successors: Sequence[Entry]) -> None:
    gone = {old.digest, *old.replaces} - {"", *(new.digest for new in successors)}
    for new in successors:
        new.replaces = sorted({*new.replaces, *gone})


def _is_renamed(old: Entry, copies: Sequence[Entry], roster: Roster) -> bool:
    # To mend a name in a zip, one has to unpack it, and so the file comes from another place.
    in_doubt = bool(old.problem) or bool(roster.by_key and not roster.find(old.student, old.account))
    return old.result is not None and any(
        (in_doubt or new.source == old.source) and not _two_accounts(old, new) for new in copies
    )


def _two_accounts(one: Entry, other: Entry) -> bool:
    return bool(one.account and other.account) and one.account != other.account
