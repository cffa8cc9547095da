"""The families and baselines of the vrp kind, with spaces that suit the number of stops."""

from mathmo import Choice, Family, Framework, Problem, Program, Range

CONSTRUCTION = Framework("construction", "Build routes in one greedy pass.")
RUIN = Framework("ruin and recreate", "Remove some stops, put them back greedily, and keep what is better.")
ROUTING = Framework("OR-Tools routing", "The routing solver of OR-Tools.")
PYVRP = Framework("PyVRP", "The iterated local search of PyVRP.")
INTEGER_PROGRAMMING = Framework("integer programming", "A linear model with integer variables.", slow=True)

PROGRAMS = "mathmo_plugin_vrp.programs"


def families(problem: Problem) -> list[Family]:
    sizes = [len(instance.inputs["demands"]) for instance in problem.search]
    most_rounds = round(min(10_000, 5e8 / sum(size * (size + 100) for size in sizes)))  # about ten seconds a trial
    ruin = Family(
        "ruin",
        RUIN,
        f"{PROGRAMS}.ruin",
        {
            "rounds_per_stop": Range(1, most_rounds, log=True),
            "removed": Range(5, 20, log=True),
            "heat": Range(0.03, 1.5, log=True),
            "cooling": Range(0.01, 0.3, log=True),
        },
        starts=[{"rounds_per_stop": max(1, most_rounds // share)} for share in (50, 4, 1000)],
        explanation="Removes strings of nearby stops and puts them back greedily, under simulated annealing.",
    )
    savings = Family(
        "savings",
        CONSTRUCTION,
        f"{PROGRAMS}.savings",
        {"shape": Choice(0.6, 1.0, 1.2, 1.4), "neighbours": Choice(8, 20)},
        explanation="Joins routes end to end, from the join that saves the most.",
    )
    sweep = Family(
        "sweep",
        CONSTRUCTION,
        f"{PROGRAMS}.sweep",
        {"starts": Choice(1, 8)},
        explanation="Fills vehicles in the order of a ray that turns about the depot.",
    )
    routing = Family(
        "routing",
        ROUTING,
        f"{PROGRAMS}.routing",
        {"first": Choice("SAVINGS", "PARALLEL_CHEAPEST_INSERTION"), "solutions_per_stop": Range(0.03, 1.5, log=True)},
        starts=[{"first": "SAVINGS", "solutions_per_stop": 0.2}],
        fixed={"most_seconds": 8},
        explanation="Improves first routes with the guided local search of OR-Tools.",
    )
    iterated = Family(
        "pyvrp",
        PYVRP,
        f"{PROGRAMS}.iterated",
        {"rounds": Range(1, max(10, 4000 // len(sizes)), log=True)},
        starts=[{"rounds": 100}],
        explanation="The iterated local search of PyVRP.",
    )
    milp = Family(
        "milp",
        INTEGER_PROGRAMMING,
        f"{PROGRAMS}.milp",
        {"nodes": Choice(10, 1000)},
        explanation="Chooses arcs, and the load that flows along each, by integer programming.",
    )
    return [ruin, savings, sweep, iterated, *[routing] * (max(sizes) <= 1000), *[milp] * (max(sizes) <= 21)]


def baselines(problem: Problem) -> list[Program]:
    rounds = max(1000, 5000 // len(problem.search))
    return [
        Program.baseline("ortools-gls", ROUTING, f"{PROGRAMS}.routing", "Guided local search, for at most 15 s."),
        Program.baseline("pyvrp-default", PYVRP, f"{PROGRAMS}.iterated", "PyVRP as it comes.", rounds=rounds),
    ]
