"""Compiles a program once, then runs it on each instance in a fresh, confined process."""

import contextlib
import math
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Generator, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from filelock import FileLock
from platformdirs import user_cache_path

from mathmo import source, wire
from mathmo.problem import Instance
from mathmo.program import Program
from mathmo.runner.child import COMPILED, Job
from mathmo.runner.machines import Answer, Machines, Order, Terms
from mathmo.runner.plain import Plain
from mathmo.runner.process import REPLY_BYTES, TICK, Failure, Process, Raised, Reply

if TYPE_CHECKING:
    from mathmo.runner.forked import Template

BUILT_IN_SETUP_SECONDS, OTHER_SETUP_SECONDS = 300.0, 10.0
# Fast programs are timed again, up to this many times an instance and about this many times a split.
FAST_SECONDS, MOST_TIMINGS, TIMINGS_A_SPLIT = 0.01, 5, 20


class Runner(Machines):
    """This machine."""

    def __init__(self, terms: Terms) -> None:
        super().__init__(terms)
        self.workspace = Path(tempfile.mkdtemp(prefix="mathmo-")).resolve()
        self.cache = _cache() or self.workspace
        self.compiling: dict[str, threading.Lock] = {}
        self.compiled: dict[str, float] = {}
        self.template: Template | None = None
        self.obstacle = "confinement needs Linux"
        if os.environ.get("MATHMO_CONFINE") == "0":
            self.obstacle = "MATHMO_CONFINE is 0"
        elif sys.platform == "linux":
            from mathmo.runner import forked

            self.template = forked.Template(self.workspace, self.cache, terms.packages)
            self.obstacle = self.template.obstacle

    def close(self) -> None:
        self.cancelled.set()
        if self.template:
            self.template.close()
        _remove(self.workspace)

    def answers(
        self, order: Order, on_timekeeper: bool = False, cancelled: threading.Event | None = None
    ) -> Generator[Answer, None, None]:
        timings = min(MOST_TIMINGS, math.ceil(TIMINGS_A_SPLIT / len(order.instances))) if order.timed else 1
        with self.load(order.program, order.stand_in, order.timed, cancelled) as loaded:
            for instance in order.instances:
                yield loaded.quickest(instance, timings)

    @contextlib.contextmanager
    def load(
        self, program: Program, stand_in: Instance | None, timed: bool, cancelled: threading.Event | None = None
    ) -> Iterator["Loaded"]:
        """Check, import and compile `program`. Raises `Failure` if it cannot be loaded."""
        if program.digest not in self.terms.trusted:
            self.require_confinement(f"the program {program.name!r}")
        with contextlib.ExitStack() as cleanup:
            yield Loaded(self, program, stand_in, timed, cancelled or self.cancelled, cleanup)


class Loaded:
    """A program that is ready to run."""

    def __init__(
        self,
        runner: Runner,
        program: Program,
        stand_in: Instance | None,
        timed: bool,
        cancelled: threading.Event,
        cleanup: contextlib.ExitStack,
    ) -> None:
        self._runner, self._program, self._stand_in, self._timed = runner, program, stand_in, timed
        self._terms, self._cancelled, self._setup_seconds = runner.terms, cancelled, 0.0
        self._trusted = program.digest in runner.terms.trusted
        self._setup_limit = max(runner.terms.timeout, BUILT_IN_SETUP_SECONDS if self._trusted else OTHER_SETUP_SECONDS)
        self._shared: Process | None = None
        self._rehearsal_bytes = self._room_for(stand_in)
        modules = _checked_imports(program, runner.terms.packages)
        imports = runner.template.preload(modules) if runner.template and not runner.obstacle else 0.0
        self._build = (runner.cache if self._trusted else runner.workspace) / program.digest
        # Without a stand-in, other settings have nothing more to compile.
        with runner.compiling.setdefault(program.digest, threading.Lock()):
            if stand_in or runner.obstacle or program.digest not in runner.compiled:
                runner.compiled[program.digest] = self._compile(cleanup)
        self._setup_seconds = imports + runner.compiled[program.digest]

    def _compile(self, cleanup: contextlib.ExitStack) -> float:
        """Gives the seconds of the slowest set-up so far, since a cache hit hides the cost."""
        (self._build / COMPILED).mkdir(parents=True, exist_ok=True)
        with FileLock(self._build / "lock", poll_interval=TICK), contextlib.ExitStack() as compiling:
            file, record = self._build / "program.py", self._build / "seconds"
            text = self._program.source.encode()
            if not file.exists() or file.read_bytes() != text:  # writing it again would void numba's cache
                file.write_bytes(text)
            start, plain = time.perf_counter(), self._runner.obstacle
            process = (cleanup if plain else compiling).enter_context(self._process(compiling=True))
            self._rehearse(process)
            self._shared = process if plain else None  # a cold start for each instance would take seconds
            slowest = max(time.perf_counter() - start, float((record.exists() and record.read_text()) or 0))
            record.write_text(f"{slowest:.3f}")
        return slowest

    def run(self, instance: Instance) -> Answer:
        if instance.query is not None and self._trusted and not self._shared:
            # Only foreign code needs a second process, to show that its fitted state is all that `predict` uses.
            with self._warm_process(self._room_for(instance)) as process:
                return self._answer(instance, lambda request: process.call(request, self._terms.timeout))
        return self._answer(instance, self._measure)

    def quickest(self, instance: Instance, timings: int) -> Answer:
        """With the best time among runs that give the first answer, so a quick bad answer cannot lend its time."""
        first = self.run(instance)
        repeats = (self.run(instance) for _ in range(timings - 1 if first.seconds <= FAST_SECONDS else 0))
        same = (again for again in repeats if wire.encode(again.output) == wire.encode(first.output))
        return replace(first, seconds=min(answer.seconds for answer in [first, *same]))

    def predict(self, fitted: Any, query: Mapping[str, Any]) -> Any:
        return self._measure(wire.encode(["predict", [fitted, *query.values()], {}])).output

    def _answer(self, instance: Instance, call: Callable[[wire.Parts], Reply]) -> Answer:
        inputs, settings = list(instance.inputs.values()), self._program.settings
        if instance.query is None:
            reply = call(wire.encode(["solve", inputs, settings]))
            return Answer(reply.output, None, reply.seconds, reply.proved and self._trusted, self._setup_seconds)
        fit = call(wire.encode(["fit", inputs, settings]))
        reply = call(wire.encode(["predict", [fit.output, *instance.query.values()], {}]))
        return Answer(reply.output, fit.output, fit.seconds + reply.seconds, False, self._setup_seconds)

    def _measure(self, request: wire.Parts) -> Reply:
        if self._shared:
            return self._shared.call(request, self._terms.timeout)
        with self._warm_process(sum(map(len, request))) as process:
            return process.call(request, self._terms.timeout)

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
        runner, terms = self._runner, self._terms
        with contextlib.ExitStack() as cleanup:
            scratch = tempfile.mkdtemp(dir=runner.workspace)
            cleanup.callback(_remove, Path(scratch))
            inbox = max(inbox, self._rehearsal_bytes)
            job = Job(str(self._build), scratch, terms.packages, compiling, self._timed, terms.memory << 20, inbox)
            process: Process
            if runner.template and not runner.obstacle:
                from mathmo.runner.forked import Forked

                process = Forked(job, self._cancelled, runner.template)
            else:
                process = Plain(job, self._cancelled)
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
