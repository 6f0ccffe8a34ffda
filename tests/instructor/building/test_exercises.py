import shutil

import nbformat
import pytest

from helpers.cli import main
from tests.lessons.course import ROOT, solution, tagged

NAME = "00_start_here.ipynb"


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    (tmp_path / "solutions").mkdir()
    shutil.copy(ROOT / "solutions" / NAME, tmp_path / "solutions")
    shutil.copytree(ROOT / "docs", tmp_path / "docs")
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_check_fails_on_drift_and_writes_nothing(checkout, capsys):
    assert main(["build"]) == main(["build", "--check"]) == 0
    exercise = checkout / "notebooks" / NAME
    edited = exercise.read_bytes().replace(b"Start here", b"Begin here")
    exercise.write_bytes(edited)
    assert main(["build", "--check"]) == 1
    assert NAME in capsys.readouterr().err
    assert exercise.read_bytes() == edited


def test_stub_keeps_the_signature_and_the_tag(checkout):
    main(["build"])
    (stub,) = tagged(nbformat.read(checkout / "notebooks" / NAME, as_version=4), "answer")
    assert stub.source == "def share_correct(truth, prediction):\n    # Your code here\n    return ..."


@pytest.mark.parametrize(
    ("damage", "words"),
    [({"metadata": {}}, "lacks the tag"), ({"source": "share_correct = 1"}, "lacks the line")],
)
def test_half_marked_answer_stops_the_build(checkout, capsys, damage, words):
    notebook = solution("00_start_here")
    tagged(notebook, "answer")[0].update(damage)
    nbformat.write(notebook, checkout / "solutions" / NAME)
    assert main(["build"]) == 1
    assert words in capsys.readouterr().err
    assert not (checkout / "notebooks").exists()


def test_pages_link_to_what_the_work_folder_has_and_name_the_rest(checkout):
    links = "[a](../notebooks/00_start_here.ipynb), [b](glossary.md#top), [c](reference/curves.md), [d](https://x.org)"
    (checkout / "docs" / "own-data.md").write_text(links)
    main(["build"])
    assert (checkout / "notebooks" / "own-data.md").read_text() == (
        "[a](00_start_here.ipynb), [b](glossary.md#top), c (`reference/curves.md` in the manual), [d](https://x.org)"
    )


def test_cells_of_earlier_builds_stay_known(checkout):
    main(["build"])
    record = checkout / "helpers" / "handout" / "known_cells.txt"
    before, notebook = set(record.read_text().splitlines()), solution("00_start_here")
    notebook.cells[0].source += " One more sentence."
    nbformat.write(notebook, checkout / "solutions" / NAME)
    main(["build"])
    assert set(record.read_text().splitlines()) > before


def test_guess_without_its_outcome_stops_the_build(checkout, capsys):
    notebook = solution("00_start_here")
    tagged(notebook, "guess")[0].source = 'guess("0.1", "")'
    nbformat.write(notebook, checkout / "solutions" / NAME)
    assert main(["build"]) == 1
    assert "must be one call" in capsys.readouterr().err
