"""The wheel, the source archive, and the files that describe the environment."""

import re
import subprocess
import sys
import tarfile
import tomllib
import zipfile

import pytest
import yaml
from packaging.requirements import Requirement

from tests.checkout import ROOT
from tests.lessons.course import LESSONS

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]


def conda_pins():
    entries = yaml.safe_load((ROOT / "environment.yml").read_text())["dependencies"]
    return dict(re.match(r"([\w-]+)=?(\d+\.\d+|)", entry).groups() for entry in entries)


def conda_name(requirement):
    return Requirement(requirement).name.removesuffix("-cpu")


def test_conda_and_pip_pin_the_same_versions():
    lines = re.findall(r"^([\w-]+)==(\d+\.\d+)", (ROOT / "constraints.txt").read_text(), re.MULTILINE)
    pip = {(conda_name(name), pin) for name, pin in lines if name not in ("mypy", "ruff")}
    assert pip == {(name, pin) for name, pin in conda_pins().items() if pin and name != "python"}


def test_conda_environment_has_all_that_a_student_needs():
    assert set(map(conda_name, PROJECT["dependencies"])) <= conda_pins().keys()


def test_citation_and_changelog_name_this_version():
    assert yaml.safe_load((ROOT / "CITATION.cff").read_text())["version"] == PROJECT["version"]
    assert f"## {PROJECT['version']}" in (ROOT / "CHANGELOG.md").read_text()


@pytest.fixture(scope="module")
def archives(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    subprocess.run([sys.executable, "-m", "build", "--no-isolation", "-o", folder, ROOT], check=True)
    with zipfile.ZipFile(*folder.glob("*.whl")) as wheel, tarfile.open(*folder.glob("*.tar.gz")) as source:
        return {
            "wheel": {name: wheel.read(name) for name in wheel.namelist()},
            "source": {member.name: source.extractfile(member).read() for member in source},
        }


@pytest.mark.parametrize("kind", ["wheel", "source"])
def test_archive_holds_the_data_and_the_exercises_but_no_solution(archives, kind):
    files = archives[kind]
    notebooks = [content for name, content in sorted(files.items()) if name.endswith(".ipynb")]
    assert notebooks == [(ROOT / "notebooks" / f"{lesson}.ipynb").read_bytes() for lesson in LESSONS]
    data = {name.rpartition("/")[2] for name in files if "helpers/data/" in name}
    assert data == {path.name for path in (ROOT / "helpers" / "data").iterdir()}
    assert not [name for name in files if re.search(r"(^|/)(solutions|tests|examples)/", name)]
