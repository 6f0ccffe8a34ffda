"""A process that imports the libraries once, then forks a contained kernel for each socket that it is sent.

It starts with a clean environment and reads only the packaged exercises, so a kernel inherits nothing
worth finding. It runs imports alone, because a fork after a threaded fit would hang.
"""

import ast
import gc
import json
import os
import signal
import socket
import sys
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from pathlib import Path

import pandas as pd
import psutil
from jupyter_client.connect import write_connection_file
from sklearn.utils import check_array

from helpers.instructor.execution.sandbox import kernel, namespaces
from helpers.instructor.execution.sandbox.limits import SECONDS_TO_START
from helpers.instructor.execution.sandbox.link import Link, is_alive
from helpers.instructor.intake.notebooks import exercise
from helpers.lessons import load_lesson


def main(lessons: list[str]) -> None:
    """Serve the grader, which is at the other end of standard input, until it goes away."""
    grader = socket.socket(fileno=0)
    _import_what_loads_late()
    for lesson in lessons:
        _import_what_it_needs(lesson)
    # Collecting garbage would write to every object, and so copy all memory into each kernel.
    gc.freeze()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    while descriptors := socket.recv_fds(grader, 1, 1)[1]:
        with socket.socket(fileno=descriptors[0]) as channel:
            _fork(_relay, channel)


def _import_what_loads_late() -> None:
    """Each kernel would import these as it starts, and as scikit-learn gets its first DataFrame."""
    for module in ("ipykernel.debugger", "IPython.core.debugger", "IPython.core.completerlib"):
        import_module(module)
    check_array(pd.DataFrame({"x": [0.0]}))


def _import_what_it_needs(lesson: str) -> None:
    load_lesson(lesson)
    for source in exercise(lesson).code:
        for statement in ast.parse(source).body:
            if isinstance(statement, ast.Import | ast.ImportFrom):
                exec(ast.unparse(statement), {})


def _fork(job: Callable[..., None], *arguments: object) -> int:
    if pid := os.fork():
        return pid
    try:
        job(*arguments)
    except Exception:
        traceback.print_exc()
    finally:
        os._exit(0)


def _relay(channel: socket.socket) -> None:
    """Shut this process in, start a kernel, and pass requests and replies along as lines of JSON."""

    def send(message: object) -> None:
        channel.sendall(json.dumps(message).encode() + b"\n")

    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    # Process 1 gets only those signals from inside for which it has a handler.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    outer_pid = os.getpid()
    try:
        namespaces.shut_in(Path.cwd())
    except OSError as refusal:
        send({"refused": str(refusal)})
        return
    namespaces.set_traceable(False)
    with Path(os.devnull).open("r+b") as nothing:
        for standard_stream in range(3):
            os.dup2(nothing.fileno(), standard_stream)
    send({"pid": outer_pid})
    link = _start_kernel(channel)
    for line in channel.makefile("rb"):
        send(link.execute(*json.loads(line)))


def _start_kernel(channel: socket.socket) -> Link:
    file, connection = write_connection_file("/tmp/kernel.json", transport="ipc", ip="/tmp/kernel")
    process = psutil.Process(_fork(_be_kernel, channel, file))
    # ZeroMQ would wait for its socket too, but in much longer steps.
    deadline = time.monotonic() + SECONDS_TO_START
    shell_socket = Path(f"/tmp/kernel-{connection['shell_port']}")
    while not shell_socket.exists() and is_alive(process) and time.monotonic() < deadline:
        time.sleep(0.005)
    return Link(file, process)


def _be_kernel(channel: socket.socket, connection_file: str) -> None:
    channel.close()
    namespaces.set_traceable(True)
    kernel.serve(connection_file)


if __name__ == "__main__":
    with suppress(ConnectionError):
        main(sys.argv[1:])
