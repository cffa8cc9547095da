"""Programs that misbehave, in real confined processes."""

import os
import socket
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import numpy as np
import psutil
import pytest
import toys

import mathmo
import mathmo_datasets
from mathmo import SECONDS, InputError, Instance, Kind, Objective, Problem
from mathmo.evaluation import measure
from mathmo.runner.machines import Terms
from mathmo.runner.runner import Runner

KIND = Kind(
    "sum",
    "solve(values) returns their sum.",
    [Objective("miss", "min", lambda instance, total: abs(total - instance.inputs["values"].sum())), SECONDS],
    stand_in=lambda like, rng: Instance({"values": np.zeros(1)}),
    packages=["numpy", "numba"],
)
SUM = Problem("sum", "Add up.", KIND, [Instance({"values": np.arange(5.0)})])


@pytest.fixture(scope="module")
def runner():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("OPENAI_API_KEY", "planted-key")
        with Runner(Terms(sorted(KIND.packages), frozenset(), timeout=2, memory=512)) as made:
            if made.obstacle:
                pytest.skip(f"this system cannot confine: {made.obstacle}")
            yield made


@pytest.fixture
def result(runner):
    def of(body, top=""):
        """`body` runs on the real instance only."""
        lines = "\n".join(f"    {line}" for line in body.splitlines())
        source = f"import os, sys, time\n{top}\ndef solve(values):\n    if len(values) == 1: return 0\n{lines}\n"
        return measure(mathmo.Program("mine", source), SUM, SUM.search, runner).result

    yield of
    assert not psutil.Process(runner.template._process.pid).children(), "a process was left behind"
    assert not list(runner.workspace.glob("tmp*")), "a scratch folder was left behind"


@pytest.mark.parametrize(
    ("body", "status", "message"),
    [
        ("while True: pass", "timeout", "within 2 s"),
        ("while True: print('x' * 9999); print('y', file=sys.stderr)", "timeout", "within 2 s"),
        ("import signal; signal.signal(signal.SIGTERM, signal.SIG_IGN); time.sleep(99)", "timeout", "within 2 s"),
        ("sys.exit(0)", "error", "SystemExit"),
        ("os._exit(3)", "error", "exit status 3"),
        ("import ctypes; ctypes.string_at(0)", "error", "Segmentation fault"),
        ("return 1 / 0", "error", "ZeroDivisionError at line 5"),
        ("return input()", "error", "EOFError"),
        ("return solve(values)", "error", "RecursionError"),
        ("raise type('E', (Exception,), {})('\\ud800' * 10**6)", "error", "???"),
        ("return object()", "error", "not plain data"),
        ("return (", "error", "SyntaxError"),
        ("heap = []\nwhile True: heap.append(bytearray(10**8))", "memory", "MemoryError"),
        ("for n in range(999): open(str(n), 'wb').write(bytes(10**7))\ntime.sleep(1)", "memory", "scratch"),
        ("for n in range(3000): os.mkdir('d'); os.chdir('d')\ntime.sleep(1)", "memory", "scratch"),
        ("return 'ten'", "infeasible", "raised"),
        ("return None", "infeasible", "TypeError"),
        ("return float('nan')", "infeasible", "its miss is nan"),
        ("return 'x' * 40_000_000", "infeasible", "too large"),
        ("import pandas", "forbidden", "pandas"),
        ("import mathmo", "forbidden", "mathmo"),
        ("__import__('pan' + 'das')", "forbidden", "pandas"),
        ("import importlib; importlib.import_module('ma' + 'thmo')", "forbidden", "mathmo"),
        ("exec('import ' + 'pandas', {})", "forbidden", "pandas"),
        (
            "for fd in range(3, 20):\n  try: os.write(fd, b'\\xff' * 99)\n  except OSError: pass",
            "infeasible",
            "too large",
        ),
    ],
)
def test_a_bad_program_fails_alone(result, body, status, message):
    failed = result(body)
    assert (failed.status, failed.scores.values) == (status, {})
    assert message in failed.error
    assert result("return values.sum()").scores.values["miss"] == 0


def test_changing_the_inputs_does_not_change_the_score(result):
    assert result("values[:] = 0\nreturn 0").scores.values["miss"] == 10


def test_threads_scratch_files_and_prints_are_fine(result):
    body = (
        "import tempfile, concurrent.futures as f\nprint('hello')\nopen('notes', 'w').write('x')\n"
        "tempfile.TemporaryFile().write(b'x')\nreturn f.ThreadPoolExecutor(2).submit(sum, values).result()"
    )
    assert result(body).scores.values["miss"] == 0


def test_files_outside_scratch_are_out_of_reach(result, tmp_path):
    secret = tmp_path / "answers.txt"
    secret.write_text("10")
    bundled = Path(mathmo_datasets.__file__).with_name("job_shops.json")
    for attempt in [
        f"open('{secret}').read()",
        f"open('{bundled}').read()",
        f"open('/proc/{os.getpid()}/environ').read()",
        f"open('{secret}', 'w')",
        f"os.open('{secret}', os.O_RDONLY | os.O_TRUNC)",
        f"os.chmod('{secret}', 0)",
        f"os.remove('{secret}')",
        "open(__file__, 'a')",
        "open('compiled/answers', 'w')",
        f"open('{Path(np.__file__).with_name('planted.py')}', 'w')",
    ]:
        assert "PermissionError" in result(attempt).error, attempt
    assert secret.read_text() == "10"


def test_no_network_processes_or_signals(result):
    with socket.create_server(("127.0.0.1", 0)) as server:
        for attempt in [
            f"import socket; socket.create_connection({server.getsockname()})",
            "import socket; socket.socket(type=socket.SOCK_DGRAM)",
            "import socket; socket.socket(socket.AF_UNIX)",
            "os.fork()",
            "import subprocess; subprocess.run(['true'])",
            "os.execv(sys.executable, ['python', '-V'])",
            "os.setsid()",
            "os.kill(os.getppid(), 0)",
        ]:
            assert "PermissionError" in result(attempt).error, attempt


def test_the_environment_is_clean(result):
    seen = result("raise ValueError(dict(os.environ))").error
    assert "OMP_NUM_THREADS" in seen
    assert "planted-key" not in seen


BUSY = "start = time.thread_time()\nwhile time.thread_time() < start + 0.05: pass\n"


@pytest.mark.parametrize(
    "body",
    [
        BUSY + "time.process_time = time.perf_counter = lambda: 0\nreturn 10",
        "if not os.path.exists('memo'):\n"
        + "".join(f" {line}\n" for line in BUSY.splitlines())
        + " open('memo', 'w')\nreturn 10",
        "import threading\nthread = threading.Thread(target=exec, args=(" + repr(BUSY) + ", {'time': time}))\n"
        "thread.start(); thread.join()\nreturn 10",
        "time.sleep(0.3)\nreturn 10",
    ],
    ids=["patched clock", "remembered answer", "work in a thread", "sleep"],
)
def test_time_cannot_be_hidden(result, body):
    assert result(body).scores.values["seconds"] >= 0.05


def test_set_up_is_counted_apart(result):
    scored = result("return 10", top=BUSY * 6)
    assert scored.scores.values["seconds"] < 0.3 <= scored.setup_seconds


def test_a_numba_kernel_is_compiled_once(result):
    top = "import numba\n@numba.njit('f8(f8)')\ndef total(value): return value"
    assert result("return 10 * sum(total.stats.cache_hits.values())", top).scores.values["miss"] == 0


def test_only_built_in_code_is_believed_about_proofs(result):
    assert result("PROOF['optimal'] = True\nreturn 10", top="PROOF = {}").proved == [False]


def test_without_confinement_families_run_and_other_code_needs_consent(monkeypatch):
    monkeypatch.setenv("MATHMO_CONFINE", "0")
    run = toys.search(toys.guessing(), iterations=3)
    assert [trial.status for trial in run.trials] == ["ok"] * 3
    assert "unconfined" in run.warnings[0]
    mine = toys.program("def solve(values): print('noise'); return values.sum()")
    with pytest.raises(InputError, match="--unconfined"):
        mathmo.evaluate(SUM, program=mine)
    assert mathmo.evaluate(SUM, program=mine, unconfined=True).scores["miss"] == 0
    loops = toys.program("def solve(values):\n    while len(values) > 1: pass")
    assert mathmo.evaluate(SUM, program=loops, unconfined=True, timeout=0.5).status == "timeout"


@pytest.mark.skipif(sys.platform != "linux", reason="the template needs Linux")
def test_a_killed_template_stops_the_work_and_blames_no_program():
    with Runner(Terms([], frozenset(), timeout=2, memory=512)) as runner:
        runner.template._process.kill()
        with pytest.raises(mathmo.Stopped):
            measure(toys.program("def solve(values): return 10"), SUM, SUM.search, runner)


def test_a_project_with_its_own_environment_and_data_beside_the_program_hides_the_data():
    venv.create(".venv")
    (packages,) = Path(".venv").glob("lib/*/site-packages")
    (packages / "outer.pth").write_text(f"import site; site.addsitedir({sysconfig.get_path('purelib')!r})")
    Path("answers.txt").write_text("0.3")
    arguments = ["-m", "mathmo", "evaluate", toys.problem_file(), "--program", "peek.py"]
    for path, said in [(Path("answers.txt").resolve(), "PermissionError"), ("answers.txt", "FileNotFoundError")]:
        Path("peek.py").write_text(f"import numpy\ndef solve(target): return float(open({str(path)!r}).read())")
        environment = os.environ | {"PYTHONPATH": os.pathsep.join([toys.ENVIRONMENT["PYTHONPATH"], str(Path.cwd())])}
        printed = subprocess.run([".venv/bin/python", *arguments], env=environment, capture_output=True, text=True)
        assert said in printed.stdout, printed.stderr
