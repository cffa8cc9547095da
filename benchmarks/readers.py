"""What reading a file costs, and refusing one: python benchmarks/readers.py [sizes] [limits]

Each file is loaded as a whole problem in a fresh process, once the libraries are imported.
"""

import json
import subprocess
import sys
from pathlib import Path

from common import main, table
from inputs import OPTIONS, write

CAP_MB = 1024
LOAD = """
import json, resource, sys, time, mathmo
kind, small, file, options, cap = json.loads(sys.argv[1])
mathmo.load_problem(kind, small, **options)
if cap:
    resource.setrlimit(resource.RLIMIT_AS, (4096 * int(open("/proc/self/statm").read().split()[0]) + (cap << 20),) * 2)
peak = lambda: int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]) / 1024
before, start, message = peak(), time.perf_counter(), ""
try:
    mathmo.load_problem(kind, file, **options)
except mathmo.InputError as error:
    message = str(error)
print(json.dumps([time.perf_counter() - start, peak() - before, message]))
"""


def load(kind: str, file: Path, cap: int = 0) -> tuple[float, float, str]:
    job = json.dumps([kind, str(write(kind, 200)), str(file), OPTIONS[kind], cap])
    return json.loads(subprocess.run([sys.executable, "-c", LOAD, job], check=True, stdout=subprocess.PIPE).stdout)


def sizes() -> None:
    usual = [("tsp", 500), ("jss", 1000), ("vrp", 200), ("forecast", 10_000), ("risk", 50_000), ("regression", 50_000)]
    cases = [(kind, rows, "csv") for kind, rows in usual] + [("risk", 50_000, "parquet"), ("risk", 5000, "xlsx")]
    lines = []
    for kind, rows, suffix in cases:
        costs = [load(kind, write(kind, rows * times, suffix=suffix)) for times in (1, 10)]
        assert not any(message for *_, message in costs), costs
        lines.append([f"{kind}, {suffix}", f"{rows:,}", *(f"{seconds:.2f} s, {mb:.0f} MB" for seconds, mb, _ in costs)])
    table(["File", "Rows", "Cost", "With ten times the rows"], lines)


def repeated(name: str, head: str, line: str, count: int) -> Path:
    with Path(name).open("w") as file:
        file.writelines([head, *[line * 1000] * (count // 1000)])
    return Path(name)


def limits() -> None:
    with Path("huge.csv").open("wb") as file:
        file.truncate(2 << 30)
    wide, explicit = (
        ",".join(["1.5"] * 3000) + "\n",
        "DIMENSION: 9000\nEDGE_WEIGHT_TYPE: EXPLICIT\nEDGE_WEIGHT_SECTION\n",
    )
    cases = {
        "2 GB": ("regression", Path("huge.csv")),
        "120 million cells": ("forecast", repeated("cells.csv", "", ",".join("1" * 120) + "\n", 1_000_000)),
        "3 million rows": ("risk", repeated("rows.csv", "a,b,c,d,outcome\n", "1.25,2.5,north,77,yes\n", 3_000_000)),
        "3 million rows of Parquet": ("regression", write("regression", 3_000_000, suffix="parquet")),
        "3,000 columns": ("risk", repeated("wide.csv", "", wide, 10_000)),
        "A million places": ("tsp", write("tsp", 1_000_000)),
        "A TSPLIB matrix of 9,000 cities": ("tsp", repeated("large.tsp", explicit, "17 " * 9000 + "\n", 9000)),
        "A million stops": ("vrp", write("vrp", 1_000_000)),
        "A million operations": ("jss", write("jss", 1_000_000)),
        "That, as OR-Library text": ("jss", repeated("shop.txt", "50000 20\n", "3 17 " * 20 + "\n", 50_000)),
        "1.1 million steps of time": ("forecast", write("forecast", 1_100_000)),
    }
    lines = []
    for name, (kind, path) in cases.items():
        seconds, megabytes, message = load(kind, path, CAP_MB)
        assert "limit" in message, (name, message)
        lines.append([name, kind, f"{seconds:.2f} s", f"{megabytes:.0f} MB"])
    table(["Past a limit", "Kind", "Refused in", "Memory"], lines)


if __name__ == "__main__":
    main(sizes, limits)
