"""Symbolic regression: the target table beside Operon, and the TPSR paper's studies.

    MATHMO_DATA=folder python benchmarks/symbolic.py targets --processes 2
    MATHMO_DATA=folder python benchmarks/symbolic.py studies --processes 2 --limit 60

Each fit runs on one thread, warm. The tuning half of a collection is every other problem in order of name, from the
first. Generated expressions are always held out. Operon's long runs are on evenly spaced problems of a large
collection, and both methods are reported on those.
"""

import argparse
import ast
import csv
import operator
import os
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import common
import numpy as np
from threadpoolctl import threadpool_limits

from mathmo.equations import evaluate
from mathmo_tpsr import BlindPrior, Settings, discover
from mathmo_tpsr.tokens import ARITY, Array
from mathmo_tpsr.train.generator import draw_example

TRAINING_ROWS, TEST_ROWS = 200, 1000
OPERON_SECONDS = 5
PAPER = Settings(method="tpsr")
ARITHMETIC: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: operator.pow,
    ast.USub: operator.neg,
}


class Problem(NamedTuple):
    name: str
    inputs: Array
    target: Array
    test_inputs: Array
    test_target: Array
    held_out: bool = True
    skeleton: tuple[int, ...] = ()


class Outcome(NamedTuple):
    r2: float
    size: int
    seconds: float
    fits: float = np.nan
    queries: float = np.nan


Method = Callable[[Problem], Outcome]


def r2(problem: Problem, predictions: Array) -> float:
    """Test R2; an equation that is undefined on any test row scores minus infinity."""
    with np.errstate(all="ignore"):
        error = np.mean((predictions - problem.test_target) ** 2) / problem.test_target.var()
    return 1 - float(error) if np.isfinite(error) else -np.inf


def ours(problem: Problem, settings: Settings | None = None, blind: bool = False) -> Outcome:
    start = time.perf_counter()
    found = discover(problem.inputs, problem.target, settings=settings, backbone=BlindPrior() if blind else None)
    seconds = time.perf_counter() - start
    columns = {f"x{index}": column for index, column in enumerate(problem.test_inputs.T)}
    score = r2(problem, evaluate(found.best.expression, columns))
    return Outcome(score, found.best.size, seconds, found.fits, found.queries or np.nan)


def paper(blind: bool = False, **changes: Any) -> Method:
    return partial(ours, settings=replace(PAPER, **changes), blind=blind)


def operon(problem: Problem, seconds: int = OPERON_SECONDS) -> Outcome:
    """Operon's defaults, given functions like ours and constant fitting. Its size also counts weights and products."""
    from pyoperon.sklearn import SymbolicRegressor

    model = SymbolicRegressor(
        allowed_symbols="add,sub,mul,div,constant,variable,sin,cos,exp,log,sqrt,square,tanh",
        optimizer_iterations=5,
        max_time=seconds,
        max_evaluations=10**9,
        generations=10**6,
        random_state=0,
    )
    start = time.perf_counter()
    model.fit(problem.inputs, problem.target)
    elapsed = time.perf_counter() - start
    return Outcome(r2(problem, model.predict(problem.test_inputs)), model.stats_["model_complexity"], elapsed)


def calculate(node: Any, names: dict[str, Any]) -> Any:
    """The value of a parsed formula, without running the data file as code."""
    if isinstance(node, ast.BinOp):
        return ARITHMETIC[type(node.op)](calculate(node.left, names), calculate(node.right, names))
    if isinstance(node, ast.UnaryOp):
        return ARITHMETIC[type(node.op)](calculate(node.operand, names))
    if isinstance(node, ast.Call):
        return calculate(node.func, names)(calculate(node.args[0], names))
    return names[node.id] if isinstance(node, ast.Name) else float(node.value)


def split(name: str, inputs: Array, target: Array, rows: int, index: int = 1) -> Problem:
    return Problem(name, inputs[:rows], target[:rows], inputs[rows:], target[rows:], held_out=index % 2 == 1)


def public(name: str) -> Path:
    path = Path(os.environ.get("MATHMO_DATA", ""), "symbolic", name)
    if not path.exists():
        raise SystemExit(f"Set MATHMO_DATA to the folder that holds symbolic/{name}.")
    return path


def feynman(rng: np.random.Generator, noise: float = 0) -> Iterator[Problem]:
    """Noise is SRBench's: Gaussian, that share of the target's root mean square, on the training rows alone."""
    known = {name: getattr(np, name) for name in ("sqrt", "exp", "sin", "cos", "tanh", "arcsin", "arccos", "pi")}
    formulas = csv.DictReader(public("feynman.csv").read_text().splitlines())
    for index, row in enumerate(sorted(formulas, key=lambda row: row["name"])):
        low, high = (np.array(row[bound].split(";"), dtype=float) for bound in ("low", "high"))
        inputs = rng.uniform(low, high, (TRAINING_ROWS + TEST_ROWS, len(low)))
        names = known | {"ln": np.log} | dict(zip(row["variables"].split(";"), inputs.T, strict=True))
        target = calculate(ast.parse(row["formula"], mode="eval").body, names)
        target[:TRAINING_ROWS] += rng.normal(0, noise * np.sqrt(np.mean(target**2)), TRAINING_ROWS)
        yield split(row["name"], inputs, target, TRAINING_ROWS, index)


def tables(rng: np.random.Generator, folder: str, pattern: str, delimiter: str, target: int) -> Iterator[Problem]:
    for index, path in enumerate(sorted(public(folder).glob(pattern))):
        rows = rng.permutation(np.loadtxt(path, delimiter=delimiter, skiprows=1))
        yield split(path.name, np.delete(rows, target, axis=1), rows[:, target], 3 * len(rows) // 4, index)


def generated(rng: np.random.Generator, count: int, rows: int = TRAINING_ROWS, noise: float = 0) -> Iterator[Problem]:
    """Noise is that of appendix D.6: it multiplies the training targets."""
    for index in range(count):
        example = draw_example(rng, rows=2 * TRAINING_ROWS)
        problem = split(f"generated {index}", example.inputs, example.clean, TRAINING_ROWS)
        target = problem.target * rng.normal(1, noise, TRAINING_ROWS)
        yield problem._replace(inputs=problem.inputs[:rows], target=target[:rows], skeleton=example.formula.skeleton)


def extrapolation(rng: np.random.Generator) -> Iterator[Problem]:
    x = np.concatenate([rng.uniform(-2, 2, TRAINING_ROWS), np.linspace(-5, 5, TEST_ROWS)])
    yield split("x^2 sin x", x[:, None], x**2 * np.sin(x), TRAINING_ROWS)


strogatz = partial(tables, folder="strogatz", pattern="d_*.txt", delimiter=",", target=0)
black_box = partial(tables, folder="pmlb", pattern="*.tsv.gz", delimiter="\t", target=-1)


@dataclass
class Bench:
    pool: ProcessPoolExecutor
    options: argparse.Namespace
    results: dict[str, list[Outcome]] = field(default_factory=dict)

    def load(self, collection: Callable[..., Iterator[Problem]], **changes: Any) -> list[Problem]:
        problems = []
        for seed in range(self.options.seeds):
            everything = list(collection(np.random.default_rng(seed), **changes))
            if self.options.tuning:
                everything = [problem for problem in everything if not problem.held_out] or everything
            problems += evenly_spaced(everything, self.options.limit)
        return problems

    def run(self, label: str, method: Method, problems: list[Problem], halves: bool = False) -> list[Outcome]:
        outcomes = list(self.pool.map(method, problems))
        report(label, outcomes)
        for name, held_out in (("tuning", False), ("held-out", True)) if halves else ():
            report(
                f"{label}, {name} half", [o for o, p in zip(outcomes, problems, strict=True) if p.held_out == held_out]
            )
        return outcomes

    def compare(self, title: str, problems: list[Problem], methods: dict[str, Method]) -> None:
        heading(title)
        for label, method in methods.items():
            self.run(label, method, problems)

    def against_operon(self, title: str, problems: list[Problem], seconds: int | None = OPERON_SECONDS) -> None:
        """Without `seconds`, Operon gets ten times the default's mean, rounded up to its unit of whole seconds."""
        heading(title)
        outcomes = self.run("Default", ours, problems, halves=not all(problem.held_out for problem in problems))
        self.results[title] = outcomes
        if seconds == 0 or self.options.no_operon:
            return
        seconds = seconds or int(np.ceil(10 * np.mean([outcome.seconds for outcome in outcomes])))
        shared = evenly_spaced(problems, self.options.operon_limit)
        self.results[f"{title}, shared"] = evenly_spaced(outcomes, self.options.operon_limit)
        if len(shared) < len(problems):
            report("Default, on Operon's problems", self.results[f"{title}, shared"])
        self.results[f"{title}, Operon"] = self.run(f"Operon, {seconds} s", partial(operon, seconds=seconds), shared)


def evenly_spaced(items: list[Any], limit: int | None) -> list[Any]:
    count = min(limit or len(items), len(items))
    return [items[index * len(items) // count] for index in range(count)]


def target_rows(results: dict[str, list[Outcome]]) -> Iterator[tuple[str, str, str, str, bool]]:
    """For each target that was measured: what it is, our figure, Operon's, the target, and whether it is met."""
    found = {title: Outcome(*np.array(outcomes).T) for title, outcomes in results.items()}

    def share(title: str, above: float, target: float) -> Iterator[tuple[str, str, str, str, bool]]:
        if title in found:
            own, rival = float(np.mean(found[title].r2 > above)), found.get(f"{title}, Operon")
            comparable = rival and np.size(rival.r2) == np.size(found[title].r2)
            theirs = f"{np.mean(rival.r2 > above):.3f}" if rival and comparable else ""
            yield f"{title}, share with R2 > {above}", f"{own:.3f}", theirs, str(target), own >= target

    yield from share("Feynman", 0.99, 0.98)
    if rival := found.get("Feynman, Operon"):
        own, theirs = (np.sum(each.r2 <= 0.99) for each in (found["Feynman, shared"], rival))
        what = f"Feynman, misses on {np.size(rival.r2)} evenly spaced problems, Operon given ten times as long"
        yield what, str(own), str(theirs), "half of Operon's", own <= theirs / 2
    yield from share("Feynman", 0.999999, 0.88)
    if clean := found.get("Feynman"):
        size, seconds = np.mean(clean.size), np.median(clean.seconds)
        met = bool(size <= 20 and seconds <= 1)
        yield "Feynman, mean size and median seconds", f"{size:.1f}, {seconds:.2f}", "", "20 and 1 at most", met
    yield from share("Feynman with 10% noise", 0.99, 0.93)
    yield from share("Strogatz", 0.99, 1.0)
    if rival := found.get("Black-box, Operon"):
        own, theirs = (
            (np.median(each.r2), np.mean(each.size), np.mean(each.seconds))
            for each in (found["Black-box, shared"], rival)
        )
        met = bool(own[0] >= theirs[0] and own[1] <= theirs[1] / 2 and own[2] <= theirs[2] / 2)
        ours_text, their_text = ("{:.3f}, {:.1f}, {:.1f}".format(*each) for each in (own, theirs))
        target = "Operon's R2 in half its time, at half its size"
        yield "Black-box, median R2, mean size and mean seconds", ours_text, their_text, target, met


def heading(title: str) -> None:
    columns = (
        "Problems",
        "R2 > 0.99",
        "R2 > 0.999999",
        "Median R2",
        "Mean size",
        "Median s",
        "Mean s",
        "Fits",
        "Queries",
    )
    print(f"\n### {title}\n\n| | {' | '.join(columns)} |\n|{' --- |' * (len(columns) + 1)}")


def report(label: str, outcomes: Sequence[Outcome]) -> None:
    if outcomes:
        score, size, seconds, fits, queries = np.array(outcomes).T
        cells = [f"{value:.3f}" for value in (np.mean(score > 0.99), np.mean(score > 0.999999), np.median(score))]
        cells += [f"{size.mean():.1f}", f"{np.median(seconds):.3f}", f"{seconds.mean():.3f}"]
        cells += [f"{counts.mean():.0f}".replace("nan", "") for counts in (fits, queries)]
        print(f"| {label} | {len(outcomes)} | {' | '.join(cells)} |", flush=True)


def decoders(bench: Bench) -> None:
    methods: dict[str, Method] = {
        "Greedy": paper(method="greedy"),
        "Beam of 10": paper(method="beam"),
        "10 samples": paper(method="sampling"),
        "100 samples": paper(method="sampling", candidates=100),
        "300 samples": paper(method="sampling", candidates=300),
        "TPSR": paper(),
        "Default": ours,
        "Blind prior, greedy": paper(blind=True, method="greedy"),
        "Blind prior, TPSR": paper(blind=True),
        "Blind prior, default": partial(ours, blind=True),
    }
    bench.compare("Decoders and backbones, on Feynman", bench.load(feynman), methods)


def caches(bench: Bench) -> None:
    switches = {"Both": (True, True), "Top-k": (True, False), "Sequence": (False, True), "Neither": (False, False)}
    methods = {name: paper(top_k_cache=top_k, sequence_cache=sequence) for name, (top_k, sequence) in switches.items()}
    bench.compare("Caches, on Feynman", bench.load(feynman), methods)


def sweep(bench: Bench, symbol: str, setting: str, values: Sequence[float], rollouts: int = PAPER.rollouts) -> None:
    methods = {f"{symbol} = {value}": paper(False, rollouts=rollouts, **{setting: value}) for value in values}
    bench.compare(f"TPSR by {symbol}, with {rollouts} rollouts, on Feynman", bench.load(feynman), methods)


def degrade(bench: Bench, option: str, values: Sequence[float]) -> None:
    heading(f"By {option}, on generated expressions")
    for value in values:
        problems = bench.load(generated, count=bench.options.generated, **{option: value})
        for label, method in {"10 samples": paper(method="sampling"), "TPSR": paper()}.items():
            bench.run(f"{label}, {option} = {value}", method, problems)


def difficulty(bench: Bench) -> None:
    problems = list(generated(np.random.default_rng(0), 2 * bench.options.generated))
    measures = {
        "binary operators": ([sum(ARITY[token] == 2 for token in p.skeleton) for p in problems], (0, 4, 8, 21)),
        "unary operators": ([sum(ARITY[token] == 1 for token in p.skeleton) for p in problems], (0, 3, 6, 40)),
        "variables": ([p.inputs.shape[1] for p in problems], (1, 3, 6, 11)),
    }
    heading("By difficulty, on generated expressions")
    for label, method in {"10 samples": paper(method="sampling"), "TPSR": paper()}.items():
        outcomes = bench.run(label, method, problems)
        for name, (values, edges) in measures.items():
            for low, high in pairwise(edges):
                band = [outcome for outcome, value in zip(outcomes, values, strict=True) if low <= value < high]
                report(f"{label}, {low} to {high - 1} {name}", band)


TARGETS: dict[str, Callable[[Bench], None]] = {
    "feynman": lambda bench: bench.against_operon("Feynman", bench.load(feynman), seconds=None),
    "noisy": lambda bench: bench.against_operon("Feynman with 10% noise", bench.load(feynman, noise=0.1), seconds=0),
    "strogatz": lambda bench: bench.against_operon("Strogatz", bench.load(strogatz)),
    "black-box": lambda bench: bench.against_operon("Black-box", bench.load(black_box)),
    "generated": lambda bench: bench.against_operon(
        "Generated expressions", bench.load(generated, count=bench.options.generated), seconds=1
    ),
}
STUDIES: dict[str, Callable[[Bench], None]] = {
    "decoders": decoders,
    "lambda": partial(sweep, symbol="lambda", setting="brevity", values=(0, 0.1, 0.5, 1)),
    # Three rollouts mostly try a node's three unvisited children, which leaves beta little to decide.
    "beta": partial(sweep, symbol="beta", setting="exploration", values=(0, 0.1, 1, 10, 100), rollouts=10),
    "caches": caches,
    "noise": partial(degrade, option="noise", values=(0, 0.01, 0.1, 0.3)),
    "rows": partial(degrade, option="rows", values=(50, 100, 200)),
    "difficulty": difficulty,
    "extrapolation": lambda bench: bench.compare(
        "x^2 sin x, trained on -2 to 2 and tested on -5 to 5",
        bench.load(extrapolation),
        {"10 samples": paper(method="sampling"), "TPSR": paper(), "Default": ours},
    ),
}


def warm_up() -> None:
    threadpool_limits(1)
    ours(next(generated(np.random.default_rng(0), 1, noise=0.1)), Settings(effort=0.1))


def main() -> None:
    parts, groups = TARGETS | STUDIES, {"targets": list(TARGETS), "studies": list(STUDIES)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument(
        "parts", nargs="+", choices=[*groups, *parts], metavar="PART", help=", ".join([*groups, *parts])
    )
    parser.add_argument("--limit", type=int, help="at most this many problems of a collection, evenly spaced")
    parser.add_argument("--seeds", type=int, default=1, help="draws or splits of each problem")
    parser.add_argument("--generated", type=int, default=40, help="how many expressions to generate")
    parser.add_argument("--processes", type=int, default=1)
    parser.add_argument("--operon-limit", type=int, default=30, help="Operon runs on at most this many problems")
    parser.add_argument("--tuning", action="store_true", help="leave out the held-out half of each collection")
    parser.add_argument("--no-operon", action="store_true")
    options = parser.parse_args()
    warm_up()  # Compiles once, before the workers need it.
    with ProcessPoolExecutor(options.processes, initializer=warm_up) as pool:
        bench = Bench(pool, options)
        for name in (name for part in options.parts for name in groups.get(part, [part])):
            parts[name](bench)
    if rows := list(target_rows(bench.results)):
        print("\n### Targets\n")
        common.table(
            ["What", "Ours", "Operon", "Target", "Met"], ([*row, "yes" if met else "no"] for *row, met in rows)
        )


if __name__ == "__main__":
    main()
