"""What lives on the cluster for one command: a station on each worker, and a janitor on the scheduler."""

import asyncio
import dataclasses
import threading
from dataclasses import dataclass, field
from typing import Any

from distributed import Reschedule, Scheduler, SchedulerPlugin, Worker, WorkerPlugin, get_worker

from mathmo import wire
from mathmo.errors import Stopped
from mathmo.problem import Instance
from mathmo.program import Program
from mathmo.runner.machines import Answer, Order, Terms
from mathmo.runner.process import Cancelled, Failure
from mathmo.runner.runner import Runner

Parcel = str | bytes
"""The fingerprint of an instance that the station holds, or a packed one."""


def pack(instance: Instance) -> bytes:
    """What a program sees, and so none of the answers."""
    return b"".join(wire.encode([instance.inputs, instance.query]))


def unpack(packed: bytes) -> Instance:
    inputs, query = wire.decode(packed)
    return Instance(inputs, query=query)


@dataclass
class Delivery:
    obstacle: str | None = None
    answers: list[Answer] = field(default_factory=list)
    failure: Failure | None = None


class Station(WorkerPlugin):
    """Holds the data and a runner. Dask hands it to each worker once, and to those that join later."""

    def __init__(self, terms: Terms, data: dict[str, bytes]) -> None:
        self.terms, self.data = terms, data

    def setup(self, worker: Worker) -> None:
        self._lock, self._closed = threading.Lock(), False
        self._runner: Runner | None = None
        self._running: dict[Any, threading.Event] = {}

    def transition(self, key: Any, start: str, finish: str, **_: Any) -> None:
        if (start, finish) == ("executing", "released"):  # dropped, perhaps before its thread has begun
            self._running.setdefault(key, threading.Event()).set()

    async def teardown(self, worker: Worker) -> None:
        await asyncio.to_thread(self._close)

    def _close(self) -> None:
        with self._lock:
            self._closed = True
            if self._runner:
                self._runner.close()

    def instance(self, parcel: Parcel) -> Instance:
        return unpack(self.data[parcel] if isinstance(parcel, str) else parcel)

    def serve(self, order: Order, worker: Worker) -> Delivery:
        key = worker.get_current_task()
        with self._lock:
            if self._closed:
                raise Reschedule
            runner = self._runner = self._runner or Runner(self.terms)
        delivery, cancelled = Delivery(runner.obstacle), self._running.setdefault(key, threading.Event())
        try:
            for answer in runner.answers(order, cancelled=cancelled):
                delivery.answers.append(dataclasses.replace(answer, worker=worker.address))
        except Failure as failure:
            delivery.failure = failure
        except Cancelled:
            raise Reschedule from None
        except (Stopped, OSError) as error:
            if not self._closed:
                raise Stopped(f"On the worker {worker.address}: {error}") from None
        finally:
            del self._running[key]
        if self._closed:  # the worker is leaving, which says nothing about the program
            raise Reschedule
        return delivery


def trial(station: str, program: Program, parcels: list[Parcel], stand_in: Parcel | None, timed: bool) -> Delivery:
    worker = get_worker()
    here = worker.plugins[station]
    assert isinstance(here, Station)
    rehearsal = None if stand_in is None else here.instance(stand_in)
    return here.serve(Order(program, list(map(here.instance, parcels)), rehearsal, timed), worker)


class Janitor(SchedulerPlugin):
    """Takes the stations away if the host is killed, so that no data or process stays on a shared cluster."""

    def __init__(self, station: str, client: str) -> None:
        self.station, self.client = station, client

    def remove_client(self, scheduler: Scheduler, client: str) -> None:
        if client == self.client:
            scheduler.remove_plugin(self.station)
            if self.station in scheduler.worker_plugins:
                scheduler.loop.add_callback(scheduler.unregister_worker_plugin, None, self.station)
