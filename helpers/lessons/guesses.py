"""The guesses that offer choices. A student's choice is one letter in the source of a cell."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise

from helpers.checks.feedback import notify
from helpers.handout.cells import GUESS_CALL, exercise_cells, tags
from helpers.handout.exercises import lesson_names

QUESTION = re.compile(r"\*\*Your guess:\*\* (.+?)\n\n- ", re.DOTALL)
CHOICE = re.compile(r"^- \*\*([a-z])\*\*: (.+)$", re.MULTILINE)


@dataclass(frozen=True)
class Guess:
    """A question, its choices by letter, and the letter that the experiment confirms. Texts are Markdown."""

    id: str
    question: str
    choices: dict[str, str]
    outcome: str

    def letter(self, typed: object) -> str | None:
        """The choice that a student means by ``typed``, if it is one."""
        letter = str(typed).strip().lower()
        return letter if letter in self.choices else None


def lesson_guesses(lesson: str) -> list[Guess]:
    """The guesses of a lesson, in order, as its exercise asks them."""
    guesses = []
    for prompt, cell in pairwise(exercise_cells(lesson)):
        if "guess" in tags(cell):
            ((guess_id, _),) = GUESS_CALL.findall(cell["source"])
            (question,) = QUESTION.findall(prompt["source"])
            choices = dict(CHOICE.findall(prompt["source"]))
            guesses.append(Guess(guess_id, " ".join(question.split()), choices, cell["metadata"]["outcome"]))
    return guesses


def read_guesses(lesson: str, code: Iterable[str]) -> dict[str, str]:
    """The letters that a student chose, by guess id, from the sources of their code cells. Nothing is run."""
    guesses = {each.id: each for each in lesson_guesses(lesson)}
    return {
        guess_id: letter
        for guess_id, typed in GUESS_CALL.findall("\n".join(code))
        if guess_id in guesses and (letter := guesses[guess_id].letter(typed))
    }


def guess(guess_id: str, choice: str = "") -> None:
    """Show which choice the student has made, but not whether it is right."""
    known = (each for lesson in lesson_names() for each in lesson_guesses(lesson))
    asked = next((each for each in known if each.id == guess_id), None)
    if asked is None:
        notify('Keep the number of the guess, and put your letter after it, as in `guess("0.1", "a")`.')
    elif letter := asked.letter(choice):
        notify(f"Your guess is {letter}: {asked.choices[letter].rstrip('.')}. Now go on, and find out.")
    else:
        *first, last = asked.choices
        notify(
            f"No guess yet. Type {', '.join(first)} or {last} between the second pair of quotes, and run it."
        )
