"""The made-up class in examples/class/. Write it again with ``python -m tests.instructor.example_class``."""

import nbformat

from tests.checkout import ROOT
from tests.instructor.handing_in import LESSON, RIGHT, START, WRONG, folder_of, worked

SUBMISSIONS = ROOT / "examples" / "class" / "submissions"
NOTE = "# A made-up submission, for trying the grader. The lesson's text and hints are left out.\n"

# Anybody with the repository can read these, so only two tasks of lesson 1 are answered rightly.
ROLES = 'credit_roles = {{"features": {}, "target": "credit_risk", "stratum": "credit_risk"}}'
RIGHT_ROLES = ROLES.format('list(credit.drop(columns="credit_risk"))')
WRONG_ROLES = ROLES.format("list(credit)")
RIGHT_FOLDS = 'stratified_folds = make_folds(credit, n_splits=3, stratify="credit_risk", random_state=7832)'
WRONG_FOLDS = "stratified_folds = list(KFold(3, shuffle=True, random_state=1).split(credit))"
ASKS_FOR_INPUT = 'n_shuffles = int(input("How many shuffles? "))'


def _file(student, lesson, answers, written=()):
    notebook = worked(lesson, answers, written=written, student=student, brief=True)
    notebook.cells[0].source = NOTE + notebook.cells[0].source
    # Numbered afresh, so that a new paragraph in the lesson does not change these files.
    for number, cell in enumerate(notebook.cells):
        cell.id = f"cell-{number}"
    return f"{student}/{lesson}.ipynb", f"{nbformat.writes(notebook)}\n".encode()


def example_files():
    first = [
        "With few rows, even 20% positives can leave a fold without one.",
        "It only made the folds alike.",
    ]
    second = ["Shuffling is always enough.", "The AUC is reliable, because every fold has both classes."]
    cut_name, whole = _file("student-d", LESSON, {})
    return dict(
        [
            _file("student-a", START, {"share_correct": RIGHT}),
            _file("student-b", START, {"share_correct": WRONG}),
            _file("student-c", START, {"share_correct": RIGHT}),
            _file("student-a", LESSON, {"credit_roles": RIGHT_ROLES, "stratified_folds": RIGHT_FOLDS}, first),
            _file(
                "student-b", LESSON, {"credit_roles": RIGHT_ROLES, "stratified_folds": WRONG_FOLDS}, second
            ),
            _file(
                "student-c",
                LESSON,
                {
                    "credit_roles": WRONG_ROLES,
                    "stratified_folds": WRONG_FOLDS,
                    "share_of_failed_shuffles": ASKS_FOR_INPUT,
                },
            ),
            (cut_name, whole[:400]),
        ]
    )


if __name__ == "__main__":
    folder_of(SUBMISSIONS, example_files())
