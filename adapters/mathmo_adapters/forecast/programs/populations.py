"""Population dynamics composed from named mechanisms, and fitted by shooting from many rows at once."""

from functools import partial

import numpy as np
from scipy.signal import lfilter

from .integrator import System, estimate
from .lags import ridge
from .simulation import Model
from .simulation import predict as predict
from .trees import Tree, add, model_of, mul, series_names, substituted, var, waves

MOST_SEGMENTS, FASTEST = 50, 3.0
RESPONSES = {"holling-1": 0, "holling-2": 1, "holling-3": 2}


class Community:
    """Rates under construction. Each constant has a unit in which it is near 1, a first guess and a least value."""

    def __init__(self, values: np.ndarray, step: float) -> None:
        self.names, self.sizes, self.step = series_names(values.shape[1]), values.mean(axis=0), step
        self.rates: dict[str, Tree] = dict.fromkeys(self.names, 0.0)
        self.constants: dict[str, tuple[float, float, float]] = {}
        self.lines: list[str] = []
        # Regressing growth per head on the populations suggests who eats whom, and gives the first guesses.
        middles = np.column_stack([np.ones(len(values) - 1), (values[1:] + values[:-1]) / 2 / self.sizes])
        growth = np.diff(np.log(values), axis=0)
        self.effects = np.array([ridge(middles, each, 0.1)[1:] for each in growth.T])

    def constant(self, unit: float, guess: float, least: float = 0.0) -> Tree:
        name = f"c{len(self.constants)}"
        self.constants[name] = (unit, guess, least)
        return var(name)

    def term(self, index: int, sign: float, guess: float, size: float, *factors: Tree, least: float = 0.0) -> None:
        """Add a term to a rate. `size` is the usual size of the product of the factors."""
        constant = self.constant(self.sizes[index] / size / self.step, guess, least)
        self.rates[self.names[index]] = add(self.rates[self.names[index]], mul(sign, constant, *factors))

    def pairs(self) -> list[tuple[int, int]]:
        """Each species with its strongest partner, as (prey, predator)."""
        lead = self.effects.T - self.effects
        partners = enumerate((np.abs(lead) - np.eye(len(lead))).argmax(axis=1).tolist())
        return sorted({(a, b) if (lead[a, b], b) > (0, a) else (b, a) for a, b in partners if a != b})

    def grow(self, index: int, balance: float, logistic: bool) -> None:
        own, size = var(self.names[index]), self.sizes[index]
        crowding = max(-self.effects[index, index], 0.02) * logistic
        self.term(index, 1.0, crowding - balance, size, own, least=-FASTEST)
        if logistic:
            self.term(index, -1.0, crowding, size**2, own, own)

    def interact(self, prey: int, predator: int, interaction: str) -> None:
        eaten, eater = var(self.names[prey]), var(self.names[predator])
        factors, size = [eaten, eater], self.sizes[prey] * self.sizes[predator]
        if power := RESPONSES.get(interaction):
            handling = self.constant(self.sizes[prey] ** -power, 0.1 * power**2)
            factors += [*[eaten] * (power - 1), ["pow", add(1.0, mul(handling, *[eaten] * power)), -1.0]]
            size *= self.sizes[prey] ** (power - 1)
        self.term(prey, -1.0, abs(self.effects[prey, predator]), size, *factors)
        self.term(
            predator, 1.0 if interaction in RESPONSES else -1.0, abs(self.effects[predator, prey]), size, *factors
        )
        verb = f"eats {self.names[prey]} (Holling type {power + 1})" if power is not None else ""
        self.lines.append(f"{self.names[predator]} {verb or f'competes with {self.names[prey]}'}.")


def compose(values: np.ndarray, step: float, interaction: str, logistic: str) -> Community:
    community = Community(values, step)
    pairs = community.pairs() if interaction != "none" else []
    predators = {predator for _, predator in pairs if interaction in RESPONSES}
    balance = np.zeros(values.shape[1])  # what the partners add to growth at the usual sizes
    for prey, predator in pairs:
        balance[prey] -= abs(community.effects[prey, predator])
        balance[predator] += abs(community.effects[predator, prey]) * (1 if predator in predators else -1)
    for index, each in enumerate(balance):
        community.grow(index, each, logistic == "all" or (logistic == "prey" and index not in predators))
    for prey, predator in pairs:
        community.interact(prey, predator, interaction)
    return community


def fit(
    history: np.ndarray,
    seasons: list[float],
    horizon: int,
    step: float,
    *,
    interaction: str = "holling-1",
    logistic: str = "none",
    delay: int = 0,
    forcing: bool = False,
    immigration: bool = False,
    power: float = 0.5,
    memory: float = 0.0,
    window: int = 400,
) -> Model:
    """Errors are measured on populations raised to `power`. `memory` blends earlier rows into the starting state."""
    values = history[-window:]
    values = np.maximum(values, 0.005 * np.abs(values).mean(axis=0) + 1e-12)  # from 0 nothing could ever grow
    community, rows = compose(values, step, interaction, logistic), len(values)
    states = dict(zip(community.names, values.T, strict=True)) | {"t": np.arange(1 - rows, 1) * step}
    for index, (name, size) in enumerate(zip(community.names, community.sizes, strict=True)):
        if delay:  # crowding acts through a fading memory of the population
            earlier, kept = f"earlier_{name}", np.exp(-1 / delay)
            community.rates[earlier] = mul(1 / delay / step, add(var(name), mul(-1.0, var(earlier))))
            states[earlier] = size + lfilter([(1 - kept) / 2] * 2, [1, -kept], states[name] - size)
            community.term(index, -1.0, 0.05, size**2, var(name), var(earlier))
        for function, angle in waves(seasons[0], 1) if forcing and seasons else []:
            community.term(index, 1.0, 0.0, size, var(name), [function, mul(1 / step, angle)], least=-FASTEST)
        if immigration:
            community.term(index, 1.0, 0.02, 1.0)
    system = System(community.rates, list(community.constants), step, 2)
    units, guesses, least = np.array(list(community.constants.values())).T

    def shoot(guesses: np.ndarray, starts: np.ndarray, steps: int) -> dict[str, np.ndarray]:
        constants = dict(zip(community.constants, units[:, None] * guesses, strict=True))
        return system.paths({name: series[starts, None] for name, series in states.items()} | constants, steps)

    def misfit(guesses: np.ndarray, steps: int) -> np.ndarray:
        starts = np.unique(np.linspace(0, rows - steps - 1, MOST_SEGMENTS).round().astype(int))
        paths, reached = shoot(guesses, starts, steps), starts + np.arange(1, steps + 1)[:, None]
        errors = [
            (np.maximum(paths[name], 1e-9 * size) / size) ** power - (states[name][reached, None] / size) ** power
            for name, size in zip(community.names, community.sizes, strict=True)
        ]
        return np.reshape(errors, (-1, guesses.shape[1]))

    # Short shots find the right basin, and shots as long as the horizon average the noise out.
    for steps in sorted({min(2, rows // 3), min(max(horizon, 4), 16, rows // 3)}):
        _, guesses = estimate(partial(misfit, steps=steps), guesses, least, np.full(len(least), 3 * FASTEST), 12)
    back = np.arange(1, min(6, rows))
    shots, shares = shoot(guesses[:, None], rows - 1 - back, len(back)), memory ** np.append(0, back)
    past = {name: np.append(states[name][-1], shots[name][back - 1, back - 1, 0]) for name in community.rates}
    found = dict(zip(community.constants, (units * np.where(np.abs(guesses) < 1e-6, 0, guesses)).tolist(), strict=True))
    return model_of(
        history,
        len(found) + bool(delay),
        community.lines,
        rates={name: substituted(tree, found) for name, tree in community.rates.items()},
        past={name: [float(np.nan_to_num(each) @ shares / shares.sum())] for name, each in past.items()},
        step=step,
    )
