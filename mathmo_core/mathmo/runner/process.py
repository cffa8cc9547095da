"""The host's end of a child process: deadlines, limits, and replies that cannot be trusted."""

import os
import re
import signal
import threading
import time
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

from mathmo import wire
from mathmo.runner.child import COMPILED, Job
from mathmo.trial import Status

REPLY_BYTES = 256 << 20
HEADER_BYTES = 32 << 20
SCRATCH_BYTES = 256 << 20
SCRATCH_ENTRIES = 500
TICK = 0.01

# Programs see none of the user's environment but what finds and steers the numerical libraries.
INHERITED = re.compile(r"HOME|APPDATA|SYSTEMROOT|PYTHON(PATH|HOME|USERBASE)|(DY)?LD_LIBRARY_PATH|OPENBLAS_(CORE|L2).*")
THREAD_COUNTS = ("OMP", "OPENBLAS", "MKL", "NUMBA", "NUMEXPR")


def environment() -> dict[str, str]:
    return {
        **{name: value for name, value in os.environ.items() if INHERITED.fullmatch(name)},
        **{f"{library}_NUM_THREADS": "1" for library in THREAD_COUNTS},
        "JOBLIB_MULTIPROCESSING": "0",
        "MALLOC_ARENA_MAX": "2",
        "NUMBA_CACHE_DIR": COMPILED,
        "NUMBA_DISABLE_ERROR_MESSAGE_HIGHLIGHTING": "1",
        "PYTHONHASHSEED": "0",
        "PYTHONUTF8": "1",
    }


class Failure(Exception):
    """A program failed. `cause` is the part of the message that cannot quote data."""

    def __init__(self, status: Status, cause: str, detail: str = "") -> None:
        cause, detail = (text[:2000].encode(errors="replace").decode() for text in (cause, detail))
        super().__init__(f"{cause}: {detail}" if detail else cause)
        self.status, self.cause, self._detail = status, cause, detail

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.status, self.cause, self._detail)  # to come back from a worker


class Raised(Failure):
    """The program raised an exception, and its process can take another call."""


class Cancelled(Exception):
    """The runner was closed while a program ran. That says nothing about the program."""


@dataclass(frozen=True)
class Reply:
    output: Any
    seconds: float
    proved: bool


class Process(ABC):
    def __init__(self, job: Job, cancelled: threading.Event) -> None:
        self.job, self._cancelled = job, cancelled

    @abstractmethod
    def call(self, request: wire.Parts, timeout: float) -> Reply: ...

    @abstractmethod
    def end(self) -> int:
        """Kill it if it is still there, and give its exit status."""

    @abstractmethod
    def _read(self) -> bytes | None:
        """Some of the reply, b"" at its end, or None after a tick of silence."""

    def receive(self, timeout: float) -> dict[str, Any]:
        message, deadline, inspected = bytearray(), time.monotonic() + timeout, time.monotonic()
        while len(message) < wire.PREFIX.size or len(message) < wire.length(message):
            chunk = self._read()
            if self._cancelled.is_set():
                raise Cancelled
            if chunk == b"":
                raise self._death()
            if (now := time.monotonic()) > deadline:
                raise Failure("timeout", f"no answer within {timeout:g} s")
            if now > inspected + 5 * TICK:
                inspected = now
                self._inspect_scratch()
            message += chunk or b""
            if len(message) >= wire.PREFIX.size and (
                wire.length(message) > REPLY_BYTES or wire.PREFIX.unpack_from(message)[0] > HEADER_BYTES
            ):
                raise Failure("infeasible", "the output is too large")
        return _understand(message)

    def _death(self) -> Failure:
        status = self.end()
        how = signal.strsignal(-status) if status < 0 else f"exit status {status}"
        return Failure("error", "the process ended without an answer", str(how))

    def _inspect_scratch(self) -> None:
        size = entries = 0
        for folder, folders, files in os.walk(self.job.scratch):
            entries += len(folders) + len(files)
            size += sum(_size(f"{folder}/{name}") for name in files[:SCRATCH_ENTRIES])
            if size > SCRATCH_BYTES or entries > SCRATCH_ENTRIES:
                raise Failure("memory", f"over {SCRATCH_BYTES >> 20} MB or {SCRATCH_ENTRIES} files of scratch space")


def _size(file: str) -> int:
    try:
        return os.lstat(file).st_size
    except OSError:
        return 0


def _understand(message: bytearray) -> dict[str, Any]:
    try:
        reply = wire.decode(message)
        if "status" not in reply.keys():  # noqa: SIM118 - a reply that is no dict must raise
            return reply
        status: Status = reply["status"] if reply["status"] in ("memory", "forbidden") else "error"
        name, line, text = str(reply["type"])[:80], int(reply["line"]), str(reply["text"])
    except (ValueError, TypeError, KeyError, AttributeError, OverflowError):
        raise Failure("error", "the reply is garbled") from None
    raise Raised(status, f"raised {name} at line {line}" if line else f"raised {name}", text)
