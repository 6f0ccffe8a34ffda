"""From a download to the gradebook: no silent zero, text stays text, and nothing is lost."""

import json
import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

from helpers import cli
from helpers.instructor.execution.sandbox.link import is_alive
from helpers.instructor.marking.records import Records
from helpers.instructor.storage import locked, write_whole
from tests.instructor.handing_in import (
    LESSON,
    RIGHT,
    START,
    WRONG,
    column,
    folder_of,
    started,
    table,
    worked,
    zip_of,
)


def snapshot(folder):
    return {
        path: (path.read_bytes(), path.stat().st_mtime_ns) for path in folder.rglob("*") if path.is_file()
    }


def test_gradebook_has_a_row_for_everybody_and_no_silent_zero(grade_files, out, tmp_path):
    roster = folder_of(tmp_path, {"roster.csv": b"student\nA\nB\nC\nD\nE\n"}) / "roster.csv"
    files = {"a.ipynb": started(), "b.ipynb": started(WRONG), "c.pdf": b"%PDF", "z.ipynb": started()}
    grade_files(files | {"d/1.ipynb": started(), "d/2.ipynb": started(WRONG)}, roster=roster)
    assert (out / "gradebook.csv").read_bytes().decode().split("\r\n") == [
        "\ufeffstudent,lesson,auto_points,auto_max,manual_points,manual_max,status,file,"
        "id,adjustment,total_points,total_max,late",
        f"A,{START},1,1,0,0,graded,a.ipynb,,0,1,1,",
        f"B,{START},0,1,0,0,graded,b.ipynb,,0,0,1,",
        f"C,{START},,1,,0,review: the file is not a notebook,c.pdf,,,,1,",
        f'D,{START},,1,,0,"review: 2 files for one lesson (d/1.ipynb scores 1, d/2.ipynb scores 0); '
        'choose the one that counts",d/1.ipynb; d/2.ipynb,,,,1,',
        f"E,{START},,1,,0,missing,,,,,1,",
        f"z,{START},1,1,0,0,review: z is not on the roster,z.ipynb,,0,1,1,",
        "",
    ]
    assert column(out, "total_points", "totals.csv") == {
        "A": "1",
        "B": "0",
        "C": "",
        "D": "",
        "E": "",
        "z": "1",
    }
    assert "You count the right predictions" in column(out, "message", "tasks.csv")["B"]
    assert "You count the right predictions" in (out / "feedback" / "B.html").read_text(encoding="utf-8")


def test_grading_again_runs_and_rewrites_only_what_changed(grade_files, out, tmp_path):
    assert grade_files({"a.ipynb": started(WRONG), "b.ipynb": started()}).ran == 2
    seed, submissions, pages = (
        Records.load(out).seed,
        snapshot(tmp_path / "class"),
        snapshot(out / "feedback"),
    )
    assert grade_files({}).ran == 0
    assert (snapshot(tmp_path / "class"), snapshot(out / "feedback")) == (submissions, pages)
    assert grade_files({"a.ipynb": started(f"{RIGHT}  # mended")}).ran == 1
    assert column(out, "auto_points") == {"a": "1", "b": "1"}
    assert Records.load(out).seed == seed


def test_longer_timeout_runs_again_only_those_that_timed_out(grade_files, out):
    slow = started(f"import time; time.sleep(1.2)\n{RIGHT}")
    summary = grade_files({"a.ipynb": slow, "b.ipynb": started()}, timeout=1)
    assert "Timed out: a (lesson 0)." in str(summary)
    assert column(out, "auto_points")["a"] == "0"
    assert grade_files({}, timeout=60).ran == 1
    assert column(out, "auto_points")["a"] == "1"


def test_late_arrivals_and_further_lessons_join_the_gradebook(grade_files, out, tmp_path):
    path = tmp_path / "submissions.zip"
    grade_files(zip_of(path, {"a.ipynb": started(), "b.ipynb": started(WRONG)}))
    grade_files({"b.ipynb": started(), "c.ipynb": started()}, folder="late")
    grade_files(zip_of(path, {"a.ipynb": worked(LESSON, brief=True)}))
    rows = [(row["student"], row["lesson"], row["auto_points"]) for row in table(out)]
    assert rows == [("a", START, "1"), ("a", LESSON, "0"), ("b", START, "1"), ("c", START, "1")]
    assert column(out, "missing", "totals.csv") == {"a": "0", "b": "1", "c": "1"}
    grade_files(path, fresh=True)
    assert [page.name for page in (out / "feedback").iterdir()] == ["a.html"]


def test_output_and_roster_inside_the_download_are_no_submissions(grade_files, out, tmp_path):
    folder_of(tmp_path, {"a.ipynb": started(), "roster.csv": b"student\na"})
    for _ in range(2):
        grade_files(tmp_path, roster=tmp_path / "roster.csv")
    assert column(out, "status") == {"a": "graded"}


def test_somebody_elses_gradebook_is_not_overwritten(grade_files, out):
    folder_of(out, {"gradebook.csv": b"mine"})
    with pytest.raises(ValueError, match="not from this grader"):
        grade_files({"a.ipynb": started()})
    assert (out / "gradebook.csv").read_bytes() == b"mine"


def test_two_graders_cannot_share_a_folder(grade_files, out):
    with locked(out, "grading"), pytest.raises(ValueError, match="another foldwise is grading"):
        grade_files({"a.ipynb": started()})


def test_failed_write_leaves_the_old_file(tmp_path, monkeypatch):
    def disk_full(_):
        raise OSError("No space left on device")

    write_whole(tmp_path / "file", "old")
    monkeypatch.setattr(os, "fsync", disk_full)
    with pytest.raises(OSError, match="No space"):
        write_whole(tmp_path / "file", "new")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"file": "old"}


@pytest.mark.skipif(sys.platform != "linux", reason="needs contained kernels")
@pytest.mark.parametrize(("how", "status"), [("SIGINT", 130), ("SIGKILL", -9)])
def test_stopped_grader_leaves_no_process_and_goes_on_later(grade_files, out, tmp_path, how, status):
    download = folder_of(tmp_path / "class", {"a.ipynb": started(), "b.ipynb": started("!sleep 600")})
    command = [sys.executable, "-m", "helpers", "grade", download, "--out", out, "--jobs", "1"]
    with subprocess.Popen(command, env=os.environ | {"TMPDIR": str(tmp_path)}) as grader:
        family = []
        while not any(is_alive(process) and process.name() == "sleep" for process in family):
            assert grader.poll() is None
            time.sleep(0.05)
            family = psutil.Process(grader.pid).children(recursive=True)
        grader.send_signal(getattr(signal, how))
    assert grader.returncode == status
    deadline = time.monotonic() + 60
    while any(map(is_alive, family)):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    (finished,) = (out / "records" / "runs").iterdir()
    assert json.loads(finished.read_bytes())["verdicts"]["share_correct"]["points"] == 1
    grade_files({"b.ipynb": started(WRONG)})
    assert column(out, "auto_points") == {"a": "1", "b": "0"}


@pytest.mark.parametrize(
    "option", ["--timeout=0", "--timeout=nan", "--timeout=soon", "--jobs=0", "--jobs=1.5"]
)
def test_senseless_number_is_refused(option, capsys):
    with pytest.raises(SystemExit):
        cli.main(["grade", "class", "--out", "marks", option])
    assert "is not a" in capsys.readouterr().err


def test_missing_extra_gets_its_cure(monkeypatch, capsys):
    monkeypatch.setattr(cli, "INSTRUCTOR_EXTRA", ("no_such_package",))
    assert cli.main(["grade", "class", "--out", "marks"]) == 1
    assert '".[instructor]"' in capsys.readouterr().err
