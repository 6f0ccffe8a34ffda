"""The manual's links resolve, and its code and commands run."""

import os
import re
import shutil
import subprocess
import sys
from urllib.parse import unquote

import pytest

from tests.browser.lab import serve
from tests.checkout import ROOT, copy_checkout, project_files, shell
from tests.lessons.course import LESSONS, exercise

PAGES = [name for name in project_files() if name.suffix == ".md"]
MANUAL = [page for page in PAGES if page.parts[0] != "notebooks"]  # The others are built copies.
FENCE = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)
LINK = re.compile(r"(?:\]\(|src=\")(?!https?:)([^)\s\"]+)")
STARTS_A_SERVER = re.compile(r"(make lab|foldwise (lab|mark))\b.*\n\Z")
# These would run the test that runs them. .ci/run calls them instead.
RUN_BY_CI = set(re.findall(r"^make .*\n", (ROOT / ".ci" / "run").read_text(), re.MULTILINE))


def text_of(page):
    return (ROOT / page).read_text(encoding="utf-8")


def blocks(page, language):
    return [code for kind, code in FENCE.findall(text_of(page)) if kind == language]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", FENCE.sub("", text_of(page)), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=str)
def test_links_resolve(page):
    for link in LINK.findall(FENCE.sub("", text_of(page))):
        path, _, anchor = unquote(link).partition("#")
        target = ROOT / (page.parent / path if path else page)
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


@pytest.mark.parametrize("lesson", LESSONS)
def test_lessons_link_only_to_files_that_students_have(lesson):
    prose = "\n".join(cell.source for cell in exercise(lesson).cells if cell.cell_type == "markdown")
    linked = {link.partition("#")[0] for link in LINK.findall(FENCE.sub("", prose))}
    handed_out = {path.name for path in (ROOT / "notebooks").iterdir()}
    assert {link for link in linked if not link.startswith("attachment:")} <= handed_out
    assert {"glossary.md", "cheat-sheet.md"} <= linked


@pytest.mark.parametrize("page", [page for page in MANUAL if blocks(page, "python")], ids=str)
def test_python_blocks_run(page, tmp_path):
    (tmp_path / "page.py").write_text("\n".join(blocks(page, "python")), encoding="utf-8")
    result = subprocess.run([sys.executable, "page.py"], cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


@pytest.mark.install
@pytest.mark.parametrize("page", [page for page in MANUAL if blocks(page, "sh")], ids=str)
def test_shell_blocks_run_in_a_fresh_checkout(page, tmp_path, monkeypatch):
    checkout = copy_checkout(tmp_path / "foldwise")
    monkeypatch.setenv("MAMBA_ROOT_PREFIX", str(tmp_path / "conda"))
    # As after `source .venv/bin/activate`, which one block cannot pass on to the next.
    monkeypatch.setenv("PATH", str(checkout / ".venv" / "bin"), prepend=os.pathsep)
    for block in blocks(page, "sh"):
        lines = re.sub(r" +# .*", "", block).splitlines(keepends=True)
        script = "".join(line for line in lines if line not in RUN_BY_CI)
        if "micromamba" in script and not shutil.which("micromamba"):
            pytest.skip("the rest of this page needs micromamba")
        if STARTS_A_SERVER.search(script):
            with serve(["bash", "-ec", script], cwd=checkout):
                continue
        shell(script, checkout)
