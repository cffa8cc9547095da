"""Small changes to a formula: prunings, which shorten it, and random mutations."""

from collections.abc import Iterator, Sequence
from random import Random

from mathmo_tpsr.fitting import UNKNOWN, Formula
from mathmo_tpsr.terms import UNIT, plus, product, subtrees, unary
from mathmo_tpsr.tokens import (
    ADD,
    ARITY,
    ASIN,
    ATAN,
    COS,
    EXP,
    FIRST_POWER,
    FIXED_EXPONENTS,
    FREE_POWER,
    LOG,
    MUL,
    ONE,
    POWER,
    SIN,
    TAN,
    TANH,
    subtree_ends,
)

COMMON_POWERS = tuple(POWER[exponent] for exponent in (-1, -1, 2, 2, -2, 0.5, -0.5))
UNARIES = (*COMMON_POWERS, POWER[3], FREE_POWER, SIN, SIN, COS, COS, EXP, EXP, LOG, TANH, TAN, ASIN, ATAN)


def replace(formula: Formula, at: int, new: Formula, rescaled: bool = True) -> Formula:
    """Swap the subtree at a position. If its magnitude changes, forget the constants that were tuned to it."""
    ends, constants = subtree_ends(formula.skeleton), list(formula.constants[:at])
    for ancestor in reversed(range(at if rescaled else 0)):
        token = formula.skeleton[ancestor]
        if ends[ancestor] > at and (token == ADD or token > FREE_POWER):
            constants[ancestor] = UNKNOWN
            if token != ADD or at >= ends[ancestor + 1]:  # This constant absorbs the change.
                break
    return Formula(formula.skeleton[:at], tuple(constants)).then(new, formula.part(ends[at]))


def prunings(formula: Formula) -> Iterator[Formula]:
    """Each way to drop an operator with one of its operands, or to fix a fitted exponent."""
    parts = subtrees(formula)
    for at, token in enumerate(formula.skeleton):
        if not ARITY[token]:
            continue
        first = parts[at + 1]
        if first.skeleton != (ONE,) or at:
            yield replace(formula, at, first, rescaled=token != ADD and not _is_neutral(parts[at], token == MUL))
        if ARITY[token] == 2:
            yield replace(formula, at, parts[at + 1 + len(first.skeleton)])
        elif token == FREE_POWER:
            nearest = min(FIXED_EXPONENTS, key=lambda exponent: abs(exponent - formula.constants[at]))
            yield replace(formula, at, unary(POWER[nearest], first), rescaled=False)
        elif at:
            yield replace(formula, at, UNIT)


def _is_neutral(part: Formula, is_product: bool) -> bool:
    """Whether a product's second factor is probably near one, as an inserted factor is once it is not needed."""
    second = subtree_ends(part.skeleton)[1]
    return is_product and any(abs(constant) < 1e-3 for constant in part.constants[second : second + 2])


def mutate(formula: Formula, variables: Sequence[Formula], donors: Sequence[Formula], random: Random) -> Formula:
    """Change one random subtree. Donors are parts of other good formulas."""
    at = random.randrange(len(formula.skeleton))
    part = formula.part(at, subtree_ends(formula.skeleton)[at])
    token, x, donor = part.skeleton[0], random.choice(variables), random.choice(donors)
    operator = Formula.of(random.choice(UNARIES))
    power = Formula.of(random.choice(COMMON_POWERS))
    match random.randrange(12):
        case 0 | 1 if ARITY[token] == 1:
            same_kind = Formula.of(random.randrange(FIRST_POWER, FREE_POWER + 1)) if token <= FREE_POWER else operator
            new = random.choice([operator, same_kind]).then(part.part(1))
        case 0 | 1 if ARITY[token] == 2:
            new = Formula.of(ADD + MUL - token).then(part.part(1))
        case 0 | 1:
            new = x
        case 2:
            new = operator.then(part)
        case 3:
            new = product(part, x)
        case 4:
            new = product(part, power.then(x))
        case 5:
            new = product(part, random.choice([operator.then(x), power.then(plus(UNIT, UNKNOWN, donor))]))
        case 6:
            new = plus(part, UNKNOWN, random.choice([UNIT, x, donor]))
        case 7:
            new = donor
        case 8:
            new = product(part, random.choice([donor, power.then(donor)]))
        case 9:
            new = random.choice(subtrees(part))
        case 10:
            new = operator.then(random.choice(subtrees(part)))
        case _:
            new = Formula.of(*part.skeleton)
    return replace(formula, at, new)
