import contextlib
import dataclasses
import json
import pickle
import socket
import subprocess
from pathlib import Path

import numpy as np
import psutil
import pytest
import toys
from clusters import Dask
from distributed import Client
from scripted import Scripted

import mathmo
from mathmo import SECONDS, Instance
from mathmo.evaluation import machines_for, measure
from mathmo.registry import Registry
from mathmo.settings import Settings


@pytest.fixture(scope="module")
def cluster():
    with Dask() as dask:
        dask.workers = [dask.worker(), dask.worker()]
        with Client(dask.address, set_as_default=False) as dask.client:
            dask.client.wait_for_workers(2, timeout=60)
            yield dask


def recorded(folder, count):
    toys.wait_until(lambda: len(list(Path(folder, "trials").glob("*.json"))) >= count)


def is_clear(dask):
    def ours(dask_scheduler):
        return [name for name in [*dask_scheduler.plugins, *dask_scheduler.worker_plugins] if "mathmo" in name]

    busy = any(worker.children() for worker in dask.workers)
    return not (busy or list(dask.scratch.glob("mathmo-*")) or dask.client.run_on_scheduler(ours))


def test_one_job_on_a_cluster_repeats_the_local_run(cluster):
    here, there = (toys.search(toys.guessing(), iterations=8, scheduler=each) for each in (None, cluster.client))
    assert [(t.id, t.scores, t.test_scores) for t in here.trials] == [
        (t.id, t.scores, t.test_scores) for t in there.trials
    ]
    assert cluster.client.status == "running"
    assert is_clear(cluster)


def test_times_on_the_front_come_from_one_worker(cluster):
    slow = toys.program("def solve(target): return 0.2", "standard", origin="baseline")
    problem = toys.guessing([toys.ERROR, SECONDS], baselines=[slow])
    run = toys.search(problem, iterations=12, jobs=None, scheduler=cluster.address)
    published = [*run.front, *run.baselines]
    assert len({trial.search.worker for trial in run.trials}) == 2
    assert len({result.worker for trial in published for result in (trial.search, trial.test)}) == 1
    home = mathmo.resume(run.folder, problem, iterations=1, progress=False)
    assert {trial.search.worker for trial in [*home.front, *home.baselines]} == {""}
    assert home.header.settings.jobs <= 8


def test_a_slow_trial_idles_nobody(cluster):
    problem = toys.guessing()
    sleepy = dataclasses.replace(problem.families[0], fixed={"nap": 3.0}, space={}, starts=[{}])
    run = toys.search(
        dataclasses.replace(problem, families=[sleepy, problem.families[1]]),
        iterations=6,
        jobs=None,
        scheduler=cluster.address,
    )
    assert run.trials[-1].id == "low-1"


def test_workers_are_confined_and_get_inputs_once_but_no_answer_or_key(cluster, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-stays-at-home")
    secret = Path("answers.txt").resolve()
    secret.write_text("0.3")
    problem = dataclasses.replace(
        toys.guessing(), search=[Instance({"target": np.arange(100_000.0)}, 0.31415926)], test=[]
    )
    sent, submit, register = [], Client.submit, Client.register_plugin
    monkeypatch.setattr(
        Client, "submit", lambda self, *a, **k: sent.append(pickle.dumps((a, k))) or submit(self, *a, **k)
    )
    monkeypatch.setattr(Client, "register_plugin", lambda self, *a: sent.append(pickle.dumps(a)) or register(self, *a))
    with Scripted() as server:
        run = toys.search(problem, iterations=3, llm="scripted", base_url=server.url, scheduler=cluster.address)
    assert [trial.ok for trial in run.trials] == [True] * 6
    assert 800_000 < sum(map(len, sent)) < 900_000
    forbidden = [b"sk-stays", b"31415926", np.array(0.31415926, ">f8").tobytes()]
    assert not [text for text in forbidden if text in b"".join(sent)]
    thief = toys.program(f"def solve(target): return float(open({str(secret)!r}).read())")
    assert "PermissionError" in mathmo.evaluate(problem, program=thief, scheduler=cluster.address).search.error


def test_a_trial_that_is_dropped_frees_its_worker(cluster):
    problem, endless = toys.guessing(), toys.program("import time\ndef solve(target): time.sleep(999)")

    def programs():
        with contextlib.suppress(psutil.NoSuchProcess):
            return sum(len(template.children()) for worker in cluster.workers for template in worker.children())

    toys.wait_until(lambda: is_clear(cluster))
    with machines_for(problem, Registry(), Settings(scheduler=cluster.client)) as machines:
        with machines.pool(1) as pool:
            pool.submit(measure, endless, problem, problem.search, machines)
            toys.wait_until(lambda: programs() == 1)
        toys.wait_until(lambda: programs() == 0 and not any(cluster.client.processing().values()), 20)


def test_a_killed_host_leaves_nothing_on_the_cluster(cluster):
    process = toys.start("run", toys.problem_file("nap=60"), "--scheduler", cluster.address)
    toys.wait_until(lambda: all(len(worker.children(recursive=True)) > 1 for worker in cluster.workers))
    process.kill()
    process.communicate()
    toys.wait_until(lambda: is_clear(cluster), 20)


def test_a_benchmark_runs_on_a_cluster(cluster):
    problem = toys.guessing([toys.ERROR, SECONDS])
    mathmo.bench(
        problem, strategies="gain,naive", seeds=2, iterations=3, out="b", scheduler=cluster.client, progress=False
    )
    runs = [mathmo.open_run(folder) for folder in Path("b/guess").glob("*-[01]")]
    assert [run.iterations for run in runs] == [3] * 4
    assert len({trial.search.worker for run in runs for trial in run.front} - {""}) == 1


def test_lost_workers_lose_no_trial_and_a_lost_scheduler_leaves_a_run_that_resumes():
    with Dask() as dask:
        killed, retired = dask.worker(), dask.worker()
        options = ["--iterations", 14, "--out", "run", "--scheduler", dask.address]
        process = toys.start("run", toys.problem_file("nap=0.5"), *options)
        recorded("run", 3)
        killed.kill()
        retired.terminate()
        dask.worker()
        recorded("run", 8)
        dask.scheduler.kill()
        errors = process.communicate(timeout=60)[1]
    assert (process.returncode, "Traceback" in errors) == (1, False), errors
    assert errors.endswith("scheduler was lost. Finished trials are saved. Go on with: mathmo resume run\n")
    toys.command("resume", "run")
    run = mathmo.open_run("run")
    assert [trial.status for trial in run.trials] == ["ok"] * 14
    assert len({trial.program.identity for trial in run.trials}) == len({trial.number for trial in run.trials}) == 14


def test_tls(monkeypatch):
    request = "openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=test"
    subprocess.run(request.split(), check=True, capture_output=True)
    key, cert = (str(Path(name).resolve()) for name in ("key.pem", "cert.pem"))
    settings = {"CA_FILE": cert, "CLIENT__CERT": cert, "CLIENT__KEY": key}
    environment = toys.ENVIRONMENT | {f"DASK_DISTRIBUTED__COMM__TLS__{name}": settings[name] for name in settings}
    with Dask("--protocol", "tls", "--tls-ca-file", cert, "--tls-cert", cert, "--tls-key", key) as dask:
        dask.worker()
        arguments = ["run", toys.problem_file(), "--iterations", 2, "--out", "run", "--scheduler", dask.address]
        assert "needs certificates" in toys.command(*arguments, status=2).stderr
        toys.command(*arguments, env=environment)
    assert mathmo.open_run("run").trials[0].search.worker.startswith("tls://127.0.0.1")


def test_an_absent_scheduler_gets_one_error_and_leaves_no_folder(monkeypatch):
    monkeypatch.setattr("mathmo.cluster.client.CONNECT_SECONDS", 1)
    with socket.socket() as taken:
        taken.bind(("127.0.0.1", 0))
        with pytest.raises(mathmo.InputError, match="Cannot reach a Dask scheduler"):
            toys.search(toys.guessing(), out="run", scheduler=f"127.0.0.1:{taken.getsockname()[1]}")
    assert not Path("run").exists()


def test_a_run_folder_cannot_name_a_scheduler():
    file = toys.search(toys.guessing(), iterations=1).folder / "run.json"
    header = json.loads(file.read_text())
    header["settings"]["scheduler"] = "tcp://127.0.0.1:1"
    file.write_text(json.dumps(header))
    assert mathmo.resume(file.parent, toys.guessing(), iterations=1, progress=False).iterations == 2
