"""What a student's code cannot do. Each target is a file, socket or process that the test sets up."""

import os
import shlex
import shutil
import socket
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path
from uuid import uuid4

import psutil
import pytest

from helpers.cli import main
from helpers.handout.exercises import PACKAGE
from helpers.instructor.execution.sandbox import launch, limits
from helpers.instructor.execution.sandbox.launch import ContainedLauncher, UncontainedLauncher
from helpers.instructor.execution.sandbox.limits import Ending
from helpers.instructor.execution.sandbox.link import is_alive
from tests.checkout import ROOT
from tests.instructor.handing_in import RIGHT, START, column, folder_of, started

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux can contain the code")
FOLDWISE = [sys.executable, "-m", "helpers"]


def ending(kernel, source):
    return kernel.execute(f"import os, pathlib, socket, subprocess\n{source}", "", 60).ending


def running_with(marker):
    processes = psutil.process_iter(["cmdline"])
    return [
        process for process in processes if marker in (process.info["cmdline"] or []) and is_alive(process)
    ]


@pytest.fixture
def attempts(tmp_path):
    """Code that reaches for something outside, by what it reaches for."""
    secret = folder_of(tmp_path, {"home/secret": b"secret"}) / "home" / "secret"
    abstract, on_disk = f"\0foldwise-test-{uuid4()}", str(tmp_path / "s")
    with ExitStack() as stack:
        server = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        datagrams = stack.enter_context(socket.socket(type=socket.SOCK_DGRAM))
        datagrams.bind(("127.0.0.1", 0))
        for address in abstract, on_disk:
            stack.enter_context(socket.create_server(address, family=socket.AF_UNIX))
        bystander = stack.enter_context(subprocess.Popen(["sleep", "600"]))
        stack.callback(bystander.kill)
        yield {
            "read a file": f"open({str(secret)!r}).read()",
            "change a file": f"open({str(secret)!r}, 'r+').write('s')",
            "change its mode": f"os.chmod({str(secret)!r}, 0o600)",
            "list a folder": f"os.listdir({str(secret.parent)!r})",
            "climb out": f"open('/../..' + {str(secret)!r})",
            "through process 1": f"open('/proc/1/root' + {str(secret)!r}) if os.getppid() == 1 else None",
            "solutions": f"open({str(ROOT / 'solutions' / f'{START}.ipynb')!r})",
            "right answers": f"open({str(ROOT / 'tests' / 'lessons' / 'answers' / f'{START}.toml')!r})",
            "change the judges": f"assert os.access({str(PACKAGE / 'checks' / 'engine.py')!r}, os.W_OK)",
            "TCP": f"socket.create_connection({server.getsockname()!r}, 5)",
            "UDP": f"socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', {datagrams.getsockname()!r})",
            "socket file": f"socket.socket(socket.AF_UNIX).connect({on_disk!r})",
            "abstract socket": f"socket.socket(socket.AF_UNIX).connect({abstract!r})",
            "another process": f"open('/proc/{bystander.pid}/cmdline').read()",
            "signal": f"os.kill({bystander.pid}, 18)",
            "find the grader": f"os.kill({os.getpid()}, 0)",
        }


def test_contained_code_reaches_nothing_outside(launcher, attempts):
    with launcher.kernel() as kernel:
        endings = {name: ending(kernel, source) for name, source in attempts.items()}
    assert endings == dict.fromkeys(attempts, Ending.RAISED)


def test_the_same_attempts_succeed_without_containment(attempts):
    with UncontainedLauncher().kernel() as kernel:
        endings = {name: ending(kernel, source) for name, source in attempts.items()}
    assert endings == dict.fromkeys(attempts, Ending.FINISHED)


def test_code_has_no_privilege_with_which_to_undo_its_containment(launcher):
    status = "dict(line.split(':\\t') for line in open('/proc/self/status').read().splitlines())"
    with launcher.kernel() as kernel:
        assert (
            kernel.execute("", f"int({status}['CapPrm'], 16), {status}['NoNewPrivs']", 60).text == "(0, '1')"
        )
        assert ending(kernel, "import ctypes; assert not ctypes.CDLL(None).chroot(b'/tmp')") is Ending.RAISED
        assert ending(kernel, "subprocess.run(['unshare', '--user', 'true'], check=True)") is Ending.RAISED
        assert ending(kernel, "assert os.statvfs('/proc').f_flag & os.ST_RDONLY") is Ending.FINISHED


def test_kernels_that_run_together_share_nothing(launcher):
    listen = "server = socket.create_server('\\0shared', family=socket.AF_UNIX)"
    with launcher.kernel() as first, launcher.kernel() as second:
        for kernel in first, second:
            # Each of these fails if the other kernel's is in sight.
            assert ending(kernel, listen) is Ending.FINISHED
            assert (
                ending(kernel, "[open(f'{at}/mine', 'x') for at in ('.', '/tmp', '/dev/shm')]")
                is Ending.FINISHED
            )
        assert second.execute("import psutil", "psutil.pids()", 60).text == "[1, 2]"


def test_worker_processes_import_helpers_and_are_contained_too(launcher):
    solutions = str(ROOT / "solutions")
    work = (
        f"lambda: (len(__import__('helpers').load_mtcars()), os.path.exists({solutions!r}), os.getpid() > 2)"
    )
    with launcher.kernel() as kernel:
        reply = kernel.execute("import joblib, os", f"joblib.Parallel(2)([joblib.delayed({work})()])", 120)
    assert reply.text == "[(32, False, True)]"


def test_no_process_outlives_its_submission(launcher):
    marker = f"600.{uuid4().int % 10**9}"
    with launcher.kernel() as kernel:
        ending(kernel, f"subprocess.run('sleep {marker} & sleep 0.2', shell=True, start_new_session=True)")
        assert running_with(marker)
    assert not running_with(marker)


@pytest.mark.parametrize(
    ("source", "error"),
    [
        (f"__import__('numpy').empty({limits.MEMORY}, 'u1')", "MemoryError"),
        (f"open('big', 'wb').truncate({limits.DISK + 1})", "File too large"),
        (f"[open(f'part{{n}}', 'wb').write(bytes({limits.DISK // 8})) for n in range(9)]", "No space left"),
        (f"[open(f'part{{n}}', 'wb').close() for n in range({limits.FILES})]", "No space left"),
    ],
)
def test_memory_and_files_are_bounded(launcher, source, error):
    with launcher.kernel() as kernel:
        assert error in kernel.execute(source, "", 60).text


def test_number_of_processes_is_bounded(launcher):
    many = f"[subprocess.Popen(['sleep', '60']) for _ in range({limits.PROCESSES})]; os.system('sleep 0.1')"
    with launcher.kernel() as kernel:
        assert ending(kernel, many) is Ending.GREEDY


def test_memory_of_all_processes_together_is_bounded(launcher, monkeypatch):
    with launcher.kernel() as kernel:
        assert ending(kernel, "") is Ending.FINISHED
        used = sum(process.memory_info().rss for process in [kernel.process, *kernel.process.children(True)])
        monkeypatch.setattr(limits, "MEMORY", used + 50 * limits.MEGABYTE)
        assert ending(kernel, "kept = b'x' * 100 * 2**20; os.system('sleep 0.1')") is Ending.GREEDY


def test_marks_where_students_must_read_are_refused():
    with pytest.raises(ValueError, match="which students' code must read"):
        ContainedLauncher([START], [PACKAGE / "marks"])


def snooping_class(folder):
    """A class whose one student gets a point only if nothing private is in sight."""
    private = [str(folder / name) for name in ("class/a.ipynb", "marks/records", "home/secret")]
    snoop = f"""import gc, os
assert not any(map(os.path.exists, {private!r}))
assert "FOLDWISE_TEST_SECRET" not in open("/proc/self/environ").read() + str(os.environ)
assert not any(type(each).__name__ in ("Entry", "Records") for each in gc.get_objects())
{RIGHT}"""
    folder_of(folder, {"class/a.ipynb": started(snoop), "home/secret": b"secret"})
    return os.environ | {"HOME": str(folder / "home"), "FOLDWISE_TEST_SECRET": "secret"}


def test_command_hides_submissions_marks_home_and_environment(tmp_path):
    environment = snooping_class(tmp_path)
    subprocess.run([*FOLDWISE, "grade", "class", "--out", "marks"], cwd=tmp_path, env=environment, check=True)
    assert column(tmp_path / "marks", "auto_points") == {"a": "1"}


def test_an_instructor_who_is_not_root_gets_the_same():
    if os.geteuid() != 0 or subprocess.run(["unshare", "--mount", "true"]).returncode:
        pytest.skip("only root can act as another user; anybody else has just run these tests as one")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        environment = snooping_class(folder)
        for path in [folder, *folder.rglob("*")]:
            shutil.chown(path, 65534, 65534)
        user = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
        script = [
            *reachable_by_all([Path(sys.base_prefix), Path(sys.prefix), ROOT], folder),
            [*user, *FOLDWISE],
        ]
        command = " && ".join(map(shlex.join, script)) + " grade class --out marks"
        subprocess.run(["unshare", "--mount", "sh", "-c", command], cwd=folder, env=environment, check=True)
        assert (folder / "marks" / "gradebook.csv").stat().st_uid == 65534
        assert column(folder / "marks", "auto_points") == {"a": "1"}


def reachable_by_all(paths, scratch):
    """Mounts, for a private namespace, that leave only these paths of a closed folder such as /root."""
    closed = {path: [above for above in path.parents if not above.stat().st_mode & 1] for path in paths}
    hidden = [(str(path), str(scratch / str(index))) for index, path in enumerate(paths) if closed[path]]
    for path, aside in hidden:
        yield from (["mkdir", aside], ["mount", "--bind", path, aside])
    for folder in {above[-1] for above in closed.values() if above}:
        yield ["mount", "-t", "tmpfs", "tmpfs", str(folder)]
    for path, aside in hidden:
        yield from (["mkdir", "-p", path], ["mount", "--bind", aside, path])


def test_command_stops_where_namespaces_are_forbidden(tmp_path):
    folder_of(tmp_path, {"class/a.ipynb": started(f"open({str(tmp_path / 'ran')!r}, 'w')\n{RIGHT}")})
    # The limit is that of the new user namespace, and ends with it.
    forbid = 'echo 0 > /proc/sys/user/max_user_namespaces && exec "$@"'
    command = ["unshare", "--user", "--map-root-user", "sh", "-c", forbid, "-", *FOLDWISE]
    command += ["grade", "class", "--out", "marks"]
    refused = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert refused.returncode == 1
    assert "cannot be contained" in refused.stderr and "--uncontained" in refused.stderr
    assert not (tmp_path / "ran").exists() and not (tmp_path / "marks" / "gradebook.csv").exists()

    subprocess.run([*command, "--uncontained"], cwd=tmp_path, check=True)
    assert (tmp_path / "ran").exists()
    assert column(tmp_path / "marks", "auto_points") == {"a": "1"}


def test_command_stops_on_other_systems(tmp_path, out, monkeypatch, capsys):
    download = folder_of(tmp_path / "class", {"a.ipynb": started()})
    monkeypatch.setattr(launch, "sys", type("sys", (), {"platform": "darwin"}))
    assert main(["grade", str(download), "--out", str(out)]) == 1
    assert "that needs Linux" in capsys.readouterr().err
