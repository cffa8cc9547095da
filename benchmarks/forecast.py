"""Forecasting against its targets: python benchmarks/forecast.py [PART...] --statsforecast PYTHON

Needs MATHMO_DATA. statsforecast pins an older pandas, so it runs under the Python of an environment of its own.
"""

import argparse
import dataclasses
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

import common
import numpy as np
import pandas as pd
from scipy.integrate import solve_ivp
from scipy.stats import gmean

import mathmo
from mathmo import equations
from mathmo_adapters.forecast.families import baselines, families
from mathmo_adapters.forecast.programs import sindy
from mathmo_datasets.series import covid, hare_and_lynx

AUTO_ARIMA = """
import json, sys
import numpy as np
from statsforecast.models import AutoARIMA
histories, horizon, season = json.load(sys.stdin)
model = AutoARIMA(season_length=season, approximation=season > 1)  # choosing seasonal orders exactly takes minutes
forecasts = [[model.forecast(y, horizon)["mean"] for y in np.array(each).T] for each in histories]
print(json.dumps(np.transpose(forecasts, (0, 2, 1)).tolist()))
"""
Row = tuple[str, str, str, bool | None]


class Case(NamedTuple):
    load: Callable[[], pd.DataFrame]
    problem: str
    horizon: int
    season: int
    """What a user would tell AutoARIMA."""
    tuned_on: bool


def counts(country: str) -> pd.DataFrame:
    return covid(country).query("date <= '2021-08-04'")  # recoveries were not counted after that


def mites() -> pd.DataFrame:
    table = pd.read_csv(Path(os.environ["MATHMO_DATA"], "ecology/huffaker_1963.csv")).query("Treatment == '60 weeks'")
    return table.pivot_table("Individuals", "Weeks", "Species").reset_index()


def monthly(series: pd.Series) -> pd.DataFrame:
    """The last fifteen years, as AutoARIMA takes minutes on more."""
    return series.resample("MS").mean().rename_axis("date").reset_index().tail(180)


def shipped(name: str) -> pd.DataFrame:
    return import_module(f"statsmodels.datasets.{name}").load_pandas().data


CASES = {
    "hare and lynx": Case(hare_and_lynx, "ecology", 5, 1, True),
    "COVID-19, Italy": Case(lambda: counts("Italy"), "epidemiology", 14, 7, True),
    "sunspots": Case(lambda: shipped("sunspots"), "forecast", 6, 1, True),
    "electrical equipment": Case(lambda: monthly(shipped("elec_equip").iloc[:, 0]), "forecast", 12, 12, True),
    "mites": Case(mites, "ecology", 4, 1, False),
    "COVID-19, Germany": Case(lambda: counts("Germany"), "epidemiology", 14, 7, False),
    "Nile": Case(lambda: shipped("nile"), "forecast", 5, 1, False),
    "CO2": Case(lambda: monthly(shipped("co2")["co2"]), "forecast", 12, 12, False),
}
CUTS = (1.0, 0.85, 0.7)


def search(problem: mathmo.Problem, iterations: int) -> mathmo.Run:
    """Under another kind's name, so as to leave out the two dearest parts: symbolic regression and the SINDy grid."""
    lean = dataclasses.replace(
        problem,
        kind=dataclasses.replace(problem.kind, name="lean forecast"),
        families=[family for family in families(problem) if family.name != "symbolic"],
        baselines=[program for program in baselines(problem) if "library" not in program.settings],
    )
    folder = Path(tempfile.mkdtemp(dir="."), "run")
    return mathmo.search(lean, out=folder, iterations=iterations, jobs=1, progress=False)


def error_of(problem: mathmo.Problem, origins: Sequence[mathmo.Instance], forecasts: Any) -> float:
    return problem.kind.score(mathmo.Outcome(origins, list(forecasts), [None] * len(origins))).values["rmse"]


def sindy_grid(problem: mathmo.Problem) -> float:
    """The test error of the baseline that is best on validation. One that diverges in the test is passed over."""

    def error(settings: Any, origins: Sequence[mathmo.Instance]) -> float:
        try:
            paths = (
                sindy.predict(sindy.fit(*each.inputs.values(), **settings), *each.query.values()) for each in origins
            )
            return error_of(problem, origins, map(problem.kind.check, origins, paths))
        except mathmo.Infeasible:
            return np.inf

    grid = [program.settings for program in baselines(problem) if "library" in program.settings]
    ranked = sorted(grid, key=lambda settings: error(settings, problem.search))
    return next(filter(np.isfinite, (error(settings, problem.test[:-1]) for settings in ranked)))


def auto_arima(problem: mathmo.Problem, season: int, python: str) -> float:
    """Its test error, refitted at each origin and scored as every other model is."""
    origins = problem.test[:-1]
    request = [[each.inputs["history"].tolist() for each in origins], problem.context["horizon"], season]
    reply = subprocess.run(
        [python, "-c", AUTO_ARIMA], input=json.dumps(request), capture_output=True, text=True, check=True
    )
    return error_of(problem, origins, np.array(json.loads(reply.stdout)))


def test_error(trial: mathmo.Trial) -> float:
    return trial.test_scores["rmse"] if trial.test_scores else np.inf


def dominated(run: mathmo.Run) -> tuple[int, int]:
    """How many SINDy settings another model matches or beats on both objectives, and how many work."""
    grid = [trial for trial in run.baselines if trial.ok and "library" in trial.program.settings]
    others = [trial.scores for trial in run.trials if trial.ok and trial not in grid]
    beaten = sum(
        any(
            each["rmse"] <= theirs["rmse"] and each["interpretability"] >= theirs["interpretability"] for each in others
        )
        for theirs in (trial.scores for trial in grid)
    )
    return beaten, len(grid)


def compare(name: str, cut: float, options: argparse.Namespace) -> dict[str, Any]:
    case = CASES[name]
    table = case.load()
    problem = mathmo.load_problem(case.problem, table.head(round(cut * len(table))), horizon=case.horizon)
    run = search(problem, options.iterations)
    best, recommended = run.front[0], run.model()
    found = {
        "series": name,
        "tuned on": case.tuned_on,
        "most accurate": test_error(best),
        "recommended": test_error(recommended),
        "SINDy": sindy_grid(problem),
        "AutoARIMA": auto_arima(problem, case.season, options.statsforecast) if options.statsforecast else np.nan,
        "coverage": best.test.scores.measures.get("coverage", np.nan),
    }
    print(cut, best.id, recommended.id, found, file=sys.stderr, flush=True)
    return found


def accuracy(options: argparse.Namespace) -> list[Row]:
    jobs = [(name, cut) for cut in CUTS[: options.cuts] for name in options.series or CASES]
    with ProcessPoolExecutor(options.jobs) as pool:
        results = pd.DataFrame(pool.map(partial(compare, options=options), *zip(*jobs, strict=True)))
    groups = dict(list(results.groupby("series", sort=False)))
    groups |= {"Tuned on": results[results["tuned on"]], "Kept out": results[~results["tuned on"]], "All": results}
    print(f"Ratios of test error, as geometric means over {options.cuts} cut dates. Best means on validation.")
    print(f"Each run has {options.iterations} iterations and no symbolic regression.\n")
    heading = ["Series", "Tuned on", "Best / SINDy", "Best / AutoARIMA", "Recommended / AutoARIMA", "Coverage of 80%"]
    rows = []
    pairs = [("most accurate", "SINDy"), ("most accurate", "AutoARIMA"), ("recommended", "AutoARIMA")]
    for name, group in groups.items():
        if len(group):
            ratios = [gmean(group[ours] / group[theirs]) for ours, theirs in pairs]
            tuned = "" if name not in CASES else "yes" if CASES[name].tuned_on else "no"
            rows.append([name, tuned, *(f"{ratio:.2f}" for ratio in ratios), f"{group['coverage'].mean():.0%}"])
    common.table(heading, rows)
    return [
        (
            f"Most accurate model's error over {rival}",
            f"{most} at most",
            f"{ratio:.2f}",
            None if np.isnan(ratio) else ratio <= most,
        )
        for rival, most, ratio in zip(("the SINDy grid's", "AutoARIMA's"), (0.5, 0.8), ratios, strict=False)
    ]


def timed(*arguments: Any) -> tuple[mathmo.Run, float]:
    """A default run from the command line."""
    folder, start = Path(tempfile.mkdtemp(dir="."), "run"), time.perf_counter()
    subprocess.run(
        [sys.executable, "-m", "mathmo", "run", *arguments, "--out", folder], capture_output=True, check=True
    )
    return mathmo.open_run(folder), time.perf_counter() - start


def defaults(options: argparse.Namespace) -> list[Row]:
    rows: list[Row] = []
    for name in ("ecology", "epidemiology"):
        run, seconds = timed(name)
        beaten, working = dominated(run)
        rows.append((f"SINDy settings dominated, {name}", "all", f"{beaten} of {working}", beaten == working))
        rows.append(
            (f"Default run, {name}", "120 s at most", f"{seconds:.0f} s, {run.iterations} trials", seconds <= 120)
        )
    return rows


def simulated(rates: Callable[..., list[float]], start: dict[str, float], times: np.ndarray) -> pd.DataFrame:
    paths = solve_ivp(lambda _, state: rates(*state), times[[0, -1]], [*start.values()], t_eval=times, rtol=1e-9).y
    noisy = paths * np.random.default_rng(0).normal(1, 0.05, paths.shape)
    return pd.DataFrame({"time": times, **dict(zip(start, noisy, strict=True))})


def coefficients(trial: mathmo.Trial) -> dict[tuple[str, str], float]:
    """Of each product of variables in each equation."""
    return {
        (equation.left, str(term)): float(number)
        for equation in trial.structure.equations
        for term, number in equations.to_sympy(equation.right).expand().as_coefficients_dict().items()
    }


def recovery(options: argparse.Namespace) -> list[Row]:
    predation = simulated(
        lambda x, y: [x - 0.1 * x * y, 0.075 * x * y - 1.5 * y], {"x": 10, "y": 5}, np.arange(150) / 5
    )
    epidemic = simulated(
        lambda s, e, i, r: [-5e-6 * s * i, 5e-6 * s * i - 0.2 * e, 0.2 * e - 0.1 * i, 0.1 * i],
        {"S": 99_900, "E": 50, "I": 50, "R": 0},
        np.arange(120.0),
    )
    predation_terms = {("x", "x"): 1, ("x", "x*y"): -0.1, ("y", "x*y"): 0.075, ("y", "y"): -1.5}
    epidemic_terms = {
        ("S", "I*S"): -5e-6,
        ("E", "I*S"): 5e-6,
        ("E", "E"): -0.2,
        ("I", "E"): 0.2,
        ("I", "I"): -0.1,
        ("R", "I"): 0.1,
    }
    tasks = [
        ("Lotka-Volterra", "ecology", predation, predation_terms),
        ("SEIR", "epidemiology", epidemic, epidemic_terms),
    ]

    def recover(name: str, problem: str, table: pd.DataFrame, terms: dict[tuple[str, str], float]) -> Row:
        truth = {(f"d({state})/dt", term): value for (state, term), value in terms.items()}
        front = search(mathmo.load_problem(problem, table), options.iterations).front
        right = [found for found in map(coefficients, front) if found.keys() == truth.keys()]
        worst = max(abs(right[0][key] / truth[key] - 1) for key in truth) if right else np.inf
        measured = f"on the front, rates within {worst:.1%}" if right else "not on the front"
        return f"Simulated {name}, 5% noise", "on the front, rates within 10%", measured, worst <= 0.1

    with ThreadPoolExecutor(options.jobs) as pool:
        return list(pool.map(lambda task: recover(*task), tasks))


def large(options: argparse.Namespace) -> list[Row]:
    rng, hours = np.random.default_rng(0), np.arange(10_000)[:, None]
    values = (
        50 + 10 * np.sin(2 * np.pi * hours / 24 + rng.uniform(0, 6, 10)) + rng.normal(0, 0.2, (10_000, 10)).cumsum(0)
    )
    times = pd.date_range("2020-01-01", periods=10_000, freq="h", name="time")
    pd.DataFrame(values + rng.normal(0, 1, values.shape), times).add_prefix("sensor ").to_csv("large.csv")
    _, seconds = timed("forecast", "large.csv", "--horizon", "24")
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 2**20
    measured = f"{seconds:.0f} s, largest process {peak:.2f} GB"
    return [("Simulated 10,000 rows x 10 series", "600 s and 2 GB at most", measured, seconds <= 600 and peak <= 2)]


PARTS = {"accuracy": accuracy, "recovery": recovery, "defaults": defaults, "large": large}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"Of {', '.join(PARTS)}. By default, all.")
    parser.add_argument("--statsforecast", type=lambda path: Path(path).absolute(), help="A Python that has it.")
    parser.add_argument("--iterations", type=int, default=30, help="For each run of accuracy and recovery.")
    parser.add_argument("--cuts", type=int, default=len(CUTS), choices=range(1, len(CUTS) + 1))
    parser.add_argument("--series", action="append", choices=CASES)
    parser.add_argument("--jobs", type=int, default=2, help="Runs at once.")
    options = parser.parse_args()
    if strays := set(options.parts) - set(PARTS):
        parser.error(f"there is no part {min(strays)!r}")
    os.environ.update(MATHMO_DATA=str(Path(os.environ["MATHMO_DATA"]).resolve()), OMP_NUM_THREADS="1")
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        rows = [row for part in options.parts or PARTS for row in PARTS[part](options)]
    verdicts = {None: "not run", True: "yes", False: "no"}
    common.table(["What", "Target", "Measured", "Met"], ([*cells, verdicts[met]] for *cells, met in rows))


if __name__ == "__main__":
    main()
