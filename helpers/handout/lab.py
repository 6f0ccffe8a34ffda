"""Start JupyterLab for a student."""

import sys
from importlib import import_module
from pathlib import Path
from urllib.parse import quote

from helpers.handout.exercises import exercise_paths

# Left to itself, JupyterLab asks the internet for news, updates and extensions.
OFFLINE = (
    f"--LabApp.app_settings_dir={Path(__file__).with_name('lab_settings')}",
    "--LabApp.extension_manager=readonly",
)


def require_openmp() -> None:
    """On macOS, XGBoost needs a library that pip cannot install. Say so before a lesson fails."""
    if sys.platform != "darwin":
        return
    try:
        import_module("xgboost")
    except ValueError as error:  # XGBoost's own error class cannot be imported when this happens.
        raise SystemExit(
            "XGBoost cannot load, because macOS lacks its OpenMP library. "
            "Install it with `brew install libomp`, then run this again."
        ) from error


def open_lab(folder: Path, *, port: int | None, browser: bool) -> None:
    """Serve ``folder`` on this computer only, behind Jupyter's token, until it is stopped."""
    from jupyterlab.labapp import LabApp

    arguments = [
        f"--ServerApp.root_dir={folder.resolve()}",
        f"--LabApp.default_url=/lab/tree/{quote(exercise_paths()[0].name)}",
        "--ip=localhost",
        "--allow-root",  # In a container there is often no other user.
        *OFFLINE,
    ]
    if port is not None:
        arguments.append(f"--port={port}")
    if not browser:
        arguments.append("--no-browser")
    LabApp.launch_instance(arguments)
