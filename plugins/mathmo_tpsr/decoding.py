"""Turning a policy into skeletons: greedy, sampling and beam decoding, behind the caches of appendix C.3."""

from collections.abc import Sequence

import numpy as np

from mathmo_tpsr.backbones import Policy
from mathmo_tpsr.tokens import Array, Skeleton, legal_tokens, open_operands


class Decoder:
    def __init__(
        self, policy: Policy, variable_count: int, top_k_cache: bool = True, sequence_cache: bool = True
    ) -> None:
        self.policy, self.variable_count = policy, variable_count
        self.top_k_cache, self.sequence_cache = top_k_cache, sequence_cache
        self.distributions: dict[Skeleton, Array] = {}
        self.completions: dict[Skeleton, Skeleton] = {}
        self.queries = 0  # Prefixes sent to the policy.

    def probabilities(self, prefixes: Sequence[Skeleton]) -> Array:
        """The distribution of the next token after each of some prefixes of equal length."""
        if not self.top_k_cache:
            self.distributions.clear()
        if new := [prefix for prefix in dict.fromkeys(prefixes) if prefix not in self.distributions]:
            self.queries += len(new)
            legal = [legal_tokens(prefix, self.variable_count) for prefix in new]
            logits = np.where(legal, self.policy(new).astype(float), -np.inf)
            odds = np.exp(logits - logits.max(axis=1, keepdims=True))
            self.distributions.update(zip(new, odds / odds.sum(axis=1, keepdims=True), strict=True))
        return np.array([self.distributions[prefix] for prefix in prefixes])

    def top_k(self, prefix: Skeleton, k: int) -> list[tuple[int, float]]:
        """The likeliest next tokens and their probabilities; none after a complete skeleton."""
        return _likeliest(self.probabilities([prefix])[0], k) if open_operands(prefix) else []

    def beam_search(self, prefix: Skeleton, width: int) -> list[Skeleton]:
        """Up to `width` likely completions, the likeliest first. A width of 1 is greedy decoding."""
        if width == 1:
            return [self._greedy(prefix)]
        beam = [(1.0, prefix)]
        while unfinished := [entry for entry in beam if open_operands(entry[1])]:
            beam = [entry for entry in beam if entry not in unfinished]
            distributions = self.probabilities([partial for _, partial in unfinished])
            for (likelihood, partial), distribution in zip(unfinished, distributions, strict=True):
                beam += [(likelihood * chance, (*partial, token)) for token, chance in _likeliest(distribution, width)]
            beam = sorted(beam, reverse=True)[:width]
        return [skeleton for _, skeleton in beam]

    def sample(self, count: int, rng: np.random.Generator, temperature: float = 1.0) -> list[Skeleton]:
        """The distinct skeletons among `count` draws."""
        finished: list[Skeleton] = []
        partials: list[Skeleton] = [()] * count
        while partials:
            cumulative = (self.probabilities(partials) ** (1 / temperature)).cumsum(axis=1)
            tokens = (cumulative > rng.random((len(partials), 1)) * cumulative[:, -1:]).argmax(axis=1)
            grown = [(*partial, token) for partial, token in zip(partials, tokens.tolist(), strict=True)]
            finished += [skeleton for skeleton in grown if not open_operands(skeleton)]
            partials = [skeleton for skeleton in grown if open_operands(skeleton)]
        return list(dict.fromkeys(finished))

    def _greedy(self, prefix: Skeleton) -> Skeleton:
        if prefix in self.completions:
            return self.completions[prefix]
        best = self.top_k(prefix, 1)
        skeleton = self._greedy((*prefix, best[0][0])) if best else prefix
        if self.sequence_cache:
            self.completions[prefix] = skeleton
        return skeleton


def _likeliest(distribution: Array, k: int) -> list[tuple[int, float]]:
    ranked = np.argsort(-distribution, kind="stable")[:k].tolist()
    return [(token, float(distribution[token])) for token in ranked if distribution[token] > 0]
