"""New environments outside the checkout, as students and instructors make them."""

import csv
import shutil
import sys

import pytest

from tests.checkout import ROOT, copy_checkout, shell
from tests.lessons.course import LESSONS

pytestmark = pytest.mark.install

RUN_LESSON = """
import nbclient, nbformat
notebook = nbformat.read("04_pooled_roc.ipynb", 4)
nbclient.NotebookClient(notebook, store_widget_state=False).execute()
outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
print(*(output.get("data", {}).get("text/plain") for output in outputs))
"""


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_installed_course_hands_out_runs_checks_and_grades(source, tmp_path):
    checkout, home = copy_checkout(tmp_path / "checkout"), tmp_path / "home"
    shell(f'"{sys.executable}" -m build --no-isolation --wheel', checkout)
    address = next(checkout.glob("dist/*.whl")).as_uri() if source == "wheel" else f"git+{checkout.as_uri()}"
    home.mkdir()
    shell(f'"{sys.executable}" -m venv env', home)

    def run(script):
        return shell(script, home, programs=home / "env" / "bin")

    run(f"pip install -c '{ROOT}/constraints.txt' '{address}'")
    installed = run("pip list")
    assert not [name for name in ("pytest", "ruff", "playwright", "nbgrader", "nvidia") if name in installed]

    run("foldwise init work")
    assert sorted(path.stem for path in (home / "work").glob("*.ipynb")) == LESSONS
    assert (home / "work" / "glossary.md").exists()
    assert (home / "env" / "etc" / "jupyter" / "jupyter_server_config.d" / "foldwise.json").exists()

    shutil.copy(ROOT / "solutions" / "04_pooled_roc.ipynb", home)
    (home / "run.py").write_text(RUN_LESSON)
    shown = run("pip install -q nbclient && python run.py")
    assert "Correct." in shown and "Not yet" not in shown and "Not attempted" not in shown

    mine = home / "work" / "00_start_here.ipynb"
    shutil.copy(ROOT / "solutions" / mine.name, mine)
    run(f"pip install --force-reinstall --no-deps '{address}'")
    assert f"with your work or from another release: {mine.name}" in run("foldwise init work")
    assert mine.read_bytes() == (ROOT / "solutions" / mine.name).read_bytes()

    shutil.copy(mine, home / "student-a.ipynb")
    run("pip install 'foldwise[instructor]' && foldwise grade student-a.ipynb --out marks")
    with (home / "marks" / "gradebook.csv").open(encoding="utf-8-sig") as gradebook:
        (row,) = csv.DictReader(gradebook)
    assert (row["student"], row["status"], float(row["auto_points"])) == ("student-a", "graded", 1)
