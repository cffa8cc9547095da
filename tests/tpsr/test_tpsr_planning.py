"""Algorithm 1, its caches and the baseline decoders."""

import numpy as np
import pytest

from mathmo_tpsr import BlindPrior, Settings, discover, tokens
from mathmo_tpsr.decoding import Decoder
from mathmo_tpsr.planning import Node, plan, select
from mathmo_tpsr.transformer import pretrained

X = np.random.default_rng(0).uniform(1, 5, (200, 3))
Y = 2.5 * X[:, 0] ** 2 * np.sin(1.3 * X[:, 2]) / X[:, 1]
HARD = np.sin(X[:, 0] * X[:, 1]) + np.log(X[:, 2] + X[:, 0])


def blind(**caches):
    return Decoder(BlindPrior().policy(X[:, :2], Y), 2, **caches)


def test_the_backbone_reads_a_law_off_the_data():
    (skeleton,) = Decoder(pretrained().policy(X, Y), 3).beam_search((), 1)
    assert tokens.spell(skeleton) == "mul ^2 x0 mul ^-1 x1 sin x2"


def test_logits_do_not_depend_on_batching_or_on_earlier_queries():
    prefixes = [tokens.parse(text) for text in ("mul ^2 x0", "add x1 sin", "mul ^2 x1")]
    used = pretrained().policy(X, Y)
    Decoder(used, 3).sample(100, np.random.default_rng(0), temperature=4)
    alone = [pretrained().policy(X, Y)([prefix])[0] for prefix in prefixes]
    np.testing.assert_allclose(used(prefixes), alone, atol=1e-3)


def test_a_policy_that_never_wants_to_stop_is_held_to_the_length_limit():
    eager = 9.0 * (np.array(tokens.ARITY) > 0)
    decoder = Decoder(lambda prefixes: np.tile(eager, (len(prefixes), 1)), 2)
    for skeleton in [*decoder.sample(20, np.random.default_rng(0)), *decoder.beam_search((), 3)]:
        assert tokens.open_operands(skeleton) == 0
        assert len(skeleton) <= tokens.MAX_TOKENS
        assert tokens.FIRST_VARIABLE + 2 not in skeleton


def test_beams_are_distinct_and_ordered_by_likelihood():
    decoder = blind()
    beams = decoder.beam_search((), 5)
    chances = [np.prod([decoder.probabilities([b[:at]])[0, token] for at, token in enumerate(b)]) for b in beams]
    assert len(set(beams)) == 5
    assert chances == sorted(chances, reverse=True)


def test_selection_tries_the_unvisited_then_trades_value_against_prior():
    good, likely = Node((2,), prior=0.1, visits=4, value=0.9), Node((3,), prior=0.8, visits=1, value=0.5)
    parent = Node((), visits=5, children={2: good, 3: likely})
    assert select(parent, exploration=0) is good
    assert select(parent, exploration=1) is likely
    unvisited = parent.child(4, prior=0.01)
    assert select(parent, exploration=1) is unvisited


def test_the_reward_steers_the_search_away_from_the_greedy_skeleton():
    assert tokens.ADD not in blind().beam_search((), 1)[0]
    assert tokens.ADD in plan(blind(), lambda skeleton: float(tokens.ADD in skeleton), Settings())


def test_a_seed_opens_a_branch_outside_the_top_k():
    seed = tokens.parse("atan tan x1")
    assert plan(blind(), lambda skeleton: float(skeleton == seed), Settings()) != seed
    assert plan(blind(), lambda skeleton: float(skeleton == seed), Settings(), seeds=[seed]) == seed


def test_each_cache_saves_queries_and_changes_nothing():
    both, top_k, sequence, neither = (
        discover(X, HARD, settings=Settings("tpsr", top_k_cache=first, sequence_cache=second))
        for first in (True, False)
        for second in (True, False)
    )
    assert both.front == top_k.front == sequence.front == neither.front
    assert both.queries <= top_k.queries < neither.queries
    assert both.queries < sequence.queries < neither.queries


def test_lambda_buys_brevity():
    fitted, brief = (discover(X, HARD, settings=Settings("tpsr", brevity=weight)).best for weight in (0, 50))
    assert brief.size < fitted.size
    assert brief.error > fitted.error


def test_tree_search_improves_a_prior_that_never_sees_the_data():
    target = X[:, 0] ** 2 / X[:, 1]
    greedy, planned = (
        discover(X[:, :2], target, backbone=BlindPrior(), settings=Settings(method, top_k=5, rollouts=20)).best
        for method in ("greedy", "tpsr")
    )
    assert greedy.r2 < 0.9 < 0.999 < planned.r2


@pytest.mark.parametrize(("noise", "bags"), [(0, 1), (1, 3)])
def test_further_bags_open_only_while_the_fit_is_poor(noise, bags):
    seen = []

    class Watched:
        def policy(self, inputs, target):
            seen.append(len(target))
            return pretrained().policy(inputs, target)

    rng = np.random.default_rng(1)
    x = rng.uniform(1, 2, 1500)
    discover(x, x**2 + rng.normal(0, noise, 1500), backbone=Watched(), settings=Settings("greedy", bags=3))
    assert seen == [200] * bags
