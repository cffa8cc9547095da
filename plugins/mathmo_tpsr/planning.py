"""Algorithm 1 of the TPSR paper: Monte Carlo tree search over the tokens of a skeleton."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from mathmo_tpsr.decoding import Decoder
from mathmo_tpsr.settings import Settings
from mathmo_tpsr.tokens import Skeleton, open_operands

Reward = Callable[[Skeleton], float]


@dataclass
class Node:
    prefix: Skeleton
    prior: float = 1.0
    visits: int = 0
    value: float = 0.0  # The highest reward found below this node.
    expanded: bool = False
    children: dict[int, "Node"] = field(default_factory=dict)

    def child(self, token: int, prior: float) -> "Node":
        return self.children.setdefault(token, Node((*self.prefix, token), prior))


def rollout(root: Node, decoder: Decoder, reward: Reward, settings: Settings) -> None:
    # 1) Selection
    path = [root]
    while path[-1].expanded and path[-1].children:
        path.append(select(path[-1], settings.exploration))
    leaf = path[-1]
    # 2) Expansion
    for token, prior in decoder.top_k(leaf.prefix, settings.top_k):
        leaf.child(token, prior)
    leaf.expanded = True
    # 3) Evaluation; `reward` saves each equation that it is given.
    value = max(map(reward, decoder.beam_search(leaf.prefix, settings.beam_width)))
    # 4) Backpropagation
    back_up(path, value)


def select(parent: Node, exploration: float) -> Node:
    """P-UCB (Eq. 1). Unvisited children come first: valued at zero, they would leave the search greedy."""

    def bound(child: Node) -> tuple[bool, float]:
        if not child.visits:
            return True, child.prior
        return False, child.value + exploration * child.prior * math.sqrt(math.log(parent.visits)) / child.visits

    return max(parent.children.values(), key=bound)


def back_up(path: list[Node], value: float) -> None:
    for node in path:
        node.visits += 1
        node.value = max(node.value, value)


def plan(
    decoder: Decoder,
    reward: Reward,
    settings: Settings,
    seeds: Iterable[Skeleton] = (),
    done: Callable[[], bool] = lambda: False,
) -> Skeleton:
    """Decode one token after each round of rollouts, keeping its subtree. Each seed counts as a rollout made."""
    root = Node(())
    for seed in seeds:
        path = [root]
        for token in seed:
            path.append(path[-1].child(token, float(decoder.probabilities([path[-1].prefix])[0, token])))
        back_up(path, reward(seed))
    while open_operands(root.prefix) and not done():
        for _ in range(settings.rollouts):
            rollout(root, decoder, reward, settings)
        root = max(root.children.values(), key=lambda child: (child.value, child.prior))
    return root.prefix
