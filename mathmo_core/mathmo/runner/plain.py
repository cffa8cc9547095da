"""A program in an ordinary subprocess, for systems that cannot confine."""

import contextlib
import dataclasses
import json
import queue
import subprocess
import sys
import threading
import time
from pathlib import Path

from mathmo import wire
from mathmo.runner.child import COMPILED, Job
from mathmo.runner.process import TICK, Process, Reply, environment


class Plain(Process):
    """Timed by the host's wall clock, since there is no portable way to read another process's CPU clock."""

    def __init__(self, job: Job, cancelled: threading.Event) -> None:
        super().__init__(job, cancelled)
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "mathmo.runner.child", json.dumps(dataclasses.asdict(job))],
            cwd=job.scratch,
            env=environment() | {"NUMBA_CACHE_DIR": str(Path(job.build, COMPILED))},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        self._chunks = queue.SimpleQueue[bytes]()
        self._listener = threading.Thread(target=self._listen, daemon=True)  # Windows cannot poll a pipe
        self._listener.start()

    def _listen(self) -> None:
        with self._process.stdout or contextlib.nullcontext() as replies:
            while chunk := replies.read1(1 << 16):  # type: ignore[union-attr]
                self._chunks.put(chunk)
        self._chunks.put(b"")

    def call(self, request: wire.Parts, timeout: float) -> Reply:
        assert self._process.stdin
        start = time.perf_counter()
        with contextlib.suppress(OSError):  # it has died, which the reply will show
            self._process.stdin.writelines(request)
            self._process.stdin.flush()
        reply = self.receive(timeout)
        return Reply(reply.get("output"), time.perf_counter() - start, reply.get("proved") is True)

    def _read(self) -> bytes | None:
        try:
            return self._chunks.get(timeout=TICK)
        except queue.Empty:
            return None

    def end(self) -> int:
        assert self._process.stdin
        self._process.kill()
        with contextlib.suppress(OSError):
            self._process.stdin.close()
        return self._process.wait()
