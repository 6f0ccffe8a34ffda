"""Shut the calling process in Linux namespaces, as bubblewrap does for a new program.

Bubblewrap itself cannot serve: it starts a program afresh, and importing the libraries again for
each notebook would take several times as long as grading it.
"""

import ctypes
import os
import resource
import signal
import struct
from pathlib import Path

from helpers.instructor.execution.sandbox import limits
from helpers.instructor.execution.sandbox.visible import interpreter_links, visible_paths

HOME = Path("/home/foldwise-student")
STUDENT_ID = 1000
DEVICES = ("null", "zero", "random", "urandom")

# From the kernel's headers: sched.h, mount.h, fcntl.h, prctl.h and capability.h.
NEW_MOUNTS, NEW_IPC, NEW_USERS, NEW_PIDS, NEW_NETWORK = 0x20000, 0x8000000, 0x10000000, 0x20000000, 0x40000000
MS_NOSUID, MS_NODEV, MS_NOEXEC, MS_BIND, MS_REC, MS_PRIVATE = 2, 4, 8, 0x1000, 0x4000, 0x40000
MNT_DETACH, MOUNT_ATTR_RDONLY, AT_FDCWD, AT_RECURSIVE, SYS_MOUNT_SETATTR = 2, 1, -100, 0x8000, 442
PR_SET_PDEATHSIG, PR_SET_DUMPABLE, PR_SET_NO_NEW_PRIVS = 1, 4, 38
CAPABILITY_VERSION_3 = 0x20080522

_libc = ctypes.CDLL(None, use_errno=True)


def shut_in(mount_point: Path) -> None:
    """Return as process 1 of a world with no network, no other process and few files.

    The calling process stays outside, and ends when that one does. When process 1 ends, Linux
    kills all that it has started.
    """
    _die_with_parent()
    # If the machine runs out of memory, a notebook is the first to go.
    Path("/proc/self/oom_score_adj").write_text("1000")
    user, group = os.geteuid(), os.getegid()
    _call("unshare", NEW_USERS | NEW_MOUNTS | NEW_PIDS | NEW_NETWORK | NEW_IPC)
    Path("/proc/self/setgroups").write_text("deny")
    Path("/proc/self/uid_map").write_text(f"{STUDENT_ID} {user} 1")
    Path("/proc/self/gid_map").write_text(f"{STUDENT_ID} {group} 1")
    if first := os.fork():
        os.waitpid(first, 0)
        os._exit(0)
    _die_with_parent()
    os.setsid()
    _build_root(mount_point)
    _enter_root(mount_point)
    _give_up_privileges()


def set_traceable(traceable: bool) -> None:
    """Allow or forbid that other processes of this user look into this one."""
    _call("prctl", PR_SET_DUMPABLE, traceable, 0, 0, 0)


def _build_root(root: Path) -> None:
    _call("mount", None, "/", None, MS_REC | MS_PRIVATE, None)
    _call("mount", "tmpfs", root, "tmpfs", MS_NOSUID, f"size={limits.DISK},nr_inodes={limits.FILES}")
    for folder in ("tmp", "proc", "dev/shm", "dev/pts", HOME.relative_to("/")):
        (root / folder).mkdir(parents=True)
    for path in [*visible_paths(), *(Path("/dev", name) for name in DEVICES)]:
        _show_read_only(path, root / path.relative_to("/"))
    for link, target in interpreter_links().items():
        if not os.path.lexists(inside := root / link.relative_to("/")):
            inside.parent.mkdir(parents=True, exist_ok=True)
            inside.symlink_to(target)
    # A cell's `!command` runs on a terminal of its own.
    _call("mount", "devpts", root / "dev/pts", "devpts", MS_NOSUID, "newinstance,ptmxmode=666,max=16")
    (root / "dev/ptmx").symlink_to("pts/ptmx")
    (root / "dev/fd").symlink_to("/proc/self/fd")
    for number, stream in enumerate(["stdin", "stdout", "stderr"]):
        (root / "dev" / stream).symlink_to(f"fd/{number}")
    _call("mount", "proc", root / "proc", "proc", MS_NOSUID | MS_NODEV | MS_NOEXEC, None)
    # In a further user namespace the student would be privileged again. This limit is ours alone.
    (root / "proc/sys/user/max_user_namespaces").write_text("0")
    _make_read_only(root / "proc")


def _show_read_only(path: Path, inside: Path) -> None:
    inside.parent.mkdir(parents=True, exist_ok=True)
    if path.is_dir():
        inside.mkdir()
    else:
        inside.touch()
    _call("mount", path, inside, None, MS_BIND | MS_REC, None)
    _make_read_only(inside)


def _make_read_only(mount: Path) -> None:
    attributes = struct.pack("4Q", MOUNT_ATTR_RDONLY, 0, 0, 0)
    _call("syscall", SYS_MOUNT_SETATTR, AT_FDCWD, mount, AT_RECURSIVE, attributes, len(attributes))


def _enter_root(root: Path) -> None:
    os.chdir(root)
    # This stacks the old root on top of the new one, from where it can be unmounted.
    _call("pivot_root", ".", ".")
    _call("umount2", ".", MNT_DETACH)
    os.chdir(HOME)
    os.environ.update(HOME=str(HOME), TMPDIR="/tmp")


def _give_up_privileges() -> None:
    for kind, most in [
        (resource.RLIMIT_DATA, limits.MEMORY),
        (resource.RLIMIT_FSIZE, limits.DISK),
        (resource.RLIMIT_NPROC, limits.THREADS),
        (resource.RLIMIT_CORE, 0),
    ]:
        present = resource.getrlimit(kind)[1]
        limit = most if present == resource.RLIM_INFINITY else min(most, present)
        resource.setrlimit(kind, (limit, limit))
    _call("prctl", PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    _call("capset", ctypes.create_string_buffer(struct.pack("Ii", CAPABILITY_VERSION_3, 0)), bytes(24))


def _die_with_parent() -> None:
    _call("prctl", PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0)


def _call(function: str, *arguments: object) -> None:
    """Call the C library, and raise if it reports a failure."""
    if getattr(_libc, function)(*map(_as_c, arguments)) == -1:
        raise OSError(ctypes.get_errno(), f"{function}: {os.strerror(ctypes.get_errno())}")


def _as_c(argument: object) -> object:
    if isinstance(argument, str | Path):
        return os.fsencode(argument)
    return ctypes.c_long(argument) if isinstance(argument, int) else argument
