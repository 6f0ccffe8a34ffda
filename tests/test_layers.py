"""Imports run one way, and the toolkit loads nothing that it does not need."""

import re
import subprocess
import sys

from tests.checkout import ROOT

LAYERS = ["toolkit", "handout", "checks", "lessons", "instructor", "cli", "__main__"]


def rank(module):
    return LAYERS.index(module) if module in LAYERS else 0


def test_no_module_imports_from_a_higher_layer():
    for path in (ROOT / "helpers").rglob("*.py"):
        own = path.relative_to(ROOT / "helpers").parts[0].removesuffix(".py")
        imported = re.findall(r"(?:from|import) helpers\.(\w+)", path.read_text(encoding="utf-8"))
        assert all(rank(module) <= rank(own) for module in imported), path


def test_only_the_boosting_folder_imports_xgboost():
    toolkit = [path for path in (ROOT / "helpers").rglob("*.py") if not rank(path.relative_to(ROOT).parts[1])]
    importers = [
        path for path in toolkit if re.search(r"^\s*(from|import) xgboost", path.read_text("utf-8"), re.M)
    ]
    assert {path.parent.name for path in importers} == {"boosting"}


def test_the_registry_is_there_after_a_bare_import():
    subprocess.run([sys.executable, "-c", "import helpers; helpers.measures.get_measure('auc')"], check=True)


def test_toolkit_loads_no_widgets_plots_xgboost_or_grading():
    code = "import sys; from helpers import EarlyStopped, compare, evaluate, pooled_roc; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert "helpers.evaluation" in loaded
    assert not loaded & {"ipywidgets", "plotly", "xgboost", "helpers.checks", "helpers.instructor"}


def test_handing_out_the_exercises_waits_for_no_data_library(tmp_path):
    code = "import sys, helpers.handout.lab, helpers.cli as c; c.main(['init', 'work']); print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True).split())
    assert "helpers.handout.exercises" in loaded
    assert not loaded & {"numpy", "pandas", "IPython"}
