"""An instructor marks in a real browser. "Saved." means on disk, and nothing typed is lost."""

import base64
import resource
import subprocess
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread
from urllib.parse import urlsplit

import psutil
import pytest

from tests.browser.lab import FOLDWISE, PATIENCE_MS, chromium, serve
from tests.instructor.handing_in import (
    LESSON,
    book_of,
    column,
    essay,
    folder_of,
    markdown,
    position,
    table,
)

pytestmark = pytest.mark.browser

SVG = '<svg xmlns="http://www.w3.org/2000/svg" width="40" height="30" onload="console.log(\'ran\')"/>'
RICH = """\
**Bold**, $\\frac{a}{b}$, and it costs $5 or $6. ![](attachment:plot.svg)

| fold | bad |
| --- | --- |
| 1 | 0 |

<img src=x onerror="console.log('ran')"><script>console.log('ran')</script>
[link](javascript:console.log('ran'))
![](http://localhost:1/tracker.png)"""


def grade(out, files, *options):
    download = folder_of(out.with_name("class"), files)
    subprocess.run([*FOLDWISE, "grade", download, "--out", out, *options], check=True)


@pytest.fixture
def out(tmp_path):
    rich = essay(RICH, "Second of A.")
    image = {"image/svg+xml": base64.b64encode(SVG.encode()).decode()}
    rich.cells[position(rich, "**Bold**")].attachments = {"plot.svg": image}
    grade(tmp_path / "marks", {"Student A.ipynb": rich, "Student B.ipynb": essay("First of B.")})
    return tmp_path / "marks"


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


def mark_command(out, port=0):
    return [*FOLDWISE, "mark", out, "--no-browser", "--port", str(port)]


@pytest.fixture
def address(out):
    with serve(mark_command(out)) as address:
        yield address


def open_view(browser, address, link="Question 1A"):
    page = browser.new_page(viewport={"width": 1280, "height": 720})
    page.set_default_timeout(PATIENCE_MS)
    page.goto(address)
    page.get_by_role("link", name=link).first.click()
    page.wait_for_load_state()
    return page


def card(page, name="Student A"):
    return page.locator(".card", has=page.locator(".line > b", has_text=name))


def says(card, text):
    card.locator(".status", has_text=text).wait_for()


def saved(card):
    card.locator(".status").get_by_text("Saved.", exact=True).wait_for()


def soon(condition):
    """The tables follow the marks in the background."""
    deadline = time.monotonic() + PATIENCE_MS / 1000
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def on_disk(out):
    return {(mark.student, mark.question): (mark.points, mark.comment) for mark in book_of(out).marks.marks}


def test_answer_shows_as_written_and_can_run_and_load_nothing(browser, address, out):
    page, events = browser.new_page(), []
    page.on("console", lambda message: events.append(message.text))
    page.on("request", lambda request: urlsplit(request.url).port == 1 and events.append(request.url))
    view = open_view(browser, address)
    notebook = address.partition("/?")[0] + card(view).get_by_text("Notebook").get_attribute("href")
    for url in view.url, notebook, (out / "feedback" / "Student A.html").as_uri():
        page.goto(url)
        answer = page.locator(".answer", has_text="it costs $5 or $6.")
        assert [answer.locator(tag).count() for tag in ("strong", "mfrac", "td", "a[href]")] == [1, 1, 2, 0]
        assert answer.locator("img").first.evaluate("image => image.naturalWidth") == 40
    assert events == []


def test_marking_by_keyboard_with_a_reused_comment_reaches_the_gradebook(browser, address, out):
    page = open_view(browser, address)
    page.keyboard.type("1.cSay why.")
    page.keyboard.press("Escape")
    page.get_by_role("button", name="Say why.").wait_for()
    page.keyboard.type("j2r")
    page.keyboard.press("Enter")
    page.get_by_text("2 of 2 marked").wait_for()
    page.keyboard.type("j")
    page.get_by_text("Second of A.").wait_for()
    page.get_by_text("Comments that you write appear here.").wait_for()
    page.keyboard.type("2")
    saved(card(page))
    assert on_disk(out) == {
        ("Student A", "1A"): (1.5, "Say why."),
        ("Student B", "1A"): (2, "Say why."),
        ("Student A", "1B"): (2, ""),
    }
    soon(lambda: column(out, "manual_points")["Student A"] == "3.5")
    page.keyboard.type("h")
    page.get_by_role("button", name="Show names").wait_for()
    assert "Student A" not in page.locator(".card .line > b").all_inner_texts()


def test_sentence_typed_outside_the_comment_box_changes_no_mark(browser, address, out):
    page = open_view(browser, address)
    page.keyboard.type("Good, but 2 folds are just too few.")
    page.get_by_role("link", name="Overview").click()
    page.get_by_role("heading", name="Marking").wait_for()
    assert on_disk(out) == {}


def test_two_markers_lose_nothing(browser, address, out):
    with serve(mark_command(out)) as second_server:
        first, second, third = (open_view(browser, each) for each in (address, address, second_server))
        other_question = open_view(browser, address, "Question 1B")
        for page in second, third:
            # These markers act before their pages have heard of the first one's work.
            page.route("**/status?*", lambda route: None)
        card(first).get_by_role("button", name="1.5").click()
        saved(card(first))
        card(other_question).get_by_role("button", name="0", exact=True).click()
        card(second).get_by_role("textbox").fill("Of the second.")
        saved(card(second))
        card(third).get_by_role("textbox").fill("Of the third.")
        says(card(third), "Not saved. Somebody else")
        assert on_disk(out)["Student A", "1A"] == (1.5, "Of the second.")
        card(third).get_by_role("button", name="Keep both comments").click()
        saved(card(third))
        saved(card(other_question))
        both = "Of the second.\nOf the third."
        assert on_disk(out) == {("Student A", "1A"): (1.5, both), ("Student A", "1B"): (0, "")}
        first.wait_for_function("text => document.querySelector('textarea').value === text", arg=both)
        assert "Question 1A" in first.title()


def test_text_typed_while_the_server_is_stopped_is_kept_and_saved_after_a_restart(browser, out):
    with serve(mark_command(out)) as address:
        page = open_view(browser, address)
        card(page).get_by_role("button", name="2").click()
        saved(card(page))
    card(page).get_by_role("textbox").fill("Typed too late.")
    says(card(page), "Not saved. The server does not answer")
    assert card(page).get_by_role("textbox").input_value() == "Typed too late."
    page.on("dialog", lambda dialog: dialog.accept())
    with serve(mark_command(out, urlsplit(address).port)) as again:
        page.goto(again)
        page.get_by_role("link", name="Question 1A").click()
        saved(card(page))
    assert on_disk(out) == {("Student A", "1A"): (2, "Typed too late.")}


@contextmanager
def full_disk(out):
    """The server may write no more than a few bytes to any file."""
    (server,) = (each for each in psutil.Process().children() if str(out) in each.cmdline())
    limits = server.rlimit(resource.RLIMIT_FSIZE)
    server.rlimit(resource.RLIMIT_FSIZE, (50, limits[1]))
    yield "cannot be read or written"
    server.rlimit(resource.RLIMIT_FSIZE, limits)


@contextmanager
def damaged_file(out):
    whole = (out / "marks.json").read_bytes()
    (out / "marks.json").write_bytes(whole[:30])
    yield "not valid JSON"
    assert (out / "marks.json").read_bytes() == whole[:30]
    (out / "marks.json").write_bytes(whole)


@pytest.mark.parametrize("trouble", [full_disk, damaged_file])
def test_trouble_shows_on_the_card_and_the_text_is_saved_when_it_ends(browser, address, out, trouble):
    page = open_view(browser, address)
    card(page).get_by_role("button", name="2").click()
    saved(card(page))
    with trouble(out) as message:
        card(page).get_by_role("textbox").fill("Keep me.")
        says(card(page), message)
        assert card(page).locator(".status").inner_text().startswith("Not saved.")
        assert "Keep me." not in (out / "marks.json").read_text()
    saved(card(page))
    assert on_disk(out) == {("Student A", "1A"): (2, "Keep me.")}


def test_overruling_and_adjusting_need_a_reason(browser, address, out):
    page = open_view(browser, address, "Task 1")
    card(page).get_by_role("button", name="1", exact=True).click()
    says(card(page), "Not saved. Give a reason")
    card(page).get_by_role("textbox").fill("Right after all.")
    saved(card(page))
    card(page).get_by_role("link", name="All points").click()
    card(page, "Adjustment").get_by_label("Points").press_sequentially("-0,5")
    card(page, "Adjustment").get_by_placeholder("Reason").fill("Late.")
    saved(card(page, "Adjustment"))
    assert on_disk(out) == {
        ("Student A", "credit_roles"): (1, "Right after all."),
        ("Student A", LESSON): (-0.5, "Late."),
    }


def test_open_page_hears_of_regrading_and_a_nameless_file_is_settled_in_the_view(browser, address, out):
    page = open_view(browser, address)
    lost = essay()
    lost.cells.insert(0, markdown("My answer is up here."))
    roster = folder_of(out.parent, {"roster.csv": b"name\nStudent A\nStudent B\nStudent C"}) / "roster.csv"
    grade(out, {f"{LESSON}.ipynb": lost}, "--roster", roster)
    page.get_by_text("0 of 3 marked").wait_for()
    page.get_by_text("Reload the page").wait_for()
    page.get_by_role("link", name="Review").click()
    page.get_by_label("It is from").select_option(label="Student C")
    page.get_by_role("button", name="Save").click()
    page.get_by_text("No row needs review.").wait_for()
    page.get_by_role("link", name="Overview").click()
    page.get_by_role("link", name="Question 1A").click()
    card(page, "Student C").get_by_text("cannot tell which cells").scroll_into_view_if_needed()
    card(page, "Student C").frame_locator("iframe").get_by_text("My answer is up here.").wait_for()
    soon(lambda: [row["status"] for row in table(out)] == ["graded"] * 3)


def test_another_page_can_neither_read_nor_change_marks_even_with_the_token(browser, address, out):
    class Blank(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_error(404)

    file = card(open_view(browser, address)).get_attribute("data-file")
    attempt = """async ([address, file]) => {
        const body = JSON.stringify({file, question: "1A", changes: {points: 2}, seen: {}});
        await fetch(address.replace("/?", "/mark?"), {method: "POST", mode: "no-cors", body});
        return fetch(address).then(response => response.text(), () => "unreadable");
    }"""
    with HTTPServer(("127.0.0.1", 0), Blank) as other:
        Thread(target=other.serve_forever, daemon=True).start()
        page = browser.new_page()
        page.goto(f"http://localhost:{other.server_port}/")
        assert page.evaluate(attempt, [address, file]) == "unreadable"
        other.shutdown()
    assert on_disk(out) == {}
    page.goto(address)
    assert "Marking" in page.evaluate(attempt, [address, file]) and len(on_disk(out)) == 1
