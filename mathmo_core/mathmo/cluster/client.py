"""The host's end of a cluster. Programs and their inputs go out, outputs come back, and the host scores them."""

import contextlib
import sys
import threading
import uuid
from collections.abc import Generator, Iterable
from concurrent.futures import CancelledError
from typing import Any

from distributed import Client, KilledWorker, Security
from distributed.client import ClosedClientError

from mathmo.cluster.station import Delivery, Janitor, Parcel, Station, pack, trial
from mathmo.errors import InputError, Stopped
from mathmo.problem import Instance
from mathmo.runner.machines import Answer, Machines, Order, Terms
from mathmo.runner.process import Cancelled

CONNECT_SECONDS, CENSUS_SECONDS, TICK = 10, 0.5, 0.1
LOST = "The connection to the scheduler was lost."


class Cluster(Machines):
    def __init__(self, terms: Terms, scheduler: Any, instances: Iterable[Instance]) -> None:
        super().__init__(terms)
        self._name, self._closed, self._timekeeper = f"mathmo-{uuid.uuid4().hex}", threading.Event(), ""
        data = {instance.fingerprint: pack(instance) for instance in instances}
        self._stationed = set(data)
        with contextlib.ExitStack() as cleanup:
            self._client = scheduler if isinstance(scheduler, Client) else _connect(scheduler, cleanup)
            try:
                self._client.register_plugin(Janitor(self._name, self._client.id), self._name)
                cleanup.callback(self._withdraw, self._client.unregister_scheduler_plugin)
                cleanup.callback(self._withdraw, self._client.unregister_worker_plugin)
                self._client.register_plugin(Station(terms, data), self._name)
                self._threads: dict[str, int] = self._client.nthreads()
            except Exception as error:
                advice = "The scheduler and the workers must be running, with this version of mathmo[cluster]."
                raise InputError(f"The cluster cannot take the work: {error}. {advice}") from None
            cleanup.callback(self._closed.set)
            threading.Thread(target=self._take_census, daemon=True).start()
            self._workers()
            self._cleanup = cleanup.pop_all()

    def close(self) -> None:
        self.cancelled.set()
        self._cleanup.close()

    def _withdraw(self, unregister: Any) -> None:
        if self._client.status == "running":
            with contextlib.suppress(Exception):  # the janitor sees to what is left
                unregister(self._name)

    def slots(self) -> int:
        return max(1, sum(self._threads.values()))

    def timekeeper(self) -> str:
        if self._timekeeper not in (workers := self._workers()):
            self._timekeeper = min(workers)
        return self._timekeeper

    def _workers(self) -> list[str]:
        """Waits until there is one."""
        while not (workers := list(self._threads)):
            self._check()
            self.cancelled.wait(TICK)
        return workers

    def _take_census(self) -> None:
        """Workers come and go, as they do under a batch queue."""
        told = False
        while not self._closed.wait(CENSUS_SECONDS):
            with contextlib.suppress(Exception):  # whoever waits for a trial notices a lost scheduler
                self._threads = self._client.nthreads()
            if not self._threads and not told:
                print("The cluster has no worker. Waiting for one.", file=sys.stderr)
            told = not self._threads

    def answers(self, order: Order, on_timekeeper: bool = False) -> Generator[Answer, None, None]:
        while not (delivery := self._delivered(order, self.timekeeper() if on_timekeeper else None)):
            pass
        self.obstacle = self.obstacle or delivery.obstacle
        yield from delivery.answers
        if delivery.failure:
            raise delivery.failure

    def _delivered(self, order: Order, worker: str | None) -> Delivery | None:
        """None if that one worker is lost. Dask itself moves a trial that may run anywhere."""
        self._check()
        parcels, done = list(map(self._parcel, order.instances)), threading.Event()
        arguments = self._name, order.program, parcels, order.stand_in and self._parcel(order.stand_in), order.timed
        try:
            future = self._client.submit(trial, *arguments, pure=False, workers=worker)
        except ClosedClientError:
            raise Stopped(LOST) from None
        future.add_done_callback(lambda _: done.set())
        try:
            while not done.wait(TICK):
                self._check()
                if worker and worker not in self._threads:
                    return None
            return future.result()
        except (CancelledError, OSError):
            raise Stopped(LOST) from None
        except KilledWorker:
            raise Stopped(f"One worker after another was lost while it ran {order.program.name}.") from None
        finally:
            future.release()  # which also stops it, if it is still running

    def _parcel(self, instance: Instance) -> Parcel:
        return instance.fingerprint if instance.fingerprint in self._stationed else pack(instance)

    def _check(self) -> None:
        if self.cancelled.is_set():
            raise Cancelled
        if self._client.status != "running":
            raise Stopped(LOST)


def _connect(address: Any, cleanup: contextlib.ExitStack) -> Client:
    try:
        if str(address).startswith("tls:") and not Security().get_connection_args("client")["ssl_context"]:
            raise ValueError("it needs certificates, which Dask takes from its settings under distributed.comm.tls.")
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise InputError(f"Cannot reach a Dask scheduler at {address}: {error}") from None
    cleanup.callback(client.close)
    return client
