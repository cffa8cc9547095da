"""One spelling for each skeleton, so that the model need not learn every order of operands."""

from mathmo_tpsr.tokens import ARITY, FIRST_POWER, FIRST_VARIABLE, FREE_POWER, MUL, ONE, Skeleton, subtree_ends


def canonical(skeleton: Skeleton) -> Skeleton | None:
    """The skeleton with its sums and products sorted and nested rightwards; None if it has a shorter spelling."""
    token = skeleton[0]
    if ARITY[token] == 0:
        return skeleton
    operands = [canonical(operand) for operand in (_chain(skeleton, token) if ARITY[token] == 2 else [skeleton[1:]])]
    parts = [operand for operand in operands if operand]
    identities = {part[-1:] if token == MUL and _is_powered_variable(part) else part for part in parts}
    if len(identities) < len(operands):
        return None
    parts.sort(key=lambda part: (token == MUL and not _is_powered_variable(part), _lowest_variable(part), part))
    *firsts, last = parts
    return (*(each for part in firsts for each in (token, *part)), *last) if firsts else (token, *last)


def _chain(skeleton: Skeleton, operator: int) -> list[Skeleton]:
    if skeleton[0] != operator:
        return [skeleton]
    middle = subtree_ends(skeleton)[1]
    return _chain(skeleton[1:middle], operator) + _chain(skeleton[middle:], operator)


def _is_powered_variable(part: Skeleton) -> bool:
    return len(part) == 1 or (len(part) == 2 and part[0] <= FREE_POWER)


def _lowest_variable(part: Skeleton) -> int:
    return min((token for token in part if FIRST_VARIABLE <= token < FIRST_POWER), default=ONE)
