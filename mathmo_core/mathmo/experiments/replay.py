"""Runs of one problem often meet the very same program, such as a family's start. It is run once for all of them."""

import contextlib
import time
from collections.abc import Generator, Iterator
from typing import Any

from mathmo.runner.machines import Answer, Machines, Order
from mathmo.runner.process import Failure

Recordings = dict[Any, tuple[list[Answer], Failure | None, float]]


class Replay(Machines):
    """One run's view of shared machines. Its clock is charged for a recording as if the program had run again."""

    def __init__(self, machines: Machines, recordings: Recordings) -> None:
        super().__init__(machines.terms)
        self._machines, self._recordings, self._charged = machines, recordings, 0.0
        self.cancelled, self.obstacle = machines.cancelled, machines.obstacle

    def answers(self, order: Order, on_timekeeper: bool = False) -> Generator[Answer, None, None]:
        program, inputs = order.program, tuple(instance.fingerprint for instance in order.instances)
        key = program.identity, program.settings.get("seed"), inputs, on_timekeeper and self.timekeeper()
        if key in self._recordings:
            answers, failure, seconds = self._recordings[key]
            self._charged += seconds
            yield from answers
            if failure:
                raise failure
            return
        answers, start = [], time.monotonic()
        try:
            with contextlib.closing(self._machines.answers(order, on_timekeeper)) as arriving:
                for answer in arriving:
                    answers.append(answer)
                    yield answer
        except Failure as failure:
            self._recordings[key] = answers, failure, time.monotonic() - start
            raise
        self._recordings[key] = answers, None, time.monotonic() - start

    def clock(self) -> float:
        return time.monotonic() + self._charged

    @contextlib.contextmanager
    def off_the_clock(self) -> Iterator[None]:
        start = self.clock()
        yield
        self._charged -= self.clock() - start

    def timekeeper(self) -> str:
        return self._machines.timekeeper()

    def close(self) -> None:
        """The machines go on serving other runs."""
