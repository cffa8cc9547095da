"""The families and baselines of the regression kind."""

from mathmo import Choice, Family, Framework, Problem, Program, Range

TPSR = Framework("TPSR", "A pretrained transformer proposes equations, and tree search and local search improve them.")
SPARSE = Framework("sparse regression", "A sum of a few terms, chosen from a library of products and functions.")
POWER_LAWS = Framework("power laws", "A product of powers and exponentials.")
GENETIC = Framework("genetic programming", "A population of equations evolves by crossing and mutation.")
LINEAR = Framework("linear regression", "A weighted sum of the columns.")
BOOSTING = Framework("boosted trees", "Each tree corrects the trees before it.")

PROGRAMS = "mathmo_adapters.regression.programs"
SIZE = Range(3, 80, log=True)
EITHER = Choice(False, True)


def families(problem: Problem) -> list[Family]:
    found = [
        Family(
            "tpsr",
            TPSR,
            f"{PROGRAMS}.tpsr",
            {"size": SIZE, "effort": Range(0.2, 1.5, log=True), "uneven_noise": EITHER},
            [
                {},
                {"size": 13, "effort": 0.4},
                {"size": 25, "effort": 0.5, "uneven_noise": False},
                {"size": 7, "effort": 0.2},
            ],
            explanation="The best supported equation, within a size, that TPSR and a local search find.",
        ),
        Family(
            "power-law",
            POWER_LAWS,
            f"{PROGRAMS}.power_law",
            {"relative": EITHER, "exponentials": EITHER, "factors": Range(1, 10)},
            [{}, {"relative": True}, {"exponentials": True}, {"relative": True, "exponentials": True}],
            explanation="A product of a few powers, with simple exponents where the data allow them.",
        ),
        Family(
            "sparse",
            SPARSE,
            f"{PROGRAMS}.sparse",
            {"degree": Range(1, 3), "functions": EITHER, "size": SIZE},
            [{}, {"degree": 1}, {"degree": 3, "functions": True}, {"functions": True, "size": 10}],
            explanation="A sum of a few terms, by forward selection.",
        ),
    ]
    operon = Family(
        "operon",
        GENETIC,
        f"{PROGRAMS}.operon",
        {"size": SIZE, "functions": EITHER, "generations": Range(10, 100, log=True)},
        [{}, {"size": 25, "functions": False}, {"size": 15}],
        explanation="The best supported equation, within a size, that Operon evolves.",
    )
    return found + [operon] * ("pyoperon" in problem.allowed)


def baselines(problem: Problem) -> list[Program]:
    linear = f"{PROGRAMS}.linear"
    return [
        Program.baseline("boosting", BOOSTING, f"{PROGRAMS}.boosting", "scikit-learn's histogram gradient boosting."),
        Program.baseline("linear", LINEAR, linear, "Least squares on every column."),
        Program.baseline("mean", LINEAR, linear, "The mean of the target.", slopes=False),
    ]
