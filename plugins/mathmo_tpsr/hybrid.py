"""The default search: the paper's tree search seeded with samples, then local search from the best formulas.

It runs in rounds. Each one shows the backbone another view of the data and improves that view's formulas apart from
the rest, so that one good approximation cannot crowd out the route to an exact law. The last round pools them all.
"""

import heapq
import math
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property, partial
from random import Random

from mathmo_tpsr.archive import Archive
from mathmo_tpsr.backbones import Backbone
from mathmo_tpsr.decoding import Decoder
from mathmo_tpsr.edits import mutate, prunings
from mathmo_tpsr.fitting import QUICK, THOROUGH, WARM, Care, Fit, Formula
from mathmo_tpsr.growth import insertions
from mathmo_tpsr.planning import plan
from mathmo_tpsr.settings import Settings
from mathmo_tpsr.terms import Terms, compound_terms, evaluate_terms, simple_terms, sparse_sums, subtrees, variables_of
from mathmo_tpsr.tokens import FIRST_VARIABLE
from mathmo_tpsr.views import View, views

ROUNDS = 6
SAMPLES = 32
TEMPERATURE = 1.2
SEPARATE_STEPS, POOLED_STEPS = 240, 120  # A step tries the neighbours of one formula.
MAX_SIZE = 64
INSERTIONS, PRUNINGS, MUTATIONS = 6, 5, 14  # Fits in a step.
AGEING = 0.3  # Added to the logarithm of a formula's error, in the queue, each time it is taken.


class Population:
    """Formulas waiting to be improved, queued by size so that short ones keep their turn."""

    def __init__(self, fits: Iterable[Fit]) -> None:
        self.queues: defaultdict[int, list[tuple[float, Fit]]] = defaultdict(list)
        self.smallest: dict[float, int] = {}  # Equal errors mean the same function, spelt differently.
        for fit in fits:
            self.add(fit)

    def add(self, fit: Fit) -> None:
        loss, size = math.log(fit.error + 1e-30), fit.formula.size
        if loss < 0 and size < self.smallest.get(round(loss, 4), MAX_SIZE + 1):
            self.smallest[round(loss, 4)] = size
            heapq.heappush(self.queues[size], (loss, fit))

    def take(self, random: Random) -> Fit:
        """The best formula within a random size. Each turn costs it some priority."""
        limit = max(min(self.queues), 6 * 8.5 ** (random.random() ** 0.7))  # From 6 to 51.
        size = min((size for size in self.queues if size <= limit), key=lambda s: self.queues[s][0][0] + 0.015 * s)
        loss, fit = self.queues[size][0]
        heapq.heapreplace(self.queues[size], (loss + AGEING, fit))
        return fit


class HybridSearch:
    def __init__(self, archive: Archive, backbone: Backbone, settings: Settings) -> None:
        self.archive, self.backbone, self.settings = archive, backbone, settings
        self.data, self.rng = archive.data, archive.rng
        self.random = Random(int(self.rng.integers(2**62)))  # Much faster than numpy for one draw at a time.
        self.variables = variables_of(self.data)
        self.donors = list(self.variables)

    def run(self) -> None:
        for variable in self.variables:
            self.archive.fit(variable, WARM)
        # Effort buys both more rounds and longer ones. Rows make each fit dearer, so they shorten the rounds.
        rounds = max(1, round(ROUNDS * math.sqrt(self.settings.effort)))
        pace = self.settings.effort * min(1, 500 / (300 + len(self.data.target)))
        for number, view in zip(range(rounds), views(self.archive), strict=False):
            fits = self.propose(view) if number else self.plan()
            if not self.archive.exact():
                fits += self.combine(view)
            self.improve(fits, pace * SEPARATE_STEPS / rounds)
            if self.archive.exact():
                break
        self.improve(self.archive.fits.values(), pace * POOLED_STEPS)
        self.shorten()

    def plan(self) -> list[Fit]:
        """Greedy decoding and, unless that is exact, the tree search seeded with samples."""
        decoder = Decoder(self.backbone.policy(self.data.inputs, self.data.target), len(self.variables))
        (greedy,) = decoder.beam_search((), 1)
        self.archive.fit_once(greedy)
        if not self.archive.exact():
            seeds = [greedy, *decoder.sample(SAMPLES, self.rng, TEMPERATURE)]
            reward = partial(self.archive.reward, brevity=self.settings.brevity)
            plan(decoder, reward, self.settings, seeds, self.archive.exact)
        return list(self.archive.fits.values())

    def propose(self, view: View) -> list[Fit]:
        """Samples for a view. Another bag of rows and another order of columns make the backbone think afresh."""
        rows, order = self.rng.permutation(len(view.target)), self.rng.permutation(len(self.variables))
        decoder = Decoder(self.backbone.policy(self.data.inputs[rows][:, order], view.target[rows]), len(order))
        renamed = dict(enumerate((order + FIRST_VARIABLE).tolist(), FIRST_VARIABLE))
        skeletons = decoder.sample(SAMPLES, self.rng, TEMPERATURE)
        formulas = (Formula.of(*(renamed.get(token, token) for token in skeleton)) for skeleton in skeletons)
        return self.fit_all(map(view.restore, formulas), THOROUGH)

    def combine(self, view: View) -> list[Fit]:
        """Fit sparse sums of the library's terms, with and without the terms discovered so far."""
        library = self.simple | self.compound
        pools = self.simple, library, library | evaluate_terms(self.donors, self.data)
        sums = {formula.skeleton: formula for pool in pools for formula in sparse_sums(pool, view.target, 8)}
        return self.fit_all((view.restore(formula) for formula in sums.values()), QUICK)

    def improve(self, fits: Iterable[Fit], steps: float) -> None:
        population = Population(fits)
        for step in range(math.ceil(steps)):
            if self.archive.exact() or not population.queues:
                return
            if step % 10 == 0:
                self.donors = [part for fit in self.archive.front() for part in subtrees(fit.formula) if part.size < 16]
            for fit in self.neighbours(population.take(self.random).formula):
                population.add(fit)

    def neighbours(self, parent: Formula) -> list[Fit]:
        library = self.simple | self.compound.sample(120, self.rng)
        pruned = [formula for formula in prunings(parent) if formula.skeleton not in self.archive.fits]
        changed = self.random.sample(pruned, min(PRUNINGS, len(pruned)))
        changed += [mutate(parent, self.variables, self.donors, self.random) for _ in range(MUTATIONS)]
        grown = insertions(parent, self.data, library, INSERTIONS, self.rng)
        return self.fit_all(grown, WARM) + self.fit_all(changed, QUICK)

    def shorten(self) -> None:
        """Prune each formula of the front until no pruning joins the front."""
        pruned = set()
        while waiting := [fit.formula for fit in self.archive.front() if fit.formula.skeleton not in pruned]:
            pruned.add(waiting[-1].skeleton)
            self.fit_all(prunings(waiting[-1]), QUICK)

    def fit_all(self, formulas: Iterable[Formula], care: Care) -> list[Fit]:
        return [self.archive.fit(formula, care) for formula in formulas if formula.size <= MAX_SIZE]

    @cached_property
    def simple(self) -> Terms:
        return simple_terms(self.data)

    @cached_property
    def compound(self) -> Terms:
        return compound_terms(self.data, 800, self.rng)
