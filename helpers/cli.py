"""The ``foldwise`` command. Each subcommand imports what it needs, so that the others start quickly."""

import argparse
import sys
from contextlib import suppress
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

INSTRUCTOR_EXTRA = (
    *("anyascii", "filelock", "jinja2", "jupyter_client", "markdown_it", "latex2mathml", "mdit_py_plugins"),
    *("nh3", "openpyxl", "psutil", "tornado"),
)


def main(arguments: list[str] | None = None) -> int:
    """Run a subcommand, and return the exit status."""
    options = _parser().parse_args(arguments)
    try:
        return options.run(options)
    except (ValueError, OSError) as problem:
        print(f"foldwise: {problem}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="foldwise", description="A hands-on course on evaluating models.")
    parser.add_argument("--version", action="version", version=f"foldwise {version('foldwise')}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    init = commands.add_parser("init", help="copy the exercises into a folder; never overwrites")
    init.add_argument("folder", type=Path, metavar="DIR")
    init.set_defaults(run=_init)

    lab = commands.add_parser("lab", help="init, then open JupyterLab on the first notebook")
    lab.add_argument(
        "folder", type=Path, metavar="DIR", nargs="?", default=Path("work"), help="default: work"
    )
    lab.set_defaults(run=_lab)

    upgrade = commands.add_parser(
        "upgrade", help="carry your work into the current lessons; keeps the old files"
    )
    upgrade.add_argument("folder", type=Path, metavar="DIR")
    upgrade.set_defaults(run=_upgrade)

    build = commands.add_parser("build", help="write notebooks/ from solutions/, in a checkout")
    build.add_argument("--check", action="store_true", help="write nothing, and fail if they are out of step")
    build.set_defaults(run=_build)

    grade = commands.add_parser("grade", help="grade a notebook, a folder or a zip of them")
    grade.add_argument("submissions", type=Path, metavar="SUBMISSIONS")
    grade.add_argument("--out", type=Path, metavar="DIR", required=True, help="new, or graded into before")
    grade.add_argument(
        "--timeout", type=_seconds, default=120, metavar="SECONDS", help="a cell; default: 120"
    )
    grade.add_argument("--roster", type=Path, metavar="FILE", help="the class, as CSV or .xlsx")
    grade.add_argument("--jobs", type=_count, metavar="N", help="notebooks at a time; default: one a core")
    grade.add_argument("--fresh", action="store_true", help="drop earlier runs' rows and roster; keep marks")
    grade.add_argument(
        "--uncontained", action="store_true", help="let students' code do all that you can; see the guide"
    )
    grade.set_defaults(run=_grade)

    mark = commands.add_parser("mark", help="open a page in which to mark and to review")
    mark.add_argument("out", type=Path, metavar="DIR", help="the folder that was graded into")
    mark.set_defaults(run=_mark)

    export = commands.add_parser("export", help="fill in a lesson's grades for Canvas or Moodle")
    export.add_argument("marks", type=Path, metavar="DIR", help="the folder that was graded into")
    export.add_argument("--lesson", required=True, metavar="NUMBER", help="for example 01")
    export.add_argument(
        "--sheet", type=Path, metavar="FILE", required=True, help="Canvas's gradebook or Moodle's worksheet"
    )
    export.add_argument("--out", type=Path, metavar="FOLDER", required=True, help="for the files to upload")
    export.add_argument("--column", metavar="NAME", help="the assignment, if its title does not tell")
    export.set_defaults(run=_export)

    for command in grade, mark:
        command.add_argument("--solutions", type=Path, metavar="DIR", help="model answers, for marking")
    for command in lab, mark:
        command.add_argument("--port", type=int, help="default: the first free port from 8888")
        command.add_argument("--no-browser", action="store_true", help="only print the address")
    return parser


def _seconds(text: str) -> float:
    with suppress(ValueError):
        if 0 < float(text) <= 86_400:
            return float(text)
    raise argparse.ArgumentTypeError(f"{text!r} is not a number of seconds above 0 and up to a day")


def _count(text: str) -> int:
    if not (text.isdecimal() and 0 < int(text) <= 100_000):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1 to 100000")
    return int(text)


def _init(options: argparse.Namespace) -> int:
    from helpers.handout.exercises import copy_exercises

    handout = copy_exercises(options.folder)
    print(f"Copied {len(handout.copied)} files into {options.folder}.")
    if handout.unchanged:
        print(f"Left alone, the same as this release's: {', '.join(handout.unchanged)}")
    if handout.different:
        print(f"Left alone, with your work or from another release: {', '.join(handout.different)}")
        print(f"After an update of the course, `foldwise upgrade {options.folder}` brings your work over.")
        print("For a fresh copy of one of these, rename yours and run this again.")
    return 0


def _upgrade(options: argparse.Namespace) -> int:
    from helpers.handout.exercises import copy_exercises
    from helpers.handout.upgrade import upgrade_folder

    upgrade = upgrade_folder(options.folder)
    if upgrade.replaced:
        print(f"Brought up to date, with your work: {', '.join(upgrade.replaced)}")
        print(f"The old files are in {upgrade.backup}.")
        print("If one of them is open in JupyterLab, choose File > Reload Notebook from Disk.")
    if added := copy_exercises(options.folder).copied:
        print(f"Added: {', '.join(added)}")
    for problem in upgrade.problems:
        print(f"foldwise: left alone: {problem}.", file=sys.stderr)
    if not (upgrade.replaced or added or upgrade.problems):
        print(f"All lessons in {options.folder} are up to date.")
    return 1 if upgrade.problems else 0


def _lab(options: argparse.Namespace) -> int:
    from helpers.handout.lab import open_lab, require_openmp

    require_openmp()
    _init(options)
    open_lab(options.folder, port=options.port, browser=not options.no_browser)
    return 0


def _build(options: argparse.Namespace) -> int:
    from helpers.instructor.building import build_exercises

    stale = build_exercises(Path.cwd(), write=not options.check)
    if stale and options.check:
        raise ValueError(f"out of step with solutions/: {', '.join(stale)}. Run `foldwise build`.")
    print(f"Wrote {', '.join(stale)}." if stale else "notebooks/ is in step with solutions/.")
    return 0


def _grade(options: argparse.Namespace) -> int:
    _require_instructor_extra()
    from helpers.instructor.grading import grade

    try:
        summary = grade(**{name: value for name, value in vars(options).items() if name != "run"})
    except KeyboardInterrupt:
        print("Stopped. Run the same command again to go on from here.", file=sys.stderr)
        raise
    _print_names(str(summary))
    return 0


def _mark(options: argparse.Namespace) -> int:
    _require_instructor_extra()
    from helpers.instructor.marking.view.server import serve

    serve(options.out, options.solutions, port=options.port, browser=not options.no_browser)
    return 0


def _export(options: argparse.Namespace) -> int:
    _require_instructor_extra()
    from helpers.instructor.reports.export import export

    _print_names(str(export(options.marks, options.lesson, options.sheet, options.out, options.column)))
    return 0


def _print_names(text: str) -> None:
    """Names may be in a script that this terminal's encoding lacks."""
    encoding = sys.stdout.encoding or "utf-8"
    print(text.encode(encoding, errors="replace").decode(encoding))


def _require_instructor_extra() -> None:
    if missing := [name for name in INSTRUCTOR_EXTRA if find_spec(name) is None]:
        raise ValueError(
            f"this needs the packages for instructors, and {', '.join(missing)} is not installed. In the "
            "course's folder run `pip install -e \".[instructor]\"`, or add [instructor] to the wheel's name."
        )
