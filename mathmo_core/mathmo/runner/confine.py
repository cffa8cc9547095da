"""Confinement on Linux: no capabilities, Landlock for files, and a seccomp allow-list for everything else."""

import contextlib
import ctypes
import errno
import importlib.util
import os
import resource
import signal
import site
import sys
import sysconfig
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

import pyseccomp as seccomp
from py_landlock import AccessFs, Landlock, get_abi_version

FILE_BYTES = 64 << 20
OPEN_FILES = 64

SYSTEM = (
    "/lib /lib64 /usr/lib /usr/lib64 /usr/local/lib /usr/share/zoneinfo /etc/ld.so.cache /etc/localtime /dev/urandom "
    "/sys/devices/system/cpu /sys/fs/cgroup /proc/cpuinfo /proc/meminfo /proc/stat"
)
# No sockets, processes, signals to others, shared memory, or changes of owner, mode or time.
SYSCALLS = (
    "access arch_prctl brk chdir clock_getres clock_gettime clock_nanosleep close dup dup2 dup3 epoll_create1 "
    "epoll_ctl epoll_pwait epoll_wait eventfd2 exit exit_group faccessat faccessat2 fchdir fdatasync fstat fstatfs "
    "fsync ftruncate futex get_mempolicy getcpu getcwd getdents64 getegid geteuid getgid getitimer getpid getppid "
    "getrandom getrlimit getrusage gettid gettimeofday getuid lseek lstat madvise mbind membarrier mkdir mkdirat mmap "
    "mprotect mremap msync munmap nanosleep newfstatat pause pipe pipe2 poll ppoll pread64 pselect6 pwrite64 read "
    "readlink readlinkat readv rename renameat renameat2 restart_syscall rmdir rseq rt_sigaction rt_sigprocmask "
    "rt_sigreturn sched_getaffinity sched_yield select sendfile set_robust_list setitimer alarm sigaltstack stat "
    "statfs statx sysinfo time times umask uname unlink unlinkat write writev"
)
CLONE_THREAD = 0x10000
F_SETOWN, F_DUPFD_CLOEXEC = 8, 1030
PR_SET_PDEATHSIG, PR_SET_SECCOMP, SECCOMP_MODE_FILTER = 1, 22, 2
CAPABILITY_VERSION = 0x20080522

libc = ctypes.CDLL(None, use_errno=True)


class FilterProgram(ctypes.Structure):
    _fields_ = (("instructions", ctypes.c_ushort), ("code", ctypes.c_char_p))


class Confinement:
    """Made once in the template, which does the slow work, and entered by each child."""

    def __init__(self, packages: list[str], own_folders: list[Path]) -> None:
        get_abi_version()
        self._filter = _syscall_filter()
        self._libraries = _libraries(packages)
        # Landlock cannot deny, so hiding a folder takes a rule for each sibling. The template pays for that once.
        hidden = [path for root in self._libraries for path in root.glob("mathmo_*") if path.name not in packages]
        visible = [*_all_but(self._libraries, hidden), *own_folders, Path("/proc"), Path("/dev")]
        rules = Landlock(strict=False).add_path_rule("/", access=AccessFs.READ_DIR | AccessFs.EXECUTE)
        rules.add_path_rule(Path.cwd().parent, access=AccessFs.REMOVE_DIR)  # to clear up after a killed host
        _allow(rules, visible, write=True).apply()

    def enter(self, readable: Path, writable: list[Path], memory: int) -> None:
        mapped = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
        with contextlib.suppress(OSError):  # some containers forbid it
            Path("/proc/self/oom_score_adj").write_text("1000")
        for limit, value in [
            (resource.RLIMIT_AS, mapped + memory),
            (resource.RLIMIT_FSIZE, FILE_BYTES),
            (resource.RLIMIT_NOFILE, OPEN_FILES),
            (resource.RLIMIT_CORE, 0),
        ]:
            ceiling = resource.getrlimit(limit)[1]
            resource.setrlimit(limit, (value if ceiling == resource.RLIM_INFINITY else min(value, ceiling),) * 2)
        _must(libc.capset((ctypes.c_uint32 * 2)(CAPABILITY_VERSION, 0), (ctypes.c_uint32 * 6)()))
        _must(libc.prctl(PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL), 0, 0, 0))
        rules = _allow(Landlock(strict=False), [*self._libraries, readable, Path("/proc/self")], write=False)
        _allow(rules, [*writable, Path(os.devnull)], write=True).apply()
        program = FilterProgram(len(self._filter) // 8, self._filter)
        _must(libc.prctl(PR_SET_SECCOMP, ctypes.c_ulong(SECCOMP_MODE_FILTER), ctypes.byref(program), 0, 0))


def _must(result: int) -> None:
    if result:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))


def _libraries(packages: list[str]) -> list[Path]:
    """Where code lives. Never a whole prefix, since a virtual environment may be the project's own folder."""
    specs = filter(None, map(importlib.util.find_spec, packages))
    paths: list[str | Path] = [
        *SYSTEM.split(),
        *os.environ.get("LD_LIBRARY_PATH", "").split(os.pathsep),
        *(Path(prefix, "lib") for prefix in (sys.prefix, sys.base_prefix)),
        sysconfig.get_path("stdlib"),
        *site.getsitepackages(),
        site.getusersitepackages(),
        *(folder for folder in sys.path if any(Path(folder).glob("numpy-*.dist-info"))),  # as on clusters
        Path(__file__).parents[1],
        *(folder for spec in specs for folder in spec.submodule_search_locations or [spec.origin or ""]),
    ]
    return sorted({Path(path).resolve() for path in paths if Path(path).is_absolute() and Path(path).exists()})


def _all_but(paths: Iterable[Path], hidden: list[Path]) -> Iterator[Path]:
    for path in paths:
        if any(path in folder.parents for folder in hidden):
            yield from _all_but((entry for entry in path.iterdir() if not entry.is_symlink()), hidden)
        elif path not in hidden:
            yield path


def _allow(rules: Landlock, paths: Iterable[Path], write: bool) -> Landlock:
    on_files = AccessFs.READ_FILE | (AccessFs.WRITE_FILE | AccessFs.TRUNCATE if write else 0)
    changes = AccessFs.MAKE_REG | AccessFs.MAKE_DIR | AccessFs.MAKE_SYM | AccessFs.REMOVE_FILE | AccessFs.REMOVE_DIR
    on_folders = on_files | AccessFs.READ_DIR | (changes if write else 0)
    for path in paths:
        rules.add_path_rule(path, access=on_folders if path.is_dir() else on_files)
    return rules


def _syscall_filter() -> bytes:
    rules = seccomp.SyscallFilter(seccomp.ERRNO(errno.EPERM))
    for name in SYSCALLS.split():
        rules.add_rule(seccomp.ALLOW, name)
    for name, condition in [
        ("clone", seccomp.Arg(0, seccomp.MASKED_EQ, CLONE_THREAD, CLONE_THREAD)),  # the CPU clock counts threads
        ("prlimit64", seccomp.Arg(0, seccomp.EQ, 0)),
        ("fcntl", seccomp.Arg(1, seccomp.LT, F_SETOWN)),
        ("fcntl", seccomp.Arg(1, seccomp.EQ, F_DUPFD_CLOEXEC)),
        # Before Linux 6.2, Landlock lets a read-only open truncate a file.
        ("openat", seccomp.Arg(2, seccomp.MASKED_EQ, os.O_TRUNC, 0)),
        ("openat", seccomp.Arg(2, seccomp.MASKED_EQ, os.O_ACCMODE, os.O_WRONLY)),
        ("openat", seccomp.Arg(2, seccomp.MASKED_EQ, os.O_ACCMODE, os.O_RDWR)),
    ]:
        rules.add_rule(seccomp.ALLOW, name, condition)
    # Callers fall back gracefully on these answers, where EPERM would be fatal.
    rules.add_rule(seccomp.ERRNO(errno.ENOSYS), "clone3")
    rules.add_rule(seccomp.ERRNO(errno.ENOTTY), "ioctl")
    with tempfile.TemporaryFile() as file:
        rules.export_bpf(file)
        file.seek(0)
        return file.read()
