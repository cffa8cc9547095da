"""Epidemics as flows between the susceptible, exposed, infectious, recovered and dead."""

from functools import partial

import numpy as np

from .integrator import System, estimate
from .simulation import Model
from .simulation import predict as predict
from .trees import Tree, add, model_of, mul, series_names, substituted, var
from .working import is_running_total

WHOLE_OUTBREAK = 1000
PRIOR_WEIGHT = 0.003  # settles what the data leave open, and no more


def flows(roles: list[str], exposed: bool, depletion: bool, waning: bool, contact: str) -> dict[str, Tree]:
    """The rate of each compartment, of the confirmed total C and of the contact rate, and the flows that are seen."""
    infection = mul(var("beta"), *[var("S"), ["pow", var("N"), -1.0]] * depletion, var("I"))
    onset = mul(var("sigma"), var("E")) if exposed else infection
    recovery, death = mul(var("gamma"), var("I")), mul(var("mu"), var("I")) if {"D", "new D"} & {*roles} else 0.0
    loss = mul(var("omega"), var("R")) if waning else 0.0
    target = var("settled") if contact == "settling" else 0.0
    candidates = {
        "S": (depletion, add(mul(-1.0, infection), loss)),
        "E": (exposed, add(infection, mul(-1.0, onset))),
        "I": (True, add(onset, mul(-1.0, recovery), mul(-1.0, death))),
        "R": (waning or "R" in roles, add(recovery, mul(-1.0, loss))),
        "D": ("D" in roles, death),
        "C": ("C" in roles, onset),
        "beta": (contact != "constant", mul(var("pace"), add(target, mul(-1.0, var("beta"))))),
        "new C": ("new C" in roles, onset),
        "new D": ("new D" in roles, death),
    }
    return {name: tree for name, (needed, tree) in candidates.items() if needed}


def unknowns(tree: Tree) -> list[str]:
    if not isinstance(tree, list):
        return []
    return [tree[1]] if tree[0] == "var" else [name for operand in tree[1:] for name in unknowns(operand)]


def value_of(tree: Tree, values: dict[str, np.ndarray]) -> np.ndarray:
    if not isinstance(tree, list):
        return np.array(tree)
    if tree[0] == "var":
        return values[tree[1]]
    operands = np.broadcast_arrays(*(value_of(operand, values) for operand in tree[1:]))
    return 1 / operands[0] if tree[0] == "pow" else np.prod(operands, axis=0)


def first_guesses(seen: dict[str, np.ndarray], rate: float, step: float) -> dict[str, float]:
    """Constants and starting states, for an illness that ends at this rate a step."""
    rows = len(next(iter(seen.values())))
    early = max(rows // 8, 2)
    flow = {role: np.abs(np.diff(seen[role])) for role in ("C", "R", "S", "D") if role in seen}
    flow = {role[-1]: series for role, series in seen.items() if role.startswith("new")} | flow
    cases = rate * seen.get("I", seen.get("E", np.nan)) if "I" in seen or not flow else next(iter(flow.values()))
    cases = np.asarray(cases) + 1e-6 * np.max(cases) + 1e-12
    growth = np.clip(np.log(cases[early : 2 * early].mean() / cases[:early].mean()) / early, -rate / 2, 1)
    infectious = cases[:early].mean() / rate * np.exp(-growth * early / 2)
    fatal = np.clip(flow["D"].sum() / cases.sum(), 1e-4, 1) if "D" in flow else 0.01
    beta = (rate + growth) * (1 + growth / (2 * rate))
    rates = {"beta": beta, "settled": beta, "sigma": 2 * rate, "gamma": rate, "mu": fatal * rate, "omega": rate / 20}
    states = {"S": 2 * cases.sum(), "E": infectious / 2, "I": infectious, "R": infectious / 10}
    states |= {role: max(series[0], 1e-4 * series.max(), 1e-12) for role, series in seen.items()}
    return {name: value / step for name, value in (rates | {"pace": 1 / rows}).items()} | states


def fit(
    history: np.ndarray,
    seasons: list[float],
    horizon: int,
    step: float,
    *,
    roles: str = "C",
    exposed: bool = False,
    depletion: bool = True,
    waning: bool = False,
    contact: str = "constant",
    window: int = 400,
) -> Model:
    """`roles` says what each series counts, such as "C,D,R". `contact` is "constant", "fading" or "settling"."""
    depletion = depletion or waning or "S" in roles
    if depletion and contact == "constant":  # a law of the whole outbreak, whose rates its tail alone cannot tell
        window = WHOLE_OUTBREAK
    names, values = series_names(history.shape[1]), np.maximum(history[-window:], 0)
    columns = {role: index for index, role in enumerate(roles.split(",")) if role}
    seen, rows = {role: values[:, index] for role, index in columns.items()}, len(values)
    trees = flows(list(seen), exposed or "E" in seen, depletion, waning, contact)
    rates = {name: tree for name, tree in trees.items() if not name.startswith("new")}
    constants = [name for name in dict.fromkeys(unknowns(["add", *trees.values()])) if name not in rates]
    system = System(rates, constants, step, 2)
    # An exact running total says most through its increments, and the forecast goes on from its last value.
    exact = [role for role in ("C", "D", "R") if role in seen and is_running_total(history[:, columns[role]])]
    pinned = {role: seen[role][:1] for role in exact}
    free = [name for name in [*constants, *rates] if name != "N" and name not in pinned]

    def run(logarithms: np.ndarray) -> dict[str, np.ndarray]:
        start = dict(zip(free, np.exp(logarithms), strict=True)) | pinned | {"t": np.zeros(1)}
        start["N"] = np.asarray(sum(start.get(name, 0.0) for name in "SEIRD"))
        later = system.paths(start, rows - 1)
        return start | {name: np.vstack([start[name] + 0 * logarithms[0], later[name]]) for name in rates}

    def misfit(logarithms: np.ndarray, prior: np.ndarray) -> np.ndarray:
        paths, errors = run(logarithms), [PRIOR_WEIGHT * (logarithms - prior[:, None])]
        for role, series in seen.items():
            pair = [paths[role] if role in rates else value_of(trees[role], paths), series[:, None]]
            ours, theirs = (np.maximum(np.diff(each, axis=0) if role in exact else each, 0) for each in pair)
            small = (0.3 if role in exact else 0.02) * theirs.mean() + 1e-12
            errors.append(np.log((ours + small) / (theirs + small)))
        return np.vstack(errors)

    fits = []
    for rate in (0.1, 0.3) if rows > 60 else (0.1,):
        guesses = first_guesses(seen, rate, step)
        prior = np.log([guesses[name] for name in free])
        most = np.where([name in rates and name != "beta" for name in free], prior + 12, np.log(3 / step))
        fits.append(estimate(partial(misfit, prior=prior), prior, prior - 12, most, 25))
    last = {
        name: float(np.ravel(path)[-1]) for name, path in run(min(fits, key=lambda each: each[0])[1][:, None]).items()
    }
    last |= {role: float(seen[role][-1]) for role in exact}
    called = {name: names[columns[name]] if name in columns else name for name in trees}
    found = {name: last[name] for name in constants} | {name: var(called[name]) for name in rates}
    outputs = {name: var(name, 1) for name in names if name not in called.values()}  # what has no role stays as it is
    outputs |= {called[name]: substituted(tree, found) for name, tree in trees.items() if name not in rates}
    reproduction = last["beta"] / (last["gamma"] + last.get("mu", 0.0))
    return model_of(
        history,
        len(free),
        [f"With nobody immune, a case would now cause {reproduction:.3g} more."],
        rates={called[name]: substituted(tree, found) for name, tree in rates.items()},
        equations=outputs,
        past={called[name]: [last[name]] for name in rates},
        step=step,
    )
