"""The families and baselines of the risk kind, with settings that suit the size of the table."""

from collections.abc import Mapping, Sequence
from typing import Any

from mathmo import Choice, Family, Framework, Problem, Program, Range, Trial

LOGISTIC = Framework("logistic regression", "The log-odds are a sum of a few terms, or of one for each column.")
ADDITIVE = Framework("additive splines", "The log-odds are a sum of smooth curves, one for each column.")
BAYESIAN = Framework("Bayesian", "Priors that the evidence sets, or Bayes' rule on each column.")
RULES = Framework("trees and rules", "A few conditions lead to each risk.")
POINTS = Framework("point scores", "Whole numbers of points, to add up by hand.")
BOOSTING = Framework("boosted trees", "Each tree corrects the trees before it.")
FORESTS = Framework("forests", "The mean of many deep, randomised trees.")
SURVIVAL = Framework("survival", "Proportional hazards, fitted to the whole follow-up.")
ENSEMBLES = Framework("ensembles", "A blend of the best models of other frameworks.")

PROGRAMS = "mathmo_adapters.risk.programs"
EITHER = Choice(False, True)
CLOSE = 1.1
"""A model whose log loss is more than this many times the best adds too little to a blend to be worth refitting."""


class Ensemble(Family):
    """Blends the best trial of each of a few sorts. `fixed["members"]` stand in for sorts that have not been tried."""

    def program(self, settings: Mapping[str, Any], finished: Sequence[Trial] = ()) -> Program | None:
        losses: dict[str, float] = {}
        members: dict[str, dict[str, Any]] = {}
        for trial in sorted(finished, key=lambda trial: trial.measures["log_loss"]):
            if trial.program.origin == "family" and trial.program.name in BLENDED:
                member = {name: value for name, value in trial.program.settings.items() if name != "calibrate"}
                members.setdefault(_sort(member), member)
                losses.setdefault(_sort(member), trial.measures["log_loss"])
        good = [member for sort, member in members.items() if losses[sort] <= CLOSE * min(losses.values())]
        untried = [member for member in self.fixed["members"] if _sort(member) not in members]
        size = settings.get("size", self.fixed["size"])
        chosen = sorted([*good[:2], *untried, *good[2:]][:size], key=_sort)
        return super().program({**settings, "members": chosen, "size": len(chosen)})


BLENDED = ("logistic", "splines", "bayesian", "cox", "boosting", "forest")


def _sort(member: Mapping[str, Any]) -> str:
    if "depth" not in member:
        return "hazard" if member.get("hazard") else "additive"
    return "forest" if not member["rate"] else "deep" if member["depth"] > 4 else "shallow"


def _family(name: str, framework: Framework, module: str, explanation: str, *starts: dict, **axes: Any) -> Family:
    """Settings that are no Choice or Range are fixed. Every family may be calibrated or not."""
    space = {key: axis for key, axis in axes.items() if isinstance(axis, Choice | Range)} | {"calibrate": EITHER}
    fixed = {key: value for key, value in axes.items() if key not in space}
    return Family(name, framework, f"{PROGRAMS}.{module}", space, starts or ({},), fixed, explanation)


def families(problem: Problem) -> list[Family]:
    inputs = problem.search[0].inputs  # empty when a stored fit is applied
    rate = 0.08 if len(inputs.get("outcome", ())) < 100_000 else 0.15
    shallow = {"rate": rate, "depth": 3, "leaf": 5, "share": 0.35, "random_cuts": True, "ridge": 3.0}
    deep = {"rate": 0.75 * rate, "depth": 9, "leaf": 5, "share": 0.5, "random_cuts": False, "ridge": 1.0}
    shrink, pieces = Range(0.3, 4.0, log=True), Range(4, 12)
    tree = {"leaf": Range(5, 60, log=True), "share": Range(0.15, 1.0), "random_cuts": EITHER}
    every = [
        _family(
            "splines",
            ADDITIVE,
            "linear",
            "A penalised spline for each column.",
            {"pieces": 8},
            pieces=pieces,
            shrink=shrink,
        ),
        _family(
            "boosting",
            BOOSTING,
            "trees",
            "Boosted trees, stopped early on held-out folds and averaged over them.",
            shallow,
            deep,
            rate=Range(rate / 2, 0.25, log=True),
            depth=Range(1, 12),
            ridge=Range(0.5, 30.0, log=True),
            **tree,
        ),
        _family(
            "forest",
            FORESTS,
            "trees",
            "A random forest.",
            {"leaf": 5, "depth": 14},
            {"leaf": 5, "depth": 14, "random_cuts": True, "share": 0.7},
            rate=0.0,
            depth=Range(5, 16),
            ridge=1.0,
            **tree,
        ),
        _family(
            "bayesian",
            BAYESIAN,
            "linear",
            "Bayesian logistic regression, with a prior variance for each column.",
            {"pieces": 8},
            {"pieces": 1},
            relevance=True,
            pieces=Choice(1, 5, 8),
            shrink=shrink,
        ),
        _family(
            "naive-bayes",
            BAYESIAN,
            "naive_bayes",
            "Naive Bayes on binned columns.",
            pieces=Range(2, 8),
            prior_rows=Range(2.0, 100.0, log=True),
        ),
        _family(
            "cox",
            SURVIVAL,
            "linear",
            "Cox regression, with penalised splines or straight lines.",
            {"pieces": 8, "relevance": True},
            {},
            hazard=True,
            pieces=Choice(1, 5, 8),
            relevance=EITHER,
            shrink=shrink,
        ),
        _family(
            "short-cox",
            SURVIVAL,
            "sparse",
            "Cox regression on a few chosen terms.",
            hazard=True,
            terms=Range(2, 10),
            curved=EITHER,
        ),
        _family(
            "short-logistic",
            LOGISTIC,
            "sparse",
            "Logistic regression on a few chosen terms.",
            {},
            {"terms": 5, "curved": False},
            terms=Range(2, 10),
            curved=EITHER,
        ),
        _family("logistic", LOGISTIC, "linear", "Ridge logistic regression on every column.", shrink=shrink),
        _family(
            "points",
            POINTS,
            "points",
            "A score of whole points.",
            terms=Range(3, 10),
            most_points=Range(2, 9),
            pieces=pieces,
        ),
        _family("tree", RULES, "rules", "A small decision tree.", size=Range(3, 10), pieces=pieces),
        _family(
            "rule-list",
            RULES,
            "rules",
            "Rules, of which the first that holds counts.",
            form="list",
            size=Range(3, 10),
            pieces=pieces,
        ),
    ]
    every = [family for family in every if family.framework != SURVIVAL or not inputs or "time" in inputs["about"]]
    blend = Ensemble(
        "ensemble",
        ENSEMBLES,
        f"{PROGRAMS}.ensemble",
        {"size": Range(2, 5), "calibrate": EITHER},
        fixed={"size": 5, "members": [{"pieces": 8, "relevance": True}, shallow, deep]},
        explanation="Blends the log-odds of the best additive and tree models.",
    )
    return [*every, blend]  # last, so that its first trial has the others to build on


def baselines(problem: Problem) -> list[Program]:
    return [
        Program.baseline(
            "default-boosting",
            BOOSTING,
            f"{PROGRAMS}.default_boosting",
            "scikit-learn's histogram gradient boosting as it comes.",
        ),
        Program.baseline(
            "plain-logistic",
            LOGISTIC,
            f"{PROGRAMS}.plain_logistic",
            "scikit-learn's logistic regression on standardised columns.",
        ),
    ]
