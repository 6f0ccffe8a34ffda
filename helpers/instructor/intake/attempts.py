"""Keep every file that was handed in, and find the one that counts for a student and lesson."""

import secrets
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from helpers.instructor.intake.platforms import PLATFORMS
from helpers.instructor.intake.submissions import Submission

# A zip stores a file's date to two seconds, and clocks differ a little.
SECONDS_OF_SLACK = 120


def add_download(earlier: Sequence[Submission], download: Sequence[Submission]) -> list[Submission]:
    """All submissions so far. A file that was seen before keeps its id and its place in time."""
    run = 1 + max((old.last_run for old in earlier), default=0)
    source, unseen = download[0].source, {old.id: old for old in earlier}
    by_content = defaultdict(list)
    for old in earlier:
        by_content[old.digest].append(old)
    latest_at = {
        old.file: old for old in sorted(earlier, key=lambda old: old.last_run) if old.source == source
    }
    present = {new.file for new in download}
    for new in download:
        same = (old for old in by_content[new.digest] if old.id in unseen and _is_same(old, new, present))
        new.id, new.first_run, new.last_run = secrets.token_hex(8), run, run
        if known := next(same, None):
            del unseen[known.id]
            new.id, new.members = known.id, known.members
            was_put_back = known.source == source and latest_at.get(new.file, known) is not known
            if not (known.dropped or was_put_back):
                new.first_run, new.modified = known.first_run, known.modified
    # Platforms give every zip the same name. It is the same download only if it has a file of the last.
    is_again = any(old.source == source and old.id not in unseen for old in earlier)
    removed = {old.id for old in earlier if is_again and old.source == source and not old.result}
    return [*(old for old in unseen.values() if old.id not in removed), *download]


def _is_same(old: Submission, new: Submission, present: Collection[str]) -> bool:
    if old.sender or new.sender:
        same_attempt = old.sender and new.sender and old.sender.attempt == new.sender.attempt
        return old.account == new.account and bool(same_attempt)
    if old.file == new.file:
        return old.source == new.source or bool(new.typed or (new.label and new.label == old.label))
    # Renaming keeps a file's exact date. Another student's copy of the same content has its own.
    is_gone = old.source == new.source and old.file not in present
    return is_gone and old.modified == new.modified and Path(new.source).is_dir()


class Attempts(NamedTuple):
    """``counted`` is None if there are ``rivals``, or if no file could be graded.

    ``unread`` files could not be graded, and no graded file is newer.
    """

    counted: Submission | None
    rivals: list[Submission]
    unread: list[Submission]


def weigh(files: Sequence[Submission], *, one_person: bool, chosen: Mapping[str, list[str]]) -> Attempts:
    """Find the newest of a student's files for a lesson, or those of which any may be the newest.

    ``one_person`` says that an id or the roster vouches for the student. ``chosen`` has, for a file that
    the instructor chose, the ids of the files to which they preferred it.
    """
    # The same content under another name, or by another route, is no new attempt.
    arrived = {each.digest: each for each in sorted(files, key=lambda each: -each.first_run)}
    standing = [each for each in files if not any(each.id in chosen.get(other.id, ()) for other in files)]

    def replaces(new: Submission, old: Submission) -> bool:
        first, second = arrived[old.digest], arrived[new.digest]
        if first is second:
            return False
        if order := _platform_order(new, old) or _platform_order(second, first):
            return order > 0
        if first.first_run == second.first_run:
            # The instructor has removed one of two files, and graded again.
            return old.last_run < new.last_run and (one_person or old.label == new.label)
        if not (one_person or first.path_names == second.path_names):
            return False
        # A platform's file may have lain there since before the mail that came first.
        same_route = first.scope == second.scope or not second.sender
        dates_agree = second.modified + SECONDS_OF_SLACK >= first.modified
        same_senders = sorted(first.members) == sorted(second.members)
        return second.first_run > first.first_run and same_route and dates_agree and same_senders

    graded = sorted((each for each in standing if each.result), key=lambda each: each.last_run)
    newest = [old for old in graded if not any(replaces(new, old) for new in graded)] or graded
    distinct = list({each.digest: each for each in newest}.values())
    unread = [old for old in standing if not old.result and not any(replaces(new, old) for new in graded)]
    if len(distinct) > 1:
        return Attempts(None, distinct, unread)
    return Attempts(distinct[0] if distinct else None, [], unread)


def _platform_order(new: Submission, old: Submission) -> int:
    """Above 0 if the platform says that ``new`` is newer, below 0 if it is older, and 0 if it cannot say."""
    if not (new.sender and old.sender) or new.sender.attempt is None or old.sender.attempt is None:
        return 0
    if new.scope != old.scope or sorted(new.members) != sorted(old.members):
        return 0
    # Canvas gives the files of one attempt different numbers. So do not let a draft replace a better file.
    together = new.last_run == old.last_run and not PLATFORMS[new.sender.platform].keeps_attempts
    if together and new.result and old.result and new.result.points < old.result.points:
        return 0
    return new.sender.attempt - old.sender.attempt
