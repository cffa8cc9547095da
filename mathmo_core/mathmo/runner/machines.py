"""Where programs run: on this machine, or on the workers of a cluster."""

import contextlib
import sys
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, Self

from mathmo.errors import InputError
from mathmo.problem import Instance
from mathmo.program import Program
from mathmo.runner.process import Cancelled


@dataclass(frozen=True)
class Terms:
    """What every program of a run is held to. `trusted` holds the digests of installed families and baselines."""

    packages: list[str]
    trusted: frozenset[str]
    timeout: float
    memory: int
    unconfined: bool = False


@dataclass(frozen=True)
class Order:
    program: Program
    instances: Sequence[Instance]
    stand_in: Instance | None
    timed: bool


@dataclass(frozen=True)
class Answer:
    output: Any
    fitted: Any
    seconds: float
    proved: bool
    setup_seconds: float
    worker: str = ""


class Machines(ABC):
    """Thread-safe."""

    def __init__(self, terms: Terms) -> None:
        self.terms = terms
        self.cancelled = threading.Event()
        self.obstacle: str | None = None
        """Why programs cannot be confined, if they cannot."""
        self._busy, self._freed = 0, threading.Condition()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @abstractmethod
    def answers(self, order: Order, on_timekeeper: bool = False) -> Generator[Answer, None, None]:
        """One for each instance, until the program raises `Failure`."""

    @abstractmethod
    def close(self) -> None: ...

    def slots(self) -> int:
        """How many programs there is room for now, whatever `--jobs` says."""
        return sys.maxsize

    @contextlib.contextmanager
    def slot(self, most: int) -> Iterator[None]:
        """A semaphore whose size follows the machines'."""
        with self._freed:
            while self._busy >= min(most, self.slots()):
                self._freed.wait(timeout=1)
            self._busy += 1
        try:
            if self.cancelled.is_set():
                raise Cancelled
            yield
        finally:
            with self._freed:
                self._busy -= 1
                self._freed.notify()

    @contextlib.contextmanager
    def pool(self, threads: int) -> Iterator[Executor]:
        """Threads that tend programs and requests. Leaving drops whatever is still running."""
        pool = ThreadPoolExecutor(threads)
        try:
            yield pool
        finally:
            self.cancelled.set()
            pool.shutdown(cancel_futures=True)
            self.cancelled.clear()

    def clock(self) -> float:
        return time.monotonic()

    def timekeeper(self) -> str:
        """The one worker whose times are published."""
        return ""

    @property
    def warnings(self) -> list[str]:
        return [f"Programs ran unconfined, and times are wall-clock: {self.obstacle}."] if self.obstacle else []

    def require_confinement(self, what: str) -> None:
        if self.obstacle and not self.terms.unconfined:
            raise InputError(
                f"This system cannot confine programs ({self.obstacle}), so {what} would have full access to your "
                "files and network. If you trust it, add --unconfined."
            )
