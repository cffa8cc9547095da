"""The families and baselines of the forecast kind, with spaces and first tries that suit the series."""

from typing import Any

import numpy as np

from mathmo import Choice, Family, Framework, Problem, Program, Range

from .combining import Combination
from .programs.working import is_running_total
from .roles import roles_of

DYNAMICS = Framework("dynamical systems", "Differential equations composed from named mechanisms.")
COMPARTMENTS = Framework("compartmental models", "Flows between the susceptible, exposed, infectious and removed.")
SPARSE = Framework("sparse identification", "A few terms from a library explain each rate of change (SINDy).")
ARIMA = Framework("ARIMA", "Earlier values and earlier errors, after differencing.")
AUTOREGRESSION = Framework("autoregression", "Vector autoregression, graphical models and count regression.")
STATE_SPACE = Framework("state space", "A hidden level, trend, season or cycle that each new row updates.")
RULES = Framework("rules and analogues", "Thresholds that switch regimes, and what followed similar stretches.")
LEARNING = Framework("machine learning", "A regressor from the latest rows to the next ones.")
SYMBOLIC = Framework("symbolic regression", "Differential or difference equations of any form.", slow=True)
COMBINATIONS = Framework("combinations", "The mean forecast of the best models so far.")
BENCHMARKS = Framework("naive", "Forecasts that need no model.")

PROGRAMS = "mathmo_adapters.forecast.programs"
LIBRARIES, THRESHOLDS = ("linear", "quadratic", "cubic", "fourier"), (0.01, 0.05, 0.1, 0.2, 0.5)
FEW_SERIES = 6


class Traits:
    """What the search's longest history says about which settings are worth trying."""

    def __init__(self, problem: Problem) -> None:
        last = problem.search[-1]
        self.history, self.seasons, self.horizon = (last.inputs[name] for name in ("history", "seasons", "horizon"))
        self.rows, self.count = self.history.shape
        self.positive = bool((self.history >= 0).all())
        self.totals = any(map(is_running_total, self.history.T))
        self.roles = roles_of(last.answers.series.names, self.history)
        if problem.name == "epidemiology" and not any(self.roles):
            self.roles[0] = "C" if is_running_total(self.history[:, 0]) else "new C"
        transforms = ("none", "sqrt", "log") if (self.history >= 0).all(axis=0).any() else ("none",)
        # A season may show only in the longer history of the last fit, which must then be free to use it.
        unseen = "waves" if self.rows < 4 * next(iter(last.answers.series.timeline.calendar), 0) else "none"
        self.space: dict[str, Any] = {
            "transform": Choice(*transforms),
            "totals": Choice(True, False) if self.totals else Choice(True),
            "seasonality": Choice("none", "waves", "lags") if self.seasons else Choice(unseen),
        }

    def family(
        self, name: str, framework: Framework, module: str, explanation: str, space: Any, *starts: Any, **fixed: Any
    ) -> Family:
        """A family on a working scale. Each start opens with the transform and seasonality that it prefers."""
        space, tries = self.space | space, []
        for transform, seasonality, others in starts:
            wanted = {"transform": transform, "seasonality": seasonality}
            offered = {key: space[key].options for key in wanted}
            tries.append(
                {key: each if each in offered[key] else offered[key][0] for key, each in wanted.items()} | others
            )
        return Family(name, framework, f"{PROGRAMS}.{module}", space, tries, fixed, explanation)


def autoregressive(data: Traits) -> list[Family]:
    most = max(2, min(15, data.rows // 6))
    lags, windows = Range(1, most, log=True), Choice(60, 200, 2000)
    plain = {"lags": lags, "differenced": Choice(False, True), "window": windows}
    shrunk = plain | {"shrinkage": Range(0.1, 10.0, log=True)}
    own = data.family(
        "ar",
        AUTOREGRESSION,
        "autoregression",
        "Each series is a weighted sum of its own earlier values.",
        shrunk,
        ("sqrt", "waves", {"lags": most, "shrinkage": 1.5}),
        ("sqrt", "lags", {"lags": most, "shrinkage": 0.3, "differenced": True}),
    )
    vector = data.family(
        "var",
        AUTOREGRESSION,
        "autoregression",
        "Each series is a weighted sum of earlier values of all of them.",
        shrunk | {"cross_lags": Range(1, 4)},
        ("sqrt", "lags", {"lags": min(most, 8), "cross_lags": 2, "shrinkage": 2.0}),
    )
    graphical = data.family(
        "graphical",
        AUTOREGRESSION,
        "autoregression",
        "Keeps only the links between series and lags that the data support.",
        plain | {"cross_lags": Range(1, 4), "most_terms": Range(1, 8, log=True)},
        ("none", "lags", {"lags": most, "cross_lags": 2, "most_terms": 4}),
    )
    poisson = data.family(
        "poisson",
        AUTOREGRESSION,
        "autoregression",
        "Counts whose logarithm is linear in those of earlier counts.",
        {"lags": lags, "cross_lags": Range(0, 2), "window": windows, "transform": Choice("log")},
        counts=True,
        transform="log",
    )
    return [own, *[vector] * (data.count > 1), graphical, *[poisson] * data.positive]


def filtering(data: Traits) -> list[Family]:
    arima = data.family(
        "arima",
        ARIMA,
        "arima",
        "Each value follows from earlier values and earlier forecast errors.",
        {
            "order": Choice("auto", "0,1", "1,0", "1,1", "2,0", "2,1"),
            "differences": Choice(-1, 0, 1, 1, 2),
            "drift": Choice(True, False),
        },
        ("none", "lags", {"totals": not data.totals}),
        ("sqrt", "waves", {}),
        ("log", "lags", {"differences": 0 if data.totals else 1}),
        ("none", "none", {}),
    )
    smoothing = data.family(
        "ets",
        STATE_SPACE,
        "smoothing",
        "Each error updates a level, and perhaps a trend and a season.",
        {"trend": Choice("none", "damped", "damped", "theta", "drift"), "damping": Choice(0.8, 0.9, 0.95, 0.98)},
        ("log", "lags", {}),
        ("sqrt", "waves", {"damping": 0.9}),
        ("none", "waves", {"trend": "theta"}),
        ("none", "lags", {"trend": "drift"}),
        ("none", "none", {"trend": "none"}),
    )
    cycle = data.family(
        "trend-cycle",
        STATE_SPACE,
        "state_space",
        "A wandering level plus a damped cycle.",
        {"seasonality": Choice("none"), "totals": Choice(True)},
    )
    return [arima, smoothing, *[cycle] * (data.count <= 3)]


def learned(data: Traits) -> list[Family]:
    lags = Range(2, max(3, min(30, data.rows // 5)), log=True)
    space = {"lags": lags, "caution": Range(0.1, 10.0, log=True), "relative": Choice(False, True)}
    space["crossed"] = Choice(False, True) if 1 < data.count <= FEW_SERIES else Choice(False)
    threshold = data.family(
        "threshold",
        RULES,
        "threshold",
        "Follows one of two simple rules, on either side of a threshold.",
        {"lags": Range(0, 4)},
        ("sqrt", "none", {}),
        ("log", "waves", {"lags": 0}),
    )
    if len(data.history) < 4 * data.horizon + 16:
        return [threshold]
    half = len(data.history) // 2
    trending = data.totals or bool(
        (np.abs(data.history[half:].mean(0) - data.history[:half].mean(0)) > data.history.std(0)).any()
    )
    usual = {"relative": trending, "crossed": 1 < data.count <= FEW_SERIES, "lags": min(round(lags.high), 12)}
    analogue = data.family(
        "analogue",
        RULES,
        "learning",
        "Repeats what followed the stretches most like the latest one.",
        space,
        ("sqrt", "lags", usual),
        learner="neighbours",
    )
    regressor = data.family(
        "lags",
        LEARNING,
        "learning",
        "Learns the next rows from the latest ones.",
        space | {"learner": Choice("kernel", "ridge", *["forest"] * (data.count <= 3))},
        ("sqrt", "lags", usual),
        ("log", "waves", usual | {"learner": "ridge", "relative": True}),
        ("none", "lags", usual | {"learner": "ridge"}),
    )
    return [threshold, analogue, regressor]


def mechanistic(data: Traits) -> list[Family]:
    spans = sorted({1, 3, 7, 2 * data.horizon, round(next(iter(data.seasons), 7)), data.rows})
    trend = Family(
        "trend",
        DYNAMICS,
        f"{PROGRAMS}.trend",
        {"law": Choice("steady", "proportional", "relaxing", "level"), "span": Choice(*spans)},
        [{"law": "steady" if data.totals else "level", "span": 7 if data.totals else data.rows}],
        explanation="A constant level, slope or growth rate, or a return to the mean, from the latest rows.",
    )
    paired = data.count > 1
    populations = Family(
        "populations",
        DYNAMICS,
        f"{PROGRAMS}.populations",
        {
            "interaction": Choice("none", *("holling-1", "holling-2", "holling-3", "competition") * paired),
            "logistic": Choice("none", "prey", "all"),
            "delay": Choice(0, 0, 1, 3),
            "forcing": Choice(False, bool(data.seasons)),
            "immigration": Choice(False, True),
            "power": Choice(0.2, 0.5, 1.0),
            "memory": Choice(0.0, 0.3, 0.7),
        },
        [{"memory": 0.3}, {"logistic": "prey", "immigration": True}, {"interaction": "competition", "logistic": "all"}]
        if paired
        else [{"interaction": "none", "logistic": "all"}],
        explanation="Growth, crowding, predation or competition, delay, seasons and immigration, as its terms show.",
    )
    recent = [span for span in (21, 35, 56) if span < data.rows]
    compartments = Family(
        "compartments",
        COMPARTMENTS,
        f"{PROGRAMS}.compartments",
        {
            "exposed": Choice("E" in data.roles, True),
            "depletion": Choice(True, "S" in data.roles),
            "waning": Choice(False, False, True),
            "contact": Choice("constant", "fading", "settling"),
            "window": Choice(*recent, 400),
        },
        [
            {"exposed": True},
            {"depletion": "S" in data.roles, "window": 21},
            {"exposed": "E" in data.roles},
            {"depletion": "S" in data.roles, "contact": "settling", "window": 35},
        ],
        {"roles": ",".join(data.roles)},
        "S is susceptible, E exposed, I infectious and R recovered, and beta is the rate of infectious contact.",
    )
    sparse = Family(
        "sparse",
        SPARSE,
        f"{PROGRAMS}.sindy",
        {
            "library": Choice("linear", *["quadratic"] * (data.count <= FEW_SERIES)),
            "threshold": Choice(0.03, 0.1, 0.2, 0.4),
            "smoothed": Choice(False, True),
            "transform": data.space["transform"],
            "window": Choice(*recent[1:2], 1000),
        },
        [{"library": "linear", "transform": data.space["transform"].options[-1], "threshold": 0.03}],
        explanation="Keeps the polynomial terms that matter to each rate of change.",
    )
    forms = {1: ["difference"], 2: ["difference", "differential"]}.get(data.count, ["differential"])  # each is dear
    symbolic = Family(
        "symbolic",
        SYMBOLIC,
        f"{PROGRAMS}.symbolic",
        {"form": Choice(*forms)},
        [{"form": form} for form in forms],
        explanation="Equations that symbolic regression found for each series' change.",
    )
    suitable = {
        populations: data.positive and data.count <= FEW_SERIES and not (data.totals and any(data.roles)),
        compartments: data.positive and any(data.roles),
        symbolic: data.count <= 3,
    }
    return [family for family in (populations, trend, compartments, sparse, symbolic) if suitable.get(family, True)]


def families(problem: Problem) -> list[Family]:
    data = Traits(problem)
    found = [*filtering(data), *autoregressive(data), *mechanistic(data), *learned(data)]
    found = [family for family in found if family.framework != SYMBOLIC or "mathmo_tpsr" in problem.allowed]
    modules = {
        each.name: str(each.module).rpartition(".")[2] for each in found if each.framework not in (SPARSE, SYMBOLIC)
    }
    combination = Combination(
        "combination",
        COMBINATIONS,
        f"{PROGRAMS}.combination",
        {"size": Range(3, 8), "per_family": Choice(1, 2, 3)},
        [{"size": 5, "per_family": 2}, {"size": 3, "per_family": 2}],
        explanation="The mean of several models, whose errors partly cancel.",
        modules=modules,
    )
    return [*found, combination]


def baselines(problem: Problem) -> list[Program]:
    methods = {"naive": "Repeats the last row.", "drift": "Goes on at the mean slope of the whole history."}
    if problem.search[-1].inputs["seasons"]:
        methods["seasonal"] = "Repeats the last season."
    simple = [
        Program.baseline(name.replace("seasonal", "seasonal-naive"), BENCHMARKS, f"{PROGRAMS}.naive", text, method=name)
        for name, text in methods.items()
    ]
    grid = [
        Program.baseline(
            f"sindy-{library}-{threshold:g}",
            SPARSE,
            f"{PROGRAMS}.sindy",
            f"SINDy with the {library} library and a threshold of {threshold:g}.",
            library=library,
            threshold=threshold,
        )
        for library in LIBRARIES
        for threshold in THRESHOLDS
    ]
    return simple + grid
