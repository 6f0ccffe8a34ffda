"""The ``check`` and ``progress`` that students call."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from difflib import get_close_matches
from typing import Any

from IPython.display import Markdown, display

from helpers.checks.demos import show_demo
from helpers.checks.engine import Outcome, Verdict, assess
from helpers.checks.feedback import notify, show_verdict
from helpers.checks.progress import show_progress
from helpers.checks.task import Lesson, Task
from helpers.handout.cells import read_notebook, tags
from helpers.handout.exercises import solution_path

# Fixed, so that feedback changes only when the answer does. The grader draws its own seed.
NOTEBOOK_SEED = 0


@dataclass(frozen=True)
class Checker:
    """Checks the answers of one lesson among a notebook's variables."""

    lesson: Lesson
    namespace: Mapping[str, Any]
    given: Mapping[str, Any]

    def check(self, task_id: str, solution: bool = False) -> None:
        """Show whether the variable named ``task_id`` answers its task, or else show the worked solution."""
        task = self.lesson.task(task_id) if isinstance(task_id, str) else None
        if task is None:
            ids = ", ".join(f'`"{known.id}"`' for known in self.lesson.tasks)
            notify(
                f"`check` takes the name of one of this lesson's tasks, in quotes: {ids}. If you have not "
                "edited this cell, the notebook is from another release: `foldwise upgrade` brings it over."
            )
        elif solution:
            self._show_solution(task)
        else:
            verdict = assess(task, self.namespace, NOTEBOOK_SEED)
            show_verdict(replace(verdict, message=verdict.message + self._advice(task, verdict)))
            if verdict.outcome is Outcome.CORRECT and task.id in self.lesson.demos:
                show_demo(self.lesson.demos[task.id], self.given, self.namespace)

    def progress(self) -> None:
        """Check every task again, and show what is done and what is still missing."""
        show_progress(self.lesson, self.namespace, NOTEBOOK_SEED)

    def _advice(self, task: Task, verdict: Verdict) -> str:
        if verdict.outcome is Outcome.NOT_ATTEMPTED:
            own = self.namespace.keys() - self.given.keys() - {each.id for each in self.lesson.tasks}
            if similar := get_close_matches(task.id, own, n=1, cutoff=0.85):
                return f" You have made `{similar[0]}`, which is spelt differently."
        if verdict.outcome is Outcome.NOT_YET and solution_path(self.lesson.name):
            return f'\nStuck after the hints? `check("{task.id}", solution=True)` shows a worked solution.'
        return ""

    def _show_solution(self, task: Task) -> None:
        path = solution_path(self.lesson.name)
        if path is None:
            notify("This copy of the course has no solutions. Open the hints, or ask your instructor.")
            return
        answers = [cell["source"] for cell in read_notebook(path)["cells"] if "answer" in tags(cell)]
        lines = answers[self.lesson.tasks.index(task)].splitlines()
        code = "\n".join(line for line in lines if line.strip() != "# Your code here")
        display(
            Markdown(f"One solution. Read it, then write your own from memory.\n\n```python\n{code}\n```")
        )
