"""``foldwise mark``: serve the view to this computer only, behind a token."""

import asyncio
import errno
import gc
import json
import secrets
import signal
import socket
import sys
import webbrowser
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from threading import Event, Thread
from typing import Any

from tornado.httpserver import HTTPServer
from tornado.netutil import bind_sockets
from tornado.web import Application, Finish, RequestHandler, StaticFileHandler

from helpers.instructor.marking import edits
from helpers.instructor.marking.folder import MarksFolder
from helpers.instructor.marking.gradebook import Gradebook
from helpers.instructor.marking.marks import MarksFile
from helpers.instructor.marking.records import Records
from helpers.instructor.marking.view.screens import Screens, card_state, lesson_total, progress
from helpers.instructor.reports.publishing import Publisher
from helpers.instructor.storage import locked

USUAL_PORTS = range(8888, 8988)
LARGEST_REQUEST = 2**20
SECONDS_BETWEEN_PUBLISHING = 1
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; connect-src 'self'; style-src 'unsafe-inline'; "
        "img-src data:; frame-src 'self'; frame-ancestors 'self'; form-action 'none'; base-uri 'none'"
    ),
    # The token is in the address, so no link may pass the address on.
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


@dataclass
class Session:
    """The token is no cookie, since a browser would send that to every other program on localhost too."""

    folder: MarksFolder
    token: str = field(default_factory=lambda: secrets.token_hex(24))
    publishing_problem: str = ""


class Guarded(RequestHandler):
    """Answers only requests that have the token, and that no other site has made."""

    def initialize(self, session: Session) -> None:
        self.session = session

    def set_default_headers(self) -> None:
        for name, value in HEADERS.items():
            self.set_header(name, value)

    def prepare(self) -> None:
        token = self.get_query_argument("token", "").encode()
        is_local = self.request.host_name in {"localhost", "127.0.0.1", "[::1]"}
        own = f"http://{self.request.host}"
        is_ours = is_local and self.request.headers.get("Origin", own) == own
        if not (is_ours and secrets.compare_digest(token, self.session.token.encode())):
            self.refuse(403, "This address is out of date. Open the one that `foldwise mark` has printed.")

    def refuse(self, status: int, problem: str, **more: object) -> None:
        self.set_status(status)
        if self.request.method == "GET":
            self.set_header("Content-Type", "text/plain; charset=utf-8")
        raise Finish(problem if self.request.method == "GET" else {"problem": problem, **more})

    @contextmanager
    def explaining(self) -> Iterator[None]:
        try:
            yield
        except ValueError as problem:
            self.refuse(400, str(problem))
        except OSError as problem:
            self.refuse(500, f"The marks folder cannot be read or written: {problem.strerror or problem}.")


class Page(Guarded):
    def get(self, screen: str, *parts: str) -> None:
        with self.explaining():
            hidden = self.get_query_argument("names", "") == "hidden"
            screens = Screens(self.session.folder, self.session.token, hidden)
            self.write(screens.show(screen, *parts, page=self.get_query_argument("page", "")))


class Action(Guarded):
    def post(self, action: str) -> None:
        with self.explaining():
            try:
                self.write(getattr(self, f"_{action}")(**json.loads(self.request.body)))
            except (TypeError, KeyError, AttributeError):
                raise ValueError("The request does not have the expected form.") from None

    def _mark(
        self, file: str, question: str, changes: dict[str, Any], seen: dict[str, Any]
    ) -> dict[str, Any]:
        folder = self.session.folder
        try:
            book = folder.change(lambda book: edits.give_mark(book, file, question, changes, seen))
        except edits.Conflict as conflict:
            self.refuse(409, str(conflict), card=card_state(folder.read(), file, question))
        return {"card": card_state(book, file, question)}

    def _status(self, cards: list[list[str]], item: list[str] | None, total: str = "") -> dict[str, Any]:
        book = self.session.folder.read()
        return {
            "cards": [card_state(book, *card) for card in cards],
            "version": book.classlist.version,
            "publishing": self.session.publishing_problem,
            **(progress(book, *item) if item else {}),
            **(lesson_total(book, total) if total else {}),
        }

    def _settle(self, how: str, target: str, student: str | None = None, all: bool = False) -> dict[str, Any]:
        ways: dict[str, Callable[[Gradebook], MarksFile]] = {
            "owner": lambda book: edits.settle_owner(book, target, student or "", all_such_files=all),
            "choose": lambda book: edits.choose_file(book, target),
            "ignore": lambda book: edits.ignore_file(book, target),
            "restore": lambda book: edits.ignore_file(book, target, ignored=False),
            "accept": lambda book: edits.accept_points(book, target),
            "stray": lambda book: edits.settle_stray(book, target, student),
        }
        self.session.folder.change(ways[how])
        return {}


def application(session: Session) -> Application:
    given = {"session": session}
    return Application(
        [
            (r"/(|review)", Page, given),
            (r"/(student|notebook)/(\w+)", Page, given),
            (r"/(item)/(\w+)/(\w+)", Page, given),
            (r"/(mark|status|settle)", Action, given),
            (r"/static/(\w+\.js)", StaticFileHandler, {"path": str(Path(__file__).with_name("static"))}),
        ],
        # A log of requests would fill the terminal, and repeat the token.
        log_function=lambda _: None,
    )


def serve(out: Path, solutions: Path | None, *, port: int | None, browser: bool) -> None:
    """Serve the marks folder ``out`` until the process is stopped."""
    session = Session(MarksFolder(out))
    if solutions:
        with locked(out, "grading", seconds=0):
            records = Records.load(out)
            records.remember_solutions(solutions)
            records.save(out)
    session.folder.read()
    # Neither a collection of all these objects nor the thread that publishes may hold up a save.
    gc.freeze()
    sys.setswitchinterval(0.001)
    sockets = _listen(port)
    address = f"http://localhost:{sockets[0].getsockname()[1]}/?token={session.token}"
    print(f"Mark at this address, and press Ctrl+C here when you have finished:\n{address}", flush=True)
    if browser:
        Thread(target=webbrowser.open, args=[address], daemon=True).start()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with _publishing(session), suppress(KeyboardInterrupt):
        asyncio.run(_answer(application(session), sockets))


async def _answer(app: Application, sockets: list[socket.socket]) -> None:
    HTTPServer(app, max_body_size=LARGEST_REQUEST).add_sockets(sockets)
    await asyncio.Event().wait()


def _listen(port: int | None) -> list[socket.socket]:
    if port is not None and not 0 <= port < 2**16:
        raise ValueError(f"{port} is no port. Give a number up to 65535.")
    for candidate in USUAL_PORTS if port is None else [port]:
        try:
            return bind_sockets(candidate, "localhost")
        except OSError as problem:
            if problem.errno != errno.EADDRINUSE:
                raise
    raise ValueError(f"port {candidate} is in use. Give another with --port.")


@contextmanager
def _publishing(session: Session) -> Iterator[None]:
    """Keep the tables and pages up to date in the background, so that saving a mark need not wait."""
    publisher, stopped = Publisher(session.folder.out, session.folder), Event()

    def keep_publishing() -> None:
        while not stopped.wait(SECONDS_BETWEEN_PUBLISHING):
            try:
                publisher.publish()
                session.publishing_problem = ""
            except Exception as problem:  # In a thread, an error would otherwise go unseen.
                session.publishing_problem = f"The tables and feedback pages are out of date: {problem}"

    thread = Thread(target=keep_publishing, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stopped.set()
        thread.join()
        publisher.publish()
