"""What one notebook may use, and the ways in which a request to its kernel can end."""

from enum import StrEnum
from typing import NamedTuple

MEGABYTE = 2**20
MEMORY = 4096 * MEGABYTE
DISK = 256 * MEGABYTE
FILES = 10_000
PROCESSES = 64
THREADS = 512
# This also bounds the judges, which run in the grader: their time and memory grow with the result.
LONGEST_RESULT = 2 * MEGABYTE
SECONDS_TO_START = 120
SECONDS_TO_OBEY_INTERRUPT = 2


class Ending(StrEnum):
    FINISHED = "finished"
    RAISED = "raised"
    INTERRUPTED = "interrupted"
    # After these three the kernel is of no more use.
    STUCK = "stuck"
    DIED = "died"
    GREEDY = "greedy"


class Reply(NamedTuple):
    """``text`` is the value of the expression that was asked for, or the error that was raised."""

    ending: Ending
    text: str = ""


class CannotContain(OSError):
    """This system offers no way to shut a notebook in."""

    def __init__(self, reason: str) -> None:
        super().__init__(
            f"students' code cannot be contained here, so none was run: {reason}. Grade on a Linux system "
            "that allows user namespaces, or in a container (see docs/grading.md). Or pass --uncontained, "
            "and accept that the notebooks can use the network, and read and change all that you can."
        )
