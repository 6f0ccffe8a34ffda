"""The grader's side: start kernels, watch what they use, and end them with all that they started."""

import json
import os
import secrets
import signal
import socket
import subprocess
import sys
import time
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event
from typing import Any, Protocol

import psutil
from jupyter_client.connect import write_connection_file

from helpers.instructor.execution.sandbox import limits
from helpers.instructor.execution.sandbox.limits import CannotContain, Ending, Reply
from helpers.instructor.execution.sandbox.link import SECONDS_BETWEEN_LOOKS, Link, is_alive
from helpers.instructor.execution.sandbox.visible import clean_environment, visible_paths

# The relay keeps time itself. This much later, the grader stops relying on it.
SECONDS_OF_GRACE = limits.SECONDS_TO_OBEY_INTERRUPT + 10
# Looking at all processes takes time, and is not worth it after a quicker cell.
SECONDS_TO_DO_HARM = 0.05


class Kernel(Protocol):
    def execute(self, code: str, expression: str, seconds: float) -> Reply: ...


class Launcher(ABC):
    """Starts kernels for any number of threads. After `stop`, each of those raises."""

    def __init__(self) -> None:
        self._stopped = Event()

    @abstractmethod
    def kernel(self) -> AbstractContextManager[Kernel]:
        """A new kernel, which lives as long as the ``with`` block."""

    def stop(self) -> None:
        self._stopped.set()

    def require_running(self) -> None:
        """Raise if grading is over, so that a kernel's end is not held against its student."""
        if self._stopped.is_set():
            raise InterruptedError("grading was stopped")


class ContainedLauncher(Launcher):
    """Forks kernels from the nursery. They must not see the folders in ``private``."""

    def __init__(self, lessons: Iterable[str], private: Iterable[Path] = ()) -> None:
        super().__init__()
        if sys.platform != "linux":
            raise CannotContain("that needs Linux")
        _require_hidden([Path.home(), *private])
        self._folder = TemporaryDirectory(prefix="foldwise-")
        self._log = Path(self._folder.name, "log")
        self._requests, theirs = socket.socketpair()
        with theirs, self._log.open("wb") as log:
            self._nursery = _start_python("nursery", lessons, Path(self._folder.name), theirs, log)

    @contextmanager
    def kernel(self) -> Iterator[Kernel]:
        self.require_running()
        ours, theirs = socket.socketpair()
        with ours:
            with theirs:
                socket.send_fds(self._requests, [b"k"], [theirs.fileno()])
            relay = _Relay(ours, self)
            try:
                yield relay
            finally:
                _end_tree(relay.process)

    def stop(self) -> None:
        super().stop()
        self._nursery.kill()
        self._nursery.wait()
        self._requests.close()
        self._folder.cleanup()

    def require_running(self) -> None:
        super().require_running()
        if self._nursery.poll() is not None:
            raise self.failure()

    def failure(self) -> OSError:
        return OSError(f"no kernel could be started. {self._log.read_text(errors='replace')[-2000:]}")


class UncontainedLauncher(Launcher):
    """Starts each kernel as a new program, in a folder of its own. It needs nothing of Linux."""

    @contextmanager
    def kernel(self) -> Iterator[Kernel]:
        self.require_running()
        with TemporaryDirectory(prefix="foldwise-", ignore_cleanup_errors=True) as folder:
            file, _ = write_connection_file(
                str(Path(folder, "kernel.json")),
                key=secrets.token_hex().encode(),
                transport="tcp" if sys.platform == "win32" else "ipc",
                ip="127.0.0.1" if sys.platform == "win32" else f"{folder}/k",
            )
            with _start_python("kernel", [file], Path(folder)) as started:
                process = psutil.Process(started.pid)
                try:
                    with closing(Link(file, process, lambda: _within_limits(process, self))) as link:
                        yield link
                    self.require_running()
                finally:
                    if sys.platform != "win32":
                        # The group also holds those whose parent has ended.
                        with suppress(ProcessLookupError, PermissionError):
                            os.killpg(started.pid, signal.SIGKILL)
                    _end_tree(process)


class _Relay:
    """A kernel behind the process that `nursery` shuts in with it. That process is not trusted either."""

    def __init__(self, channel: socket.socket, launcher: ContainedLauncher) -> None:
        self.channel, self.launcher = channel, launcher
        channel.settimeout(limits.SECONDS_TO_START)
        # No student's code has been sent yet, so this one message can be believed.
        with channel.makefile("rb") as lines:
            greeting = json.loads(lines.readline() or "{}")
        if "refused" in greeting:
            raise CannotContain(f"Linux refused to set up namespaces ({greeting['refused']})")
        if "pid" not in greeting:
            raise launcher.failure()
        self.process = psutil.Process(greeting["pid"])

    def execute(self, code: str, expression: str, seconds: float) -> Reply:
        started = time.monotonic()
        try:
            self.channel.settimeout(limits.SECONDS_TO_START)
            self.channel.sendall(json.dumps([code, expression, seconds]).encode() + b"\n")
            reply = self._receive(started + seconds + SECONDS_OF_GRACE)
        except (ConnectionError, TimeoutError, ValueError, TypeError, RecursionError):
            reply = Reply(Ending.DIED)
        self.launcher.require_running()
        # Or else the next cell would be blamed for what this one has left behind.
        if time.monotonic() - started > SECONDS_TO_DO_HARM and not _within_limits(
            self.process, self.launcher
        ):
            return Reply(Ending.GREEDY)
        return reply

    def _receive(self, deadline: float) -> Reply:
        self.channel.settimeout(SECONDS_BETWEEN_LOOKS)
        line = bytearray()
        while not line.endswith(b"\n"):
            if time.monotonic() > deadline:
                return Reply(Ending.STUCK)
            try:
                piece = self.channel.recv(limits.MEGABYTE)
            except TimeoutError:
                if not _within_limits(self.process, self.launcher):
                    return Reply(Ending.GREEDY)
                continue
            line += piece
            # Escaping may double the length of a result.
            if not piece or len(line) > 3 * limits.LONGEST_RESULT:
                return Reply(Ending.DIED)
        ending, text = json.loads(line)
        return Reply(Ending(ending), str(text))


def _start_python(
    module: str,
    arguments: Iterable[str],
    folder: Path,
    stdin: Any = subprocess.DEVNULL,
    stderr: Any = subprocess.DEVNULL,
) -> subprocess.Popen[bytes]:
    # In a session of its own, Ctrl+C reaches the grader alone, and the terminal is out of reach.
    return subprocess.Popen(
        [sys.executable, "-P", "-m", f"{__package__}.{module}", *arguments],
        cwd=folder,
        env=clean_environment(folder),
        stdin=stdin,
        stdout=subprocess.DEVNULL,
        stderr=stderr,
        start_new_session=True,
    )


def _require_hidden(private: list[Path]) -> None:
    for visible in visible_paths():
        for path in private:
            if path.resolve().is_relative_to(visible):
                raise ValueError(f"{path} is inside {visible}, which students' code must read. Move it out.")


def _tree(process: psutil.Process) -> list[psutil.Process]:
    try:
        return [*process.children(recursive=True), process]
    except psutil.NoSuchProcess:
        return []


def _within_limits(process: psutil.Process, launcher: Launcher) -> bool:
    """Whether all the processes of one notebook together are; the system limits only each by itself."""
    launcher.require_running()
    tree, memory = _tree(process), 0
    for member in tree:
        with suppress(psutil.Error):
            memory += member.memory_info().rss
    return len(tree) <= limits.PROCESSES and memory <= limits.MEMORY


def _end_tree(process: psutil.Process) -> None:
    tree = _tree(process)
    for member in tree:
        with suppress(psutil.Error):
            member.kill()
    deadline = time.monotonic() + SECONDS_OF_GRACE
    while any(map(is_alive, tree)) and time.monotonic() < deadline:
        time.sleep(0.002)
