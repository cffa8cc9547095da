"""The protocol that makes the search model-agnostic (appendix D.4), and a backbone that ignores the data."""

from collections.abc import Callable, Sequence
from typing import Protocol

import numpy as np

from mathmo_tpsr.tokens import (
    ABS,
    ADD,
    ARITY,
    FIRST_POWER,
    FIRST_VARIABLE,
    MUL,
    NAMES,
    ONE,
    POWER,
    SIN,
    Array,
    Skeleton,
    open_operands,
)

Policy = Callable[[Sequence[Skeleton]], Array]
"""Maps prefixes of equal length to the logits of their next tokens, one row each. The caller masks illegal tokens."""


class Backbone(Protocol):
    def policy(self, inputs: Array, target: Array) -> Policy:
        """The next-token model for one bag of points; `inputs` is (rows, variables)."""
        ...


class BlindPrior:
    """A grammar that knows only how many variables there are. It favours short skeletons that use each one."""

    def policy(self, inputs: Array, target: Array) -> Policy:
        return lambda prefixes: np.log([self._odds(prefix, inputs.shape[1]) for prefix in prefixes])

    @staticmethod
    def _odds(prefix: Skeleton, variable_count: int) -> Array:
        unused = [token for token in range(FIRST_VARIABLE, FIRST_VARIABLE + variable_count) if token not in prefix]
        odds = np.full(len(NAMES), 0.01)
        odds[[POWER[-1], POWER[2]]] = 0.5
        odds[[POWER[-2], POWER[0.5], SIN, SIN + 1, SIN + 2]] = 0.1
        if prefix and ARITY[prefix[-1]] == 1:
            odds[FIRST_POWER : ABS + 1] /= 20
        odds[[ADD, MUL]] = np.array([1.0, 2.0]) * (2.0 if len(unused) > open_operands(prefix) else 0.1)
        odds[ONE] = 0.6 if prefix[-1:] == (ADD,) else 0.001
        odds[FIRST_VARIABLE:FIRST_POWER] = 0.1
        odds[unused[:1]] = 1.0
        return odds
