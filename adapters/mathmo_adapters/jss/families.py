"""The families and baselines of the jss kind, with spaces that suit the size of the shops."""

import numpy as np

from mathmo import Choice, Family, Framework, Problem, Program, Range
from mathmo_adapters.frameworks import CONSTRAINT_PROGRAMMING, INTEGER_PROGRAMMING

DISPATCH = Framework("dispatch rules", "Start waiting operations in the order that a priority rule gives.")
TABU = Framework("tabu search", "Move operations on the critical path, and forbid undoing recent moves.")
ANNEALING = Framework("annealing", "Accept random changes to a schedule, and fewer bad ones as it cools.")

PROGRAMS = "mathmo_adapters.jss.programs"


def families(problem: Problem) -> list[Family]:
    sizes = np.array([np.count_nonzero(instance.inputs["durations"]) for instance in problem.search])
    # A move costs time in proportion to the operations. This is about fifteen seconds a trial.
    most_moves = float(f"{min(30_000, 6e9 / (sizes * (sizes + 200)).sum()):.2g}")
    tabu = Family(
        "tabu",
        TABU,
        f"{PROGRAMS}.tabu",
        {
            "moves_per_operation": Range(min(0.3, most_moves), most_moves, log=True),
            "tenure": Range(2, 10, log=True),
            "patience": Range(3.0, 100.0, log=True),
            "pool": Range(3, 30, log=True),
        },
        starts=[
            {"moves_per_operation": min(30.0, most_moves / 10)},
            {"moves_per_operation": most_moves, "patience": 30.0, "pool": 16},
            {"moves_per_operation": most_moves / 20},
        ],
        explanation="Tabu search on the blocks of the critical path, restarted halfway between its best schedules.",
    )
    rules = Family(
        "dispatch",
        DISPATCH,
        f"{PROGRAMS}.rules",
        {
            "rule": Choice("most work remaining", "most work afterwards", "shortest first", "least progress"),
            "tries": Choice(1, 4, 20),
        },
        explanation="An idle machine takes the waiting operation that the rule ranks first.",
    )
    annealing = Family(
        "annealing",
        ANNEALING,
        f"{PROGRAMS}.annealing",
        {
            "moves_per_operation": Range(min(3.0, most_moves / 20), most_moves / 10, log=True),
            "heat": Range(0.05, 1.5, log=True),
            "cooling": Range(0.02, 0.5, log=True),
        },
        starts=[{"moves_per_operation": min(200.0, most_moves / 10)}],
        explanation="Swaps neighbours on the critical path at random, accepting fewer bad swaps as it cools.",
    )
    cpsat = Family(
        "cp-sat",
        CONSTRAINT_PROGRAMMING,
        f"{PROGRAMS}.cpsat",
        {"effort": Range(0.002, 0.3 / len(sizes) + 0.002, log=True), "probing": Choice(0, 2)},
        starts=[{"effort": 0.1 / len(sizes), "probing": 0}],
        explanation="Intervals that may not overlap on a machine, solved by CP-SAT from a dispatched schedule.",
    )
    milp = Family(
        "milp",
        INTEGER_PROGRAMMING,
        f"{PROGRAMS}.milp",
        {"window": Choice(12, 20, 30, 40), "nodes": Choice(1, 100)},
        explanation="Reorders each window of a dispatched schedule by integer programming.",
    )
    return [tabu, rules, annealing, cpsat, milp]


def baselines(problem: Problem) -> list[Program]:
    explanation = "CP-SAT on one worker, without linear relaxation, with a dispatched schedule as hint and bound."
    effort = min(0.5, 1 / len(problem.search))
    return [Program.baseline("cp-sat-tuned", CONSTRAINT_PROGRAMMING, f"{PROGRAMS}.cpsat", explanation, effort=effort)]
