"""Who is who: the one place that decides which student a file belongs to.

The evidence is, in this order: an id from the platform or the roster, a name on the roster, the name typed
in the notebook, and a name in the file's path. Nothing is merged on a guess. Where evidence conflicts, or
two students might be one person, the file gets a doubt, which the instructor settles.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from helpers.instructor.intake.names import id_key, letters, name_key, spellings, tidy
from helpers.instructor.intake.platforms import ANONYMOUS_CANVAS, CANVAS, PLATFORMS, Platform, Sender
from helpers.instructor.intake.roster import Listed
from helpers.instructor.intake.submissions import Submission

# What the instructor settles on if a file is from none of the other students.
SEPARATE = ""
# This many accounts with one word as their name are Moodle's "Participant" in another language.
# This many accounts of which none is on the roster show that the roster has ids of another kind.
SEVERAL = 3


@dataclass(eq=False)
class Student:
    """``key`` is made of the strongest evidence. ``suffix`` tells namesakes apart."""

    key: str
    plain_name: str
    id: str = ""
    listed: Listed | None = None
    accounts: dict[str, str] = field(default_factory=dict)
    is_anonymous: bool = False
    suffix: str = ""

    @property
    def name(self) -> str:
        return self.plain_name + self.suffix

    def ids_on(self, platform: Platform) -> set[str]:
        """The student's ids on the roster that could be accounts on this platform."""
        ids = self.listed.ids if self.listed else {}
        return {id_key(ids[column]) for column in platform.id_columns if column in ids}


class Ownership(NamedTuple):
    """A group's file has several ``students``. ``claim`` stands for all files with the same evidence."""

    students: list[Student]
    claim: str
    doubt: str = ""


def file_claim(submission: Submission) -> str:
    return f"file {submission.id}"


def group_members(submission: Submission, roster: Sequence[Listed]) -> list[str]:
    """The keys of the students whose group on the roster the file is named after."""
    names = [submission.sender.name] if submission.sender else [submission.typed, submission.label]
    wanted = set(map(letters, names)) - {""}
    group = next((each.group for each in roster if each.group and letters(each.group) in wanted), None)
    # A folder may be named after a whole teaching group, and the file after one of its students.
    own = set(map(letters, submission.path_names)) - wanted
    if group and any(own & {*spellings(each.name), letters(each.id)} for each in roster):
        return []
    return [each.key for each in roster if each.group == group]


class Identities:
    """The students of a class, and the owners of each submission by its id.

    ``settled`` has the instructor's decisions: for a claim, a student's key or `SEPARATE`.
    """

    def __init__(
        self, submissions: Sequence[Submission], roster: Sequence[Listed], settled: Mapping[str, str]
    ) -> None:
        self.students: list[Student] = []
        self.owners: dict[str, Ownership] = {}
        self._settled, self._has_roster = settled, bool(roster)
        self._by_key: dict[str, Student] = {}
        self._by_spelling: dict[str, set[Student]] = defaultdict(set)
        self._by_id: dict[str, set[Student]] = defaultdict(set)
        self._names: dict[Student, set[str]] = defaultdict(set)
        self._enrol(roster)
        claims = self._claims(submissions)
        self._survey([files[-1] for files in claims.values() if files[-1].sender])
        for claim, files in claims.items():
            if not settled.get(claim):
                self._place(claim, files)
        for claim, files in claims.items():
            if settled.get(claim):
                self._place_as_settled(claim, files)
        for claim, files in claims.items():
            for file in files if claim not in settled else ():
                self._doubt_conflict(file)
        with_files = {student for owners in self.owners.values() for student in owners.students}
        self.students = [student for student in self.students if student.listed or student in with_files]
        self._tell_namesakes_apart()

    def find(self, text: str) -> set[Student]:
        """The students that a key, a name or an id may stand for."""
        if text in self._by_key:
            return {self._by_key[text]}
        fitting = {student for spelling in spellings(text) for student in self._by_spelling.get(spelling, ())}
        exact = {student for student in fitting if name_key(text) in self._names[student]}
        return exact or fitting or set(self._by_id.get(id_key(text), ()))

    def _add(self, student: Student, *keys: str) -> Student:
        self.students.append(student)
        for key in student.key, *keys:
            self._by_key.setdefault(key, student)
        if not student.is_anonymous:
            self._know_as(student, student.name)
        for value in filter(None, student.listed.ids.values() if student.listed else [student.id]):
            self._by_id[id_key(value)].add(student)
        return student

    def _know_as(self, student: Student, name: str) -> None:
        self._names[student].add(name_key(name))
        for spelling in spellings(name):
            self._by_spelling[spelling].add(student)

    def _enrol(self, roster: Sequence[Listed]) -> None:
        counts = Counter(name_key(listed.name) for listed in roster)
        for listed in roster:
            # A decision that was made under an earlier roster, or with none, still finds its student.
            keys = [f"id {id_key(value)}" for value in listed.ids.values() if listed.id != value]
            keys += [f"name {name_key(listed.name)}"] * (counts[name_key(listed.name)] == 1)
            keys += [f"{scope} {number}" for scope, number in listed.participants.items()]
            self._by_key[listed.key] = self._add(Student(listed.key, listed.name, listed.id, listed), *keys)

    def _claims(self, submissions: Sequence[Submission]) -> dict[str, list[Submission]]:
        """Files that stand or fall together, accounts first. Each list has its newest file last."""
        # Canvas keeps an attachment's number when it reveals the names.
        named = {
            (each.sender.attempt, each.digest): each.account
            for each in submissions
            if each.sender and each.sender.platform == CANVAS.name
        }
        revealed = {
            each.account: named[each.sender.attempt, each.digest]
            for each in submissions
            if each.sender and each.sender.platform == ANONYMOUS_CANVAS.name
            if (each.sender.attempt, each.digest) in named
        }
        claims = defaultdict(list)
        for each in sorted(submissions, key=lambda each: (not each.sender, each.lesson, each.account)):
            alone = not each.sender or each.members or file_claim(each) in self._settled
            claim = file_claim(each) if alone else revealed.get(each.account, each.account)
            if claim not in self._settled and not each.sender and _name_claim(each) in self._settled:
                claim = _name_claim(each)
            claims[claim].append(each)
        for files in claims.values():
            files.sort(key=lambda each: (each.account not in revealed, each.first_run))
        return claims

    def _survey(self, accounts: Sequence[Submission]) -> None:
        """Learn what only all accounts together show."""
        sizes = Counter(file.scope for file in accounts)
        sharing = Counter((file.scope, name_key(_sender(file).name)) for file in accounts if not file.members)
        self._shared_names = {name for (_, name), count in sharing.items() if count > 1}
        self._placeholders = {"participant"} | {
            name
            for (scope, name), count in sharing.items()
            if count >= SEVERAL and count == sizes[scope] and " " not in name
        }
        self._scopes_on_roster = {scope for scope, size in sizes.items() if size < SEVERAL}
        self._scopes_on_roster |= {file.scope for file in accounts if self._listed_by_account(file)}

    def _place(self, claim: str, files: Sequence[Submission]) -> None:
        newest = files[-1]
        members = [self._by_key[key] for key in newest.members if key in self._by_key]
        if claim in self._settled:
            owners = Ownership([self._separate(claim, files)], claim)
        elif members:
            owners = Ownership(members, claim)
        else:
            student, doubt = self._by_account(claim, files) if newest.sender else self._by_name(newest)
            owners = Ownership([student], claim, doubt)
        self._assign(files, owners)

    def _place_as_settled(self, claim: str, files: Sequence[Submission]) -> None:
        key, seen = self._settled[claim], {claim}
        while key not in self._by_key and key not in seen and self._settled.get(key):
            seen.add(key)
            key = self._settled[key]
        if key in self._by_key:
            self._assign(files, Ownership([self._by_key[key]], claim))
        elif key in (files[-1].account, _name_claim(files[-1])):
            # The instructor has confirmed a student who has no other file.
            self._assign(files, Ownership([self._separate(key, files)], claim))
        else:
            doubt = "the student to whom you gave this file is no longer in the class"
            self._assign(files, Ownership([self._separate(claim, files)], claim, doubt))

    def _assign(self, files: Iterable[Submission], owners: Ownership) -> None:
        for file in files:
            self.owners[file.id] = owners
            if len(owners.students) == 1 and not file.members:
                self._by_key.setdefault(owners.claim, owners.students[0])
                if file.sender:
                    owners.students[0].accounts[file.scope] = file.sender.account
                elif not owners.students[0].listed and owners.claim not in self._settled:
                    self.owners[file.id] = owners._replace(claim=owners.students[0].key)

    def _separate(self, key: str, files: Sequence[Submission]) -> Student:
        """A new student who is not on the roster."""
        newest = files[-1]
        if newest.sender is None:
            return self._add(Student(key, newest.typed or newest.label or f"unnamed ({tidy(newest.file)})"))
        sender = newest.sender
        if self._is_anonymous(newest):
            name = f"{sender.name or 'Anonymous'} {sender.account}"
            return self._add(Student(key, name, sender.account, is_anonymous=True))
        lasting_id = "" if PLATFORMS[sender.platform].per_assignment else sender.login or sender.account
        return self._add(Student(key, _account_name(files) or sender.account, lasting_id))

    def _is_anonymous(self, file: Submission) -> bool:
        sender = _sender(file)
        hidden = not sender.name or name_key(sender.name) in self._placeholders
        return hidden and PLATFORMS[sender.platform].per_assignment

    def _listed_by_account(self, file: Submission) -> set[Student]:
        sender = _sender(file)
        if (tied := self._by_key.get(file.account)) and tied.listed:
            return {tied}
        return {
            student
            for value in map(id_key, filter(None, [sender.account, sender.login]))
            for student in self._by_id.get(value, ())
            if value in student.ids_on(PLATFORMS[sender.platform])
        }

    def _by_account(self, claim: str, files: Sequence[Submission]) -> tuple[Student, str]:
        newest, sender, name = files[-1], _sender(files[-1]), _account_name(files)
        if len(listed := self._listed_by_account(newest)) == 1:
            return listed.pop(), ""
        if self._is_anonymous(newest):
            return self._separate(claim, files), ""
        fitting = self.find(name) if name else set()
        # A student with another account of this kind is somebody else.
        possible = {student for student in fitting if not self._has_account(student, newest)}
        if len(fitting) == len(possible) == 1 and name_key(sender.name) not in self._shared_names - {""}:
            (student,) = possible
            # Moodle's accounts last for one assignment, so only the name leads from one to the next.
            goes_on = PLATFORMS[sender.platform].per_assignment and name_key(name) in self._names[student]
            if student.listed or (goes_on and all(s.startswith(sender.platform) for s in student.accounts)):
                return student, "" if student.listed else self._doubt(name, set())
        if self._has_roster and fitting and not possible:
            doubt = f"{sender.platform} account {sender.account} is not the one that {_list(fitting)} has"
        else:
            doubt = self._doubt(name or sender.account, possible)
        return self._separate(claim, files), doubt

    def _has_account(self, student: Student, file: Submission) -> bool:
        if file.scope in student.accounts or (student.listed and file.scope in student.listed.participants):
            return True
        return file.scope in self._scopes_on_roster and bool(
            student.ids_on(PLATFORMS[_sender(file).platform])
        )

    def _by_name(self, file: Submission) -> tuple[Student, str]:
        name = file.typed or file.label
        clues = [self.find(text) for text in filter(None, [file.typed, *file.path_names])]
        on_roster = [found for found in clues if any(student.listed for student in found)]
        if on_roster:
            agreed = set.intersection(*on_roster)
            if len(agreed) == 1 and next(iter(agreed)).listed:
                return agreed.pop(), ""
            return self._separate(file_claim(file), [file]), self._doubt(name, set.union(*on_roster))
        if not name:
            return self._separate(file_claim(file), [file]), "nothing says whose file this is"
        student = self._by_key.get(_name_claim(file)) or self._separate(_name_claim(file), [file])
        # Only those who were there first, so that one decision settles both.
        others = {other for spelling in spellings(name) for other in self._by_spelling[spelling]}
        earlier = {other for other in others if self.students.index(other) < self.students.index(student)}
        return student, self._doubt(name, earlier)

    def _doubt(self, name: str, candidates: set[Student]) -> str:
        if candidates:
            return f"the file may be from {_list(candidates)}, but that is not certain"
        return f"{name} is not on the roster" if self._has_roster else ""

    def _doubt_conflict(self, file: Submission) -> None:
        """Doubt a file in which a name is another student's."""
        owners = self.owners[file.id]
        if owners.doubt or (file.sender and self._is_anonymous(file)):
            return
        own_name = {"the name typed in the notebook": file.typed, "the file's path": file.label}
        own_name["the platform's name"] = file.sender.name if file.sender and not file.members else ""
        for where, name in own_name.items():
            others = self.find(name) if name else set()
            if others and others.isdisjoint(owners.students) and not self._is_alias(name, owners.students):
                if not file.sender:
                    # In doubt, it must not take the place of anybody's file.
                    owners = owners._replace(students=[self._separate(file_claim(file), [file])])
                self.owners[file.id] = owners._replace(doubt=f"{where} points to {_list(others)}")
                return

    def _is_alias(self, name: str, students: Sequence[Student]) -> bool:
        return any(
            student in self._by_spelling.get(each, ()) for each in spellings(name) for student in students
        )

    def _tell_namesakes_apart(self) -> None:
        counts = Counter(name_key(student.name) for student in self.students)
        listed = Counter(name_key(student.name) for student in self.students if student.listed)
        taken: Counter[str] = Counter()
        for student in self.students:
            key = name_key(student.name)
            mark = student.id or next(iter(student.accounts.values()), "")
            if mark and counts[key] > 1 and not (student.listed and listed[key] == 1):
                student.suffix += f" ({mark})"
            taken[name_key(student.name)] += 1
            if (number := taken[name_key(student.name)]) > 1:
                student.suffix += f" [{number}]"
        self._by_key |= {student.name: student for student in self.students}


def _sender(file: Submission) -> Sender:
    assert file.sender is not None
    return file.sender


def _name_claim(file: Submission) -> str:
    return f"name {name_key(file.typed or file.label)}"


def _account_name(files: Sequence[Submission]) -> str:
    """The platform's newest name for an account, or else the newest one that was typed."""
    names = [*(file.typed for file in files), *(_sender(file).name for file in files)]
    return next(filter(None, reversed(names)), "")


def _list(students: Iterable[Student]) -> str:
    names = {f"{each.name} ({each.id})" if each.id else each.name for each in students}
    return " or ".join(sorted(names)[:5])
