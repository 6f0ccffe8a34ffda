"""What the view's pages hold, and whom its server answers. tests/browser works in the pages."""

import json
import re
import signal
import subprocess
from http.client import HTTPConnection
from urllib.parse import urlsplit

from helpers.instructor.marking.folder import MarksFolder
from helpers.instructor.marking.view import screens
from helpers.instructor.reports.markdown import markdown_html
from tests.browser.lab import FOLDWISE
from tests.checkout import ROOT
from tests.instructor.handing_in import (
    LESSON,
    START,
    WRONG,
    column,
    essay,
    file_id,
    mark,
    started,
)
from tests.lessons.course import solution, tagged


def shown(out, *parts, hidden=False, **options):
    return screens.Screens(MarksFolder(out), "token", hidden).show(*parts, **options)


def test_question_shows_across_students_beside_its_model_answer_and_rubric(essays, out):
    html = shown(out, "item", LESSON, "1B")
    assert "Second of a." in html and "Second of b." in html and "First of" not in html
    for tag in "written", "rubric":
        first, second = (markdown_html(cell.source) for cell in tagged(solution(LESSON), tag))
        assert second in html and first not in html


def test_view_says_how_to_get_the_solutions(essays, out, monkeypatch, tmp_path, grade_files):
    monkeypatch.setattr("helpers.instructor.marking.records.PACKAGE", tmp_path / "site-packages" / "helpers")
    assert "--solutions" in shown(out, "item", LESSON, "1A")
    grade_files({}, solutions=ROOT / "solutions")
    assert "<strong>Model answer" in shown(out, "item", LESSON, "1A")


def test_question_opens_on_the_first_page_with_work_to_do(essays, out, monkeypatch):
    monkeypatch.setattr(screens, "CARDS_A_PAGE", 1)
    mark(out, "a", "1A", points=2)
    assert re.findall(r"First of (\w)", shown(out, "item", LESSON, "1A")) == ["b"]
    assert re.findall(r"First of (\w)", shown(out, "item", LESSON, "1A", page="1")) == ["a"]


def test_task_shows_its_code_and_the_checks_message(grade_files, out):
    grade_files({"a.ipynb": started(WRONG)})
    html = shown(out, "item", START, "share_correct")
    assert ".sum()" in html and "You count the right predictions" in html


def test_hidden_names_are_on_no_page(grade_files, out):
    grade_files({"alpha_1_1_alpha.ipynb": essay("Mine.", student="Alpha")})
    file = file_id(out, "alpha_1_1_alpha.ipynb")
    for parts in [("",), ("item", LESSON, "1A"), ("student", file), ("notebook", file)]:
        assert "alpha" in shown(out, *parts).lower()
        assert "alpha" not in shown(out, *parts, hidden=True).lower()


def test_server_answers_only_its_own_page_and_updates_the_tables_as_it_stops(essays, out):
    command = [*FOLDWISE, "mark", out, "--no-browser", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            server.stdout.readline()
            address = urlsplit(server.stdout.readline().strip())

            def status(path, question=None, **headers):
                body = {
                    "file": file_id(out, "a.ipynb"),
                    "question": question,
                    "changes": {"points": 1},
                    "seen": {},
                }
                connection = HTTPConnection(address.netloc)
                connection.request(
                    "POST" if question else "GET", path, question and json.dumps(body), headers
                )
                with connection.getresponse() as response:
                    assert "Access-Control-Allow-Origin" not in response.headers
                    return response.status

            for path, question in ("/", None), ("/review", None), ("/mark", "1A"):
                assert status(path, question) == status(f"{path}?token=%C3%A9", question) == 403
                assert status(f"{path}?{address.query}", question, Origin="http://localhost:1") == 403
                assert status(f"{path}?{address.query}", question, Host="example.org") == 403
            assert not (out / "marks.json").exists()
            assert [status(f"/mark?{address.query}", question) for question in ("1A", "1B", "9Z")] == [
                200,
                200,
                400,
            ]
        finally:
            server.send_signal(signal.SIGINT)
    assert server.returncode == 0 and column(out, "manual_points")["a"] == "2"
