"""Nobody is taken for another. Where the evidence is not enough, the instructor settles it once."""

import os
import random
from dataclasses import dataclass

import pytest

from helpers.instructor.intake.identity import SEPARATE
from helpers.instructor.marking import edits
from helpers.instructor.marking.folder import MarksFolder
from tests.instructor.handing_in import (
    LESSON,
    START,
    WRONG,
    book_of,
    column,
    edit,
    essay,
    file_id,
    folder_of,
    mark,
    page,
    row_of,
    started,
    table,
    zip_of,
)

pytestmark = pytest.mark.usefixtures("unrun")
NEXT = "02_block_resampling"
WORKSHEET = "Identifier,Full name,Email address\n"


def statuses(out):
    return [(row["student"], row["status"].partition(":")[0]) for row in table(out)]


def moodle(name, number):
    return f"{name}_{number}_assignsubmission_file/work.ipynb"


@pytest.mark.parametrize("folder", ["late", "Nachzügler"])
def test_students_in_folders_of_one_name_stay_two(grade_files, out, tmp_path, folder):
    for name in "ab":
        grade_files(
            zip_of(tmp_path / "x.zip", {f"{folder}/{name}.ipynb": started(student=f"Student {name}")})
        )
    assert statuses(out) == [("Student a", "graded"), ("Student b", "graded")]


def test_file_with_only_a_folder_in_common_replaces_nothing(grade_files, out):
    grade_files({"spät/a.ipynb": started()})
    grade_files({"spät/b.ipynb": started(WRONG)}, folder="next")
    assert "2 files for one lesson" in column(out, "status")["spät"]


def test_canvas_namesakes_who_appear_in_different_lessons_stay_two(grade_files, out):
    grade_files({"same_1_1_x.ipynb": essay("First.")})
    mark(out, "same", "1A", points=1, comment="For the first.")
    grade_files({"same_2_2_x.ipynb": started()}, folder="next")
    grade_files({"same_2_3_x.ipynb": essay("First.")}, folder="late")
    assert statuses(out) == [("same (1)", "graded"), ("same (2)", "graded"), ("same (2)", "graded")]
    assert {path.name: "For the first." in path.read_text() for path in (out / "feedback").iterdir()} == {
        "same (1).html": True,
        "same (2).html": False,
    }


def test_account_is_not_credited_to_a_namesake_with_another_id(grade_files, out, roster):
    grade_files({"astudent_2002_1_x.ipynb": started()}, roster=roster("name,id\nStudent A,1001"))
    assert statuses(out) == [("astudent", "review"), ("Student A", "missing")]


@pytest.mark.parametrize(
    "file",
    [
        "other_77_1_x.ipynb",
        "0077.ipynb",
        "élève_b.ipynb",
        "B, Élève/x.ipynb",
        "beleve/notes/x.ipynb",
        moodle("Eleve B", 5),
    ],
)
def test_student_is_found_by_id_or_by_any_spelling(grade_files, out, roster, file):
    grade_files({file: started()}, roster=roster("name,id\nStudent A,76\nÉlève B,77"))
    assert statuses(out) == [("Élève B", "graded"), ("Student A", "missing")]


def test_roster_with_ids_of_another_kind_is_matched_by_name(grade_files, out, roster):
    files = {f"{name}student_{ord(name)}_1_x.ipynb": started() for name in "abc"}
    grade_files(files, roster=roster("name,id\nStudent A,s1\nStudent B,s2\nStudent C,s3"))
    assert column(out, "id") == {"Student A": "s1", "Student B": "s2", "Student C": "s3"}


@pytest.mark.parametrize("listed", [None, "name\nStudent A\nStudent B"])
def test_file_whose_path_and_typed_name_conflict_replaces_nobodys(grade_files, out, roster, listed):
    grade_files(
        {"Student A/x.ipynb": essay("Of A."), "Student B/x.ipynb": essay("Of B.")},
        roster=listed and roster(listed),
    )
    grade_files({"Student A/x.ipynb": essay("New.", student="Student B")}, folder="late")
    assert [row_of(out, name).scores[-3].answer for name in ("Student A", "Student B")] == ["Of A.", "Of B."]
    assert [status for _, status in statuses(out)].count("review") == 1


def test_mailed_file_is_joined_to_an_account_only_by_the_instructor(grade_files, out):
    grade_files({"astudent_1_1_x.ipynb": essay("Old.")})
    grade_files({"x.ipynb": essay("New.", student="Student A")}, folder="mail")
    assert statuses(out) == [("astudent", "graded"), ("Student A", "review")]
    edit(
        out,
        edits.settle_owner,
        file_id(out, "x.ipynb"),
        row_of(out, "astudent").student.key,
        all_such_files=True,
    )
    grade_files({"y.ipynb": started(student="Student A")}, folder="more")
    assert [(row["student"], row["file"], row["status"]) for row in table(out)] == [
        ("astudent", "y.ipynb", "graded"),
        ("astudent", "x.ipynb", "graded"),
    ]


def test_settled_file_takes_its_marks_along_and_stays_settled(grade_files, out, roster):
    grade_files({f"{LESSON}.ipynb": essay("Mine."), "a.ipynb": essay()}, roster=roster("name\nA\nB"))
    unnamed = file_id(out, f"{LESSON}.ipynb")
    edit(out, edits.give_mark, unnamed, "1A", {"comment": "Good."})
    edit(out, edits.settle_owner, unnamed, row_of(out, "B").student.key, all_such_files=False)
    grade_files({}, roster=roster("name,id\nA,1\nB,2"))
    assert statuses(out) == [("A", "graded"), ("B", "graded")]
    assert "Good." in page(out, "feedback/B.html")


def test_guest_who_is_not_on_the_roster_is_settled_once(grade_files, out, roster):
    grade_files({"guest_9_1_x.ipynb": started()}, roster=roster("name\nA"))
    edit(out, edits.settle_owner, file_id(out, "guest_9_1_x.ipynb"), SEPARATE, all_such_files=True)
    grade_files({"guest_9_2_x.ipynb": essay()}, folder="next")
    assert statuses(out)[2:] == [("guest", "graded")] * 2


def test_moodle_namesakes_are_two_students_by_each_weeks_worksheet(grade_files, out, roster):
    for lesson, numbers in (LESSON, (501, 502)), (NEXT, (502, 501)):
        own = dict(zip("ab", numbers, strict=True))
        sheet = "".join(f"Participant {number},Same Name,{who}@example.org\n" for who, number in own.items())
        files = {moodle("Same Name", number): essay(who, lesson=lesson) for who, number in own.items()}
        grade_files(files, folder=lesson, roster=roster(WORKSHEET + sheet))
    found = [(row.student.id[0], row.scores[-3].answer, row.status) for row in book_of(out).rows]
    assert found == [("a", "a", "graded")] * 2 + [("b", "b", "graded")] * 2


def test_moodle_namesakes_without_a_worksheet_are_asked_about(grade_files, out):
    grade_files(
        {moodle("Same Name", 1): started(), moodle("Same Name", 2): started(), moodle("A B", 3): started()}
    )
    grade_files({moodle("Same Name", 4): essay("x"), moodle("A B", 5): essay()}, folder="next")
    assert [status for _, status in statuses(out)] == ["graded"] * 4 + ["review"]
    first = row_of(out, "Same Name (1)", START).student.key
    edit(out, edits.settle_owner, file_id(out, moodle("Same Name", 4)), first, all_such_files=True)
    assert column(out, "review", "totals.csv") == {"A B": "0", "Same Name (1)": "0", "Same Name (2)": "0"}


@pytest.mark.parametrize(
    ("anonymous", "named", "name"),
    [
        ("anon_aB3xZ_9_x.ipynb", "astudent_1_9_x.ipynb", "astudent"),
        (moodle("Participant", 5), moodle("A B", 5), "A B"),
    ],
)
def test_marks_for_an_anonymous_file_reach_its_student_when_names_are_revealed(
    grade_files, out, anonymous, named, name
):
    grade_files({anonymous: essay("Mine.", student="Typed Name")})
    assert "Typed" not in page(out, "gradebook.csv") + page(out, "attention.html")
    edit(out, edits.give_mark, file_id(out, anonymous), "1A", {"comment": "Good."})
    grade_files({named: essay("Mine.", student="Typed Name")}, folder="revealed")
    assert statuses(out) == [(name, "graded")] and "Good." in page(out, f"feedback/{name}.html")


@pytest.mark.parametrize("file", ["team1_1_9_x.ipynb", moodle("Team 1", 3), "Team 1/x.ipynb"])
def test_groups_points_reach_each_member_also_after_the_groups_change(grade_files, out, roster, file):
    grade_files(
        {file: essay("Ours.", student="A")},
        roster=roster("name,id,group\nA,1,Team 1\nB,2,Team 1\nC,3,Team 2"),
    )
    mark(out, "A", "1A", points=2)
    mark(out, "B", "1B", points=1)
    grade_files(
        {"C.ipynb": started()},
        folder="next",
        roster=roster("name,id,group\nA,1,Team 2\nB,2,Team 1\nC,3,Team 1"),
    )
    assert [row_of(out, name).total for name in "ABC"] == [3, 3, None]


@dataclass
class Upload:
    person: int
    lesson: str
    attempt: int

    @property
    def text(self):
        return f"person {self.person} {self.lesson} attempt {self.attempt}"


def file_name(platform, upload, name):
    """Accounts are 100 and up, as on the roster. Moodle numbers people anew for each lesson."""
    account, shift = 100 + upload.person, int(upload.lesson[:2])
    sortable = "".join(reversed(name.lower().split()))
    return {
        "Canvas": f"{sortable}_{account}_{shift}{upload.attempt}{account}_x.ipynb",
        "Moodle": moodle(name, 500 + (upload.person + shift) % 7),
        "Blackboard": f"Work_{account}_attempt_2026-09-1{shift}-10-0{upload.attempt}-00_x.ipynb",
        "Brightspace": f"{account}-7 - {name} - Sep 1{shift}, 2026 100{upload.attempt} AM - x.ipynb",
        "mail": f"{'xyzuvw'[upload.person]}.ipynb",
    }[platform]


@pytest.mark.parametrize("seed", range(40))
def test_each_mark_is_with_its_student_or_flagged_in_any_order_of_downloads(
    grade_files, out, tmp_path, roster, seed
):
    rng = random.Random(seed)
    platform = ["Canvas", "Moodle", "Blackboard", "Brightspace"][seed % 4]
    names = [f"Student {rng.choice('ABC')}" for _ in range(5)]
    listed = roster("name,id\n" + "".join(f"{name},{100 + at}\n" for at, name in enumerate(names)))
    downloads, uploads = [], {}
    for lesson, attempt in [(lesson, attempt) for lesson in (LESSON, NEXT) for attempt in range(3)]:
        route, folder = "mail" if rng.random() < 0.2 else platform, tmp_path / f"{lesson}-{attempt}"
        # Moodle's names have no id, so only a download that holds both shows that there are namesakes.
        for person in range(5) if attempt == 0 else rng.sample(range(5), 2):
            upload = Upload(person, lesson, attempt)
            uploads[upload.text] = upload
            name = file_name(platform if attempt == 0 else route, upload, names[person])
            folder_of(folder, {name: essay(upload.text, student=names[person], lesson=lesson)})
            os.utime(folder / name, (1e9 + 1e5 * attempt,) * 2)
        downloads.append(folder)
    with_roster = rng.choice([None, *downloads])
    given = set()
    for download in rng.sample(downloads, len(downloads)) + rng.sample(downloads, 2):
        book = grade_files(download, roster=listed if download == with_roster else None).book
        for score in [row.scores[-3] for row in book.rows if row.scores and rng.random() < 0.6]:
            changes = {"points": 1, "comment": score.answer}
            MarksFolder(out).change(
                lambda book, s=score, c=changes: edits.give_mark(book, s.file.id, s.item.id, c)
            )
            given.add(score.answer)

    book = book_of(out)
    assert {each.comment for each in book.marks.marks} == given and not book.strays
    placed = {file.answers[row.lesson.items[-3].id] for row in book.rows for file in row.work.files}
    assert placed == uploads.keys()
    # Flagging everything would be safe, but of no use. Only Moodle's namesakes may all be in doubt.
    assert platform == "Moodle" or sum(row.status == "graded" for row in book.rows) >= 2
    for student, rows in book.by_student().items():
        settled = [row for row in rows if row.work.files and not row.reasons]
        texts = [file.answers[row.lesson.items[-3].id] for row in settled for file in row.work.files]
        people = {uploads[text].person for text in texts}
        assert len(people) <= 1 and (not student.listed or people <= {int(student.id) - 100})
        for row in settled:
            own = {file.answers[row.lesson.items[-3].id] for file in row.work.files}
            score = row.scores[-3]
            assert score.answer == max(own)
            assert score.comment == (score.answer if own & given else "")


def test_instructor_can_confirm_the_owner_of_one_file(grade_files, out):
    grade_files({"a_1_1_x.ipynb": essay(student="b"), "b_2_2_x.ipynb": essay()})
    assert statuses(out) == [("a", "review"), ("b", "graded")]
    edit(
        out,
        edits.settle_owner,
        file_id(out, "a_1_1_x.ipynb"),
        row_of(out, "a").student.key,
        all_such_files=False,
    )
    assert statuses(out) == [("a", "graded"), ("b", "graded")]


def test_name_that_differs_from_its_folder_is_settled_once(grade_files, out):
    grade_files({"user7/a.ipynb": started(), "user7/b.ipynb": essay(student="Student A")})
    assert statuses(out) == [("Student A", "review"), ("user7", "graded")]
    edit(
        out,
        edits.settle_owner,
        file_id(out, "user7/b.ipynb"),
        row_of(out, "user7", START).student.key,
        all_such_files=True,
    )
    grade_files({"user7/c.ipynb": essay(student="Student A", lesson=NEXT)})
    assert statuses(out) == [("user7", "graded")] * 3


def test_students_file_in_a_folder_of_their_group_is_theirs_alone(grade_files, out, roster):
    files = {"Monday/A.ipynb": started(), "Tuesday/C.ipynb": started()}
    grade_files(files, roster=roster("name,group\nA,Monday\nB,Monday\nC,Tuesday"))
    assert statuses(out) == [("A", "graded"), ("B", "missing"), ("C", "graded")]
