"""Send code to a kernel and wait for the reply, but not for ever."""

import os
import signal
import time
from collections.abc import Callable
from contextlib import suppress
from queue import Empty
from typing import Any

import psutil
from jupyter_client.blocking.client import BlockingKernelClient

from helpers.instructor.execution.sandbox.limits import (
    LONGEST_RESULT,
    SECONDS_TO_OBEY_INTERRUPT,
    Ending,
    Reply,
)

LONGEST_ERROR = 1000
SECONDS_BETWEEN_LOOKS = 0.2


def is_alive(process: psutil.Process) -> bool:
    """Whether a process still runs; one that only waits to be reaped does not."""
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


class Link:
    """A client that does not subscribe to the kernel's output, which is therefore dropped at its source.

    ``within_limits`` is asked now and then during a wait, and ends it by returning false.
    """

    def __init__(
        self, connection_file: str, kernel: psutil.Process, within_limits: Callable[[], bool] = lambda: True
    ) -> None:
        self.kernel = kernel
        self.within_limits = within_limits
        self.client = BlockingKernelClient(connection_file=connection_file)
        self.client.load_connection_file()
        self.client.start_channels(iopub=False, stdin=False, hb=False, control=False)

    def execute(self, code: str, expression: str, seconds: float) -> Reply:
        """Run ``code`` as a cell, then evaluate ``expression``. Either may be empty."""
        self.client.execute(
            code,
            silent=not code,
            user_expressions={"value": expression} if expression else {},
            allow_stdin=False,
            stop_on_error=False,
        )
        reply = self._wait(seconds)
        if reply.ending is Ending.STUCK and os.name == "posix":
            # An interrupt keeps what the cell had defined before it got stuck.
            with suppress(psutil.NoSuchProcess):
                self.kernel.send_signal(signal.SIGINT)
            if self._wait(SECONDS_TO_OBEY_INTERRUPT).ending in {Ending.FINISHED, Ending.RAISED}:
                return Reply(Ending.INTERRUPTED)
        return reply

    def close(self) -> None:
        self.client.shell_channel.stop()
        self.client.context.destroy(linger=0)

    def _wait(self, seconds: float) -> Reply:
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            try:
                return _read(self.client.get_shell_msg(timeout=SECONDS_BETWEEN_LOOKS)["content"])
            except Empty:
                if not is_alive(self.kernel):
                    return Reply(Ending.DIED)
                if not self.within_limits():
                    return Reply(Ending.GREEDY)
            except (ValueError, LookupError, TypeError, AttributeError):
                # The student's code has tampered with the kernel, which no longer speaks the protocol.
                return Reply(Ending.DIED)
        return Reply(Ending.STUCK)


def _read(content: dict[str, Any]) -> Reply:
    result = content.get("user_expressions", {}).get("value", content)
    if result["status"] != "ok":
        return Reply(Ending.RAISED, f"{result.get('ename')}: {result.get('evalue')}"[:LONGEST_ERROR])
    text = str(result.get("data", {}).get("text/plain", ""))
    if len(text) > LONGEST_RESULT:
        return Reply(Ending.RAISED, "OverflowError: the result is far larger than the task calls for")
    return Reply(Ending.FINISHED, text)
