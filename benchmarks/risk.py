"""Risk prediction against FLAML on the same splits, and the cost of large tables.

    MATHMO_DATA=... python benchmarks/risk.py [accuracy] [scale] [--tables NAME...]

Every run is `mathmo.search` with default settings, in a fresh process. Its CPU time is that of the process and all its
descendants, from start-up to the end of the sealed test. FLAML's is that of its `fit` alone, on one thread.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import common
import numpy as np
import pandas as pd
import psutil

import mathmo
from mathmo_adapters.risk import metrics
from mathmo_datasets import health

# Defaults were also tuned on R's credit_data, mlc_churn, attrition, cells, ad_data, email, Pima.te, HMDA, spam7, biopsy
# and TV16, which are not run here.
TUNED_ON = ("nhanes", "seer", "doctor-visits", "digits")
KEPT_OUT = ("breast-cancer", "affairs", "election")
SEARCH = "import json, sys, mathmo; a, k = json.loads(sys.argv[1]); mathmo.search(*a, progress=False, **k)"
Task = tuple[list[str], dict[str, Any]]


def public_table(name: str) -> pd.DataFrame:
    """Tables that scikit-learn and statsmodels ship, with the outcome as `y`."""
    from sklearn.datasets import load_breast_cancer, load_digits
    from statsmodels.datasets import anes96, fair, randhie

    load, outcome, event = {
        "breast-cancer": (lambda: load_breast_cancer(as_frame=True).frame, "target", lambda y: y == 0),
        "digits": (lambda: load_digits(as_frame=True).frame, "target", lambda y: y % 2 == 1),
        "affairs": (lambda: fair.load_pandas().data, "affairs", lambda y: y > 0),
        "election": (lambda: anes96.load_pandas().data, "vote", lambda y: y == 1),
        "doctor-visits": (lambda: randhie.load_pandas().data, "mdvis", lambda y: y > 0),
    }[name]
    table = load()
    return table.drop(columns=outcome).assign(y=event(table[outcome]).astype(int))


def task(name: str, folder: Path) -> Task:
    if name in ("nhanes", "seer"):
        return [name], {"all_cycles": True} if name == "nhanes" else {}
    public_table(name).to_csv(folder / f"{name}.csv", index=False)
    return ["risk", str(folder / f"{name}.csv")], {"target": "y"}


def search(job: Task, out: Path, watch_memory: bool = False) -> dict[str, Any]:
    """The run, its wall-clock and CPU seconds, and the peak memory of all its processes together."""
    before, start, peak = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter(), 0
    process = psutil.Popen([sys.executable, "-c", SEARCH, json.dumps([job[0], job[1] | {"out": str(out)}])])
    while watch_memory and process.poll() is None:
        try:
            peak = max(peak, sum(each.memory_full_info().pss for each in [process, *process.children(recursive=True)]))
        except psutil.Error:  # one has just ended
            continue
        time.sleep(0.25)
    if process.wait():
        raise subprocess.CalledProcessError(process.returncode, process.args)
    wall, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return {"run": mathmo.open_run(out), "wall": wall, "cpu": cpu, "gigabytes": peak / 2**30}


def flaml(job: Task, seconds: float) -> tuple[np.ndarray, float]:
    """Its predictions for the sealed rows, given the same training rows, columns and censoring weights."""
    from flaml import AutoML
    from threadpoolctl import threadpool_limits

    test = mathmo.load_problem(*job[0], **job[1]).test[0]
    features, outcome, weights, about = test.inputs.values()

    def frame(matrix: np.ndarray) -> pd.DataFrame:
        table = pd.DataFrame(matrix).add_prefix("x")
        for name, levels in zip(list(table), about["levels"], strict=True):
            if levels:
                table[name] = pd.Categorical(table[name].fillna(-2).astype(int), range(-2, levels))
        return table

    known, model, start = weights > 0, AutoML(), time.process_time()
    options = {"sample_weight": weights[known]} if np.ptp(weights) else {}
    options |= {"task": "classification", "metric": "log_loss", "n_jobs": 1, "seed": 0, "verbose": 0}
    with threadpool_limits(1):
        model.fit(frame(features[known]), outcome[known].astype(int), time_budget=seconds, **options)
    spent = time.process_time() - start
    return model.predict_proba(frame(test.query["features"]))[:, 1].astype(float), spent


def print_table(rows: list[dict[str, str]]) -> None:
    common.table(list(rows[0]), (list(row.values()) for row in rows))


def accuracy(tables: list[str], folder: Path, seconds: float) -> list[tuple[str, str, str]]:
    jobs = {name: task(name, folder) for name in tables}
    ours = {name: search(job, folder / name) for name, job in jobs.items()}
    with ProcessPoolExecutor(min(2, len(os.sched_getaffinity(0)))) as pool:
        theirs = dict(zip(jobs, pool.map(flaml, jobs.values(), [seconds] * len(jobs)), strict=True))
    rows, counts = [], []
    for name, job in jobs.items():
        run, (risk, cpu) = ours[name]["run"], theirs[name]
        answers = mathmo.load_problem(*job[0], **job[1]).test[0].answers
        rival = metrics.by_block(risk, answers.outcome, answers.weights, answers.blocks)
        best, short = run.recommended, run.picks["the best of at most 10 terms"]
        row, leads = {"Table": name, "Use": "tuned on" if name in TUNED_ON else "kept out", "Model": best.id}, []
        for score, title, sign in (("auroc", "AUROC", 1), ("log_loss", "Log loss", -1)):
            own = np.array(best.test.scores.by_instance[score])
            lead, error = sign * (own - rival[score]).mean(), (own - rival[score]).std(ddof=1) / len(own) ** 0.5
            row[f"{title}, ours / FLAML"] = f"{own.mean():.4f} / {rival[score].mean():.4f}"
            row[f"{title} lead (SE)"] = f"{lead:+.4f} ({error:.4f})"
            leads.append((lead >= 0, lead >= -2 * error))
        top = max(rival["auroc"].mean(), *(trial.test_scores["auroc"] for trial in run.trials if trial.test_scores))
        gap = top - short.test_scores["auroc"]
        row["CPU s, ours / FLAML"] = f"{ours[name]['cpu']:.1f} / {cpu:.1f}"
        row["Short model: terms, AUROC behind the best"] = f"{short.test.scores.measures['terms']:.0f}, {gap:.4f}"
        rows.append(row)
        counts.append([*leads[0], *leads[1], ours[name]["cpu"] <= cpu / 2, gap <= 0.015])
    print_table(rows)
    met = [f"{count} of {len(rows)}" for count in np.sum(counts, axis=0)]
    return [
        ("The recommended model", "FLAML's test AUROC or better", f"{met[0]} tables; {met[1]} allowing 2 SE"),
        (
            "The recommended model",
            "FLAML's test log loss or better",
            f"{met[2]} tables; {met[3]} allowing 2 SE",
        ),
        ("The whole default run", "half of FLAML's CPU time", f"{met[4]} tables"),
        ("A model of at most 10 terms", "within 0.015 AUROC of the best", f"{met[5]} tables"),
    ]


def scale(folder: Path) -> list[tuple[str, str, str]]:
    """The larger table is simulated, for timing alone: ten copies of NHANES with noise on the measurements."""
    [source] = health.nhanes_all_cycles()
    table = pd.concat([pd.read_csv(source)] * 10, ignore_index=True)
    measured = table.filter(regex="^(BMX|LBX)").columns
    table[measured] = (table[measured] * np.random.default_rng(0).normal(1, 0.05, table[measured].shape)).round(2)
    table.assign(SEQN=table.index).to_csv(larger := folder / "simulated.csv", index=False)
    small, large = (search((["nhanes", str(file)], {}), folder / file.stem, True) for file in (source, larger))
    trials = [len(each["run"].trials) for each in (small, large)]
    return [
        ("Default run, 58,005 rows", "3 minutes at most", f"{small['wall']:.0f} s for {trials[0]} models"),
        (
            "Ten times the rows (simulated)",
            "at most ten times as long, within 4 GB",
            f"{large['wall']:.0f} s for {trials[1]} models, {large['wall'] / small['wall']:.1f} times as long; "
            f"{large['gigabytes']:.1f} GB",
        ),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="accuracy|scale")
    parser.add_argument("--tables", nargs="+", choices=TUNED_ON + KEPT_OUT, default=TUNED_ON + KEPT_OUT)
    parser.add_argument("--flaml-seconds", type=float, default=60)
    given = parser.parse_args()
    if {*(parts := given.parts or ["accuracy", "scale"])} - {"accuracy", "scale"}:
        parser.error("the parts are accuracy and scale")
    if not Path(os.environ.get("MATHMO_DATA", ""), health.JOINED).is_file():
        parser.error(f"set MATHMO_DATA to a folder that holds {health.JOINED}")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        first = search((["seer"], {}), folder / "first")
        print(f"A first run of SEER, which compiles whatever is not cached, took {first['cpu']:.1f} s of CPU.\n")
        results = accuracy(list(given.tables), folder, given.flaml_seconds) if "accuracy" in parts else []
        results += scale(folder) if "scale" in parts else []
    print_table([dict(zip(("What", "Target", "Measured"), result, strict=True)) for result in results])


if __name__ == "__main__":
    main()
