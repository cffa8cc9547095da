"""The process that holds a program: it loads the source, then answers calls until the host ends it."""

import builtins
import importlib
import json
import os
import random
import sys
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
import numpy.random

from mathmo import wire

COMPILED = "compiled"
"""Where numba and Python keep compiled code, relative to the working folder."""


@dataclass(frozen=True)
class Job:
    """What a child is told before it sees any data."""

    build: str
    """The folder of `program.py` and of its compiled code."""
    scratch: str
    packages: list[str]
    compiling: bool
    """Whether it may add to the compiled code. Such a child is given stand-in data alone."""
    timed: bool
    memory: int
    inbox: int
    """Bytes to set aside for the largest request."""


class ForbiddenImport(ImportError):
    pass


def serve(job: Job, receive: Callable[[], Any], replies: int) -> None:
    """Reply once when the program is loaded, then once to each request."""

    def answer(work: Callable[[], Any]) -> None:
        try:
            parts = wire.encode(work())
        except BaseException as error:  # sys.exit() is a failure like any other
            parts = wire.encode(_failure(error, program.__file__))
        message = memoryview(b"".join(parts))
        while message:
            message = message[os.write(replies, message) :]

    def call() -> dict[str, Any]:
        function, arguments, settings = wire.decode(request)
        if not callable(getattr(program, function, None)):
            raise NameError(f"the program defines no function named {function}")
        proof = getattr(program, "PROOF", {})
        output = getattr(program, function)(*arguments, **settings)
        return {"output": output, "proved": isinstance(proof, dict) and bool(proof.pop("optimal", False))}

    program = sys.modules["program"] = ModuleType("program")
    program.__file__ = str(Path(job.build, "program.py"))
    answer(lambda: _load(program, job.packages))
    while request := receive():
        answer(call)


def _load(program: ModuleType, packages: list[str]) -> dict[str, Any]:
    random.seed(0)
    np.random.seed(0)
    _police_imports(program, packages)
    loader = SourceFileLoader("program", str(program.__file__))
    if b"numba" in loader.get_data(loader.path) and "numba" in packages:
        _cache_kernels(loader.path)
    sys.pycache_prefix = COMPILED
    code = loader.get_code("program")
    sys.pycache_prefix = None
    exec(code or "", vars(program))
    return {}


def _cache_kernels(file: str) -> None:
    """Act as if the program had asked numba to cache its kernels, or every fork would compile them again."""
    dispatcher = importlib.import_module("numba.core.registry").CPUDispatcher
    create = dispatcher.__init__

    def create_cached(kernel: Any, *arguments: Any, **keywords: Any) -> None:
        create(kernel, *arguments, **keywords)
        if kernel.py_func.__code__.co_filename == file:
            kernel.enable_caching()

    dispatcher.__init__ = create_cached


def _police_imports(program: ModuleType, packages: list[str]) -> None:
    """Refuse what the program itself imports by a computed name. Libraries import what they need."""

    def policed(importer: Callable[..., ModuleType]) -> Callable[..., ModuleType]:
        def checked(name: str, *arguments: Any, **keywords: Any) -> ModuleType:
            package = name.partition(".")[0]
            permitted = package in packages or package in sys.stdlib_module_names
            # A compiled library has no frame of its own. It shows by these arguments, which PyImport_Import passes.
            by_library = len(arguments) == 4 and arguments[0] is arguments[1] is vars(program) and arguments[2] == []
            if not permitted and not by_library and _called_by(program):
                raise ForbiddenImport(f"the problem does not allow the package {package}")
            return importer(name, *arguments, **keywords)

        return checked

    builtins.__import__ = policed(builtins.__import__)
    importlib.import_module = policed(importlib.import_module)


def _called_by(program: ModuleType) -> bool:
    caller = sys._getframe(2)
    while caller.f_code.co_filename == "<string>" and caller.f_back:  # look through exec and eval
        caller = caller.f_back
    return caller.f_globals is vars(program)


def _failure(error: BaseException, file: str | None) -> dict[str, Any]:
    lines = [line for frame, line in traceback.walk_tb(error.__traceback__) if frame.f_code.co_filename == file]
    status = "memory" if isinstance(error, MemoryError) else "forbidden" if type(error) is ForbiddenImport else "error"
    return {
        "status": status,
        "type": type(error).__name__,
        "line": lines[-1] if lines else 0,
        "text": str(error)[:2000],
    }


def main() -> None:
    """Serve on standard input and output, where there is no template to fork from."""
    job = Job(**json.loads(sys.argv[1]))
    requests, replies = os.fdopen(os.dup(0), "rb"), os.dup(1)
    for stream in (0, 1):
        os.dup2(os.open(os.devnull, os.O_RDWR), stream)

    def receive() -> bytearray:
        message = bytearray(requests.read(wire.PREFIX.size))
        return message and message + requests.read(wire.length(message) - len(message))

    serve(job, receive, replies)


if __name__ == "__main__":
    main()
