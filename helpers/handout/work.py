"""Find a student's work in their notebook, and its place in the current exercise."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from helpers.handout.cells import GUESS_CALL, Cell, exercise_cells, tags, without_guess, without_stub
from helpers.handout.known_cells import fingerprint, known_cells, statements

NAME_LINE = re.compile(r"^student *=.*$", re.MULTILINE)
OPENING = re.compile(r"""\bopen_lesson\(\s*["'](\w+)["']""")
SLOTS = {"answer", "written", "guess"}


@dataclass
class Work:
    """What a student has added. The keys are ids of cells of the current exercise.

    Attributes
    ----------
    name_line
        The line ``student = "..."``.
    filled
        Their versions of the cells for answers and guesses.
    added
        Their own cells, and given cells that they have edited, under the cell that these follow.
    """

    name_line: str | None = None
    filled: dict[str, Cell] = field(default_factory=dict)
    added: dict[str, list[Cell]] = field(default_factory=dict)


def find_work(cells: Sequence[Cell], lesson: str) -> Work:
    """Sort the cells of a notebook of any release. Every cell that was not handed out is the student's."""
    exercise = {cell["id"]: cell for cell in exercise_cells(lesson)}
    order, known, work = list(exercise), known_cells(), Work()
    (setup,) = (cell["id"] for cell in exercise.values() if "setup" in tags(cell))
    place = order[0]
    for cell in cells:
        source = cell["source"]
        if cell["cell_type"] == "code" and OPENING.search(source) and work.name_line is None:
            place, work.name_line = setup, next(iter(NAME_LINE.findall(source)), "")
            own = [part for part in statements(source) if _is_own_statement(part, known)]
            if own:
                work.added.setdefault(place, []).append(
                    {**cell, "id": "own-set-up", "source": "\n".join(own)}
                )
            continue
        given = known.get(fingerprint(source), [])
        if given:
            # Some texts, such as the stub of a written answer, stand in several cells.
            later = [each for each in order[order.index(place) :] if each in given]
            place = next(iter(later), place)
        elif slot := _slot(cell, exercise, place, work):
            place, work.filled[slot] = slot, cell
        elif source.strip():
            place = _edited_cell(cell, exercise) or place
            work.added.setdefault(place, []).append(cell)
    return work


def _is_own_statement(source: str, known: dict[str, list[str]]) -> bool:
    is_ours = NAME_LINE.fullmatch(source) or (OPENING.search(source) and "\n" not in source)
    return not is_ours and fingerprint(source) not in known


def _edited_cell(cell: Cell, exercise: dict[str, Cell]) -> str | None:
    """The given cell that this is an edited version of: by its id, or by its heading if ids are lost."""
    if cell.get("id") in exercise:
        return cell["id"]
    heading = cell["source"].partition("\n")[0]
    same = (each for each, given in exercise.items() if given["source"].partition("\n")[0] == heading)
    return next(same, None) if heading.startswith("### ") else None


def _slot(cell: Cell, exercise: dict[str, Cell], place: str, work: Work) -> str | None:
    """The empty cell for an answer or a guess that this cell fills, if there is one."""
    empty = {
        each: given
        for each, given in exercise.items()
        if SLOTS & set(tags(given)) and each not in work.filled
    }
    if cell.get("id") in empty:
        return cell["id"]
    # Without ids, it is the cell right after its prompt, if it is of the right kind.
    order = list(exercise)
    following = next(iter(order[order.index(place) + 1 :]), None)
    slot = empty.get(following or "")
    if slot is None or slot["cell_type"] != cell["cell_type"]:
        return None
    if "guess" in tags(slot):
        fits = GUESS_CALL.findall(without_guess(cell["source"])) == GUESS_CALL.findall(slot["source"])
    elif "answer" in tags(slot):
        name = re.findall(r"^(?:def )?(\w+)", slot["source"], re.MULTILINE)[0]
        fits = bool(re.search(rf"^(def {name}\b|{name} *=)", cell["source"], re.MULTILINE))
    else:
        fits = bool(cell["source"].strip())
    return following if fits else None


def written_answers(cells: Sequence[Cell], lesson: str) -> list[str]:
    """For each written question, the text that the student has typed under its heading."""
    work, answers = find_work(cells, lesson), []
    for prompt, slot in pairwise(exercise_cells(lesson)):
        if "written" in tags(slot):
            typed = [
                *work.added.get(prompt["id"], []),
                work.filled.get(slot["id"]),
                *work.added.get(slot["id"], []),
            ]
            lines = [line for cell in typed if cell for line in without_stub(cell["source"]).splitlines()]
            answers.append("\n".join(line for line in lines if line not in prompt["source"]))
    return answers
