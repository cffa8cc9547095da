"""Random skeletons with data, for pretraining and for held-out tests. No published formula is used."""

import math
from typing import NamedTuple

import numpy as np
from numba import njit

from mathmo_tpsr import kernels
from mathmo_tpsr.fitting import Formula
from mathmo_tpsr.kernels import Integers
from mathmo_tpsr.tokens import (
    ABS,
    ADD,
    ASIN,
    ATAN,
    COS,
    EXP,
    FIRST_VARIABLE,
    FREE_POWER,
    LOG,
    MAX_TOKENS,
    MAX_VARIABLES,
    MUL,
    ONE,
    POWER,
    SIN,
    TAN,
    TANH,
    Array,
)
from mathmo_tpsr.train.canonical import canonical

# A token's share of a table is its probability.
POWERS = np.array([*POWER.values(), FREE_POWER] + [POWER[-1]] * 14 + [POWER[2]] * 9 + [POWER[-2], POWER[0.5]] * 3)
FUNCTIONS = np.array([SIN, COS, EXP] * 5 + [LOG, TANH] * 2 + [ASIN, ATAN, TAN, ABS])
VARIABLE_COUNTS = np.array([*range(1, MAX_VARIABLES + 1), 1, 2, 2, 2, 2, 3, 3, 3, 4, 4, 4, 5, 5, 6])
SUM, PRODUCT, FACTOR, CONSTANT = range(4)  # What a pending operand will become.


class Example(NamedTuple):
    formula: Formula
    inputs: Array  # (rows, variables)
    clean: Array
    target: Array  # `clean`, with noise in some examples.


def draw_example(rng: np.random.Generator, rows: int | None = None, trajectories: float = 0.2) -> Example:
    """One example. `trajectories` is the chance that its points lie along a few curves."""
    while True:
        count = int(rng.choice(VARIABLE_COUNTS))
        points = rows or int(rng.integers(max(30, 10 * count), 201))
        tokens = random_tokens(count, int(rng.integers(2**31)))
        formula = canonical(tuple(tokens.tolist())) if len(tokens) else None
        if formula is None:
            continue
        draw_columns = _along_curves if rng.random() < trajectories else _scattered
        columns = draw_columns(count, points, rng) * rng.choice([1, 1, 1, 10 ** rng.uniform(-1, 1)])
        tokens, constants = Formula.of(*formula).arrays()
        clean = choose_constants(tokens, constants, columns, int(rng.integers(2**31)))
        if len(clean):
            clean = rng.choice([1, 1, 1, -1]) * (clean + (rng.random() < 0.15) * rng.normal() * clean.std())
            noise = (rng.random() < 0.3) * 10 ** rng.uniform(-3, -0.5) * rng.normal(size=points)
            spread = np.abs(clean) if rng.random() < 0.3 else clean.std()
            return Example(Formula(formula, tuple(constants.tolist())), columns.T, clean, clean + spread * noise)


def _scattered(count: int, points: int, rng: np.random.Generator) -> Array:
    """Independent or correlated columns: all positive in half the examples, of both signs in the rest."""
    unit = rng.random((count, points)) if rng.random() < 0.75 else rng.beta(4, 4, (count, points))
    if rng.random() < 0.15:
        unit += rng.uniform(0, 0.8, (count, 1)) * (unit[0] - unit)
    return _stretched(unit, rng)


def _along_curves(count: int, points: int, rng: np.random.Generator) -> Array:
    """Points of up to five damped oscillations about one centre, like the trajectories of a dynamical system."""
    curves = rng.integers(rng.integers(1, 6), size=points)
    time = rng.random(points)
    decays, rates = rng.uniform(0, 4, (2, 1, 1)), rng.uniform(0, 15, (2, 1, 1))
    amplitudes, phases = rng.normal(size=(2, 2, count, 5))[..., curves]
    paths = (amplitudes * np.exp(-decays * time) * np.cos(rates * time + 3 * phases)).sum(axis=0)
    return _stretched((paths - paths.min(axis=1, keepdims=True)) / np.ptp(paths, axis=1, keepdims=True), rng)


def _stretched(unit: Array, rng: np.random.Generator) -> Array:
    high = rng.uniform(1.5, 8, (len(unit), 1))
    low = high / np.exp(rng.uniform(0.25, 3, high.shape))
    if rng.random() < 0.5:
        low = np.where(rng.random(high.shape) < 0.75, -high * rng.uniform(0.1, 1.2, high.shape), low)
    return np.ascontiguousarray(low + (high - low) * unit)


@njit(cache=True)
def random_tokens(variable_count: int, seed: int) -> Integers:
    """Nested sums and products, top down. Empty if they outgrow the length limit."""
    np.random.seed(seed)
    waves = np.random.random() < 0.15  # A sum of trigonometric terms.
    repeats = np.random.randint(1, 5) if np.random.random() < 0.5 or waves else 0
    leaves = variable_count + repeats - (variable_count > 2 and np.random.random() < 0.1)
    order, used = np.random.permutation(leaves + 1), 0
    tokens = [ONE][:0]
    pending = [(SUM if waves or np.random.random() < 0.4 else PRODUCT, leaves)]
    while pending:
        kind, count = pending.pop()
        chance = np.random.random()
        if kind == CONSTANT:
            tokens.append(ONE)
        elif kind == SUM and chance < (0.3 if count > 1 else 0.8) and tokens:
            tokens.append(ADD)
            pending.extend([(PRODUCT, count), (CONSTANT, 0)])
        elif kind != FACTOR and count > 1:
            first = np.random.randint(1, count) if kind == SUM or chance < 0.5 else 1
            tokens.append(ADD if kind == SUM else MUL)
            more = kind if kind == PRODUCT and np.random.random() < 0.6 else FACTOR if kind == PRODUCT else PRODUCT
            rest = SUM if kind == SUM and count - first > 1 and np.random.random() < 0.4 else more
            pending.extend([(rest, count - first), (PRODUCT if kind == SUM else FACTOR, first)])
        elif chance < (0.55 if waves else 0.3 if count > 1 else 0.12):
            tokens.append(FUNCTIONS[np.random.randint(2 if waves else len(FUNCTIONS))])
            pending.append((SUM if np.random.random() < (0.5 if count > 1 else 0.15) else PRODUCT, count))
        else:
            if np.random.random() < 0.45:
                tokens.append(POWERS[np.random.randint(len(POWERS))])
            if count > 1 or np.random.random() < 0.1:
                pending.append((SUM, count))
            else:
                slot = order[used] if order[used] < leaves else order[leaves]
                tokens.append(FIRST_VARIABLE + (slot if slot < variable_count else np.random.randint(variable_count)))
                used += 1
    return np.array(tokens if len(tokens) <= MAX_TOKENS else tokens[:0])


@njit(cache=True, error_model="numpy")
def choose_constants(tokens: Integers, constants: Array, columns: Array, seed: int) -> Array:
    """Fill `constants` so that every part matters, and return the values; empty if a few tries give no tame ones."""
    np.random.seed(seed)
    seconds, values = kernels.second_operands(tokens), np.empty((len(tokens), columns.shape[1]))
    for _ in range(8):
        constants[:] = math.nan
        kernels.forward(tokens, seconds, constants, columns, values)
        tame = True
        for node, token in enumerate(tokens):
            value = values[node]
            if token != ONE:
                spread = value.std()
                tame &= 1e-3 * np.abs(value).mean() < spread < 1e12 and spread < 4 * np.abs(value - value.mean()).mean()
            if token == ADD:
                tame &= 0.03 < np.abs(values[node + 1]).mean() / np.abs(value - values[node + 1]).mean() < 30
            elif token in (SIN, COS):
                tame &= 0.3 < abs(constants[node]) * values[node + 1].std() < 8
        if tame:
            return values[0]
    return values[0, :0]
