"""The host's end of the template and of its confined children."""

import contextlib
import dataclasses
import json
import os
import select
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from mathmo import wire
from mathmo.errors import Stopped
from mathmo.runner.child import Job
from mathmo.runner.process import TICK, Process, Reply, environment
from mathmo.runner.template import CONFINED, MESSAGE_BYTES

CPUCLOCK_SCHED = 2


class Template:
    def __init__(self, workspace: Path, cache: Path, packages: Iterable[str]) -> None:
        self._socket, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        self._lock = threading.Lock()
        self._import_seconds: dict[str, float] = {}
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "mathmo.runner.template", str(theirs.fileno()), cache, *packages],
                cwd=workspace,
                env=environment(),
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,  # Ctrl-C is for the host to handle
            )
        self.obstacle: str | None = self._reply()
        """Why this system cannot confine, if it cannot."""

    def preload(self, modules: list[str]) -> float:
        """Import what is not there yet. Gives the seconds that these modules' packages took to import."""
        if missing := [name for name in modules if name not in self._import_seconds]:
            self._import_seconds = self.ask("import", missing) | self._import_seconds
        packages = {name.partition(".")[0] for name in modules}
        return sum(seconds for name, seconds in self._import_seconds.items() if name.partition(".")[0] in packages)

    def ask(self, verb: str, argument: Any, descriptors: Iterable[int] = ()) -> Any:
        with self._lock:
            with contextlib.suppress(ConnectionError):
                socket.send_fds(self._socket, [json.dumps([verb, argument]).encode()], list(descriptors))
            return self._reply()

    def _reply(self) -> Any:
        with contextlib.suppress(ConnectionError):
            if message := self._socket.recv(MESSAGE_BYTES):
                return json.loads(message)
        raise Stopped(f"The process that starts programs has ended, with status {self._process.wait()}.")

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        self._socket.close()


class Forked(Process):
    """A confined child. Requests go through shared memory, so that receiving them costs the program no time."""

    def __init__(self, job: Job, cancelled: threading.Event, template: Template) -> None:
        super().__init__(job, cancelled)
        self._template, self._naps = template, 0
        self._status: int | None = None
        self._inbox = os.memfd_create("inbox")
        os.ftruncate(self._inbox, job.inbox)
        their_wake, self._wake = os.pipe()
        self._replies, their_replies = os.pipe()
        self._poll = select.poll()
        self._poll.register(self._replies, select.POLLIN)
        try:
            self._pid = template.ask("fork", dataclasses.asdict(job), [self._inbox, their_wake, their_replies])
        finally:
            os.close(their_wake)
            os.close(their_replies)
        if os.read(self._replies, 1) != CONFINED:  # sent before any of the program runs, so it cannot be forged
            self.end()
            raise Stopped("A confined process could not be set up. Is the temporary folder full?")

    def call(self, request: wire.Parts, timeout: float) -> Reply:
        before = self._stop_clock()
        with open(self._inbox, "r+b", closefd=False) as inbox:
            inbox.seek(0)
            inbox.writelines(request)
        with contextlib.suppress(BrokenPipeError):
            os.write(self._wake, b"!")
        self._naps, start = 0, time.perf_counter()
        self._signal(signal.SIGCONT)
        reply = self.receive(timeout)
        wall = time.perf_counter() - start
        seconds = self._stop_clock() - before
        # Sleeping costs no CPU time, yet a user would wait for it.
        return Reply(
            reply.get("output"), max(seconds, wall) if self._naps > 1 else seconds, reply.get("proved") is True
        )

    def _stop_clock(self) -> float:
        """Freeze the child and read its CPU clock, which is exact only while none of its threads runs."""
        self._signal(signal.SIGSTOP)
        while not self._states() <= set("TtZX"):
            time.sleep(0)
        try:
            return time.clock_gettime(~self._pid << 3 | CPUCLOCK_SCHED)  # as clock_getcpuclockid(3) makes it
        except OSError:
            raise self._death() from None

    def _states(self) -> set[str]:
        states = set()
        for thread in Path(f"/proc/{self._pid}/task").glob("*/stat"):
            with contextlib.suppress(OSError):
                states.add(chr(thread.read_bytes().rpartition(b") ")[2][0]))
        return states

    def _signal(self, number: int) -> None:
        with contextlib.suppress(ProcessLookupError):
            os.kill(self._pid, number)  # the pid stays ours until we ask the template to reap it

    def _read(self) -> bytes | None:
        if not self._poll.poll(1000 * TICK * (10 if self._naps > 1 else 1)):  # a known sleeper needs little watching
            asleep = self._naps > 1 or self._states() == {"S"}
            if not self._poll.poll(0):
                self._naps += asleep
                return None
        return os.read(self._replies, 1 << 16)

    def end(self) -> int:
        if self._status is None:
            self._signal(signal.SIGKILL)
            for descriptor in (self._inbox, self._wake, self._replies):
                os.close(descriptor)
            self._status = -signal.SIGKILL
            self._status = self._template.ask("reap", self._pid)
        return self._status
