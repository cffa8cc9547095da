"""The language of skeletons: prefix expressions whose constants are implicit.

`add u v` is `u + c*v`, `^c u` is `|u|^c`, a function other than `abs` is `f(c*u)`, and the prediction is
`scale*skeleton + offset`. The numbering is fixed by the weights.
"""

from functools import cache

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.floating]
Skeleton = tuple[int, ...]

MAX_VARIABLES = 10
MAX_TOKENS = 40

FIXED_EXPONENTS = (-1.0, 2.0, -2.0, 3.0, -3.0, 0.5, -0.5, 4.0, -4.0, 1.5, -1.5, 5.0, -5.0)
FUNCTION_NAMES = ("sin", "cos", "exp", "log", "tanh", "asin", "atan", "tan", "abs")
NAMES = (
    *("<pad>", "<start>", "add", "mul", "1"),
    *(f"x{index}" for index in range(MAX_VARIABLES)),
    *(f"^{exponent:g}" for exponent in FIXED_EXPONENTS),
    *("^c", *FUNCTION_NAMES, "<spare>", "<spare>"),
)
PAD, START, ADD, MUL, ONE, FIRST_VARIABLE = range(6)
FIRST_POWER = FIRST_VARIABLE + MAX_VARIABLES
FREE_POWER = FIRST_POWER + len(FIXED_EXPONENTS)
SIN, COS, EXP, LOG, TANH, ASIN, ATAN, TAN, ABS = range(FREE_POWER + 1, FREE_POWER + 10)
POWER = {exponent: FIRST_POWER + index for index, exponent in enumerate(FIXED_EXPONENTS)}

ARITY = tuple(2 if token in (ADD, MUL) else int(FIRST_POWER <= token <= ABS) for token in range(len(NAMES)))
HAS_CONSTANT = tuple(token == ADD or FREE_POWER <= token < ABS for token in range(len(NAMES)))


def parse(text: str) -> Skeleton:
    """The skeleton spelt by token names, such as `mul x0 sin x1`."""
    return tuple(NAMES.index(name) for name in text.split())


def spell(skeleton: Skeleton) -> str:
    return " ".join(NAMES[token] for token in skeleton)


def open_operands(prefix: Skeleton) -> int:
    """How many operands a prefix still lacks. There is no end token: zero means complete."""
    return 1 + sum(ARITY[token] for token in prefix) - len(prefix)


def subtree_ends(skeleton: Skeleton) -> list[int]:
    """For each position, the position just after the subtree that starts there."""
    ends = list(range(1, len(skeleton) + 1))
    for position in reversed(range(len(skeleton))):
        for _ in range(ARITY[skeleton[position]]):
            ends[position] = ends[ends[position]]
    return ends


def legal_tokens(prefix: Skeleton, variable_count: int) -> NDArray[np.bool_]:
    """A mask of the tokens after which the skeleton can still end within the length limit."""
    return _tokens_up_to_arity(min(MAX_TOKENS - len(prefix) - open_operands(prefix), 2), variable_count)


@cache
def _tokens_up_to_arity(arity: int, variable_count: int) -> NDArray[np.bool_]:
    mask = np.array(ARITY) <= arity
    mask[:ADD] = mask[ABS + 1 :] = mask[FIRST_VARIABLE + variable_count : FIRST_POWER] = False
    return mask
