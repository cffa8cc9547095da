"""The warm template: a process that has imported the libraries and forks a confined child for each measurement.

It only imports. It never runs a program and never holds data or keys.
"""

import contextlib
import gc
import importlib
import json
import mmap
import os
import shutil
import signal
import socket
import sys
import tempfile
import time
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

from mathmo.runner.child import COMPILED, Job, serve

if TYPE_CHECKING:
    from mathmo.runner.confine import Confinement

MESSAGE_BYTES = 1 << 16
CONFINED = b"+"


def main() -> None:
    host = socket.socket(fileno=int(sys.argv[1]))
    workspace, cache, packages = Path.cwd(), Path(sys.argv[2]), sys.argv[3:]
    try:
        from mathmo.runner.confine import Confinement

        confinement = Confinement(packages, [workspace, cache])
    except Exception as error:  # no Landlock in the kernel, or no libseccomp on the system
        host.send(json.dumps(str(error) or repr(error)).encode())
        return
    children = set[int]()
    reply: Any = None
    with contextlib.suppress(ConnectionError):
        while host.send(json.dumps(reply).encode()):
            message, descriptors, _, _ = socket.recv_fds(host, MESSAGE_BYTES, 3)
            if not message:
                break
            verb, argument = json.loads(message)
            if verb == "import":
                reply = {name: _import(name) for name in argument}
                gc.freeze()  # or the collector would touch, and so copy, every page in each child
            elif verb == "fork":
                if not (reply := os.fork()):
                    host.close()
                    _become_child(Job(**argument), confinement, *descriptors)
                children.add(reply)
                for descriptor in descriptors:
                    os.close(descriptor)
            else:
                children.remove(argument)
                reply = os.waitstatus_to_exitcode(os.waitpid(argument, 0)[1])
    for pid in children:  # the host has gone, perhaps by kill -9
        os.kill(pid, signal.SIGKILL)
        os.waitpid(pid, 0)
    shutil.rmtree(workspace, ignore_errors=True)


def _import(name: str) -> float:
    start = time.process_time()
    with contextlib.suppress(Exception):  # the child reports it, if the program really needs the module
        module = importlib.import_module(name)
        if name == "numba":  # its first use loads most of it, and every child would pay for that
            module.njit(lambda: 0)()
    return time.process_time() - start


def _become_child(job: Job, confinement: "Confinement", inbox: int, wake: int, replies: int) -> NoReturn:
    try:
        # Unused room costs nothing. A timed program's is filled in now, so that page faults are not on its clock.
        requests = mmap.mmap(inbox, job.inbox, flags=mmap.MAP_SHARED | mmap.MAP_POPULATE * job.timed)
        os.close(inbox)
        os.chdir(job.scratch)
        os.environ["HOME"] = os.environ["TMPDIR"] = tempfile.tempdir = job.scratch
        compiled = Path(job.build, COMPILED)
        Path(COMPILED).symlink_to(compiled)
        confinement.enter(Path(job.build), [Path(job.scratch), *[compiled] * job.compiling], job.memory)
        os.write(replies, CONFINED)
        if not job.compiling and (caching := sys.modules.get("numba.core.caching")):
            _freeze_cache(caching)
        serve(job, lambda: os.read(wake, 1) and requests, replies)
    finally:
        os._exit(1)


def _freeze_cache(caching: Any) -> None:
    """numba insists on a cache that it can write to, and this one is read-only."""
    caching.UserProvidedCacheLocator.ensure_cache_path = caching.Cache.save_overload = lambda *_: None


if __name__ == "__main__":
    main()
