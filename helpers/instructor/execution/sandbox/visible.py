"""All that a student's code gets from the instructor's machine: some folders to read, and an environment."""

import os
import site
import sys
from pathlib import Path

from helpers.handout.exercises import PACKAGE

PROGRAMS_AND_LIBRARIES = ("bin", "lib", "lib64", "share/zoneinfo", "pyvenv.cfg")
SYSTEM_FILES = ("/etc/ld.so.cache", "/etc/alternatives")
# Windows cannot start Python without the first, nor some builds of Python without the second.
INHERITED_VARIABLES = ("SYSTEMROOT", "LD_LIBRARY_PATH")


def visible_paths() -> list[Path]:
    """Python, its libraries and the `helpers` package, but not the folders around them.

    An editable install has the solutions beside the package, and a virtual environment may be
    anywhere in a home folder.
    """
    prefixes = ("/", "/usr", sys.prefix, sys.base_prefix)
    paths = {Path(prefix, part) for prefix in prefixes for part in PROGRAMS_AND_LIBRARIES}
    paths |= {PACKAGE, *map(Path, [*SYSTEM_FILES, *_package_folders()])}
    present = {form for path in paths if path.exists() for form in (path, path.resolve())}
    return sorted(path for path in present if present.isdisjoint(path.parents))


def interpreter_links() -> dict[Path, Path]:
    """The symbolic links from ``sys.executable`` to Python itself, by which joblib starts its workers."""
    links, path = {}, Path(sys.executable)
    while path.is_symlink():
        links[path] = Path(sys.executable).resolve()
        path = Path(os.path.normpath(path.parent / path.readlink()))
    return links


def clean_environment(home: Path) -> dict[str, str]:
    """The variables of a kernel. It gets one core, as on Binder, so that notebooks run side by side."""
    folders = ("HOME", "USERPROFILE", "TMPDIR", "TEMP")
    cores = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "LOKY_MAX_CPU_COUNT")
    return {
        **{name: os.environ[name] for name in INHERITED_VARIABLES if name in os.environ},
        **dict.fromkeys(folders, str(home)),
        **dict.fromkeys(cores, "1"),
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.defpath]),
        "PYTHONPATH": "" if str(PACKAGE.parent) in _package_folders() else str(PACKAGE.parent),
        "PYTHONUSERBASE": site.getuserbase(),
        "PYTHONHASHSEED": "0",
        "PYTHONUTF8": "1",
        "USER": "student",
        "PIP_NO_INDEX": "1",
        # Or else `figure.show()` would wait for a browser.
        "PLOTLY_RENDERER": "plotly_mimetype",
        "MPLBACKEND": "agg",
    }


def _package_folders() -> list[str]:
    return [*site.getsitepackages(), *([site.getusersitepackages()] if site.ENABLE_USER_SITE else [])]
