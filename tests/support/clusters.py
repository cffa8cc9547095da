"""Real `dask scheduler` and `dask worker` processes, on loopback alone."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class Dask:
    def __init__(self, *options):
        self._folder = tempfile.TemporaryDirectory()
        self.scratch, self.processes, self.options = Path(self._folder.name), [], options
        self.file = self.scratch / "scheduler.json"
        self.scheduler = self._start("scheduler", "--port", "0")
        while not (self.file.exists() and self.file.read_text().endswith("}")):
            assert self.scheduler.poll() is None, "the scheduler did not start"
            time.sleep(0.05)
        self.address = json.loads(self.file.read_text())["address"]

    def worker(self, threads=1, **environment):
        return self._start("worker", "--nthreads", str(threads), "--no-nanny", **environment)

    def _start(self, *arguments, **environment):
        command = [sys.executable, "-m", "dask", *arguments, *LOOPBACK, "--scheduler-file", self.file, *self.options]
        environment = os.environ | {"TMPDIR": str(self.scratch)} | environment
        self.processes.append(psutil.Popen(command, env=environment, stderr=subprocess.DEVNULL))
        return self.processes[-1]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        helpers = [child for each in self.processes if each.poll() is None for child in each.children(recursive=True)]
        for process in self.processes:
            if process.poll() is None:
                process.kill()
            process.wait()
        psutil.wait_procs(helpers, timeout=1)
        self._folder.cleanup()
