"""The families and baselines of the tsp kind, with spaces that suit the size of the maps."""

import numpy as np

from mathmo import Choice, Family, Framework, Problem, Program, Range
from mathmo_adapters.frameworks import CONSTRAINT_PROGRAMMING, INTEGER_PROGRAMMING

CONSTRUCTION = Framework("construction", "Build one tour greedily, city by city.")
LOCAL_SEARCH = Framework("local search", "Exchange edges until no exchange shortens the tour.")
METAHEURISTICS = Framework("metaheuristics", "Escape local optima by kicks or by accepting longer tours.")
ROUTING = Framework("OR-Tools routing", "The routing solver of OR-Tools.")

PROGRAMS = "mathmo_adapters.tsp.programs"
MOST_MILP_CITIES = 120


def families(problem: Problem) -> list[Family]:
    matrices = [np.asarray(instance.inputs["distances"]) for instance in problem.search]
    largest, cities = max(map(len, matrices)), sum(map(len, matrices))
    most_kicks = min(300.0, max(3.0, 150_000 / cities))  # about ten seconds a trial
    # With fewer kicks than this, a lucky seed solves a few small maps, wins the front, and does worse on new ones.
    fewest_kicks = min(2.0, round(100 / largest, 2))
    nearest = Family(
        "nearest",
        CONSTRUCTION,
        f"{PROGRAMS}.nearest",
        {"starts": Choice(1, 4)},
        explanation="Always goes to the nearest unvisited city.",
    )
    insertion = Family(
        "insertion",
        CONSTRUCTION,
        f"{PROGRAMS}.insertion",
        {"take": Choice("farthest", "random", "nearest")},
        explanation="Grows a tour by inserting each city where it adds the least.",
    )
    descent = Family(
        "or-opt",
        LOCAL_SEARCH,
        f"{PROGRAMS}.lin_kernighan",
        {"depth": Choice(1, 2), "neighbours": Choice(3, 5, 8)},
        fixed={"kicks_per_city": 0.0, "depth": 1},
        explanation="Applies chains of 2-opt, Or-opt and 3-opt moves until none shortens the tour.",
    )
    chained = Family(
        "lin-kernighan",
        METAHEURISTICS,
        f"{PROGRAMS}.lin_kernighan",
        {
            "kicks_per_city": Range(fewest_kicks, most_kicks, log=True),
            "depth": Range(1, 12, log=True),
            "neighbours": Range(3, 10),
            "walk": Range(10, 150, log=True),
            "heat": Range(0.01, 3.0, log=True),
        },
        starts=[{"kicks_per_city": kicks} for kicks in (2.0, min(15.0, most_kicks), max(0.3, fewest_kicks))],
        explanation="Kicks the tour with a double bridge, repairs it with Lin-Kernighan moves, and keeps the best.",
    )
    annealing = Family(
        "annealing",
        METAHEURISTICS,
        f"{PROGRAMS}.annealing",
        {
            "sweeps": Range(30, round(300 * most_kicks), log=True),
            "heat": Range(0.05, 1.0, log=True),
            "cooling": Range(0.02, 0.5, log=True),
            "neighbours": Range(3, 8),
        },
        explanation="Takes random 2-opt and relocation moves, accepting fewer bad ones as it cools.",
    )
    milp = Family(
        "milp",
        INTEGER_PROGRAMMING,
        f"{PROGRAMS}.milp",
        {"neighbours": Choice(0, 6, 10), "gap": Choice(0.0, 0.02), "relax_first": Choice(True, False)},
        explanation="Chooses edges by integer programming, adding a cut for each subtour that appears.",
    )
    cpsat = Family(
        "cp-sat",
        CONSTRAINT_PROGRAMMING,
        f"{PROGRAMS}.cpsat",
        {
            "neighbours": Choice(4, 6, 8),
            "effort": Range(0.02, 400 / cities + 0.1, log=True),
            "linearization": Choice(1, 2),
        },
        explanation="Solves a circuit constraint over the arcs between near cities.",
    )
    routing = Family(
        "routing",
        ROUTING,
        f"{PROGRAMS}.routing",
        {
            "first": Choice("PATH_CHEAPEST_ARC", "CHRISTOFIDES", "SAVINGS", "LOCAL_CHEAPEST_INSERTION"),
            "metaheuristic": Choice("GREEDY_DESCENT", "GUIDED_LOCAL_SEARCH"),
            "solutions_per_city": Range(0.03, 3.0, log=True),
        },
        starts=[{"first": "CHRISTOFIDES", "solutions_per_city": 0.3}],
        fixed={"most_seconds": 8},
        explanation="Improves a first tour with the OR-Tools routing solver.",
    )
    suitable = {
        annealing: all(np.array_equal(matrix, matrix.T) for matrix in matrices),
        milp: largest <= MOST_MILP_CITIES,
        cpsat: largest <= 500,
        routing: largest <= 2000,
    }
    every = [chained, annealing, nearest, insertion, descent, milp, cpsat, routing]
    return [family for family in every if suitable.get(family, True)]


def baselines(problem: Problem) -> list[Program]:
    module = f"{PROGRAMS}.routing"
    return [
        Program.baseline(
            "ortools-gls",
            ROUTING,
            module,
            "OR-Tools routing with guided local search, for 5 tours a city or 15 s.",
            metaheuristic="GUIDED_LOCAL_SEARCH",
            solutions_per_city=5.0,
        ),
        Program.baseline("ortools-default", ROUTING, module, "OR-Tools routing as it comes, for at most 15 s."),
    ]


def peers(problem: Problem) -> list[Program]:
    """The paper's Concorde has no package. LKH stands in for its speed, and a proof for its tours."""
    small = max(len(instance.inputs["distances"]) for instance in problem.search) <= MOST_MILP_CITIES
    lkh = Program.baseline("lkh", METAHEURISTICS, f"{PROGRAMS}.lkh", "One run of Helsgaun's LKH, through elkai.")
    exact = Program.baseline(
        "exact-milp", INTEGER_PROGRAMMING, f"{PROGRAMS}.milp", "HiGHS, on every edge.", rounds=1000
    )
    return [lkh, *[exact] * small]
