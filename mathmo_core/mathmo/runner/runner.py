"""Compiles a program once, then runs it on each instance in a fresh, confined process."""

import contextlib
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from filelock import FileLock
from platformdirs import user_cache_path

from mathmo import source, wire
from mathmo.errors import InputError
from mathmo.problem import Instance
from mathmo.program import Program
from mathmo.runner.child import COMPILED, Job
from mathmo.runner.plain import Plain
from mathmo.runner.process import REPLY_BYTES, Failure, Process, Raised, Reply

if TYPE_CHECKING:
    from mathmo.runner.forked import Template

BUILT_IN_SETUP_SECONDS, OTHER_SETUP_SECONDS = 300.0, 10.0


@dataclass(frozen=True)
class Answer:
    output: Any
    fitted: Any
    seconds: float
    proved: bool


class Runner:
    """Thread-safe. `trusted` holds the digests of installed families and baselines."""

    def __init__(
        self, packages: Iterable[str], trusted: Iterable[str], timeout: float, memory: int, unconfined: bool = False
    ) -> None:
        self.packages, self.trusted = sorted(packages), frozenset(trusted)
        self.timeout, self.memory, self.unconfined = timeout, memory, unconfined
        self.cancelled = threading.Event()
        self.workspace = Path(tempfile.mkdtemp(prefix="mathmo-")).resolve()
        self.cache = _cache() or self.workspace
        self.template: Template | None = None
        self.obstacle: str | None = "confinement needs Linux"
        if os.environ.get("MATHMO_CONFINE") == "0":
            self.obstacle = "MATHMO_CONFINE is 0"
        elif sys.platform == "linux":
            from mathmo.runner import forked

            self.template = forked.Template(self.workspace, self.cache, self.packages)
            self.obstacle = self.template.obstacle

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.cancelled.set()
        if self.template:
            self.template.close()
        _remove(self.workspace)

    def require_confinement(self, what: str) -> None:
        if self.obstacle and not self.unconfined:
            raise InputError(
                f"This system cannot confine programs ({self.obstacle}), so {what} would have full access to your "
                "files and network. If you trust it, add --unconfined."
            )

    @contextlib.contextmanager
    def load(self, program: Program, stand_in: Instance | None, timed: bool) -> Iterator["Loaded"]:
        """Check, import and compile `program`. Raises `Failure` if it cannot be loaded."""
        if program.digest not in self.trusted:
            self.require_confinement(f"the program {program.name!r}")
        with contextlib.ExitStack() as cleanup:
            yield Loaded(self, program, stand_in, timed, cleanup)


class Loaded:
    """A program that is ready to run."""

    def __init__(
        self, runner: Runner, program: Program, stand_in: Instance | None, timed: bool, cleanup: contextlib.ExitStack
    ) -> None:
        self._runner, self._program, self._stand_in, self._timed = runner, program, stand_in, timed
        self._trusted = program.digest in runner.trusted
        self._setup_limit = max(runner.timeout, BUILT_IN_SETUP_SECONDS if self._trusted else OTHER_SETUP_SECONDS)
        self._shared: Process | None = None
        self._rehearsal_bytes = self._room_for(stand_in)
        modules = _checked_imports(program, runner.packages)
        imports = runner.template.preload(modules) if runner.template and not runner.obstacle else 0.0
        self._build = (runner.cache if self._trusted else runner.workspace) / program.digest
        (self._build / COMPILED).mkdir(parents=True, exist_ok=True)
        with FileLock(self._build / "lock"), contextlib.ExitStack() as compiling:
            file, record = self._build / "program.py", self._build / "seconds"
            text = program.source.encode()
            if not file.exists() or file.read_bytes() != text:  # writing it again would void numba's cache
                file.write_bytes(text)
            start = time.perf_counter()
            process = (cleanup if runner.obstacle else compiling).enter_context(self._process(compiling=True))
            self._rehearse(process)
            # A cache hit hides the cost of compiling, so remember the slowest set-up.
            slowest = max(time.perf_counter() - start, float((record.exists() and record.read_text()) or 0))
            record.write_text(f"{slowest:.3f}")
        self.setup_seconds = imports + slowest
        if runner.obstacle:
            self._shared = process  # a cold start for each instance would take seconds

    def run(self, instance: Instance) -> Answer:
        if instance.query is not None and self._trusted and not self._shared:
            # Only foreign code needs a second process, to show that its fitted state is all that `predict` uses.
            with self._warm_process(self._room_for(instance)) as process:
                return self._answer(instance, lambda request: process.call(request, self._runner.timeout))
        return self._answer(instance, self._measure)

    def predict(self, fitted: Any, query: Mapping[str, Any]) -> Any:
        return self._measure(wire.encode(["predict", [fitted, *query.values()], {}])).output

    def _answer(self, instance: Instance, call: Callable[[wire.Parts], Reply]) -> Answer:
        inputs, settings = list(instance.inputs.values()), self._program.settings
        if instance.query is None:
            reply = call(wire.encode(["solve", inputs, settings]))
            return Answer(reply.output, None, reply.seconds, reply.proved and self._trusted)
        fit = call(wire.encode(["fit", inputs, settings]))
        reply = call(wire.encode(["predict", [fit.output, *instance.query.values()], {}]))
        return Answer(reply.output, fit.output, fit.seconds + reply.seconds, False)

    def _measure(self, request: wire.Parts) -> Reply:
        if self._shared:
            return self._shared.call(request, self._runner.timeout)
        with self._warm_process(sum(map(len, request))) as process:
            return process.call(request, self._runner.timeout)

    def _room_for(self, instance: Instance | None) -> int:
        """Bytes for the largest request that solving it can take."""
        arguments = instance and [instance.inputs, instance.query]
        fitted = REPLY_BYTES if instance and instance.query is not None else 0
        return fitted + sum(map(len, wire.encode(["predict", arguments, self._program.settings])))

    @contextlib.contextmanager
    def _warm_process(self, inbox: int) -> Iterator[Process]:
        with self._process(compiling=False, inbox=inbox) as process:
            if self._timed:
                self._rehearse(process)
            yield process

    def _rehearse(self, process: Process) -> None:
        """Compile and warm up on the stand-in, where the program need not succeed."""
        if self._stand_in:
            with contextlib.suppress(Raised):
                self._answer(self._stand_in, lambda request: process.call(request, self._setup_limit))

    @contextlib.contextmanager
    def _process(self, compiling: bool, inbox: int = 0) -> Iterator[Process]:
        runner = self._runner
        with contextlib.ExitStack() as cleanup:
            scratch = tempfile.mkdtemp(dir=runner.workspace)
            cleanup.callback(_remove, Path(scratch))
            inbox = max(inbox, self._rehearsal_bytes)
            job = Job(str(self._build), scratch, runner.packages, compiling, self._timed, runner.memory << 20, inbox)
            process: Process
            if runner.template and not runner.obstacle:
                from mathmo.runner.forked import Forked

                process = Forked(job, runner.cancelled, runner.template)
            else:
                process = Plain(job, runner.cancelled)
            cleanup.callback(process.end)
            process.receive(self._setup_limit)
            yield process


def _checked_imports(program: Program, allowed: list[str]) -> list[str]:
    """The modules that are worth importing ahead. Raises `Failure` for bad syntax or a package that is not allowed."""
    try:
        modules = source.imported_modules(program.source)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise Failure("error", f"{type(error).__name__}: {error}") from None
    if forbidden := program.dependencies.difference(allowed):
        raise Failure("forbidden", f"it imports {', '.join(sorted(forbidden))}; allowed are {', '.join(allowed)}")
    # Importing a private module, such as __main__, may do anything.
    public = [name for name in modules if "._" not in name and ".test" not in name]
    return [*sorted(program.dependencies), *(name for name in public if name.partition(".")[0] in allowed)][:100]


def _cache() -> Path | None:
    """Where installed families stay compiled from run to run, unless the home folder is read-only."""
    folder = user_cache_path("mathmo") / sys.implementation.cache_tag
    with contextlib.suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    return folder.resolve() if os.access(folder, os.W_OK) else None


def _remove(folder: Path) -> None:
    with contextlib.suppress(RecursionError):
        shutil.rmtree(folder, ignore_errors=True)
    if folder.exists() and sys.platform != "win32":  # a program made folders that are unreadable or very deep
        subprocess.run(["chmod", "-R", "u+rwx", folder], capture_output=True, check=False)
        subprocess.run(["rm", "-rf", folder], capture_output=True, check=False)
