"""From a download to the gradebook: no silent zero, text stays text, and nothing is lost."""

import json
import os
import signal
import subprocess
import sys
import time
from html.parser import HTMLParser

import psutil
import pytest

from helpers import cli
from helpers.instructor.execution.sandbox.link import is_alive
from helpers.instructor.marking.folder import claim
from helpers.instructor.marking.records import Records
from helpers.instructor.storage import write_table, write_whole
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
        "\ufeffstudent,lesson,auto_points,auto_max,manual_points,manual_max,status,file",
        f"A,{START},1,1,0,0,graded,a.ipynb",
        f"B,{START},0,1,0,0,graded,b.ipynb",
        f"C,{START},,1,,0,review: the file is not a notebook,c.pdf",
        f'D,{START},,1,,0,"review: 2 files for one lesson (d/1.ipynb scores 1, d/2.ipynb scores 0); '
        'keep one, and grade again",d/1.ipynb; d/2.ipynb',
        f"E,{START},,1,,0,missing,",
        f'z,{START},1,1,0,0,"review: the name fits nobody on the roster, or several",z.ipynb',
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


def test_stray_file_beside_a_notebook_leaves_its_marks_alone(grade_files, out):
    grade_files({"a/x.ipynb": started(), "a/notes.txt": b"notes", "b/x.ipynb": started()})
    assert [(row["lesson"], row["status"]) for row in table(out) if row["student"] == "a"] == [
        ("", "review: the file is not a notebook"),
        (START, "graded"),
    ]
    assert column(out, "total_points", "totals.csv")["a"] == "1"


def test_report_counts_outcomes_and_groups_one_mistake_with_different_numbers(grade_files, out):
    off_by = "def share_correct(truth, prediction):\n    return (truth == prediction).mean() - {}"
    answers = [RIGHT, off_by.format(0.1), off_by.format(0.2), WRONG]
    grade_files({f"s{number}.ipynb": started(answer) for number, answer in enumerate(answers)})
    report = (out / "report.html").read_text(encoding="utf-8")
    assert 'title="1 correct"' in report and 'title="3 not yet"' in report
    assert report.index("<b>2 ×</b> For the truth") < report.index("<b>1 ×</b> You count")


def test_names_answers_and_errors_stay_text(grade_files, out):
    markup = "<img src=x onerror=alert(1)>"
    name = f"=1+1/../{markup}"
    answers = {
        "bad_share_per_fold": f"def bad_share_per_fold(*_):\n    raise ValueError('`{markup}` {markup}')"
    }
    answers["credit_roles"] = f"raise ValueError('{markup}')"
    notebook = worked(LESSON, answers, written=[f"{markup} {{{{ 7 * 7 }}}} \ud800"], student=name, brief=True)
    grade_files(zip_of(out.with_name("class.zip"), {"x.ipynb": notebook, f"{markup}.pdf": b"%PDF"}))
    pages = list(out.rglob("*.html"))
    assert {page.parent for page in pages} == {out, out / "feedback"} and len(pages) == 3
    tags, parser = set(), HTMLParser()
    parser.handle_starttag = lambda tag, _: tags.add(tag)
    text = "".join(page.read_text(encoding="utf-8") for page in pages)
    parser.feed(text)
    assert "img" not in tags and "&lt;img" in text and "{{ 7 * 7 }}" in text
    assert f"'{name}" in column(out, "status")


@pytest.mark.parametrize("text", ["=1", "+1", "-1", "@a", "\t=1", " =1", "a;=1", "a\n=1"])
def test_text_cannot_start_a_formula(tmp_path, text):
    write_table(tmp_path / "t.csv", ["text", "number"], [[text, -1.5]])
    (row,) = table(tmp_path, "t.csv")
    assert row["text"].replace("'", "") == text and "'" in row["text"]
    assert row["number"] == "-1.5"


def test_id_keeps_the_digits_that_a_number_would_lose(tmp_path):
    write_table(tmp_path / "t.csv", ["id"], [["00123"], ["20271234567890123"], ["123"], [START]])
    assert [row["id"] for row in table(tmp_path, "t.csv")] == ["'00123", "'20271234567890123", "123", START]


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
    grade_files(
        {"a.ipynb": started(f"import time; time.sleep(1.2)\n{RIGHT}"), "b.ipynb": started()}, timeout=1
    )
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


def test_first_download_graded_again_does_not_undo_a_resubmission(grade_files, out):
    first = {"a.ipynb": started(WRONG), "b.ipynb": started(WRONG)}
    grade_files(first)
    late = grade_files({"a_00.ipynb": started()}, folder="late")
    assert "Replaced by a file of this download: a.ipynb" in str(late)
    grade_files({}, folder="late")
    for folder in "class", "unpacked":
        summary = str(grade_files(first, folder=folder))
        assert "earlier downloads: 1.\n  Passed over, as a later download replaced it: a.ipynb" in summary
        assert column(out, "auto_points") == {"a": "1", "b": "0"}


def test_file_that_is_put_back_in_its_own_folder_counts_again(grade_files, out):
    first = started()
    for notebook in first, started(WRONG), first:
        grade_files({"a.ipynb": notebook})
    assert column(out, "auto_points") == {"a": "1"}


def test_late_file_that_is_no_notebook_leaves_the_earlier_points(grade_files, out):
    grade_files({"a.ipynb": started()})
    grade_files({"a.pdf": b"%PDF", "b.ipynb": started()}, folder="late")
    assert column(out, "total_points", "totals.csv") == {"a": "1", "b": "1"}
    grade_files({})
    assert column(out, "review", "totals.csv") == {"a": "1", "b": "0"}
    grade_files({"a.ipynb": started()}, folder="mail")
    assert column(out, "review", "totals.csv") == {"a": "0", "b": "0"}


def test_resubmission_may_spell_the_name_in_another_way(grade_files, out, tmp_path):
    roster = folder_of(tmp_path, {"roster.csv": b"name\nStudent A"}) / "roster.csv"
    grade_files({"astudent_12_1_x.ipynb": started(WRONG)}, roster=roster)
    grade_files({"Student A.ipynb": started()}, folder="mail")
    assert column(out, "auto_points") == {"Student A": "1"}
    grade_files({"astudent_12_2_x.ipynb": started(f"{RIGHT}  # again")}, folder="late")
    grade_files({"astudent_13_3_x.ipynb": started(WRONG)}, folder="namesake")
    assert "2 files for one lesson" in column(out, "status")["Student A"]


def test_late_copy_from_another_account_is_no_renamed_file(grade_files, out, tmp_path):
    for name in "a_12_1_x.ipynb", "b_13_2_x.ipynb":
        grade_files(zip_of(tmp_path / "submissions.zip", {name: started()}))
    assert column(out, "auto_points") == {"a": "1", "b": "1"}


def test_name_mended_in_the_unpacked_zip_leaves_no_row_behind(grade_files, out, tmp_path):
    roster = folder_of(tmp_path, {"roster.csv": b"name\na\nb"}) / "roster.csv"
    right, wrong = started(), started(WRONG)
    grade_files(zip_of(tmp_path / "class.zip", {f"{START}.ipynb": right, "x.ipynb": wrong}), roster=roster)
    grade_files({"a.ipynb": right, "b.ipynb": wrong})
    assert column(out, "status") == {"a": "graded", "b": "graded"}


def test_late_namesake_does_not_replace_the_first(grade_files, out):
    grade_files({"same_12_1_x.ipynb": started()})
    grade_files({"same_13_2_x.ipynb": started(WRONG)}, folder="late")
    grade_files({}, folder="class")
    assert column(out, "auto_points") == {"same": "1", "same (13)": "0"}


def test_review_ends_when_its_cause_is_removed(grade_files, out, tmp_path):
    grade_files({"a/1.ipynb": started(), "a/2.ipynb": started(WRONG), "b/1.ipynb": b"{", "notes.txt": b"x"})
    (tmp_path / "class" / "a" / "2.ipynb").unlink()
    (tmp_path / "class" / "notes.txt").unlink()
    grade_files({"b/1.ipynb": started()})
    assert column(out, "status") == {"a": "graded", "b": "graded"}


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
    with claim(out), pytest.raises(ValueError, match="another foldwise is grading"):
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
