"""What can be marked in a lesson. It is stored with the results, so marking loads no lesson's libraries."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from helpers.lessons import load_lesson


class Kind(StrEnum):
    TASK = "task"
    QUESTION = "question"
    ADJUSTMENT = "adjustment"


@dataclass(frozen=True)
class Item:
    """``id`` is what a mark gives as its ``question``, and ``points`` the most that one can get."""

    kind: Kind
    id: str
    title: str
    points: int


@dataclass(frozen=True)
class Outline:
    name: str
    title: str
    items: list[Item] = field(default_factory=list)

    @classmethod
    def of(cls, name: str) -> "Outline":
        lesson = load_lesson(name)
        tasks = [
            Item(Kind.TASK, task.id, f"Task {number}: {task.title}", task.points)
            for number, task in enumerate(lesson.tasks, start=1)
        ]
        questions = [
            Item(Kind.QUESTION, each.id, f"Question {each.id}: {each.title}", each.points)
            for each in lesson.questions
        ]
        return cls(name, lesson.title, [*tasks, *questions, Item(Kind.ADJUSTMENT, name, "Adjustment", 0)])

    @classmethod
    def from_json(cls, content: dict[str, Any]) -> "Outline":
        items = [Item(**{**item, "kind": Kind(item["kind"])}) for item in content["items"]]
        return cls(content["name"], content["title"], items)

    @property
    def number(self) -> int:
        return int(self.name.partition("_")[0])

    @property
    def heading(self) -> str:
        return f"Lesson {self.number}: {self.title}" if self.name else self.title

    def of_kind(self, kind: Kind) -> list[Item]:
        return [item for item in self.items if item.kind is kind]

    def most(self, *kinds: Kind) -> int:
        """The points that there are to get for these kinds of item, or for all."""
        return sum(item.points for item in self.items if item.kind in (kinds or Kind))

    def item(self, item_id: str) -> Item | None:
        return next((item for item in self.items if item.id == item_id), None)


NO_LESSON = Outline("", "Other files")
