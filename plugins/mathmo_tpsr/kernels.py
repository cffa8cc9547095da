"""Compiled evaluation and differentiation of skeletons, and multi-start Levenberg-Marquardt for their constants.

Arrays hold one row for each token or variable and one column for each data point. These kernels share a file because
numba's cache does not notice a change in another one.
"""

import math

import numpy as np
from numba import njit
from numpy.typing import NDArray

from mathmo_tpsr.tokens import (
    ABS,
    ADD,
    ASIN,
    ATAN,
    COS,
    EXP,
    FIRST_POWER,
    FIRST_VARIABLE,
    FIXED_EXPONENTS,
    FREE_POWER,
    LOG,
    MUL,
    ONE,
    SIN,
    TAN,
    TANH,
    Array,
)

Integers = NDArray[np.int64]

# These flags let sums vectorise but keep NaN and infinity, which mark an undefined skeleton.
kernel = njit(cache=True, error_model="numpy", fastmath={"contract", "reassoc", "arcp", "nsz"})

SINE_SERIES = tuple((-1) ** k / math.factorial(2 * k + 1) for k in reversed(range(10)))
TINY = 1e-300


@kernel
def sine(angle: float) -> float:
    """A series that vectorises, unlike the C library's sine, which would dominate the time of a fit."""
    half_turns = np.rint(angle / math.pi)
    rest = angle - half_turns * math.pi
    total = 0.0
    for coefficient in SINE_SERIES:
        total = total * (rest * rest) + coefficient
    odd = half_turns - 2.0 * np.floor(half_turns / 2.0)
    return total * rest * (1.0 - 2.0 * odd) if abs(angle) < 1e9 else math.nan


@kernel
def dot(first: Array, second: Array) -> float:
    total = 0.0
    for point in range(len(first)):
        total += first[point] * second[point]
    return total


@kernel
def second_operands(tokens: Integers) -> Integers:
    """Where each token's second operand starts; the first always follows its token."""
    ends = np.empty(len(tokens) + 1, np.int64)
    ends[len(tokens)] = 0
    for node in range(len(tokens) - 1, -1, -1):
        if tokens[node] <= MUL:
            ends[node] = ends[ends[node + 1]]
        else:
            ends[node] = node + 1 if tokens[node] < FIRST_POWER else ends[node + 1]
    return ends[1:]


@kernel
def draw_constant(token: int, first: Array, second: Array) -> float:
    """A random start: a round number as in textbook formulas, or one that suits the operands' magnitudes."""
    choice, draw = np.random.random(), np.random.random()
    sign = 1.0 if np.random.random() < 0.5 else -1.0
    if token == FREE_POWER:
        return sign * 3.0 * draw
    if token == LOG:
        return 1.0
    if choice < 0.4:
        return sign * (1.0 if draw < 0.7 else 2.0 if draw < 0.85 else 0.5)
    if token == ADD:
        return sign * math.sqrt(dot(first, first) / dot(second, second)) * math.exp(4.0 * draw - 2.5)
    magnitude = math.sqrt(dot(first, first) / len(first))
    if token in (SIN, COS):
        return math.exp(4.2 * draw - 1.0) / magnitude
    return sign * math.exp(3.0 * draw - (3.0 if token in (ASIN, TAN) else 1.5)) / magnitude


@kernel
def apply_unary(token: int, constant: float, operand: Array, out: Array) -> None:
    points = len(out)
    if token < FREE_POWER:
        exponent = FIXED_EXPONENTS[token - FIRST_POWER]
        whole = abs(exponent) // 1.0 == abs(exponent)
        repeats = abs(exponent) if whole else 2.0 * abs(exponent)
        for p in range(points):
            base = operand[p] if whole else math.sqrt(abs(operand[p]))
            square = base * base
            power = (base if repeats != 2 and repeats != 4 else 1.0) * (square if repeats > 1 else 1.0)
            out[p] = power * (square if repeats > 3 else 1.0)
        if exponent < 0:
            for p in range(points):
                out[p] = 1.0 / out[p]
    elif token in (SIN, COS):
        phase = 0.0 if token == SIN else math.pi / 2
        for p in range(points):
            out[p] = sine(constant * operand[p] + phase)
    else:
        for p in range(points):
            argument = constant * operand[p]
            if token == FREE_POWER:
                out[p] = math.exp(constant * math.log(abs(operand[p]) + TINY))
            elif token == EXP:
                out[p] = math.exp(argument)
            elif token == LOG:
                out[p] = math.log(abs(argument))
            elif token == TANH:
                out[p] = 1.0 - 2.0 / (1.0 + math.exp(2.0 * argument))
            elif token == ASIN:
                out[p] = math.asin(argument)
            elif token == ATAN:
                out[p] = math.atan(argument)
            else:
                out[p] = math.tan(argument) if token == TAN else abs(operand[p])


@kernel
def forward(tokens: Integers, seconds: Integers, constants: Array, columns: Array, values: Array) -> None:
    """Fill `values` with every subtree's value, first replacing each NaN constant by a random start."""
    points = values.shape[1]
    for node in range(len(tokens) - 1, -1, -1):
        token, out = tokens[node], values[node]
        if ONE <= token < FIRST_POWER:
            column = columns[max(token - FIRST_VARIABLE, 0)]
            for p in range(points):
                out[p] = 1.0 if token == ONE else column[p]
            continue
        first, second = values[node + 1], values[seconds[node] if token <= MUL else node + 1]
        if math.isnan(constants[node]):
            free = token == ADD or FREE_POWER <= token < ABS
            constants[node] = draw_constant(token, first, second) if free else 1.0
        constant = constants[node]
        if token <= MUL:
            for p in range(points):
                out[p] = first[p] + constant * second[p] if token == ADD else first[p] * second[p]
        else:
            apply_unary(token, constant, first, out)


@kernel
def backward(
    tokens: Integers, seconds: Integers, constants: Array, values: Array, adjoints: Array, jacobian: Array
) -> int:
    """Differentiate the skeleton by every subtree (`adjoints`) and every constant (`jacobian`); count the constants."""
    points, count = values.shape[1], 0
    for p in range(points):
        adjoints[0, p] = 1.0
    for node in range(len(tokens)):
        token, constant = tokens[node], constants[node]
        if ONE <= token < FIRST_POWER:
            continue
        above, value, operand = adjoints[node], values[node], values[node + 1]
        below, slope = adjoints[node + 1], jacobian[count]
        if token <= MUL:
            other, beside = values[seconds[node]], adjoints[seconds[node]]
            for p in range(points):
                below[p] = above[p] * (1.0 if token == ADD else other[p])
            for p in range(points):
                beside[p] = above[p] * (constant if token == ADD else operand[p])
            for p in range(points):
                slope[p] = above[p] * other[p]
        elif token <= FREE_POWER or token == ABS:
            exponent = FIXED_EXPONENTS[token - FIRST_POWER] if token < FREE_POWER else 1.0 if token == ABS else constant
            for p in range(points):
                below[p] = above[p] * exponent * value[p] / (operand[p] + TINY)
            if token == FREE_POWER:
                for p in range(points):
                    slope[p] = above[p] * value[p] * math.log(abs(operand[p]) + TINY)
        else:
            function_slope(token, constant, operand, value, slope)
            for p in range(points):
                below[p] = above[p] * slope[p] * constant
            for p in range(points):
                slope[p] *= above[p] * operand[p]
        count += token == ADD or FREE_POWER <= token < ABS
    return count


@kernel
def function_slope(token: int, constant: float, operand: Array, value: Array, out: Array) -> None:
    if token in (SIN, COS):
        apply_unary(SIN + COS - token, -constant, operand, out)  # cos(-a) and sin(-a) are the two derivatives.
        return
    for p in range(len(out)):
        argument = constant * operand[p]
        if token == EXP:
            out[p] = value[p]
        elif token == LOG:
            out[p] = 1.0 / argument
        elif token == ASIN:
            out[p] = 1.0 / math.sqrt(1.0 - argument * argument)
        elif token == ATAN:
            out[p] = 1.0 / (1.0 + argument * argument)
        else:
            out[p] = 1.0 + value[p] * value[p] * (1.0 if token == TAN else -1.0)


@kernel
def remove_component(vector: Array, direction: Array, out: Array) -> float:
    """Write `vector` less its projection on `direction` to `out`; return the projection's coefficient."""
    coefficient = dot(vector, direction) / (dot(direction, direction) + TINY)
    for p in range(len(out)):
        out[p] = vector[p] - coefficient * direction[p]
    return coefficient


@kernel
def regress(
    raw: Array, target: Array, level: Array, weights: Array, shape: Array, residuals: Array
) -> tuple[float, float]:
    """The squared error and the best outer scale. `target` and `level` are weighted already, and at right angles."""
    value = residuals
    for p in range(len(raw)):
        value[p] = raw[p] * weights[p]
    remove_component(value, level, shape)
    # A value that varies only in its last digits would fit its own rounding error.
    if not 1e-14 * dot(value, value) + 1e-200 < dot(shape, shape) < 1e200:
        return math.inf, 0.0
    scale = remove_component(target, shape, residuals)
    return dot(residuals, residuals), scale


@kernel
def damped_step(gram: Array, count: int, damping: float, work: Array) -> Array:
    """Solve the damped normal equations, whose right side is column `count` of `gram`, by Gauss-Jordan."""
    for row in range(count):
        for column in range(count + 1):
            work[row, column] = gram[row, column]
        work[row, row] = gram[row, row] * (1.0 + damping) + TINY
    for pivot in range(count):
        for row in range(count):
            factor = work[row, pivot] / work[pivot, pivot] if row != pivot else 0.0
            for column in range(pivot, count + 1):
                work[row, column] -= factor * work[pivot, column]
    for row in range(count):
        work[count, row] = work[row, count] / work[row, row]
    return work[count]


@kernel
def copy(source: Array, out: Array) -> None:
    for index in range(len(out)):
        out[index] = source[index]


@kernel
def descend(
    tokens: Integers, constants: Array, columns: Array, target: Array, level: Array, weights: Array, steps: int
) -> float:
    """Levenberg-Marquardt on `constants`, in place, with scale and offset projected out; return the squared error."""
    length, points = len(tokens), len(target)
    seconds, room = second_operands(tokens), np.empty((3 * length + 4, points))
    values, adjoints, jacobian = room[:length], room[length : 2 * length], room[2 * length : -3]
    shape, residuals, spare = room[-3], room[-2], room[-1]
    gram, work, trial = np.empty((length + 1, length + 1)), np.empty((length + 1, length + 1)), np.empty(length)
    forward(tokens, seconds, constants, columns, values)
    error, scale = regress(values[0], target, level, weights, shape, residuals)
    damping, stalls = 1e-3, 0
    for _ in range(steps if error < math.inf else 0):
        count = backward(tokens, seconds, constants, values, adjoints, jacobian)
        for row in range(count):
            for p in range(points):
                jacobian[row, p] *= weights[p]
            energy = dot(jacobian[row], jacobian[row])
            remove_component(jacobian[row], level, spare)
            remove_component(spare, shape, jacobian[row])
            for column in range(row + 1):
                gram[row, column] = gram[column, row] = dot(jacobian[row], jacobian[column])
            gram[row, row] += 1e-16 * energy  # Holds still a constant that only repeats the scale or the offset.
            gram[row, count] = dot(jacobian[row], residuals) / scale
        new_error = math.inf
        for _ in range(5 if count else 0):
            step, row = damped_step(gram, count, damping, work), 0
            for node in range(length):
                trial[node] = constants[node]
                if tokens[node] == ADD or FREE_POWER <= tokens[node] < ABS:
                    trial[node] += step[row]
                    row += 1
            forward(tokens, seconds, trial, columns, values)
            new_error, scale = regress(values[0], target, level, weights, shape, residuals)
            if new_error < error:
                break
            damping = max(12.0 * damping, 1e-6)
        if not new_error < error:
            break
        stalls = stalls + 1 if new_error > (1.0 - 0.03 / steps) * error else 0
        copy(trial, constants)
        error, damping = new_error, damping / 10.0
        if stalls == 2:
            break
    return error


@kernel
def fit_constants(
    tokens: Integers,
    known: Array,
    columns: Array,
    target: Array,
    level: Array,
    weights: Array,
    starts: int,
    descents: int,
    steps: int,
    seed: int,
) -> tuple[float, Array]:
    """Screen random starts for the NaN entries of `known`, descend from the best few, and keep the lowest error."""
    np.random.seed(seed)
    length = len(tokens)
    seconds, room = second_operands(tokens), np.empty((length + 2, len(target)))
    tries, errors = np.empty((starts, length)), np.empty(starts)
    for start in range(starts):
        copy(known, tries[start])
        forward(tokens, seconds, tries[start], columns, room)
        errors[start] = regress(room[0], target, level, weights, room[-1], room[-2])[0]
    best_error, best, floor = math.inf, 0, -1.0
    for _ in range(descents):
        chosen, lowest = -1, math.inf
        for start in range(starts):
            if floor < errors[start] < lowest:
                chosen, lowest = start, errors[start]
        if chosen < 0 or best_error < 1e-20 * dot(target, target):
            break
        floor = lowest * (1.0 + 1e-9)  # Skips starts that are the same function.
        error = descend(tokens, tries[chosen], columns, target, level, weights, steps)
        if error < best_error:
            best_error, best = error, chosen
    return best_error, tries[best]
