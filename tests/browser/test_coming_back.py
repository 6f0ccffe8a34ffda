"""A student on a small screen finishes a lesson, leaves, and comes back."""

from contextlib import contextmanager
from urllib.parse import urlsplit

import nbformat
import pytest

from helpers.lessons.guesses import read_guesses
from tests.browser.lab import FOLDWISE, PATIENCE_MS, Lab, chromium, serve
from tests.lessons.course import LESSONS, exercise, model_answers, tagged

pytestmark = pytest.mark.browser
LESSON = "04_pooled_roc"
SENTENCE = "My answer: add more patients, and do not add folds"


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import expect

    expect.set_options(timeout=PATIENCE_MS)
    with chromium() as browser:
        yield browser


@contextmanager
def opened(browser, folder, lesson):
    """The lesson in a new server, on a screen of 1280 x 720."""
    with serve([*FOLDWISE, "lab", folder, "--no-browser"]) as address:
        address = urlsplit(address)._replace(path=f"/lab/tree/{lesson}.ipynb").geturl()
        lab = Lab.open(browser, address, height=720, width=1280)
        yield lab
        lab.page.close()


def with_answers(folder, lesson):
    notebook = exercise(lesson)
    for cell, answer in zip(tagged(notebook, "answer"), model_answers(lesson), strict=True):
        cell.source = answer.code
    (setup,) = tagged(notebook, "setup")
    setup.source = setup.source.replace('student = ""', 'student = "Ada"')
    nbformat.write(notebook, folder / f"{lesson}.ipynb")
    return folder / f"{lesson}.ipynb"


def save(lab):
    with lab.page.expect_response(lambda response: "/checkpoints" in response.url and response.status == 201):
        lab.page.keyboard.press("ControlOrMeta+s")


def test_finished_lesson_reopens_without_errors_and_says_how_to_go_on(browser, tmp_path):
    from playwright.sync_api import expect

    path = with_answers(tmp_path, LESSON)
    with opened(browser, tmp_path, LESSON) as lab:
        lab.run(lab.cell('guess("4.1"'), 'guess("4.1", "b")')
        lab.run_all()
        expect(lab.cell("progress()")).to_contain_text("Question 4A: blank")
        for _ in range(2):
            # The cell's own words: click this line, press Enter, replace it, press Shift + Enter.
            lab.page.locator(".jp-RenderedMarkdown em", has_text="Click this line").first.click()
            lab.page.keyboard.press("Enter")
            lab.page.keyboard.press("ControlOrMeta+a")
            lab.page.keyboard.type(SENTENCE)
            lab.page.keyboard.press("Shift+Enter")
        save(lab)
        lab.run(lab.cell("progress()"))
        expect(lab.cell("progress()")).to_contain_text("7 of 7 tasks done. Ready to hand in.")
        save(lab)

    saved = nbformat.read(path, as_version=4)
    assert [cell.source for cell in tagged(saved, "written")] == [SENTENCE] * 2
    assert [cell.cell_type for cell in saved.cells] == [cell.cell_type for cell in exercise(LESSON).cells]
    assert read_guesses(LESSON, [cell.source for cell in saved.cells]) == {"4.1": "b"}

    with opened(browser, tmp_path, LESSON) as lab:
        for cell in ("study.result = evaluate(", "explore_pooling(study)"):
            expect(lab.cell(cell)).to_contain_text("Run > Run All Above Selected Cell")
        assert "Error" not in " ".join(lab.page.locator(".jp-OutputArea").all_text_contents())
        lab.cell("progress()").locator(".cm-content").click()
        lab.page.get_by_role("menuitem", name="Run", exact=True).click()
        lab.page.locator(".lm-Menu").get_by_text("Run All Above Selected Cell").click()
        expect(lab.cell("explore_pooling(study)").locator(".js-plotly-plot")).to_be_attached()


def test_explanations_quiz_pictures_and_pages_need_no_cell_to_run(browser, tmp_path):
    from playwright.sync_api import expect

    with opened(browser, tmp_path, LESSONS[1]) as lab:
        for summary, words in (("What it shows", "A shuffle is fair"), ("b: At least three", "Seven faulty")):
            expect(lab.page.locator("details p", has_text=words)).to_be_hidden()
            lab.page.locator("summary", has_text=summary).first.click()
            expect(lab.page.locator("details p", has_text=words)).to_be_visible()
        pictures = lab.page.locator(".jp-RenderedMarkdown img")
        assert pictures.evaluate_all("images => images.map(image => image.naturalWidth)") == [860, 860]
        lab.page.get_by_role("link", name="glossary").click()
        expect(lab.page.locator(".jp-MarkdownViewer table")).to_contain_text("stratum")


@pytest.mark.parametrize("lesson", LESSONS[1:])
def test_every_figure_and_explorer_fits_the_screen(browser, tmp_path, lesson):
    with_answers(tmp_path, lesson)
    with opened(browser, tmp_path, lesson) as lab:
        lab.run_all()
        screen = lab.page.locator(".jp-Notebook").first.bounding_box()
        for cell in tagged(exercise(lesson), "explorer"):
            lab.cell(cell.source).locator(".js-plotly-plot .main-svg").first.wait_for()
        outputs = lab.page.locator(".jp-OutputArea-output:has(.js-plotly-plot), .jp-RenderedPlotly").all()
        assert outputs
        for output in outputs:
            output.scroll_into_view_if_needed()
            drawing = output.locator(".main-svg").first.bounding_box()
            assert output.bounding_box()["height"] <= screen["height"]
            assert drawing["x"] + drawing["width"] <= screen["x"] + screen["width"]
